use std::time::Duration;

use bevy_ecs::prelude::*;
use detent_core::{
    AsState, Fsm,
    host::{Command, Posted},
};
use smallvec::SmallVec;

use crate::{
    machine::{QueuedCommand, StateMachine},
    react::{self, InOrder},
    state_ref::OwnedKey,
};

/// Commands to an entity's machine, on `EntityCommands` and `EntityWorldMut`.
///
/// They do what the methods of [`Machines`](crate::Machines) do, in order, when commands are
/// applied. Each has had all its effects before the next begins, whether a system, an observer or a
/// callback gave it. A refusal is logged once, and a command to a despawned entity does nothing. One that
/// comes during `Startup`, or before the machine's chart has loaded, waits until it can run.
///
/// A variant tells the machine type. Otherwise name it: `.send::<Guard>(Noise::Loud)`.
///
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # states! { enum Guard { Idle, Alert } }
/// # events! { enum Input { Noise } }
/// # impl Fsm for Guard { type Data = Ecs; type Event = Input; }
/// fn make_noise(In(guard): In<Entity>, mut commands: Commands) {
///     commands.entity(guard).send::<Guard>(Input::Noise); // The table's rules decide.
/// }
///
/// fn calm_down(In(guard): In<Entity>, mut commands: Commands) {
///     commands.entity(guard).request(Guard::Idle); // No rule is needed.
/// }
/// ```
pub trait MachineCommands: Sized {
    #[doc(hidden)]
    fn submit(&mut self, submit: impl FnOnce(&mut World, Entity) + Send + 'static) -> &mut Self;

    /// Goes to `state`.
    fn request<M: Fsm>(&mut self, state: impl AsState<M>) -> &mut Self {
        call::<_, M>(self, Command::Request(OwnedKey::new(state)))
    }

    /// Offers `event` to the `on` rules.
    fn send<M: Fsm>(&mut self, event: M::Event) -> &mut Self {
        call::<_, M>(self, Command::Send(Posted::Variant(event)))
    }

    /// [`send`](Self::send) by name: one of a chart file's own events, or a variant with no data.
    fn send_named<M: Fsm>(&mut self, event: &str) -> &mut Self {
        call::<_, M>(self, Command::SendNamed(OwnedKey::new(event)))
    }

    /// Remembers the current state and goes to `state`.
    fn push<M: Fsm>(&mut self, state: impl AsState<M>) -> &mut Self {
        call::<_, M>(self, Command::Push(OwnedKey::new(state)))
    }

    /// Goes back to the state that the last push left.
    fn pop<M: Fsm>(&mut self) -> &mut Self {
        call::<_, M>(self, Command::Pop)
    }

    /// Exits the current state and enters it again.
    fn restart<M: Fsm>(&mut self) -> &mut Self {
        call::<_, M>(self, Command::Restart)
    }

    /// Exits an active state, such as an ancestor, and enters it again.
    fn reenter<M: Fsm>(&mut self, state: impl AsState<M>) -> &mut Self {
        call::<_, M>(self, Command::Reenter(OwnedKey::new(state)))
    }

    /// Exits the active states and leaves the machine not running.
    fn stop<M: Fsm>(&mut self) -> &mut Self {
        call::<_, M>(self, Command::Stop)
    }

    /// Leaves the machine not running, with no callback.
    fn reset<M: Fsm>(&mut self) -> &mut Self {
        call::<_, M>(self, Command::Reset)
    }

    /// Starts a machine that is not running, in its initial state.
    fn start<M: Fsm>(&mut self) -> &mut Self {
        call::<_, M>(self, Command::StartAsPlanned)
    }

    /// Starts a machine that is not running, in `state`.
    fn start_in<M: Fsm>(&mut self, state: impl AsState<M>) -> &mut Self {
        call::<_, M>(self, Command::StartIn(OwnedKey::new(state)))
    }

    /// [`StateMachine::defer`]: goes to `state` at the start of the next update.
    fn defer<M: Fsm>(&mut self, state: impl AsState<M>) -> &mut Self {
        let state = OwnedKey::new(state);
        change::<_, M>(self, move |machine| {
            let deferred = machine.defer(state.key());
            machine.report_later(deferred);
        })
    }

    /// [`StateMachine::post`]: sends `event` at the start of the next update.
    fn post<M: Fsm>(&mut self, event: M::Event) -> &mut Self {
        change::<_, M>(self, |machine| machine.post(event))
    }

    /// [`StateMachine::pause`].
    fn pause<M: Fsm>(&mut self) -> &mut Self {
        change(self, StateMachine::<M>::pause)
    }

    /// [`StateMachine::pause_for`].
    fn pause_for<M: Fsm>(&mut self, time: Duration) -> &mut Self {
        change::<_, M>(self, move |machine| machine.pause_for(time))
    }

    /// [`StateMachine::pause_for_ticks`].
    fn pause_for_ticks<M: Fsm>(&mut self, ticks: u32) -> &mut Self {
        change::<_, M>(self, move |machine| machine.pause_for_ticks(ticks))
    }

    /// [`StateMachine::unpause`].
    fn unpause<M: Fsm>(&mut self) -> &mut Self {
        change(self, StateMachine::<M>::unpause)
    }

    /// [`StateMachine::set_speed`].
    fn set_speed<M: Fsm>(&mut self, speed: f32) -> &mut Self {
        change::<_, M>(self, move |machine| machine.set_speed(speed))
    }
}

/// Events for many machines, on `Commands` and `World`.
///
/// An entity whose machine is missing, stopped or a submachine outside its state is passed over, and that
/// is no mistake.
///
/// ```
/// # use bevy_detent::prelude::*;
/// # use bevy_ecs::prelude::*;
/// # states! { enum Guard { Idle, Alert } }
/// # events! { enum Input { Noise } }
/// # impl Fsm for Guard { type Data = Ecs; type Event = Input; }
/// fn ring_alarm(mut commands: Commands) {
///     commands.broadcast::<Guard>(Input::Noise);
/// }
/// ```
pub trait Broadcast {
    #[doc(hidden)]
    fn with_world(&mut self, command: impl FnOnce(&mut World) + Send + 'static);

    /// Offers `event` to every machine of type `M`, oldest first.
    fn broadcast<M: Fsm>(&mut self, event: M::Event) {
        self.with_world(move |world| {
            let (mut all, mut order) =
                (world.query::<(Entity, &StateMachine<M>)>(), InOrder::default());
            order.fill(all.iter(world).map(|(entity, machine)| (entity, machine.birth(), 0)));
            order.iter().for_each(|(entity, _)| react::offer::<M>(world, entity, event.clone()));
        });
    }

    /// Offers `event` to the machines of `entities`, in that order.
    fn broadcast_to<M: Fsm>(
        &mut self,
        entities: impl IntoIterator<Item = Entity>,
        event: M::Event,
    ) {
        let entities: SmallVec<[Entity; 4]> = entities.into_iter().collect();
        self.with_world(move |world| {
            entities.into_iter().for_each(|entity| react::offer::<M>(world, entity, event.clone()));
        });
    }
}

impl Broadcast for Commands<'_, '_> {
    fn with_world(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        self.queue(command);
    }
}

impl Broadcast for World {
    fn with_world(&mut self, command: impl FnOnce(&mut World) + Send + 'static) {
        command(self);
    }
}

fn change<T: MachineCommands, M: Fsm>(
    target: &mut T,
    change: impl FnOnce(&mut StateMachine<M>) + Send + 'static,
) -> &mut T {
    target.submit(move |world, entity| react::change(world, entity, change))
}

fn call<T: MachineCommands, M: Fsm>(target: &mut T, command: QueuedCommand<M>) -> &mut T {
    target.submit(move |world, entity| react::submit::<M>(world, entity, command))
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
