//! How a call of a [`Machine`] reaches the engine, or the shortcut for flat tables.

use core::cell::Cell;

use super::{Machine, MachineMut, MaybeMemory, MaybeQueue, MaybeRecorder};
use crate::{
    Error, Fsm, LocalData, Me, Status,
    engine::{Backlog, DynHost, Full, Instance, Op, Outcome, Trace, View},
    states::Key,
    typed::{AnyMailbox, Command, Core, Data, Functions, Outbox, Posted, Standalone},
};

impl<'d, M, S, R, Q> Machine<M, S, R, Q>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
{
    /// With nothing added, it can take the shortcut for flat tables.
    pub(super) const IS_BARE: bool = size_of::<(S, Q)>() == 0 && !R::IS_PRESENT;

    /// Tells a live trace that the machine has been put somewhere, with no transition.
    #[inline(always)]
    pub(super) fn note_jump(&mut self) {
        self.recorder.note_jump();
        self.end_call();
    }

    #[inline(always)]
    pub(crate) fn end_call(&mut self) {
        self.recorder.end_call(&View::new(
            self.core.cursor,
            self.core.table.chart(),
            self.memory.bytes(),
        ));
    }

    /// Asks a question of a copy, since that may draw numbers and run timers. `event` waits in its
    /// mailbox, and the `Cell` is set when a function reads a clock.
    #[inline(always)]
    pub(super) fn ask_copy<V>(
        &self,
        data: &mut Me<'d, 'd, M>,
        event: Option<&M::Event>,
        ask: impl FnOnce(&mut Instance<'_>, &mut Full<'_>, &Cell<bool>) -> V,
    ) -> V {
        let (core, memory, queue) = (self.core, self.memory, self.queue.clone());
        let mut copy = Machine { core, memory, recorder: (), queue };
        AnyMailbox::with(0, |mailbox| {
            if let Some(event) = event {
                mailbox.post(Posted::Variant(event.clone()));
            }
            let (has_read_clock, mut outbox) = (Cell::new(false), Outbox::new(mailbox, None));
            outbox.has_read_clock = Some(&has_read_clock);
            let (mut instance, mut runner) = copy.inner().with(Standalone::<M>(data), outbox);
            ask(&mut instance, &mut DynHost(&mut runner), &has_read_clock)
        })
    }

    /// What a load has left to do.
    #[inline(always)]
    pub(super) fn backlog(&self) -> Backlog {
        self.memory.backlog().copied().unwrap_or(Backlog::EMPTY)
    }

    /// Whether the engine has no part in running it.
    #[inline(always)]
    pub(super) fn takes_shortcut(&self) -> bool {
        self.core.table.program.engine.is_none() && !R::IS_PRESENT
    }

    #[inline(always)]
    pub(super) fn inner(&mut self) -> MachineMut<'_, M> {
        self.split().0
    }

    #[inline(always)]
    fn split(&mut self) -> (MachineMut<'_, M>, &mut R) {
        let Self { core: Core { cursor, table }, memory, recorder, queue } = self;
        let (memory, held) = (memory.bytes_mut(), queue.places_mut());
        (MachineMut { cursor, memory, held, functions: Functions::Table(table) }, recorder)
    }

    #[cfg(any(feature = "alloc", feature = "checkpoint"))]
    #[inline(always)]
    pub(super) fn take_backlog(&mut self) -> Option<Backlog> {
        self.memory.backlog_mut().filter(|backlog| **backlog != Backlog::EMPTY).map(core::mem::take)
    }

    /// Does what a load has left to do, which comes before any call.
    #[cfg_attr(all(optimize_for_size, feature = "checkpoint"), inline(never))]
    #[cfg_attr(not(all(optimize_for_size, feature = "checkpoint")), inline(always))]
    fn catch_up(&mut self, _data: &mut Me<'d, 'd, M>) {
        #[cfg(any(feature = "alloc", feature = "checkpoint"))]
        if let Some(backlog) = self.take_backlog() {
            self.perform(_data, Op::CatchUp(backlog));
        }
    }

    /// Makes a call that comes to a transition, which the shortcut can make.
    #[inline(always)]
    pub(super) fn go(
        &mut self,
        data: &mut Me<'d, 'd, M>,
        command: Command<Key<'_, M>, M::Event>,
    ) -> Result<(), Error> {
        if Self::IS_BARE { self.core.go(data, command) } else { self.call(data, command) }
    }

    #[inline(always)]
    pub(super) fn call(
        &mut self,
        data: &mut Me<'d, 'd, M>,
        command: Command<Key<'_, M>, M::Event>,
    ) -> Result<(), Error> {
        self.catch_up(data);
        let op = command.op(&self.view(), self.queue.places().len());
        if let Some(op) = self.noted(op)? {
            self.perform(data, op);
        }
        Ok(())
    }

    #[inline(never)]
    pub(super) fn deliver(&mut self, data: &mut Me<'d, 'd, M>, event: Posted<M::Event>) -> bool {
        self.catch_up(data);
        AnyMailbox::with(
            M::EVENTS_WAITING,
            #[inline(always)]
            |mailbox| {
                mailbox.post(event);
                self.run_engine(data, Op::Event, mailbox).taken
            },
        )
    }

    #[inline(never)]
    fn perform(&mut self, data: &mut Me<'d, 'd, M>, op: Op) {
        if self.takes_shortcut() {
            return self.core.perform(data, op);
        }
        AnyMailbox::with(
            M::EVENTS_WAITING,
            #[inline(always)]
            |mailbox| self.run_engine(data, op, mailbox),
        );
    }

    // Apart from filling the mailbox, which is a call, it has next to no registers to save.
    #[inline(never)]
    fn run_engine(
        &mut self,
        data: &mut Me<'d, 'd, M>,
        op: Op,
        mailbox: &mut AnyMailbox<M::Event>,
    ) -> Outcome {
        self.run_engine_on(Standalone::<M>(data), op, mailbox, false)
    }

    #[inline(always)]
    pub(super) fn run_engine_on(
        &mut self,
        data: impl Data<M>,
        op: Op,
        mailbox: &mut AnyMailbox<M::Event>,
        skips_rules: bool,
    ) -> Outcome {
        let program = &self.core.table.program;
        let engine = if R::IS_PRESENT { program.recording_engine() } else { program.engine };
        let (machine, recorder) = self.split();
        let tracer = if R::IS_PRESENT { recorder.tracer().map(|it| it as _) } else { None };
        let outcome = machine.run_with(engine, op, data, Outbox::new(mailbox, tracer), skips_rules);
        self.end_call();
        outcome
    }

    #[inline(always)]
    pub(super) fn noted<V>(&mut self, result: Result<V, Error>) -> Result<V, Error> {
        if let (Err(error), Some(tracer)) = (&result, self.recorder.tracer()) {
            tracer.trace(&self.core.view(), Trace::Refused(error));
        }
        result
    }
}
