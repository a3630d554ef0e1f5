//! Joins a machine's typed side to the engine, for one call.

use crate::{
    AsState, Ctx, Error, ErrorKind, Events, Fsm, Me,
    engine::{Cursor, Hook, Host, Layout, Memory, NONE, Note, Probe, Run},
    events::Mailbox,
    fsm::Env,
    status::View,
};

/// One of the functions in [`ops`](super::ops).
pub type Op<A, R> = fn(&Run<'_>, &mut dyn Host, A) -> R;

/// Where a machine keeps its state.
pub struct Parts<'a> {
    /// The flat state.
    pub cursor: &'a mut Cursor,
    /// The states.
    pub layout: Layout<'a>,
    /// The nested state.
    pub memory: Option<&'a mut Memory>,
}

impl<'a> Parts<'a> {
    /// Where the machine is.
    #[inline]
    pub fn view(&self) -> View<'a> {
        View::new(*self.cursor, self.layout, self.memory.as_deref())
    }

    /// Returns to not running, with no callback.
    #[inline]
    pub fn reset(self) {
        self.cursor.reset();
        if let Some(memory) = self.memory {
            *memory = Memory::EMPTY;
        }
    }

    /// Leaves a request for the next update.
    #[inline]
    pub fn defer<M: Fsm>(self, state: impl AsState<M>) -> Result<(), Error> {
        self.layout.resolve(state.key()).map(|row| self.cursor.set_deferred(row))
    }
}

/// The callbacks of a machine: those of a table, or the methods of a named machine's states.
pub trait Calls<M: Fsm> {
    /// Runs a state's callback, if it has one.
    fn call(
        &mut self,
        hook: Hook,
        row: u8,
        me: &mut Me<'_, '_, M>,
        ctx: &mut Ctx<'_, '_, '_, '_, M>,
    );

    /// Asks a rule's guard.
    fn guard(&self, _rule: u16, _me: &Me<'_, '_, M>, _ctx: &Ctx<'_, '_, '_, '_, M>) -> bool {
        true
    }

    /// Asks a rule for its delay.
    fn delay(&self, _rule: u16, _me: &Me<'_, '_, M>, _ctx: &Ctx<'_, '_, '_, '_, M>) -> u32 {
        0
    }

    /// Asks one or the other. `me` is behind a second reference so that the code which passes it
    /// on is the same for every type, and the compiler keeps one copy.
    #[inline]
    fn probe(&self, probe: Probe, me: &&mut Me<'_, '_, M>, ctx: &Ctx<'_, '_, '_, '_, M>) -> u32 {
        probe.ask(self, me, ctx)
    }
}

impl Probe {
    #[inline]
    pub(crate) fn ask<M: Fsm>(
        self,
        calls: &(impl Calls<M> + ?Sized),
        me: &Me<'_, '_, M>,
        ctx: &Ctx<'_, '_, '_, '_, M>,
    ) -> u32 {
        match self {
            Self::Guard(rule) => calls.guard(rule, me, ctx).into(),
            Self::Delay(rule) => calls.delay(rule, me, ctx),
        }
    }
}

/// Something that is told what a machine does, such as a recorder. `()` is none, at no cost.
pub trait Watch<M: Fsm> {
    /// Whether it wants to be told anything.
    fn is_on(&self) -> bool;

    /// Something happened, while the state in `current` was current.
    fn note<'a, 'w, 's>(
        &mut self,
        env: &mut Env<'a, 'w, 's, M>,
        layout: Layout<'_>,
        current: u8,
        note: Note<'_>,
    );
}

impl<M: Fsm> Watch<M> for () {
    #[inline(always)]
    fn is_on(&self) -> bool {
        false
    }

    fn note<'a, 'w, 's>(&mut self, _: &mut Env<'a, 'w, 's, M>, _: Layout<'_>, _: u8, _: Note<'_>) {}
}

/// Makes one call into a machine. Returns what `op` returns, and the number of transitions.
///
/// `event` is for [`ops::send`](super::ops::send).
#[inline(always)]
pub fn drive<'a, 'w, 's, M: Fsm, A, R>(
    parts: Parts<'_>,
    calls: impl Calls<M>,
    me: &mut Me<'_, '_, M>,
    env: Env<'a, 'w, 's, M>,
    watch: &mut impl Watch<M>,
    event: Option<M::Event>,
    op: Op<A, R>,
    arg: A,
) -> (R, u8) {
    let memory = parts.memory.map(Memory::cells);
    let run = Run::new(parts.cursor, parts.layout, memory.as_ref());
    let runner = |env, event| {
        let mut runner = Runner { ctx: Ctx::<M>::for_run(&run, env), me, calls };
        if let Some(event) = event {
            runner.ctx.mailbox.post(event);
        }
        runner
    };
    let result = if watch.is_on() {
        Watched { runner: runner(env, event), run: &run, watch, told: 0 }.perform(op, arg)
    } else {
        op(&run, &mut runner(env, event), arg)
    };
    run.cursor.store(parts.cursor);
    (result, run.spent.get())
}

/// The only code that each machine type adds to a program.
///
/// The context comes first, so that a callback's argument is the runner's own address.
#[repr(C)]
struct Runner<'r, 'a, 'w: 'a, 's: 'a, 'mw, 'ms, M: Fsm, C> {
    ctx: Ctx<'r, 'a, 'w, 's, M>,
    me: &'r mut Me<'mw, 'ms, M>,
    calls: C,
}

impl<M: Fsm, C: Calls<M>> Host for Runner<'_, '_, '_, '_, '_, '_, M, C> {
    #[inline]
    fn call(&mut self, hook: Hook, row: u8) {
        self.calls.call(hook, row, self.me, &mut self.ctx);
    }

    fn probe(&mut self, probe: Probe) -> u32 {
        self.calls.probe(probe, &self.me, &self.ctx)
    }

    fn open_event(&mut self) -> Option<u8> {
        self.ctx.mailbox.open_next().map(Events::kind)
    }

    fn close_event(&mut self) {
        self.ctx.mailbox.close();
    }

    fn refuse(&mut self, _: ErrorKind, _: u8) {
        self.close_event();
    }
}

/// A [`Runner`] that tells a [`Watch`] what it does.
struct Watched<'r, 'a, 'w: 'a, 's: 'a, 'mw, 'ms, M: Fsm, C, W> {
    runner: Runner<'r, 'a, 'w, 's, 'mw, 'ms, M, C>,
    run: &'r Run<'r>,
    watch: &'r mut W,
    /// How many transitions the watch has been told of.
    told: u8,
}

impl<M: Fsm, C: Calls<M>, W: Watch<M>> Watched<'_, '_, '_, '_, '_, '_, M, C, W> {
    #[inline(never)]
    fn perform<A, R>(&mut self, op: Op<A, R>, arg: A) -> R {
        let result = op(self.run, self, arg);
        while self.open_event().is_some() {
            self.refuse(ErrorKind::EventDropped, NONE);
        }
        result
    }

    #[inline]
    fn note(&mut self, note: Note<'_>) {
        self.watch.note(&mut self.runner.ctx.env, self.run.layout, self.run.current(), note);
    }
}

impl<M: Fsm, C: Calls<M>, W: Watch<M>> Host for Watched<'_, '_, '_, '_, '_, '_, M, C, W> {
    fn call(&mut self, hook: Hook, row: u8) {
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
        if self.runner.ctx.late.is_some()
            && let Some(error) = self.runner.ctx.late.take().and_then(|late| late.error)
        {
            self.note(Note::Refused(&error));
        }
        match (hook, change) {
            (Hook::Enter, Some(change)) => self.note(Note::Entered(row, change)),
            (Hook::Exit, Some(change)) => self.note(Note::Exited(row, change)),
            _ => {}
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
        let error = match (kind, self.runner.ctx.event()) {
            (ErrorKind::Overflow, _) => self.run.layout.error_about(kind, row),
            (ErrorKind::NoRule | ErrorKind::EventDropped, Some(event)) => {
                Error::about(kind, event.name())
            }
            _ => kind.into(),
        };
        self.note(Note::Refused(&error));
        self.runner.refuse(kind, row);
    }
}
