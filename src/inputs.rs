//! Systems that turn what happens elsewhere in the game into a machine's events.

use bevy_app::App;
use bevy_ecs::{prelude::*, schedule::ScheduleConfigs, system::ScheduleSystem};
use detent_core::Fsm;

use crate::{
    access::StateTask,
    machine::StateMachine,
    react::{self, DespawnOnStateExit},
};

/// Makes a system that runs before a machine type's update.
pub(crate) type Input = Box<dyn Fn(&mut App) -> ScheduleConfigs<ScheduleSystem> + Send + Sync>;

pub(crate) fn of_messages<T: Message>(
    forward: impl Fn(&T, &mut Commands) + Clone + Send + Sync + 'static,
) -> Input {
    Box::new(move |app| {
        app.add_message::<T>();
        let forward = forward.clone();
        let system = move |mut messages: MessageReader<T>, mut commands: Commands| {
            messages.read().for_each(|message| forward(message, &mut commands));
        };
        system.into_configs()
    })
}

/// Sends the results of the tasks that have finished. That of a disabled entity waits.
pub(crate) fn collect_results<M: Fsm>(
    mut tasks: Query<(Entity, &mut StateTask<M>, &DespawnOnStateExit)>,
    owners: Query<(), With<StateMachine<M>>>,
    mut commands: Commands,
) {
    for (entity, mut task, scope) in &mut tasks {
        let owner = scope.owner();
        if owners.contains(owner)
            && let Some(event) = task.take_result()
        {
            commands.queue(move |world: &mut World| {
                // The visit may have ended meanwhile, and its entity with it.
                react::look::<M>(world, owner);
                let is_awaited = react::waits_for_task::<M>(world, owner, entity);
                if world.try_despawn(entity).is_ok() && is_awaited {
                    react::offer::<M>(world, owner, event);
                }
            });
        }
    }
}
