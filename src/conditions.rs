//! "Is it in this state?", for run conditions and queries.

use bevy_ecs::{prelude::*, query::QueryFilter};
use detent_core::{AsState, Fsm, Status};

use crate::{StateMachine, state_ref::OwnedKey};

/// A run condition: some machine is in `state`, or in a child of it.
///
/// For a machine that only one entity has, such as a menu, this is Bevy's `in_state`.
pub fn any_in_state<M: Fsm, S: AsState<M>>(
    state: S,
) -> impl FnMut(Query<&StateMachine<M>>) -> bool + Clone + use<M, S> {
    let state = OwnedKey::new(state);
    move |machines| machines.iter().any(|machine| machine.is_in(state.key()))
}

/// A run condition: the machine of `entity` is in `state`, or in a child of it.
pub fn entity_in_state<M: Fsm, S: AsState<M>>(
    entity: Entity,
    state: S,
) -> impl FnMut(Query<&StateMachine<M>>) -> bool + Clone + use<M, S> {
    let state = OwnedKey::new(state);
    move |machines| machines.is_in(entity, state.key())
}

/// Questions to a `Query<&StateMachine<M>>`.
pub trait MachineQuery<M: Fsm> {
    /// Whether `entity` is in the query, and its machine is in `state` or in a child of it.
    fn is_in(&self, entity: Entity, state: impl AsState<M>) -> bool;

    /// How many of the machines are in `state` or in a child of it.
    fn count_in(&self, state: impl AsState<M>) -> usize;
}

impl<M: Fsm, F: QueryFilter> MachineQuery<M> for Query<'_, '_, &StateMachine<M>, F> {
    fn is_in(&self, entity: Entity, state: impl AsState<M>) -> bool {
        self.get(entity).is_ok_and(|machine| machine.is_in(state))
    }

    fn count_in(&self, state: impl AsState<M>) -> usize {
        self.iter().filter(|machine| machine.is_in(state.key())).count()
    }
}
