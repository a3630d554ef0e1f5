//! An async task that belongs to a visit.

use bevy_ecs::prelude::*;
use bevy_tasks::{AsyncComputeTaskPool, Task, TaskPool, futures::check_ready};
use detent_core::Fsm;

/// It is on a scoped entity, so the end of the visit drops the task, which cancels it.
#[derive(Component)]
#[component(on_despawn = crate::react::forget_task::<M>)]
pub(crate) struct StateTask<M: Fsm>(Option<Task<M::Event>>);

impl<M: Fsm> StateTask<M> {
    pub(super) fn spawn(work: impl Future<Output = M::Event> + Send + 'static) -> Self {
        Self(Some(AsyncComputeTaskPool::get_or_init(TaskPool::default).spawn(work)))
    }

    /// Its result, once, when it has finished.
    pub(crate) fn take_result(&mut self) -> Option<M::Event> {
        check_ready(self.0.as_mut()?).inspect(|_| self.0 = None)
    }
}
