//! How the rest of the ECS hears of transitions.

use bevy_ecs::prelude::*;
use detent_core::{Cause, Fsm};

use crate::state_ref::StateRef;

/// Triggered on an entity for each state that its machine enters, parents included.
///
/// Observers run when commands are applied, after the whole chain and with the new state components in place, so the machine
/// may have moved on. To observe one state, add the condition [`for_state`](crate::for_state).
///
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # states! { enum Guard { Idle, Alert } }
/// # events! { enum Input { Noise } }
/// # impl Fsm for Guard { type Data = Ecs; type Event = Input; }
/// fn shout(entered: On<StateEntered<Guard>>) {
///     println!("{} is alert, because of {}", entered.entity, entered.cause);
/// }
///
/// # let mut app = bevy_app::App::new();
/// app.add_observer(shout.run_if(for_state(Guard::Alert)));
/// ```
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
/// Observers of the first exit of a chain still see that state's components. To observe one state, add the condition
/// [`for_state`](crate::for_state).
///
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # states! { enum Guard { Idle, Alert } }
/// # events! { enum Input { Noise } }
/// # impl Fsm for Guard { type Data = Ecs; type Event = Input; }
/// # let mut app = bevy_app::App::new();
/// app.add_observer(|exited: On<StateExited<Guard>>| {
///     if exited.state == Guard::Alert {
///         println!("{} has calmed down", exited.entity);
///     }
/// });
/// ```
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
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_detent::MachineFinished;
/// # states! { enum Guard { Idle, Alert } }
/// # events! { enum Input { Noise } }
/// # impl Fsm for Guard { type Data = Ecs; type Event = Input; }
/// # let mut app = bevy_app::App::new();
/// app.add_observer(|finished: On<MachineFinished<Guard>>, mut commands: Commands| {
///     commands.entity(finished.entity).despawn();
/// });
/// ```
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
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # use bevy_app::Update;
/// # states! { enum Guard { Idle, Alert } }
/// # events! { enum Input { Noise } }
/// # impl Fsm for Guard { type Data = Ecs; type Event = Input; }
/// fn narrate(mut transitions: MessageReader<Transitioned<Guard>>) {
///     for it in transitions.read() {
///         println!("{}: {:?} -> {:?}", it.entity, it.from, it.to);
///     }
/// }
///
/// # let mut app = bevy_app::App::new();
/// app.add_systems(Update, narrate.after(FsmSystems::Update));
/// ```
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
