//! Messages and entity events as a machine's events, and events for many machines.

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::{entity_disabling::Disabled, prelude::*};

use crate::{game::Game, logs, npc::*};

#[derive(Message)]
struct Damage(Entity, u32);

#[derive(Message)]
struct Truce;

#[derive(EntityEvent)]
#[entity_event(propagate, auto_propagate)]
struct Poked(Entity);

fn with_inputs() -> FsmPlugin<Npc> {
    plugin()
        .with_message_input(|&Damage(entity, amount)| (amount > 0).then_some((entity, Hit)))
        .with_broadcast_input(|_: &Truce| Some(Pause))
        .with_entity_input(|_: &Poked| Some(Jump(1)))
}

#[test]
fn a_message_reaches_its_entity_before_that_frames_update() {
    let (mut game, npc) = Game::started(with_inputs(), chart());
    let (other, barrel) = (game.npc(chart()), game.spawn(()));
    let hit = move |mut damage: MessageWriter<Damage>| {
        damage.write_batch([Damage(barrel, 1), Damage(npc, 1), Damage(other, 0)]);
    };
    game.add_systems(Update, hit.before(FsmSystems::Update)).world_mut().flush();
    game.step(10);
    assert_eq!((game.state(npc), game.clock(npc), game.state(other)), ("Chase", 10, "Idle"));
    logs::assert_none();
}

#[test]
fn message_types_are_read_in_the_order_of_their_declaration() {
    let (mut game, npc) = Game::started(with_inputs(), chart());
    let other = game.npc(chart());
    game.world_mut().write_message(Truce);
    game.world_mut().write_message(Damage(npc, 1));
    game.frame();
    let previous = |npc| game.machine::<Npc>(npc).previous();
    assert_eq!((game.state(npc), previous(npc)), ("Menu", Some(Chase)));
    assert_eq!((game.state(other), previous(other)), ("Menu", Some(Idle)));
}

#[test]
fn an_entity_event_reaches_the_machine_that_it_bubbles_to() {
    let (mut game, npc) = Game::started(with_inputs(), chart());
    let (other, hat) = (game.npc(chart()), game.spawn(ChildOf(npc)));
    game.frame();
    game.commands(|commands| commands.trigger(Poked(hat)));
    assert_eq!((game.state(npc), game.state(other)), ("Run", "Idle"));
    logs::assert_none();
}

#[test]
fn a_broadcast_reaches_those_that_listen_and_passes_over_the_rest() {
    let ways: [fn(&mut Game, Vec<Entity>); 4] = [
        |game, _| game.commands(|commands| commands.broadcast::<Npc>(Hit)),
        |game, all| game.world_mut().broadcast_to::<Npc>(all, Hit),
        |game, _| assert_eq!(game.now::<Npc, _>(|machines| machines.broadcast(Hit)), 2),
        |game, all| assert_eq!(game.now::<Npc, _>(|machines| machines.broadcast_to(all, Hit)), 2),
    ];
    for way in ways {
        let mut game = Game::new(plugin());
        let [running, stopped, hidden, deaf] =
            [chart(), chart(), chart(), flat()].map(|it| game.npc(it));
        game.frame();
        game.entity(stopped).stop::<Npc>();
        game.entity(hidden).insert(Disabled);
        let (new, barrel) = (game.npc(chart()), game.spawn(()));
        way(&mut game, vec![running, stopped, hidden, deaf, new, barrel]);
        let states = [running, stopped, hidden, deaf, new].map(|npc| game.state(npc));
        assert_eq!(states, ["Chase", "stopped", "Idle", "Idle", "Chase"]);
    }
    logs::assert_none();
}
