use std::fmt;

use bevy_ecs::{
    entity::{Entities, EntityAllocator},
    prelude::*,
    system::{StaticSystemParam, SystemParam, SystemParamValidationError},
};
use detent_core::{AsState, Error, ErrorKind};

use crate::{
    EcsFsm, StateMachine,
    access::{Frame, ParamOf, QueryOf},
    call::{CallNow, CallWith},
    runtime::{Drain, Runtime},
    update::{Shared, Turn},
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
    pub(crate) query: Query<'w, 's, (Entity, &'static mut StateMachine<M>, QueryOf<M>)>,
    pub(crate) param: Result<StaticSystemParam<'w, 's, ParamOf<M>>, SystemParamValidationError>,
    pub(crate) runtime: Option<ResMut<'w, Runtime<M>>>,
    pub(crate) entities: &'w Entities,
    pub(crate) allocator: &'w EntityAllocator,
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

    pub(crate) fn call(&mut self, entity: Entity, call: CallNow<'_, M>) -> Result<bool, Error> {
        let runtime = &mut **self.runtime.as_mut().ok_or(ErrorKind::NoPlugin)?;
        let (mut machine, mut item, param) = match (self.query.get_mut(entity), &self.param) {
            (Ok((_, machine, item)), Ok(param)) => (machine, item, &**param),
            (Err(_), _) => return Err(ErrorKind::NoMachine.into()),
            (_, Err(_)) => return Err(ErrorKind::MissingResource.into()),
        };
        let frame = Frame {
            delta: Default::default(),
            dt_ms: 0,
            entities: self.entities,
            allocator: self.allocator,
        };
        let shared = Shared { frame: &frame, param, wanted: runtime.settings.wanted() };
        let mut sink = runtime.sinks.take();
        let mut turn = Turn {
            entity,
            machine: &mut machine,
            item: &mut item,
            shared: &shared,
            sink: &mut sink,
        };
        runtime.echoes.answer();
        // A region must not outlive its state, and closing one cannot go on for ever.
        let result = if runtime.echoes.is_endless(entity) && !matches!(call, CallWith::CloseRegion)
        {
            turn.refuse(ErrorKind::Echo.into())
        } else {
            turn.call(call)
        };
        turn.finish();

        runtime.sinks.give_back(sink);
        runtime.collect(self.entities, None);
        result
    }
}

impl<M: EcsFsm> fmt::Debug for Machines<'_, '_, M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
