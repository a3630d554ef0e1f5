//! Final states, `done` and tags.

use crate::support::*;

table! {
    static QUEST: Table<State> {
        any { on Hit => A; after 50 ms => A; }
        A {
            initial A1;
            tag Busy;
            done when ready => B;
            done do second;
            on Back do first;

            A1 { tag Loud; on Go => A2; }
            A2 { final; enter enter; }
        }
        B { enter enter; tag Busy, Loud; on Go when in(Loud) => C; }
        C { final; }
    }
}

#[test]
fn a_parents_done_rules_are_tried_once_in_written_order() {
    let (mut machine, mut log) = started(&QUEST);
    let mut early = machine.clone();
    early.send(&mut log, Input::Go);
    log.ready = true;
    early.update(&mut log, 1);
    assert_eq!((&*log.take(), early.current()), ("enter A2, second A", Some(A2)));

    log.detail("enter B");
    machine.send(&mut log, Input::Go);
    assert_eq!(log.take(), "enter A2, enter B, [A2>B done in B at 0 dt 0]");
}

#[test]
fn the_notice_waits_behind_the_events_that_were_sent_before_it_and_takes_no_place() {
    let (mut machine, mut log) = started(&QUEST);
    log.on("enter A2", |log, ctx| {
        (0..7).for_each(|_| _ = ctx.send(Input::Jump(0)));
        log.answer(ctx.send(Input::Back));
    });
    machine.send(&mut log, Input::Go);
    assert_eq!(log.take(), "enter A2, ok, first A, second A");
}

#[test]
fn a_state_that_is_no_longer_done_gets_no_notice() {
    let (mut machine, mut log) = started(&QUEST);
    log.on("enter A2", asks!(request(A1)));
    machine.send(&mut log, Input::Go);
    assert_eq!((&*log.take(), machine.current()), ("enter A2", Some(A1)));
}

#[test]
fn a_finished_machine_tries_no_rule_and_still_takes_requests() {
    let (mut machine, mut log) = started(&QUEST);
    machine.request(&mut log, A2).unwrap();
    assert!(!machine.is_finished());
    machine.request(&mut log, C).unwrap();
    machine.update(&mut log, 100);
    assert!(!machine.send(&mut log, Input::Hit { damage: 1 }));
    assert_eq!((machine.is_finished(), machine.due_in_ms(&mut log)), (true, None));
    machine.request(&mut log, B).unwrap();
    assert!(!machine.is_finished());
}

#[test]
fn a_machine_has_a_tag_while_any_active_state_does() {
    let (mut machine, mut log) = started(&QUEST);
    let tags = [A1, A2, B, C].map(|state| {
        machine.request(&mut log, state).unwrap();
        (machine.is_in("Busy"), machine.is_in("Loud"))
    });
    assert_eq!(tags, [(true, true), (true, false), (true, true), (false, false)]);
    machine.request(&mut log, B).unwrap();
    assert!(machine.send(&mut log, Input::Go));
}

#[test]
fn a_flat_table_can_have_tags() {
    table! { static TABLE: Table<State> { A { tag Busy; } B {} } }
    let mut machine = Machine::new(&TABLE);
    assert!(!machine.is_in("Busy"));
    machine.start(&mut Log::default()).unwrap();
    assert!(machine.is_in("Busy"));
}
