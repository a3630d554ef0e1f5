//! Entities that queries do not see while their chart loads or changes.

use bevy_detent::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};

use crate::assets::game::*;

#[derive(Component, Default)]
struct Pooled;

#[derive(Component, Default)]
#[component(storage = "SparseSet")]
struct FarAway;

const CHART: &str =
    r#"(states: [(name: "Idle", enter: "note(in)"), (name: "Busy", enter: "note(in)")])"#;

fn hidden_by<C: Component + Default>() {
    let mut game = Game::with(&[("hidden.fsm.ron", CHART)], |app, assets| {
        app.register_disabling_component::<Pooled>();
        app.register_disabling_component::<FarAway>();
        app.add_plugins((assets, npcs()));
    });
    let npc = game.load::<Npc>("hidden.fsm.ron");
    game.entity(npc).request::<Npc>("Busy").insert(C::default());
    let seen = game.running("hidden.fsm.ron");
    game.step(50);
    game.entity(npc).remove::<C>();
    game.step(0);
    assert_eq!((&*game.calls(npc), &*game.active(npc)), ("in Idle, in Busy", "Busy 0"));

    game.entity(npc).insert(C::default());
    game.edit(&[seen], "hidden.fsm.ron", &CHART.replace("Busy", "Rest").replace("Idle", "Wait"));
    game.entity(npc).remove::<C>();
    game.step(0);
    assert_eq!((&*game.calls(npc), &*game.active(npc)), ("in Wait", "Wait 0"));
}

#[test]
fn a_disabled_entity_runs_the_newest_chart_once_it_is_back() {
    hidden_by::<Disabled>();
}

#[test]
fn so_does_one_that_a_component_of_the_games_own_hides() {
    hidden_by::<Pooled>();
    hidden_by::<FarAway>();
}

#[test]
fn so_does_a_machine_that_was_on_no_entity_or_lacked_its_data() {
    let mut game = Game::new(&[("kept.fsm.ron", CHART)]);
    let [taken, bare] = [(); 2].map(|()| game.load::<Npc>("kept.fsm.ron"));
    let machine = game.entity(taken).take::<StateMachine<Npc>>().unwrap();
    let body = game.entity(bare).request::<Npc>("Busy").take::<Body>().unwrap();
    game.running("kept.fsm.ron");

    game.entity(taken).insert(machine);
    game.entity(bare).insert(body);
    game.step(0);
    assert_eq!([taken, bare].map(|npc| game.calls(npc)), ["in Idle", "in Idle, in Busy"]);
}
