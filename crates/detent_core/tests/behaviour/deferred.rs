//! Requests that wait for the next update.

use crate::support::*;

#[test]
fn the_new_state_gets_the_frame() {
    let (mut machine, mut log) = flat();
    machine.update(&mut Log::default(), 40);
    machine.defer(B).unwrap();
    assert_eq!((machine.current(), machine.deferred_name()), (Some(A), Some("B")));
    log.detail("exit A");
    log.detail("update B");
    machine.update(&mut log, 16);
    assert_eq!(
        log.take(),
        "exit A, [A>B deferred in A at 40 dt 16], enter B, update B, [->- - in B at 16 dt 16]"
    );
    assert_eq!(machine.deferred_name(), None);
}

#[test]
fn the_last_one_wins_and_outlives_immediate_transitions() {
    let (mut machine, mut log) = flat();
    machine.defer(B).unwrap();
    machine.defer(C).unwrap();
    machine.request(&mut log, D).unwrap();
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "exit A, enter D, exit D, enter C, update C");
}

#[test]
fn one_from_update_waits_for_the_next() {
    let (mut machine, mut log) = flat();
    log.on("update A", asks!(defer(B)));
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "update A");
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "exit A, enter B, update B");
}

#[test]
fn one_for_the_current_state_is_spent_on_nothing() {
    let (mut machine, mut log) = flat();
    machine.defer(A).unwrap();
    machine.update(&mut log, 1);
    assert_eq!((&*log.take(), machine.deferred_name()), ("update A", None));
}

#[test]
fn one_made_before_the_start_waits() {
    let (mut machine, mut log) = (Machine::new(&FLAT), Log::default());
    machine.defer(B).unwrap();
    machine.update(&mut log, 1);
    machine.start(&mut log).unwrap();
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "enter A, exit A, enter B, update B");
}

#[test]
fn reset_and_stop_clear_it() {
    let (mut reset, mut log) = flat();
    reset.defer(B).unwrap();
    let mut stopped = reset.clone();
    reset.reset();
    stopped.stop(&mut log);
    assert_eq!((reset.deferred_name(), stopped.deferred_name()), (None, None));
}

#[test]
fn its_chain_and_the_update_share_one_bound() {
    let (mut machine, mut log) = flat();
    log.on("enter A", asks!(request(B)));
    log.on("enter B", asks!(request(A)));
    log.on("update A", asks!(request(C)));
    machine.defer(B).unwrap();
    machine.update(&mut log, 1);
    assert!(log.take().ends_with("enter A, update A"));
    assert_eq!((machine.current(), machine.overflows()), (Some(A), 2));
}
