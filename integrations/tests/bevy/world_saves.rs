//! `DynamicWorld`, to RON and back.

use bevy::asset::AssetServer;
use bevy::ecs::{entity::EntityHashMap, prelude::*};
use bevy::world_serialization::{DynamicWorldBuilder, serde::WorldDeserializer};
use bevy_detent::prelude::*;
use serde::de::DeserializeSeed;

use crate::game::*;

fn save(game: &mut Game) -> String {
    let entities = [game.all::<Calls>(), game.all::<Hitbox>()].concat();
    let registry = game.0.world().resource::<AppTypeRegistry>().read();
    let builder = DynamicWorldBuilder::from_world(game.0.world(), &registry);
    builder.extract_entities(entities.into_iter()).build().serialize(&registry).unwrap()
}

/// Loads `text`, over `onto` if there is one, and gives what has become of the saved `guard`.
fn load(game: &mut Game, text: &str, guard: Entity, onto: Option<Entity>) -> Entity {
    let registry = game.0.world().resource::<AppTypeRegistry>().clone();
    let mut assets = game.0.world().resource::<AssetServer>().clone();
    let saved = WorldDeserializer { type_registry: &registry.read(), load_from_path: &mut assets }
        .deserialize(&mut ron::Deserializer::from_str(text).unwrap())
        .unwrap();
    let mut map: EntityHashMap<Entity> = onto.map(|onto| (guard, onto)).into_iter().collect();
    saved.write_to_world(game.0.world_mut(), &mut map).unwrap();
    game.wait(|game| !game.machine::<Guard>(map[&guard]).is_waiting());
    map[&guard]
}

/// A guard 120 ms into an attack that has hit three times.
fn attacking(kind: Kind) -> (Game, Entity) {
    let mut game = Game::new();
    let guard = game.guard(kind);
    game.0.world_mut().entity_mut(guard).request(Guard::Attack).insert(Swing(3));
    game.step(120);
    game.calls(guard);
    (game, guard)
}

#[track_caller]
fn assert_attack_goes_on(mut game: Game, guard: Entity, kind: Kind) {
    game.step(29);
    assert_eq!(game.machine(guard).time_in_ms(Sword::Raise), Some(149), "{kind:?}");
    game.step(50);
    assert_eq!(game.machine(guard).time_in_ms(Guard::Attack), Some(199), "{kind:?}");
    assert_eq!(game.0.world().get(guard), Some(&Swing(3)), "{kind:?}");
    assert_eq!((game.all::<Hitbox>().len(), game.all::<Resting>().len()), (1, 0), "{kind:?}");
    assert_eq!(game.calls(guard), "", "{kind:?}");

    game.step(1);
    assert_eq!(game.calls(guard), "exit Attack, enter Idle", "{kind:?}");
    assert_idle(&mut game, guard, kind);
}

#[track_caller]
fn assert_idle(game: &mut Game, guard: Entity, kind: Kind) {
    assert_eq!(game.all::<Resting>(), [guard], "{kind:?}");
    assert_eq!((game.all::<Hitbox>().len(), game.all::<Swing>().len()), (0, 0), "{kind:?}");
    assert!(!game.machine::<Sword>(guard).is_running(), "{kind:?}");
}

#[test]
fn a_saved_world_resumes_in_a_new_app() {
    for kind in KINDS {
        let (mut old, guard) = attacking(kind);
        let mut game = Game::new();
        // So that the saved entities get other ids.
        game.0.world_mut().spawn_batch([(); 3].map(|()| Name::new("scenery")));
        let guard = load(&mut game, &save(&mut old), guard, None);
        assert_attack_goes_on(game, guard, kind);
    }
}

#[test]
fn a_saved_attack_resumes_over_a_world_that_has_moved_on() {
    for kind in KINDS {
        let (mut game, guard) = attacking(kind);
        let text = save(&mut game);
        game.step(200);
        assert_idle(&mut game, guard, kind);
        game.calls(guard);
        load(&mut game, &text, guard, Some(guard));
        assert_attack_goes_on(game, guard, kind);
    }
}

#[test]
fn a_save_from_before_an_attack_takes_away_what_the_attack_brought() {
    for kind in KINDS {
        let mut old = Game::new();
        let saved = old.guard(kind);
        let (mut game, guard) = attacking(kind);
        load(&mut game, &save(&mut old), saved, Some(guard));
        game.step(200);
        assert_idle(&mut game, guard, kind);
        assert_eq!(game.calls(guard), "", "{kind:?}");
    }
}

#[test]
fn a_hand_edited_state_gives_a_machine_that_does_not_run() {
    let (mut old, guard) = attacking(Kind::Flat);
    let text = save(&mut old);
    assert!(text.contains(r#"state: "Raise""#), "{text}");
    let mut game = Game::new();
    let guard = load(&mut game, &text.replace("\"Raise\"", "\"Rise\""), guard, None);
    game.step(50);
    assert!(game.machine::<Sword>(guard).is_waiting());
    assert_eq!(game.machine(guard).time_in_ms(Guard::Attack), Some(170));
}
