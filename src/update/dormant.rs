//! The update of a crowd that only waits for timeouts: props, doors, traps.
//!
//! It reads the machines as plain slices, and fetches an entity's other components only when its
//! time has come. That costs far more than a [`Batch`](super::batch::Batch) for each machine that
//! does have work, so it is used only where a sample says that hardly any will.

use bevy_ecs::{prelude::*, query::QueryData};
use detent_core::Table;

use super::{Shared, Sinks, Turn};
use crate::{EcsFsm, StateMachine, access::QueryOf, machine::Storage};

/// Smaller crowds would not earn back the cost of narrowing the query.
const FEWEST: usize = 4096;
/// How many machines of each archetype are looked at.
const SAMPLES: usize = 32;
/// A state that can be left sooner than this is not dormant.
const SHORTEST_WAIT_MS: u32 = 1000;

/// Updates the `count` machines of `query` if they are dormant. Otherwise does nothing, and says so.
pub(super) fn update<M: EcsFsm>(
    query: &mut Query<(Entity, &'static mut StateMachine<M>, QueryOf<M>)>,
    count: usize,
    shared: &Shared<'_, '_, '_, M>,
    sinks: &Sinks<M>,
) -> bool {
    let first = query.iter().next().map(|(_, machine, _)| machine);
    let table = first.and_then(|first| first.table().filter(|table| is_dormant(first, table)));
    let Some(table) = table.filter(|_| count >= FEWEST && QueryOf::<M>::IS_ARCHETYPAL) else {
        return false;
    };
    let mut lens = query.transmute_lens::<(Entity, &mut StateMachine<M>)>();
    let mut machines = lens.query();
    let sampled = machines.contiguous_iter().is_ok_and(|mut archetypes| {
        archetypes.all(|(_, machines)| {
            let step = machines.len().div_ceil(SAMPLES).max(1);
            machines.iter().step_by(step).all(|machine| is_dormant(machine, table))
        })
    });
    if !sampled {
        return false;
    }

    let mut sink = sinks.take();
    let (mut places, mut due) = std::mem::take(&mut sink.due);
    // The due entities lie far apart in memory. Short loops let their cache misses overlap.
    for (entities, mut machines) in machines.contiguous_iter_mut().into_iter().flatten() {
        pass_time(machines.bypass_change_detection(), table, shared.frame.dt_ms, &mut places);
        due.extend(places.drain(..).map(|at| entities[at]));
    }
    std::hint::black_box(
        due.iter().filter(|&&entity| shared.frame.entities.contains(entity)).count(),
    );
    for entity in due.drain(..) {
        if let Ok((_, mut machine, mut item)) = query.get_mut(entity) {
            Turn { entity, machine: &mut machine, item: &mut item, shared, sink: &mut sink }
                .update();
        }
    }
    sink.due = (places, due);
    sinks.give_back(sink);
    true
}

fn is_dormant<M: EcsFsm>(machine: &StateMachine<M>, table: &Table<M>) -> bool {
    let Storage::Small(core) = &machine.0 else { return false };
    let node = table.shape().nodes.get(core.cursor.row_if_idle());
    std::ptr::eq(core.table, table) && node.is_some_and(|node| node.quiet_ms >= SHORTEST_WAIT_MS)
}

/// Adds the time to each machine for which that is all, and leaves the others untouched, with their places in `due`.
#[inline(never)]
fn pass_time<M: EcsFsm>(
    machines: &mut [StateMachine<M>],
    table: &Table<M>,
    dt_ms: u32,
    due: &mut Vec<usize>,
) {
    // By row, the time up to which `dt_ms` more is still quiet. The last entry is for every cursor
    // that is not idle.
    let mut limits = [0; 256];
    for (limit, node) in limits.iter_mut().zip(table.shape().nodes) {
        *limit = node.quiet_ms.saturating_sub(dt_ms);
    }
    for (at, machine) in machines.iter_mut().enumerate() {
        if let Storage::Small(core) = &mut machine.0
            && std::ptr::eq(core.table, table)
            && core.cursor.time_ms < limits[core.cursor.row_if_idle().min(255)]
        {
            core.cursor.time_ms += dt_ms;
        } else {
            std::hint::cold_path();
            due.push(at);
        }
    }
}
