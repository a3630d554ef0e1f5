//! Nested states, their clocks and their history.

use crate::support::*;

#[test]
fn entering_a_parent_goes_down_through_initial_children() {
    let (mut machine, mut log) = (Machine::new(&NESTED).with_memory(), Log::default());
    machine.start_in(&mut log, A2).unwrap();
    assert_eq!(log.take(), "enter A, enter A2, enter X");
    let active = [A, A1, A2, X, Y, B, Absent].map(|state| machine.is_in(state));
    assert_eq!(active, [true, false, true, true, false, false, false]);
}

#[test]
fn a_transition_exits_innermost_first_and_enters_outermost_first() {
    let (mut machine, mut log) = started(&NESTED);
    machine.request(&mut log, Y).unwrap();
    assert_eq!(log.take(), "exit A1, enter A2, enter Y");
    machine.request(&mut log, B2).unwrap();
    assert_eq!(log.take(), "exit Y, exit A2, exit A, enter B, enter B2");
    machine.stop(&mut log);
    assert_eq!(log.take(), "exit B2, exit B");
}

#[test]
fn each_active_state_has_its_own_clock() {
    let (mut machine, mut log) = started(&NESTED);
    for state in [X, Y] {
        machine.update(&mut log, 100);
        machine.request(&mut log, state).unwrap();
    }
    machine.update(&mut log, 5);
    assert_eq!(format!("{machine:?}"), "NESTED: A (205 ms) > A2 (105 ms) > Y (5 ms), from X");
    assert_eq!([A, Y, X].map(|state| machine.time_in_ms(state)), [Some(205), Some(5), None]);
    machine.update(&mut log, u32::MAX - 105);
    assert_eq!(clocks(&machine), "A 4294967295 > A2 4294967295 > Y 4294967195");
}

#[test]
fn a_parents_callback_reads_its_own_clock_and_the_leaves_of_the_transition() {
    let (mut machine, mut log) = started(&NESTED);
    machine.update(&mut log, 100);
    machine.request(&mut log, X).unwrap();
    log.take();
    log.detail("exit A");
    log.detail("enter B");
    log.on("exit A", |log, ctx| log.note(format!("{:?} {}", ctx.state(), clocks(ctx))));
    machine.request(&mut log, B).unwrap();
    assert_eq!(
        log.take(),
        "exit X, exit A2, exit A, [X>B1 request in X at 100 dt 0], Some(A) A 100 > A2 0 > X 0, \
         enter B, [X>B1 request in B1 at 0 dt 0], enter B1"
    );
}

#[test]
fn an_active_target_does_nothing_and_restart_touches_only_the_leaf() {
    let (mut machine, mut log) = started(&NESTED);
    machine.update(&mut Log::default(), 100);
    machine.request(&mut log, A).unwrap();
    assert_eq!(log.take(), "");
    machine.restart(&mut log);
    assert_eq!((&*log.take(), &*clocks(&machine)), ("exit A1, enter A1", "A 100 > A1 0"));
}

#[test]
fn reenter_exits_and_enters_the_target_itself() {
    table! {
        static TABLE: Table<State> {
            A {
                enter enter; exit exit; initial B;
                B {
                    enter enter; exit exit; initial B1;
                    B1 { enter enter; }
                    B2 { exit exit; on Go => B, reenter; }
                }
            }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.request(&mut log, B2).unwrap();
    machine.update(&mut log, 50);
    machine.send(&mut log, Input::Go);
    assert_eq!(log.take(), "exit B2, exit B, enter B, enter B1");
    assert_eq!(clocks(&machine), "A 50 > B 0 > B1 0");
}

#[test]
fn a_request_from_a_parents_enter_waits_until_the_leaf_is_entered() {
    let (mut machine, mut log) = started(&NESTED);
    log.on("enter B", asks!(request(C)));
    machine.request(&mut log, B).unwrap();
    assert_eq!(log.take(), "exit A1, exit A, enter B, enter B1, exit B1, exit B, enter C");
}

#[test]
fn a_transition_through_many_levels_counts_once_towards_the_bound() {
    let (mut machine, mut log) = started(&NESTED);
    log.on("enter B1", asks!(request(X)));
    log.on("enter X", asks!(request(B)));
    machine.request(&mut log, B).unwrap();
    let log = log.take();
    assert_eq!((log.matches("enter B1").count(), log.matches("enter X").count()), (4, 4));
    assert_eq!((&*clocks(&machine), machine.overflows()), ("A 0 > A2 0 > X 0", 1));
}

/// Where a machine ends that visits `Y`, leaves for `C`, and asks for `A`.
fn comes_back_to(table: &'static Table<State>) -> Option<State> {
    let (mut machine, mut log) = started(table);
    assert_eq!(machine.current(), Some(A1), "with no history yet, the initial child");
    for state in [Y, C, A] {
        machine.request(&mut log, state).unwrap();
    }
    machine.current()
}

#[test]
fn history_goes_back_to_the_child_or_to_the_very_leaf() {
    table! {
        static FORGETS: Table<State> { A { initial A1; A1 {} A2 { initial X; X {} Y {} } } C {} }
        static SHALLOW: Table<State> {
            A { initial A1; history shallow; A1 {} A2 { initial X; X {} Y {} } }
            C {}
        }
        static TWICE: Table<State> {
            A { initial A1; history shallow; A1 {} A2 { initial X; history shallow; X {} Y {} } }
            C {}
        }
    }
    let ends = [&FORGETS, &SHALLOW, &TWICE, &NESTED].map(comes_back_to);
    assert_eq!(ends, [A1, X, Y, Y].map(Some));
}

#[test]
fn history_is_not_used_when_the_target_is_a_child() {
    let (mut machine, mut log) = started(&NESTED);
    for state in [Y, C, A2] {
        machine.request(&mut log, state).unwrap();
    }
    assert_eq!(machine.current(), Some(X));
}

#[test]
fn eight_levels_run() {
    table! {
        static DEEP: Table<State> {
            A { initial B; B { initial C; C { initial D; D { initial A1; A1 { initial A2;
                A2 { initial B1; B1 { initial B2; after 10 ms => Y; B2 {} } }
            } } } } }
            Y {}
        }
    }
    let (mut machine, mut log) = started(&DEEP);
    machine.update(&mut log, 9);
    machine.restart(&mut log);
    assert_eq!(clocks(&machine), "A 9 > B 9 > C 9 > D 9 > A1 9 > A2 9 > B1 9 > B2 0");
    machine.update(&mut log, 1);
    assert_eq!(clocks(&machine), "Y 0");
}

#[test]
fn a_machine_without_memory_refuses_a_table_that_needs_it() {
    let (mut machine, mut log) = (Machine::new(&NESTED), Log::default());
    let error = machine.start(&mut log).unwrap_err();
    assert!(error.to_string().contains("machine!(TABLE)"), "{error}");
    assert_eq!(kind(machine.request(&mut log, C)), ErrorKind::NeedsMemory);
    assert_eq!(kind(machine.push(&mut log, C)), ErrorKind::NeedsMemory);
    assert_eq!(kind(machine.pop(&mut log)), ErrorKind::NeedsMemory);
    assert_eq!(kind(machine.restore(&busy().0.snapshot())), ErrorKind::NeedsMemory);
    assert_eq!((machine.is_running(), &*log.take()), (false, ""));
}
