//! The updates of a chart: callbacks, then `when` and `after`.

use crate::support::*;

#[test]
fn updates_run_outermost_first_and_stop_at_a_request() {
    let (mut machine, mut log) = started(&NESTED);
    machine.request(&mut Log::default(), X).unwrap();
    log.on("update A", asks!(request(A2)));
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "update A, update A2, update X", "an active target is no request");
    log.on("update A2", asks!(request(Y)));
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "update A, update A2, exit X, enter Y");
}

table! {
    static ORDER: Table<State> {
        any { when ready => D; }
        A {
            initial A1;
            after 100 ms => C;
            A1 { update update; after 50 ms => A2; after 10 ms => B; }
            A2 { after 0 ms => B; }
        }
        B { enter enter; }
        C {}
        D { enter enter; after 30 ms => A; }
    }
}

#[test]
fn any_state_rules_win_then_the_outermost_then_the_first_written() {
    let ends =
        [(true, 100), (false, 100), (false, 50), (false, 10), (false, 9)].map(|(ready, dt)| {
            let (mut machine, mut log) = started(&ORDER);
            log.ready = ready;
            machine.update(&mut log, dt);
            machine.current().unwrap()
        });
    // That `A2` is not left in the same update shows that one rule fires at most.
    assert_eq!(ends, [D, C, A2, B, A1]);
}

#[test]
fn a_request_from_update_comes_before_every_rule() {
    let (mut machine, mut log) = started(&ORDER);
    log.ready = true;
    log.on("update A1", asks!(request(B)));
    machine.update(&mut log, 100);
    assert_eq!(log.take(), "update A1, enter B");
}

#[test]
fn a_rule_whose_target_is_active_is_passed_over() {
    let (mut machine, mut log) = started(&ORDER);
    log.ready = true;
    log.detail("enter D");
    machine.update(&mut log, 5);
    machine.update(&mut log, 29);
    assert_eq!(log.take(), "update A1, enter D, [A1>D guard in D at 0 dt 5]");
    machine.update(&mut log, 1);
    assert_eq!(machine.current(), Some(A1));
}

#[test]
fn reenter_makes_a_timer_repeat() {
    table! {
        static TABLE: Table<State> { A { enter enter; after 30 ms => A, reenter; } }
    }
    let (mut machine, mut log) = started(&TABLE);
    log.detail("enter A");
    (0..4).for_each(|_| machine.update(&mut log, 20));
    assert_eq!(log.take(), ["enter A, [A>A timeout in A at 0 dt 20]"; 2].join(", "));
}

/// The time at which updates of `dt_ms` first reach `state`.
fn reaches(machine: &mut Machine<State, Memory>, log: &mut Log, state: State, dt_ms: u32) -> u32 {
    let arrived = (1..1000).find(|_| {
        machine.update(log, dt_ms);
        machine.is_in(state)
    });
    arrived.unwrap() * dt_ms
}

#[test]
fn a_parent_times_out_while_its_children_alternate() {
    table! {
        static TABLE: Table<State> {
            A { initial A1; after 1000 ms => B; A1 { after 30 ms => A2; } A2 { after 30 ms => A1; } }
            B {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    assert_eq!(reaches(&mut machine, &mut log, B, 10), 1000);
}

#[test]
fn a_new_visit_starts_its_timeout_afresh() {
    table! {
        static TABLE: Table<State> { A { after 60_000 ms => C; } B {} C {} }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.update(&mut log, 10_000);
    machine.request(&mut log, B).unwrap();
    machine.update(&mut log, 1000);
    machine.request(&mut log, A).unwrap();
    assert_eq!(11_000 + reaches(&mut machine, &mut log, C, 100), 71_000);
}

#[test]
fn a_delay_is_read_from_the_data_and_a_guard_must_pass_too() {
    table! {
        static TABLE: Table<State> { A { after patience => B; } B { after 50 ms when ready => C; } C {} }
    }
    let (mut machine, mut log) = started(&TABLE);
    log.patience_ms = 70;
    assert_eq!(reaches(&mut machine, &mut log, B, 10), 70);
    let mut early = machine.clone();
    machine.update(&mut log, 500);
    assert_eq!(machine.current(), Some(B));
    log.ready = true;
    assert_eq!(reaches(&mut machine, &mut log, C, 10), 10);
    assert_eq!(reaches(&mut early, &mut log, C, 10), 50);
}

#[test]
fn carry_starts_every_entered_state_at_the_overshoot_and_no_later_one() {
    table! {
        static TABLE: Table<State> {
            A { after 100 ms => B, carry; }
            B { initial B1; B1 { enter enter; } B2 {} }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    let mut chained = machine.clone();
    machine.update(&mut log, 112);
    assert_eq!(clocks(&machine), "B 12 > B1 12");
    machine.restore(&machine.snapshot()).expect("no time is left on a level with no parent");
    log.on("enter B1", asks!(request(B2)));
    chained.update(&mut log, 112);
    assert_eq!(clocks(&chained), "B 12 > B2 0");
}

/// The frames at 60 a second that 1,000 changes of state take.
fn frames_of_a_blink(table: &'static Table<State>) -> u32 {
    let (mut machine, mut log) = (Machine::new(table), Log::default());
    let mut clock = detent_core::TickClock::<60>::new(0);
    machine.start(&mut log).unwrap();
    let mut changes = 0;
    let last = (1..40_000).find(|&frame| {
        let before = machine.current();
        machine.update(&mut log, clock.dt_ms(frame));
        changes += u32::from(machine.current() != before);
        changes == 1000
    });
    last.unwrap()
}

#[test]
fn a_thousand_carried_blinks_do_not_drift() {
    table! {
        static HALF_SECOND: Table<State> {
            A { after 500 ms => B, carry; }
            B { after 500 ms => A, carry; }
        }
        // 500 ms is a whole number of frames, so only another time can show what `carry` does.
        static CARRIED: Table<State> { A { after 505 ms => B, carry; } B { after 505 ms => A, carry; } }
        static DRIFTING: Table<State> { A { after 505 ms => B; } B { after 505 ms => A; } }
    }
    assert_eq!(frames_of_a_blink(&HALF_SECOND), 500 * 60);
    assert_eq!(frames_of_a_blink(&CARRIED), 505 * 60);
    assert_eq!(frames_of_a_blink(&DRIFTING), 31_000);
}

#[test]
fn the_guard_of_a_rule_whose_target_is_active_is_not_asked() {
    fn unasked(_: &Log, _: &Ctx<State>) -> bool {
        panic!("the guard was asked")
    }
    table! {
        static PLAIN: Table<State> { any { when unasked => A; } A { update update; } }
        static ACTING: Table<State> { any { when unasked do first => A; } A { update update; } }
    }
    for table in [&PLAIN, &ACTING] {
        let (mut machine, mut log) = started(table);
        machine.update(&mut log, 1);
        assert_eq!(log.take(), "update A");
    }
}
