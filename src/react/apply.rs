//! Applying the log.
//!
//! A command finds all that came before it for its entity done, and leaves nothing of its own
//! undone, wherever it is given. So one that an observer or a callback gives is applied inside the
//! call that caused it. Past [`DEPTH`] such calls, entries wait for their turn instead, so that an
//! alarm may spread through any number of entities on a small stack.

use std::{
    any::Any,
    marker::PhantomData,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use bevy_ecs::{
    error::ErrorContext,
    prelude::*,
    system::{SystemBuffer, SystemMeta},
    world::DeferredWorld,
};
use detent_core::{Error, Fsm, Status};

use super::{
    bindings::{self, Bindings},
    messages::announce,
    observers::{Observed, trigger},
    queue::Wanted,
    reactions::Reaction,
    registry::{Registry, TypeIndex},
    runtime::{Runtime, runtime},
    scoped::{self, Scopes},
};
use crate::{
    events::{MachineFinished, StateEntered, StateExited},
    machine::StateMachine,
    mistakes::{self, warn_no_plugin},
    state_ref::StateRef,
};

const DEPTH: u32 = 32;

/// Makes a system that has it apply the log along with its commands.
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

/// Who reads a machine type's transitions one by one.
struct Readers {
    observers: Observed,
    /// It stays up to date, since an observer may scope the first entity.
    has_scopes: Arc<AtomicBool>,
    bindings: Option<(TypeIndex, Arc<Registry>)>,
}

impl Readers {
    fn of<M: Fsm>(world: &World) -> Self {
        let bound = world.resource::<Runtime<M>>().settings.bound;
        Self {
            observers: Observed::of::<M>(world),
            has_scopes: world.resource::<Scopes>().has_any.clone(),
            bindings: bound.map(|index| (index, world.resource::<Bindings>().registry.clone())),
        }
    }

    fn any(&self) -> bool {
        self.observers.any() || self.has_scopes.load(Ordering::Relaxed) || self.bindings.is_some()
    }
}

/// Whether a transition may come to more than its message.
pub(crate) fn is_listened_to<M: Fsm>(world: &World) -> bool {
    Readers::of::<M>(world).any()
}

/// Applies every call that waits. From inside a call, only those that it has caused.
pub(crate) fn drain<M: Fsm>(world: &mut World) {
    let Some(own) = world.get_resource_mut::<Runtime<M>>().map(Mut::into_inner) else {
        return warn_no_plugin::<M>(world, None);
    };
    if own.queue.get().is_empty() {
        return;
    }
    let (depth, has_work) = (own.depth, own.queue.get().log.get_mut().has_work);
    announce::<M>(world);
    if depth > 0 {
        for position in runtime::<M>(world).queue.get().take_unseen() {
            let entity = runtime::<M>(world).queue.get().entry(position).entity;
            apply_waiting::<M>(world, entity);
        }
        return;
    }
    let mut readers = Readers::of::<M>(world);
    while (has_work || readers.any()) && apply_calls::<M>(world, None, &readers) {
        readers = Readers::of::<M>(world);
    }
    let own = runtime::<M>(world);
    own.queue.get().clear();
    own.feedback.forget();
    if readers.bindings.is_some() {
        // So that a write by the user, even with no system in between, is later than these.
        world.increment_change_tick();
    }
}

/// Applies the calls that wait for one entity.
pub(super) fn apply_waiting<M: Fsm>(world: &mut World, entity: Entity) {
    let Some(own) = world.get_resource_mut::<Runtime<M>>().map(Mut::into_inner) else { return };
    if !own.queue.get().is_empty() && own.depth < DEPTH {
        while apply_calls::<M>(world, Some(entity), &Readers::of::<M>(world)) {}
    }
}

/// Applies the entity's calls, or all. It stops early, and returns true, after one whose commands or
/// observers may have added readers.
fn apply_calls<M: Fsm>(world: &mut World, of: Option<Entity>, readers: &Readers) -> bool {
    let bindings = readers.bindings.as_ref().map(|(index, registry)| registry.get(*index));
    let scopes = readers.has_scopes.load(Ordering::Relaxed);
    let wanted = Wanted { observers: readers.observers.any(), scopes, bindings };
    let mut own = runtime::<M>(world);
    loop {
        if own.queue.get().has_news() {
            announce::<M>(world);
            own = runtime::<M>(world);
        }
        let Some((entity, round, has_commands)) = own.queue.get().begin(of, wanted) else {
            return false;
        };
        let outer = own.feedback.enter(entity, round);
        own.depth += 1;
        let mut result = Ok(());
        while result.is_ok()
            && let Some(reaction) = own.queue.get().take_reaction(entity)
        {
            if let Reaction::Exited(state, _)
            | Reaction::Entered(state, _)
            | Reaction::Finished(state) = reaction
            {
                own.triggered_for = Some(state.clone());
            }
            let reaction = reaction.take();
            if let Err(payload) =
                catch_unwind(AssertUnwindSafe(|| apply::<M>(world, entity, reaction, readers)))
            {
                // The error handler may pass a panic on, and the app may survive even that.
                result = catch_unwind(AssertUnwindSafe(|| handle_panic::<M>(world, payload)));
            }
            own = runtime::<M>(world);
        }
        own.feedback.leave(outer);
        own.depth -= 1;
        result.unwrap_or_else(|payload| resume_unwind(payload));
        if has_commands || readers.has_scopes.load(Ordering::Relaxed) != wanted.scopes {
            return true;
        }
    }
}

#[inline(always)]
fn apply<M: Fsm>(world: &mut World, entity: Entity, reaction: Reaction, readers: &Readers) {
    let path = M::TYPE_PATH;
    match (reaction, &readers.bindings) {
        (Reaction::Commands(Some(mut queue)), _) => {
            queue.apply(world);
            runtime::<M>(world).queue.get().log.get_mut().spare_queues.push(queue);
        }
        (Reaction::Job(Some(job)), _) => job.apply(world, entity),
        (Reaction::Exited(state, change), _) => {
            let (to, cause) = (StateRef::at(&state, change.to), change.cause);
            trigger(
                world,
                readers.observers.exits,
                StateExited::<M> { entity, state: StateRef::of(state), to, cause },
            );
        }
        (Reaction::Entered(state, change), _) => {
            let (from, cause) = (StateRef::at(&state, change.from), change.cause);
            trigger(
                world,
                readers.observers.enters,
                StateEntered::<M> { entity, state: StateRef::of(state), from, cause },
            );
        }
        (Reaction::Finished(state), _) => {
            trigger(
                world,
                readers.observers.ends,
                MachineFinished::<M> { entity, state: StateRef::of(state) },
            );
        }
        (Reaction::EndScope(state), _) => {
            scoped::despawn(world, entity, path, |it| state.is_called(it));
        }
        (Reaction::EndTag(state, at), _) => {
            scoped::despawn(world, entity, path, |it| state.tags().nth(at) == Some(it));
        }
        (Reaction::Bind(change), Some((index, registry))) => {
            bindings::follow(world, entity, registry, *index, change);
        }
        (Reaction::RemoveStrays(crossed), Some((_, registry))) => {
            bindings::remove_strays(world, entity, registry, &crossed);
        }
        (Reaction::Jumped(Some(jump)), Some((index, registry)))
            if world.entities().contains_spawned(entity) =>
        {
            bindings::follow_jumps(world, entity, registry, Some((*index, *jump)), false);
        }
        (Reaction::Jumped(Some(jump)), _) => scoped::despawn_inactive(world, entity, path, &jump),
        (Reaction::Bind(_) | Reaction::RemoveStrays(_), None)
        | (Reaction::Commands(None) | Reaction::Job(None) | Reaction::Jumped(None), _) => {}
    }
}

/// Gives a panic to the app's error handler, as Bevy does with that of a command.
fn handle_panic<M: Fsm>(world: &World, payload: Box<dyn Any + Send>) {
    let error = BevyError::panic("A state machine's callback or observer panicked", payload);
    world.fallback_error_handler()(error, ErrorContext::Command { name: M::TYPE_PATH.into() });
}

/// Logs a refusal, unless it is an ordinary one or has been logged before. It was made in `state`, or
/// else in the current one.
pub(crate) fn report<M: Fsm>(
    world: &mut World,
    entity: Entity,
    state: Option<&str>,
    error: &Error,
) {
    if runtime::<M>(world).mistakes.is_new(error) {
        let state = state.or_else(|| world.get::<StateMachine<M>>(entity)?.current_name());
        mistakes::warn(mistakes::who::<M>(world, entity), state, error);
    }
}
