//! The system that updates every machine of a type: rows in blocks, groups by state, threads.

mod crowd;
mod groups;
mod named;
mod routes;
mod serial;
mod worker;

use bevy_ecs::{
    entity::{Entities, EntityAllocator},
    prelude::*,
    system::{StaticSystemParam, SystemChangeTick, SystemParamValidationError},
};
use bevy_tasks::ComputeTaskPool;
use bevy_time::Time;
use detent_core::Status;

use self::worker::Worker;
use crate::{
    access::{Bridge, EcsFsm, Frame, ParamOf, QueryOf, RowOf, Rows},
    call::Context,
    machine::StateMachine,
    mistakes,
    react::{Bindings, Clock, Drain, Runtime, Scopes},
    replica::Replica,
};

/// The fewest machines that a thread is given. Waking a thread costs about as much as updating
/// that many, so smaller crowds stay on one.
const MIN_SHARE: usize = 1024;
/// The rows of a block. So many machines and their data fit in a core's own cache.
const BLOCK: usize = 2048;
/// A group pays for each block that it is in, so blocks grow to give each this many rows, up to a limit.
const ROWS_PER_GROUP: usize = 128;
const LARGEST_BLOCK: usize = u16::MAX as usize;

pub(crate) fn update<M: EcsFsm>(
    mut rows: Rows<RowOf<M>>,
    param: Result<StaticSystemParam<ParamOf<M>>, SystemParamValidationError>,
    mut runtime: ResMut<Runtime<M>>,
    mut workers: Local<Vec<Worker<M>>>,
    (entities, allocator): (&Entities, &EntityAllocator),
    (all, bindings, scopes): (
        Query<Entity, (With<StateMachine<M>>, Without<Replica>)>,
        Res<Bindings>,
        Res<Scopes>,
    ),
    (time, tick): (Option<Res<Time>>, SystemChangeTick),
    (mut commands, _): (Commands, Deferred<Drain<M>>),
) {
    let runtime = &mut *runtime;
    runtime.last_update = tick.this_run();
    runtime.clock = time.as_deref().map_or(Clock::default(), |time| {
        let (delta, now_ms) = (time.delta(), time.elapsed().as_millis() as u32);
        Clock { delta, frame: delta.into(), now_ms }
    });
    if runtime.free_unused() {
        workers.clear();
    }

    workers.iter_mut().for_each(|worker| worker.groups.forget_freed());
    let query = rows.query();
    let count = query.count();
    if !runtime.mistakes.told_of_data && count != all.count() {
        // A submachine may well lack its data while its state is not active.
        let is_closed =
            |entity| runtime.settings.bound.is_some_and(|it| bindings.is_closed(entity, it));
        if let Some(entity) =
            all.iter().find(|&entity| !query.contains(entity) && !is_closed(entity))
        {
            runtime.mistakes.told_of_data = true;
            runtime.push(entity, warn_of_missing_data::<M>);
        }
    }
    if count == 0 {
        return;
    }
    let param = match &param {
        Ok(param) => &**param,
        Err(error) => {
            if let Some(entity) = all.iter().find(|&entity| rows.query().contains(entity))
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
    if !runtime.unchecked_names.is_empty()
        && !rows.query().iter().any(|(machine, _)| machine.is_waiting())
    {
        runtime.unchecked_names.drain(..).for_each(|name| crate::names::check_bound::<M>(&name));
    }
    if M::Data::WRITES {
        return commands.queue(serial::update::<M>);
    }

    let Runtime { clock, settings, .. } = *runtime;
    let frame = Frame { delta: clock.delta, entities, allocator };
    let context =
        &Context { frame, clock, settings, scopes: &scopes, births: Some(&runtime.births) };
    let pool = ComputeTaskPool::try_get().filter(|_| !settings.serial);
    let threads = pool.map_or(1, |pool| pool.thread_num().min(count / MIN_SHARE)).max(1);
    if workers.len() < threads {
        workers.resize_with(threads, Worker::default);
    }
    let block = (workers[0].groups.all.len() * ROWS_PER_GROUP).clamp(BLOCK, LARGEST_BLOCK);
    let blocks = &rows.blocks(block.min(count.div_ceil(threads)) as u16);
    let work = |worker: &mut Worker<M>| {
        while let Some(block) = blocks.next() {
            worker.update(block, param, context);
        }
    };
    match pool {
        Some(pool) if threads > 1 => {
            pool.scope(|scope| {
                for worker in &mut workers[..threads] {
                    scope.spawn(async move { work(worker) });
                }
            });
        }
        _ => work(&mut workers[0]),
    }
    for worker in &mut workers[..threads] {
        runtime.queue.get().add_update(worker.log.get_mut());
    }
}

fn warn_of_missing_data<M: EcsFsm>(world: &mut World, entity: Entity) {
    let state = world.get::<StateMachine<M>>(entity).and_then(Status::current_name);
    let what = format_args!(
        "it does not run, because the entity lacks a component of `{}`: \
         insert it, or make it an `Option` in the machine type's `Data`",
        std::any::type_name::<QueryOf<M>>(),
    );
    mistakes::warn(mistakes::who::<M>(world, entity), state, what);
}
