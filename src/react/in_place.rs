//! The systems that find machines which were changed in place, where no hook sees it.

use bevy_ecs::{
    change_detection::Tick, entity_disabling::Disabled, prelude::*, query::ArchetypeFilter,
};
use detent_core::Fsm;

use super::{
    apply::Drain,
    jumps::{attach, look, watch},
    runtime::Runtime,
    scoped::ScopedEntities,
};
use crate::{
    debug::{LogTransitions, RecordTransitions},
    machine::StateMachine,
};

/// How many ticks are looked at together.
const CHUNK: usize = 64;

/// `Has` lets disabled entities in, as `Allow` would if that could be iterated by table.
type WithTicks<'w, 's, M, F> =
    Query<'w, 's, (Entity, Ref<'static, StateMachine<M>>, Has<Disabled>), F>;

/// Finds the watched machines that may have been replaced, and so have lost their recorder.
pub(crate) fn find_watched<M: Fsm>(
    mut runtime: ResMut<Runtime<M>>,
    watched: Query<
        Entity,
        (Changed<StateMachine<M>>, Or<(With<RecordTransitions>, With<LogTransitions>)>),
    >,
    _: Deferred<Drain<M>>,
) {
    for entity in &watched {
        runtime.attaches_all = true;
        runtime.push(entity, watch::<M>);
    }
}

/// Finds those that were changed, and those that have been given a scoped entity. `F` is those that have
/// anything to follow them.
pub(crate) fn find_changed<M: Fsm, F: ArchetypeFilter>(
    mut runtime: ResMut<Runtime<M>>,
    machines: WithTicks<M, F>,
    owners: Query<Entity, (Changed<ScopedEntities>, With<StateMachine<M>>, Allow<Disabled>)>,
    _: Deferred<Drain<M>>,
) {
    each_written(&machines, runtime.last_update, |entity, _| runtime.push(entity, look::<M>));
    owners.iter().for_each(|entity| runtime.push(entity, look::<M>));
}

/// Makes those that have been assigned ready, so that they are updated in their turn with the others.
pub(crate) fn find_assigned<M: Fsm>(
    mut runtime: ResMut<Runtime<M>>,
    machines: WithTicks<M, ()>,
    _: Deferred<Drain<M>>,
) {
    each_written(&machines, runtime.last_update, |entity, machine| {
        if machine.needs_attaching(runtime.births.of(entity))
            || runtime.tables.newer_table(machine).is_some()
        {
            runtime.push(entity, attach::<M>);
        }
    });
}

/// Visits the machines that anything but their `last_update` has written since the system last ran.
fn each_written<M: Fsm, F: ArchetypeFilter>(
    machines: &WithTicks<M, F>,
    last_update: Tick,
    mut visit: impl FnMut(Entity, &StateMachine<M>),
) {
    let Ok(tables) = machines.contiguous_iter() else {
        let written = machines
            .iter()
            .filter(|(_, it, _)| it.is_changed() && it.last_changed() != last_update);
        return written.for_each(|(entity, machine, _)| visit(entity, &machine));
    };
    for (entities, machines, _) in tables {
        let (now, last_run) = (machines.this_run_tick().get(), machines.last_run_tick().get());
        // This runs over every machine in every frame, so it is in a form that the compiler can vectorize.
        let is_written = |tick: &Tick| {
            (now.wrapping_sub(tick.get()) < now.wrapping_sub(last_run)) & (*tick != last_update)
        };
        for (first, ticks) in (0..).step_by(CHUNK).zip(machines.changed_ticks_slice().chunks(CHUNK))
        {
            if ticks.iter().map(|tick| u32::from(is_written(tick))).sum::<u32>() > 0 {
                let rows = (first..).zip(ticks).filter(|(_, tick)| is_written(tick));
                rows.for_each(|(row, _): (usize, _)| visit(entities[row], &machines[row]));
            }
        }
    }
}
