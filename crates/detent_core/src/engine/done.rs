//! Final states, and the notices that let their parents' `done` rules fire.

use super::{Full, Instance, Position, View, select::Search, transition::Timed};
use crate::{
    definition::NONE,
    table::{StateKind, Trigger},
};

pub(super) struct Finals {
    /// This final state's `enter` has run. The moves are those of the lanes after its own.
    pub(super) entered: fn(&mut Instance<'_>, &mut Full<'_>, u8, &[Option<Timed>]),
    /// This state is done.
    #[cfg_attr(
        not(any(feature = "alloc", feature = "checkpoint")),
        expect(dead_code, reason = "only a load needs it")
    )]
    pub(super) post: fn(&mut Instance<'_>, &mut Full<'_>, u8),
    /// Deals with the next notice, if it is its turn. Otherwise an event is next, and it says no.
    pub(super) tell_next: fn(&mut Instance<'_>, &mut Full<'_>) -> bool,
}

pub(super) static FINALS: Finals = Finals { entered, post, tell_next };

/// A state has become done. It waits in line with the events that callbacks have sent.
#[derive(Clone, Copy, Default, Hash)]
pub(super) struct Notice {
    state: u8,
    events_ahead: u16,
}

impl View<'_> {
    /// Whether a state's active child is final or, for a parallel state, every region is done.
    pub(crate) fn is_done(&self, row: u8) -> bool {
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
    let Instance { scratch: Some(scratch), cursor, program, memory, .. } = instance else { return };
    if !program.chart.rules_of(state).any(|(_, rule)| rule.trigger == Trigger::Done) {
        return;
    }
    if scratch.waiting_notices.end == scratch.notices.len() {
        // There is room for each state that can be done at once, so the others and repeats go.
        let (view, mut kept) = (View::new(**cursor, &program.chart, memory), 0);
        let is_full = scratch.waiting_notices.start == 0;
        for at in scratch.waiting_notices.clone() {
            let Some((earlier, &mut [notice, ..])) = scratch.notices.split_at_mut_checked(at)
            else {
                break;
            };
            let is_repeat = notice.state == state
                || earlier.iter().take(kept).any(|it| it.state == notice.state);
            if (!is_full || (view.is_done(notice.state) && !is_repeat))
                && let Some(place) = scratch.notices.get_mut(kept)
            {
                *place = notice;
                kept += 1;
            }
        }
        scratch.waiting_notices = 0..kept;
    }
    if let Some(place) = scratch.notices.get_mut(scratch.waiting_notices.end) {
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
