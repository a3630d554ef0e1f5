//! What a command does to a machine, once it has the whole world at hand.

use bevy_ecs::{entity_disabling::DefaultQueryFilters, prelude::*};
use detent_core::{ErrorKind, Fsm, Status};

use super::{
    apply::{report, runtime, settle, work},
    effect::Work,
    runtime::Runtime,
};
use crate::{
    bindings,
    machine::{Call, StateMachine},
    mistakes::warn_no_plugin,
};

/// The most commands that a machine keeps while it waits for its chart.
const CALLS_WAITING: usize = 64;

/// The commands that came before `Startup` ended, to machines of any type, in order.
#[derive(Resource, Default)]
pub(crate) struct EarlyCalls(Vec<(Entity, fn(&mut World, Entity))>);

/// Lets commands through, now that `Startup` has ended.
pub(crate) fn open<M: Fsm>(mut runtime: ResMut<Runtime<M>>, mut commands: Commands) {
    if !std::mem::replace(&mut runtime.is_open, true) {
        commands.queue(|world: &mut World| {
            for (entity, make) in std::mem::take(&mut world.resource_mut::<EarlyCalls>().0) {
                make(world, entity);
            }
        });
    }
}

/// Makes a call from a command.
pub(crate) fn submit<M: Fsm>(world: &mut World, entity: Entity, call: Call<M>) {
    let Some(&Runtime::<M> { settings, is_open, .. }) = world.get_resource() else {
        return warn_no_plugin::<M>(world, None);
    };
    settle::<M>(world, entity, settings);
    if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
        let machine = machine.bypass_change_detection();
        if machine.is_waiting() && machine.queued_calls() >= CALLS_WAITING {
            return report::<M>(world, entity, None, &ErrorKind::Waiting.into());
        } else if machine.is_waiting() {
            return machine.queue_call(call);
        } else if !is_open && !machine.is_running() {
            machine.queue_call(call);
            return world.resource_mut::<EarlyCalls>().0.push((entity, make_queued_call::<M>));
        }
    }
    work(world, entity, Work::Call(call));
}

/// Sends an event that may or may not be meant for this entity.
pub(crate) fn offer<M: Fsm>(world: &mut World, entity: Entity, event: M::Event) {
    if let Some(&Runtime::<M> { settings, .. }) = world.get_resource() {
        settle::<M>(world, entity, settings);
    }
    let Ok(owner) = world.get_entity(entity) else { return };
    let is_hidden =
        world.resource::<DefaultQueryFilters>().disabling_ids().any(|id| owner.contains_id(id));
    if !is_hidden && owner.get().is_some_and(StateMachine::<M>::listens) {
        submit::<M>(world, entity, Call::Send(event));
    }
}

/// Changes a machine from a command, in a way that runs no callback.
pub(crate) fn change<M: Fsm>(
    world: &mut World,
    entity: Entity,
    change: impl FnOnce(&mut StateMachine<M>),
) {
    let Some(&Runtime::<M> { settings, .. }) = world.get_resource() else {
        return warn_no_plugin::<M>(world, None);
    };
    settle::<M>(world, entity, settings);
    if let Some(mut machine) = world.get_mut(entity) {
        change(&mut machine);
        if settings.bound.is_some() {
            bindings::pass_on_pauses(world, entity);
        }
    } else if world.get_entity(entity).is_ok() {
        report::<M>(world, entity, None, &ErrorKind::NoMachine.into());
    }
}

/// Makes the oldest of the commands that came too early for a machine.
pub(super) fn make_queued_call<M: Fsm>(world: &mut World, entity: Entity) {
    let settings = runtime::<M>(world).settings;
    settle::<M>(world, entity, settings);
    work::<M>(world, entity, Work::QueuedCall);
}
