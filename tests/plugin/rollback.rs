//! Snapshots and clones.

use std::hash::{DefaultHasher, Hash, Hasher};

use bevy_app::Update;
use bevy_detent::{ErrorKind, Snapshot, prelude::*};
use bevy_ecs::prelude::*;

use crate::{
    game::Game,
    logs,
    npc::*,
    state_components::{Swing, with_components},
};

#[test]
fn a_replay_from_a_snapshot_makes_the_same_calls() {
    let (mut game, npc) = Game::started(plugin(), chart());
    game.entity(npc).request(Run).request(Attack).push(Menu).push(Chase);
    game.machine_mut::<Npc>(npc).set_speed(0.333);
    game.step(101);
    game.machine_mut(npc).defer(Attack).unwrap();
    game.calls(npc);
    let snapshot = game.machine::<Npc>(npc).snapshot();

    let play = |game: &mut Game| {
        game.steps(20, 101);
        game.entity(npc).pop::<Npc>().pop::<Npc>().request(Calm);
        let end = game.machine::<Npc>(npc).snapshot();
        game.machine_mut::<Npc>(npc).pause();
        (game.calls(npc), end)
    };
    let first = play(&mut game);
    assert!(first.0.ends_with("enter Calm, enter Run"), "{}", first.0);
    game.machine_mut::<Npc>(npc).restore(&snapshot).unwrap();
    assert_eq!(play(&mut game), first);
}

#[test]
fn restoring_fires_nothing_and_brings_bound_things_in_line() {
    for machine in [flat(), named()] {
        let plugin = with_components();
        let (mut game, npc) = Game::started(plugin, machine);
        let idle = game.machine::<Npc>(npc).snapshot();
        game.spawn_hitbox_on(npc, "enter Attack");
        game.request(npc, Attack);
        game.calls(npc);
        game.messages::<Npc>();
        let events = game.watch_events();

        game.machine_mut::<Npc>(npc).restore(&idle).unwrap();
        game.frame();
        assert_eq!((&*game.components(npc), game.hitboxes()), ("Resting", 0));
        assert_eq!((&*game.calls(npc), &*events.take()), ("update Idle", ""));
        assert!(game.messages::<Npc>().is_empty());
    }
}

#[test]
fn a_restore_just_before_a_transition_is_not_overlooked() {
    let (mut game, npc) = Game::started(with_components(), flat());
    let idle = game.machine::<Npc>(npc).snapshot();
    game.spawn_hitbox_on(npc, "enter Attack");
    game.redirect(npc, "update Idle", Run);
    game.request(npc, Attack);
    game.frame();
    let restore =
        move |mut machine: Single<&mut StateMachine<Npc>>| machine.restore(&idle).unwrap();
    game.add_systems(Update, restore.after(FsmSystems::Prepare).before(FsmSystems::Update));
    game.frame();
    assert_eq!((game.hitboxes(), game.state(npc), &*game.components(npc)), (0, "Run", ""));
}

#[test]
fn going_back_to_before_the_start_leaves_nothing_of_the_first_visit() {
    let mut game = Game::new(plugin());
    let npc = game.npc(flat());
    game.spawn_hitbox_on(npc, "enter Idle");
    let unstarted = game.machine::<Npc>(npc).snapshot();
    game.frame();
    game.machine_mut::<Npc>(npc).restore(&unstarted).unwrap();
    game.frame();
    assert_eq!((&*game.crossings(npc), game.hitboxes()), ("enter Idle, enter Idle", 1));
}

#[test]
fn a_snapshot_of_another_table_is_refused_and_changes_nothing() {
    let (mut game, npc) = Game::started(plugin(), flat());
    let refused = game.machine_mut::<Npc>(npc).restore(&chart().snapshot());
    assert_eq!((refused.unwrap_err().kind(), game.state(npc)), (ErrorKind::WrongTable, "Idle"));
}

#[test]
fn a_cloned_entity_resumes_its_machine_and_goes_its_own_way() {
    for machine in every_kind() {
        let (mut game, npc) = Game::started(with_components(), machine);
        game.spawn_hitbox_on(npc, "enter Attack");
        game.entity(npc).request(Attack).insert(Swing { hits: 2 });
        game.step(400);
        game.calls(npc);

        let clone = game.entity(npc).clone_and_spawn();
        game.step(50);
        assert_eq!((game.state(clone), game.clock(clone)), ("Attack", 450));
        assert_eq!((&*game.crossings(clone), game.get(clone)), ("", Some(&Swing { hits: 2 })));

        game.request(clone, Dead);
        assert_eq!((game.hitboxes(), game.state(npc)), (1, "Attack"));
        assert!(!game.has::<Swing>(clone));
    }
    logs::assert_none();
}

states! { enum Bee { Hive, Flight, Search, Gather } }

#[derive(Component, Clone, Hash)]
struct Pollen(u64);

#[derive(Component, Clone)]
struct Airborne;

impl Fsm for Bee {
    type Data = Ecs<(&'static mut Pollen, Has<Airborne>)>;
    type Event = ();
}

fn stir((pollen, airborne): &mut Me<Bee>, ctx: &mut Ctx<Bee>) {
    let seed = pollen.0 ^ u64::from(ctx.time_in_state_ms()) ^ u64::from(*airborne) << 40;
    pollen.0 = fastrand::Rng::with_seed(seed).u64(..);
    if pollen.0.is_multiple_of(31) {
        ctx.defer(Bee::Gather);
    }
}

fn mood((pollen, _): &Me<Bee>, _: &Ctx<Bee>) -> u32 {
    (pollen.0 % 400) as u32
}

table! {
    static BEE: Table<Bee> {
        Hive { update stir; after mood => Flight, carry; }
        Flight {
            initial Search;
            history deep;
            after 70 ms => Hive;
            Search { enter stir; after mood => Gather; }
            Gather { update stir; exit stir; after 30 ms => Search; }
        }
    }
}

#[test]
fn ten_thousand_entities_resimulate_to_the_same_hash() {
    let mut game = Game::new(FsmPlugin::default().with_state_component(Bee::Flight, Airborne));
    let bees: Vec<_> =
        (0..10_000).map(|n| game.spawn((StateMachine::new(&BEE), Pollen(n)))).collect();
    let world = |game: &Game| -> Vec<(Snapshot, Pollen, bool)> {
        let pollen = |bee| game.get::<Pollen>(bee).unwrap().clone();
        let all =
            |&bee| (game.machine::<Bee>(bee).snapshot(), pollen(bee), game.has::<Airborne>(bee));
        bees.iter().map(all).collect()
    };
    let hash = |game: &Game| {
        let mut hasher = DefaultHasher::new();
        world(game).hash(&mut hasher);
        hasher.finish()
    };
    game.frame();
    game.steps(5, 16);
    let (kept, before) = (world(&game), hash(&game));
    game.steps(8, 16);
    let after = hash(&game);
    assert_ne!(before, after);

    for (&bee, (snapshot, pollen, _)) in bees.iter().zip(kept) {
        game.entity(bee).insert(pollen);
        game.machine_mut::<Bee>(bee).restore(&snapshot).unwrap();
    }
    game.steps(8, 16);
    assert_eq!(hash(&game), after);
}
