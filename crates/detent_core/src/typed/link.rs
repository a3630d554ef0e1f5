//! The machine's side of a [`Ctx`]: what a function can reach, and what it leaves behind.

use super::{Access, Answer, Core, Ctx, Fsm, Outbox, fsm::Env};
use crate::{
    AsState, Cause, Error,
    definition::NONE,
    engine::{Change, Cursor, Pending, Trace, View},
    table::Chart,
};

/// A [`Ctx`] without the owner's part.
///
/// It is plain values and is made anew for each function, so that in a kernel it lives in registers.
pub struct MachineCtx<'r, 'a, M: Fsm> {
    pub(super) link: Link<'r, 'a, M>,
    pub(super) moment: Moment,
}

/// What a function is told of the moment, and what it has asked for.
///
/// The two tags that start as `None` lie side by side, which saves the flat shortcut a store.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Moment {
    pub(super) dt_ms: u32,
    pub(super) change: Option<Change>,
    pub(super) pending: Option<Pending>,
}

impl Moment {
    #[inline(always)]
    pub(super) const fn new(dt_ms: u32, change: Option<Change>) -> Self {
        Self { dt_ms, change, pending: None }
    }
}

/// How a context reaches its machine.
pub(super) enum Link<'r, 'a, M: Fsm> {
    /// Through the shortcut for flat tables, which has no memory, events or tracer.
    Flat(&'a mut Core<M>, <M::Data as Access>::Alone),
    Engine(Scope<'r, 'a, M::Event>),
}

/// What a function can reach of a machine that the engine runs.
pub(crate) struct Scope<'r, 'a, E> {
    pub(crate) cursor: &'a mut Cursor,
    pub(crate) chart: &'a Chart,
    pub(crate) memory: &'a mut [u8],
    pub(crate) outbox: &'a mut Outbox<'r, E>,
    /// The clock of `state`.
    pub(crate) time_ms: u32,
    pub(crate) periods: u32,
    /// The state that the function belongs to. [`NONE`] for an any-state rule.
    pub(crate) state: u8,
    pub(crate) has_used_outbox: bool,
    /// In a kernel, the machine's random numbers until the first draw. Otherwise 0.
    #[cfg(feature = "alloc")]
    pub(crate) random: u64,
}

/// What a function left behind.
#[derive(Clone, Copy)]
pub struct Reply {
    /// What it returned.
    pub answer: u32,
    /// Whether it sent an event, or was refused something.
    pub has_used_outbox: bool,
    /// The transition that it asked for.
    pub pending: Option<Pending>,
}

impl Reply {
    /// That of a function which did not run.
    pub(crate) const NONE: Self = Self { answer: 0, has_used_outbox: false, pending: None };

    /// That of a function which has returned `answer`, and had `ctx`.
    #[inline(always)]
    pub fn new<M: Fsm>(answer: u32, ctx: &Ctx<'_, '_, '_, '_, M>) -> Self {
        let has_used_outbox = ctx.scope().is_some_and(|scope| scope.has_used_outbox);
        Self { answer, has_used_outbox, pending: ctx.machine.moment.pending }
    }
}

impl<'r, 'a, M: Fsm> MachineCtx<'r, 'a, M> {
    #[inline(always)]
    pub(crate) fn new(scope: Scope<'r, 'a, M::Event>, dt_ms: u32, change: Option<Change>) -> Self {
        Self { link: Link::Engine(scope), moment: Moment::new(dt_ms, change) }
    }

    /// That of a function of `state` in an update, as a kernel runs it. `time_ms` is that state's clock.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub fn in_update(
        (cursor, chart, memory): (&'a mut Cursor, &'a Chart, &'a mut [u8]),
        outbox: &'a mut Outbox<'r, M::Event>,
        (state, time_ms): (u8, u32),
        (dt_ms, change): (u32, Option<Change>),
        random: u64,
    ) -> Self {
        let has_used_outbox = false;
        let scope = Scope {
            cursor,
            chart,
            memory,
            outbox,
            time_ms,
            periods: 1,
            state,
            has_used_outbox,
            random,
        };
        Self::new(scope, dt_ms, change)
    }

    /// The whole context, with the owner's part.
    #[inline(always)]
    pub fn with_env<'w: 'a, 's: 'a>(self, env: Env<'a, 'w, 's, M>) -> Ctx<'r, 'a, 'w, 's, M> {
        Ctx { machine: self, env }
    }
}

impl<'r, M: Fsm> Link<'r, '_, M> {
    #[inline(always)]
    pub(super) fn view(&self) -> View<'_> {
        match self {
            Self::Flat(core, _) => core.view(),
            Self::Engine(scope) => {
                scope.outbox.view(View::new(*scope.cursor, scope.chart, scope.memory))
            }
        }
    }

    /// What a request needs of it.
    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Link<'r, '_, M> {
        match self {
            Self::Flat(core, alone) => Link::Flat(core, *alone),
            Self::Engine(scope) => {
                let Scope { cursor, memory, outbox, .. } = scope;
                Link::Engine(Scope {
                    cursor,
                    memory,
                    outbox,
                    time_ms: 0,
                    periods: 0,
                    state: NONE,
                    #[cfg(feature = "alloc")]
                    random: 0,
                    ..*scope
                })
            }
        }
    }

    /// What is pending after a request, and the answer to it.
    ///
    /// It works on a copy, so that a callback which makes requests stays small enough to be inlined
    /// in its kernel, and the context itself can stay in registers.
    #[cfg_attr(feature = "alloc", cold, inline(never))]
    #[cfg_attr(not(feature = "alloc"), inline(always))]
    pub(super) fn request(
        mut self,
        state: impl AsState<M>,
        is_chained: bool,
        earlier: Option<Pending>,
    ) -> (Option<Pending>, Answer) {
        let cause = if is_chained { Cause::Chain } else { Cause::Request };
        let view = self.view();
        match view.resolve(state.key()).map(|row| Pending::new(row, cause)) {
            Ok(pending) if pending.moves(&view) => (Some(pending), Answer(Ok(()))),
            Ok(_) => (earlier, Answer(Ok(()))),
            Err(error) => {
                self.refuse(&error);
                (earlier, Answer(Err(error)))
            }
        }
    }

    #[inline(always)]
    pub(super) fn refuse(&mut self, error: &Error) {
        if let Self::Engine(scope) = self {
            scope.has_used_outbox = true;
            scope.outbox.trace(*scope.cursor, scope.chart, Trace::Refused(error));
        }
    }
}

impl<E> Outbox<'_, E> {
    /// Tells the tracer, if there is one. It learns where the machine is, but not its clocks.
    #[cfg_attr(feature = "alloc", cold, inline(never))]
    pub(super) fn trace(&mut self, cursor: Cursor, chart: &Chart, trace: Trace<'_>) {
        let view = self.view(View::new(cursor, chart, &[]));
        if let Some(tracer) = &mut self.tracer {
            tracer.trace(&view, trace);
        }
    }
}
