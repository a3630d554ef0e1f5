//! The player, and what there is to steal.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{Position, level, noise::Noise};

pub const HEARTS: u8 = 3;
const WALK_SPEED: f32 = 3.2;
const RUN_SPEED: f32 = 5.2;
/// The seconds for which the thief is safe after a blow.
const GRACE: f32 = 1.2;

/// What the player asks for. The window fills it in from the keys.
#[derive(Resource, Default)]
pub struct Controls {
    pub direction: Vec2,
    pub run: bool,
    /// Throw one pebble.
    pub throw: bool,
}

#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thief {
    pub facing: Vec2,
    pub hearts: u8,
    pub pebbles: u8,
    /// How often a guard has raised the alarm.
    pub alarms: u32,
    /// How long the round has lasted.
    pub seconds: f32,
    /// Until when blows do no harm.
    pub safe_until: f32,
    /// The distance run since the last footfall.
    stride: f32,
}

impl Default for Thief {
    fn default() -> Self {
        Self {
            facing: Vec2::X,
            hearts: HEARTS,
            pebbles: 3,
            alarms: 0,
            seconds: 0.0,
            safe_until: 0.0,
            stride: 0.0,
        }
    }
}

#[derive(Component)]
pub struct Gem;

/// A guard raised the alarm.
#[derive(Event)]
pub struct Spotted;

/// A guard's blow landed.
#[derive(Event)]
pub struct Struck;

/// Walking is silent. Running is faster than any guard, but is heard.
pub(crate) fn walk(
    time: Res<Time>,
    controls: Res<Controls>,
    thief: Single<(&mut Thief, &mut Position)>,
    mut commands: Commands,
) {
    let (mut thief, mut position) = thief.into_inner();
    thief.seconds += time.delta_secs();
    let Some(direction) = controls.direction.try_normalize() else { return };
    let distance = if controls.run { RUN_SPEED } else { WALK_SPEED } * time.delta_secs();
    thief.facing = direction;
    position.0 = level::slide(position.0, direction * distance);
    if controls.run {
        thief.stride += distance;
        if thief.stride > 1.6 {
            thief.stride = 0.0;
            commands.spawn(Noise::at(position.0, 4.5));
        }
    }
}

/// A gem's case rings as it opens, and yields a pebble.
pub(crate) fn take_gems(
    thief: Single<(&mut Thief, &Position)>,
    gems: Query<(Entity, &Position), With<Gem>>,
    mut commands: Commands,
) {
    let (mut thief, position) = thief.into_inner();
    for (gem, at) in gems.iter().filter(|(_, at)| at.0.distance(position.0) < 0.7) {
        thief.pebbles = thief.pebbles.saturating_add(1);
        commands.entity(gem).despawn();
        commands.spawn(Noise::at(at.0, 6.0));
    }
}

pub(crate) fn on_spotted(_: On<Spotted>, mut thief: Single<&mut Thief>) {
    thief.alarms += 1;
}

pub(crate) fn on_struck(_: On<Struck>, mut thief: Single<&mut Thief>) {
    if thief.seconds >= thief.safe_until {
        thief.hearts = thief.hearts.saturating_sub(1);
        thief.safe_until = thief.seconds + GRACE;
    }
}
