//! Requests made inside callbacks.

use crate::support::*;

#[test]
fn a_chain_of_enters_ends_within_the_call() {
    let (mut machine, mut log) = flat();
    log.on("enter B", asks!(request(C)));
    log.on("enter C", asks!(request(D)));
    log.detail("enter D");
    machine.request(&mut log, B).unwrap();
    assert_eq!(
        log.take(),
        "exit A, enter B, exit B, enter C, exit C, enter D, [C>D chain in D at 0 dt 0]"
    );
}

#[test]
fn a_redirect_makes_the_same_calls_each_time() {
    let (mut machine, mut log) = flat();
    log.on("enter B", asks!(request(A)));
    for _ in 0..2 {
        machine.request(&mut log, B).unwrap();
        assert_eq!(log.take(), "exit A, enter B, exit B, enter A");
    }
}

#[test]
fn the_last_request_wins() {
    let (mut machine, mut log) = flat();
    log.on("update A", asks!(request(B), restart(), request(C)));
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "update A, exit A, enter C");
}

#[test]
fn an_unknown_or_current_state_leaves_a_waiting_request_alone() {
    let (mut machine, mut log) = flat();
    log.on("update A", |log, ctx| {
        for state in [B, Absent, A] {
            log.answer(ctx.request(state));
        }
    });
    machine.update(&mut log, 1);
    assert_eq!(log.take(), "update A, ok, UnknownState, ok, exit A, enter B");
}

#[test]
fn a_request_from_exit_follows_the_transition_in_flight_unless_enter_replaces_it() {
    let (mut machine, mut log) = flat();
    log.on("exit A", asks!(request(C)));
    machine.clone().request(&mut log, B).unwrap();
    assert_eq!(log.take(), "exit A, enter B, exit B, enter C");

    log.on("enter B", asks!(request(D)));
    machine.request(&mut log, B).unwrap();
    assert_eq!(log.take(), "exit A, enter B, exit B, enter D");
}

#[test]
fn exit_asking_for_the_state_left_or_the_state_ahead_does_nothing() {
    let reactions: [fn(&mut Log, &mut Ctx<State>); 2] = [asks!(request(A)), asks!(request(B))];
    for reaction in reactions {
        let (mut machine, mut log) = flat();
        log.on("exit A", reaction);
        machine.request(&mut log, B).unwrap();
        assert_eq!(log.take(), "exit A, enter B");
    }
}

fn ping_pong(log: &mut Log) {
    log.on("enter A", asks!(request(B)));
    log.on("enter B", asks!(request(A)));
}

#[test]
fn a_ninth_transition_is_dropped_and_the_machine_stays_usable() {
    let (mut machine, mut log) = flat();
    ping_pong(&mut log);
    machine.request(&mut log, B).unwrap();
    assert_eq!(log.take(), ["exit A, enter B, exit B, enter A"; 4].join(", "));
    assert_eq!((machine.current(), machine.overflows()), (Some(A), 1));

    machine.update(&mut log, 1);
    machine.request(&mut log, C).unwrap();
    assert_eq!(log.take(), "update A, exit A, enter C");
}

#[test]
fn exactly_eight_transitions_are_no_overflow() {
    let (mut machine, mut log) = flat();
    log.on("enter B", asks!(request(A)));
    log.on("enter A", |log, ctx| {
        log.patience_ms += 1;
        ctx.request(if log.patience_ms < 4 { B } else { A });
    });
    machine.request(&mut log, B).unwrap();
    assert_eq!((log.take().matches("enter").count(), machine.overflows()), (8, 0));
}

#[test]
fn start_restart_and_update_have_the_same_bound() {
    let (mut machine, mut log) = (Machine::new(&FLAT), Log::default());
    ping_pong(&mut log);
    log.on("update A", asks!(restart()));
    log.on("update B", asks!(restart()));
    machine.start(&mut log).unwrap();
    machine.restart(&mut log);
    machine.update(&mut log, 1);
    assert_eq!((log.take().matches("enter").count(), machine.overflows()), (24, 3));
}

#[test]
fn the_overflow_count_saturates() {
    let (mut machine, mut log) = flat();
    ping_pong(&mut log);
    for _ in 0..300 {
        machine.restart(&mut log);
    }
    assert_eq!(machine.overflows(), 255);
}

#[test]
fn chains_of_requests_and_of_events_do_not_recurse() {
    fn depth(log: &mut Log, ctx: &mut Ctx<State>) {
        let local = 0_u8;
        log.note(format!("{:p}", std::hint::black_box(&local)));
        if log.ready {
            ctx.send(Input::Go)
        } else {
            ctx.request(ctx.from().unwrap_or(B))
        };
    }
    table! {
        static PLAIN: Table<State> { A { enter depth; } B { enter depth; } }
        static CHART: Table<State> {
            A { enter depth; on Go => B; }
            C { initial B; B { enter depth; on Go => A; } }
        }
    }
    for (table, by_event) in [(&PLAIN, false), (&CHART, false), (&CHART, true)] {
        let mut log = Log::default();
        log.ready = by_event;
        Machine::new(table).with_memory().start(&mut log).unwrap();
        let log = log.take();
        let addresses: Vec<_> = log.split(", ").collect();
        // A flat table's first transition runs in the caller's frame.
        assert_eq!(addresses[1..], vec![addresses[1]; if by_event { 999 } else { 7 }]);
    }
}
