//! A command means the same from a system, an observer, a callback and `Startup`.

use bevy_app::Startup;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{
    bindings::soldier::*,
    game::{Game, Notes},
    logs,
};

#[derive(Event)]
struct Signal;

type Give = fn(&mut EntityCommands);

/// The ways to have `give` give its commands to an entity.
const PLACES: [fn(&mut Game, Entity, Give); 4] = [
    |game, soldier, give| game.commands(|commands| give(&mut commands.entity(soldier))),
    |game, soldier, give| {
        game.add_observer(move |_: On<Signal>, mut commands: Commands| {
            give(&mut commands.entity(soldier));
        });
        game.commands(|commands| commands.trigger(Signal));
    },
    |game, soldier, give| {
        let officer = game.soldier();
        game.entity(officer).observe(move |it: On<StateEntered<Mv>>, mut commands: Commands| {
            if it.state.get() == Some(Walk) {
                give(&mut commands.entity(soldier));
            }
        });
        game.frame();
    },
    |game, soldier, give| {
        let officer = game.soldier();
        game.on_soldier(officer, "+Walk", move |ctx| give(&mut ctx.commands().entity(soldier)));
        game.frame();
    },
];

/// Has the soldier's `exit` of `state` insert a component, and notes all that follows.
fn watch_ending(game: &mut Game, soldier: Entity, exit: &'static str) -> Notes {
    let (notes, of_exit) = Notes::pair();
    game.on_soldier(soldier, exit, move |ctx| {
        of_exit.add("exit");
        let entity = ctx.entity();
        ctx.commands().entity(entity).insert(Glow);
    });
    let (inserts, exits, despawns) = (notes.clone(), notes.clone(), notes.clone());
    game.entity(soldier)
        .observe(move |_: On<Add<Glow>>| inserts.add("its command"))
        .observe(move |_: On<StateExited<Mv>>| exits.add("StateExited"))
        .observe(move |_: On<Despawn<Holster>>| despawns.add("despawn"));
    notes
}

const ENDING: &str = "exit, its command, StateExited, despawn";

#[test]
fn stop_and_despawn_runs_the_exit_and_all_that_follows_it_first() {
    for place in PLACES {
        let (mut game, soldier) = Game::with_soldier(mv());
        let notes = watch_ending(&mut game, soldier, "-Walk");
        place(&mut game, soldier, |soldier| soldier.stop::<Mv>().despawn());
        assert_eq!((&*notes.take(), game.exists(soldier)), (ENDING, false));
    }
    logs::assert_none();
}

#[test]
fn an_observer_can_stop_and_despawn_the_entity_that_it_is_told_of() {
    let (mut game, soldier) = Game::with_soldier(mv());
    let notes = watch_ending(&mut game, soldier, "-Armed");
    game.add_observer(|it: On<StateEntered<Mv>>, mut commands: Commands| {
        commands.entity(it.entity).stop::<Mv>().despawn();
    });
    game.machine_mut(soldier).defer(Armed).unwrap();
    game.frame();
    assert_eq!((notes.take(), game.exists(soldier)), (format!("StateExited, {ENDING}"), false));
    logs::assert_none();
}

#[test]
fn a_request_to_a_submachine_can_follow_the_one_that_starts_it() {
    for place in PLACES {
        let (mut game, soldier) = Game::with_soldier(mv());
        place(&mut game, soldier, |soldier| _ = soldier.request(Armed).request(Fire));
        assert_eq!(game.soldier_calls(soldier), "-Walk +Armed +Ready -Ready +Fire");
    }
    logs::assert_none();
}

#[test]
fn calls_in_startup_take_effect_in_the_order_given() {
    let mut game = Game::new((mv().with_submachine::<Gun>(Armed), gun()));
    let soldier = game.soldier();
    let systems = (
        move |mut commands: Commands| _ = commands.entity(soldier).request(Armed),
        move |mut soldiers: Machines<Mv>| soldiers.restart(soldier).unwrap(),
        move |mut commands: Commands| _ = commands.entity(soldier).stop::<Mv>(),
    );
    game.add_systems(Startup, systems.chain());
    game.steps(2, 0);
    assert_eq!((game.state_name::<Mv>(soldier), game.state_name::<Gun>(soldier)), (None, None));
    let calls = game.soldier_calls(soldier);
    let of_mv = calls.split(' ').filter(|call| !call.ends_with("Ready")).collect::<Vec<_>>();
    assert_eq!(of_mv.join(" "), "+Walk -Walk +Armed -Armed +Armed -Armed");
}

#[test]
fn commands_in_startup_to_two_machine_types_keep_their_order() {
    let mut game = Game::new((gun(), mv().with_submachine::<Gun>(Armed)));
    let soldier = game.soldier();
    game.add_systems(Startup, move |mut commands: Commands| {
        commands.entity(soldier).request(Armed).request(Fire);
    });
    game.frame();
    assert_eq!(game.soldier_calls(soldier), "+Walk -Walk +Armed +Ready -Ready +Fire");
    logs::assert_none();
}
