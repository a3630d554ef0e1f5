use bevy_detent::{ErrorKind, prelude::*};
use bevy_ecs::prelude::*;

use crate::{game::Game, logs, npc::*, state_components::with_components};

/// Two machines with everything on, whose `Attack` times out in the next step of 500 ms.
fn pair() -> (Game, [Entity; 2]) {
    let mut game = Game::new(with_components());
    let npcs = [(); 2].map(|()| game.npc(chart().starting_in(Attack)));
    for npc in npcs {
        game.spawn_hitbox_on(npc, "enter Attack");
        game.spawn_hitbox_on(npc, "enter Chase");
    }
    game.frame();
    (game, npcs)
}

fn assert_only_survivor_runs(mut game: Game, gone: Entity, survivor: Entity) {
    game.steps(3, 500);
    assert!(!game.exists(gone));
    assert_eq!((game.state(survivor), &*game.components(survivor)), ("Chase", "Alerted"));
    assert_eq!(game.hitboxes(), 1);
    logs::assert_none();
}

#[test]
fn a_callback_can_despawn_its_own_entity_or_another_machines() {
    for call in ["update Alert", "exit Attack", "enter Chase"] {
        for (killer, victim) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let (mut game, npcs) = pair();
            let gone = npcs[victim];
            game.on(npcs[killer], call, move |ctx| ctx.commands().entity(gone).try_despawn());
            assert_only_survivor_runs(game, gone, npcs[1 - victim]);
        }
    }
}

#[test]
fn an_observer_can_despawn_its_own_entity_or_another_machines() {
    fn check<E: EntityEvent>() {
        for (killer, victim) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            let (mut game, npcs) = pair();
            let gone = npcs[victim];
            game.entity(npcs[killer]).observe(move |_: On<E>, mut commands: Commands| {
                commands.entity(gone).try_despawn();
            });
            assert_only_survivor_runs(game, gone, npcs[1 - victim]);
        }
    }
    check::<StateEntered<Npc>>();
    check::<StateExited<Npc>>();
}

#[test]
fn an_observer_of_a_state_component_can_despawn_the_entity() {
    let (mut game, [gone, survivor]) = pair();
    type Swing = crate::state_components::Swing;
    game.entity(gone).observe(move |_: On<Remove<Swing>>, mut commands: Commands| {
        commands.entity(gone).try_despawn();
    });
    assert_only_survivor_runs(game, gone, survivor);
}

#[test]
fn an_entity_can_be_despawned_while_a_timeout_runs() {
    let (mut game, [gone, survivor]) = pair();
    game.step(250);
    game.entity(gone).despawn();
    assert_only_survivor_runs(game, gone, survivor);
}

#[test]
fn a_request_to_a_despawned_entity_does_nothing() {
    let (mut game, [gone, survivor]) = pair();
    game.commands(|commands| {
        commands.entity(gone).despawn();
        commands.entity(gone).request(Run).send::<Npc>(Hit).stop::<Npc>();
    });
    let refused = game.now(|machines| machines.request(gone, Run));
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::NoMachine);
    assert_only_survivor_runs(game, gone, survivor);
}

#[test]
fn a_request_on_the_world_may_despawn_the_entity_that_it_is_made_on() {
    let (mut game, [gone, survivor]) = pair();
    game.on(gone, "enter Dead", move |ctx| ctx.commands().entity(gone).despawn());
    game.entity(gone).request(Dead).request(Idle);
    assert_only_survivor_runs(game, gone, survivor);
}

#[test]
fn removing_or_despawning_a_machine_fires_nothing() {
    let (mut game, [removed, despawned]) = pair();
    let events = game.watch_events();
    game.calls(removed);
    game.messages::<Npc>();
    game.on(despawned, "exit Attack", |_| panic!("no callback runs on a despawn"));
    game.entity(removed).remove::<StateMachine<Npc>>();
    game.entity(despawned).despawn();
    game.step(500);
    assert_eq!((&*game.calls(removed), &*events.take()), ("", ""));
    assert_eq!((game.messages::<Npc>().len(), game.hitboxes()), (0, 0));
    assert_eq!(game.components(removed), "");
}

#[test]
fn an_observer_can_stop_a_machine_and_then_despawn_it() {
    let (mut game, [gone, survivor]) = pair();
    let exited = std::sync::Arc::new(std::sync::atomic::AtomicBool::new(false));
    let flag = exited.clone();
    game.on(gone, "exit Dead", move |_| flag.store(true, std::sync::atomic::Ordering::Relaxed));
    game.entity(gone).observe(move |_: On<StateEntered<Npc>>, mut commands: Commands| {
        commands.entity(gone).stop::<Npc>().despawn();
    });
    game.entity(gone).request(Dead);
    assert!(exited.load(std::sync::atomic::Ordering::Relaxed));
    assert_only_survivor_runs(game, gone, survivor);
}

#[test]
fn a_table_that_was_built_at_run_time_goes_with_its_last_machine() {
    let table = Table::builder("built").state(bevy_detent::StateDef::new(Idle)).build_owned();
    let table = std::sync::Arc::new(table.unwrap());
    let (mut game, watch) = (Game::new(plugin()), std::sync::Arc::downgrade(&table));
    let npc = game.npc(StateMachine::new(table));
    game.steps(2, 0);
    assert_eq!(game.state(npc), "Idle");
    game.entity(npc).despawn();
    assert_eq!(watch.strong_count(), 0);
}
