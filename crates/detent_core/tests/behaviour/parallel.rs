//! Parallel states.

use crate::support::*;

table! {
    static BOTH: Table<State> {
        stack 1;
        X {
            parallel; enter enter; update update; exit exit;
            on Go do first;
            done => Y;
            A {
                initial A1; history shallow; enter enter; update update; exit exit;
                on Jump(1) => B2;
                on Jump(2) do first => Y;
                A1 { enter enter; exit exit; on Go when !ready do first => A2; after 50 ms => A2; }
                A2 { final; enter enter; exit exit; }
            }
            B {
                initial B1; enter enter; update update; exit exit;
                on Jump(2) do second => C;
                B1 { enter enter; exit exit; on Go when in(A1) do second => B2; after 60 ms => B2; }
                B2 { enter enter; exit exit; on Back => D; }
                D { final; }
            }
        }
        Y { enter enter; }
        C {}
    }
}

#[test]
fn regions_are_entered_and_updated_in_written_order_and_exited_in_reverse() {
    let (mut machine, mut log) = (Machine::new(&BOTH).with_memory(), Log::default());
    machine.start(&mut log).unwrap();
    assert_eq!(log.take(), "enter X, enter A, enter A1, enter B, enter B1");
    assert_eq!((machine.current(), &*leaves(&machine)), (Some(A1), "A1 B1"));
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "update X, update A, update B");
    assert_eq!(
        format!("{machine:?}"),
        "BOTH: X (1 ms) > A (1 ms) > A1 (1 ms) | B (1 ms) > B1 (1 ms)"
    );
    machine.stop(&mut log);
    assert_eq!(log.take(), "exit B1, exit B, exit A1, exit A, exit X");
}

#[test]
fn one_event_moves_every_region_after_all_guards_were_asked() {
    let (mut machine, mut log) = started(&BOTH);
    log.detail("second B1");
    machine.send(&mut log, Input::Go);
    assert_eq!(
        log.take(),
        "exit B1, exit A1, first A1, second B1, [B1>B2 event in A1 at 0 dt 0], enter A2, enter B2"
    );
    // Now no region takes it, so the state around them does.
    machine.send(&mut log, Input::Go);
    assert_eq!(log.take(), "first X");
}

#[test]
fn a_rule_that_aims_at_another_region_moves_that_one_alone() {
    let (mut machine, mut log) = started(&BOTH);
    machine.update(&mut Log::default(), 20);
    machine.send(&mut log, Input::Jump(1));
    assert_eq!(log.take(), "exit B1, enter B2");
    assert_eq!(
        (&*clocks(&machine), machine.previous()),
        ("X 20 > A 20 > A1 20 > B 20 > B2 0", None)
    );
}

#[test]
fn of_two_rules_that_exit_one_state_the_earlier_region_wins() {
    let (mut machine, mut log) = started(&BOTH);
    machine.send(&mut log, Input::Jump(2));
    assert_eq!(log.take(), "exit B1, exit B, exit A1, exit A, exit X, first A, enter Y");
}

#[test]
fn timeouts_of_several_regions_fire_in_one_update() {
    let (mut machine, mut log) = started(&BOTH);
    machine.update(&mut log, 60);
    assert!(log.take().ends_with("exit B1, exit A1, enter A2, enter B2"));
}

#[test]
fn a_parallel_state_is_done_when_every_region_is() {
    let (mut machine, mut log) = started(&BOTH);
    machine.send(&mut log, Input::Go);
    assert_eq!(leaves(&machine), "A2 B2");
    machine.send(&mut log, Input::Back);
    assert_eq!(leaves(&machine), "Y");
}

#[test]
fn a_region_that_is_a_leaf_is_never_done() {
    table! {
        static TABLE: Table<State> {
            X { parallel; done => Y; A { initial A1; A1 { final; } } B {} }
            Y {}
        }
    }
    assert_eq!(leaves(&started(&TABLE).0), "A1 B");
}

#[test]
fn entering_one_region_enters_the_others_by_their_history_as_a_pop_does() {
    let (mut machine, mut log) = started(&BOTH);
    machine.send(&mut log, Input::Go);
    machine.push(&mut log, C).unwrap();
    let mut popped = machine.clone();
    popped.pop(&mut log).unwrap();
    machine.request(&mut log, B2).unwrap();
    assert_eq!((&*leaves(&popped), &*leaves(&machine)), ("A2 B1", "A2 B2"));
}

#[test]
fn deep_history_brings_back_every_region() {
    table! {
        static TABLE: Table<State> {
            Y {
                initial X; history deep;
                X { parallel; A { initial A1; A1 {} A2 {} } B { initial B1; B1 {} B2 {} } }
            }
            C {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    [A2, B2, C, Y].into_iter().for_each(|state| machine.request(&mut log, state).unwrap());
    assert_eq!(leaves(&machine), "A2 B2");
}

#[test]
fn an_event_is_held_only_if_no_region_takes_it() {
    table! {
        static TABLE: Table<State> {
            X { parallel; A { hold Go; } B { on Go when ready do first; } }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.send(&mut log, Input::Go);
    log.ready = true;
    machine.send(&mut log, Input::Go);
    assert_eq!((&*log.take(), machine.held_events().count()), ("first B", 1));
}

#[test]
fn an_actions_push_goes_before_that_of_a_rule_in_another_region() {
    table! {
        static TABLE: Table<State> {
            stack 1;
            X { parallel; A { after 1 ms => push C; } B { after 1 ms do first; } }
            C {}
            D {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    log.on("first B", asks!(push(D)));
    machine.update(&mut log, 1);
    assert_eq!((&*leaves(&machine), machine.stack_depth()), ("D", 1));
}

#[test]
fn sixteen_leaves_can_be_active() {
    macro_rules! wide {
        ($($region:ident)*) => {
            states! { enum Wide { All, $($region),* } }
            table! { static WIDE: Table<Wide> { All { parallel; $($region { on Go do |count, _| *count += 1; })* } } }
        };
    }
    wide!(R0 R1 R2 R3 R4 R5 R6 R7 R8 R9 R10 R11 R12 R13 R14 R15);
    impl Fsm for Wide {
        type Data = Plain<u32>;
        type Event = Input;
    }
    let mut count = 0;
    assert_eq!(kind(Machine::new(&WIDE).with_memory().start(&mut count)), ErrorKind::NeedsMemory);
    let mut machine = Machine::new(&WIDE).with_memory_of::<{ WIDE.memory_bytes() }>();
    machine.start(&mut count).unwrap();
    machine.send(&mut count, Input::Go);
    assert_eq!((count, machine.leaves().count()), (16, 16));
}

#[test]
fn regions_that_are_all_entered_final_make_their_parent_done_once() {
    table! {
        static TABLE: Table<State> {
            C { on Go => X; }
            X {
                parallel;
                done do first;
                A { initial A1; A1 { final; } }
                B { initial B1; B1 { final; } }
            }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.send(&mut log, Input::Go);
    assert_eq!(log.take(), "first X");
}

#[test]
fn two_regions_can_move_each_other_by_one_event() {
    table! {
        static TABLE: Table<State> {
            X {
                parallel;
                A { initial A1; A1 { on Go => B2; } A2 {} }
                B { initial B1; B1 { on Go => A2; } B2 {} }
            }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.send(&mut log, Input::Go);
    assert_eq!(leaves(&machine), "A2 B2");
}
