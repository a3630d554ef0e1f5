//! Letting time pass.

use super::{DynHost, Instance, Pending, Position, Slots, select::Search};
use crate::{
    Cause,
    definition::{Hook, NONE},
    table::{Chart, Trigger},
};

impl Instance<'_> {
    /// One update, but for running its last transition to completion.
    // On a chip, its locals would otherwise be on the stack during every other call.
    #[cfg_attr(optimize_for_size, inline(never))]
    pub(super) fn update<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, dt_ms: u32) {
        self.dt_ms = dt_ms;
        self.take_deferred(host);
        self.pass_time(host);
    }

    #[inline(always)]
    fn take_deferred<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>) {
        let deferred = self.cursor.deferred();
        if deferred != NONE && self.cursor.is_running() {
            self.cursor.replace_deferred(NONE);
            self.pending = Some(Pending::new(deferred, Cause::Deferred));
            self.run_to_completion(host);
        }
    }

    #[inline(always)]
    fn pass_time<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>) {
        if !self.cursor.is_running() {
            return;
        }
        let chart = self.chart();
        self.cursor.advance(self.dt_ms);
        for lane in 0..if FULL { chart.root.lanes } else { 1 } {
            let mut row = self.position::<FULL>().leaf(lane);
            while row != NONE
                && let node = chart.node(row)
                && node.lane == lane
            {
                self.memory.add(node.clock, self.dt_ms);
                row = node.parent;
            }
        }
        self.count_time::<FULL>();
        let holds = self.extensions::<FULL>().holds;
        // As with any rule that fires in an update, the frame belongs to the state that is left.
        let has_moved = holds.is_some_and(|holds| (holds.update)(self, &mut host.full()));
        if !has_moved && !self.counts.has_looped() {
            self.update_after(host, NONE);
        }
    }

    /// Adds this update to the counts of ticks and to the `every` rules.
    #[inline]
    pub(crate) fn count_time<const FULL: bool>(&mut self) {
        if let Some(timers) = self.extensions::<FULL>().timers {
            (timers.advance)(self);
        }
    }

    /// Runs the `update` callbacks of the states after `state`, and then tries the rules. A request
    /// ends that.
    #[inline]
    fn update_after<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, mut state: u8) {
        while self.pending.is_none() {
            let Some(next) = self.position::<FULL>().next_active(state) else {
                if self.skips_rules {
                    return;
                }
                let first = if self.has_always::<FULL>() { Trigger::Always } else { Trigger::Poll };
                return self.poll(host, Search::new(&self.position::<FULL>(), first));
            };
            state = next;
            self.state = state;
            self.change = None;
            host.call(self, Chart::callback(state, Hook::Update));
        }
    }

    /// Tries the `always` rules and then the polled ones, from where `search` is, until one fires.
    #[inline]
    fn poll<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, mut search: Search) {
        while self.offer(host, search).is_none() && FULL && search.trigger == Trigger::Always {
            search = Search::new(&self.position::<FULL>(), Trigger::Poll);
        }
    }
}

/// An update that is made in parts.
#[cfg(feature = "alloc")]
#[derive(Clone, Copy, Debug)]
pub struct Resume {
    /// Its milliseconds.
    pub dt_ms: u32,
    /// Whether it counts as a tick, which it does unless time stands still.
    pub is_tick: bool,
    /// Where the engine is to go on.
    pub at: ResumeAt,
}

#[cfg(feature = "alloc")]
impl Resume {
    /// By how much the timer of its rule was overshot.
    #[inline(always)]
    pub(crate) fn timer_value(self) -> u32 {
        if let ResumeAt::Rule(_, value, _) = self.at { value } else { 0 }
    }

    /// The start of a machine in `row`, as the beginning of its first update.
    pub fn start(row: u8) -> Self {
        Self { dt_ms: 0, is_tick: false, at: ResumeAt::Asked(Pending::new(row, Cause::Start)) }
    }
}

/// How far an update has come.
#[cfg(feature = "alloc")]
#[derive(Clone, Copy, Debug)]
pub enum ResumeAt {
    /// It has not begun, and only its deferred request is to be made.
    Deferred,
    /// That has been made, which counts for this much, and time is yet to pass.
    Clocks(super::Counts),
    /// This transition has been asked for, and moves the machine.
    Asked(Pending),
    /// This state's `update` has run, and has made no request.
    AfterUpdate(u8),
    /// The clauses of this rule or branch have passed, and its timer found this. If the later regions
    /// have been asked too, the last is their first rule that has passed, or `NO_INDEX`.
    Rule(u16, u32, Option<u16>),
    /// Its own transition has been made, whose callbacks asked for this.
    Moved(Option<Pending>),
}

#[cfg(feature = "alloc")]
impl Instance<'_> {
    /// The rest of an update, but for running its last transition to completion.
    pub(super) fn go_on<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, resume: Resume) {
        self.dt_ms = resume.dt_ms;
        self.is_tick = resume.is_tick;
        match resume.at {
            ResumeAt::Deferred => self.take_deferred(host),
            ResumeAt::Clocks(counts) => {
                self.counts = counts;
                self.pass_time(host);
            }
            ResumeAt::Asked(pending) => self.pending = Some(pending),
            ResumeAt::AfterUpdate(state) => self.update_after(host, state),
            ResumeAt::Rule(index, timer_value, next) => {
                let Some(rule) = self.chart().rule(index) else { return };
                let is_always = rule.cause == Cause::Always;
                let trigger = if is_always { Trigger::Always } else { Trigger::Poll };
                self.known = [Some(index), next];
                self.timer_value = timer_value;
                self.poll(host, Search::at(trigger, rule.state));
            }
            ResumeAt::Moved(pending) => {
                self.pending = pending;
                self.counts = super::Counts { steps: 1, chain: 1 };
            }
        }
    }
}
