//! Push and pop.

use crate::support::*;

#[test]
fn pushing_twice_and_popping_twice_comes_back_to_the_leaf() {
    let (mut machine, mut log) = started(&NESTED);
    machine.request(&mut Log::default(), B2).unwrap();
    machine.push(&mut log, C).unwrap();
    machine.push(&mut log, C).unwrap();
    assert_eq!(
        (&*log.take(), machine.stack_depth()),
        ("exit B2, exit B, enter C, exit C, enter C", 2)
    );
    log.detail("enter B2");
    machine.pop(&mut log).unwrap();
    machine.pop(&mut log).unwrap();
    assert_eq!(
        log.take(),
        "exit C, enter C, exit C, enter B, enter B2, [C>B2 pop in B2 at 0 dt 0]"
    );
}

#[test]
fn a_full_or_empty_stack_is_refused_and_changes_nothing() {
    let (mut machine, mut log) = started(&NESTED);
    let before = machine.snapshot();
    assert_eq!(kind(machine.pop(&mut log)), ErrorKind::StackEmpty);
    assert_eq!(machine.snapshot(), before);
    machine.push(&mut Log::default(), B).unwrap();
    machine.push(&mut Log::default(), C).unwrap();
    let before = machine.snapshot();
    assert_eq!(kind(machine.push(&mut log, A)), ErrorKind::StackFull);
    assert_eq!((machine.snapshot(), &*log.take()), (before, ""));
}

#[test]
fn a_push_needs_a_stack_a_known_state_and_a_running_machine() {
    let (mut machine, mut log) = flat();
    assert_eq!(kind(machine.push(&mut log, B)), ErrorKind::NoStack);
    assert_eq!(kind(machine.pop(&mut log)), ErrorKind::NoStack);
    let (mut machine, _) = started(&NESTED);
    assert_eq!(kind(machine.push(&mut log, Absent)), ErrorKind::UnknownState);
    machine.reset();
    assert_eq!(kind(machine.push(&mut log, B)), ErrorKind::NotRunning);
}

#[test]
fn callbacks_push_and_pop() {
    let (mut machine, mut log) = started(&NESTED);
    log.on("update A1", asks!(push(C)));
    log.on("enter C", asks!(pop()));
    log.on("enter A1", |log, ctx| log.answer(ctx.pop()));
    machine.update(&mut log, 1);
    assert_eq!(
        log.take(),
        "update A, update A1, exit A1, exit A, enter C, exit C, enter A, enter A1, StackEmpty"
    );
}

#[test]
fn a_push_that_a_later_request_replaces_leaves_the_stack_alone() {
    let (mut machine, mut log) = started(&NESTED);
    log.on("update A1", asks!(push(C), request(B)));
    machine.update(&mut log, 1);
    assert_eq!((machine.current(), machine.stack_depth()), (Some(B1), 0));
}

#[test]
fn rules_push_and_pop_while_the_stack_allows() {
    table! {
        static TABLE: Table<State> {
            stack 1;
            any { on Go => push B; }
            A { after 0 ms => pop; when ready => C; }
            B { after 100 ms => pop; }
            C {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    assert!(machine.send(&mut log, Input::Go));
    assert!(!machine.send(&mut log, Input::Go));
    machine.update(&mut log, 100);
    assert_eq!((machine.current(), machine.stack_depth()), (Some(A), 0));
    log.ready = true;
    machine.update(&mut log, 1);
    assert_eq!(machine.current(), Some(C), "a pop with nothing pushed is passed over");
}
