//! Calls that are made at once.

use std::{
    fmt, mem,
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use bevy_ecs::{
    entity::{Entities, EntityAllocator},
    prelude::*,
    system::{
        StaticSystemParam, SystemParam, SystemParamItem, SystemParamValidationError, SystemState,
    },
};
use detent_core::{
    AsState, Error, ErrorKind, Status,
    host::{Command, Key, Posted},
};

use crate::{
    access::{EcsFsm, Frame, ParamOf, ParamRef, QueryOf},
    call::{Call, Context},
    machine::StateMachine,
    react::{self, Bindings, CallKind, Drain, InOrder, Runtime, Scopes},
    replica::Replica,
    state_ref::OwnedKey,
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
    query: Query<'w, 's, (Entity, &'static mut StateMachine<M>, QueryOf<M>), Without<Replica>>,
    replicas: Query<'w, 's, (Entity, &'static StateMachine<M>), With<Replica>>,
    param: Result<StaticSystemParam<'w, 's, ParamOf<M>>, SystemParamValidationError>,
    runtime: Option<ResMut<'w, Runtime<M>>>,
    bindings: Option<Res<'w, Bindings>>,
    scopes: Option<Res<'w, Scopes>>,
    entities: &'w Entities,
    allocator: &'w EntityAllocator,
    order: Local<'s, InOrder>,
    _drain: Deferred<'s, Drain<M>>,
}

impl<'w, 's, M: EcsFsm> Machines<'w, 's, M> {
    /// The machine of `entity`, if it has one and all the data that its callbacks need.
    pub fn get(&self, entity: Entity) -> Option<&StateMachine<M>> {
        let own = self.query.get(entity).ok().map(|(_, machine, _)| machine);
        own.or_else(|| Some(self.replicas.get(entity).ok()?.1))
    }

    /// Every machine whose entity has the data that its callbacks need.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &StateMachine<M>)> {
        self.query.iter().map(|(entity, machine, _)| (entity, machine)).chain(self.replicas.iter())
    }

    /// Goes to `state`. In a table an active state stays as it is, unlike with Bevy's
    /// `NextState::set`; a named machine re-enters it. A stopped machine starts there.
    pub fn request(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.call(entity, Command::Request(state.key())).map(drop)
    }

    /// Offers `event` to the `on` rules: those of the current state, of each ancestor, and then
    /// the any-state rules. Returns whether one took it.
    pub fn send(&mut self, entity: Entity, event: M::Event) -> Result<bool, Error> {
        self.call(entity, Command::Send(Posted::Variant(event)))
    }

    /// Offers `event` to every machine, and returns how many took it. The oldest comes first.
    pub fn broadcast(&mut self, event: M::Event) -> usize {
        let mut order = mem::take(&mut *self.order);
        order.fill(self.query.iter().map(|(entity, machine, _)| (entity, machine.birth(), 0)));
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
            self.query
                .get(entity)
                .is_ok_and(|(_, machine, _)| machine.listens() && !machine.is_waiting())
                && self.send(entity, event.clone()) == Ok(true)
        };
        entities.into_iter().filter(is_taken).count()
    }

    /// [`send`](Self::send) by name: one of a chart file's own events, or a variant with no data.
    pub fn send_named(&mut self, entity: Entity, event: &str) -> Result<bool, Error> {
        self.call(entity, Command::SendNamed(Key::Name(event)))
    }

    /// Remembers the current state and goes to `state`, which is re-entered if it is active.
    pub fn push(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.call(entity, Command::Push(state.key())).map(drop)
    }

    /// Goes back to the state that the last push left.
    pub fn pop(&mut self, entity: Entity) -> Result<(), Error> {
        self.call(entity, Command::Pop).map(drop)
    }

    /// Exits the current state and enters it again.
    pub fn restart(&mut self, entity: Entity) -> Result<(), Error> {
        self.call(entity, Command::Restart).map(drop)
    }

    /// Exits an active state, such as an ancestor, and enters it again.
    pub fn reenter(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.call(entity, Command::Reenter(state.key())).map(drop)
    }

    /// Exits the active states and leaves the machine not running.
    pub fn stop(&mut self, entity: Entity) -> Result<(), Error> {
        self.call(entity, Command::Stop).map(drop)
    }

    /// Leaves the machine not running, with no callback. One that had not started will not.
    pub fn reset(&mut self, entity: Entity) -> Result<(), Error> {
        self.call(entity, Command::Reset).map(drop)
    }

    /// Starts a machine that is not running, in its initial state.
    pub fn start(&mut self, entity: Entity) -> Result<(), Error> {
        self.call(entity, Command::StartAsPlanned).map(drop)
    }

    /// Starts a machine that is not running, in `state`.
    pub fn start_in(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.call(entity, Command::StartIn(state.key())).map(drop)
    }

    /// The `bool` is whether an event was taken.
    fn call(
        &mut self,
        entity: Entity,
        command: Command<Key<'_, M>, M::Event>,
    ) -> Result<bool, Error> {
        let runtime = self.runtime.as_mut().ok_or(ErrorKind::NoPlugin)?;
        if self.replicas.contains(entity) {
            runtime.push(entity, |world, entity| {
                react::report::<M>(world, entity, None, &ErrorKind::Replica.into());
            });
            return Err(ErrorKind::Replica.into());
        }
        let is_allowed = runtime.feedback.allows_call_to(entity);
        let mut calls = self.calls(Duration::ZERO)?;
        let mut call = calls.get(entity)?;
        if !is_allowed {
            return Err(call.refuse(ErrorKind::FeedbackLoop.into()));
        }
        let result = catch_unwind(AssertUnwindSafe(|| {
            call.run_all_queued();
            call.get_ready(&command)?;
            Ok(call.run(command)?.taken)
        }));
        result.unwrap_or_else(|payload| Err(call.after_panic(payload)))
    }

    /// The means to make calls in which `delta` passes.
    fn calls(&mut self, delta: Duration) -> Result<Calls<'_, 'w, 's, M>, Error> {
        let (Some(runtime), Some(bindings), Some(scopes)) =
            (&mut self.runtime, &self.bindings, &self.scopes)
        else {
            return Err(ErrorKind::NoPlugin.into());
        };
        let frame = Frame { delta, entities: self.entities, allocator: self.allocator };
        let context = Context {
            frame,
            clock: runtime.clock,
            settings: runtime.settings,
            scopes,
            births: None,
        };
        let param = self.param.as_deref_mut().ok();
        Ok(Calls { query: self.query.reborrow(), param, runtime, bindings, context })
    }
}

/// [`Machines`], once all that its calls share has been found.
struct Calls<'a, 'w, 's, M: EcsFsm> {
    query: Query<'a, 'a, (Entity, &'static mut StateMachine<M>, QueryOf<M>), Without<Replica>>,
    param: Option<&'a mut SystemParamItem<'w, 's, ParamOf<M>>>,
    runtime: &'a mut Runtime<M>,
    bindings: &'a Bindings,
    context: Context<'a>,
}

impl<'w, 's, M: EcsFsm> Calls<'_, 'w, 's, M> {
    /// A call to the entity's machine, after the jump that it has made, if any.
    #[inline(always)]
    fn get(&mut self, entity: Entity) -> Result<Call<'_, 'w, 's, M>, ErrorKind> {
        let query: Query<'_, '_, _, _> = self.query.reborrow();
        let (_, mut machine, item) = query.get_inner(entity).map_err(|_| ErrorKind::NoMachine)?;
        let param = self.param.as_deref_mut().ok_or(ErrorKind::MissingResource)?;
        let Runtime { births, feedback, queue, buffers, .. } = &mut *self.runtime;
        // No hook has seen a machine that was assigned in place.
        if !machine.is_synced() {
            let machine = machine.bypass_change_detection();
            births.admit(entity, machine);
            let is_closed = |index| self.bindings.is_closed(entity, index);
            if !machine.is_running() && self.context.settings.bound.is_some_and(is_closed) {
                machine.set_closed(true);
            }
        }
        let writer = queue.get().writer(entity, feedback.round());
        let param = ParamRef::Exclusive(param);
        let mut call = Call::new((machine, item), param, buffers, writer, &self.context);
        if !call.machine.is_synced() {
            call.log_jump();
        }
        Ok(call)
    }
}

/// Has a machine do something, from where the whole world is at hand.
pub(crate) fn call_in_world<M: EcsFsm>(world: &mut World, entity: Entity, kind: CallKind<M>) {
    let mut runtime = world.resource_mut::<Runtime<M>>();
    let (kept, delta) = (runtime.call_state.take(), runtime.clock.delta);
    let mut state = kept
        .and_then(|state| state.downcast().ok())
        .unwrap_or_else(|| Box::new(SystemState::<Machines<'static, 'static, M>>::new(world)));
    let mut refusal = None;
    match (state.get_mut(world), &kind) {
        (Ok(mut machines), CallKind::Command(command)) => {
            refusal = machines.call(entity, command.map(OwnedKey::key)).err();
        }
        // The rest cannot be refused: if the machine cannot run now, it does them when it can.
        (Ok(mut machines), _) => {
            if let Ok(mut calls) = machines.calls(delta)
                && let Ok(mut call) = calls.get(entity)
                && let Err(payload) = catch_unwind(AssertUnwindSafe(|| match kind {
                    CallKind::Queued => _ = call.run_queued(),
                    CallKind::Update => call.update(),
                    CallKind::Resume(resume) => _ = call.resume(resume),
                    CallKind::CatchUp | CallKind::Command(_) => _ = call.catch_up(),
                }))
            {
                call.after_panic(payload);
            }
        }
        (Err(_), _) => {}
    }
    world.resource_mut::<Runtime<M>>().call_state = Some(state);

    // The machine itself reports every other refusal, and a despawn is no mistake.
    if let Some(error) = refusal
        && matches!(error.kind(), ErrorKind::NoMachine | ErrorKind::MissingResource)
        && world.get_entity(entity).is_ok()
    {
        if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
            machine.bypass_change_detection().record_refusal(&error, None);
        }
        react::report::<M>(world, entity, None, &error);
    }
}

impl<M: EcsFsm> fmt::Debug for Machines<'_, '_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
