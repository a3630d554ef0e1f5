//! What a function is told, and how it asks the machine for things.

use core::ops::{Deref, DerefMut, Range};

use super::{Access, Core, Fsm, Me, Plain, Port, Posted, Reach, fsm::Env};
use crate::{
    AsState, Cause, Error, ErrorKind, Events, Status,
    definition::NONE,
    engine::{Change, Cursor, Pending, Position, Trace, View, random},
    table::Chart,
};

/// The second argument of a callback: where the machine is, why, and the way to move it.
///
/// Write it as `Ctx<M>`; the lifetimes are elided. It has all of [`Status`]. In Bevy it also
/// dereferences to the entity, the resources and `Commands`.
///
/// What a callback asks for takes effect when it returns, within the same call. There is one slot
/// for that, and the last of [`request`](Self::request), [`restart`](Self::restart),
/// [`reenter`](Self::reenter), [`push`](Self::push) and [`pop`](Self::pop) wins.
pub struct Ctx<'r, 'a, 'w: 'a, 's: 'a, M: Fsm> {
    pub(super) call: Call<'r, 'a, M>,
    pub(super) env: Env<'a, 'w, 's, M>,
}

/// A [`Ctx`] without the owner's part.
///
/// It is plain values and is made anew for each function, so that in a kernel it lives in registers.
pub struct Call<'r, 'a, M: Fsm> {
    pub(super) link: Link<'r, 'a, M>,
    pub(super) turn: Turn,
}

/// What a function is told of the moment, and what it has asked for.
///
/// The two tags that start as `None` lie side by side, which saves the flat shortcut a store.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Turn {
    pub(super) dt_ms: u32,
    pub(super) change: Option<Change>,
    pub(super) pending: Option<Pending>,
}

impl Turn {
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
    pub(crate) chart: &'static Chart,
    pub(crate) memory: Reach<'a>,
    pub(crate) port: &'a mut Port<'r, E>,
    /// The clock of `state`.
    pub(crate) time_ms: u32,
    pub(crate) periods: u32,
    /// The state that the function belongs to. [`NONE`] for an any-state rule.
    pub(crate) state: u8,
    pub(crate) has_used_port: bool,
}

/// What a function left behind.
#[derive(Clone, Copy)]
pub struct Reply {
    /// What it returned.
    pub answer: u32,
    /// Whether it sent an event, or was refused something.
    pub has_used_port: bool,
    pub(super) pending: Option<Pending>,
}

impl Reply {
    /// That of a function which did not run.
    pub const NONE: Self = Self { answer: 0, has_used_port: false, pending: None };
}

impl<'r, 'a, M: Fsm> Call<'r, 'a, M> {
    #[inline(always)]
    pub(crate) fn new(scope: Scope<'r, 'a, M::Event>, dt_ms: u32, change: Option<Change>) -> Self {
        Self { link: Link::Engine(scope), turn: Turn::new(dt_ms, change) }
    }

    /// Runs `function` on an owner's data.
    #[inline(always)]
    pub fn run<'w: 'a, 's: 'a>(
        self,
        me: &mut Me<'_, '_, M>,
        env: Env<'a, 'w, 's, M>,
        function: impl FnOnce(&mut Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> u32,
    ) -> Reply {
        let mut ctx = Ctx { call: self, env };
        let answer = function(me, &mut ctx);
        let has_used_port = ctx.scope().is_some_and(|scope| scope.has_used_port);
        Reply { answer, has_used_port, pending: ctx.call.turn.pending }
    }
}

/// Whether a machine accepted what a callback asked for.
///
/// It may be ignored: a refusal changes nothing, reaches the recorder, and in Bevy is logged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer(Result<(), Error>);

impl Answer {
    /// Whether the machine accepted.
    pub fn is_ok(&self) -> bool {
        self.0.is_ok()
    }

    /// The answer as a `Result`.
    pub fn result(self) -> Result<(), Error> {
        self.0
    }
}

/// # What it tells
impl<'r, 'a, M: Fsm> Ctx<'r, 'a, '_, '_, M> {
    /// The milliseconds of this update. 0 in a transition that was asked for from outside.
    #[inline]
    pub fn dt_ms(&self) -> u32 {
        self.call.turn.dt_ms
    }

    /// Why this transition happens, or this action runs. `None` in `update` and in guards.
    #[inline]
    pub fn cause(&self) -> Option<Cause> {
        self.call.turn.change.map(|change| change.cause)
    }

    /// The leaf that this transition leaves, in this callback's own region. `None` on start, and
    /// outside a transition. For the action of a rule that stays, it is the leaf that stays.
    #[inline]
    pub fn from(&self) -> Option<M> {
        self.view().variant(self.call.turn.change?.from)
    }

    /// The leaf that this transition goes to, in this callback's own region. `None` on stop, and
    /// outside a transition. For the action of a rule that stays, it is the leaf that stays.
    #[inline]
    pub fn to(&self) -> Option<M> {
        self.view().variant(self.call.turn.change?.to)
    }

    /// [`from`](Self::from) as a name, which every state has.
    pub fn from_name(&self) -> Option<&str> {
        self.view().name(self.call.turn.change?.from)
    }

    /// [`to`](Self::to) as a name, which every state has.
    pub fn to_name(&self) -> Option<&str> {
        self.view().name(self.call.turn.change?.to)
    }

    /// The state that this callback or rule belongs to, which in a chart may be a parent.
    ///
    /// For an any-state rule and an `initial` choice, it is the current state.
    #[inline]
    pub fn state(&self) -> Option<M> {
        self.view().variant(self.row())
    }

    /// [`state`](Self::state) as a name, which every state has.
    pub fn state_name(&self) -> &str {
        self.view().name(self.row()).unwrap_or("")
    }

    /// The event being handled: in the guards tried for it, and in the one transition it causes.
    ///
    /// One of a chart file's own events is no variant, and has only an
    /// [`event_name`](Self::event_name).
    #[inline]
    pub fn event(&self) -> Option<&M::Event> {
        self.scope()?.port.mailbox.open.as_ref()?.variant()
    }

    /// The name of the event being handled.
    pub fn event_name(&self) -> Option<&str> {
        let scope = self.scope()?;
        Some(scope.chart.event_name(scope.port.mailbox.open.as_ref()?.kind()))
    }

    /// In the action of an `every` rule, how many periods have ended since it was last tried.
    /// That is more than 1 after a long frame, or a long sleep. Any other function is told 1.
    #[inline]
    pub fn periods(&self) -> u32 {
        self.scope().map_or(1, |scope| scope.periods)
    }

    #[inline(always)]
    fn scope(&self) -> Option<&Scope<'r, 'a, M::Event>> {
        if let Link::Engine(scope) = &self.call.link { Some(scope) } else { None }
    }

    #[inline]
    pub(crate) fn row(&self) -> u8 {
        let own = self.scope().map(|scope| scope.state).filter(|&state| state != NONE);
        own.unwrap_or(self.view().cursor.current)
    }
}

impl<M: Fsm<Data = Plain<T>>, T: 'static> Ctx<'_, '_, '_, '_, M> {
    /// [`dt_ms`](Self::dt_ms) in seconds.
    #[inline]
    pub fn delta_secs(&self) -> f32 {
        self.dt_ms() as f32 / 1000.0
    }
}

/// # What it can ask for
impl<M: Fsm> Ctx<'_, '_, '_, '_, M> {
    /// Goes to `state` when this callback returns.
    ///
    /// In a table, a state that is already active stays as it is. A named machine re-enters it.
    #[inline(always)]
    pub fn request(&mut self, state: impl AsState<M>) -> Answer {
        let Turn { change, pending, .. } = self.call.turn;
        let (pending, answer) = self.call.link.reborrow().request(state, change.is_some(), pending);
        self.call.turn.pending = pending;
        if let Link::Engine(scope) = &mut self.call.link {
            scope.has_used_port |= !answer.is_ok();
        }
        answer
    }

    /// Goes to `state` at the start of the next update, so that the new state gets that frame.
    pub fn defer(&mut self, state: impl AsState<M>) -> Answer {
        let deferred = self.view().resolve(state.key()).map(|row| match &mut self.call.link {
            Link::Flat(core, _) => core.cursor.replace_deferred(row),
            Link::Engine(scope) => scope.cursor.replace_deferred(row),
        });
        self.answer(deferred.map(drop))
    }

    /// Exits the current state and enters it again, when this `update` callback returns. In a
    /// region, that is the region's leaf.
    pub fn restart(&mut self) -> Answer {
        self.ask(match self.call.turn.change {
            None => Ok(Some(Pending::new(self.view().leaf_in(self.row()), Cause::Restart))),
            Some(_) => Err(ErrorKind::RestartOutsideUpdate.into()),
        })
    }

    /// Exits an active state, such as an ancestor, and enters it again when this callback returns.
    pub fn reenter(&mut self, state: impl AsState<M>) -> Answer {
        self.ask(self.view().reenter(state.key()).map(Some))
    }

    /// Remembers the current state and goes to `state`, when this callback returns.
    pub fn push(&mut self, state: impl AsState<M>) -> Answer {
        let view = self.view();
        self.ask(view.resolve(state.key()).and_then(|row| Ok(Some(view.push(row)?))))
    }

    /// Goes back to the state that the last push left, when this callback returns.
    pub fn pop(&mut self) -> Answer {
        self.ask(self.view().pop().map(Some).map_err(Error::from))
    }

    /// Sends the machine an event, which is handled in order once the transitions under way end.
    pub fn send(&mut self, event: M::Event) -> Answer {
        let name = event.name();
        self.post(Posted::Variant(event), name)
    }

    /// Sends the machine an error as an event, so that a rule can answer it:
    /// `enter |board, ctx| ctx.report(board.led.set_high());`. `Ok` sends nothing.
    pub fn report(&mut self, result: Result<(), impl Into<M::Event>>) {
        if let Err(error) = result {
            self.send(error.into());
        }
    }

    /// Sends an event by name: one of a chart file's own, or a variant that carries no data.
    pub fn send_named(&mut self, name: &str) -> Answer {
        let view = self.view();
        match Posted::named(&view, name) {
            Ok(event) => {
                let name = view.chart.event_name(event.kind());
                self.post(event, name)
            }
            Err(error) => self.answer(Err(error)),
        }
    }

    /// Draws a number from `range` with the machine's own random numbers, which are in its
    /// snapshots and saves.
    ///
    /// The table must say `seed`, or use chance itself. If not, that is a refusal, and the answer is
    /// the start of the range, as it is for an empty one.
    pub fn random(&mut self, range: Range<u32>) -> u32 {
        match &mut self.call.link {
            Link::Engine(scope) if scope.chart.uses.random => {
                random::scale(random::draw(scope.memory.bytes()), range.start, range.end)
            }
            _ => {
                self.answer(Err(ErrorKind::NoSeed.into()));
                range.start
            }
        }
    }

    /// Whether this callback has asked for a transition.
    #[doc(hidden)]
    #[inline]
    pub fn has_asked(&self) -> bool {
        self.call.turn.pending.is_some()
    }

    fn post(&mut self, event: Posted<M::Event>, name: &'static str) -> Answer {
        let stops = self.cause() == Some(Cause::Stop);
        let refusal = match &mut self.call.link {
            Link::Engine(scope) if !scope.chart.is_flat => {
                scope.has_used_port = true;
                let is_full = usize::from(scope.port.mailbox.len()) >= M::EVENTS_WAITING;
                (stops || is_full || !scope.port.mailbox.post(event))
                    .then_some(ErrorKind::EventDropped)
            }
            _ => Some(ErrorKind::NoRule),
        };
        self.answer(refusal.map_or(Ok(()), |kind| Err(Error::about(kind, name))))
    }

    #[inline(always)]
    fn ask(&mut self, pending: Result<Option<Pending>, Error>) -> Answer {
        if let Ok(pending @ Some(_)) = pending {
            self.call.turn.pending = pending;
        }
        self.answer(pending.map(drop))
    }

    #[inline(always)]
    fn answer(&mut self, result: Result<(), Error>) -> Answer {
        if let Err(error) = &result {
            self.call.link.refuse(error);
        }
        Answer(result)
    }
}

impl<'r, M: Fsm> Link<'r, '_, M> {
    #[inline(always)]
    fn view(&self) -> View<'_> {
        match self {
            Self::Flat(core, _) => core.view(),
            Self::Engine(scope) => {
                let (memory, lag_ms) = scope.memory.read(scope.cursor);
                scope.port.view(View { lag_ms, ..View::new(*scope.cursor, scope.chart, memory) })
            }
        }
    }

    #[inline(always)]
    fn reborrow(&mut self) -> Link<'r, '_, M> {
        match self {
            Self::Flat(core, alone) => Link::Flat(core, *alone),
            Self::Engine(scope) => {
                let Scope { cursor, memory, port, .. } = scope;
                Link::Engine(Scope { cursor, memory: memory.reborrow(), port, ..*scope })
            }
        }
    }

    /// What is pending after a request, and the answer to it.
    ///
    /// It works on a copy, so that a callback which makes requests stays small enough to be inlined
    /// in its kernel, and the context itself can stay in registers.
    #[cfg_attr(feature = "alloc", inline(never))]
    #[cfg_attr(not(feature = "alloc"), inline(always))]
    fn request(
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
    fn refuse(&mut self, error: &Error) {
        if let Self::Engine(scope) = self {
            scope.has_used_port = true;
            scope.port.trace(*scope.cursor, scope.chart, Trace::Refused(error));
        }
    }
}

impl<E> Port<'_, E> {
    /// Tells the tracer, if there is one. It learns where the machine is, but not its clocks.
    #[cfg_attr(feature = "alloc", cold, inline(never))]
    fn trace(&mut self, cursor: Cursor, chart: &'static Chart, trace: Trace<'_>) {
        let view = self.view(View::new(cursor, chart, &[]));
        if let Some(tracer) = &mut self.tracer {
            tracer.trace(&view, trace);
        }
    }
}

impl<M: Fsm> Status<M> for Ctx<'_, '_, '_, '_, M> {
    #[inline(always)]
    fn view(&self) -> View<'_> {
        self.call.link.view()
    }

    #[inline(always)]
    fn time_in_state_ms(&self) -> u32 {
        match &self.call.link {
            Link::Flat(core, _) => core.cursor.time_ms,
            Link::Engine(scope) => scope.time_ms,
        }
    }
}

impl<M: Fsm> core::fmt::Debug for Ctx<'_, '_, '_, '_, M> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.view().fmt(f)
    }
}

impl<'a, 'w, 's, M: Fsm> Deref for Ctx<'_, 'a, 'w, 's, M> {
    type Target = Env<'a, 'w, 's, M>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        &self.env
    }
}

impl<M: Fsm> DerefMut for Ctx<'_, '_, '_, '_, M> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.env
    }
}
