//! Time, and the `update` callback of a flat machine.

use std::time::Duration;

use crate::support::*;

#[test]
fn time_is_added_before_the_callback_runs() {
    let (mut machine, mut log) = flat();
    log.detail("update A");
    machine.update(&mut log, 16);
    machine.update(&mut log, 0);
    machine.update(&mut log, 17);
    assert_eq!(
        log.take(),
        "update A, [->- - in A at 16 dt 16], update A, [->- - in A at 16 dt 0], \
         update A, [->- - in A at 33 dt 17]"
    );
    assert_eq!(machine.time_in_state(), Duration::from_millis(33));
}

#[test]
fn the_clock_saturates_and_updates_go_on() {
    let (mut machine, mut log) = flat();
    for dt_ms in [u32::MAX - 1, 5, u32::MAX] {
        machine.update(&mut log, dt_ms);
    }
    assert_eq!(log.take(), "update A, update A, update A");
    assert_eq!(machine.time_in_state_ms(), u32::MAX);
}

#[test]
fn the_frame_of_a_transition_belongs_to_the_state_left() {
    let (mut machine, mut log) = flat();
    log.on("update A", asks!(request(B)));
    log.detail("exit A");
    machine.update(&mut log, 16);
    assert_eq!(log.take(), "update A, exit A, [A>B request in A at 16 dt 16], enter B");
    assert_eq!(machine.time_in_state_ms(), 0);
}

#[test]
fn a_request_before_the_update_gives_the_new_state_the_frame() {
    let (mut machine, mut log) = flat();
    machine.request(&mut log, B).unwrap();
    machine.update(&mut log, 16);
    assert_eq!((&*log.take(), machine.time_in_state_ms()), ("exit A, enter B, update B", 16));
}
