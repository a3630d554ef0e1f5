//! What a callback can do with both its machine and the ECS at hand.

use bevy_ecs::{
    prelude::*,
    query::IterQueryData,
    system::{ReadOnlySystemParam, SystemParam},
};
use detent_core::{Access, Ctx, Fsm, Status};

use super::{Caller, Ecs, EcsMut, StateTask};
use crate::react::{self, DespawnOnStateExit};

/// More methods of a [`Ctx`] whose machine type works on the ECS.
pub trait EcsCtxExt {
    /// The time in the state that this callback belongs to, in seconds.
    fn time_in_state_secs(&self) -> f32;

    /// Spawns an entity that is despawned when the state that this callback belongs to is left.
    fn spawn_scoped(&mut self, bundle: impl Bundle) -> Entity;
}

/// Async work for a [`Ctx`] whose machine type works on the ECS.
pub trait EcsTasks<M: Fsm> {
    /// Runs `work` on Bevy's `AsyncComputeTaskPool`, and sends the machine the event that it returns.
    ///
    /// The task is cancelled when the state that this callback belongs to is left, so no later visit
    /// gets its result. A machine that resumes from a copy or a save without its task enters the state again.
    fn spawn_task(&mut self, work: impl Future<Output = M::Event> + Send + 'static);
}

/// A `Data` whose context is an `EcsCtx`.
pub trait HasCaller: Access {
    fn caller<'e, 'a, 'w: 'a, 's: 'a>(env: &'e mut Self::Env<'a, 'w, 's>) -> &'e mut Caller<'a>;
}

impl<D: IterQueryData + 'static, P: ReadOnlySystemParam + 'static> HasCaller for Ecs<D, P> {
    fn caller<'e, 'a, 'w: 'a, 's: 'a>(env: &'e mut Self::Env<'a, 'w, 's>) -> &'e mut Caller<'a> {
        &mut env.caller
    }
}

impl<D: IterQueryData + 'static, P: SystemParam + 'static> HasCaller for EcsMut<D, P> {
    fn caller<'e, 'a, 'w: 'a, 's: 'a>(env: &'e mut Self::Env<'a, 'w, 's>) -> &'e mut Caller<'a> {
        &mut env.caller
    }
}

impl<M: Fsm<Data: HasCaller>> EcsCtxExt for Ctx<'_, '_, '_, '_, M> {
    #[inline]
    fn time_in_state_secs(&self) -> f32 {
        self.time_in_state().as_secs_f32()
    }

    fn spawn_scoped(&mut self, bundle: impl Bundle) -> Entity {
        let owner = M::Data::caller(self).entity;
        let scope = match self.state() {
            Some(state) => DespawnOnStateExit::new::<M>(owner, state),
            None => DespawnOnStateExit::new::<M>(owner, self.state_name()),
        };
        let commands = M::Data::caller(self).commands();
        let entity = commands.spawn(bundle).id();
        commands.queue(move |world: &mut World| scope.bind::<M>(world, entity));
        entity
    }
}

impl<M: Fsm<Data: HasCaller>> EcsTasks<M> for Ctx<'_, '_, '_, '_, M> {
    fn spawn_task(&mut self, work: impl Future<Output = M::Event> + Send + 'static) {
        let task = self.spawn_scoped(StateTask::<M>::spawn(work));
        M::Data::caller(self)
            .commands()
            .queue(move |world: &mut World| react::note_task::<M>(world, task));
    }
}
