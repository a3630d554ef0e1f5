//! The machine's own list of its tasks. A copy of it may outlast them, and must not wait for ever.

use bevy_ecs::{lifecycle::HookContext, prelude::*, world::DeferredWorld};
use detent_core::{Fsm, host::Command};

use super::scoped::DespawnOnStateExit;
use crate::{machine::StateMachine, state_ref::OwnedKey};

/// Adds the task that is on `task` to its machine's list, unless its visit is over already.
pub(crate) fn note_task<M: Fsm>(world: &mut World, task: Entity) {
    let Some(scope) = world.get::<DespawnOnStateExit>(task) else { return };
    let (owner, state) = (scope.owner(), scope.state().into());
    if let Some(mut machine) = world.get_mut::<StateMachine<M>>(owner) {
        machine.bypass_change_detection().extras_mut().tasks.push((state, task));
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
        extras.tasks.retain(|&(_, task)| task != entity);
    }
}

/// After a jump, has each state whose task no longer runs for this entity be entered again.
pub(crate) fn restart_tasks<M: Fsm>(world: &mut World, entity: Entity) {
    let Some(machine) = world.get::<StateMachine<M>>(entity) else { return };
    let Some(extras) = machine.extras().filter(|extras| !extras.tasks.is_empty()) else { return };
    let runs = |&(_, task): &(Box<str>, Entity)| {
        world.get(task).map(DespawnOnStateExit::owner) == Some(entity)
    };
    let (running, ended): (Vec<_>, Vec<_>) = extras.tasks.iter().cloned().partition(runs);
    let again = machine.outermost_of(ended.iter().map(|(state, _)| &**state));
    if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
        let extras = machine.bypass_change_detection().extras_mut();
        extras.tasks = running;
        again
            .iter()
            .rev()
            .for_each(|state| extras.commands.push_front(Command::Reenter(OwnedKey::new(state))));
    }
}

/// Whether the machine waits for the task that is on `task`. One that was restored to before it began does not.
pub(crate) fn waits_for_task<M: Fsm>(world: &World, owner: Entity, task: Entity) -> bool {
    let extras = world.get::<StateMachine<M>>(owner).and_then(StateMachine::extras);
    extras.is_some_and(|extras| extras.tasks.iter().any(|it| it.1 == task))
}
