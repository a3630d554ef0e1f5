//! What a function is told, and how it asks the machine for things.

use core::ops::{Deref, DerefMut, Range};

use super::{Access, Core, Fsm, Outbox, Plain, Posted, fsm::Env};
use crate::{
    AsState, Cause, Error, ErrorKind, Events, Status,
    definition::{Hook, NONE},
    engine::{Change, Cursor, Failure, HeldOp, Pending, Position, Subject, Trace, View, random},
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
///
/// ```
/// # use detent_core::prelude::*;
/// states! { enum Tank { Filling, Full } }
/// impl Fsm for Tank { type Data = Plain<u32>; type Event = (); }
/// table! { static TANK: Table<Tank> { Filling { update fill; } Full {} } }
///
/// fn fill(level: &mut Me<Tank>, ctx: &mut Ctx<Tank>) {
///     *level += ctx.dt_ms();
///     if *level >= 1000 {
///         ctx.request(Tank::Full);
///     }
/// }
/// # let mut tank = machine!(TANK);
/// # tank.start(&mut 0).unwrap();
/// # tank.update(&mut 0, 1000);
/// # assert!(tank.is_in(Tank::Full));
/// ```
pub struct Ctx<'r, 'a, 'w: 'a, 's: 'a, M: Fsm> {
    pub(super) machine: MachineCtx<'r, 'a, M>,
    pub(super) env: Env<'a, 'w, 's, M>,
}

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
    pub const NONE: Self = Self { answer: 0, has_used_outbox: false, pending: None };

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

/// What a callback may return: nothing, or a `Result` whose error converts to the machine's event.
#[diagnostic::on_unimplemented(
    message = "a callback cannot return `{Self}`",
    note = "return nothing, or a `Result<(), E>` where `E: Into<Event>`; a closure that asks the machine for something needs braces and a `;`"
)]
pub trait Fallible<M: Fsm> {
    /// [Reports](Ctx::report) it, if it is an error.
    fn report_to(self, ctx: &mut Ctx<'_, '_, '_, '_, M>);
}

impl<M: Fsm> Fallible<M> for () {
    #[inline(always)]
    fn report_to(self, _: &mut Ctx<'_, '_, '_, '_, M>) {}
}

/// The type of `panic!()`, which has no name of its own yet.
type Never = <fn() -> ! as Returns>::Output;

pub trait Returns {
    type Output;
}

impl<T> Returns for fn() -> T {
    type Output = T;
}

impl<M: Fsm> Fallible<M> for Never {
    fn report_to(self, _: &mut Ctx<'_, '_, '_, '_, M>) {}
}

/// Runs a callback of a `table!`.
#[inline(always)]
pub fn call<M: Fsm, R: Fallible<M>>(
    callback: fn(&mut super::Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> R,
    me: &mut super::Me<'_, '_, M>,
    ctx: &mut Ctx<'_, '_, '_, '_, M>,
) {
    callback(me, ctx).report_to(ctx);
}

/// Runs a callback that has captured what an event's pattern has bound.
#[inline(always)]
pub fn call_bound<M: Fsm, R: Fallible<M>>(
    callback: impl FnOnce(&mut super::Me<'_, '_, M>, &mut Ctx<'_, '_, '_, '_, M>) -> R,
    me: &mut super::Me<'_, '_, M>,
    ctx: &mut Ctx<'_, '_, '_, '_, M>,
) {
    callback(me, ctx).report_to(ctx);
}

/// The same for a guard, a weight or a score.
#[inline(always)]
pub fn ask_bound<M: Fsm, R>(
    function: impl FnOnce(&super::Me<'_, '_, M>, &Ctx<'_, '_, '_, '_, M>) -> R,
    me: &super::Me<'_, '_, M>,
    ctx: &Ctx<'_, '_, '_, '_, M>,
) -> R {
    function(me, ctx)
}

impl<M: Fsm, E: Into<M::Event>> Fallible<M> for Result<(), E> {
    #[inline(always)]
    fn report_to(self, ctx: &mut Ctx<'_, '_, '_, '_, M>) {
        ctx.report(self);
    }
}

/// # What it tells
impl<'r, 'a, M: Fsm> Ctx<'r, 'a, '_, '_, M> {
    /// The milliseconds of this update. 0 in a transition that was asked for from outside.
    #[inline]
    pub fn dt_ms(&self) -> u32 {
        self.machine.moment.dt_ms
    }

    /// Why this transition happens, or this action runs. `None` in `update` and in guards.
    #[inline]
    pub fn cause(&self) -> Option<Cause> {
        self.machine.moment.change.map(|change| change.cause)
    }

    /// The leaf that this transition leaves, in this callback's own region. `None` on start, and
    /// outside a transition. For the action of a rule that stays, it is the leaf that stays.
    #[inline]
    pub fn from(&self) -> Option<M> {
        self.view().variant(self.machine.moment.change?.from)
    }

    /// The leaf that this transition goes to, in this callback's own region. `None` on stop, and
    /// outside a transition. For the action of a rule that stays, it is the leaf that stays.
    #[inline]
    pub fn to(&self) -> Option<M> {
        self.view().variant(self.machine.moment.change?.to)
    }

    /// [`from`](Self::from) as a name, which every state has.
    pub fn from_name(&self) -> Option<&str> {
        self.view().name(self.machine.moment.change?.from)
    }

    /// [`to`](Self::to) as a name, which every state has.
    pub fn to_name(&self) -> Option<&str> {
        self.view().name(self.machine.moment.change?.to)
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
        self.scope()?.outbox.mailbox.open.as_ref()?.variant()
    }

    /// The name of the event being handled.
    pub fn event_name(&self) -> Option<&str> {
        let scope = self.scope()?;
        Some(scope.chart.event_name(scope.outbox.mailbox.open.as_ref()?.kind()))
    }

    /// In the action of an `every` rule, how many periods have ended since it was last tried.
    /// That is more than 1 after a long frame, or a long sleep. Any other function is told 1.
    #[inline]
    pub fn periods(&self) -> u32 {
        self.scope().map_or(1, |scope| scope.periods)
    }

    #[inline(always)]
    fn scope(&self) -> Option<&Scope<'r, 'a, M::Event>> {
        if let Link::Engine(scope) = &self.machine.link { Some(scope) } else { None }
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
        let Moment { change, pending, .. } = self.machine.moment;
        #[cfg(feature = "alloc")]
        if let (crate::states::Key::Variant(state), Link::Engine(scope)) =
            (state.key(), &self.machine.link)
            && let Some(row) = inactive_row(scope.chart, *scope.cursor, scope.memory, state.id())
        {
            self.set_pending(Some(Pending::new(
                row,
                if change.is_some() { Cause::Chain } else { Cause::Request },
            )));
            return Answer(Ok(()));
        }
        let (pending, answer) =
            self.machine.link.reborrow().request(state, change.is_some(), pending);
        self.set_pending(pending);
        if let Link::Engine(scope) = &mut self.machine.link {
            scope.has_used_outbox |= !answer.is_ok();
        }
        answer
    }

    /// Goes to `state` at the start of the next update, so that the new state gets that frame.
    pub fn defer(&mut self, state: impl AsState<M>) -> Answer {
        let deferred = self.view().resolve(state.key()).map(|row| match &mut self.machine.link {
            Link::Flat(core, _) => core.cursor.replace_deferred(row),
            Link::Engine(scope) => scope.cursor.replace_deferred(row),
        });
        self.answer(deferred.map(drop))
    }

    /// Exits the current state and enters it again, when this `update` callback returns. In a
    /// region, that is the region's leaf.
    pub fn restart(&mut self) -> Answer {
        self.ask(match self.machine.moment.change {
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
        self.post(Posted::Variant(event))
    }

    /// Fails with an error as its event, if `result` is one. Returning the `Result` does the same.
    ///
    /// The exits of the transition in flight still run, and no other callback does. Then the event is
    /// offered to this callback's state, its ancestors and the any-state rules, ahead of all else. If
    /// no rule moves the machine, it stops.
    pub fn report(&mut self, result: Result<(), impl Into<M::Event>>) {
        if let Err(error) = result {
            self.fail(Some(error.into()));
        }
    }

    #[cold]
    fn fail(&mut self, event: Option<M::Event>) {
        let kind = event.as_ref().map(Events::kind);
        let is_too_late = self.cause() == Some(Cause::Stop);
        self.machine.moment.pending = Some(match &mut self.machine.link {
            Link::Flat(..) if self.machine.moment.pending.is_some_and(Pending::is_failure) => {
                return;
            }
            Link::Flat(..) => Pending::new(kind.unwrap_or(NONE), Cause::Stop),
            Link::Engine(scope) if scope.outbox.mailbox.failure.is_some() => {
                // The first failure moves the machine, and later ones follow as any event does.
                if let Some(event) = event {
                    self.send(event);
                }
                return;
            }
            Link::Engine(scope) => {
                scope.has_used_outbox = true;
                scope.outbox.mailbox.failure =
                    Some((Failure::new(kind, scope.state, is_too_late), event));
                Pending::FAILED
            }
        });
    }

    /// Sends an event by name: one of a chart file's own, or a variant that carries no data.
    pub fn send_named(&mut self, name: &str) -> Answer {
        let view = self.view();
        match Posted::named(&view, name) {
            Ok(event) => self.post(event),
            Err(error) => self.answer(Err(error)),
        }
    }

    /// Drops the held events of this name, as a stagger empties an input buffer.
    pub fn drop_held(&mut self, event: &str) -> Answer {
        let view = self.view();
        let kind = view.chart.events.iter().position(|known| known == event);
        let kind = kind
            .ok_or_else(|| Error::naming(ErrorKind::UnknownEvent, event, view.chart.events.iter()));
        let dropped = kind.map(|kind| self.discard(Some(kind as u8)));
        self.answer(dropped)
    }

    /// Drops all the held events.
    pub fn drop_all_held(&mut self) {
        self.discard(None);
    }

    fn discard(&mut self, kind: Option<u8>) {
        let Link::Engine(Scope { cursor, chart, memory, outbox, .. }) = &mut self.machine.link
        else {
            return;
        };
        let mut at = 0;
        while let Some(event) = outbox.held_queue(chart, memory).get(at) {
            if kind.is_some_and(|kind| kind != event.kind) || outbox.mailbox.is_opened(at) {
                at += 1;
                continue;
            }
            outbox.held_queue(chart, memory).remove(at);
            outbox.mailbox.move_held(outbox.held, chart.memory.queue, HeldOp::Remove(at));
            outbox.trace(
                **cursor,
                chart,
                Trace::Dropped(ErrorKind::Discarded, Subject::Event(event.kind)),
            );
        }
    }

    /// Draws a number from `range` with the machine's own random numbers, which are in its
    /// snapshots and saves.
    ///
    /// In Bevy that works in any table. On the core, the table must say `seed` or use chance itself: if
    /// not, the callback fails, and the machine stops. For an empty range, the answer is its start.
    pub fn random(&mut self, range: Range<u32>) -> u32 {
        let drawn = match &mut self.machine.link {
            Link::Engine(scope) if scope.chart.uses.random => random::draw(scope.memory),
            #[cfg(feature = "alloc")]
            Link::Engine(Scope {
                outbox: Outbox { mailbox: super::Mailbox { growth: Some(growth), .. }, .. },
                has_used_outbox,
                random: own,
                ..
            }) => {
                if *own != 0 {
                    growth.random = core::mem::take(own);
                }
                *has_used_outbox = true;
                growth.is_changed = true;
                random::next(&mut growth.random)
            }
            _ => {
                self.fail(None);
                0
            }
        };
        random::scale(drawn, range.start, range.end)
    }

    /// Whether the rest of a list of callbacks is left out. With no hook, they are actions.
    #[doc(hidden)]
    #[inline]
    pub fn ends_list(&self, hook: Option<Hook>) -> bool {
        match (hook, self.machine.moment.pending) {
            (Some(Hook::Exit), _) | (_, None) => false,
            (Some(Hook::Update), Some(_)) => true,
            (_, Some(pending)) => pending.is_failure(),
        }
    }

    fn post(&mut self, event: Posted<M::Event>) -> Answer {
        let kind = event.kind();
        let stops = self.cause() == Some(Cause::Stop);
        let refusal = match &mut self.machine.link {
            Link::Engine(scope) if !scope.chart.is_flat => {
                scope.has_used_outbox = true;
                (stops || !scope.outbox.mailbox.send(event, M::EVENTS_WAITING))
                    .then_some(ErrorKind::EventDropped)
            }
            _ => Some(ErrorKind::NoRule),
        };
        self.answer(
            refusal.map_or(Ok(()), |refusal| Err(self.view().chart.events.error(refusal, kind))),
        )
    }

    /// Nothing takes the place of a failure.
    #[inline(always)]
    fn set_pending(&mut self, pending: Option<Pending>) {
        if M::Event::NAMES.is_empty()
            || !self.machine.moment.pending.is_some_and(Pending::is_failure)
        {
            self.machine.moment.pending = pending;
        }
    }

    #[inline(always)]
    fn ask(&mut self, pending: Result<Option<Pending>, Error>) -> Answer {
        if let Ok(pending @ Some(_)) = pending {
            self.set_pending(pending);
        }
        self.answer(pending.map(drop))
    }

    #[inline(always)]
    fn answer(&mut self, result: Result<(), Error>) -> Answer {
        if let Err(error) = &result {
            self.machine.link.refuse(error);
        }
        Answer(result)
    }
}

/// The row of a variant that a table has, and is not in. That is nearly every request, and its arguments
/// fit in registers.
#[cfg(feature = "alloc")]
#[inline(never)]
fn inactive_row(chart: &Chart, cursor: Cursor, memory: &[u8], id: u8) -> Option<u8> {
    chart.row_of(id.into()).filter(|&row| !View::new(cursor, chart, memory).is_active(row))
}

impl<'r, M: Fsm> Link<'r, '_, M> {
    #[inline(always)]
    fn view(&self) -> View<'_> {
        match self {
            Self::Flat(core, _) => core.view(),
            Self::Engine(scope) => {
                scope.outbox.view(View::new(*scope.cursor, scope.chart, scope.memory))
            }
        }
    }

    /// What a request needs of it.
    #[inline(always)]
    fn reborrow(&mut self) -> Link<'r, '_, M> {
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
            scope.has_used_outbox = true;
            scope.outbox.trace(*scope.cursor, scope.chart, Trace::Refused(error));
        }
    }
}

impl<E> Outbox<'_, E> {
    /// Tells the tracer, if there is one. It learns where the machine is, but not its clocks.
    #[cfg_attr(feature = "alloc", cold, inline(never))]
    fn trace(&mut self, cursor: Cursor, chart: &Chart, trace: Trace<'_>) {
        let view = self.view(View::new(cursor, chart, &[]));
        if let Some(tracer) = &mut self.tracer {
            tracer.trace(&view, trace);
        }
    }
}

impl<M: Fsm> Status<M> for Ctx<'_, '_, '_, '_, M> {
    #[inline(always)]
    fn view(&self) -> View<'_> {
        self.machine.link.view()
    }

    #[cfg(feature = "alloc")]
    fn lacks_name(&self, name: &str) {
        if let Some(growth) = self.scope().and_then(|scope| scope.outbox.mailbox.growth.as_ref()) {
            (growth.lacks_name)(name);
        }
    }

    #[inline(always)]
    fn note_clock_read(&self) {
        // Only a machine with no world around it sleeps.
        if M::Data::standalone_env().is_some()
            && let Some(flag) = self.scope().and_then(|scope| scope.outbox.has_read_clock)
        {
            flag.set(true);
        }
    }

    fn ticks_in_state(&self) -> Option<u32> {
        self.note_clock_read();
        self.view().ticks(self.row())
    }

    #[inline(always)]
    fn time_in_state_ms(&self) -> u32 {
        self.note_clock_read();
        match &self.machine.link {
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
