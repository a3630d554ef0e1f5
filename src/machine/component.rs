//! What can be asked of the component, and set on it.

use std::{fmt, time::Duration};

use detent_core::{
    AsState, Error, ErrorKind, Events, Fsm, Recording, Status, Table,
    host::{Backlog, Key, Lapse, NONE, Pace, Posted, Spilled, Trace, random},
    limits::QUEUE,
};

use super::{
    extras::{QueuedCommand, Waiting},
    storage::StateMachine,
};
use crate::state_ref::OwnedKey;

/// # Starting, asking and pausing
impl<M: Fsm> StateMachine<M> {
    /// Makes it start in `state`. If it has no such state, that is logged and it does not start.
    #[must_use]
    pub fn starting_in(mut self, state: impl AsState<M>) -> Self {
        if let Some(waiting) = self.waiting_mut() {
            waiting.save.starts_in = Some(state.key().name().into());
        } else {
            let planned = self.plan_start(Some(state.key()));
            self.report_later(planned);
        }
        self
    }

    /// [`set_seed`](Self::set_seed) as a builder.
    #[must_use]
    pub fn with_seed(mut self, seed: u64) -> Self {
        self.set_seed(seed);
        self
    }

    /// Sets its random numbers.
    /// Without this, each machine has a seed of its own, from its place in the order of insertion. So it
    /// is the same in every run, and in a frame that is played again.
    pub fn set_seed(&mut self, seed: u64) {
        if let Some(waiting) = self.waiting_mut() {
            waiting.save.set_random(random::seeded(seed));
        } else if self.view().chart.uses.random {
            self.inner().set_seed(seed);
        } else {
            self.set_spare_random(random::seeded(seed));
        }
    }

    /// Whether it waits for a chart file to load, or for the table that its save names.
    pub fn is_waiting(&self) -> bool {
        self.waiting().is_some()
    }

    /// Goes to `state` at the start of the next update, so that the new state gets that frame.
    /// The last of several wins. An unknown state is refused at once.
    pub fn defer(&mut self, state: impl AsState<M>) -> Result<(), Error> {
        if self.is_closed() {
            return Err(ErrorKind::Waiting.into());
        }
        if let Some(waiting) = self.waiting_mut() {
            waiting.deferred = Some(OwnedKey::new(state));
            return Ok(());
        }
        self.inner().defer(state.key()).inspect_err(|error| self.record_refusal(error, None))
    }

    /// Sends `event` at the start of the next update. Several are handled in order.
    pub fn post(&mut self, event: M::Event) {
        let saved = self.waiting().map_or(0, |waiting| waiting.save.events().len());
        if self.is_closed() {
            self.report_later(Err(ErrorKind::Waiting.into()));
        } else if saved + self.extras().map_or(0, |extras| extras.posted.len()) >= QUEUE {
            self.report_later(Err(Error::naming(ErrorKind::EventDropped, event.name(), [])));
        } else if let Some(waiting) = self.waiting_mut() {
            waiting.save.post(event.name(), Some(&event));
        } else {
            self.extras_mut().posted.push(Posted::Variant(event));
        }
    }

    /// Stops its clocks and its updates, and those of its submachines. Requests
    /// and events from outside still work.
    pub fn pause(&mut self) {
        self.set_pace(self.pace().with_paused(true));
    }

    /// [`pause`](Self::pause) for a time, as in hit-stop. It sits out every update that begins within
    /// that time, which its own speed does not scale. Of two pauses, the longer holds.
    pub fn pause_for(&mut self, time: Duration) {
        let mut pace = self.pace();
        pace.pause_for(time.into(), 0);
        self.set_pace(pace);
    }

    /// [`pause_for`](Self::pause_for) a number of updates.
    pub fn pause_for_ticks(&mut self, ticks: u32) {
        let mut pace = self.pace();
        pace.pause_for(Lapse(0), ticks);
        self.set_pace(pace);
    }

    /// Ends a pause of any kind.
    pub fn unpause(&mut self) {
        self.set_pace(self.pace().with_paused(false));
    }

    /// Whether it is paused.
    pub fn is_paused(&self) -> bool {
        self.pace().paused
    }

    /// Sets how fast its time runs, on top of Bevy's virtual time: 0.5 is half speed.
    ///
    /// It is rounded to thousandths, so that results are the same on every platform. A negative
    /// speed, or NaN, is 0.
    pub fn set_speed(&mut self, speed: f32) {
        let speed = (speed * Pace::UNIT as f32).round() as u32;
        self.set_pace(Pace { speed, ..self.pace() });
    }

    /// How fast its time runs.
    pub fn speed(&self) -> f32 {
        self.pace().speed as f32 / Pace::UNIT as f32
    }

    /// What it did and refused lately. `None` unless the entity has
    /// [`RecordTransitions`](crate::RecordTransitions).
    pub fn recording(&self) -> Option<Recording<'_>> {
        let watchers = &self.extras()?.watchers;
        Some(
            watchers
                .recorder
                .as_ref()?
                .recording(self.view())
                .with_earlier_charts(&watchers.earlier_charts),
        )
    }
}

/// # What the plugin asks
impl<M: Fsm> StateMachine<M> {
    /// Whether it is not running, and is to start.
    #[inline]
    pub(crate) fn waits_to_start(&self) -> bool {
        self.cursor.start() != NONE
    }

    /// Whether it is to start, and has a state to start in.
    #[inline]
    pub(crate) fn can_start(&self) -> bool {
        self.waits_to_start() && self.view().name(0).is_some()
    }

    /// Has it start in `state`, or in the initial one. If it has no such state, it will not start.
    pub(super) fn plan_start(&mut self, state: Option<Key<'_, M>>) -> Result<(), Error> {
        let view = self.view();
        let row = state.map_or(Ok(view.chart.initial), |state| view.resolve(state));
        self.cursor.set_start(*row.as_ref().unwrap_or(&NONE));
        row.map(drop)
    }

    /// What a load or a reload has left to do, if anything.
    #[inline]
    pub(crate) fn backlog(&self) -> Option<Backlog> {
        Some(self.extras()?.backlog).filter(|backlog| *backlog != Backlog::EMPTY)
    }

    pub(crate) fn take_backlog(&mut self) -> Option<Backlog> {
        self.backlog().inspect(|_| self.extras_mut().backlog = Backlog::EMPTY)
    }

    /// Drops what waits, since its run has ended.
    pub(crate) fn forget_input(&mut self) {
        if let Some(extras) = self.existing_extras() {
            extras.posted.clear();
            extras.tasks.clear();
            extras.spilled = Spilled::default();
            extras.backlog = Backlog::EMPTY;
        }
    }

    #[inline]
    pub(crate) fn waiting(&self) -> Option<&Waiting<M>> {
        self.extras()?.waiting.as_deref()
    }

    /// Whether it has come in place, where no hook saw it, and needs its table or a birth number. That of
    /// the machine that was on its entity is `seat`.
    pub(crate) fn needs_attaching(&self, seat: u32) -> bool {
        let needs_number = self.birth() == 0
            || (self.birth() != seat && (!self.is_running() || self.view().lacks_seed()));
        self.waiting().is_some_and(|waiting| !waiting.is_seen)
            || (needs_number && !self.is_synced())
    }

    pub(crate) fn waiting_mut(&mut self) -> Option<&mut Waiting<M>> {
        self.existing_extras()?.waiting.as_deref_mut()
    }

    pub(crate) fn queued_commands(&self) -> usize {
        self.extras().map_or(0, |extras| extras.commands.len())
    }

    /// The oldest command that came too early, unless the machine still waits for its table.
    #[inline]
    pub(crate) fn take_queued_command(&mut self) -> Option<QueuedCommand<M>> {
        self.existing_extras().filter(|extras| extras.waiting.is_none())?.commands.pop_front()
    }

    /// Keeps the first error of a method that cannot return one, for the log.
    pub(crate) fn report_later(&mut self, result: Result<(), Error>) {
        if let Err(error) = result {
            self.extras_mut().mistake.get_or_insert(Box::new(error));
        }
    }

    /// Tells its recorder of something that was refused, now or at the last time that it was told.
    pub(crate) fn record_refusal(&mut self, error: &Error, now_ms: Option<u32>) {
        if let (machine, Some(watchers)) = self.split()
            && let Some(recorder) = &mut watchers.recorder
        {
            now_ms.into_iter().for_each(|now_ms| recorder.set_time(now_ms));
            recorder.note(&machine.view(), Trace::Refused(error));
        }
    }
}

impl<M: Fsm> From<&'static Table<M>> for StateMachine<M> {
    fn from(table: &'static Table<M>) -> Self {
        Self::new(table)
    }
}

impl<M: Fsm> From<std::sync::Arc<Table<M>>> for StateMachine<M> {
    fn from(table: std::sync::Arc<Table<M>>) -> Self {
        Self::new(table)
    }
}

impl<M: Fsm> fmt::Debug for StateMachine<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)?;
        f.write_str(match self {
            _ if self.waiting().is_some_and(|it| it.is_refused) => ", its save was refused",
            _ if self.is_waiting() => ", waiting for its table",
            _ if self.is_paused() => ", paused",
            _ => "",
        })
    }
}
