//! How a frame's time passes for the component, in each of its forms.

use std::{mem, time::Duration};

use detent_core::{
    Fsm, Table,
    host::{
        Cursor, Lapse, MachineCtx, Mailbox, NONE, Objects, Outbox, Pace, Plan, SharedState, Step,
    },
    limits::STACK,
};

use super::{Body, Boxed, Inline, SYNCED, Source, StateMachine};
use crate::machine::extras::Extras;

impl Inline {
    /// Adds a frame to the fraction, and gives the whole milliseconds that come of it.
    #[inline(always)]
    fn add(&mut self, time: FrameTime) -> u32 {
        let sum = u32::from(self.fraction) + u32::from(time.fraction);
        let carries = sum >= Lapse::PER_MS;
        self.fraction = (if carries { sum - Lapse::PER_MS } else { sum }) as u16;
        time.whole_ms + u32::from(carries)
    }

    /// What that has just given.
    #[inline(always)]
    fn added(&self, time: FrameTime) -> u32 {
        time.whole_ms + u32::from(self.fraction < time.fraction)
    }
}

/// A machine that allocates nothing, and that the plugin has followed.
pub(crate) struct PlainMachine<'a, M: Fsm> {
    pub(crate) table: &'a Table<M>,
    pub(crate) cursor: &'a mut Cursor,
    inline: &'a mut Inline,
}

impl<M: Fsm> PlainMachine<'_, M> {
    /// The address of its chart, and its current row unless it has a deferred request.
    #[inline(always)]
    pub(crate) fn key(&self) -> (usize, usize) {
        (std::ptr::from_ref(self.table.chart()).addr(), self.cursor.row_unless_deferred())
    }

    #[inline(always)]
    pub(crate) fn memory(&self) -> &[u8] {
        &self.inline.memory
    }

    /// The context of a function of a state, with that state's clock, once the machine has advanced by `time`.
    #[inline(always)]
    pub(crate) fn ctx<'r, 'c>(
        &'c mut self,
        outbox: &'c mut Outbox<'r, M::Event>,
        state: (u8, u32),
        time: FrameTime,
        random: u64,
    ) -> MachineCtx<'r, 'c, M> {
        let dt_ms = self.inline.added(time);
        let parts = (&mut *self.cursor, self.table.chart(), &mut self.inline.memory[..]);
        MachineCtx::in_update(parts, outbox, state, (dt_ms, None), random)
    }

    /// See [`StateMachine::advance`]. It needs no plan if that has no clocks.
    #[inline(always)]
    pub(crate) fn advance(&mut self, plan: Option<&Plan>, time: FrameTime) -> u32 {
        let dt_ms = self.inline.add(time);
        let [words @ .., _] = &mut self.inline.memory;
        plan.into_iter().for_each(|plan| plan.advance_small(words, dt_ms));
        self.cursor.advance(dt_ms);
        self.cursor.time_ms
    }
}

/// The cursor, the memory and the states of a named machine.
type NamedParts<'a, M> = (&'a mut Cursor, &'a mut [u8], &'a mut Objects<dyn SharedState<M>>);

/// The length of an update.
#[derive(Clone, Copy, Default)]
pub(crate) struct FrameTime {
    pub(crate) lapse: Lapse,
    whole_ms: u32,
    fraction: u16,
}

impl From<Duration> for FrameTime {
    fn from(delta: Duration) -> Self {
        let lapse = Lapse::from(delta);
        let (whole_ms, fraction) = lapse.split();
        // With no fraction nothing carries, so the longest frame cannot overflow.
        Self { lapse, whole_ms, fraction: if whole_ms == u32::MAX { 0 } else { fraction } }
    }
}

/// # Its time
impl<M: Fsm> StateMachine<M> {
    pub(crate) fn pace(&self) -> Pace {
        let pace = self.extras().map_or(Pace::NORMAL, |extras| extras.pace);
        Pace { fraction: self.inline().fraction, ..pace }
    }

    pub(crate) fn set_pace(&mut self, pace: Pace) {
        self.inline_mut().fraction = pace.fraction;
        if pace != self.pace() {
            self.extras_mut().pace = pace;
        }
    }

    /// Lets `delta` pass as on a [`Replica`](crate::Replica): its clocks advance, pauses and held events
    /// run out, and no rule or callback runs. That is all that an update does to a machine which only
    /// waits, so a sender can tell by it whether a peer is still right.
    pub fn advance_clocks(&mut self, delta: Duration) {
        let (mut pace, lapse) = (self.pace(), Lapse::from(delta));
        if self.is_waiting() || self.is_closed() {
            return;
        } else if self.stands_still() {
            pace.sit_out(lapse);
            return self.set_pace(pace);
        }
        let (dt_ms, is_tick) = (pace.scale(lapse), lapse.0 > 0 && pace.speed > 0);
        self.set_pace(pace);
        let mut mailbox = Mailbox::default();
        if let Some(extras) = self.existing_extras().filter(|it| !it.spilled.events.is_empty()) {
            mailbox = Mailbox::growing(|_| ());
            mailbox.growth.iter_mut().for_each(|it| it.held = mem::take(&mut extras.spilled));
        }
        self.inner().pass_time(dt_ms, is_tick, Outbox::new(&mut mailbox, None));
        if let Some(growth) = mailbox.growth {
            self.extras_mut().spilled = growth.held;
        }
    }

    /// It as the quickest loops take it, if it is plain.
    #[inline(always)]
    pub(crate) fn as_plain(&mut self) -> Option<PlainMachine<'_, M>> {
        let (inline, table): (_, &Table<M>) = match &mut self.body {
            Body::Static(inline, table) => (inline, table),
            Body::Loaded(inline, table) => (inline, table),
            Body::Boxed(..) => return None,
        };
        let cursor = &mut self.cursor;
        (inline.birth & SYNCED != 0).then_some(PlainMachine { table, cursor, inline })
    }

    /// Lets a frame pass at normal speed, as [`Pace::scale`] would, and returns the current state's clock.
    #[inline(always)]
    pub(crate) fn advance(&mut self, plan: &Plan, time: FrameTime) -> u32 {
        let dt_ms = self.inline_mut().add(time);
        let (cursor, memory) = self.cursor_and_memory();
        plan.advance(cursor, memory, dt_ms)
    }

    /// The same for a named machine whose update has nothing to see to but its current state. It gives
    /// the machine's parts, and the milliseconds.
    #[inline(always)]
    pub(crate) fn advance_named(&mut self, time: FrameTime) -> Option<(NamedParts<'_, M>, u32)> {
        let is_ready = self.is_synced() && self.cursor.row_unless_deferred() < NONE.into();
        let Body::Boxed(inline, boxed) = &mut self.body else { return None };
        let Boxed { source: Source::Objects(objects), extras, .. } = &mut **boxed else {
            return None;
        };
        if !is_ready || extras.as_deref().is_some_and(Extras::needs_own_update) {
            return None;
        }
        let dt_ms = inline.add(time);
        self.cursor.advance(dt_ms);
        Some(((&mut self.cursor, &mut inline.memory[..STACK], objects), dt_ms))
    }

    /// The clock of the state that `step` belongs to.
    #[inline(always)]
    pub(crate) fn clock(&mut self, step: &Step) -> u32 {
        if step.is_of_current_state() {
            return self.cursor.time_ms;
        }
        let (cursor, memory) = self.cursor_and_memory();
        step.clock(cursor, memory)
    }

    /// The milliseconds that it has just [advanced](Self::advance) by.
    #[inline(always)]
    pub(crate) fn dt_ms(&self, time: FrameTime) -> u32 {
        self.inline().added(time)
    }
}
