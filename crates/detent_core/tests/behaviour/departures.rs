//! Where Detent differs on purpose from the machines that the conformance recordings came from.

use crate::support::*;

#[test]
fn a_request_from_the_first_enter_runs_within_start() {
    let (mut machine, mut log) = (Machine::new(&FLAT), Log::default());
    log.on("enter A", asks!(request(B)));
    machine.start(&mut log).unwrap();
    assert_eq!(log.take(), "enter A, exit A, enter B");
}

#[test]
fn a_request_made_during_a_restart_runs_within_it() {
    for call in ["exit A", "enter A"] {
        let (mut machine, mut log) = flat();
        log.on(call, asks!(request(B)));
        machine.restart(&mut log);
        assert_eq!(log.take(), "exit A, enter A, exit A, enter B");
    }
}

#[test]
fn a_request_from_update_waits_for_the_callback_to_return() {
    states! { enum Lamp { On, Off } }
    impl Fsm for Lamp {
        type Data = Plain<bool>;
        type Event = ();
    }
    table! {
        static LAMP: Table<Lamp> {
            On {
                update |lit, ctx| {
                    ctx.request(Lamp::Off);
                    *lit = true;
                };
                exit |lit, _| *lit = false;
            }
            Off {}
        }
    }
    let (mut lamp, mut lit) = (Machine::new(&LAMP), true);
    lamp.start(&mut lit).unwrap();
    lamp.update(&mut lit, 16);
    assert_eq!((lamp.current(), lit), (Some(Lamp::Off), false));
}

#[test]
fn a_named_request_from_update_waits_for_the_callback_to_return() {
    let (mut machine, mut log) = named();
    log.on("update Idle", asks!(request("Chase")));
    log.on("update Idle", |log, ctx| log.note(format!("still {}", ctx.current_name().unwrap())));
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "update Idle, still Idle, exit Idle, enter Chase");
}

#[test]
fn a_request_deferred_during_a_deferred_transition_is_kept() {
    let (mut machine, mut log) = named();
    log.on("enter Chase", asks!(defer("Attack")));
    machine.defer("Chase").unwrap();
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "exit Idle, enter Chase, update Chase");
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "exit Chase, enter Attack, update Attack");

    let (mut machine, mut log) = flat();
    log.on("exit A", asks!(defer(C)));
    machine.defer(B).unwrap();
    machine.update(&mut log, 1);
    assert_eq!((machine.current(), machine.deferred_name()), (Some(B), Some("C")));
}

#[test]
fn an_unknown_deferred_state_is_refused_at_once_and_the_good_one_runs() {
    let (mut machine, mut log) = named();
    machine.defer("Chase").unwrap();
    assert_eq!(kind(machine.defer("Flee")), ErrorKind::UnknownState);
    machine.update(&mut log, 1);
    assert_eq!(machine.current_name(), Some("Chase"));

    let (mut machine, mut log) = flat();
    machine.defer(B).unwrap();
    assert_eq!(kind(machine.defer(Absent)), ErrorKind::UnknownState);
    machine.update(&mut log, 1);
    assert_eq!(machine.current(), Some(B));
}

#[test]
fn a_rule_whose_target_is_active_takes_the_event_and_does_nothing() {
    table! {
        static TABLE: Table<State> {
            any { on Go => B; }
            A { exit exit; initial A2; A1 { exit exit; on Go => A; } A2 { exit exit; } }
            B {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.request(&mut Log::default(), A1).unwrap();
    assert!(machine.send(&mut log, Input::Go));
    assert_eq!((&*log.take(), machine.current()), ("", Some(A1)));
}
