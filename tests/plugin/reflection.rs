use bevy_detent::{InspectedMachines, RequestState, prelude::*};
use bevy_ecs::prelude::*;
use bevy_reflect::{
    GetPath, PartialReflect, Reflect, TypeRegistry,
    serde::{TypedReflectDeserializer, TypedReflectSerializer},
};
use serde::de::DeserializeSeed;
use serde_json::{Value, json};

use crate::{game::Game, logs, npc::*, state_components::with_components};

const PATH: &str = "bevy_detent::StateMachine<plugin::npc::Npc>";

/// Gives `tool` the component at `path`, as one that knows no Rust type would find it.
fn with_reflected<R>(
    game: &mut Game,
    npc: Entity,
    path: &str,
    tool: impl FnOnce(Mut<dyn Reflect>, &TypeRegistry) -> R,
) -> R {
    let registry = game.world().resource::<AppTypeRegistry>().clone();
    let registry = registry.read();
    let component = registry.get_with_type_path(path).unwrap().data::<ReflectComponent>().unwrap();
    tool(component.reflect_mut(game.entity(npc)).unwrap(), &registry)
}

fn read(game: &mut Game, npc: Entity) -> Value {
    with_reflected(game, npc, PATH, |machine, registry| {
        serde_json::to_value(TypedReflectSerializer::new(machine.as_partial_reflect(), registry))
            .unwrap()
    })
}

fn write(game: &mut Game, npc: Entity, value: &Value) {
    with_reflected(game, npc, PATH, |mut machine, registry| {
        let registration = registry.get_with_type_path(PATH).unwrap();
        let value =
            TypedReflectDeserializer::new(registration, registry).deserialize(value).unwrap();
        machine.apply(&*value);
    });
}

#[test]
fn reflection_shows_the_state_by_name_and_its_clock() {
    for machine in [flat(), named()] {
        let (mut game, npc) = Game::started(plugin(), machine);
        game.request(npc, Run);
        game.step(120);
        let seen = read(&mut game, npc);
        assert_eq!(seen["active"], json!([{ "state": "Run", "time_ms": 120 }]));
        assert_eq!(seen["previous"], "Idle");
        let debug = with_reflected(&mut game, npc, PATH, |machine, _| format!("{:?}", &*machine));
        assert!(debug.contains("Run (120 ms), from Idle"), "{debug}");
    }
}

#[test]
fn an_inspector_sees_fields_and_cannot_move_the_machine_by_them() {
    let (mut game, npc) = Game::started(plugin().with_inspector(), chart());
    game.request(npc, Run);
    for time_ms in [120, 240] {
        game.step(120);
        let mut inspected = game.world_mut().get_mut::<InspectedMachines>(npc).unwrap();
        assert_eq!(inspected.path::<u32>("machines[0].active[1].time_ms"), Ok(&time_ms));
        let state = inspected.path_mut::<String>("machines[0].active[1].state").unwrap();
        assert_eq!(std::mem::replace(state, "Dead".into()), "Run");
    }
    game.entity(npc).remove::<StateMachine<Npc>>();
    game.frame();
    assert!(game.get::<InspectedMachines>(npc).unwrap().machines.is_empty());
}

#[test]
fn a_tool_forces_a_state_by_a_real_transition() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.commands(|commands| commands.trigger(RequestState::<Npc>::new(npc, "Run")));
    assert_eq!(game.calls(npc), "exit Idle, enter Run");
    game.commands(|commands| commands.trigger(RequestState::<Npc>::new(npc, "Rnu")));
    logs::assert_one(&["unknown state `Rnu`"]);
}

#[test]
fn the_machine_has_no_field_to_edit_and_takes_no_other_value() {
    let (mut game, npc) = Game::started(plugin(), flat());
    with_reflected(&mut game, npc, PATH, |mut machine, _| {
        assert!(machine.reflect_ref().as_opaque().is_ok());
        assert!(machine.try_apply(7_u8.as_partial_reflect()).is_err());
    });
    assert_eq!(game.state(npc), "Idle");
}

#[test]
fn an_edited_value_is_checked_as_a_save_is() {
    for plugin in [plugin(), with_components()] {
        let (mut game, npc) = Game::started(plugin.with_table(&FLAT), flat());
        let mut value = read(&mut game, npc);

        value["active"][0]["state"] = json!("Nowhere");
        write(&mut game, npc, &value);
        game.steps(3, 0);
        logs::assert_one(&["unknown state `Nowhere`"]);
        assert_eq!((&*game.calls(npc), game.state(npc)), ("", "stopped"));

        value["active"][0]["state"] = json!("Attack");
        write(&mut game, npc, &value);
        game.steps(2, 0);
        assert_eq!((&*game.crossings(npc), game.state(npc)), ("", "Attack"));
    }
}
