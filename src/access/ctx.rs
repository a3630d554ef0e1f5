//! What a callback's context has of the ECS.

use std::{fmt, marker::PhantomData, time::Duration};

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
    pub(super) entity: Entity,
    frame: &'a Frame<'a>,
    /// It goes into `commands` when the callback first asks for those.
    queue: Option<&'a mut CommandQueue>,
    /// The machine's speed in thousandths, or 0 in a call that is not an update.
    speed: u32,
    commands: Option<Commands<'a, 'a>>,
}

impl<'a> Caller<'a> {
    #[inline(always)]
    pub(crate) fn new(
        entity: Entity,
        frame: &'a Frame<'a>,
        queue: &'a mut CommandQueue,
        speed: u32,
    ) -> Self {
        Self { entity, frame, queue: Some(queue), speed, commands: None }
    }

    #[inline]
    pub(super) fn commands(&mut self) -> &mut Commands<'a, 'a> {
        self.commands.get_or_insert_with(|| {
            let queue = self.queue.take().expect("it has a queue or commands");
            Commands::new_from_entities(queue, self.frame.allocator, self.frame.entities)
        })
    }

    #[inline(always)]
    pub(super) fn has_commands(&self) -> bool {
        self.queue.is_none()
    }
}

/// The part of [`Ctx`](crate::Ctx) that knows the ECS. `Ctx` dereferences to it: write `ctx.param`.
pub struct EcsCtx<'a, 'w, 's, P: SystemParam + 'static, R = &'a SystemParamItem<'w, 's, P>> {
    /// The system parameter `P`: a `&` to it with [`Ecs`](crate::Ecs), and a `&mut` with
    /// [`EcsMut`](crate::EcsMut).
    pub param: R,
    pub(super) caller: Caller<'a>,
    marker: PhantomData<&'a SystemParamItem<'w, 's, P>>,
}

impl<'a, P: SystemParam, R> EcsCtx<'a, '_, '_, P, R> {
    #[inline(always)]
    pub(super) fn new(param: R, caller: Caller<'a>) -> Self {
        Self { param, caller, marker: PhantomData }
    }

    /// The entity that the machine is on.
    #[inline]
    pub fn entity(&self) -> Entity {
        self.caller.entity
    }

    /// Commands, which are applied after the update in the same order at any thread count.
    #[inline]
    pub fn commands(&mut self) -> Commands<'_, '_> {
        self.caller.commands().reborrow()
    }

    /// The [`commands`](Self::commands) of the entity that the machine is on.
    #[inline]
    pub fn entity_commands(&mut self) -> EntityCommands<'_> {
        let entity = self.entity();
        self.caller.commands().entity(entity)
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

impl<P: SystemParam, R> fmt::Debug for EcsCtx<'_, '_, '_, P, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EcsCtx").field("entity", &self.entity()).finish_non_exhaustive()
    }
}
