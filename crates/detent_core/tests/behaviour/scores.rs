//! `best`, guards that must last, and input buffers.

use crate::support::*;

#[test]
fn a_rival_must_beat_the_active_branch_by_more_than_the_margin() {
    table! {
        static TABLE: Table<State> {
            any { best margin 3 { 10 => A; patience => B; 10 => C; } }
            X {} A {} B {} C {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    let states = [0, 13, 14, 7, 6].map(|score| {
        log.patience_ms = score;
        machine.update(&mut log, 1);
        machine.current().unwrap()
    });
    assert_eq!(states, [A, A, B, B, A]);
}

#[test]
fn each_score_is_asked_once_and_0_never_wins() {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
    static ASKED: AtomicU32 = AtomicU32::new(0);
    fn counted(_: &Log, _: &Ctx<State>, score: u32) -> u32 {
        ASKED.fetch_add(1, Relaxed);
        score
    }
    table! {
        static TABLE: Table<State> {
            A { on Jump(height) => best { counted(height) => B; counted(0) => C; }; on Jump do first; }
            B {} C {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.send(&mut log, Input::Jump(0));
    assert_eq!((&*log.take(), ASKED.load(Relaxed)), ("first A", 2));
    machine.send(&mut log, Input::Jump(1));
    assert_eq!((machine.current(), ASKED.load(Relaxed)), (Some(B), 4));
}

#[test]
fn the_recorder_has_the_last_scores() {
    table! { static TABLE: Table<State> { any { best { 5 => A; patience => B; } } A {} B {} } }
    let (machine, mut log) = started(&TABLE);
    let mut machine = machine.with_recorder::<8>();
    for score in [1, 2, 3, 9] {
        log.patience_ms = score;
        machine.update(&mut log, 1);
    }
    let text = machine.recording().to_string();
    assert_eq!(text.lines().count(), 3, "{text}");
    for part in ["score for A was 5", "score for B was 9", "A -> B"] {
        assert!(text.contains(part), "{text}");
    }
}

#[test]
fn a_guard_lasts_from_the_first_update_in_which_it_passes() {
    table! {
        static TIME: Table<State> { A { when ready for 0.2 s => B; } B {} }
        static TICKS: Table<State> { A { when ready for 2 ticks => B; } B {} }
    }
    for table in [&TIME, &TICKS] {
        let (mut machine, mut log) = started(table);
        let has_moved = [true, true, false, true, true, true].map(|is_ready| {
            log.ready = is_ready;
            machine.update(&mut log, 100);
            machine.is_in(B)
        });
        assert_eq!(has_moved, [false, false, false, false, false, true]);
    }

    let (mut machine, mut log) = started(&TIME);
    assert_eq!(machine.due_in_ms(&mut log), None);
    log.ready = true;
    assert_eq!(machine.due_in_ms(&mut log), Some(0));
    machine.update(&mut log, 5000);
    machine.update(&mut log, 50);
    assert_eq!(machine.due_in_ms(&mut log), Some(150));
}

table! {
    static BUFFER: Table<State> {
        A { hold latest Jump for 3 ticks; hold Back; on Go => B; on Hit do |_, ctx| { ctx.drop_held("Jump"); }; }
        B { on Jump(height) do note(height); on Back do first; }
    }
}

fn note(log: &mut Log, _: &mut Ctx<State>, height: u32) {
    log.note(height);
}

#[test]
fn only_the_latest_press_is_kept_and_only_for_its_ticks() {
    use Input::*;
    for (events, ticks, calls) in [
        (&[Jump(1), Back, Jump(2)][..], 2, "first B, 2"),
        (&[Jump(1), Back], 3, "first B"),
        (&[Jump(1), Back, Hit { damage: 0 }], 0, "first B"),
    ] {
        let (mut machine, mut log) =
            (Machine::new(&BUFFER).with_memory().with_queue::<8>(), Log::default());
        machine.start(&mut log).unwrap();
        events.iter().for_each(|event| _ = machine.send(&mut log, event.clone()));
        (0..ticks).for_each(|_| machine.update(&mut log, 1000));
        machine.send(&mut log, Go);
        assert_eq!(log.take(), calls);
    }
}

#[test]
fn a_table_takes_the_times_calls_and_bound_names_of_a_file() {
    fn say(log: &mut Log, _: &mut Ctx<State>, word: &str, times: usize) {
        log.note(word.repeat(times));
    }
    fn above(_: &Log, _: &Ctx<State>, value: u8, least: u8) -> bool {
        value > least
    }
    table! {
        static TABLE: Table<State> {
            A { enter say("ha", 2); after 1.5 s => B; }
            B {
                on Hit { damage } when above(damage, 4) do say("ow", damage.into());
                after 2 min => C;
            }
            C { after 20ms => D; }
            D {}
        }
    }
    let (mut machine, mut log) = (Machine::new(&TABLE), Log::default());
    machine.start(&mut log).unwrap();
    assert_eq!(machine.due_in_ms(&mut log), Some(1500));
    machine.update(&mut log, 1500);
    let taken = [4, 5].map(|damage| machine.send(&mut log, Input::Hit { damage }));
    assert_eq!((taken, &*log.take()), ([false, true], "haha, owowowowow"));
    assert_eq!(machine.due_in_ms(&mut log), Some(120_000));
    machine.update(&mut log, 120_000);
    assert_eq!(machine.due_in_ms(&mut log), Some(20));
}
