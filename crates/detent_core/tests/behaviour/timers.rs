//! `every`, random delays, `once`, ticks and `during`.

use crate::support::*;

fn periods(log: &mut Log, ctx: &mut Ctx<State>) {
    log.note(format!("{} at {}", ctx.periods(), ctx.time_in_state_ms()));
}

/// The number of the update that leaves the current state.
fn updates_until_it_moves(machine: &mut Machine<State, Memory>, log: &mut Log, dt_ms: u32) -> u32 {
    let from = machine.current();
    let has_moved = |_: &u32| {
        machine.update(log, dt_ms);
        machine.current() != from
    };
    (1..10_000).find(has_moved).unwrap()
}

#[test]
fn every_does_not_drift_and_is_told_how_many_periods_ended() {
    table! { static TABLE: Table<State> { A { every 100 ms do periods; } } }
    let (mut machine, mut log) = started(&TABLE);
    [99, 21, 79, 1, 350].into_iter().for_each(|dt_ms| machine.update(&mut log, dt_ms));
    assert_eq!(log.take(), "1 at 120, 1 at 200, 3 at 550");
    assert_eq!(machine.due_in_ms(&mut log), Some(50));
}

#[test]
fn any_other_function_is_told_of_one_period() {
    table! {
        static TABLE: Table<State> {
            A { update periods; exit periods; every 100 ms do periods; after 250 ms => B; }
            B { enter periods; }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.update(&mut log, 300);
    assert_eq!(log.take(), "1 at 300, 3 at 300, 1 at 300, 1 at 0");
}

#[test]
fn every_skips_the_periods_in_which_its_guard_says_no_or_its_target_is_active() {
    table! {
        static TABLE: Table<State> {
            A {
                initial A1;
                every 100 ms when ready do periods;
                every 100 ms do periods => A1;
                A1 {} A2 {}
            }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.update(&mut log, 250);
    machine.request(&mut log, A2).unwrap();
    log.ready = true;
    machine.update(&mut log, 49);
    assert_eq!(log.take(), "");
    machine.update(&mut log, 1);
    assert_eq!((&*log.take(), machine.current()), ("1 at 300, 1 at 300", Some(A1)));
}

#[test]
fn every_catches_up_after_an_update_that_ended_early() {
    table! {
        static TABLE: Table<State> {
            A { initial A1; after 100 ms => A2; every 100 ms do periods; A1 {} A2 {} }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    [100, 1].into_iter().for_each(|dt_ms| machine.update(&mut log, dt_ms));
    assert_eq!(log.take(), "1 at 101");
}

#[test]
fn a_random_delay_is_even_and_the_same_at_any_frame_rate() {
    table! { static TABLE: Table<State> { A { after 10..14 ms => B; } B {} } }
    let (mut machine, mut log) = started(&TABLE);
    let mut counts = [0; 4];
    for _ in 0..2000 {
        let due_ms = machine.due_in_ms(&mut log).unwrap();
        assert_eq!(updates_until_it_moves(&mut machine.clone(), &mut log, 3), due_ms.div_ceil(3));
        assert_eq!(updates_until_it_moves(&mut machine, &mut log, 1), due_ms);
        counts[due_ms as usize - 10] += 1;
        machine.request(&mut log, A).unwrap();
    }
    assert!(counts.iter().all(|count| (440..560).contains(count)), "{counts:?}");
}

#[test]
fn once_reads_its_delay_after_enter_and_not_again() {
    table! {
        static TABLE: Table<State> {
            A {}
            B { enter |log, _| log.patience_ms = 30; after once patience => A; }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.request(&mut log, B).unwrap();
    log.patience_ms = 0;
    assert_eq!(updates_until_it_moves(&mut machine, &mut log, 10), 3);
}

#[test]
fn ticks_count_updates_whatever_their_time() {
    table! {
        static TABLE: Table<State> {
            A { every 2 ticks do first; after 5 ticks => B; }
            B { after 3..=3 ticks => A; }
        }
    }
    for dt_ms in [0, 16, u32::MAX] {
        let (mut machine, mut log) = started(&TABLE);
        assert_eq!(machine.due_in_ms(&mut log), Some(0));
        let updates = [(); 3].map(|()| updates_until_it_moves(&mut machine, &mut log, dt_ms));
        assert_eq!((updates, log.take().matches("first").count()), ([5, 3, 5], 4));
    }
}

#[test]
fn during_opens_a_rule_for_a_part_of_the_visit() {
    table! {
        static TABLE: Table<State> {
            A {
                on Go during 2..=3 ticks do first;
                on Back during 10..30 ms do first;
                on Jump during ..10 ms do first;
                on Hit during 40.. ms do first;
            }
        }
    }
    let open = [Input::Go, Input::Back, Input::Jump(0), Input::Hit { damage: 0 }].map(|event| {
        let (mut machine, mut log) = started(&TABLE);
        let is_open = |_: &u32| {
            let taken = machine.send(&mut log, event.clone());
            machine.update(&mut log, 10);
            taken
        };
        (0..6).filter(is_open).collect::<Vec<_>>()
    });
    assert_eq!(open, [&[2, 3][..], &[1, 2], &[0], &[4, 5]]);
}

#[test]
fn a_machine_stays_awake_until_a_window_of_ticks_has_closed() {
    table! { static TABLE: Table<State> { A { on Go during 1..=2 ticks do first; } } }
    let (mut machine, mut log) = started(&TABLE);
    let due = [(); 3].map(|()| {
        machine.update(&mut log, 1);
        machine.due_in_ms(&mut log)
    });
    assert_eq!(due, [Some(0), Some(0), None]);
}

#[test]
fn a_chip_sleeps_until_a_rule_that_stays_or_a_window() {
    table! {
        static TABLE: Table<State> {
            A { after 30 ms do first; during 50..60 ms when ready do second; }
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    let mut sleeps = Vec::new();
    while let Some(ms) = machine.due_in_ms(&mut log) {
        sleeps.push(ms);
        machine.update(&mut log, ms);
    }
    assert_eq!((&*sleeps, &*log.take()), (&[30, 20][..], "first A"));
}

#[test]
fn a_machine_sleeps_in_a_window_of_ticks_that_never_closes() {
    table! { static TABLE: Table<State> { A { on Go during 2.. ticks do first; } } }
    let (mut machine, mut log) = started(&TABLE);
    let due = [(); 2].map(|()| {
        machine.update(&mut log, 1);
        machine.due_in_ms(&mut log)
    });
    assert_eq!(due, [Some(0), None]);
}

#[test]
fn a_machine_wakes_for_each_period_before_a_window_opens() {
    table! { static TABLE: Table<State> { A { every 20 ms during 50..90 ms do first; } } }
    let (machine, mut log) = started(&TABLE);
    assert_eq!(machine.due_in_ms(&mut log), Some(20));
}

#[test]
fn a_timeout_that_has_fired_and_stayed_is_not_due_again_when_its_delay_grows() {
    table! { static TABLE: Table<State> { A { after patience do first; } } }
    let (mut machine, mut log) = started(&TABLE);
    machine.update(&mut log, 10);
    log.patience_ms = 50;
    assert_eq!((machine.due_in_ms(&mut log), &*log.take()), (None, "first A"));
}
