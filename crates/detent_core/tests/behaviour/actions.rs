//! Actions, rules that stay, lists of callbacks, combined guards and `always`.

use crate::support::*;

#[test]
fn actions_run_between_the_exits_and_the_enters_and_are_told_of_the_transition() {
    table! {
        static TABLE: Table<State> {
            A { initial A1; exit exit; on Jump do first, second => B; A1 { exit exit; } }
            B { enter enter; }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    log.detail("first A");
    log.on("second A", |log, ctx| log.note(format!("{:?}", ctx.event().unwrap())));
    machine.update(&mut log, 5);
    assert!(machine.send(&mut log, Input::Jump(3)));
    assert_eq!(
        log.take(),
        "exit A1, exit A, first A, [A1>B event in A1 at 5 dt 0], second A, Jump(3), enter B"
    );
}

#[test]
fn a_request_from_an_action_follows_the_transition() {
    table! {
        static TABLE: Table<State> {
            A { on Go do first => B; } B { enter enter; } C { enter enter; }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    log.on("first A", asks!(request(C)));
    machine.send(&mut log, Input::Go);
    assert_eq!(log.take(), "first A, enter B, enter C");
}

#[test]
fn a_rule_that_stays_takes_the_event_and_keeps_the_clocks() {
    table! {
        static TABLE: Table<State> {
            any { on Go | Back => B; }
            A {
                initial A1; enter enter; exit exit;
                A1 { enter enter; exit exit; on Go do first; on Back do second => A; }
            }
            B {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.update(&mut log, 30);
    assert!(machine.send(&mut log, Input::Go) && machine.send(&mut log, Input::Back));
    assert_eq!((&*log.take(), &*clocks(&machine)), ("first A1, second A1", "A 30 > A1 30"));
    assert_eq!(machine.previous(), None);
}

#[test]
fn an_action_that_sends_its_own_event_is_bounded() {
    table! { static TABLE: Table<State> { A { on Go do first; } } }
    let (mut machine, mut log) = (Machine::new(&TABLE), Log::default());
    log.on("first A", asks!(send(Input::Go)));
    machine.start(&mut log).unwrap();
    machine.send(&mut log, Input::Go);
    assert_eq!((log.take().matches("first").count(), machine.overflows()), (1000, 1));
}

#[test]
fn a_polled_rule_that_stays_lets_the_later_ones_fire() {
    table! {
        static TABLE: Table<State> {
            A { when ready do first; after 10 ms when ready do second; after 40 ms => B; }
            B { enter enter; }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.update(&mut log, 20);
    log.ready = true;
    let calls = [(); 2].map(|()| {
        machine.update(&mut log, 10);
        log.take()
    });
    assert_eq!(calls, ["first A, second A", "first A, enter B"]);
}

#[test]
fn a_list_of_callbacks_runs_in_order_and_one_of_updates_stops_at_a_request() {
    table! {
        static TABLE: Table<State> {
            A { update first, |log, _| log.note("closure"), second; exit first, second; }
            B { enter second, first; }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "first A, closure, second A");
    log.on("first A", asks!(request(B)));
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "first A, first A, second A, second B, first B");
}

#[test]
fn guards_combine_from_left_to_right_and_lazily() {
    use std::cell::RefCell;

    states! { enum Door { Shut, Open } }
    impl Fsm for Door {
        type Data = Plain<([bool; 3], RefCell<String>)>;
        type Event = ();
    }
    fn ask<const N: usize>((answers, asked): &Me<Door>, _: &Ctx<Door>) -> bool {
        asked.borrow_mut().push(['a', 'b', 'c'][N]);
        answers[N]
    }
    table! {
        static DOOR: Table<Door> {
            Shut { when !ask::<0> && (ask::<1> || in(Open)) || !(in(Shut) && ask::<2>) => Open; }
            Open {}
        }
    }
    for (answers, asked, opens) in [
        ([false, true, true], "ab", true),
        ([false, false, true], "abc", false),
        ([true, true, true], "ac", false),
        ([true, true, false], "ac", true),
    ] {
        let (mut door, mut data) = (Machine::new(&DOOR), (answers, RefCell::default()));
        door.start(&mut data).unwrap();
        door.update(&mut data, 1);
        assert_eq!((&**data.1.borrow(), door.is_in(Door::Open)), (asked, opens));
    }
}

#[test]
fn a_rule_can_match_several_events_and_their_data() {
    table! {
        static TABLE: Table<State> {
            A { on Jump(0 | 10..) | Back | Hit { damage: 7 } do first; }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    let hit = |damage| Input::Hit { damage };
    let events = [Input::Jump(0), Input::Jump(9), Input::Jump(12), Input::Back, hit(7), hit(8)];
    let taken = events.map(|event| machine.send(&mut log, event));
    assert_eq!(taken, [true, false, true, true, true, false]);
}

table! {
    static DECIDING: Table<State> {
        A { update update; on Go => X; always when ready => B; after 0 ms => D; }
        X { enter enter; always when ready => B; always => C; }
        B { enter enter; update update; }
        C { enter enter; on Back do first; always when ready => B; }
        D {}
    }
}

#[test]
fn a_state_that_only_decides_lasts_no_frame_and_goes_before_waiting_events() {
    let (mut machine, mut log) = started(&DECIDING);
    log.on("enter X", asks!(send(Input::Back)));
    machine.send(&mut log, Input::Go);
    assert_eq!(log.take(), "enter X, enter C, first C");
}

#[test]
fn always_is_tried_after_an_event_that_no_rule_takes_and_before_the_polled_rules() {
    let (mut machine, mut log) = started(&DECIDING);
    log.ready = true;
    assert!(!machine.clone().send(&mut log, Input::Back));
    assert_eq!(log.take(), "enter B");
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "update A, enter B");
}

#[test]
fn always_rules_that_lead_to_each_other_are_bounded() {
    table! { static TABLE: Table<State> { A { always => B; } B { always => A; } } }
    let (machine, _) = started(&TABLE);
    assert_eq!((machine.current(), machine.overflows()), (Some(B), 1));
}

#[test]
fn a_callback_can_reenter_an_ancestor() {
    let (mut machine, mut log) = started(&NESTED);
    machine.request(&mut log, B2).unwrap();
    log.on("update B2", |log, ctx| [A, B].into_iter().for_each(|it| log.answer(ctx.reenter(it))));
    log.take();
    machine.update(&mut log, 9);
    assert_eq!(
        log.take(),
        "update B, update B2, NotActive, ok, exit B2, exit B, enter B, enter B1"
    );
    assert_eq!(clocks(&machine), "B 0 > B1 0");
}
