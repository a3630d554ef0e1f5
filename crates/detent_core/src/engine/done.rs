//! Final states, and the notices that let their parents' `done` rules fire.

use super::{Full, Instance, Position, View, select::Search, transition::Timed};
use crate::{
    definition::NONE,
    table::{StateKind, Trigger},
};

pub(super) struct Finals {
    /// This final state's `enter` has run. The moves are those of the lanes after its own.
    pub(super) entered: fn(&mut Instance<'_>, &mut Full<'_>, u8, &[Option<Timed>]),
    /// Deals with the next notice, if it is its turn. Otherwise an event is next, and it says no.
    pub(super) tell_next: fn(&mut Instance<'_>, &mut Full<'_>) -> bool,
}

pub(super) static FINALS: Finals = Finals { entered, tell_next };

/// A state has become done. It waits in line with the events that callbacks have sent.
#[derive(Clone, Copy, Default)]
pub(super) struct Notice {
    state: u8,
    events_ahead: u8,
}

impl View<'_> {
    /// Whether a state's active child is final or, for a parallel state, every region is done.
    fn is_done(&self, row: u8) -> bool {
        if self.chart.node(row).kind == StateKind::Parallel {
            return self.chart.regions(row).all(|region| self.is_done(region));
        }
        let leaf = self.chart.node(self.leaf_in(row));
        leaf.kind == StateKind::Final && leaf.parent == row
    }
}

fn entered(instance: &mut Instance<'_>, host: &mut Full<'_>, leaf: u8, later: &[Option<Timed>]) {
    let chart = instance.chart();
    let mut done = chart.parent(leaf);
    if done == NONE {
        return;
    }
    // A parallel state hears from the last of its regions that this transition enters.
    let is_yet_to_enter =
        |parallel| later.iter().flatten().any(|(step, _)| chart.contains(parallel, step.enter.to));
    loop {
        post(instance, host, done);
        done = chart.parent(done);
        if chart.node(done).kind != StateKind::Parallel
            || is_yet_to_enter(done)
            || !instance.view().is_done(done)
        {
            return;
        }
    }
}

fn post(instance: &mut Instance<'_>, host: &mut Full<'_>, state: u8) {
    let listens = instance.chart().rules_of(state).any(|(_, rule)| rule.trigger == Trigger::Done);
    if let Some(scratch) = instance.scratch.as_mut().filter(|_| listens)
        && let Some(place) = scratch.notices.get_mut(scratch.waiting_notices.end)
    {
        *place = Notice { state, events_ahead: host.waiting_events() };
        scratch.waiting_notices.end += 1;
    }
}

fn tell_next(instance: &mut Instance<'_>, host: &mut Full<'_>) -> bool {
    let Some(scratch) = &mut instance.scratch else { return false };
    let waiting = scratch.notices.get_mut(scratch.waiting_notices.clone()).unwrap_or_default();
    let &mut [Notice { state, events_ahead: 0 }, ..] = waiting else {
        waiting.iter_mut().for_each(|notice| notice.events_ahead -= 1);
        return false;
    };
    scratch.waiting_notices.start += 1;
    if instance.view().is_done(state) {
        instance.offer(host, Search::at(Trigger::Done, state));
    }
    instance.always_is_due = instance.chart().uses.always;
    true
}
