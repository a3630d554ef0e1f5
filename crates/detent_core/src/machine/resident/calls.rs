//! Calls into a resident machine.

use alloc::vec::Vec;

use super::{Boxed, Extras, Listener, Resident, Source, Tenant};
use crate::{
    Cause, Error, Fsm,
    definition::NONE,
    engine::{Instance, Op, Outcome, Pending, Slots, Trace, Tracer, View},
    states::Key,
    trace::{Ring, Slot},
    typed::{Command, Data, Functions, Parts, Port, Posted, Runner},
};

impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// Makes a call from outside.
    #[inline]
    pub fn call<D: Data<M>>(
        &mut self,
        command: Command<Key<'_, M>, M::Event>,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> Result<Outcome, Error> {
        let stops = matches!(command, Command::Stop) && self.is_running();
        if matches!(command, Command::FinishReload) {
            self.change(|extras| extras.is_entering = false);
        }
        let result = self.lend(data, listener, |parts| parts.call(command, Parts::perform));
        if stops {
            self.reset();
        }
        result
    }

    /// Lends its state to `call`, with the clocks in memory up to date.
    #[inline(always)]
    pub(super) fn lend<D: Data<M>, R>(
        &mut self,
        data: D,
        Listener { mailbox, tracer, is_traced }: Listener<'_, M::Event>,
        call: impl FnOnce(&mut Parts<'_, M, D>) -> R,
    ) -> R {
        let (stored, extras) = match self.boxed.as_deref_mut() {
            Some(Boxed { memory, extras }) => (Some(memory), extras.as_deref_mut()),
            None => (None, None),
        };
        let (mut recorded, mut table) = (None, self.crowd_table.map(Source::Table));
        let (source, held, recorder) = match extras {
            Some(Extras { source, held, recorder, .. }) => {
                (source, &mut held[..], recorder.as_mut())
            }
            None => (table.as_mut().expect("a machine has a table or extras"), &mut [][..], None),
        };
        let program = source.program();
        let memory = stored.map_or(&mut [][..], |it| it.catch_up(&self.cursor, &program.chart));
        let mut instance = Instance::new(&mut self.cursor, program, memory);
        instance.is_traced = is_traced || recorder.is_some();

        let tracer: &mut dyn Tracer = match recorder {
            Some(ring) => recorded.insert(Recorded { ring, tracer }),
            None => tracer,
        };
        let mut port = Port::new(mailbox, Some(tracer));
        let functions = match source {
            Source::Table(table) => Functions::of(table),
            Source::Objects(objects) => {
                port.names = Some(&objects.names);
                Functions::Objects(&mut objects.states)
            }
        };
        let result = call(&mut Parts { instance, runner: Runner { functions, port, held, data } });
        self.end_call(program.chart.uses.holds);
        result
    }

    #[inline]
    fn end_call(&mut self, may_hold_events: bool) {
        if let Some(boxed) = &mut self.boxed {
            boxed.memory.mark_current(&self.cursor);
        }
        if may_hold_events {
            self.review();
        }
    }

    /// Returns to not running, with no callback.
    pub fn reset(&mut self) {
        self.cursor.reset();
        let chart = self.view().chart;
        if let Some(boxed) = &mut self.boxed {
            boxed.memory.bytes().reset(chart);
        }
        self.forget_input(false);
    }

    /// Drops the events that wait, now that the cursor and the memory have been set.
    pub(super) fn forget_input(&mut self, is_entering: bool) {
        self.end_call(false);
        if is_entering || self.extras().is_some() {
            self.change(|extras| {
                extras.held.fill(None);
                extras.posted.clear();
                extras.is_entering = is_entering;
            });
        }
    }

    /// The first part of an update of `dt_ms`, for a host that has work to do before the rest: takes
    /// the deferred request, if there is one.
    pub fn take_deferred<D: Data<M>>(
        &mut self,
        dt_ms: u32,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> Outcome {
        if !self.is_running() || self.cursor.deferred() == NONE {
            return Outcome::default();
        }
        let pending = Pending::new(self.cursor.replace_deferred(NONE), Cause::Deferred);
        self.lend(data, listener, |parts| {
            parts.instance.dt_ms = dt_ms;
            parts.perform_traced(Op::Transition(pending))
        })
    }

    /// The rest of that update. What has been deferred since waits for the next.
    pub fn finish_update<D: Data<M>>(
        &mut self,
        dt_ms: u32,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> Outcome {
        let deferred = self.cursor.replace_deferred(NONE);
        let outcome = self.lend(data, listener, |parts| parts.perform_traced(Op::Update(dt_ms)));
        if self.cursor.deferred() == NONE {
            self.cursor.replace_deferred(deferred);
        }
        outcome
    }

    /// Ends a call in which a function panicked. The machine stays as far as it had come.
    pub fn recover(&mut self) {
        self.end_call(true);
    }

    /// Leaves a request for the next update.
    pub fn defer(&mut self, state: Key<'_, M>) -> Result<(), Error> {
        let row = self.view().resolve(state)?;
        self.cursor.replace_deferred(row);
        Ok(())
    }

    /// The event of this name, if that needs no data.
    pub fn event_named(&self, name: &str) -> Result<Posted<M::Event>, Error> {
        Posted::named(&self.view(), name)
    }

    /// Leaves an event for the next update.
    pub fn post(&mut self, event: Posted<M::Event>) {
        self.change(|extras| extras.posted.push(event));
    }

    /// Moves the events that were left for this update to `into`, which is empty.
    #[inline]
    pub fn take_posted(&mut self, into: &mut Vec<Posted<M::Event>>) {
        if self.extras_unless_ordinary().is_some_and(|extras| !extras.posted.is_empty()) {
            self.change(|extras| into.append(&mut extras.posted));
        }
    }
}

/// Tells a machine's recorder, and then the host.
struct Recorded<'a, 't> {
    ring: &'a mut Ring<Vec<Slot>>,
    tracer: &'a mut (dyn Tracer + 't),
}

impl Tracer for Recorded<'_, '_> {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        self.ring.note(view, trace);
        self.tracer.trace(view, trace);
    }
}
