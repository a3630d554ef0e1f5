//! Bevy's `States`, as a mirror of a machine.

use bevy_ecs::prelude::*;
use bevy_state::state::{
    FreelyMutableState, NextState, State, StateTransition, StateTransitionSystems,
};
use detent_core::{AsState, Status};

use crate::{EcsFsm, FsmPlugin, StateMachine, state_ref::OwnedKey};

impl<M: EcsFsm> FsmPlugin<M> {
    /// Has one of Bevy's `States` follow a machine that only one entity has, such as the game's flow.
    ///
    /// Each pair is a state or tag of the machine, and what Bevy's state is to be while that is active.
    /// Of several that are active, the last in the list counts. With none, Bevy's state is left alone.
    /// It changes in the next `StateTransition`, so `OnEnter` runs before the next `Update`.
    ///
    /// The app must have that state, by `init_state` or the like.
    pub fn with_mirror<S: FreelyMutableState>(
        mut self,
        pairs: impl IntoIterator<Item = (impl AsState<M>, S)>,
    ) -> Self {
        let pairs: Vec<_> = pairs.into_iter().map(|(own, its)| (OwnedKey::new(own), its)).collect();
        self.extras.push(Box::new(move |app, _| {
            let pairs = pairs.clone();
            let mirror = move |machines: Query<&StateMachine<M>>,
                               now: Option<Res<State<S>>>,
                               mut next: ResMut<NextState<S>>| {
                let is_active = |own: &OwnedKey<M>| machines.iter().any(|it| it.is_in(own.key()));
                match pairs.iter().rev().find(|(own, _)| is_active(own)) {
                    Some((_, wanted)) if now.is_none_or(|now| now.get() != wanted) => {
                        next.set(wanted.clone());
                    }
                    Some(_) if !matches!(*next, NextState::Unchanged) => next.reset(),
                    _ => {}
                }
            };
            // If that schedule existed before `StatesPlugin` was added, Bevy would not order its sets.
            app.add_systems(bevy_app::PreStartup, move |mut schedules: ResMut<Schedules>| {
                schedules.add_systems(
                    StateTransition,
                    mirror.clone().before(StateTransitionSystems::DependentTransitions),
                );
            });
        }));
        self
    }
}
