//! Held events.

use crate::support::*;

fn note(log: &mut Log, ctx: &mut Ctx<State>) {
    log.note(format!("{:?}", ctx.event().unwrap()));
}

fn held(machine: &impl Status<State>) -> String {
    machine.held_events().collect::<Vec<_>>().join(" ")
}

table! {
    static PRINTER: Table<State> {
        queue 3;
        any { on Jump do second; }
        A { hold Jump, Go; on Jump(0) do first; on Back => B; }
        B { on Jump do note => A; }
        C {}
    }

    static BUFFER: Table<State> {
        any { hold Go for 100 ms; }
        A { update update; on Go when ready => B; after 50 ms when ready => C; }
        B { enter enter; update update; }
        C { on Go => B; }
    }
}

fn printer() -> (Machine<State, Memory, (), detent_core::Queue<Input, 3>>, Log) {
    let (mut machine, mut log) =
        (Machine::new(&PRINTER).with_memory().with_queue(), Log::default());
    machine.start(&mut log).unwrap();
    assert!((1..=3).all(|height| machine.send(&mut log, Input::Jump(height))));
    (machine, log)
}

#[test]
fn a_state_holds_what_its_own_rules_do_not_take_and_that_goes_no_further() {
    let (mut machine, mut log) = printer();
    machine.send(&mut log, Input::Jump(0));
    assert_eq!((&*log.take(), &*held(&machine)), ("first A", "Jump Jump Jump"));
}

#[test]
fn held_events_come_back_oldest_first_with_their_data_also_in_a_clone() {
    let (machine, mut log) = printer();
    let mut machine = machine.clone();
    machine.send(&mut log, Input::Back);
    assert_eq!((&*log.take(), &*held(&machine)), ("Jump(1)", "Jump Jump"));
    machine.send(&mut log, Input::Go);
    (0..3).for_each(|_| assert!(machine.send(&mut log, Input::Back)));
    // Nothing takes or holds `Go` in `B`.
    assert_eq!((&*log.take(), &*held(&machine)), ("Jump(2), Jump(3)", ""));
}

#[test]
fn a_full_queue_refuses_and_says_so() {
    let (machine, mut log) = printer();
    let mut machine = machine.with_recorder::<1>();
    assert!(!machine.send(&mut log, Input::Go));
    let record = machine.recording().iter().next().unwrap();
    assert_eq!((record.error(), &*held(&machine)), (Some(ErrorKind::QueueFull), "Jump Jump Jump"));
}

#[test]
fn stop_and_reset_empty_the_queue() {
    let (mut stopped, mut log) = printer();
    let mut reset = stopped.clone();
    stopped.stop(&mut log);
    reset.reset();
    for mut machine in [stopped, reset] {
        machine.start_in(&mut log, B).unwrap();
        assert_eq!((&*log.take(), &*held(&machine)), ("", ""));
    }
}

#[test]
fn events_with_data_need_places() {
    let mut machine = Machine::new(&PRINTER).with_memory();
    assert_eq!(kind(machine.start(&mut Log::default())), ErrorKind::NeedsQueue);
    assert_eq!(kind(machine.with_queue::<2>().start(&mut Log::default())), ErrorKind::NeedsQueue);
}

#[test]
fn an_early_press_counts_until_its_time_has_passed() {
    for (wait_ms, calls) in [(99, "enter B"), (100, "update A")] {
        let (mut machine, mut log) = started(&BUFFER);
        assert!(machine.send(&mut log, Input::Go));
        machine.update(&mut log, 40);
        log.take();
        log.ready = true;
        machine.update(&mut log, wait_ms - 40);
        assert_eq!((&*log.take(), &*held(&machine)), (calls, ""));
    }
}

#[test]
fn a_machine_is_due_when_a_held_event_can_be_taken_or_expires_from_a_full_queue() {
    table! {
        static TABLE: Table<State> {
            A { hold Go for 100 ms; on Go when ready => B; on Go during 70.. ms when in(B) => B; }
            B {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    assert_eq!(machine.due_in_ms(&mut log), None);
    machine.send(&mut log, Input::Go);
    assert_eq!(machine.due_in_ms(&mut log), Some(70));
    machine.update(&mut log, 70);
    assert_eq!(machine.due_in_ms(&mut log), None);
    while machine.send(&mut log, Input::Go) {}
    assert_eq!(machine.due_in_ms(&mut log), Some(30));
    log.ready = true;
    assert_eq!(machine.due_in_ms(&mut log), Some(0));
}

#[test]
#[cfg(feature = "alloc")]
fn a_snapshot_and_a_save_keep_the_data_or_fail_to_be_written() {
    let (mut machine, mut log) = printer();
    let (snapshot, save) = (machine.snapshot(), machine.save());
    for round in 0..3 {
        (0..3).for_each(|_| assert!(machine.send(&mut log, Input::Back)));
        assert_eq!(log.take(), "Jump(1), Jump(2), Jump(3)");
        if round == 0 { machine.restore(&snapshot) } else { machine.load(&save) }.unwrap();
    }
    assert_eq!(kind(snapshot.write_bytes(&mut [0; _])), ErrorKind::NeedsSave);
    let error = serde_json::to_string(&save).unwrap_err().to_string();
    assert!(error.contains("Jump(1)") && error.contains("derive `Serialize`"), "{error}");
}
