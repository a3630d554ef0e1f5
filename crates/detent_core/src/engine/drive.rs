//! Joins a machine's typed side to the engine, for one call.

use core::cell::Cell;

use crate::{
    AsState, Ctx, Error, ErrorKind, Events, Fsm, Me,
    engine::{Cursor, Hook, Host, Layout, Memory, NONE, Note, Run},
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
#[inline]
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
    let run = Run::new(Cell::from_mut(parts.cursor), parts.layout, memory.as_ref());
    let mut runner =
        Runner { ctx: Ctx::<M>::for_run(&run, env), me, calls, run: &run, watch, told: 0 };
    if let Some(event) = event {
        runner.ctx.mailbox.post(event);
    }
    let result = op(&run, &mut runner, arg);
    while runner.watch.is_on() && runner.open_event().is_some() {
        runner.refuse(ErrorKind::EventDropped, NONE);
    }
    (result, run.spent.get())
}

/// The only code that each machine type adds to a program.
#[repr(C)]
struct Runner<'r, 'a, 'w: 'a, 's: 'a, 'mw, 'ms, M: Fsm, C, W> {
    ctx: Ctx<'r, 'a, 'w, 's, M>,
    me: &'r mut Me<'mw, 'ms, M>,
    calls: C,
    run: &'r Run<'r>,
    watch: &'r mut W,
    /// How many transitions the watch has been told of.
    told: u8,
}

impl<M: Fsm, C: Calls<M>, W: Watch<M>> Runner<'_, '_, '_, '_, '_, '_, M, C, W> {
    #[inline]
    fn note(&mut self, note: Note<'_>) {
        self.watch.note(&mut self.ctx.env, self.run.layout, self.run.current(), note);
    }

    #[inline]
    fn call_watched(&mut self, hook: Hook, row: u8) {
        let change = self.run.change.get();
        if let Some(change) = change {
            if core::mem::replace(&mut self.told, self.run.spent.get()) != self.told {
                self.note(Note::Transition(change, self.run.declared.get().map(|(rule, _)| rule)));
            }
            if hook == Hook::Enter {
                self.note(Note::Entering(row, change));
            }
        }
        self.calls.call(hook, row, self.me, &mut self.ctx);
        if self.ctx.late.is_some()
            && let Some(error) = self.ctx.late.take().and_then(|late| late.error)
        {
            self.note(Note::Refused(&error));
        }
        match (hook, change) {
            (Hook::Enter, Some(change)) => self.note(Note::Entered(row, change)),
            (Hook::Exit, Some(change)) => self.note(Note::Exited(row, change)),
            _ => {}
        }
    }
}

impl<M: Fsm, C: Calls<M>, W: Watch<M>> Host for Runner<'_, '_, '_, '_, '_, '_, M, C, W> {
    fn call(&mut self, hook: Hook, row: u8) {
        if self.watch.is_on() {
            self.call_watched(hook, row);
        } else {
            self.calls.call(hook, row, self.me, &mut self.ctx);
        }
    }

    fn guard(&mut self, rule: u16) -> bool {
        let passes = self.calls.guard(rule, self.me, &self.ctx);
        if !passes && self.watch.is_on() {
            self.note(Note::GuardRefused(rule));
        }
        passes
    }

    fn delay(&mut self, rule: u16) -> u32 {
        self.calls.delay(rule, self.me, &self.ctx)
    }

    fn open_event(&mut self) -> Option<u8> {
        self.ctx.mailbox.open_next().map(Events::kind)
    }

    fn close_event(&mut self) {
        self.ctx.mailbox.close();
    }

    fn refuse(&mut self, kind: ErrorKind, row: u8) {
        if self.watch.is_on() {
            let error = match (kind, self.ctx.event()) {
                (ErrorKind::Overflow, _) => self.run.layout.error_about(kind, row),
                (ErrorKind::NoRule | ErrorKind::EventDropped, Some(event)) => {
                    Error::about(kind, event.name())
                }
                _ => kind.into(),
            };
            self.note(Note::Refused(&error));
        }
        self.close_event();
    }
}
