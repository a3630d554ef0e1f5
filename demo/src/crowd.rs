//! Thousands of mice, each with a machine of its own. Their table is written in Rust.

use std::f32::consts::TAU;

use bevy::prelude::*;
use bevy_detent::prelude::*;
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use crate::{Position, level};

/// How many mice one release adds.
pub const CROWD: usize = 2000;

states! {
    pub enum Mouse { Calm, Scurry, Nibble, Flee }
}

impl Fsm for Mouse {
    type Data = Ecs<&'static mut Whiskers, Query<'static, 'static, &'static Position>>;
    type Event = ();
}

table! {
    pub static MOUSE: Table<Mouse> {
        name "mouse";

        Calm {
            initial Scurry;
            when is_scared => Flee;

            Scurry { enter pick_a_way; update |me, ctx| run(me, ctx, 1.5); after whim => Nibble; }
            Nibble { enter pick_a_way; after whim => Scurry; }
        }
        Flee { enter turn_tail; update |me, ctx| run(me, ctx, 6.0); after 300 ms => Calm; }
    }
}

/// A mouse. It has no [`Position`]: whatever has one, mice keep away from.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Whiskers {
    pub at: Vec2,
    pub heading: Vec2,
    /// Each mouse has its own dice, so that threads and saves change nothing.
    seed: u64,
}

/// Lets [`CROWD`] more mice loose all over the floor.
pub fn release(mice: Query<(), With<Whiskers>>, mut commands: Commands) {
    let mut dice = Rng::with_seed(mice.count() as u64);
    let anywhere = || Whiskers {
        at: Vec2::new(dice.f32(), dice.f32()) * level::SIZE.as_vec2(),
        heading: Vec2::X,
        seed: dice.u64(..),
    };
    let on_the_floor = std::iter::repeat_with(anywhere).filter(|mouse| !level::is_wall(mouse.at));
    let crowd = on_the_floor.take(CROWD).map(|mouse| (mouse, StateMachine::new(&MOUSE)));
    commands.spawn_batch(crowd.collect::<Vec<_>>());
}

fn threat(me: &Me<Mouse>, ctx: &Ctx<Mouse>) -> Option<Vec2> {
    ctx.param.iter().map(|other| other.0).find(|other| other.distance_squared(me.at) < 2.0)
}

fn is_scared(me: &Me<Mouse>, ctx: &Ctx<Mouse>) -> bool {
    threat(me, ctx).is_some()
}

fn whim(me: &Me<Mouse>, _: &Ctx<Mouse>) -> u32 {
    Rng::with_seed(me.seed).u32(300..1800)
}

fn pick_a_way(me: &mut Me<Mouse>, _: &mut Ctx<Mouse>) {
    let mut dice = Rng::with_seed(me.seed);
    me.heading = Vec2::from_angle(dice.f32() * TAU);
    me.seed = dice.u64(..);
}

fn turn_tail(me: &mut Me<Mouse>, ctx: &mut Ctx<Mouse>) {
    if let Some(threat) = threat(me, ctx) {
        me.heading = (me.at - threat).normalize_or(Vec2::X);
    }
}

fn run(me: &mut Me<Mouse>, ctx: &Ctx<Mouse>, speed: f32) {
    let next = me.at + me.heading * (speed * ctx.delta_secs()).min(0.9);
    if level::is_wall(next) {
        me.heading = me.heading.perp();
    } else {
        me.at = next;
    }
}
