//! Starting, requesting, restarting and stopping a flat machine.

use crate::support::*;

#[test]
fn a_new_machine_is_not_running() {
    let machine = Machine::new(&FLAT);
    assert!(!machine.is_running() && !machine.is_in(A));
    assert_eq!((machine.current(), machine.previous(), machine.current_name()), (None, None, None));
    assert_eq!(format!("{machine:?}"), "FLAT: not running");
    assert!(std::ptr::eq(machine.table(), &FLAT));
}

#[test]
fn start_fires_one_enter_before_any_update() {
    let (mut machine, mut log) = (Machine::new(&FLAT), Log::default());
    log.detail("enter A");
    machine.start(&mut log).unwrap();
    machine.update(&mut log, 16);
    assert_eq!(log.take(), "enter A, [->A start in A at 0 dt 0], update A");
    assert_eq!((machine.current(), machine.previous()), (Some(A), None));
}

#[test]
fn states_are_matched_by_id_and_not_by_row() {
    for state in [A, B, C, D] {
        let (mut machine, mut log) = (Machine::new(&FLAT), Log::default());
        machine.start_in(&mut log, state).unwrap();
        machine.update(&mut log, 1);
        assert_eq!(log.take(), format!("enter {state:?}, update {state:?}"));
        assert_eq!(machine.current(), Some(state));
    }
}

#[test]
fn a_second_start_is_refused() {
    let (mut machine, mut log) = flat();
    machine.update(&mut log, 5);
    log.take();
    let before = machine.snapshot();
    assert_eq!(kind(machine.start_in(&mut log, B)), ErrorKind::AlreadyRunning);
    assert_eq!(kind(machine.start(&mut log)), ErrorKind::AlreadyRunning);
    assert_eq!((machine.snapshot(), &*log.take()), (before, ""));
}

#[test]
fn an_unknown_state_is_refused_by_name_and_changes_nothing() {
    let (mut stopped, (mut running, mut log)) = (Machine::new(&FLAT), flat());
    let before = [stopped.snapshot(), running.snapshot()];
    for result in [stopped.start_in(&mut log, Absent), running.request(&mut log, Absent)] {
        assert_eq!(
            result.unwrap_err().to_string(),
            "unknown state `Absent`: use a state that this machine has, or add it"
        );
    }
    assert_eq!(kind(running.request(&mut log, "a")), ErrorKind::UnknownState);
    assert_eq!(([stopped.snapshot(), running.snapshot()], &*log.take()), (before, ""));
}

#[test]
fn a_transition_is_exit_at_the_old_time_then_enter_at_zero() {
    let (mut machine, mut log) = flat();
    machine.update(&mut Log::default(), 40);
    log.detail("exit A");
    log.detail("enter B");
    log.on("exit A", |log, ctx| log.note(format!("{:?}", (ctx.previous(), ctx.to()))));
    log.on("enter B", |log, ctx| log.note(format!("{:?}", (ctx.previous(), ctx.from()))));
    machine.request(&mut log, B).unwrap();
    assert_eq!(
        log.take(),
        "exit A, [A>B request in A at 40 dt 0], (None, Some(B)), \
         enter B, [A>B request in B at 0 dt 0], (Some(A), Some(A))"
    );
    assert_eq!(format!("{machine:?}"), "FLAT: B (0 ms), from A");
}

#[test]
fn missing_callbacks_are_skipped() {
    let (mut machine, mut log) = flat();
    machine.request(&mut log, X).unwrap();
    machine.update(&mut log, 9);
    assert_eq!(machine.time_in_state_ms(), 9);
    machine.request(&mut log, "B").unwrap();
    assert_eq!(log.take(), "exit A, enter B");
}

#[test]
fn requesting_the_current_state_succeeds_and_does_nothing() {
    let (mut machine, mut log) = flat();
    machine.update(&mut Log::default(), 40);
    machine.request(&mut log, A).unwrap();
    assert_eq!((&*log.take(), machine.time_in_state_ms(), machine.previous()), ("", 40, None));
}

#[test]
fn a_request_starts_a_machine_that_is_not_running() {
    let (mut machine, mut log) = (Machine::new(&FLAT), Log::default());
    log.detail("enter C");
    machine.request(&mut log, C).unwrap();
    assert_eq!(log.take(), "enter C, [->C start in C at 0 dt 0]");
}

#[test]
fn machines_of_one_table_are_independent() {
    let ((mut forced, mut log), (other, _)) = (flat(), flat());
    forced.request(&mut log, D).unwrap();
    assert_eq!(log.take(), "exit A, enter D");
    assert_eq!((forced.current(), other.current()), (Some(D), Some(A)));
}

#[test]
fn restart_exits_and_enters_the_current_state() {
    let (mut machine, mut log) = flat();
    machine.update(&mut Log::default(), 40);
    log.detail("exit A");
    machine.restart(&mut log);
    assert_eq!(log.take(), "exit A, [A>A restart in A at 40 dt 0], enter A");
    assert_eq!((machine.previous(), machine.time_in_state_ms()), (Some(A), 0));
}

#[test]
fn restart_can_be_asked_from_update_only() {
    let (mut machine, mut log) = flat();
    for call in ["update A", "exit A", "enter A"] {
        log.on(call, |log, ctx| log.answer(ctx.restart()));
    }
    machine.update(&mut log, 40);
    assert_eq!(
        log.take(),
        "update A, ok, exit A, RestartOutsideUpdate, enter A, RestartOutsideUpdate"
    );
    assert_eq!(machine.time_in_state_ms(), 0);
}

#[test]
fn reset_fires_nothing_and_keeps_only_the_overflow_count() {
    let (mut machine, mut log) = busy();
    machine.reset();
    assert_eq!((machine.is_running(), machine.previous(), machine.overflows()), (false, None, 1));
    assert_eq!((machine.time_in_state_ms(), machine.stack_depth()), (0, 0));
    assert_eq!(machine.deferred_name(), None);
    machine.start(&mut log).unwrap();
    assert_eq!(log.take(), "enter A, enter A1");
}

#[test]
fn stop_fires_exit_with_no_state_ahead() {
    let (mut machine, mut log) = flat();
    machine.update(&mut Log::default(), 40);
    log.detail("exit A");
    machine.stop(&mut log);
    assert_eq!(log.take(), "exit A, [A>- stop in A at 40 dt 0]");
    assert_eq!(machine.snapshot(), Machine::new(&FLAT).snapshot());
}

#[test]
fn exit_cannot_keep_a_stopping_machine_running() {
    for table in [&FLAT, &NESTED] {
        let (mut machine, mut log) = started(table);
        log.on("exit A", asks!(request(B), defer(C)));
        machine.stop(&mut log);
        assert!(log.take().ends_with("exit A"));
        assert_eq!(machine.snapshot(), Machine::new(table).snapshot());
    }
}

#[test]
fn update_restart_and_stop_do_nothing_before_the_start() {
    let (mut machine, mut log) = (Machine::new(&FLAT), Log::default());
    machine.defer(B).unwrap();
    let before = machine.snapshot();
    machine.update(&mut log, 16);
    machine.restart(&mut log);
    machine.stop(&mut log);
    assert_eq!((machine.snapshot(), &*log.take()), (before, ""));
}
