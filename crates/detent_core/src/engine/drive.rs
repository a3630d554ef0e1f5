//! Joins a machine's typed side to the engine, for one call.

use crate::{
    AsState, Ctx, Error, Fsm, Me,
    engine::{
        Cursor, Hook, Host, Layout, Memory, Note, Probe, Run,
        runner::{Runner, Watched},
    },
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

    /// Whether it wants to be told of more than the machine's refusals.
    #[inline]
    fn is_curious(&self) -> bool {
        true
    }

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
        let mut runner = Runner::<M, _, Ctx<M>>::new(Ctx::<M>::for_run(&run, env), me, calls);
        if let Some(event) = event {
            runner.ctx.mailbox.post(event);
        }
        runner
    };
    let result = if watch.is_on() {
        Watched::new(runner(env, event), &run, watch).perform(op, arg)
    } else {
        op(&run, &mut runner(env, event), arg)
    };
    run.cursor.store(parts.cursor);
    (result, run.spent.get())
}
