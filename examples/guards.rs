//! Guards idle, chase, attack and die around a scripted player, along a corridor.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::{prelude::*, query::QueryData};
use bevy_time::Time;

#[derive(Component)]
struct Position(f32);

#[derive(Component)]
struct Health(i32);

#[derive(Component)]
struct Player;

#[derive(QueryData)]
#[query_data(mutable)]
struct Body {
    position: &'static mut Position,
    health: &'static Health,
}

states! { enum Guard { Idle, Chase, Attack, Dead } }

impl Fsm for Guard {
    // Callbacks write their own `Position` and read the player's. `Others` keeps the two apart.
    type Data = Ecs<Body, Others<'static, 'static, Guard, &'static Position, With<Player>>>;
    type Event = ();
}

table! {
    static GUARD: Table<Guard> {
        any { when is_beaten => Dead; }

        Idle { when sees_player => Chase; }
        Chase {
            update run_at_player;
            when can_reach_player => Attack;
            when lost_player => Idle;
        }
        Attack { after 600 ms => Chase; }
        Dead { final; }
    }
}

/// How far ahead the player is. Negative if behind.
fn to_player(me: &Me<Guard>, ctx: &Ctx<Guard>) -> f32 {
    ctx.param.single().map_or(f32::INFINITY, |player| player.0 - me.position.0)
}

fn sees_player(me: &Me<Guard>, ctx: &Ctx<Guard>) -> bool {
    to_player(me, ctx).abs() < 6.0
}

fn can_reach_player(me: &Me<Guard>, ctx: &Ctx<Guard>) -> bool {
    to_player(me, ctx).abs() < 1.0
}

fn lost_player(me: &Me<Guard>, ctx: &Ctx<Guard>) -> bool {
    to_player(me, ctx).abs() > 8.0
}

fn is_beaten(me: &Me<Guard>, _: &Ctx<Guard>) -> bool {
    me.health.0 <= 0
}

fn run_at_player(me: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
    me.position.0 += to_player(me, ctx).signum() * 3.0 * ctx.delta_secs();
}

/// The player walks in, stands and fights, and then runs for it.
fn move_player(time: Res<Time>, mut player: Single<&mut Position, With<Player>>) {
    let speed = match time.elapsed_secs() {
        ..3.0 => 2.5,
        ..6.0 => 0.0,
        _ => 8.0,
    };
    player.0 += speed * time.delta_secs();
}

/// The player parries every attack, which hurts the attacker.
fn parry(mut transitions: MessageReader<Transitioned<Guard>>, mut guards: Query<&mut Health>) {
    for transition in transitions.read() {
        if transition.from.as_ref().is_some_and(|from| *from == Guard::Attack)
            && let Ok(mut health) = guards.get_mut(transition.entity)
        {
            health.0 -= 1;
        }
    }
}

fn main() {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Guard>::default())
        .add_systems(Update, move_player.before(FsmSystems::Update))
        .add_systems(Update, (common::narrate::<Guard>, parry).after(FsmSystems::Update));

    let world = app.world_mut();
    world.spawn((Player, Position(0.0)));
    for (name, position, health) in
        [("gate guard", 8.0, 2), ("hall guard", 13.0, 3), ("far guard", 30.0, 3)]
    {
        world.spawn((
            Name::new(name),
            Position(position),
            Health(health),
            StateMachine::new(&GUARD),
        ));
    }

    common::play(&mut app, 12_000);
}
