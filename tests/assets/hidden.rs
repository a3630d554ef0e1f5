//! Entities that queries do not see while their chart loads or changes.

use bevy_detent::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};

use crate::studio::*;

#[derive(Component, Default)]
struct Pooled;

#[derive(Component, Default)]
#[component(storage = "SparseSet")]
struct FarAway;

const CHART: &str =
    r#"(states: [(name: "Idle", enter: "note(in)"), (name: "Busy", enter: "note(in)")])"#;

fn hidden_by<C: Component + Default>() {
    let mut studio = Studio::with(&[("hidden.fsm.ron", CHART)], |app, assets| {
        app.register_disabling_component::<Pooled>();
        app.register_disabling_component::<FarAway>();
        app.add_plugins((assets, npcs()));
    });
    let npc = studio.load::<Npc>("hidden.fsm.ron");
    studio.entity(npc).request::<Npc>("Busy").insert(C::default());
    let seen = studio.running("hidden.fsm.ron");
    studio.step(50);
    studio.entity(npc).remove::<C>();
    studio.step(0);
    assert_eq!((&*studio.calls(npc), &*studio.active(npc)), ("in Idle, in Busy", "Busy 0"));

    studio.entity(npc).insert(C::default());
    studio.edit(&[seen], "hidden.fsm.ron", &CHART.replace("Busy", "Rest").replace("Idle", "Wait"));
    studio.entity(npc).remove::<C>();
    studio.step(0);
    assert_eq!((&*studio.calls(npc), &*studio.active(npc)), ("in Wait", "Wait 0"));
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
    let mut studio = Studio::new(&[("kept.fsm.ron", CHART)]);
    let [taken, bare] = [(); 2].map(|()| studio.load::<Npc>("kept.fsm.ron"));
    let machine = studio.entity(taken).take::<StateMachine<Npc>>().unwrap();
    let body = studio.entity(bare).request::<Npc>("Busy").take::<Body>().unwrap();
    studio.running("kept.fsm.ron");

    studio.entity(taken).insert(machine);
    studio.entity(bare).insert(body);
    studio.step(0);
    assert_eq!([taken, bare].map(|npc| studio.calls(npc)), ["in Idle", "in Idle, in Busy"]);
}
