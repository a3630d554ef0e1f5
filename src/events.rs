//! How the rest of the ECS hears of transitions.

use bevy_ecs::prelude::*;
use detent_core::{AsState, Cause, Fsm};

use crate::{StateRef, state_ref::OwnedKey};

/// Triggered on an entity for each state that its machine enters, parents included.
///
/// It needs [`FsmPlugin::with_observers`](crate::FsmPlugin::with_observers). Observers run when commands
/// are applied, after the whole chain and with the new state components in place, so the machine
/// may have moved on. To observe one state, add the condition [`for_state`].
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct StateEntered<M: Fsm> {
    /// The entity that has the machine.
    pub entity: Entity,
    /// The state entered.
    pub state: StateRef<M>,
    /// The state that the transition left. `None` on start.
    pub from: Option<StateRef<M>>,
    /// Why.
    pub cause: Cause,
}

/// Triggered on an entity for each state that its machine exits, parents included.
///
/// It needs [`FsmPlugin::with_observers`](crate::FsmPlugin::with_observers). Observers of the first exit
/// of a chain still see that state's components. To observe one state, add the condition
/// [`for_state`].
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct StateExited<M: Fsm> {
    /// The entity that has the machine.
    pub entity: Entity,
    /// The state exited.
    pub state: StateRef<M>,
    /// The state that the transition goes to. `None` on stop.
    pub to: Option<StateRef<M>>,
    /// Why.
    pub cause: Cause,
}

/// Triggered on an entity when its machine enters a final state at the top level, after that
/// state's [`StateEntered`].
///
/// It needs [`FsmPlugin::with_observers`](crate::FsmPlugin::with_observers).
#[derive(EntityEvent, Clone, Debug)]
#[non_exhaustive]
pub struct MachineFinished<M: Fsm> {
    /// The entity that has the machine.
    pub entity: Entity,
    /// The final state.
    pub state: StateRef<M>,
}

/// A message for each transition, from leaf to leaf, in the same order at any thread count.
///
/// It needs [`FsmPlugin::with_messages`](crate::FsmPlugin::with_messages).
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct Transitioned<M: Fsm> {
    /// The entity that has the machine.
    pub entity: Entity,
    /// The state left. `None` on start.
    pub from: Option<StateRef<M>>,
    /// The state entered. `None` on stop.
    pub to: Option<StateRef<M>>,
    /// Why.
    pub cause: Cause,
}

/// The state of the event that observers are being told of. Those of one type never nest.
#[derive(Resource)]
#[doc(hidden)]
pub struct Announced<M: Fsm>(pub(crate) Option<StateRef<M>>);

/// A run condition for an observer of [`StateEntered`] or [`StateExited`]: only for `state`, or for
/// the states that have it as a tag.
///
/// ```
/// # use bevy_app::App;
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # states! { enum Guard { Idle, Chase } }
/// # impl Fsm for Guard { type Data = Ecs; type Event = (); }
/// fn shout(entered: On<StateEntered<Guard>>) {
///     println!("{} gives chase", entered.entity);
/// }
///
/// App::new()
///     .add_plugins(FsmPlugin::<Guard>::default().with_observers())
///     .add_observer(shout.run_if(for_state(Guard::Chase)));
/// ```
pub fn for_state<M: Fsm>(
    state: impl AsState<M>,
) -> impl FnMut(Option<Res<Announced<M>>>) -> bool + Clone + 'static {
    is_announced(OwnedKey::new(state))
}

fn is_announced<M: Fsm>(
    state: OwnedKey<M>,
) -> impl FnMut(Option<Res<Announced<M>>>) -> bool + Clone {
    move |announced| {
        let now = announced.as_ref().and_then(|now| now.0.as_ref());
        now.is_some_and(|now| now.is(state.key()) || now.has_tag(state.key().name()))
    }
}
