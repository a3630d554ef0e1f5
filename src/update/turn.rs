//! One machine's turn: a call from outside, or an update that is not part of a sweep.

use bevy_ecs::{prelude::*, query::QueryItem, system::SystemParamItem};
use detent_core::{
    Error, ErrorKind, Status,
    host::{Key, NONE, Op, Pace, Parts, drive, ops},
};

use super::{
    listener::{Listener, Wanted},
    sink::Sink,
};
use crate::{
    EcsAccess, EcsFsm, StateMachine, StateRef,
    access::{Frame, ParamOf, QueryOf, Visit},
    call::{CallNow, CallWith},
    machine::{Full, Source, Storage},
    runtime::Effect,
};

/// What the turns of one update, on every thread, share.
pub(crate) struct Shared<'a, 'w, 's, M: EcsFsm> {
    pub(crate) frame: &'a Frame<'a>,
    pub(crate) param: &'a SystemParamItem<'w, 's, ParamOf<M>>,
    pub(crate) wanted: Wanted,
}

pub(crate) struct Turn<'t, 'w, 's, 'pw, 'ps, M: EcsFsm> {
    pub(crate) entity: Entity,
    pub(crate) machine: &'t mut Mut<'w, StateMachine<M>>,
    pub(crate) item: &'t mut QueryItem<'w, 's, QueryOf<M>>,
    pub(crate) shared: &'t Shared<'t, 'pw, 'ps, M>,
    pub(crate) sink: &'t mut Sink<M>,
}

impl<M: EcsFsm> Turn<'_, '_, '_, '_, '_, M> {
    /// Gives the machine its frame, as a whole turn.
    pub(super) fn update(mut self) {
        self.pass_frame();
        self.finish();
    }

    fn pass_frame(&mut self) {
        let dt_ms = self.shared.frame.dt_ms;
        let Storage::Full(full) = self.storage() else {
            self.start_if_due();
            self.run(Pace::UNIT, None, ops::update, dt_ms);
            return;
        };
        if full.mistake.is_some() || full.suspended || matches!(full.source, Source::Waiting(_)) {
            if let Some(error) = full.mistake.take() {
                self.note_refusal(&error);
            }
            if self.machine.0.waiting().is_some_and(|waiting| !waiting.seen) {
                self.sink.effects.push(Effect::Attach);
            }
            if self.is_held() {
                return;
            }
        }

        self.start_if_due();
        let full = self.storage().full();
        if full.pace.paused {
            return;
        }
        let (dt_ms, speed) = (full.pace.scale(dt_ms), full.pace.speed);
        if !full.posted.is_empty() {
            let mut posted = std::mem::take(&mut full.posted);
            for event in posted.drain(..) {
                self.run(0, Some(event), ops::send, 0);
            }
            self.storage().full().posted = posted;
        }
        if let Storage::Full(full) = self.storage()
            && let Some(recorder) = &mut full.recorder
        {
            recorder.advance(dt_ms);
        }
        self.run(speed, None, ops::update, dt_ms);
    }

    /// Makes a call from outside. The `bool` is whether an event was taken.
    pub(crate) fn call(&mut self, call: CallNow<'_, M>) -> Result<bool, Error> {
        match call {
            CallWith::OpenRegion => self.open_region(),
            CallWith::CloseRegion => self.close_region(),
            CallWith::Reenter => self.start_if_due(),
            _ if self.is_held() => return self.refuse(ErrorKind::Waiting.into()),
            CallWith::Start(Some(state)) => return self.enter(ops::start, state),
            CallWith::Start(None) => {
                let row = Some(self.machine.0.cursor().start()).filter(|&row| row != NONE);
                return self.enter_row(ops::start, row.unwrap_or_else(|| self.machine.0.initial()));
            }
            CallWith::Reset => self.reset(),
            CallWith::Stop => {
                self.start_if_due();
                self.stop();
            }
            CallWith::Request(state) => return self.started().enter(ops::request, state),
            CallWith::Push(state) => return self.started().enter(ops::push, state),
            CallWith::Pop => return self.started().answer(ops::pop, NONE),
            CallWith::Restart => return self.started().answer(ops::restart, NONE),
            CallWith::Send(event) => return Ok(self.started().run(0, Some(event), ops::send, 0)),
        }
        Ok(true)
    }

    /// Passes on a refusal, to the recorder, the log and the caller.
    pub(crate) fn refuse(&mut self, error: Error) -> Result<bool, Error> {
        self.note_refusal(&error);
        Err(error)
    }

    /// Ends the turn.
    #[inline]
    pub(crate) fn finish(self) {
        self.sink.effects.end_turn(self.entity, Some(&mut self.sink.queue));
    }

    #[inline]
    fn storage(&mut self) -> &mut Storage<M> {
        &mut self.machine.bypass_change_detection().0
    }

    fn is_held(&self) -> bool {
        self.machine.is_waiting() || self.machine.0.is_suspended()
    }

    #[inline]
    fn start_if_due(&mut self) {
        if let Storage::Full(full) = self.storage()
            && full.reloaded
        {
            full.reloaded = false;
            self.run(0, None, ops::enter_after_reload, 0);
        }
        let row = self.machine.0.cursor().start();
        // A named machine with no states yet goes on waiting for its first.
        if row != NONE && self.machine.view().layout.name(row).is_some() {
            self.run(0, None, ops::start, row.into());
        }
    }

    fn started(&mut self) -> &mut Self {
        self.start_if_due();
        self
    }

    fn enter(&mut self, op: Op<u32, ops::Refusal>, state: Key<'_, M>) -> Result<bool, Error> {
        match self.machine.view().layout.resolve(state) {
            Ok(row) => self.answer(op, row),
            Err(error) => self.refuse(error),
        }
    }

    fn enter_row(&mut self, op: Op<u32, ops::Refusal>, row: u8) -> Result<bool, Error> {
        match self.machine.view().layout.name(row) {
            Some(_) => self.answer(op, row),
            None => self.refuse(ErrorKind::UnknownState.into()),
        }
    }

    fn answer(&mut self, op: Op<u32, ops::Refusal>, row: u8) -> Result<bool, Error> {
        self.run(0, None, op, row.into()).map_or(Ok(true), |kind| self.refuse(kind.into()))
    }

    fn stop(&mut self) {
        if self.machine.is_running() {
            self.run(0, None, ops::stop, 0);
            self.storage().reset();
        }
    }

    fn reset(&mut self) {
        if self.machine.is_running() {
            self.machine.set_changed();
        }
        self.storage().reset();
        self.sink.effects.push(Effect::Vacate);
    }

    fn open_region(&mut self) {
        self.close_region();
        self.storage().full().suspended = false;
        self.start_if_due();
    }

    fn close_region(&mut self) {
        self.stop();
        self.storage().suspend();
    }

    #[cold]
    fn note_refusal(&mut self, error: &Error) {
        let current = self.machine.0.cursor().current;
        self.machine.bypass_change_detection().0.record_refusal(error);
        let state = StateRef::new(self.machine.view().layout, current);
        self.sink.effects.push(Effect::Refused(Box::new(error.clone()), state));
    }

    /// Makes one call into the core. `speed` is 0 unless time passes in it.
    #[inline]
    fn run<A, R: Default>(
        &mut self,
        speed: u32,
        event: Option<M::Event>,
        op: Op<A, R>,
        arg: A,
    ) -> R {
        let Shared { frame, param, wanted } = *self.shared;
        let Sink { queue, effects, .. } = self.sink;
        let env = M::Data::env(param, Visit { entity: self.entity, frame, queue, speed });
        let me = M::Data::me(self.item);
        let mut watchers = (None, false);

        let (parts, table) = match &mut self.machine.bypass_change_detection().0 {
            Storage::Small(core) => (
                Parts { layout: core.layout(), cursor: &mut core.cursor, memory: None },
                Ok(core.table),
            ),
            Storage::Full(full) => {
                let Full { cursor, source, recorder, logs, memory, .. } = &mut **full;
                watchers = (recorder.as_deref_mut(), *logs);
                let (layout, calls) = match source {
                    Source::Table(table) => (table.layout(), Ok(*table)),
                    Source::Named(named) => (named.0.names.layout(), Err(&mut named.0.states)),
                    Source::Waiting(_) => return R::default(),
                };
                (Parts { layout, cursor, memory: Some(memory) }, calls)
            }
        };
        let mut listener = Listener::new(effects, wanted, watchers.0, watchers.1);
        let (result, transitions) = match table {
            Ok(table) => drive::<M, A, R>(parts, table, me, env, &mut listener, event, op, arg),
            Err(objects) => {
                drive::<M, A, R>(parts, objects, me, env, &mut listener, event, op, arg)
            }
        };
        self.sink.effects.count(transitions, self.machine);
        result
    }
}
