//! What a function is told, and how it asks the machine for things.

use core::ops::{Deref, DerefMut, Range};

use super::{
    Access, Fsm, MachineCtx, Plain, Posted, Scope,
    fsm::Env,
    link::{Link, Moment},
};
use crate::{
    AsState, Cause, Error, ErrorKind, Events, Status,
    definition::{Hook, NONE},
    engine::{Failure, HeldOp, Pending, Position, Subject, Trace, View, random},
};
#[cfg(feature = "alloc")]
use crate::{engine::Cursor, table::Chart};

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

/// Whether a machine accepted what a callback asked for.
///
/// It may be ignored: a refusal changes nothing, reaches the recorder, and in Bevy is logged.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer(pub(super) Result<(), Error>);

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
    pub(super) fn scope(&self) -> Option<&Scope<'r, 'a, M::Event>> {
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
                outbox: super::Outbox { mailbox: super::Mailbox { growth: Some(growth), .. }, .. },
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
