//! Names that no table has. They are known by machine type, so each test has its own.

use bevy_detent::{TestRig, prelude::*};
use bevy_ecs::prelude::*;

use crate::{game::Game, logs};

#[derive(Component, Clone)]
struct Marker;

macro_rules! golem {
    () => {
        states! { enum Golem { Stun } }
        impl Fsm for Golem {
            type Data = Ecs;
            type Event = ();
        }
        table! { static GOLEM: Table<Golem> { Stun { tag Helpless; } } }
    };
}

#[test]
fn a_misspelt_name_in_a_question_is_logged_once_with_the_nearest() {
    golem!();
    let mut game = Game::new(FsmPlugin::<Golem>::default());
    let golem = game.spawn(StateMachine::new(&GOLEM));
    game.frame();
    assert!(game.machine::<Golem>(golem).is_in("Helpless"));
    assert!((0..3).all(|_| !game.machine::<Golem>(golem).is_in("Stnu")));
    logs::assert_one(&["`Stnu`", "`Stun`"]);
}

#[test]
fn so_is_one_in_a_binding() {
    golem!();
    let mut game =
        Game::new(FsmPlugin::<Golem>::default().with_state_component("helpless", Marker));
    game.spawn(StateMachine::new(&GOLEM));
    game.steps(3, 0);
    logs::assert_one(&["`helpless`", "`Helpless`"]);
}

#[test]
fn the_name_of_another_table_of_the_type_is_no_mistake() {
    golem!();
    table! { static OTHER: Table<Golem> { Stun { tag Asleep; } } }
    let mut game = Game::new(FsmPlugin::<Golem>::default());
    let [golem, _] = [&GOLEM, &OTHER].map(|table| game.spawn(StateMachine::new(table)));
    game.frame();
    assert!(!game.machine::<Golem>(golem).is_in("Asleep"));
    logs::assert_none();
}

#[test]
#[should_panic(expected = "`Stnu`")]
fn the_rig_panics() {
    golem!();
    TestRig::new(&GOLEM, ()).is_in("Stnu");
}

#[cfg(feature = "bevy_asset")]
#[test]
fn a_bound_variant_that_no_chart_file_has_is_logged() {
    states! { enum Archer { Aim, Flee } }
    impl Fsm for Archer {
        type Data = Ecs;
        type Event = ();
    }
    let text = b"(states: [(name: Aim), (name: Fleeing)])";
    let chart = bevy_detent::file::Registry::<Archer>::new().load("archer.fsm.ron", text).unwrap();
    let plugin = FsmPlugin::<Archer>::default().with_state_component(Archer::Aim, Marker);
    let mut game = Game::new(plugin.with_state_component(Archer::Flee, Marker));
    game.spawn(StateMachine::new(chart.table()));
    game.steps(3, 0);
    logs::assert_one(&["`Flee`"]);
}
