//! A pause for a time, and the commands that change a machine with no transition.

use std::time::Duration;

use bevy_app::Update;
use bevy_detent::{Snapshot, prelude::*};

use bevy_ecs::prelude::*;

use crate::{game::Game, logs, npc::*};

const STOP: Duration = Duration::from_millis(50);

fn clocks(game: &mut Game, npc: Entity, frames: usize) -> Vec<u32> {
    let frame = |_| {
        game.step(20);
        game.clock(npc)
    };
    (0..frames).map(frame).collect()
}

#[test]
fn it_sits_out_the_updates_that_begin_within_the_time_whatever_its_speed() {
    for machine in every_kind() {
        let (mut game, npc) = Game::started(plugin(), machine);
        game.entity(npc).set_speed::<Npc>(0.5).pause_for::<Npc>(STOP);
        assert!(game.machine::<Npc>(npc).is_paused());
        assert_eq!(clocks(&mut game, npc, 5), [0, 0, 0, 10, 20]);
        assert!(!game.machine::<Npc>(npc).is_paused());
    }
}

#[test]
fn of_two_pauses_the_longer_holds_and_unpause_ends_either() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.entity(npc).pause_for::<Npc>(STOP).pause_for::<Npc>(STOP / 5);
    assert_eq!(clocks(&mut game, npc, 4), [0, 0, 0, 20]);
    game.entity(npc).pause_for::<Npc>(STOP).pause::<Npc>().pause_for::<Npc>(STOP);
    assert_eq!(clocks(&mut game, npc, 5), [20; 5]);
    game.entity(npc).unpause::<Npc>().pause_for::<Npc>(STOP).unpause::<Npc>();
    assert_eq!(clocks(&mut game, npc, 1), [40]);
    game.entity(npc).pause_for::<Npc>(Duration::ZERO);
    assert_eq!(clocks(&mut game, npc, 1), [60]);
}

states! { enum Cape { Flutter } }

impl Fsm for Cape {
    type Data = Ecs;
    type Event = ();
}

table! { static CAPE: Table<Cape> { Flutter {} } }

#[test]
fn a_submachine_loses_as_many_updates_whichever_type_is_updated_first() {
    let (npcs, capes) = (FsmSystems::update_of::<Npc>, FsmSystems::update_of::<Cape>);
    for order in [npcs().before(capes()), capes().before(npcs())] {
        let mut game =
            Game::new((plugin().with_submachine::<Cape>(Idle), FsmPlugin::<Cape>::default()));
        game.configure_sets(Update, order);
        let npc = game.spawn((flat(), StateMachine::new(&CAPE), Trace::default()));
        game.on(npc, "update Idle", |ctx| {
            if ctx.time_in_state_ms() == 20 {
                ctx.entity_commands().pause_for::<Npc>(STOP);
            }
        });
        game.frame();
        assert_eq!(clocks(&mut game, npc, 6), [20, 20, 20, 20, 40, 60]);
        assert_eq!(game.machine::<Cape>(npc).time_in_state_ms(), 60);
    }
}

#[test]
fn what_is_left_of_it_is_in_snapshots_and_saves() {
    let (mut game, npc) = Game::started(plugin().with_table(&FLAT), flat());
    game.entity(npc).pause_for::<Npc>(STOP);
    game.step(20);
    let (snapshot, save) = (game.machine::<Npc>(npc).snapshot(), game.machine::<Npc>(npc).save());
    let read = Snapshot::from_bytes(snapshot.write_bytes(&mut [0; _]).unwrap()).unwrap();
    assert_eq!(clocks(&mut game, npc, 3), [0, 0, 20]);
    game.machine_mut::<Npc>(npc).restore(&read).unwrap();
    assert_eq!(clocks(&mut game, npc, 3), [0, 0, 20]);
    #[cfg(feature = "serialize")]
    let save = postcard::from_bytes(&postcard::to_allocvec(&save).unwrap()).unwrap();
    game.entity(npc).insert(StateMachine::<Npc>::from_save(save));
    assert_eq!(clocks(&mut game, npc, 3), [0, 0, 20]);
}

#[test]
fn posted_events_and_deferred_requests_wait_for_its_end() {
    let (mut game, npc) = Game::started(plugin(), chart());
    game.commands(|commands| _ = commands.entity(npc).pause_for::<Npc>(STOP).post::<Npc>(Hit));
    game.steps(3, 20);
    assert_eq!(game.state(npc), "Idle");
    game.step(20);
    assert_eq!(game.state(npc), "Chase");
    game.entity(npc).defer(Dead);
    assert_eq!(game.state(npc), "Chase");
    game.frame();
    assert_eq!(game.state(npc), "Dead");
    logs::assert_none();
}

#[test]
fn such_a_command_that_cannot_be_obeyed_is_logged() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.entity(npc).defer::<Npc>("Rnu");
    game.frame();
    logs::assert_one(&["Rnu", "Run"]);
    let barrel = game.spawn(());
    game.entity(barrel).pause::<Npc>();
    logs::assert_one(&[&barrel.to_string()]);
}
