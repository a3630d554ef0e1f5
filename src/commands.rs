use bevy_ecs::prelude::*;
use detent_core::{AsState, Fsm};

use crate::{effects, machine::Call, state_ref::OwnedKey};

/// Commands to an entity's machine, on `EntityCommands` and `EntityWorldMut`.
///
/// They do what the methods of [`Machines`](crate::Machines) do, in order, when commands are
/// applied. Each has had all its effects before the next begins, whether a system, an observer or a
/// callback gave it. A refusal is logged once, and a command to a despawned entity does nothing. One that
/// comes during `Startup`, or before the machine's chart has loaded, waits until it can run.
///
/// A variant tells the machine type. Otherwise name it: `.send::<Guard>(Noise::Loud)`.
pub trait MachineCommands: Sized {
    #[doc(hidden)]
    fn submit(&mut self, submit: impl FnOnce(&mut World, Entity) + Send + 'static) -> &mut Self;

    /// Goes to `state`.
    fn request<M: Fsm>(&mut self, state: impl AsState<M>) -> &mut Self {
        call(self, Call::<M>::Request(OwnedKey::new(state)))
    }

    /// Offers `event` to the `on` rules.
    fn send<M: Fsm>(&mut self, event: M::Event) -> &mut Self {
        call(self, Call::<M>::Send(event))
    }

    /// [`send`](Self::send) by name: one of a chart file's own events, or a variant with no data.
    fn send_named<M: Fsm>(&mut self, event: &str) -> &mut Self {
        call(self, Call::<M>::SendNamed(event.into()))
    }

    /// Remembers the current state and goes to `state`.
    fn push<M: Fsm>(&mut self, state: impl AsState<M>) -> &mut Self {
        call(self, Call::<M>::Push(OwnedKey::new(state)))
    }

    /// Goes back to the state that the last push left.
    fn pop<M: Fsm>(&mut self) -> &mut Self {
        call(self, Call::<M>::Pop)
    }

    /// Exits the current state and enters it again.
    fn restart<M: Fsm>(&mut self) -> &mut Self {
        call(self, Call::<M>::Restart)
    }

    /// Exits an active state, such as an ancestor, and enters it again.
    fn reenter<M: Fsm>(&mut self, state: impl AsState<M>) -> &mut Self {
        call(self, Call::<M>::Reenter(OwnedKey::new(state)))
    }

    /// Exits the active states and leaves the machine not running.
    fn stop<M: Fsm>(&mut self) -> &mut Self {
        call(self, Call::<M>::Stop)
    }

    /// Leaves the machine not running, with no callback.
    fn reset<M: Fsm>(&mut self) -> &mut Self {
        call(self, Call::<M>::Reset)
    }

    /// Starts a machine that is not running, in its initial state.
    fn start<M: Fsm>(&mut self) -> &mut Self {
        call(self, Call::<M>::Start(None))
    }

    /// Starts a machine that is not running, in `state`.
    fn start_in<M: Fsm>(&mut self, state: impl AsState<M>) -> &mut Self {
        call(self, Call::<M>::Start(Some(OwnedKey::new(state))))
    }
}

fn call<T: MachineCommands, M: Fsm>(target: &mut T, call: Call<M>) -> &mut T {
    target.submit(move |world, entity| effects::submit(world, entity, call))
}

impl MachineCommands for EntityCommands<'_> {
    fn submit(&mut self, submit: impl FnOnce(&mut World, Entity) + Send + 'static) -> &mut Self {
        let entity = self.id();
        self.commands().queue(move |world: &mut World| submit(world, entity));
        self
    }
}

impl MachineCommands for EntityWorldMut<'_> {
    fn submit(&mut self, submit: impl FnOnce(&mut World, Entity) + Send + 'static) -> &mut Self {
        let entity = self.id();
        self.world_scope(|world| submit(world, entity));
        self
    }
}
