//! Events, and the rules that take them.

use crate::support::*;

fn heavy(_: &Log, ctx: &Ctx<State>) -> bool {
    matches!(ctx.event(), Some(Input::Hit { damage: 10.. }))
}

fn reads(log: &mut Log, ctx: &mut Ctx<State>) {
    log.note(format!("{:?}", ctx.event()));
}

table! {
    static TABLE: Table<State> {
        any { on Hit => D; on Go => D; }
        A {
            initial A1;
            on Go => C;
            on Hit when heavy => C;
            A1 { exit exit; update update; on Go when ready => A2; on Go => B; on Go => X; on Jump => B; }
            A2 { enter enter; }
        }
        B { enter enter; exit exit; on Back => A; on Go => C; }
        C { enter enter; on Back => B; on Go => B; }
        D { enter enter; }
        X {}
    }
}

fn lands_in(from: State, ready: bool, event: Input) -> State {
    let (mut machine, mut log) = started(&TABLE);
    log.ready = ready;
    machine.request(&mut log, from).unwrap();
    assert!(machine.send(&mut log, event));
    machine.current().unwrap()
}

#[test]
fn the_first_rule_whose_guard_passes_wins() {
    assert_eq!([true, false].map(|ready| lands_in(A1, ready, Input::Go)), [A2, B]);
}

#[test]
fn ancestors_come_after_the_leaf_and_any_state_rules_last() {
    assert_eq!([A1, A2, X].map(|from| lands_in(from, false, Input::Go)), [B, C, D]);
}

#[test]
fn guards_read_the_events_data() {
    assert_eq!([10, 9].map(|damage| lands_in(A1, false, Input::Hit { damage })), [C, D]);
}

#[test]
fn an_event_that_no_rule_takes_is_reported_and_changes_nothing() {
    let (mut machine, mut log) = started(&TABLE);
    let before = machine.snapshot();
    assert!(!machine.send(&mut log, Input::Back));
    assert_eq!(machine.snapshot(), before);
    assert!(!flat().0.send(&mut log, Input::Go));
    assert!(!Machine::new(&TABLE).with_memory().send(&mut log, Input::Go));
    assert_eq!(log.take(), "");
}

#[test]
fn only_the_one_transition_reads_the_event() {
    let (mut machine, mut log) = started(&TABLE);
    for call in ["exit A1", "enter B", "exit B", "enter C"] {
        log.on(call, reads);
    }
    log.on("enter B", asks!(request(C)));
    machine.send(&mut log, Input::Jump(7));
    assert_eq!(
        log.take(),
        "exit A1, Some(Jump(7)), enter B, Some(Jump(7)), exit B, None, enter C, None"
    );
    machine.request(&mut log, B).unwrap();
    assert_eq!(log.take(), "enter B, None, exit B, None, enter C, None");
}

#[test]
fn events_from_callbacks_are_handled_in_order_after_the_chain() {
    let (mut machine, mut log) = started(&TABLE);
    log.on("update A1", asks!(send(Input::Jump(1)), send(Input::Back), request(C)));
    log.on("enter C", asks!(send(Input::Hit { damage: 1 })));
    log.detail("enter D");
    machine.update(&mut log, 16);
    assert_eq!(
        log.take(),
        "update A1, exit A1, enter C, enter B, exit B, enter D, [B>D event in D at 0 dt 16]"
    );
}

#[test]
fn a_ninth_waiting_event_is_refused() {
    let (mut machine, mut log) = started(&TABLE);
    log.on("update A1", |log, ctx| (0..9).for_each(|_| log.answer(ctx.send(Input::Back))));
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "update A1, ok, ok, ok, ok, ok, ok, ok, ok, EventDropped");
}

#[test]
fn events_that_answer_each_other_are_cut_off_and_the_rest_are_reported() {
    let (machine, mut log) = started(&TABLE);
    let mut machine = machine.with_recorder::<3>();
    log.on("enter B", asks!(send(Input::Go)));
    log.on("enter C", asks!(send(Input::Go)));
    machine.send(&mut log, Input::Go);
    assert_eq!((log.take().matches("enter").count(), machine.overflows()), (1000, 1));
    assert_eq!(
        machine.recording().to_string(),
        "      0 ms  B -> C: event Go\n      0 ms  in C: dropped event `Go`\n      \
         0 ms  in C: a loop was cut after 1,000 steps, at `B`\n"
    );
}

#[test]
fn an_event_sent_while_stopping_is_refused() {
    let (mut machine, mut log) = started(&TABLE);
    log.on("exit A1", |log, ctx| log.answer(ctx.send(Input::Go)));
    machine.stop(&mut log);
    assert_eq!(log.take(), "exit A1, EventDropped");
}

#[test]
fn a_table_with_no_rules_refuses_an_event_from_a_callback() {
    let (mut machine, mut log) = flat();
    log.on("update A", |log, ctx| log.answer(ctx.send(Input::Go)));
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "update A, NoRule");
}
