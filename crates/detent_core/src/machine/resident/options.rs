//! A resident machine's start, seed, pace, recorder and named states.

use alloc::boxed::Box;

use super::{Resident, Source, Tenant};
use crate::{
    AsState, Error, ErrorKind, Fsm, Recording,
    definition::NONE,
    engine::{Trace, random},
    pace::Pace,
    states::Key,
    trace::Ring,
    typed::{Objects, SharedState},
};

/// # Starting
impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// Whether it is not running, and is to start.
    #[inline]
    pub fn waits_to_start(&self) -> bool {
        self.cursor.start() != NONE
    }

    /// Whether it is to start, and has a state to start in.
    #[inline]
    pub fn can_start(&self) -> bool {
        self.waits_to_start() && self.view().name(0).is_some()
    }

    /// The state that it is to start in, unless that is the initial one.
    pub fn planned_start(&self) -> Option<&str> {
        let view = self.view();
        view.name(self.cursor.start()).filter(|_| self.cursor.start() != view.chart.initial)
    }

    /// Has it start in `state`, or in the initial one. If it has no such state, it will not start.
    pub fn plan_start(&mut self, state: Option<Key<'_, M>>) -> Result<(), Error> {
        let view = self.view();
        let row = state.map_or(Ok(view.chart.initial), |state| view.resolve(state));
        self.cursor.set_start(*row.as_ref().unwrap_or(&NONE));
        row.map(drop)
    }

    /// Whether a reload has left states to be entered.
    #[inline]
    pub fn is_entering(&self) -> bool {
        self.extras_unless_ordinary().is_some_and(|extras| extras.is_entering)
    }

    /// Whether its table uses chance, and it has been given no seed.
    #[inline]
    pub fn lacks_seed(&self) -> bool {
        let view = self.view();
        view.chart.uses.random && random::state(view.memory) == 0
    }

    /// Sets its random numbers, if its table has any.
    pub fn set_seed(&mut self, seed: u64) {
        if self.view().chart.uses.random
            && let Some(boxed) = &mut self.boxed
        {
            random::set_state(boxed.memory.bytes(), random::seeded(seed));
        }
    }
}

/// # Pause, speed and the recorder
impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// Its pause and speed.
    #[inline]
    pub fn pace(&self) -> Pace {
        self.extras().map_or(Pace::NORMAL, |extras| extras.pace)
    }

    /// Sets its pause and speed.
    #[inline]
    pub fn set_pace(&mut self, pace: Pace) {
        if pace != self.pace() {
            self.change(|extras| extras.pace = pace);
        }
    }

    /// What it did and refused lately, if it has a recorder.
    pub fn recording(&self) -> Option<Recording<'_>> {
        Some(self.extras()?.recorder.as_ref()?.recording(self.view()))
    }

    /// Gives it a recorder of this capacity, unless it has that, or takes its recorder away.
    pub fn set_recorder(&mut self, capacity: Option<usize>) {
        if self.extras().and_then(|extras| Some(extras.recorder.as_ref()?.capacity())) != capacity {
            self.change(|extras| {
                extras.recorder = capacity.map(|it| Box::new(Ring::with_capacity(it)));
            });
        }
    }

    /// Sets the time that its recorder gives to what happens from now on.
    #[inline]
    pub fn set_recorder_time(&mut self, now_ms: u32) {
        if self.crowd_table.is_none()
            && let Some(extras) = self.extras_mut()
            && let Some(recorder) = &mut extras.recorder
        {
            recorder.set_time(now_ms);
        }
    }

    /// Tells its recorder of something that the host refused.
    pub fn record_refusal(&mut self, error: &Error) {
        if let Some(mut recorder) = self.extras_mut().and_then(|extras| extras.recorder.take()) {
            recorder.note(&self.view(), Trace::Refused(error));
            self.change(|extras| extras.recorder = Some(recorder));
        }
    }
}

/// # Named machines
impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// Its states, if it is a named machine.
    pub fn objects(&self) -> Option<&Objects<dyn SharedState<M>>> {
        if let Source::Objects(objects) = &self.extras()?.source { Some(objects) } else { None }
    }

    /// Its states to change, if it is a named machine.
    pub fn objects_mut(&mut self) -> Option<&mut Objects<dyn SharedState<M>>> {
        if let Source::Objects(objects) = &mut self.extras_mut()?.source {
            Some(objects)
        } else {
            None
        }
    }

    /// Adds a state, and perhaps makes it current with no callback.
    pub fn add(
        &mut self,
        name: impl AsState<M>,
        state: Box<dyn SharedState<M>>,
        make_current: bool,
    ) -> Result<(), Error> {
        let extras = self.boxed.as_mut().and_then(|boxed| boxed.extras.as_mut());
        match extras.map(|extras| &mut extras.source) {
            Some(Source::Objects(objects)) => {
                objects.add(name, state, make_current.then_some(&mut self.cursor))
            }
            _ => Err(Error::naming(ErrorKind::NotNamed, name.key().name(), [])),
        }
    }
}
