//! Holding the game still: virtual time is paused, and no machine is updated. Frames go on, so the
//! window stays alive.

use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};

#[derive(Resource, Default)]
pub(super) struct Pause {
    is_holding: bool,
    /// Whether it was this that paused the time, and not the game.
    has_paused_time: bool,
}

impl Pause {
    pub(super) fn is_holding(&self) -> bool {
        self.is_holding
    }

    /// Says whether the next frame is held.
    pub(super) fn set(world: &mut World, holds: bool) {
        let mut has_paused_time = world.resource::<Self>().has_paused_time;
        if let Some(mut time) = world.get_resource_mut::<Time<Virtual>>() {
            if holds && !time.is_paused() {
                time.pause();
                has_paused_time = true;
            } else if !holds && std::mem::take(&mut has_paused_time) {
                time.unpause();
            }
        }
        *world.resource_mut::<Self>() = Self { is_holding: holds, has_paused_time };
    }
}
