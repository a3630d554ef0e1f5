//! The system that updates every machine of a type.

mod batch;
mod dormant;
mod listener;
mod places;
mod sink;
mod turn;

use bevy_ecs::{batching::BatchingStrategy, prelude::*, system::SystemChangeTick};
use bevy_tasks::ComputeTaskPool;
use bevy_time::Time;
use detent_core::Status;

use self::batch::Batch;
pub(crate) use self::{
    listener::Wanted,
    sink::Sinks,
    turn::{Shared, Turn},
};
use crate::{EcsFsm, Machines, StateMachine, Transitioned, access::Frame};

/// The fewest machines that a thread is given. Waking a thread costs about as much as updating
/// that many, so smaller crowds stay on one.
const MIN_BATCH: usize = 1024;

/// More than one, so that a thread that wakes late leaves its share to the others.
const BATCHES_PER_THREAD: usize = 4;

pub(crate) fn update<M: EcsFsm>(
    mut machines: Machines<M>,
    all: Query<Entity, With<StateMachine<M>>>,
    mut messages: Option<ResMut<Messages<Transitioned<M>>>>,
    time: Option<Res<Time>>,
    tick: SystemChangeTick,
) {
    let Machines { query, param, runtime: Some(runtime), entities, allocator, .. } = &mut machines
    else {
        return;
    };
    let runtime = &mut **runtime;
    runtime.last_update = tick.this_run();
    runtime.free_unused();
    let count = query.count();
    if count != all.count() {
        runtime.missing_data(|| all.iter().find(|&entity| !query.contains(entity)));
    }
    let Some((first, machine, _)) = query.iter().next() else { return };
    let param = match param {
        Ok(param) => &**param,
        Err(error) => {
            return runtime.mistakes.missing_param::<M>(first, machine.current_name(), error);
        }
    };
    let time = time.as_deref().copied().unwrap_or_else(|| {
        runtime.mistakes.missing_time::<M>();
        Time::default()
    });

    let frame = Frame { delta: time.delta(), dt_ms: whole_ms(&time), entities, allocator };
    let shared = Shared { frame: &frame, param, wanted: runtime.settings.wanted() };
    let batch = || Batch::new(&shared, &runtime.sinks);
    let threads = ComputeTaskPool::try_get().map_or(1, |pool| pool.thread_num());
    if dormant::update(query, count, &shared, &runtime.sinks) {
        // That was all.
    } else if runtime.settings.serial || threads == 1 || count < 2 * MIN_BATCH {
        batch().add_all(query.iter_mut());
    } else {
        let batches = BatchingStrategy::new()
            .min_batch_size(MIN_BATCH)
            .batches_per_thread(BATCHES_PER_THREAD);
        query.par_iter_mut().batching_strategy(batches).for_each_init(batch, Batch::add);
    }
    runtime.collect(entities, messages.as_mut());
}

/// The milliseconds of this frame. Differences of truncated totals add up to the total, so no
/// fraction is lost, and nothing has to be remembered.
fn whole_ms(time: &Time) -> u32 {
    let (now, before) = (time.elapsed(), time.elapsed().saturating_sub(time.delta()));
    u32::try_from(now.as_millis() - before.as_millis()).unwrap_or(u32::MAX)
}
