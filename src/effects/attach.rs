//! Following a machine that has changed by something other than a transition: it was inserted,
//! removed, restored or loaded, or its chart was.

use std::{any::TypeId, marker::PhantomData, mem};

use bevy_ecs::{
    entity_disabling::Disabled, prelude::*, system::SystemChangeTick, world::DeferredWorld,
};
use detent_core::{
    Error, Fsm, Status,
    host::{Missing, StateLabel},
};

use super::{
    apply::{Drain, apply_waiting, drain, report, runtime, work},
    calls::make_queued_call,
    effect::{Effect, Work},
    runtime::{Runtime, Settings},
    tables::missing,
};
use crate::{
    bindings::{self, Bindings, MachineType, Order, Standing},
    debug::{LogTransitions, RecordTransitions},
    machine::{Hooks, StateMachine},
};

/// The component's insert hook.
pub(crate) fn inserted<M: Fsm>(mut world: DeferredWorld, entity: Entity) {
    let (runtime, owner) = (world.resource::<Runtime<M>>(), world.entity(entity));
    let Some(machine) = owner.get::<StateMachine<M>>() else { return };
    if !machine.is_ready()
        || runtime.settings.bound.is_some()
        || runtime.tables.newer_table(machine).is_some()
        || owner.contains::<RecordTransitions>()
        || owner.contains::<LogTransitions>()
    {
        if let Some(source) = machine.copied_from() {
            let now = world.read_change_tick();
            world.resource_mut::<Bindings>().copy_record(source, entity, now);
        }
        apply_soon::<M>(&mut world, entity, Effect::Attach);
    }
}

/// The component's discard hook, for a type that has bindings.
pub(crate) fn settle_soon(mut world: DeferredWorld, entity: Entity) {
    world.commands().queue(move |world: &mut World| bindings::settle(world, entity));
}

/// Follows [`RecordTransitions`] or [`LogTransitions`], which came or went.
pub(crate) fn watch_soon<M: Fsm>(mut world: DeferredWorld, entity: Entity) {
    world.resource_mut::<Hooks<M>>().sees_all = true;
    if world.get::<StateMachine<M>>(entity).is_some() {
        apply_soon::<M>(&mut world, entity, Effect::Watch);
    }
}

fn apply_soon<M: Fsm>(world: &mut DeferredWorld, entity: Entity, effect: Effect<M>) {
    world.resource_mut::<Runtime<M>>().push(entity, effect);
    world.commands().queue(drain::<M>);
}

/// Finds the watched machines that may have been replaced in place, and so have lost their recorder.
pub(crate) fn find_watched<M: Fsm>(
    mut runtime: ResMut<Runtime<M>>,
    mut hooks: ResMut<Hooks<M>>,
    watched: Query<
        Entity,
        (Changed<StateMachine<M>>, Or<(With<RecordTransitions>, With<LogTransitions>)>),
    >,
    _: Deferred<Drain<M>>,
) {
    for entity in &watched {
        hooks.sees_all = true;
        runtime.push(entity, Effect::Watch);
    }
}

/// Finds the machines that were changed in place, which no hook sees.
pub(crate) fn find_changed<M: Fsm>(
    mut runtime: ResMut<Runtime<M>>,
    changed: Query<(Entity, Ref<StateMachine<M>>), (Changed<StateMachine<M>>, Allow<Disabled>)>,
    tick: SystemChangeTick,
    _: Deferred<Drain<M>>,
) {
    let last_look = mem::replace(&mut runtime.last_look, tick.this_run());
    for (entity, machine) in &changed {
        let at = machine.last_changed();
        if at != runtime.last_update && at.is_newer_than(last_look, tick.this_run()) {
            runtime.push(entity, Effect::Look);
        }
    }
}

/// Makes a machine ready to run: gives it its recorder, its table and its seed, and has the bindings
/// follow it.
pub(super) fn attach<M: Fsm>(world: &mut World, entity: Entity, settings: &Settings) {
    watch::<M>(world, entity);
    if let Err(error) = find_table::<M>(world, entity) {
        report::<M>(world, entity, None, &error);
    }
    seed::<M>(world, entity);
    if settings.bound.is_some() {
        bindings::settle(world, entity);
    }
    let Some(machine) = world.get::<StateMachine<M>>(entity) else { return };
    let (is_entering, calls) = (machine.0.is_entering(), machine.queued_calls());
    if runtime::<M>(world).is_open {
        if is_entering {
            work::<M>(world, entity, Work::CatchUp);
        }
        (0..calls).for_each(|_| make_queued_call::<M>(world, entity));
    }
}

/// Changes the entity's machine, if it has one, and does not mark it changed.
fn quietly<M: Fsm, R>(
    world: &mut World,
    entity: Entity,
    change: impl FnOnce(&mut StateMachine<M>) -> R,
) -> Option<R> {
    Some(change(world.get_mut::<StateMachine<M>>(entity)?.bypass_change_detection()))
}

/// Turns the machine's recorder and log on or off, as the entity's components say.
pub(super) fn watch<M: Fsm>(world: &mut World, entity: Entity) {
    let capacity =
        world.get::<RecordTransitions>(entity).map(|record| usize::from(record.capacity));
    let logs = world.get::<LogTransitions>(entity).is_some();
    let now_ms = runtime::<M>(world).clock.now_ms;
    quietly::<M, _>(world, entity, |machine| {
        machine.set_logs(logs);
        machine.0.set_recorder(capacity);
        machine.0.set_recorder_time(now_ms);
    });
}

/// A machine that waits for its chart takes its seed now, since when that loads differs from run to run.
fn seed<M: Fsm>(world: &mut World, entity: Entity) {
    let needs_seed = |machine: &StateMachine<M>| {
        machine.waiting().map_or(machine.0.lacks_seed(), |waiting| waiting.default_seed.is_none())
    };
    if world.get(entity).is_some_and(needs_seed) {
        let seed = runtime::<M>(world).next_seed();
        quietly::<M, _>(world, entity, |machine| {
            if machine.change_waiting(|waiting| waiting.default_seed = Some(seed)).is_none() {
                machine.0.set_seed(seed);
            }
        });
    }
}

/// Gives the entity's machine the table that it waits for, or the newer form of its chart.
fn find_table<M: Fsm>(world: &mut World, entity: Entity) -> Result<(), Error> {
    let Some(machine) = world.get::<StateMachine<M>>(entity) else { return Ok(()) };
    let tables = &world.resource::<Runtime<M>>().tables;
    if let Some(table) = tables.newer_table(machine) {
        let reload = |machine: &mut StateMachine<M>| {
            machine.rebind(StateMachine::new(table), Missing::Reload)
        };
        return quietly(world, entity, reload).unwrap_or(Ok(()));
    } else if !machine.is_waiting() {
        return Ok(());
    }

    let (name, fallback, find_chart) =
        (machine.table_name().to_owned(), tables.fallback(), tables.find_chart);
    quietly::<M, _>(world, entity, |machine| {
        machine.change_waiting(|waiting| waiting.is_seen = true)
    });
    let template = match find_chart.and_then(|find| find(world, entity, &name)) {
        Some(Some(table)) => StateMachine::new(table),
        Some(None) => return Ok(()),
        None => runtime::<M>(world).tables.template(&name)?,
    };
    let machine = world.get_mut::<StateMachine<M>>(entity);
    machine.map_or(Ok(()), |mut machine| machine.rebind(template, missing(fallback.as_ref())))
}

/// Machine type `M`, as the bindings see it.
pub(crate) struct Of<M>(PhantomData<fn(M)>);

impl<M: Fsm> Of<M> {
    pub(crate) const TYPE: &'static dyn MachineType = &Self(PhantomData);
}

impl<M: Fsm> MachineType for Of<M> {
    fn id(&self) -> TypeId {
        TypeId::of::<M>()
    }

    fn path(&self) -> &'static str {
        M::TYPE_PATH
    }

    fn has_scoped_entities(&self, world: &World) -> bool {
        world.get_resource::<Runtime<M>>().is_some_and(|runtime| runtime.settings.scoped)
    }

    fn apply_waiting(&self, world: &mut World, entity: Entity) {
        apply_waiting::<M>(world, entity);
    }

    fn take_jump(&self, world: &mut World, entity: Entity) -> Option<Standing> {
        if world.get::<StateMachine<M>>(entity).is_some_and(|machine| machine.is_settled_on(entity))
        {
            return None;
        }
        let runtime = world.get_resource_mut::<Runtime<M>>()?.into_inner();
        let last_update = runtime.last_update;
        if runtime.queue.has_transitions_of(entity) {
            // They came first, and are under way or too deep in the queue to apply now.
            runtime.push(entity, Effect::Look);
            return None;
        }
        let standing = quietly::<M, _>(world, entity, |machine| {
            machine.settle_on(entity);
            Standing::of(machine, last_update)
        });
        Some(standing.unwrap_or(Standing::absent(last_update)))
    }

    fn clock(&self, world: &World, entity: Entity, state: &StateLabel) -> u32 {
        world
            .get::<StateMachine<M>>(entity)
            .and_then(|machine| machine.time_in_ms(state.name()))
            .unwrap_or(0)
    }

    fn is_paused(&self, world: &World, entity: Entity) -> bool {
        world.get::<StateMachine<M>>(entity).is_some_and(StateMachine::is_held_still)
    }

    fn inherit_pause(&self, world: &mut World, entity: Entity, is_paused: bool) -> bool {
        quietly::<M, _>(world, entity, |machine| machine.inherit_pause(is_paused)) == Some(true)
    }

    fn obey(&self, world: &mut World, entity: Entity, order: Order) {
        let Some(mut submachine) = world.get_mut::<StateMachine<M>>(entity) else { return };
        let machine = submachine.bypass_change_detection();
        match order {
            Order::Stop => machine.close_and_owe_exit(),
            Order::Start | Order::Resume => machine.set_closed(false),
            Order::Reset | Order::Hold => machine.set_closed(true),
            Order::RunFreely if machine.is_submachine() => machine.set_closed(false),
            Order::RunFreely => {}
        }
        if matches!(order, Order::Start | Order::Stop | Order::Reset) && machine.rewind() {
            machine.unsettle();
            submachine.set_changed();
            bindings::settle(world, entity);
        }
        if matches!(order, Order::Start | Order::Stop) && world.contains_resource::<Runtime<M>>() {
            work::<M>(world, entity, Work::CatchUp);
        }
    }
}
