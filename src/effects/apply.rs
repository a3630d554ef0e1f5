//! Applying the queue of effects.
//!
//! A command finds all that came before it for its entity done, and leaves nothing of its own
//! undone, wherever it is given. So one that an observer or a callback gives is applied inside the
//! turn that caused it. Past [`DEPTH`] such turns, effects go to the back of the queue instead, so
//! that an alarm may spread through any number of entities on a small stack.

use std::{
    any::Any,
    marker::PhantomData,
    mem,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::PoisonError,
};

use bevy_ecs::{
    error::ErrorContext,
    prelude::*,
    system::{SystemBuffer, SystemMeta},
    world::DeferredWorld,
};
use detent_core::{Error, Fsm, Status, host::StateLabel};
use smallvec::SmallVec;

use super::{
    attach,
    effect::{Effect, Work},
    runtime::{Runtime, Settings},
};
use crate::{
    bindings::{self, Crossing, despawn_scoped},
    events::{Announced, MachineFinished, StateEntered, StateExited, Transitioned},
    machine::StateMachine,
    mistakes::{self, warn_no_plugin},
    state_ref::StateRef,
};

const DEPTH: u32 = 32;

/// Makes a system that has it apply the queue along with its commands.
#[doc(hidden)]
pub struct Drain<M>(PhantomData<fn(M)>);

impl<M: Fsm> FromWorld for Drain<M> {
    fn from_world(_: &mut World) -> Self {
        Self(PhantomData)
    }
}

impl<M: Fsm> SystemBuffer for Drain<M> {
    fn apply(&mut self, _: &SystemMeta, world: &mut World) {
        drain::<M>(world);
    }

    fn queue(&mut self, _: &SystemMeta, mut world: DeferredWorld) {
        world.commands().queue(drain::<M>);
    }
}

pub(super) fn runtime<M: Fsm>(world: &mut World) -> &mut Runtime<M> {
    world.resource_mut::<Runtime<M>>().into_inner()
}

/// Leaves nothing waiting that a call to the entity's machine could overtake.
pub(super) fn settle<M: Fsm>(world: &mut World, entity: Entity, settings: Settings) {
    if settings.bound.is_some() {
        bindings::settle(world, entity);
    } else {
        apply_waiting::<M>(world, entity);
    }
}

/// Has the machine do something, and applies what follows.
pub(super) fn work<M: Fsm>(world: &mut World, entity: Entity, work: Work<M>) {
    (runtime::<M>(world).worker)(world, entity, work);
    drain::<M>(world);
}

/// Applies every turn that waits. From inside a turn, only those that it has caused.
pub(super) fn drain<M: Fsm>(world: &mut World) {
    let Some(own) = world.get_resource_mut::<Runtime<M>>().map(Mut::into_inner) else {
        return warn_no_plugin::<M>(world, None);
    };
    if own.queue.is_empty() {
        return;
    }
    if own.depth > 0 {
        for turn in own.queue.take_unseen() {
            let entity = runtime::<M>(world).queue.turn(turn).entity;
            apply_waiting::<M>(world, entity);
        }
        return;
    }
    put_in_order::<M>(world);
    while let Some(turn) = runtime::<M>(world).queue.first() {
        apply_turn::<M>(world, turn);
    }
    let own = runtime::<M>(world);
    own.queue.clear();
    own.feedback.forget();
}

/// Applies the turns that wait for one entity.
pub(super) fn apply_waiting<M: Fsm>(world: &mut World, entity: Entity) {
    if world
        .get_resource::<Runtime<M>>()
        .is_none_or(|own| own.queue.is_empty() || own.depth >= DEPTH)
    {
        return;
    }
    put_in_order::<M>(world);
    while let Some(turn) = runtime::<M>(world).queue.first_of(entity) {
        apply_turn::<M>(world, turn);
    }
}

fn put_in_order<M: Fsm>(world: &mut World) {
    let own = runtime::<M>(world);
    if let Some(order) = own.settings.order.filter(|_| !own.queue.is_ordered()) {
        let mut queue = mem::take(&mut own.queue);
        queue.put_in_order(world, order);
        runtime::<M>(world).queue = queue;
    }
}

fn apply_turn<M: Fsm>(world: &mut World, turn: usize) {
    let own = runtime::<M>(world);
    let (settings, entity) = (own.settings, own.queue.turn(turn).entity);
    let outer = own.feedback.listen_to(entity, own.queue.turn(turn).round);
    own.depth += 1;

    // The error handler may pass a panic on, and the app may survive even that.
    let result = catch_unwind(AssertUnwindSafe(|| {
        let begun = settings.bound.map(|index| (index, bindings::begin_turn(world)));
        let mut has_run_user_code = false;
        while let Some(effect) = take_effect::<M>(world, turn, entity) {
            has_run_user_code |= matches!(effect, Effect::Commands(_));
            let result =
                catch_unwind(AssertUnwindSafe(|| apply(world, &settings, turn, entity, effect)));
            result.unwrap_or_else(|payload| handle_panic::<M>(world, payload));
        }
        if let Some((index, begun)) = begun {
            let crossings = crossings::<M>(world, turn).into_iter();
            let states =
                crossings.map(|(Crossing::Exited(state) | Crossing::Entered(state))| state);
            let doubtful: SmallVec<[StateLabel; 4]> =
                states.filter(|state| has_run_user_code || state.tags().next().is_some()).collect();
            bindings::end_turn(world, entity, index, begun, &doubtful);
        }
    }));

    let own = runtime::<M>(world);
    own.feedback.listen_again(outer);
    own.depth -= 1;
    if own.depth == 0 && settings.bound.is_some() {
        // So that a write by the user, even with no system in between, is later than this turn's.
        world.increment_change_tick();
    }
    result.unwrap_or_else(|payload| resume_unwind(payload));
}

fn take_effect<M: Fsm>(world: &mut World, turn: usize, entity: Entity) -> Option<Effect<M>> {
    let queue = &mut runtime::<M>(world).queue;
    if !queue.next_effect(turn)?.is_for_bindings() {
        return queue.take_effect(turn);
    }
    catch_unwind(AssertUnwindSafe(|| bindings::finish(world, entity)))
        .unwrap_or_else(|payload| handle_panic::<M>(world, payload));
    runtime::<M>(world).queue.take_effect(turn)
}

fn crossings<M: Fsm>(world: &World, turn: usize) -> SmallVec<[Crossing; 4]> {
    let effects = world.resource::<Runtime<M>>().queue.effects_of(turn).iter();
    let crossings = effects.filter_map(|effect| match effect {
        Effect::Exited(state, ..) => Some(Crossing::Exited(state.label.clone())),
        Effect::Entered(state, ..) => Some(Crossing::Entered(state.label.clone())),
        _ => None,
    });
    crossings.collect()
}

fn apply<M: Fsm>(
    world: &mut World,
    settings: &Settings,
    turn: usize,
    entity: Entity,
    effect: Effect<M>,
) {
    match effect {
        Effect::Commands(mut queue) => {
            queue.apply(world);
            runtime::<M>(world).spare_queues.push(queue);
        }
        Effect::Transition(from, to, cause) => {
            _ = world.write_message(Transitioned { entity, from, to, cause });
        }
        Effect::Exited(state, to, cause) if settings.events => {
            announce(world, &state, StateExited { entity, state: state.clone(), to, cause });
        }
        Effect::EndScope(state) => {
            despawn_scoped(world, entity, M::TYPE_PATH, |name| name == state.name());
        }
        Effect::Bind if let Some(index) = settings.bound => {
            bindings::follow(world, entity, index, &crossings::<M>(world, turn));
        }
        Effect::Entered(state, from, cause) if settings.events => {
            announce(world, &state, StateEntered { entity, state: state.clone(), from, cause });
        }
        Effect::Finished(state) => {
            announce(world, &state, MachineFinished { entity, state: state.clone() });
        }
        Effect::Jumped(standing) if let Some(index) = settings.bound => {
            bindings::follow_jump(world, entity, index, *standing);
        }
        Effect::Refused(error, state) => {
            report::<M>(world, entity, state.as_ref().map(StateRef::name), &error);
        }
        Effect::Panicked(payload) => {
            resume_unwind(payload.into_inner().unwrap_or_else(PoisonError::into_inner))
        }
        Effect::MissingData(data) => {
            let what = format_args!(
                "it does not run, because the entity lacks a component of `{data}`: \
                 insert it, or make it an `Option` in the machine type's `Data`",
            );
            mistakes::warn(mistakes::who::<M>(world, entity), current::<M>(world, entity), what);
        }
        Effect::Log(line) => log::info!("{}: {line}", mistakes::who::<M>(world, entity)),
        Effect::Attach => attach::attach::<M>(world, entity, settings),
        Effect::Look => bindings::settle_for_good(world, entity),
        Effect::Watch => attach::watch::<M>(world, entity),
        Effect::Work(postponed) => {
            settle::<M>(world, entity, *settings);
            work(world, entity, postponed);
        }
        Effect::Done
        | Effect::Bind
        | Effect::Exited(..)
        | Effect::Entered(..)
        | Effect::Jumped(_) => {}
    }
}

fn announce<M: Fsm, E>(world: &mut World, state: &StateRef<M>, event: E)
where
    E: EntityEvent<Trigger<'static>: Default>,
{
    if world.get_entity(event.event_target()).is_ok() {
        world.resource_mut::<Announced<M>>().0 = Some(state.clone());
        world.trigger(event);
        world.flush();
    }
}

/// Gives a panic to the app's error handler, as Bevy does with that of a command.
fn handle_panic<M: Fsm>(world: &World, payload: Box<dyn Any + Send>) {
    let error = BevyError::panic("A state machine's callback or observer panicked", payload);
    world.fallback_error_handler()(error, ErrorContext::Command { name: M::TYPE_PATH.into() });
}

fn current<M: Fsm>(world: &World, entity: Entity) -> Option<&str> {
    world.get::<StateMachine<M>>(entity)?.current_name()
}

/// Logs a refusal, unless it is an ordinary one or has been logged before.
pub(crate) fn report<M: Fsm>(
    world: &mut World,
    entity: Entity,
    state: Option<&str>,
    error: &Error,
) {
    if runtime::<M>(world).mistakes.is_new(error) {
        let state = state.or_else(|| current::<M>(world, entity));
        mistakes::warn(mistakes::who::<M>(world, entity), state, error);
    }
}
