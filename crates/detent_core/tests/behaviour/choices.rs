//! `choose` and `random`, and a machine's own random numbers.

use crate::support::*;

#[test]
fn a_choice_is_decided_before_the_exits_and_its_actions_follow_the_rules() {
    fn is_high(_: &Log, ctx: &Ctx<State>) -> bool {
        matches!(ctx.event(), Some(Input::Jump(10..)))
    }
    table! {
        static TABLE: Table<State> {
            A {
                exit exit;
                on Jump do first => choose { when is_high && in(A) do second => B; else => C; };
            }
            B { enter enter; }
            C { enter enter; }
        }
    }
    let (machine, mut log) = started(&TABLE);
    machine.clone().send(&mut log, Input::Jump(10));
    assert_eq!(log.take(), "exit A, first A, second A, enter B");
    machine.clone().send(&mut log, Input::Jump(9));
    assert_eq!(log.take(), "exit A, first A, enter C");
}

#[test]
fn a_rule_whose_choice_has_no_branch_to_take_does_not_fire() {
    table! {
        static TABLE: Table<State> {
            A {
                on Go do first => choose { when ready => B; };
                on Go do first => random { patience => B; 0 => C; };
                on Go do second;
            }
            B {}
            C {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.send(&mut log, Input::Go);
    assert_eq!((&*log.take(), machine.current()), ("second A", Some(A)));
}

#[test]
fn a_choose_line_is_a_priority_list_where_two_when_rules_trade_places() {
    table! {
        static LIST: Table<State> {
            A {
                initial X;
                choose { when ready => A1; when ready => A2; else => X; }
                A1 { enter enter; after 3 ms do first; } A2 { enter enter; } X {}
            }
        }
        static PLAIN: Table<State> {
            A {
                initial X;
                when ready => A1; when ready => A2;
                A1 { enter enter; } A2 { enter enter; } X {}
            }
        }
    }
    let calls = [&LIST, &PLAIN].map(|table| {
        let (mut machine, mut log) = started(table);
        log.ready = true;
        (0..4).for_each(|_| machine.update(&mut log, 1));
        log.take()
    });
    assert_eq!(calls, ["enter A1, first A1", "enter A1, enter A2, enter A1, enter A2"]);
}

#[test]
fn an_initial_choice_decides_unless_history_or_the_target_does() {
    table! {
        static TABLE: Table<State> {
            initial choose { when ready => A; else => C; }
            A {
                initial choose { when ready do first => A2; else => A1; }
                history shallow;
                enter enter;
                A1 { enter enter; } A2 { enter enter; }
            }
            C {}
        }
    }
    let (mut machine, mut log) = started(&TABLE);
    assert_eq!(machine.current(), Some(C));
    log.ready = true;
    machine.request(&mut log, A1).unwrap();
    machine.reenter(&mut log, A).unwrap();
    assert_eq!(log.take(), "enter A, enter A1, enter A, enter A1");
    machine.reset();
    machine.start(&mut log).unwrap();
    assert_eq!(log.take(), "first , enter A, enter A2");
}

const RARE: u32 = 1;

table! {
    static DICE: Table<State> {
        any { on Go => random { RARE => A; (1 + 2) => B; patience => C; 0 => D; }, reenter; }
        A {} B {} C {} D {}
    }
}

fn rolls(seed: u64, count: usize) -> Vec<State> {
    let (mut machine, mut log) = started(&DICE);
    machine.set_seed(seed);
    log.patience_ms = 4;
    let roll = |_| machine.send(&mut log, Input::Go).then(|| machine.current()).flatten().unwrap();
    (0..count).map(roll).collect()
}

#[test]
fn random_draws_by_weight() {
    let rolls = rolls(1, 8000);
    let counts = [A, B, C, D].map(|state| rolls.iter().filter(|&&it| it == state).count());
    assert_eq!(counts.map(|count| (count + 100) / 200), [5, 15, 20, 0], "{counts:?}");
    assert_eq!(counts[3], 0);
}

#[test]
fn a_seed_decides_the_draws() {
    assert_eq!(rolls(1, 40), rolls(1, 40));
    assert_ne!(rolls(1, 40), rolls(2, 40));
}

fn draws(log: &mut Log, ctx: &mut Ctx<State>) {
    log.note(ctx.random(0..u32::MAX) + 1);
}

#[test]
fn the_generator_is_splitmix64_and_goes_on_after_a_reset() {
    table! { static TABLE: Table<State> { seed; A { enter draws; } } }
    let (mut machine, mut log) = (Machine::new(&TABLE).with_memory(), Log::default());
    assert_eq!(kind(machine.start(&mut log)), ErrorKind::NotSeeded);
    let mut save = machine.save();
    save.set_random(0x9e37_79b9_7f4a_7c15);
    machine.load(&save).unwrap();
    for _ in 0..2 {
        machine.start(&mut log).unwrap();
        machine.reset();
    }
    // The high halves of its second and third outputs from the state 0.
    assert_eq!(log.take(), [0x6e78_9e6a_u32, 0x06c4_5d18].map(|it| it.to_string()).join(", "));
}

#[test]
fn a_draw_in_a_table_with_no_seed_is_a_failure() {
    table! { static TABLE: Table<State> { A { enter draws; } } }
    let (mut machine, mut log) = (Machine::new(&TABLE).with_recorder::<2>(), Log::default());
    machine.start(&mut log).unwrap();
    let error = machine.recording().iter().next_back().and_then(|record| record.error());
    assert!(!machine.is_running());
    assert_eq!(
        kind(Machine::new(&TABLE).checked(|it| it.start(&mut Log::default()))),
        ErrorKind::NoSeed
    );
    assert_eq!((&*log.take(), error), ("1", Some(ErrorKind::NoSeed)));
}

#[test]
fn a_machine_is_due_only_while_a_draw_could_move_it() {
    table! {
        static TABLE: Table<State> {
            A { when |_, _| true => choose { when ready => A; else => random { 999 => A; patience => B; }; }; }
            B {}
        }
    }
    let (machine, mut log) = started(&TABLE);
    assert_eq!(machine.due_in_ms(&mut log), None);
    log.patience_ms = 1;
    assert_eq!(machine.due_in_ms(&mut log), Some(0));
    log.ready = true;
    assert_eq!(machine.due_in_ms(&mut log), None);
}

#[test]
fn a_machine_is_due_by_a_later_branch_only_if_the_draw_before_it_can_come_up_empty() {
    table! {
        static TABLE: Table<State> {
            A { choose { when |_, _| true => random { patience => A; }; else => B; } }
            B { choose { when |_, _| true => random { 1 => random { patience => B; }; 1 => B; }; else => A; } }
        }
    }
    for state in [A, B] {
        let (mut machine, mut log) = started(&TABLE);
        machine.request(&mut log, state).unwrap();
        assert_eq!(machine.due_in_ms(&mut log), Some(0), "{state:?}");
        log.patience_ms = 1;
        assert_eq!(machine.due_in_ms(&mut log), None, "{state:?}");
    }
}
