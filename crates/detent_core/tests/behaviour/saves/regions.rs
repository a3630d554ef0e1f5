//! A table that has gained, lost or moved a region since a machine of it was saved.

use detent_core::host::Command;

use crate::{hosted::Hosted, support::*};

table! {
    static ONE: Table<State> {
        name "hero";
        A { initial A1; A1 {} A2 { enter enter; } }
    }
    static TWO: Table<State> {
        name "hero";
        X {
            parallel; enter enter;
            A { initial A1; enter enter; A1 {} A2 { enter enter; } }
            B { initial B1; enter enter; B1 { enter enter; } B2 { every 100 ms do first; } }
        }
    }
    static SWAPPED: Table<State> {
        name "hero";
        X {
            parallel; enter enter;
            B { initial B1; enter enter; B1 {} B2 { every 100 ms do first; } }
            A { initial A1; enter enter; A1 {} A2 {} }
        }
    }
    static MOVED_INWARDS: Table<State> {
        name "hero";
        X { parallel; A { initial A1; A1 {} A2 { parallel; B { initial B1; B1 {} B2 {} } } } }
    }
    static WITHOUT_A2: Table<State> {
        name "hero";
        X {
            parallel; enter enter;
            A { initial A1; enter enter; A1 { enter enter; } }
            B { initial B1; enter enter; B1 {} B2 { enter enter; } }
        }
    }
    static ONLY_B: Table<State> {
        name "hero";
        B { initial B1; B1 {} B2 { enter enter; } }
    }
}

/// A machine that has spent 10 ms on its way to each of `states`, and then 20 more.
fn running(table: &'static Table<State>, states: &[State]) -> Hosted<State> {
    let (mut machine, log) = (Hosted::new(table), &mut Log::default());
    machine.call(log, Command::Start);
    for state in states {
        machine.call(log, Command::Update(10));
        machine.call(log, Command::Request(detent_core::AsState::key(state)));
    }
    machine.call(log, Command::Update(20));
    machine
}

/// The calls of a reload, and the clocks after it.
fn reloaded(mut machine: Hosted<State>, table: &'static Table<State>) -> [String; 2] {
    let mut log = Log::default();
    machine.reload(table);
    machine.finish_reload(&mut log);
    [log.take(), clocks(&machine)]
}

#[test]
fn a_reload_enters_a_new_region_and_leaves_the_others_alone() {
    assert_eq!(
        reloaded(running(&ONE, &[A2]), &TWO),
        ["enter X, enter B, enter B1", "X 30 > A 30 > A2 20 > B 0 > B1 0"]
    );
    assert_eq!(
        reloaded(running(&ONLY_B, &[B2]), &WITHOUT_A2),
        ["enter X, enter A, enter A1", "X 30 > A 0 > A1 0 > B 30 > B2 20"]
    );
}

#[test]
fn a_reload_drops_a_region_with_no_callback() {
    assert_eq!(reloaded(running(&TWO, &[A2, B2]), &ONE), ["", "A 40 > A2 30"]);
    assert_eq!(reloaded(running(&TWO, &[A2, B2]), &ONLY_B), ["", "B 40 > B2 20"]);
}

#[test]
fn a_reload_follows_a_region_that_has_moved() {
    assert_eq!(
        reloaded(running(&TWO, &[A2, B2]), &SWAPPED),
        ["", "X 40 > B 40 > B2 20 > A 40 > A2 30"]
    );
    assert_eq!(
        reloaded(running(&TWO, &[A2, B2]), &MOVED_INWARDS),
        ["", "X 40 > A 40 > A2 30 > B 40 > B2 20"]
    );
}

#[test]
fn a_reload_that_takes_one_regions_leaf_away_moves_only_that_region() {
    assert_eq!(
        reloaded(running(&TWO, &[A2, B2]), &WITHOUT_A2),
        ["enter A1", "X 40 > A 40 > A1 0 > B 40 > B2 20"]
    );
}

#[test]
fn a_timer_goes_on_in_a_region_that_has_moved() {
    let (mut machine, mut log) = (running(&TWO, &[B2]), Log::default());
    machine.reload(&SWAPPED);
    machine.call(&mut log, Command::Update(79));
    assert_eq!(log.take(), "");
    machine.call(&mut log, Command::Update(1));
    assert_eq!(log.take(), "first B2");
}

#[test]
fn a_load_leaves_a_new_region_to_the_next_update_and_refuses_a_leaf_that_is_gone() {
    let save = |table, states| running(table, states).save();
    let mut machine = super::loaded(&TWO, &save(&ONE, &[A2])).unwrap();
    assert_eq!(
        (&*clocks(&machine), machine.due_in_ms(&mut Log::default())),
        ("X 30 > A 30 > A2 20", Some(0))
    );
    machine.update(&mut Log::default(), 0);
    assert_eq!(clocks(&machine), "X 30 > A 30 > A2 20 > B 0 > B1 0");
    assert_eq!(super::loaded(&ONE, &save(&TWO, &[B2])).unwrap_err().name(), Some("B2"));
}
