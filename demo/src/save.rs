//! Everything in the museum as one value. A new round and a saved one are set up the same way.

use std::{error::Error, fs, path::Path};

use bevy::prelude::*;
use bevy_detent::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    Position,
    crowd::{Mouse, Whiskers},
    guard::{Guard, GuardChart, Mind},
    level::{self, Level},
    noise::Pebble,
    thief::{Gem, Thief},
};

const VERSION: u32 = 1;

/// A machine serializes like any other component, with its states, clocks and history.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Museum {
    pub(crate) version: u32,
    pub(crate) thief: Option<(Position, Thief)>,
    pub(crate) gems: Vec<Position>,
    pub(crate) pebbles: Vec<(Position, Pebble)>,
    pub(crate) guards: Vec<(Position, Mind, StateMachine<Guard>)>,
    pub(crate) mice: Vec<(Whiskers, StateMachine<Mouse>)>,
}

impl Museum {
    pub(crate) fn at_nightfall(level: &Level, chart: &GuardChart) -> Self {
        let guard = |route| {
            let at = level.route(route)[0];
            let facing = (level.route(route)[1] - at).to_angle();
            let mind = Mind { facing, route, posts: 1, lead: at, unseen: 60.0 };
            (Position(at), mind, StateMachine::from_chart(chart.0.clone()))
        };
        Self {
            version: VERSION,
            thief: Some((Position(level::place(b'@')), Thief::default())),
            gems: level::marked(b'*').map(Position).collect(),
            pebbles: Vec::new(),
            guards: (0..level::ROUTES.len()).map(guard).collect(),
            mice: Vec::new(),
        }
    }

    /// What is in the world now.
    pub fn of(world: &mut World) -> Self {
        let mut guards = world.query::<(&Position, &Mind, &StateMachine<Guard>)>();
        let mut mice = world.query::<(&Whiskers, &StateMachine<Mouse>)>();
        Self {
            version: VERSION,
            thief: placed(world).pop(),
            gems: world.query_filtered::<&Position, With<Gem>>().iter(world).copied().collect(),
            pebbles: placed(world),
            guards: guards
                .iter(world)
                .map(|(at, mind, m)| (*at, mind.clone(), m.clone()))
                .collect(),
            mice: mice.iter(world).map(|(mouse, m)| (mouse.clone(), m.clone())).collect(),
        }
    }

    /// Replaces what is in the world.
    pub(crate) fn put_in(self, world: &mut World) {
        let mut old = world.query_filtered::<Entity, Or<(With<Position>, With<Whiskers>)>>();
        for entity in old.iter(world).collect::<Vec<_>>() {
            world.despawn(entity);
        }
        world.spawn_batch(self.thief);
        world.spawn_batch(self.gems.into_iter().map(|at| (at, Gem)));
        world.spawn_batch(self.pebbles);
        world.spawn_batch(self.guards.into_iter().map(|guard| {
            let name = Name::new(format!("Guard {}", guard.1.route + 1));
            (guard, name, RecordTransitions::last(64))
        }));
        world.spawn_batch(self.mice);
    }

    /// Writes a save file. If that fails, the last one stays as it was.
    pub fn write(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let draft = path.with_extension("tmp");
        fs::write(&draft, ron::to_string(self)?)?;
        Ok(fs::rename(draft, path)?)
    }

    /// Reads a save file.
    pub fn read(path: &Path) -> Result<Self, Box<dyn Error>> {
        let museum: Self = ron::from_str(&fs::read_to_string(path)?)?;
        match museum.version {
            VERSION => Ok(museum),
            other => Err(format!("it has version {other}, and this game reads {VERSION}").into()),
        }
    }
}

fn placed<C: Component + Clone>(world: &mut World) -> Vec<(Position, C)> {
    world.query::<(&Position, &C)>().iter(world).map(|(at, it)| (*at, it.clone())).collect()
}
