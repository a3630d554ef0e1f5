use std::{cell::RefCell, fmt, mem, time::Duration};

use bevy_ecs::{
    entity::{Entities, EntityAllocator},
    prelude::*,
    system::{StaticSystemParam, SystemParam, SystemParamValidationError, SystemState},
};
use detent_core::{AsState, Error, ErrorKind, Status};

use crate::{
    access::{EcsFsm, Frame, Lent, ParamOf, QueryOf},
    bindings::Bindings,
    effects::{Drain, Runtime, Work, report},
    machine::{CallNow, CallWith, StateMachine},
    update::{Desk, Shared, Turn},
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
#[derive(SystemParam)]
pub struct Machines<'w, 's, M: EcsFsm> {
    query: Query<'w, 's, (Entity, &'static mut StateMachine<M>, QueryOf<M>)>,
    param: Result<StaticSystemParam<'w, 's, ParamOf<M>>, SystemParamValidationError>,
    runtime: Option<ResMut<'w, Runtime<M>>>,
    bindings: Option<Res<'w, Bindings>>,
    entities: &'w Entities,
    allocator: &'w EntityAllocator,
    scratch: Local<'s, Vec<Entity>>,
    _drain: Deferred<'s, Drain<M>>,
}

impl<M: EcsFsm> Machines<'_, '_, M> {
    /// The machine of `entity`, if it has one and all the data that its callbacks need.
    pub fn get(&self, entity: Entity) -> Option<&StateMachine<M>> {
        self.query.get(entity).ok().map(|(_, machine, _)| machine)
    }

    /// Every machine whose entity has the data that its callbacks need.
    pub fn iter(&self) -> impl Iterator<Item = (Entity, &StateMachine<M>)> {
        self.query.iter().map(|(entity, machine, _)| (entity, machine))
    }

    /// Goes to `state`. In a table an active state stays as it is, unlike with Bevy's
    /// `NextState::set`; a named machine re-enters it. A stopped machine starts there.
    pub fn request(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.call(entity, CallWith::Request(state.key())).map(drop)
    }

    /// Offers `event` to the `on` rules: those of the current state, of each ancestor, and then
    /// the any-state rules. Returns whether one took it.
    pub fn send(&mut self, entity: Entity, event: M::Event) -> Result<bool, Error> {
        self.call(entity, CallWith::Send(event))
    }

    /// Offers `event` to every machine, and returns how many took it. They come in the order in which
    /// Bevy stores them.
    pub fn broadcast(&mut self, event: M::Event) -> usize {
        let mut entities = mem::take(&mut *self.scratch);
        entities.extend(self.query.iter().map(|(entity, ..)| entity));
        let taken = self.broadcast_to(entities.drain(..), event);
        *self.scratch = entities;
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
            self.get(entity).is_some_and(|machine| machine.listens() && !machine.is_waiting())
                && self.send(entity, event.clone()) == Ok(true)
        };
        entities.into_iter().filter(is_taken).count()
    }

    /// [`send`](Self::send) by name: one of a chart file's own events, or a variant with no data.
    pub fn send_named(&mut self, entity: Entity, event: &str) -> Result<bool, Error> {
        self.call(entity, CallWith::SendNamed(event))
    }

    /// Remembers the current state and goes to `state`, which is re-entered if it is active.
    pub fn push(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.call(entity, CallWith::Push(state.key())).map(drop)
    }

    /// Goes back to the state that the last push left.
    pub fn pop(&mut self, entity: Entity) -> Result<(), Error> {
        self.call(entity, CallWith::Pop).map(drop)
    }

    /// Exits the current state and enters it again.
    pub fn restart(&mut self, entity: Entity) -> Result<(), Error> {
        self.call(entity, CallWith::Restart).map(drop)
    }

    /// Exits an active state, such as an ancestor, and enters it again.
    pub fn reenter(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.call(entity, CallWith::Reenter(state.key())).map(drop)
    }

    /// Exits the active states and leaves the machine not running.
    pub fn stop(&mut self, entity: Entity) -> Result<(), Error> {
        self.call(entity, CallWith::Stop).map(drop)
    }

    /// Leaves the machine not running, with no callback. One that had not started will not.
    pub fn reset(&mut self, entity: Entity) -> Result<(), Error> {
        self.call(entity, CallWith::Reset).map(drop)
    }

    /// Starts a machine that is not running, in its initial state.
    pub fn start(&mut self, entity: Entity) -> Result<(), Error> {
        self.call(entity, CallWith::Start(None)).map(drop)
    }

    /// Starts a machine that is not running, in `state`.
    pub fn start_in(&mut self, entity: Entity, state: impl AsState<M>) -> Result<(), Error> {
        self.call(entity, CallWith::Start(Some(state.key()))).map(drop)
    }

    fn call(&mut self, entity: Entity, call: CallNow<'_, M>) -> Result<bool, Error> {
        let runtime = self.runtime.as_mut().ok_or(ErrorKind::NoPlugin)?;
        let is_allowed = runtime.feedback.allows_call_to(entity);
        self.turn(entity, Duration::ZERO, |turn| {
            if !is_allowed {
                return turn.refuse(ErrorKind::Echo.into());
            }
            turn.make_queued_calls();
            turn.call(call)
        })?
    }

    fn turn<R>(
        &mut self,
        entity: Entity,
        delta: Duration,
        work: impl FnOnce(&mut Turn<'_, '_, '_, '_, '_, '_, M>) -> R,
    ) -> Result<R, Error> {
        let runtime = &mut **self.runtime.as_mut().ok_or(ErrorKind::NoPlugin)?;
        let (mut machine, item, param) = match (self.query.get_mut(entity), &mut self.param) {
            (Ok((_, machine, item)), Ok(param)) => (machine, item, Lent::ToWrite(&mut **param)),
            (Err(_), _) => return Err(ErrorKind::NoMachine.into()),
            (_, Err(_)) => return Err(ErrorKind::MissingResource.into()),
        };
        // No hook has seen a machine that was assigned in place.
        if machine.0.lacks_seed() {
            machine.bypass_change_detection().0.set_seed(runtime.next_seed());
        }
        if let (Some(index), Some(bindings)) = (runtime.settings.bound, &self.bindings)
            && !(machine.is_settled_on(entity) || machine.is_running())
            && bindings.is_closed(entity, index)
        {
            machine.bypass_change_detection().set_closed(true);
        }

        let frame = Frame { delta, entities: self.entities, allocator: self.allocator };
        let shared = &Shared::new(&frame, runtime);
        let output = RefCell::new(mem::take(&mut runtime.output));
        let desk = &mut Desk::new(&output, &mut runtime.commands);
        let mut turn = Turn { entity, machine, item, param, shared, desk };
        if turn.is_unsettled() {
            turn.tell_bindings();
        }
        let result = turn.guarded(work);
        runtime.output = output.into_inner();
        runtime.collect_calls();
        result
    }
}

/// Has a machine do something, from where the whole world is at hand.
pub(crate) fn work<M: EcsFsm>(world: &mut World, entity: Entity, work: Work<M>) {
    let mut runtime = world.resource_mut::<Runtime<M>>();
    let (kept, delta) = (runtime.worker_state.take(), runtime.clock.delta);
    let mut state = kept
        .and_then(|state| state.downcast().ok())
        .unwrap_or_else(|| Box::new(SystemState::<Machines<'static, 'static, M>>::new(world)));
    // What is not a call cannot be refused: if the machine cannot run now, it still owes it.
    let refusal = state.get_mut(world).ok().and_then(|mut machines| {
        match &work {
            Work::Call(call) => return machines.call(entity, call.now()).err(),
            Work::QueuedCall => {
                machines.turn(entity, Duration::ZERO, |turn| _ = turn.make_queued_call())
            }
            Work::CatchUp => machines.turn(entity, Duration::ZERO, |turn| _ = turn.catch_up()),
            #[expect(
                clippy::redundant_closure_for_method_calls,
                reason = "the method's lifetimes are not general enough"
            )]
            Work::Update => machines.turn(entity, delta, |turn| turn.update()),
            Work::FinishUpdate(dt_ms) => {
                machines.turn(entity, delta, |turn| turn.finish_update(*dt_ms))
            }
        }
        .ok();
        None
    });
    world.resource_mut::<Runtime<M>>().worker_state = Some(state);

    // The machine itself reports every other refusal, and a despawn is no mistake.
    if let Some(error) = refusal
        && matches!(error.kind(), ErrorKind::NoMachine | ErrorKind::MissingResource)
        && world.get_entity(entity).is_ok()
    {
        if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
            machine.bypass_change_detection().0.record_refusal(&error);
        }
        report::<M>(world, entity, None, &error);
    }
}

impl<M: EcsFsm> fmt::Debug for Machines<'_, '_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
