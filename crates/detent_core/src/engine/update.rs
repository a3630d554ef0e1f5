//! Letting time pass.

use super::{Cursor, Engine, Instance, Pending, Position, Slots, View, select::Search};
use crate::{
    Cause,
    definition::{Hook, NONE},
    table::{Chart, Trigger},
};
#[cfg(feature = "alloc")]
use {
    super::{Op, Outcome, select::Pick},
    crate::table::Effect,
};

/// Adds time to the clocks that are in memory, which are all but the current state's.
#[inline]
pub(crate) fn add_to_clocks(cursor: &Cursor, chart: &'static Chart, memory: &mut [u8], dt_ms: u32) {
    for lane in 0..chart.root.lanes {
        let leaf = View::new(*cursor, chart, memory).leaf(lane);
        add_to_lane(chart, memory, lane, leaf, dt_ms);
    }
}

#[inline(always)]
fn add_to_lane(chart: &Chart, memory: &mut [u8], lane: u8, mut row: u8, dt_ms: u32) {
    while row != NONE
        && let node = chart.node(row)
        && node.lane == lane
    {
        memory.add(node.clock, dt_ms);
        row = node.parent;
    }
}

impl Instance<'_> {
    /// One update, but for running its last transition to completion.
    // On a chip, its locals would otherwise be on the stack during every other call.
    #[cfg_attr(optimize_for_size, inline(never))]
    pub(super) fn update<H: Engine>(&mut self, host: &mut H, dt_ms: u32) {
        if !self.cursor.is_running() {
            return;
        }
        self.dt_ms = dt_ms;
        let deferred = self.cursor.replace_deferred(NONE);
        if deferred != NONE {
            self.pending = Some(Pending::new(deferred, Cause::Deferred));
            self.run_to_completion(host);
            self.has_overflowed = false;
        }

        self.cursor.advance(dt_ms);
        if H::IS_FULL {
            add_to_clocks(self.cursor, self.chart(), self.memory, dt_ms);
        } else {
            add_to_lane(self.chart(), self.memory, 0, self.cursor.current, dt_ms);
        }
        self.count_time::<H>();
        let holds = self.extensions::<H>().holds;
        // As with any rule that fires in an update, the frame belongs to the state that is left.
        let has_moved = holds.is_some_and(|holds| (holds.update)(self, &mut host.full()));
        if !has_moved {
            self.update_after(host, NONE);
        }
    }

    /// Adds this update to the counts of ticks and to the `every` rules.
    #[inline]
    pub(crate) fn count_time<H: Engine>(&mut self) {
        if let Some(timers) = self.extensions::<H>().timers {
            (timers.advance)(self);
        }
    }

    /// Runs the `update` callbacks of the states after `state`, and then tries the rules. A request
    /// ends that.
    #[inline]
    fn update_after<H: Engine>(&mut self, host: &mut H, mut state: u8) {
        while self.pending.is_none() {
            let Some(next) = self.position::<H>().next_active(state) else {
                let first = if self.has_always::<H>() { Trigger::Always } else { Trigger::Poll };
                return self.poll(host, Search::new(&self.position::<H>(), first));
            };
            state = next;
            (self.state, self.change) = (state, None);
            host.call(self, Chart::callback(state, Hook::Update));
        }
    }

    /// Tries the `always` rules and then the polled ones, from where `search` is, until one fires.
    #[inline]
    fn poll<H: Engine>(&mut self, host: &mut H, mut search: Search) {
        while self.offer(host, search).is_none() && H::IS_FULL && search.trigger == Trigger::Always
        {
            search = Search::new(&self.position::<H>(), Trigger::Poll);
        }
    }
}

/// How far the kernels took one machine's update.
#[cfg(feature = "alloc")]
#[derive(Clone, Copy)]
pub struct Resume {
    pub(crate) dt_ms: u32,
    pub place: Place,
}

#[cfg(feature = "alloc")]
#[derive(Clone, Copy)]
pub enum Place {
    /// This transition has been asked for, and moves the machine.
    Asked(Pending),
    /// This state's `update` has run, and has made no request.
    AfterUpdate(u8),
    /// The clauses of this rule or branch have passed, and its timer found this.
    AtRule(u16, u32),
    /// Its own transition has been made, whose callbacks asked for this.
    Moved(Option<Pending>),
}

#[cfg(feature = "alloc")]
impl Instance<'_> {
    /// What most updates that a crowd hands over come to: one transition, and no more. Returns what is
    /// left to do.
    #[inline(always)]
    pub(crate) fn move_once<H: Engine>(
        &mut self,
        host: &mut H,
        resume: Resume,
    ) -> (Outcome, Option<Resume>) {
        let pick = match resume.place {
            Place::Asked(pending) => Some(Pick::requested(pending)),
            Place::AtRule(index, timer_value) => self.plain_move(index, timer_value),
            Place::AfterUpdate(_) | Place::Moved(_) => None,
        };
        let Some(pick) = pick else { return (Outcome::default(), Some(resume)) };
        self.dt_ms = resume.dt_ms;
        self.take_inlined(host, Search::ENDED, pick);
        let goes_on = self.pending.is_some() || host.waiting_events() > 0;
        let rest = Resume { place: Place::Moved(self.pending), ..resume };
        (Outcome { taken: false, moves: self.moves }, goes_on.then_some(rest))
    }

    /// The pick of a rule whose clauses have passed, if it simply goes to its target.
    #[inline(always)]
    fn plain_move(&self, index: u16, timer_value: u32) -> Option<Pick> {
        let rule = self.chart().rule(index).filter(|rule| rule.effect == Effect::Go)?;
        Some(Pick {
            timer_value,
            rule: index,
            ..Pick::requested(Pending::new(rule.target, rule.cause))
        })
    }

    #[inline(never)]
    pub(crate) fn perform_apart<H: Engine>(&mut self, host: &mut H, op: Op) -> Outcome {
        self.perform(host, op)
    }

    /// The rest of an update, but for running its last transition to completion.
    pub(super) fn go_on<H: Engine>(&mut self, host: &mut H, resume: Resume) {
        self.dt_ms = resume.dt_ms;
        match resume.place {
            Place::Asked(pending) => self.pending = Some(pending),
            Place::AfterUpdate(state) => self.update_after(host, state),
            Place::AtRule(index, timer_value) => {
                let Some(rule) = self.chart().rule(index) else { return };
                let trigger =
                    if rule.cause == Cause::Always { Trigger::Always } else { Trigger::Poll };
                (self.known, self.timer_value) = (Some(index), timer_value);
                self.poll(host, Search::at(trigger, rule.state));
            }
            Place::Moved(pending) => (self.pending, self.transitions) = (pending, 1),
        }
    }
}
