//! Putting a table together at compile time: parts, and `#[cfg]`.

use detent_core::{Events, States};

use crate::support::*;

fn outline<M: Fsm>(table: &'static Table<M>) -> String {
    let state = |state: detent_core::StateInfo| {
        let rules = state.rules().map(|rule| format!(" {rule};")).collect::<String>();
        format!("{}{state}{rules}", ">".repeat(state.depth()))
    };
    table.states().map(state).collect::<Vec<_>>().join(" ")
}

table! {
    static WALK: Part<State> {
        initial X;
        X { enter enter; on Go => Y; }
        Y { final; }
    }
    static PATROL: Part<State> {
        initial A1;
        any { on Back => C; }
        A1 { use WALK; done => A2; }
        A2 { final; }
    }
    static GUARD: Table<State> {
        A { use PATROL; done => C; D {} }
        C { enter enter; }
    }
    static SCOUT: Table<State> {
        C {}
        B { use PATROL; }
    }
}

#[test]
fn tables_share_a_part_which_may_use_another() {
    assert_eq!(
        outline(&GUARD),
        "A done => C; on Back => C; >A1 done => A2; >>X on Go => Y; >>Y >A2 >D C"
    );
    assert_eq!(outline(&SCOUT), "C B on Back => C; >A1 done => A2; >>X on Go => Y; >>Y >A2");
}

#[test]
fn a_parts_final_state_makes_the_state_that_uses_it_done() {
    let (mut machine, mut log) = (Machine::new(&GUARD).with_memory(), Log::default());
    machine.start(&mut log).unwrap();
    machine.send(&mut log, Input::Go);
    assert_eq!(log.take(), "enter X, enter C");
}

#[test]
fn cfg_leaves_out_variants_states_lines_and_branches() {
    states! {
        enum Mode { #[cfg(false)] Service, Idle, #[cfg(true)] Run, #[cfg(false)] Inner }
    }
    events! { enum Key { #[cfg(false)] Secret(Unknown), #[cfg(true)] Start } }
    impl Fsm for Mode {
        type Data = Plain<u32>;
        type Event = Key;
    }
    table! {
        #[cfg(false)]
        static MODES: Table<Unknown> { Gone {} }

        static MODES: Table<Mode> {
            #[cfg(false)]
            initial Service;
            #[cfg(false)]
            any { on Secret => Service; }

            #[cfg(false)]
            Service { initial Inner; update unknown; Inner { when unknown => Idle; } }
            Idle {
                #[cfg(false)]
                enter unknown;
                #[cfg(true)]
                enter |count, _| *count += 1;
                #[cfg(false)]
                on Secret(_) when unknown do unknown => Service;
                #[cfg(true)]
                on Start => choose { #[cfg(false)] when unknown => Service; else => Run; };
            }
            #[cfg(true)]
            Run {}
        }
    }
    assert_eq!((Mode::ALL, Key::NAMES), (&[Mode::Idle, Mode::Run][..], &["Start"][..]));
    assert_eq!(outline(&MODES), "Idle on Start => choose { else => Run; }; Run");
    let (mut machine, mut count) = (Machine::new(&MODES), 0);
    machine.start(&mut count).unwrap();
    machine.send(&mut count, Key::Start);
    assert_eq!((count, machine.current()), (1, Some(Mode::Run)));
}
