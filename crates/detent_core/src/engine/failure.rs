//! What a machine does when a callback fails. Only a program that reports failures links it.
//!
//! By then the transition in flight has run its exits and stopped short, so the active states may lack
//! a child or a region, and there may be none.

use super::{
    DynHost, Full, Host, Instance, Pending, Position, Subject, Trace,
    select::{Pick, Search, Verdict},
};
use crate::{ErrorKind, definition::NONE, limits::STEPS, table::Trigger};

/// A failure that has not been dealt with.
#[derive(Clone, Copy, Debug)]
pub struct Failure {
    /// The kind of its event. A draw with no random numbers has none.
    event: Option<u8>,
    /// The state whose callback failed.
    state: u8,
    /// The machine was stopping, so no rule can answer.
    is_too_late: bool,
    pub(super) recover: fn(&mut Instance<'_>, &mut dyn Host, &Failure),
}

impl Failure {
    pub(crate) const fn new(event: Option<u8>, state: u8, is_too_late: bool) -> Self {
        Self { event, state, is_too_late, recover }
    }
}

fn recover(instance: &mut Instance<'_>, host: &mut dyn Host, first: &Failure) {
    let mut failure = *first;
    let host = &mut DynHost::<true>(host);
    tell(instance, host, ErrorKind::CallbackFailed, failure);
    let has_moved = !failure.is_too_late && answer(instance, host, failure);
    match next_failure(instance, host) {
        None if has_moved => return host.close_event(),
        None => {}
        Some(next) => failure = next,
    }
    host.close_event();
    if instance.cursor.is_running() {
        make_room(instance);
        instance.take(host, Search::ENDED, &Pick::requested(Pending::STOP));
        next_failure(instance, host);
    }
    host.close_event();
    instance.end_run(host);
    instance.cursor.keep_failure(failure.event);
    tell(instance, host, ErrorKind::UnhandledFailure, failure);
}

/// Offers the event to the state that failed, and then outwards. True if that moves the machine.
fn answer(instance: &mut Instance<'_>, host: &mut Full<'_>, failure: Failure) -> bool {
    instance.event = failure.event;
    let states = instance.chart().outwards(failure.state).chain([NONE]);
    let mut picks = states.filter_map(|row| instance.pick_in(host, row, Trigger::Event));
    let pick = picks.find(|pick| pick.verdict != Verdict::Holds);
    if let Some(pick) = &pick {
        make_room(instance);
        instance.take(host, Search::ENDED, pick);
    }
    instance.event = None;
    let has_moved = pick.is_some_and(|pick| pick.verdict == Verdict::Moves);
    if has_moved && !instance.has_failed() && instance.view().is_incomplete() {
        make_room(instance);
        host.close_event();
        instance.enter_missing(host);
    }
    has_moved
}

/// No limit may drop the move that answers a failure.
fn make_room(instance: &mut Instance<'_>) {
    instance.counts.chain = 0;
    instance.counts.steps = instance.counts.steps.min(STEPS as u16 - 1);
}

/// The failure of the move that has just been made, if it failed.
fn next_failure(instance: &mut Instance<'_>, host: &mut Full<'_>) -> Option<Failure> {
    instance.pending.take_if(|pending| pending.is_failure())?;
    host.open_failure().inspect(|&failure| tell(instance, host, ErrorKind::CallbackFailed, failure))
}

fn tell(instance: &Instance<'_>, host: &mut Full<'_>, kind: ErrorKind, failure: Failure) {
    host.trace(
        instance,
        match failure.event {
            Some(event) => Trace::Dropped(kind, Subject::Event(event)),
            None if kind == ErrorKind::CallbackFailed => Trace::Dropped(kind, Subject::Event(NONE)),
            None => Trace::Dropped(ErrorKind::NoSeed, Subject::Event(NONE)),
        },
    );
}
