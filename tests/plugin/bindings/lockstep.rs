//! Rollback as `bevy_ggrs` does it: a schedule that forbids ambiguities and has its own time, copies
//! of components that are assigned in place, and entities that are despawned and spawned again.

use std::time::Duration;

use bevy_app::App;
use bevy_detent::prelude::*;
use bevy_ecs::{
    prelude::*,
    schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel},
};
use bevy_time::Time;

use crate::bindings::soldier::*;

const PLAYERS: usize = 5;
const FRAMES: usize = 120;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
struct Simulation;

#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Player(usize);

/// The scoped entity of a player who is armed.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Sight(Player);

#[derive(Resource, Clone, Copy, Default, PartialEq)]
struct Inputs([u8; PLAYERS]);

/// One frame's commands, events and messages, in order.
#[derive(Resource, Default)]
struct Happened(Vec<String>);

fn tell(diary: &mut Me<Mv>, ctx: &mut Ctx<Mv>) {
    mv_enter(diary, ctx);
    let (entity, state) = (ctx.entity(), ctx.state());
    let sight = (state == Some(Armed)).then(|| ctx.spawn_scoped(()));
    ctx.commands().queue(move |world: &mut World| {
        let player = *world.get::<Player>(entity).unwrap();
        world.resource_mut::<Happened>().0.push(format!("command of {player:?} in {state:?}"));
        if let Some(sight) = sight {
            world.entity_mut(sight).insert(Sight(player));
        }
    });
}

table! {
    static PLAYER: Table<Mv> {
        Walk { enter tell; exit mv_exit; on Draw => Armed; after 80 ms => Armed; }
        Armed { enter tell; exit mv_exit; on Halt => Walk; after 64 ms => Walk; }
    }

    static AUTOMATIC: Table<Gun> {
        Ready { enter gun_enter; exit gun_exit; after 32 ms => Fire; }
        Fire { enter gun_enter; exit gun_exit; after 16 ms => Ready; }
    }
}

/// Gives the orders of those players whose input is `ROUTE`.
fn input<const ROUTE: u8>(
    inputs: Res<Inputs>,
    players: Query<(Entity, &Player)>,
    mut machines: ParamSet<(Machines<Mv>, Query<&mut StateMachine<Mv>>)>,
    mut commands: Commands,
) {
    for (entity, &Player(index)) in players.iter().sort::<&Player>() {
        let order = if inputs.0[index].is_multiple_of(2) { Order::Draw } else { Order::Halt };
        match inputs.0[index] / 2 {
            route if route != ROUTE => {}
            1 => machines.p1().get_mut(entity).unwrap().post(order),
            2 | 4 => _ = commands.entity(entity).send::<Mv>(order).request(Armed).request(Fire),
            _ => _ = machines.p0().send(entity, order).unwrap(),
        }
    }
}

fn note_messages<M: Fsm>(
    mut messages: ResMut<Messages<Transitioned<M>>>,
    players: Query<&Player>,
    mut happened: ResMut<Happened>,
) {
    let line =
        |it: Transitioned<M>| format!("{:?} {:?} {:?}", players.get(it.entity), it.from, it.to);
    happened.0.extend(messages.drain().map(line));
}

fn note_exit<M: Fsm>(
    it: On<StateExited<M>>,
    players: Query<&Player>,
    mut happened: ResMut<Happened>,
) {
    happened.0.push(format!("{:?} left {}", players.get(it.entity), it.state));
}

fn app(
    order: fn(FsmPlugin<Mv>) -> FsmPlugin<Mv>,
    gun_order: fn(FsmPlugin<Gun>) -> FsmPlugin<Gun>,
) -> App {
    let outer = order(mv().in_schedule(Simulation).serial())
        .with_submachine::<Gun>(Armed)
        .with_state_component(Armed, Holster)
        .with_state_component(Walk, Speed(100))
        .with_state_component(Armed, Speed(900));
    let inner = gun_order(gun().in_schedule(Simulation).serial());
    let tire = |mut speeds: Query<&mut Speed>| speeds.iter_mut().for_each(|mut it| it.0 -= 1);
    let after_update = (input::<5>, tire, note_messages::<Mv>, note_messages::<Gun>).chain();

    let mut app = crate::game::app();
    app.add_plugins((outer, inner))
        .init_resource::<Time>()
        .init_resource::<Inputs>()
        .init_resource::<Happened>()
        .add_observer(note_exit::<Mv>)
        .add_observer(note_exit::<Gun>)
        .configure_sets(
            Simulation,
            FsmSystems::update_of::<Mv>().before(FsmSystems::update_of::<Gun>()),
        )
        .add_systems(
            Simulation,
            (
                (input::<1>, input::<2>).chain().before(FsmSystems::Prepare),
                (input::<3>, input::<4>)
                    .chain()
                    .after(FsmSystems::Prepare)
                    .before(FsmSystems::Update),
                after_update.after(FsmSystems::Update),
            ),
        );
    forbid_ambiguities(&mut app);
    for index in 0..PLAYERS {
        let machines = (StateMachine::new(&PLAYER), StateMachine::new(&AUTOMATIC));
        app.world_mut().spawn((Player(index), machines, Diary::default()));
    }
    app.update();
    app
}

fn forbid_ambiguities(app: &mut App) {
    app.edit_schedule(Simulation, |schedule| {
        let settings =
            ScheduleBuildSettings { ambiguity_detection: LogLevel::Error, ..Default::default() };
        schedule.set_build_settings(settings);
    });
}

/// What a rollback keeps of one frame.
struct Kept {
    time: Time,
    players: Vec<(Entity, StateMachine<Mv>, StateMachine<Gun>, Diary, Option<Speed>)>,
    sights: Vec<(Sight, DespawnOnStateExit)>,
}

impl Kept {
    fn of(world: &mut World) -> Self {
        let mut query =
            world
                .query::<(Entity, &StateMachine<Mv>, &StateMachine<Gun>, &Diary, Option<&Speed>)>();
        let players = query.iter(world).sort::<Entity>().map(|(entity, mv, gun, diary, speed)| {
            (entity, mv.clone(), gun.clone(), diary.clone(), speed.copied())
        });
        let players = players.collect();
        let mut query = world.query::<(&Sight, &DespawnOnStateExit)>();
        let sights =
            query.iter(world).sort::<&Sight>().map(|(sight, scope)| (*sight, scope.clone()));
        Self { time: *world.resource(), players, sights: sights.collect() }
    }

    fn put_back(&self, world: &mut World) {
        world.insert_resource(self.time);
        let sights: Vec<_> = world.query_filtered::<Entity, With<Sight>>().iter(world).collect();
        sights.into_iter().for_each(|sight| _ = world.despawn(sight));
        world.spawn_batch(self.sights.clone());
        for (entity, mv, gun, diary, speed) in &self.players {
            let mut player = world.entity_mut(*entity);
            *player.get_mut().unwrap() = mv.clone();
            *player.get_mut().unwrap() = gun.clone();
            player.insert(diary.clone());
            match speed {
                Some(speed) => player.insert(*speed),
                None => player.remove::<Speed>(),
            };
        }
    }

    fn describe(&self) -> Vec<String> {
        let players = self.players.iter().map(|(_, mv, gun, diary, speed)| {
            format!("{:?} {:?} {speed:?} {:?}", mv.snapshot(), gun.snapshot(), diary.calls)
        });
        players.chain(self.sights.iter().map(|(sight, _)| format!("{sight:?}"))).collect()
    }
}

/// Plays one frame, and returns what happened in it and how it ended.
fn advance(world: &mut World, inputs: Inputs) -> Vec<String> {
    world.insert_resource(inputs);
    world.resource_mut::<Time>().advance_by(Duration::from_millis(16));
    world.query::<&mut Diary>().iter_mut(world).for_each(|mut diary| diary.calls.clear());
    // Input from outside the schedule.
    world.run_system_cached(input::<6>).unwrap();
    world.run_schedule(Simulation);
    let mut happened = std::mem::take(&mut world.resource_mut::<Happened>().0);
    happened.extend(Kept::of(world).describe());
    happened
}

/// The first frame that differs between a game that knows its inputs and one that guesses them.
fn first_desync(seed: u64, make: fn() -> App) -> Option<(usize, Vec<String>, Vec<String>)> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut inputs = || Inputs([(); PLAYERS].map(|()| rng.u8(0..40)));
    let (mut sure, mut guessing) = (make(), make());
    (0..FRAMES).find_map(|frame| {
        let world = guessing.world_mut();
        let kept = Kept::of(world);
        (0..=frame % 7).for_each(|_| _ = advance(world, inputs()));
        kept.put_back(world);
        let real = inputs();
        let (expected, got) = (advance(sure.world_mut(), real), advance(world, real));
        (expected != got).then_some((frame, expected, got))
    })
}

#[test]
fn a_replay_after_wrong_guesses_has_the_same_states_commands_and_messages_in_the_same_order() {
    let by_id = || app(FsmPlugin::ordered_by::<Player>, FsmPlugin::ordered_by::<Player>);
    let by_birth = || app(|it| it, |it| it);
    for seed in 0..4 {
        assert_eq!(first_desync(seed, by_id), None);
        assert_eq!(first_desync(seed, by_birth), None);
    }
}

#[test]
fn input_that_is_only_ordered_before_the_update_is_not_ambiguous() {
    let mut app = crate::game::app();
    let plugin = mv().in_schedule(Simulation).with_state_component(Armed, Holster);
    app.add_plugins(plugin)
        .init_resource::<Inputs>()
        .add_systems(Simulation, input::<3>.before(FsmSystems::Update));
    forbid_ambiguities(&mut app);
    app.world_mut().schedule_scope(Simulation, |world, schedule| {
        assert!(schedule.initialize(world).is_ok());
    });
}

states! {
    enum Red { Spawning }
    enum Blue { Spawning }
}

macro_rules! spawners {
    ($($machine:ident $table:ident $speed:literal),+) => {$(
        impl Fsm for $machine {
            type Data = Ecs;
            type Event = ();
        }

        table! {
            static $table: Table<$machine> {
                Spawning { update |_, ctx| _ = ctx.commands().spawn(Speed($speed)); }
            }
        }
    )+};
}
spawners!(Red RED 1, Blue BLUE 2);

#[test]
fn two_serial_types_in_a_given_order_spawn_the_same_ids_in_every_run() {
    let spawned = || {
        let mut app = crate::game::app();
        app.add_plugins((
            FsmPlugin::<Red>::default().serial(),
            FsmPlugin::<Blue>::default().serial(),
        ));
        let red_first =
            FsmSystems::update_of::<Red>().before_ignore_deferred(FsmSystems::update_of::<Blue>());
        app.init_resource::<Time>().configure_sets(bevy_app::Update, red_first);
        app.world_mut().spawn_batch((0..3000).map(|_| StateMachine::new(&RED)));
        app.world_mut().spawn_batch((0..3000).map(|_| StateMachine::new(&BLUE)));
        (0..2).for_each(|_| app.update());
        let mut query = app.world_mut().query::<(Entity, &Speed)>();
        query
            .iter(app.world())
            .sort::<Entity>()
            .map(|(entity, it)| (entity, it.0))
            .collect::<Vec<_>>()
    };
    let first = spawned();
    assert_eq!(first.len(), 12_000);
    assert!((0..4).all(|_| spawned() == first));
}
