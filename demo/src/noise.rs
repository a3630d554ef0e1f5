//! Noises and pebbles, which reach the guards as events.

use bevy::prelude::*;
use bevy_detent::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Position,
    guard::{Guard, Mind, Stimulus},
    level,
    thief::{Controls, Thief},
};

/// How far a pebble flies.
pub const THROW: f32 = 7.0;
/// The seconds for which a noise is shown.
pub const FADE: f32 = 0.5;

/// Guards within `radius` hear it at once, through walls too.
#[derive(Component)]
pub struct Noise {
    pub radius: f32,
    pub age: f32,
}

impl Noise {
    pub fn at(place: Vec2, radius: f32) -> impl Bundle {
        (Self { radius, age: 0.0 }, Position(place))
    }
}

/// A pebble in flight.
#[derive(Component, Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pebble {
    to: Vec2,
}

/// Where a pebble would land.
pub fn landing(from: Vec2, direction: Vec2) -> Vec2 {
    from + direction * (level::ray(from, direction, THROW) - level::RADIUS).max(0.0)
}

pub(crate) fn throw(
    mut controls: ResMut<Controls>,
    thief: Single<(&mut Thief, &Position)>,
    mut commands: Commands,
) {
    let (mut thief, &position) = thief.into_inner();
    if std::mem::take(&mut controls.throw) && thief.pebbles > 0 {
        thief.pebbles -= 1;
        commands.spawn((Pebble { to: landing(position.0, thief.facing) }, position));
    }
}

/// A pebble stuns the first guard in its way, or else clatters where it lands.
pub(crate) fn fly(
    time: Res<Time>,
    mut pebbles: Query<(Entity, &Pebble, &mut Position), Without<Mind>>,
    guards: Query<(Entity, &Position), With<Mind>>,
    mut commands: Commands,
) {
    for (entity, pebble, mut position) in &mut pebbles {
        let from = position.0;
        position.0 = from.move_towards(pebble.to, 16.0 * time.delta_secs());
        let path = Segment2d::new(from, position.0);
        if let Some((guard, _)) =
            guards.iter().find(|(_, at)| path.closest_point(at.0).distance(at.0) < 0.6)
        {
            commands.entity(guard).send::<Guard>(Stimulus::Pebble);
            commands.entity(entity).despawn();
        } else if position.0 == pebble.to {
            commands.spawn(Noise::at(pebble.to, 5.5));
            commands.entity(entity).despawn();
        }
    }
}

pub(crate) fn spread(
    time: Res<Time>,
    mut noises: Query<(Entity, &mut Noise, &Position)>,
    guards: Query<(Entity, &Position), With<Mind>>,
    mut commands: Commands,
) {
    for (entity, mut noise, place) in &mut noises {
        if noise.is_added() {
            for (guard, _) in guards.iter().filter(|(_, at)| at.0.distance(place.0) < noise.radius)
            {
                commands.entity(guard).send::<Guard>(Stimulus::Noise(place.0));
            }
        }
        noise.age += time.delta_secs();
        if noise.age > FADE {
            commands.entity(entity).despawn();
        }
    }
}
