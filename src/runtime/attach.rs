//! Bringing an entity in line with a machine that changed by something other than a transition:
//! it was inserted, removed, restored or loaded, or its chart was.

use std::any::TypeId;

use bevy_ecs::{
    entity_disabling::Disabled, prelude::*, system::SystemChangeTick, world::DeferredWorld,
};
use detent_core::{
    Fsm, Status,
    host::{NONE, Ring},
};

use super::{Drain, Effect, Runtime, Settings, effects::drain, tables};
use crate::{
    LogTransitions, RecordTransitions, StateMachine, machine::Storage, scoped::despawn_scoped,
};

/// What is out of line on an entity. Each touches only its own part, because a world is loaded a
/// component at a time, and the machine may still be the one from before.
#[derive(Clone, Copy)]
pub(crate) enum Notice {
    /// The machine was removed, or another was put in its place.
    Discarded,
    /// [`RecordTransitions`] or [`LogTransitions`] came or went.
    Watchers,
    /// The region of this component type was inserted.
    Region(TypeId),
}

/// Queues an effect from a hook or an observer.
pub(crate) fn apply_soon<M: Fsm>(world: &mut DeferredWorld, entity: Entity, effect: Effect<M>) {
    if let Some(mut runtime) = world.get_resource_mut::<Runtime<M>>() {
        runtime.pending.push((entity, effect));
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

/// Begins a frame.
pub(crate) fn prepare<M: Fsm>(
    mut runtime: ResMut<Runtime<M>>,
    watched: Query<
        Entity,
        (Changed<StateMachine<M>>, Or<(With<RecordTransitions>, With<LogTransitions>)>),
    >,
    _: Deferred<Drain<M>>,
) {
    runtime.open();
    // A panic in an observer, which an error handler may swallow, leaves the count running.
    runtime.echoes.end();
    runtime.pending.extend(watched.iter().map(|entity| (entity, Effect::Notice(Notice::Watchers))));
}

/// Finds the machines that were changed in place, which no hook sees.
///
/// It runs with [`prepare`], and again as one with the update, whose transitions would hide a
/// change that was made between the two.
pub(crate) fn find_changed<M: Fsm>(
    mut runtime: ResMut<Runtime<M>>,
    changed: Query<(Entity, Ref<StateMachine<M>>), (Changed<StateMachine<M>>, Allow<Disabled>)>,
    tick: SystemChangeTick,
) {
    let last_look = std::mem::replace(&mut runtime.last_look, tick.this_run());
    for (entity, machine) in &changed {
        let at = machine.last_changed();
        if at != runtime.last_update && at.is_newer_than(last_look, tick.this_run()) {
            if !machine.is_added() && is_in_no_state(&machine) {
                runtime.pending.push((entity, Effect::Vacate));
            }
            runtime.attach(entity);
        }
    }
}

/// Whether it is not running, and will not be found running when its table comes.
fn is_in_no_state<M: Fsm>(machine: &StateMachine<M>) -> bool {
    !machine.is_running()
        && machine.0.waiting().is_none_or(|waiting| waiting.save.current_name().is_none())
}

/// Makes a machine ready to run, and asks for [`align`].
pub(super) fn attach<M: Fsm>(world: &mut World, settings: &Settings<M>, entity: Entity) {
    watch::<M>(world, entity);
    tables::find_table::<M>(world, entity);
    if settings.binds_anything() {
        world.resource_mut::<Runtime<M>>().unaligned.push_back(entity);
    }
}

/// Brings what is bound to states in line with the machine as it is now.
///
/// No effect may be waiting: this would take a transition under way for a restore, and skip its
/// region's callbacks.
pub(super) fn align<M: Fsm>(world: &mut World, settings: &Settings<M>, entity: Entity) {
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

/// Takes away all that is bound to states, because every visit has ended with no transition.
pub(super) fn vacate<M: Fsm>(world: &mut World, settings: &Settings<M>, entity: Entity) {
    for binding in &settings.bindings {
        binding.vacate(world, entity);
    }
    if settings.scoped {
        despawn_scoped::<M>(world, entity, |_, _| true);
    }
}

pub(super) fn notice<M: Fsm>(
    world: &mut World,
    settings: &Settings<M>,
    entity: Entity,
    notice: Notice,
) {
    match notice {
        Notice::Discarded => {
            if world.get::<StateMachine<M>>(entity).is_none_or(is_in_no_state) {
                vacate(world, settings, entity);
            }
        }
        Notice::Watchers => watch::<M>(world, entity),
        Notice::Region(region) => {
            let binding = settings.bindings.iter().find(|binding| binding.target == region);
            binding.inspect(|binding| binding.hold(world, entity));
        }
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
