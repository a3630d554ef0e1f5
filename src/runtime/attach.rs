//! Bringing an entity in line with a machine that changed by something other than a transition:
//! it was inserted, removed, restored or loaded, or its chart was.

use bevy_ecs::{entity_disabling::Disabled, prelude::*, world::DeferredWorld};
use detent_core::{
    Fsm, Status,
    host::{NONE, Ring},
};

use super::{Drain, Effect, Runtime, Settings, effects::drain, tables};
use crate::{
    LogTransitions, RecordTransitions, StateMachine, machine::Storage, scoped::despawn_scoped,
};

/// For hooks and observers.
pub(crate) fn attach_soon<M: Fsm>(world: &mut DeferredWorld, entity: Entity) {
    if let Some(mut runtime) = world.get_resource_mut::<Runtime<M>>() {
        runtime.attach(entity);
        world.commands().queue(drain::<M>);
    }
}

/// Lets commands through, now that `Startup` has ended.
pub(crate) fn open<M: Fsm>(mut runtime: ResMut<Runtime<M>>, _: Deferred<Drain<M>>) {
    runtime.open();
}

impl<M: Fsm> Runtime<M> {
    fn open(&mut self) {
        let early = self.early.take().into_iter().flatten();
        self.pending.extend(early.map(|(entity, call)| (entity, Effect::Call(call))));
    }
}

/// Finds the machines that were changed in place, which no hook sees.
pub(crate) fn prepare<M: Fsm>(
    mut runtime: ResMut<Runtime<M>>,
    changed: Query<(Entity, Ref<StateMachine<M>>), (Changed<StateMachine<M>>, Allow<Disabled>)>,
    watched: Query<
        Entity,
        (Changed<StateMachine<M>>, Or<(With<RecordTransitions>, With<LogTransitions>)>),
    >,
    _: Deferred<Drain<M>>,
) {
    runtime.open();
    // A panic in an observer, which an error handler may swallow, leaves the count running.
    runtime.echoes.end();
    if runtime.settings.binds_anything() {
        for (entity, machine) in &changed {
            if machine.last_changed() != runtime.last_update {
                runtime.attach(entity);
            }
        }
    } else {
        watched.iter().for_each(|entity| runtime.attach(entity));
    }
}

pub(super) fn attach<M: Fsm>(world: &mut World, settings: &Settings<M>, entity: Entity) {
    if world.get_entity(entity).is_err() {
        return;
    }
    watch::<M>(world, entity);
    tables::find_table::<M>(world, entity);
    for binding in &settings.bindings {
        binding.align(world, entity);
    }
    if settings.scoped {
        despawn_scoped::<M>(world, entity, |world, state| {
            world.get::<StateMachine<M>>(entity).is_none_or(|machine| {
                let undecided = machine.is_waiting() || machine.0.cursor().start() != NONE;
                !undecided && !machine.is_in(state)
            })
        });
    }
}

/// Turns the machine's recorder and log on or off, as the entity's components say.
fn watch<M: Fsm>(world: &mut World, entity: Entity) {
    let capacity =
        world.get::<RecordTransitions>(entity).map(|record| usize::from(record.capacity));
    let logs = world.get::<LogTransitions>(entity).is_some();
    let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) else { return };
    let storage = &mut machine.bypass_change_detection().0;
    if capacity.is_none() && !logs && matches!(storage, Storage::Small(_)) {
        return;
    }
    let full = storage.full();
    full.logs = logs;
    if full.recorder.as_ref().map(|ring| ring.capacity()) != capacity {
        full.recorder = capacity.map(|capacity| Box::new(Ring::with_capacity(capacity)));
    }
    storage.shrink();
}
