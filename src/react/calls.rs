//! What a command does to a machine, once it has the whole world at hand.

use bevy_ecs::{entity_disabling::DefaultQueryFilters, prelude::*};
use detent_core::{
    ErrorKind, Fsm, Status,
    host::{Command, Posted},
    limits::QUEUE,
};

use super::{
    apply::{apply_waiting, drain, report},
    bindings::{self, Bindings},
    runtime::{CallKind, Runtime, Settings, runtime},
};
use crate::{
    machine::{QueuedCommand, StateMachine},
    mistakes::warn_no_plugin,
    replica::Replica,
};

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

/// Leaves nothing waiting that a call to the entity's machine could overtake. `None` if the type has no
/// plugin.
fn flush<M: Fsm>(world: &mut World, entity: Entity) -> Option<Settings> {
    let Some(&Runtime::<M> { settings, .. }) = world.get_resource() else {
        warn_no_plugin::<M>(world, None);
        return None;
    };
    if settings.bound.is_some() {
        bindings::sync(world, entity, false);
    } else {
        apply_waiting::<M>(world, entity);
    }
    if world
        .get(entity)
        .and_then(StateMachine::<M>::waiting)
        .is_some_and(|waiting| !waiting.is_seen)
    {
        (world.resource::<Runtime<M>>().attach)(world, entity);
    }
    Some(settings)
}

/// Has the machine do something, and applies what follows.
pub(super) fn call<M: Fsm>(world: &mut World, entity: Entity, kind: CallKind<M>) {
    (runtime::<M>(world).call)(world, entity, kind);
    drain::<M>(world);
}

/// [`call`], after all that waits for the entity.
pub(crate) fn call_now<M: Fsm>(world: &mut World, entity: Entity, kind: CallKind<M>) {
    if flush::<M>(world, entity).is_some() {
        call(world, entity, kind);
    }
}

/// Whether the entity's machine is a replica, which is then reported.
fn refuses<M: Fsm>(world: &mut World, entity: Entity) -> bool {
    let is_replica = world.get::<Replica>(entity).is_some();
    if is_replica {
        report::<M>(world, entity, None, &ErrorKind::Replica.into());
    }
    is_replica
}

/// Makes a call from a command.
pub(crate) fn submit<M: Fsm>(world: &mut World, entity: Entity, command: QueuedCommand<M>) {
    if flush::<M>(world, entity).is_none() || refuses::<M>(world, entity) {
        return;
    }
    let &mut Runtime::<M> { is_open, call, .. } = runtime(world);
    if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
        let machine = machine.bypass_change_detection();
        if machine.is_waiting() && machine.queued_commands() >= QUEUE {
            return report::<M>(world, entity, None, &ErrorKind::Waiting.into());
        } else if machine.is_waiting() {
            return machine.extras_mut().commands.push_back(command);
        } else if !is_open && !machine.is_running() {
            machine.extras_mut().commands.push_back(command);
            let make = |world: &mut World, entity| call_now::<M>(world, entity, CallKind::Queued);
            return world.resource_mut::<EarlyCalls>().0.push((entity, make));
        }
    }
    call(world, entity, CallKind::Command(command));
    drain::<M>(world);
}

/// Sends an event that may or may not be meant for this entity.
pub(crate) fn offer<M: Fsm>(world: &mut World, entity: Entity, event: M::Event) {
    flush::<M>(world, entity);
    let Ok(owner) = world.get_entity(entity) else { return };
    let is_hidden =
        world.resource::<DefaultQueryFilters>().disabling_ids().any(|id| owner.contains_id(id));
    if !is_hidden
        && !owner.contains::<Replica>()
        && owner.get().is_some_and(StateMachine::<M>::listens)
    {
        submit::<M>(world, entity, Command::Send(Posted::Variant(event)));
    }
}

/// Changes a machine from a command, in a way that runs no callback.
pub(crate) fn change<M: Fsm>(
    world: &mut World,
    entity: Entity,
    change: impl FnOnce(&mut StateMachine<M>),
) {
    let Some(settings) = flush::<M>(world, entity) else { return };
    if refuses::<M>(world, entity) {
        return;
    }
    if let Some(mut machine) = world.get_mut(entity) {
        change(&mut machine);
        if settings.bound.is_some() {
            let registry = world.resource::<Bindings>().registry.clone();
            bindings::pass_on_pauses(world, entity, &registry);
        }
    } else if world.get_entity(entity).is_ok() {
        report::<M>(world, entity, None, &ErrorKind::NoMachine.into());
    }
}
