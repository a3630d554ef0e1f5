//! What follows from a call, as values that can wait.

use std::{any::Any, sync::Mutex};

use bevy_ecs::world::CommandQueue;
use detent_core::{Cause, Error, Fsm};

use crate::{bindings::Standing, machine::Call, state_ref::StateRef};

#[derive(Default)]
pub(crate) enum Effect<M: Fsm> {
    /// It has been applied.
    #[default]
    Done,
    /// What a callback queued.
    Commands(CommandQueue),
    /// From, to and why. It becomes a message.
    Transition(Option<StateRef<M>>, Option<StateRef<M>>, Cause),
    /// The state, the leaf ahead and why.
    Exited(StateRef<M>, Option<StateRef<M>>, Cause),
    /// The state's scoped entities go.
    EndScope(StateRef<M>),
    /// The bindings follow the turn's net change.
    Bind,
    /// The state, the leaf left and why.
    Entered(StateRef<M>, Option<StateRef<M>>, Cause),
    Finished(StateRef<M>),
    /// The machine has come here by something other than a transition.
    Jumped(Box<Standing>),
    /// A refusal, and the state that was current.
    Refused(Box<Error>, Option<StateRef<M>>),
    /// A callback's panic. The lock only makes it `Sync`.
    Panicked(Mutex<Box<dyn Any + Send>>),
    /// The entity lacks a component of this query data.
    MissingData(&'static str),
    Log(String),
    /// The machine was inserted, or its chart has loaded or changed.
    Attach,
    /// The machine may have been changed in place.
    Look,
    /// The entity's `RecordTransitions` or `LogTransitions` came or went.
    Watch,
    Work(Work<M>),
}

impl<M: Fsm> Effect<M> {
    /// Whether it tells the bindings where the machine is.
    pub(super) fn is_for_bindings(&self) -> bool {
        matches!(self, Self::Bind | Self::Jumped(_))
    }
}

/// What a machine is to do, with the whole world at hand.
pub(crate) enum Work<M: Fsm> {
    Call(Call<M>),
    /// What it owes: the oldest command that came too early.
    QueuedCall,
    /// What it owes: a submachine's exit, a reload's entries, its start.
    CatchUp,
    /// This frame's update, which could not be done with the others.
    Update,
    /// The part of an update that comes after a deferred request, with its milliseconds.
    FinishUpdate(u32),
}
