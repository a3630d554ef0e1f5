//! State components and scoped entities.

use bevy_app::PreUpdate;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{bindings::soldier::*, game::Game, logs};

table! {
    static NESTED: Table<Mv> {
        Walk {
            initial Stand;
            Stand {}
            Crouch {}
        }
        Armed {}
    }

    static BOTH: Table<Mv> {
        Armed {
            parallel;
            Walk { initial Stand; Stand {} Crouch {} }
            Hands { initial Jab; Jab {} Smash {} }
        }
    }
}

#[test]
fn the_innermost_state_gives_the_component_in_either_order_of_declaration() {
    for bindings in [[(Walk, 5), (Crouch, 0)], [(Crouch, 0), (Walk, 5)]] {
        let bind = |plugin: FsmPlugin<Mv>, (state, speed)| {
            plugin.with_state_component::<Speed>(state, Speed(speed))
        };
        let mut game = Game::new(bindings.into_iter().fold(mv(), bind));
        let soldier = game.spawn((StateMachine::new(&NESTED), Diary::default()));
        game.frame();
        let speeds = [Stand, Crouch, Stand, Armed, Crouch].map(|state| {
            game.entity(soldier).request(state);
            game.speed(soldier)
        });
        assert_eq!(speeds, [Some(5), Some(0), Some(5), None, Some(0)]);
    }
}

#[test]
fn of_two_regions_the_state_entered_last_gives_the_component() {
    let plugin = mv().with_state_component(Crouch, Speed(1)).with_state_component(Smash, Speed(2));
    let mut game = Game::new(plugin);
    let soldier = game.spawn((StateMachine::new(&BOTH), Diary::default()));
    game.frame();
    let speeds = [Crouch, Smash, Jab, Smash, Stand, Crouch, Stand, Jab].map(|state| {
        game.step(1);
        game.entity(soldier).request(state);
        game.speed(soldier).unwrap_or(0)
    });
    assert_eq!(speeds, [1, 2, 1, 2, 2, 1, 2, 0]);
}

#[test]
fn of_two_machine_types_the_state_entered_last_gives_the_component() {
    let outer = || mv().with_state_component(Armed, Speed(1));
    let inner = || gun().with_state_component(Fire, Speed(2));
    for mut game in [Game::new((outer(), inner())), Game::new((inner(), outer()))] {
        let soldier = game.soldier();
        game.frame();
        let speeds = [Ok(Armed), Err(Fire), Err(Ready), Err(Fire), Ok(Walk), Ok(Armed), Ok(Walk)]
            .map(|state| {
                game.step(1);
                match state {
                    Ok(state) => game.entity(soldier).request(state),
                    Err(state) => game.entity(soldier).request(state),
                };
                game.speed(soldier).unwrap()
            });
        assert_eq!(speeds, [1, 2, 1, 2, 2, 1, 2]);
    }
}

#[test]
fn a_clone_knows_that_a_submachine_was_entered_after_its_state() {
    let outer = || mv().with_submachine::<Gun>(Armed).with_state_component(Armed, Speed(1));
    let inner = || gun().with_state_component(Ready, Speed(2));
    for mut game in [Game::new((outer(), inner())), Game::new((inner(), outer()))] {
        let soldier = game.soldier();
        game.frame();
        let clone = game.entity(soldier).request(Armed).clone_and_spawn();
        assert_eq!(game.speed(clone), Some(2));
        game.entity(clone).request(Fire);
        assert_eq!(game.speed(clone), Some(1));
    }
}

#[test]
fn a_clone_that_is_made_before_the_components_have_followed_gets_its_own_states() {
    let plugin = mv().with_state_component(Walk, Speed(1)).with_state_component(Armed, Speed(9));
    let (mut game, soldier) = Game::with_soldier(plugin);
    game.on_soldier(soldier, "-Walk", |ctx| {
        let entity = ctx.entity();
        ctx.commands().entity(entity).clone_and_spawn();
    });
    game.entity(soldier).request(Armed);
    let speeds = game.all::<Diary>().into_iter().map(|soldier| game.speed(soldier));
    assert_eq!(speeds.collect::<Vec<_>>(), [Some(9); 2]);
}

#[test]
fn a_restore_brings_the_states_own_value_unless_the_user_restored_the_component_too() {
    let ways: [fn(&mut EntityWorldMut, &StateMachine<Mv>); 3] = [
        |it, old| it.get_mut::<StateMachine<Mv>>().unwrap().restore(&old.snapshot()).unwrap(),
        |it, old| _ = it.insert(old.clone()),
        |it, old| _ = it.insert(StateMachine::<Mv>::from_save(old.save())),
    ];
    for (restored, expected) in [(None, 1), (Some(Speed(3)), 3)] {
        let plugin =
            mv().with_state_component(Walk, Speed(1)).with_state_component(Armed, Speed(9));
        let (mut game, soldier) = Game::with_soldier(plugin);
        let walking = game.machine::<Mv>(soldier).clone();
        for (way, component_first) in ways.iter().flat_map(|way| [(way, false), (way, true)]) {
            game.entity(soldier).request(Armed);
            game.frame();
            let mut entity = game.entity(soldier);
            restored.filter(|_| component_first).map(|speed| entity.insert(speed));
            way(&mut entity, &walking);
            restored.filter(|_| !component_first).map(|speed| entity.insert(speed));
            game.frame();
            assert_eq!(game.speed(soldier), Some(expected));
        }
    }
}

states! { enum Boxer { Jab, Smash } }

#[derive(Component, Clone, Debug, PartialEq)]
struct Hitbox {
    size: u32,
    updates: u32,
}

impl Fsm for Boxer {
    type Data = Ecs<(&'static mut Diary, Option<&'static mut Hitbox>)>;
    type Event = Order;
}

fn swing((diary, hitbox): &mut Me<Boxer>, ctx: &mut Ctx<Boxer>) {
    let hitbox = hitbox.as_mut().expect("the state's component is there");
    hitbox.updates += 1;
    diary.calls.push(format!("{} {}", ctx.state_name(), hitbox.size));
}

table! {
    static BOXER: Table<Boxer> {
        Jab { update swing; on Draw => Smash; }
        Smash { update swing; }
    }
}

#[test]
fn a_states_update_always_gets_its_own_component() {
    let routes: [fn(&mut StateMachine<Boxer>); 2] =
        [|boxer| boxer.post(Order::Draw), |boxer| boxer.defer(Boxer::Smash).unwrap()];
    for route in routes {
        let plugin = FsmPlugin::default()
            .with_state_component(Boxer::Jab, Hitbox { size: 1, updates: 0 })
            .with_state_component(Boxer::Smash, Hitbox { size: 9, updates: 0 });
        let mut game = Game::new(plugin);
        let boxer = game.spawn((StateMachine::new(&BOXER), Diary::default()));
        game.frame();
        route(&mut game.machine_mut(boxer));
        game.step(16);
        assert_eq!(game.soldier_calls(boxer), "Jab 1 Smash 9");
        assert_eq!(game.get(boxer), Some(&Hitbox { size: 9, updates: 1 }));
        assert_eq!(game.machine::<Boxer>(boxer).time_in_state_ms(), 16);
    }
}

#[test]
fn a_rollback_with_a_request_before_the_update_leaks_no_scoped_entity() {
    let mut game = Game::new((mv().with_submachine::<Gun>(Armed), gun()));
    let soldier = game.soldier();
    game.on_soldier(soldier, "+Armed", |ctx| _ = ctx.spawn_scoped(Glow));
    #[derive(Resource)]
    struct Draws;
    let draw = move |mut soldiers: Machines<Mv>| soldiers.request(soldier, Armed).unwrap();
    game.add_systems(PreUpdate, draw.run_if(resource_exists::<Draws>));
    game.frame();
    game.soldier_calls(soldier);
    let (walking, waiting) =
        (game.machine::<Mv>(soldier).snapshot(), game.machine::<Gun>(soldier).snapshot());

    game.insert_resource(Draws);
    for _ in 0..10 {
        game.step(16);
        assert_eq!(
            (&*game.soldier_calls(soldier), game.all::<Glow>().len()),
            ("-Walk +Armed +Ready", 1)
        );
        game.machine_mut::<Mv>(soldier).restore(&walking).unwrap();
        game.machine_mut::<Gun>(soldier).restore(&waiting).unwrap();
    }
    logs::assert_none();
}

#[test]
fn an_observer_that_goes_back_to_the_state_just_left_keeps_the_new_visits_entity() {
    let (mut game, soldier) = Game::with_soldier(mv());
    game.on_soldier(soldier, "+Armed", |ctx| _ = ctx.spawn_scoped(Glow));
    let go_back = |it: On<StateExited<Mv>>, mut commands: Commands| {
        commands.entity(it.entity).request(Armed);
    };
    game.add_observer(go_back.run_if(for_state(Armed)));
    game.entity(soldier).request(Armed);
    let first = game.all::<Glow>();
    game.entity(soldier).request(Walk);
    assert_eq!((game.state_name(soldier), game.all::<Glow>().len()), (Some(Armed), 1));
    assert_ne!(game.all::<Glow>(), first);
}

#[test]
fn leaving_a_child_takes_its_many_scoped_entities_and_leaves_its_parents_in_order() {
    let mut game = Game::new(mv());
    let soldier = game.spawn((StateMachine::new(&NESTED), Diary::default()));
    game.frame();
    let mut scope = |state: Mv| -> Vec<_> {
        (0..16_000).map(|_| game.spawn((Glow, DespawnOnStateExit::new(soldier, state)))).collect()
    };
    let (_, of_parent) = (scope(Stand), scope(Walk));
    game.entity(soldier).request(Crouch);
    let left = game.get::<bevy_detent::ScopedEntities>(soldier).unwrap();
    assert!(left.iter().eq(of_parent));
    assert_eq!(game.all::<Glow>().len(), 16_000);
}
