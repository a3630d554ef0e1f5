//! The system that updates every machine of a type: rows in blocks, groups by state, threads.

mod crowd;
mod groups;
mod turn;

use std::cell::RefCell;

use bevy_ecs::{
    entity::{Entities, EntityAllocator},
    prelude::*,
    system::{
        StaticSystemParam, SystemChangeTick, SystemParam, SystemParamItem,
        SystemParamValidationError,
    },
    world::CommandQueue,
};
use bevy_tasks::ComputeTaskPool;
use bevy_time::Time;
use detent_core::{Fsm, Status};
use smallvec::SmallVec;

use self::crowd::Crowd;
pub(crate) use self::turn::{Desk, Shared, Turn};
use crate::{
    access::{BLOCK, Blocks, EcsFsm, Frame, ParamOf, QueryOf, RowOf, Rows},
    bindings::Bindings,
    effects::{Clock, Drain, Effect, Output, Runtime},
    events::Transitioned,
    machine::StateMachine,
};

/// The fewest machines that a thread is given. Waking a thread costs about as much as updating
/// that many, so smaller crowds stay on one.
const MIN_SHARE: usize = BLOCK;

/// What one thread works with. It keeps its memory from frame to frame.
pub(crate) struct Worker<M: Fsm> {
    output: Output<M>,
    queue: CommandQueue,
    crowd: Crowd<M>,
}

impl<M: Fsm> Default for Worker<M> {
    fn default() -> Self {
        Self { output: Output::default(), queue: CommandQueue::default(), crowd: Crowd::default() }
    }
}

impl<M: EcsFsm> Worker<M> {
    fn work(
        &mut self,
        blocks: &Blocks<'_, RowOf<M>>,
        shared: &Shared<'_>,
        param: &SystemParamItem<'_, '_, ParamOf<M>>,
    ) {
        let output = RefCell::new(std::mem::take(&mut self.output));
        let mut desk = Desk::new(&output, &mut self.queue);
        while let Some(block) = blocks.next() {
            self.crowd.update(block, shared, param, &mut desk);
        }
        self.output = output.into_inner();
    }
}

/// What it takes to find a machine that lacks its callbacks' data.
#[derive(SystemParam)]
pub(crate) struct Census<'w, 's, M: Fsm> {
    all: Query<'w, 's, Entity, With<StateMachine<M>>>,
    bindings: Res<'w, Bindings>,
}

pub(crate) fn update<M: EcsFsm>(
    mut rows: Rows<RowOf<M>>,
    param: Result<StaticSystemParam<ParamOf<M>>, SystemParamValidationError>,
    mut runtime: ResMut<Runtime<M>>,
    mut workers: Local<Vec<Worker<M>>>,
    mut messages: Option<ResMut<Messages<Transitioned<M>>>>,
    (entities, allocator): (&Entities, &EntityAllocator),
    (census, time, tick): (Census<M>, Option<Res<Time>>, SystemChangeTick),
    _: Deferred<Drain<M>>,
) {
    let runtime = &mut *runtime;
    runtime.last_update = tick.this_run();
    runtime.clock = time.as_deref().map_or(Clock::default(), clock);
    if runtime.free_unused() {
        workers.clear();
    }

    let query = rows.query();
    let count = query.count();
    if !runtime.mistakes.told_of_data && count != census.all.count() {
        // A submachine may well lack its data while its state is not active.
        let is_closed =
            |entity| runtime.settings.bound.is_some_and(|it| census.bindings.is_closed(entity, it));
        if let Some(entity) =
            census.all.iter().find(|&entity| !query.contains(entity) && !is_closed(entity))
        {
            runtime.mistakes.told_of_data = true;
            runtime.push(entity, Effect::MissingData(std::any::type_name::<QueryOf<M>>()));
        }
    }
    if count == 0 {
        return;
    }
    let param = match &param {
        Ok(param) => &**param,
        Err(error) => {
            let first = census.all.iter().find(|&entity| rows.query().contains(entity));
            if let Some(entity) = first
                && let Ok((machine, _)) = rows.query().get_mut(entity)
            {
                runtime.mistakes.missing_param::<M>(entity, machine.current_name(), error);
            }
            return;
        }
    };
    if time.is_none() {
        runtime.mistakes.missing_time::<M>();
    }

    let frame = Frame { delta: runtime.clock.delta, entities, allocator };
    let shared = Shared::new(&frame, runtime);
    let pool = ComputeTaskPool::try_get().filter(|_| !runtime.settings.serial);
    let threads = pool.map_or(1, |pool| pool.thread_num().min(count / MIN_SHARE)).max(1);
    if workers.len() < threads {
        workers.resize_with(threads, Worker::default);
    }
    let (blocks, shared) = (&rows.blocks(), &shared);
    match pool {
        Some(pool) if threads > 1 => {
            pool.scope(|scope| {
                for worker in &mut workers[..threads] {
                    scope.spawn(async move { worker.work(blocks, shared, param) });
                }
            });
        }
        _ => workers[0].work(blocks, shared, param),
    }
    let mut outputs: SmallVec<[_; 16]> =
        workers.iter_mut().map(|worker| &mut worker.output).collect();
    runtime.collect_update(&mut outputs, entities, messages.as_mut());
}

/// A frame's milliseconds are a difference of truncated totals. Those add up to the total, so no
/// fraction is lost, and nothing has to be remembered.
fn clock(time: &Time) -> Clock {
    let (now, before) = (time.elapsed(), time.elapsed().saturating_sub(time.delta()));
    Clock {
        delta: time.delta(),
        dt_ms: u32::try_from(now.as_millis() - before.as_millis()).unwrap_or(u32::MAX),
        now_ms: now.as_millis() as u32,
    }
}
