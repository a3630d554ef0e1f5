//! The machine's own list of its tasks. A copy of it may outlast them, and must not wait for ever.

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use detent_core::Fsm;

use super::scoped::DespawnOnStateExit;
use crate::machine::{StateMachine, Task};

/// Adds the task that is on `task` to its machine's list, unless its visit is over already.
pub(crate) fn note_task<M: Fsm>(world: &mut World, task: Entity) {
    let Some(scope) = world.get::<DespawnOnStateExit>(task) else { return };
    let (owner, state) = (scope.owner(), scope.state().into());
    if let Some(mut machine) = world.get_mut::<StateMachine<M>>(owner) {
        machine.bypass_change_detection().extras_mut().tasks.push(Task {
            state,
            entity: task,
            owner,
        });
    }
}

/// Takes a task that ends off that list. A machine that has been restored since is still to find that out.
pub(crate) fn forget_task<M: Fsm>(
    mut world: DeferredWorld,
    HookContext { entity, .. }: HookContext,
) {
    if let Some(owner) = world.get(entity).map(DespawnOnStateExit::owner)
        && let Some(mut machine) =
            world.get_mut::<StateMachine<M>>(owner).filter(|it| it.is_synced())
        && let Some(extras) = machine.bypass_change_detection().existing_extras()
    {
        extras.tasks.retain(|task| task.entity != entity);
    }
}

/// After a jump, has each state whose task no longer runs be entered again.
pub(super) fn restart_tasks<M: Fsm>(world: &mut World, entity: Entity) {
    let Some(machine) = world.get::<StateMachine<M>>(entity) else { return };
    let tasks = machine.extras().into_iter().flat_map(|extras| &extras.tasks);
    let running: Vec<_> = tasks
        .map(|task| task.entity)
        .filter(|&task| world.entities().contains_spawned(task))
        .collect();
    if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
        machine.bypass_change_detection().restart_tasks(entity, |task| running.contains(&task));
    }
}

/// Whether the machine waits for the task that is on `task`. One that was restored to before it began does not.
pub(crate) fn waits_for_task<M: Fsm>(world: &World, owner: Entity, task: Entity) -> bool {
    let extras = world.get::<StateMachine<M>>(owner).and_then(StateMachine::extras);
    extras.is_some_and(|extras| extras.tasks.iter().any(|it| it.entity == task))
}
