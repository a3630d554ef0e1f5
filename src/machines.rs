//! Calls that are made at once.

mod calls;

use std::{fmt, mem};

use bevy_ecs::{prelude::*, system::SystemParam};
use detent_core::{
    AsState, Error,
    host::{Command, Key, Posted},
};

use self::calls::Calls;
pub(crate) use self::calls::call_in_world;
use crate::{
    access::EcsFsm,
    machine::StateMachine,
    react::{Drain, InOrder},
};

/// A system parameter that moves machines at once: the transition and its whole chain are done
/// when a method returns.
///
/// The callbacks' commands, and the events, messages and state components, follow when the
/// system's commands are applied. A machine that has not started yet starts first. Refusals are
/// returned, and mistakes are also logged once.
///
/// It borrows all that `M`'s callbacks do, so it conflicts with the system's other access to those
/// components. Use a `ParamSet` then, or [`MachineCommands`](crate::MachineCommands).
///
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # states! { enum Guard { Idle, Alert } }
/// # events! { enum Input { Noise } }
/// # impl Fsm for Guard { type Data = Ecs; type Event = Input; }
/// fn make_noise(In(guard): In<Entity>, mut guards: Machines<Guard>) -> Result {
///     if guards.send(guard, Input::Noise)? {
///         println!("It heard that, and is now {:?}", guards.get(guard).unwrap().current());
///     }
///     Ok(())
/// }
/// ```
#[derive(SystemParam)]
pub struct Machines<'w, 's, M: EcsFsm> {
    calls: Calls<'w, 's, M>,
    order: Local<'s, InOrder>,
    _drain: Deferred<'s, Drain<M>>,
}

impl<M: EcsFsm> Machines<'_, '_, M> {
    /// The machine of `entity`, if it has one and all the data that its callbacks need.
    pub fn get(&self, entity: Entity) -> Option<&StateMachine<M>> {
        let own = self.calls.query.get(entity).ok().map(|(_, machine, _)| machine);
        own.or_else(|| Some(self.calls.replicas.get(entity).ok()?.1))
    }

    /// Every machine whose entity has the data that its callbacks need.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &StateMachine<M>)> {
        self.calls
            .query
            .iter()
            .map(|(entity, machine, _)| (entity, machine))
            .chain(self.calls.replicas.iter())
    }

    /// Goes to `state`. In a table an active state stays as it is, unlike with Bevy's
    /// `NextState::set`; a named machine re-enters it. A stopped machine starts there.
    pub fn request(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.calls.command(entity, Command::Request(state.key())).map(drop)
    }

    /// Offers `event` to the `on` rules: those of the current state, of each ancestor, and then
    /// the any-state rules. Returns whether one took it.
    pub fn send(&mut self, entity: Entity, event: M::Event) -> Result<bool, Error> {
        self.calls.command(entity, Command::Send(Posted::Variant(event)))
    }

    /// Offers `event` to every machine, and returns how many took it. The oldest comes first.
    pub fn broadcast(&mut self, event: M::Event) -> usize {
        let mut order = mem::take(&mut *self.order);
        order
            .fill(self.calls.query.iter().map(|(entity, machine, _)| (entity, machine.birth(), 0)));
        let taken = self.broadcast_to(order.iter().map(|(entity, _)| entity), event);
        *self.order = order;
        taken
    }

    /// Offers `event` to the machines of `entities`, and returns how many took it. An entity whose
    /// machine is missing or cannot run is passed over, and that is no mistake.
    pub fn broadcast_to(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        event: M::Event,
    ) -> usize {
        let is_taken = |&entity: &Entity| {
            self.calls
                .query
                .get(entity)
                .is_ok_and(|(_, machine, _)| machine.listens() && !machine.is_waiting())
                && self.send(entity, event.clone()) == Ok(true)
        };
        entities.into_iter().filter(is_taken).count()
    }

    /// [`send`](Self::send) by name: one of a chart file's own events, or a variant with no data.
    pub fn send_named(&mut self, entity: Entity, event: &str) -> Result<bool, Error> {
        self.calls.command(entity, Command::SendNamed(Key::Name(event)))
    }

    /// Remembers the current state and goes to `state`, which is re-entered if it is active.
    pub fn push(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.calls.command(entity, Command::Push(state.key())).map(drop)
    }

    /// Goes back to the state that the last push left.
    pub fn pop(&mut self, entity: Entity) -> Result<(), Error> {
        self.calls.command(entity, Command::Pop).map(drop)
    }

    /// Exits the current state and enters it again.
    pub fn restart(&mut self, entity: Entity) -> Result<(), Error> {
        self.calls.command(entity, Command::Restart).map(drop)
    }

    /// Exits an active state, such as an ancestor, and enters it again.
    pub fn reenter(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.calls.command(entity, Command::Reenter(state.key())).map(drop)
    }

    /// Exits the active states and leaves the machine not running.
    pub fn stop(&mut self, entity: Entity) -> Result<(), Error> {
        self.calls.command(entity, Command::Stop).map(drop)
    }

    /// Leaves the machine not running, with no callback. One that had not started will not.
    pub fn reset(&mut self, entity: Entity) -> Result<(), Error> {
        self.calls.command(entity, Command::Reset).map(drop)
    }

    /// Starts a machine that is not running, in its initial state.
    pub fn start(&mut self, entity: Entity) -> Result<(), Error> {
        self.calls.command(entity, Command::StartAsPlanned).map(drop)
    }

    /// Starts a machine that is not running, in `state`.
    pub fn start_in(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.calls.command(entity, Command::StartIn(state.key())).map(drop)
    }
}

impl<M: EcsFsm> fmt::Debug for Machines<'_, '_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
