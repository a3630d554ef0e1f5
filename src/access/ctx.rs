//! What a callback's context has of the ECS.

use std::{fmt, time::Duration};

use bevy_ecs::{
    entity::{Entities, EntityAllocator},
    prelude::*,
    system::{SystemParam, SystemParamItem},
    world::CommandQueue,
};
use detent_core::host::Pace;

/// What all the machines of one update, or of one request, share.
pub struct Frame<'a> {
    pub(crate) delta: Duration,
    pub(crate) entities: &'a Entities,
    pub(crate) allocator: &'a EntityAllocator,
}

/// The parts of [`EcsCtx`] that do not depend on the machine type.
pub struct Caller<'a> {
    pub(crate) entity: Entity,
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) queue: &'a mut CommandQueue,
    /// The machine's speed in thousandths, or 0 in a call that is not an update.
    pub(crate) speed: u32,
}

/// The part of [`Ctx`](crate::Ctx) that knows the ECS. `Ctx` dereferences to it: write `ctx.param`.
pub struct EcsCtx<'a, 'w, 's, P: SystemParam + 'static> {
    /// The read-only system parameter `P` of [`Ecs`](crate::Ecs).
    pub param: &'a SystemParamItem<'w, 's, P>,
    pub(super) caller: Caller<'a>,
    /// Whether [`Self::commands`] has been called for this entity.
    pub(super) has_commands: bool,
}

impl<P: SystemParam> EcsCtx<'_, '_, '_, P> {
    /// The entity that the machine is on.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.caller.entity
    }

    /// Commands, which are applied after the update in the same order at any thread count.
    #[inline]
    pub fn commands(&mut self) -> Commands<'_, '_> {
        self.has_commands = true;
        let Caller { frame, queue, .. } = &mut self.caller;
        Commands::new_from_entities(queue, frame.allocator, frame.entities)
    }

    /// The time of this update, at the machine's own speed and not rounded to milliseconds.
    /// Zero in a transition that was asked for from outside.
    #[inline]
    pub fn delta(&self) -> Duration {
        match self.caller.speed {
            Pace::UNIT => self.caller.frame.delta,
            speed => self.caller.frame.delta.saturating_mul(speed) / Pace::UNIT,
        }
    }

    /// [`delta`](Self::delta) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        self.delta().as_secs_f32()
    }
}

impl<P: SystemParam> fmt::Debug for EcsCtx<'_, '_, '_, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EcsCtx").field("entity", &self.entity()).finish_non_exhaustive()
    }
}
