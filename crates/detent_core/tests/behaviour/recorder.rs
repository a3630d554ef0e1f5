//! What the recorder keeps, and its exact lines.

use crate::support::*;

table! {
    static TABLE: Table<State> {
        stack 1;
        A { when ready => B; on Hit when ready => C; }
        B { after 100 ms => C; }
        C { after patience when ready => D; }
        D { enter enter; update update; on Go => push X; }
        X { on Back when ready => pop; }
    }
}

fn lines(recording: detent_core::Recording) -> Vec<String> {
    recording.to_string().lines().map(String::from).collect()
}

#[test]
fn every_kind_of_entry_has_its_line() {
    let mut machine = Machine::new(&TABLE).with_memory().with_recorder::<32>();
    let mut log = Log::default();
    machine.send(&mut log, Input::Go);
    machine.start(&mut log).unwrap();
    (0..3).for_each(|_| machine.update(&mut log, 16));
    machine.send(&mut log, Input::Hit { damage: 1 });
    log.ready = true;
    (0..3).for_each(|_| machine.update(&mut log, 100));
    machine.send(&mut log, Input::Go);
    machine.push(&mut log, A).unwrap_err();
    machine.send(&mut log, Input::Back);
    machine.restart(&mut log);
    log.on("update D", asks!(request(Absent), defer(B)));
    (0..2).for_each(|_| machine.update(&mut log, 1));
    log.on("enter D", asks!(request(X)));
    machine.request(&mut log, D).unwrap();
    machine.stop(&mut log);
    assert_eq!(
        lines(machine.recording()),
        [
            "      0 ms  not running `Go`",
            "      0 ms  start in A",
            "     16 ms  in A: guard ready said no to B (3 times)",
            "     48 ms  in A: guard ready said no to C on Hit",
            "    148 ms  A -> B: guard ready",
            "    248 ms  B -> C: timeout 100 ms",
            "    348 ms  C -> D: timeout patience, guard ready",
            "    348 ms  D -> X: push, event Go",
            "    348 ms  in X: the stack is full",
            "    348 ms  X -> D: pop, event Back, guard ready",
            "    348 ms  D -> D: restart",
            "    349 ms  in D: unknown state `Absent`",
            "    350 ms  D -> B: deferred",
            "    350 ms  B -> D: request",
            "    350 ms  D -> X: chain",
            "    350 ms  stop in X",
        ]
    );
}

#[test]
fn records_can_be_read_as_values() {
    let (machine, mut log) = started(&TABLE);
    let mut machine = machine.with_recorder::<4>();
    (0..2).for_each(|_| machine.update(&mut log, 5));
    machine.pop(&mut log).unwrap_err();
    log.ready = true;
    machine.update(&mut log, 5);
    machine.request(&mut log, C).unwrap();
    let read = machine.recording().iter().map(|r| {
        let refusal = (r.refusing_guard(), r.error(), r.times());
        (r.time_ms(), r.from(), r.to(), r.cause(), r.is_declared(), refusal)
    });
    assert_eq!(
        read.collect::<Vec<_>>(),
        [
            (5, Some("A"), None, None, false, (Some("ready"), None, 2)),
            (10, Some("A"), None, None, false, (None, Some(ErrorKind::StackEmpty), 1)),
            (15, Some("A"), Some("B"), Some(Cause::Guard), true, (None, None, 1)),
            (15, Some("B"), Some("C"), Some(Cause::Request), false, (None, None, 1)),
        ]
    );
}

#[test]
fn the_oldest_entries_make_room() {
    let (machine, mut log) = flat();
    let (mut machine, mut roomless) =
        (machine.clone().with_recorder::<2>(), machine.with_recorder::<0>());
    for state in [B, C, D] {
        machine.request(&mut log, state).unwrap();
        roomless.request(&mut log, state).unwrap();
    }
    assert_eq!(
        lines(machine.recording()),
        ["      0 ms  B -> C: request", "      0 ms  C -> D: request"]
    );
    assert_eq!(roomless.recording().iter().count(), 0);
}

#[test]
fn a_guard_that_always_says_no_does_not_flush_the_ring() {
    let mut machine = Machine::new(&TABLE).with_memory().with_recorder::<2>();
    let mut log = Log::default();
    machine.start(&mut log).unwrap();
    (0..70_000).for_each(|_| machine.update(&mut log, 1));
    machine.due_in_ms(&mut log);
    assert_eq!(
        lines(machine.recording()),
        ["      0 ms  start in A", "      1 ms  in A: guard ready said no to B (65535 times)"]
    );
}

#[test]
fn states_that_request_each_other_leave_one_line_about_it() {
    let (machine, mut log) = flat();
    let mut machine = machine.with_recorder::<16>();
    log.on("enter A", asks!(request(B)));
    log.on("enter B", asks!(request(A)));
    machine.request(&mut log, B).unwrap();
    assert_eq!(
        lines(machine.recording())[8..],
        ["      0 ms  in A: chain overflow, dropped the transition to `B`"]
    );
}

#[test]
#[cfg(feature = "alloc")]
fn a_name_cannot_break_a_line_and_a_long_unknown_one_is_cut() {
    let (machine, mut log) = named();
    let mut machine = machine.with_recorder(4);
    machine.add("two\nlines", Logged::default()).unwrap();
    machine.update(&mut log, 7);
    machine.request(&mut log, "two\nlines").unwrap();
    machine.defer("aéééééééééé").unwrap_err();
    assert_eq!(
        lines(machine.recording()),
        [
            r"      7 ms  Idle -> two\nlines: request",
            r"      7 ms  in two\nlines: unknown state `aéééééé~`",
        ]
    );
}

/// The lines that `events` leave, with no times.
fn after_sending(table: &'static Table<State>, events: &[Input]) -> Vec<String> {
    let (machine, mut log) = started(table);
    let mut machine = machine.with_recorder::<32>();
    events.iter().for_each(|event| _ = machine.send(&mut log, event.clone()));
    lines(machine.recording()).iter().map(|line| line[12..].into()).collect()
}

#[test]
fn an_event_that_moves_nothing_has_one_true_line() {
    table! {
        static TABLE: Table<State> {
            A {
                on Go when ready => B;
                on Back => A;
                on Jump(1) | Jump(2) | Hit { damage: 0 } do first;
                on Hit when in(A) && (ready || in(B)) && !ready => B;
            }
            B {}
        }
        static OTHER: Table<State> {
            any { on Back => A; }
            A { on Go during 5.. ms => B; on Jump => random { patience => B; }; on Hit => B; }
            B { final; }
        }
    }
    let hit = Input::Hit { damage: 0 };
    assert_eq!(
        after_sending(&TABLE, &[Input::Go, Input::Back, Input::Jump(3), hit.clone()]),
        [
            "in A: guard ready said no to B on Go",
            "in A: event Back, already in A",
            "in A: pattern Jump(1) | Jump(2) | Hit { damage: 0 } said no to first on Jump",
            "in A: event Hit, did first",
        ]
    );
    assert_eq!(
        after_sending(&TABLE, &[Input::Hit { damage: 1 }])[1],
        "in A: guard ready || in(B) said no to B on Hit"
    );
    assert_eq!(
        after_sending(&OTHER, &[Input::Go, Input::Jump(0), hit, Input::Back]),
        [
            "in A: during 5.. ms said no to B on Go",
            "in A: every weight of random was 0 on Jump",
            "A -> B: event Hit",
            "in B: finished, so no rule is tried for event `Back`",
        ]
    );
}

#[test]
fn each_region_has_its_own_lines() {
    table! {
        static TABLE: Table<State> {
            X {
                parallel;
                A { initial A1; A1 { on Go => A2; } A2 { on Back => C; } }
                B { initial B1; B1 { on Go do first => B2; } B2 { on Back => D; } }
            }
            C {}
            D {}
        }
    }
    assert_eq!(
        after_sending(&TABLE, &[Input::Go, Input::Back]),
        [
            "A1 -> A2: event Go",
            "B1 -> B2: event Go, did first",
            "in B2: event Back, dropped the way to D for an earlier region's to C",
            "A2 -> C: event Back",
        ]
    );
}

#[test]
fn choices_timers_and_held_events_have_their_lines() {
    table! {
        static TABLE: Table<State> {
            A {
                initial A1;
                hold Go for 15 ms, Back;
                every 10 ms do first;
                done => random { 1 do second => B; };
                A1 { after 2 ticks => choose { when ready => A1; else => A2; }; }
                A2 { final; }
            }
            B { on Back => C; }
            C { always => D; }
            D {}
        }
    }
    let (machine, mut log) = started(&TABLE);
    let mut machine = machine.with_recorder::<16>();
    assert!(machine.send(&mut log, Input::Go) && machine.send(&mut log, Input::Back));
    (0..2).for_each(|_| machine.update(&mut log, 10));
    assert_eq!(
        lines(machine.recording()),
        [
            "      0 ms  in A1: held event `Go`",
            "      0 ms  in A1: held event `Back`",
            "     10 ms  in A1: every 10 ms, did first (2 times)",
            "     20 ms  in A1: held event `Go` expired",
            "     20 ms  in A1: guard ready said no to A1",
            "     20 ms  A1 -> A2: timeout 2 ticks, choose, else",
            "     20 ms  A2 -> B: done, random, did second",
            "     20 ms  B -> C: event Back",
            "     20 ms  C -> D: always",
        ]
    );
}
