//! Machines that run on another peer: their clocks, and announcing how they differ when overwritten.

use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use bevy_time::Time;
use detent_core::{Fsm, host::Trace};

use super::{
    apply::{Drain, apply_waiting},
    bindings::Bindings,
    difference::Configuration,
    runtime::{Runtime, runtime},
    scoped::Scopes,
};
use crate::{
    machine::StateMachine,
    mistakes,
    replica::Replica,
    transitions::{Item, Jump},
};

/// Whether the entity has a machine of type `M`, and that is a replica.
pub(super) fn is_replica<M: Fsm>(world: &World, entity: Entity) -> bool {
    world
        .get_entity(entity)
        .is_ok_and(|it| it.contains::<Replica>() && it.contains::<StateMachine<M>>())
}

/// Finds those that have been overwritten in place.
pub(crate) fn find_overwritten<M: Fsm>(
    mut runtime: ResMut<Runtime<M>>,
    replicas: Query<(Entity, Ref<StateMachine<M>>), (With<Replica>, Allow<Disabled>)>,
    _: Deferred<Drain<M>>,
) {
    let attach = runtime.attach;
    for (entity, machine) in &replicas {
        if machine.is_changed() || !(machine.is_synced() || machine.is_waiting()) {
            runtime.push(entity, if machine.is_waiting() { attach } else { follow::<M> });
        }
    }
}

pub(crate) fn advance_replicas<M: Fsm>(
    mut replicas: Query<&mut StateMachine<M>, With<Replica>>,
    time: Option<Res<Time>>,
) {
    if let Some(time) = time {
        replicas
            .iter_mut()
            .for_each(|mut it| it.bypass_change_detection().advance_clocks(time.delta()));
    }
}

/// Announces how the entity's machine differs from what was announced last. One that waits for its table
/// keeps what it had until then.
pub(super) fn follow<M: Fsm>(world: &mut World, entity: Entity) {
    let own = runtime::<M>(world);
    let (earlier, bound) = (own.replicas.0.remove(&entity), own.settings.bound);
    let has_followers = bound.is_some() || world.resource::<Scopes>().has_any_of(entity);
    let machine = world.get_mut::<StateMachine<M>>(entity);
    let Some(mut machine) = machine.filter(|it| !it.is_waiting()) else {
        return runtime::<M>(world).replicas.0.extend(earlier.map(|it| (entity, it)));
    };
    let machine = machine.bypass_change_detection();
    machine.set_synced(true);
    let (now, jump) = (Configuration::of(machine), has_followers.then(|| Jump::to(Some(machine))));
    let items = now.since(&earlier.unwrap_or_else(|| now.stopped()));
    for line in tell_watchers(machine, &items) {
        log::info!("{}: {line}", mistakes::who::<M>(world, entity));
    }

    bound.into_iter().for_each(|index| world.resource_mut::<Bindings>().admit(entity, index));
    let own = runtime::<M>(world);
    own.replicas.0.insert(entity, now);
    let (queue, round) = (own.queue.get(), own.feedback.round());
    let writer = queue.writer(entity, round);
    items.into_iter().for_each(|item| writer.push(item));
    // The states that it kept may list other components than before.
    if let Some(jump) = jump {
        queue.writer(entity, round).push(Item::Jumped(Box::new(jump)));
    }
    apply_waiting::<M>(world, entity);
}

/// Gives the moves on its present chart to its recorder, and returns the lines for the log.
fn tell_watchers<M: Fsm>(machine: &mut StateMachine<M>, items: &[Item]) -> Vec<String> {
    let ((machine, Some(watchers)), mut lines) = (machine.split(), Vec::new()) else {
        return Vec::new();
    };
    let view = machine.view();
    for item in items {
        if let Item::Moved(states, step) = item
            && states.chart().fingerprint == view.chart.fingerprint
        {
            lines.extend(watchers.tell(&view, Trace::Moved(step)));
        }
    }
    lines
}

/// Lets a machine that has ceased to be a replica go on from where it is.
pub(crate) fn take_over<M: Fsm>(world: &mut World, entity: Entity) {
    follow::<M>(world, entity);
    if !is_replica::<M>(world, entity) {
        runtime::<M>(world).replicas.forget(entity);
        if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
            machine.bypass_change_detection().set_synced(false);
            (runtime::<M>(world).attach)(world, entity);
        }
    }
}
