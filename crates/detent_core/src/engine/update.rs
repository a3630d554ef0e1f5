//! Letting time pass.

use super::{Cursor, Engine, Instance, Pending, Position, Slots, View, select::Search};
use crate::{
    Cause,
    definition::{Hook, NONE},
    table::{Chart, Trigger},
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
    pub(crate) place: Place,
}

#[cfg(feature = "alloc")]
#[derive(Clone, Copy)]
pub(crate) enum Place {
    /// This state's `update` has run, and may have made a request.
    AfterUpdate(u8, Option<Pending>),
    /// The clauses of this rule or branch have passed, and its timer found this.
    AtRule(u16, u32),
}

#[cfg(feature = "alloc")]
impl Instance<'_> {
    /// The rest of an update.
    #[inline(always)]
    pub(super) fn resume<H: Engine>(&mut self, host: &mut H, resume: Resume) {
        self.dt_ms = resume.dt_ms;
        match resume.place {
            Place::AfterUpdate(_, pending @ Some(_)) => self.pending = pending,
            Place::AfterUpdate(state, None) => self.update_after(host, state),
            Place::AtRule(index, timer_value) => {
                let Some(rule) = self.chart().rule(index) else { return };
                let trigger =
                    if rule.cause == Cause::Always { Trigger::Always } else { Trigger::Poll };
                (self.known, self.timer_value) = (Some(index), timer_value);
                self.poll(host, Search::at(trigger, rule.state));
            }
        }
    }
}
