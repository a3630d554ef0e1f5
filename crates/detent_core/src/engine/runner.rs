//! The two [`Host`]s: one that only runs callbacks, and one that also tells a [`Watch`].

use core::{borrow::BorrowMut, marker::PhantomData};

use crate::{
    Ctx, Error, ErrorKind, Events, Fsm, Me,
    engine::{Calls, Hook, Host, NONE, Note, Op, Probe, Run, Watch},
    events::Mailbox,
};

/// The only code that each machine type adds to a program. `X` is the context, or a borrowed one.
///
/// The context comes first, so that a callback's argument is the runner's own address.
#[repr(C)]
pub(super) struct Runner<'m, 'r, 'a, 'w: 'a, 's: 'a, 'mw, 'ms, M: Fsm, C, X> {
    pub(super) ctx: X,
    me: &'m mut Me<'mw, 'ms, M>,
    calls: C,
    marker: PhantomData<Ctx<'r, 'a, 'w, 's, M>>,
}

impl<'m, 'r, 'a, 'w, 's, 'mw, 'ms, M: Fsm, C, X> Runner<'m, 'r, 'a, 'w, 's, 'mw, 'ms, M, C, X>
where
    X: BorrowMut<Ctx<'r, 'a, 'w, 's, M>>,
{
    #[inline(always)]
    pub(super) fn new(ctx: X, me: &'m mut Me<'mw, 'ms, M>, calls: C) -> Self {
        Self { ctx, me, calls, marker: PhantomData }
    }

    #[inline(always)]
    fn ctx(&mut self) -> &mut Ctx<'r, 'a, 'w, 's, M> {
        self.ctx.borrow_mut()
    }
}

impl<'r, 'a, 'w, 's, M: Fsm, C: Calls<M>, X> Host for Runner<'_, 'r, 'a, 'w, 's, '_, '_, M, C, X>
where
    X: BorrowMut<Ctx<'r, 'a, 'w, 's, M>>,
{
    #[inline]
    fn call(&mut self, hook: Hook, row: u8) {
        self.calls.call(hook, row, self.me, self.ctx.borrow_mut());
    }

    fn probe(&mut self, probe: Probe) -> u32 {
        self.calls.probe(probe, &self.me, self.ctx.borrow())
    }

    fn open_event(&mut self) -> Option<u8> {
        self.ctx().mailbox.open_next().map(Events::kind)
    }

    fn close_event(&mut self) {
        self.ctx().mailbox.close();
    }

    fn refuse(&mut self, _: ErrorKind, _: u8) {
        self.close_event();
    }
}

/// A [`Runner`] that tells a [`Watch`] what it does.
pub(super) struct Watched<'m, 'r, 'a, 'w: 'a, 's: 'a, 'mw, 'ms, M: Fsm, C, X, W> {
    runner: Runner<'m, 'r, 'a, 'w, 's, 'mw, 'ms, M, C, X>,
    run: &'m Run<'m>,
    watch: &'m mut W,
    /// How many transitions the watch has been told of.
    told: u8,
}

impl<'m, 'r, 'a, 'w, 's, 'mw, 'ms, M: Fsm, C: Calls<M>, X, W: Watch<M>>
    Watched<'m, 'r, 'a, 'w, 's, 'mw, 'ms, M, C, X, W>
where
    X: BorrowMut<Ctx<'r, 'a, 'w, 's, M>>,
{
    #[inline(always)]
    pub(super) fn new(
        runner: Runner<'m, 'r, 'a, 'w, 's, 'mw, 'ms, M, C, X>,
        run: &'m Run<'m>,
        watch: &'m mut W,
    ) -> Self {
        Self { runner, run, watch, told: 0 }
    }

    /// Makes the call, and reports the events that it left unhandled.
    #[inline(always)]
    pub(super) fn perform<A, R>(&mut self, op: Op<A, R>, arg: A) -> R {
        let result = op(self.run, self, arg);
        while self.open_event().is_some() {
            self.refuse(ErrorKind::EventDropped, NONE);
        }
        result
    }

    /// Passes on what the last callback was refused.
    #[inline(always)]
    pub(super) fn note_refusal(&mut self) {
        if self.runner.ctx().late.is_some() {
            self.note_late();
        }
    }

    #[cold]
    fn note_late(&mut self) {
        if let Some(error) = self.runner.ctx().late.take().and_then(|late| late.error) {
            self.note(Note::Refused(&error));
        }
    }

    #[inline(always)]
    fn note(&mut self, note: Note<'_>) {
        self.watch.note(&mut self.runner.ctx().env, self.run.layout, self.run.current(), note);
    }

    #[inline(never)]
    fn call_and_tell(&mut self, hook: Hook, row: u8) {
        if row == NONE {
            return;
        }
        let change = self.run.change();
        if let Some(change) = change {
            if core::mem::replace(&mut self.told, self.run.spent.get()) != self.told {
                self.note(Note::Transition(change, self.run.declared.get().map(|(rule, _)| rule)));
            }
            if hook == Hook::Enter {
                self.note(Note::Entering(row, change));
            }
        }
        self.runner.call(hook, row);
        self.note_refusal();
        match (hook, change) {
            (Hook::Enter, Some(change)) => self.note(Note::Entered(row, change)),
            (Hook::Exit, Some(change)) => self.note(Note::Exited(row, change)),
            _ => {}
        }
    }
}

impl<'r, 'a, 'w, 's, M: Fsm, C: Calls<M>, X, W: Watch<M>> Host
    for Watched<'_, 'r, 'a, 'w, 's, '_, '_, M, C, X, W>
where
    X: BorrowMut<Ctx<'r, 'a, 'w, 's, M>>,
{
    #[inline(always)]
    fn call(&mut self, hook: Hook, row: u8) {
        if self.watch.is_curious() {
            self.call_and_tell(hook, row);
        } else {
            self.runner.call(hook, row);
            self.note_refusal();
        }
    }

    fn probe(&mut self, probe: Probe) -> u32 {
        let answer = self.runner.probe(probe);
        if let (Probe::Guard(rule), 0) = (probe, answer) {
            self.note(Note::GuardRefused(rule));
        }
        answer
    }

    fn open_event(&mut self) -> Option<u8> {
        self.runner.open_event()
    }

    fn close_event(&mut self) {
        self.runner.close_event();
    }

    fn refuse(&mut self, kind: ErrorKind, row: u8) {
        let error = match (kind, self.runner.ctx().event().map(Events::name)) {
            (ErrorKind::Overflow, _) => self.run.layout.error_about(kind, row),
            (ErrorKind::NoRule | ErrorKind::EventDropped, Some(event)) => Error::about(kind, event),
            _ => kind.into(),
        };
        self.note(Note::Refused(&error));
        self.runner.refuse(kind, row);
    }
}
