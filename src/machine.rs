//! The component.

mod call;
mod extras;
mod hooks;
mod named;
mod saves;
mod submachine;

use std::{fmt, time::Duration};

use detent_core::{
    AsState, Error, ErrorKind, Fsm, Recording, Status, Table,
    host::{Pace, Posted, Resident, View},
};

use self::extras::Extras;
pub(crate) use self::{
    call::{Call, CallNow, CallWith},
    hooks::Hooks,
};
use crate::state_ref::OwnedKey;

/// A state machine of type `M` on an entity. An entity can carry one of each type.
///
/// It runs a [`Table`] ([`new`](Self::new)), a chart file (`from_chart`) or states that are
/// objects ([`named`](Self::named)), and starts by itself before its first update.
/// Read it through [`Status`]. There are three ways to move it from outside:
///
/// | When | How |
/// |---|---|
/// | Now | The [`Machines`](crate::Machines) system parameter |
/// | When commands are applied | [`MachineCommands`](crate::MachineCommands) |
/// | At the start of its next update | [`defer`](Self::defer) and [`post`](Self::post) |
///
/// The plugin marks it changed on a transition, and not when time passes. Removing or despawning
/// it runs no callback. A clone resumes where the original is.
///
/// It takes 24 bytes. A table that needs memory, named states, pause, speed, the recorder and
/// anything that is bound to its states add one allocation.
#[cfg_attr(
    feature = "bevy_reflect",
    derive(bevy_reflect::Reflect),
    reflect(opaque, type_path = false, no_field_bounds, Clone, Debug)
)]
pub struct StateMachine<M: Fsm>(pub(crate) Inner<M>);

pub(crate) type Inner<M> = Resident<M, Extras<M>>;

impl<M: Fsm> StateMachine<M> {
    /// A machine that will start in the table's initial state.
    #[inline]
    pub fn new(table: &'static Table<M>) -> Self {
        Self(Resident::new(table))
    }

    /// Makes it start in `state`. If it has no such state, that is logged and it does not start.
    #[must_use]
    pub fn starting_in(mut self, state: impl AsState<M>) -> Self {
        if self
            .change_waiting(|waiting| waiting.save.save_mut().start_in(state.key().name()))
            .is_none()
        {
            let planned = self.0.plan_start(Some(state.key()));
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

    /// Sets its random numbers, if its table has any.
    ///
    /// Without this, each machine gets a seed of its own when it is inserted. That depends only on
    /// the time and on the order of insertion, so it is the same in every run.
    pub fn set_seed(&mut self, seed: u64) {
        if self.change_waiting(|waiting| waiting.save.set_seed(seed)).is_none() {
            self.0.set_seed(seed);
        }
    }

    /// The table that it runs. `None` for a named machine, and while it waits for its chart.
    pub fn table(&self) -> Option<&'static Table<M>> {
        self.0.table()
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
        if self
            .change_waiting(|waiting| waiting.deferred = Some(OwnedKey::new(state.key())))
            .is_some()
        {
            return Ok(());
        }
        self.0.defer(state.key()).inspect_err(|error| self.0.record_refusal(error))
    }

    /// [`post`](Self::post) under its older name. It does not keep an event until a state takes it: for
    /// that, a table says `hold`.
    pub fn defer_event(&mut self, event: M::Event) {
        self.post(event);
    }

    /// Sends `event` at the start of the next update. Several are handled in order.
    ///
    /// Until then a clone or a save has it, but a snapshot does not.
    pub fn post(&mut self, event: M::Event) {
        if self.is_closed() {
            self.report_later(Err(ErrorKind::Waiting.into()));
        } else if self.is_waiting() {
            self.change_waiting(|waiting| waiting.save.post(event));
        } else {
            self.0.post(Posted::Variant(event));
        }
    }

    /// Stops its clocks and its updates, and those of its submachines. Requests
    /// and events from outside still work.
    pub fn pause(&mut self) {
        self.0.set_pace(Pace { paused: true, pause_left_ms: 0, ..self.0.pace() });
    }

    /// [`pause`](Self::pause) for a time, as in hit-stop. It sits out every update that begins within
    /// that time, which its own speed does not scale. Of two pauses, the longer holds.
    pub fn pause_for(&mut self, time: Duration) {
        let mut pace = self.0.pace();
        pace.pause_for(u32::try_from(time.as_millis()).unwrap_or(u32::MAX));
        self.0.set_pace(pace);
    }

    /// Ends a pause of either kind.
    pub fn unpause(&mut self) {
        self.0.set_pace(Pace { paused: false, pause_left_ms: 0, ..self.0.pace() });
    }

    /// Whether it is paused.
    pub fn is_paused(&self) -> bool {
        self.0.pace().paused
    }

    /// Sets how fast its time runs, on top of Bevy's virtual time: 0.5 is half speed.
    ///
    /// It is rounded to thousandths, so that results are the same on every platform. A negative
    /// speed, or NaN, is 0.
    pub fn set_speed(&mut self, speed: f32) {
        let speed = (speed * Pace::UNIT as f32).round() as u32;
        self.0.set_pace(Pace { speed, ..self.0.pace() });
    }

    /// How fast its time runs.
    pub fn speed(&self) -> f32 {
        self.0.pace().speed as f32 / Pace::UNIT as f32
    }

    /// What it did and refused lately. `None` unless the entity has
    /// [`RecordTransitions`](crate::RecordTransitions).
    pub fn recording(&self) -> Option<Recording<'_>> {
        self.0.recording()
    }
}

impl<M: Fsm> From<&'static Table<M>> for StateMachine<M> {
    fn from(table: &'static Table<M>) -> Self {
        Self::new(table)
    }
}

impl<M: Fsm> Clone for StateMachine<M> {
    #[inline]
    fn clone(&self) -> Self {
        let mut clone = Self(self.0.clone());
        clone.unsettle();
        clone
    }
}

impl<M: Fsm> Status<M> for StateMachine<M> {
    #[inline]
    fn view(&self) -> View<'_> {
        self.0.view()
    }
}

impl<M: Fsm> fmt::Debug for StateMachine<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)?;
        f.write_str(match self {
            _ if self.is_waiting() => ", waiting for its table",
            _ if self.is_paused() => ", paused",
            _ => "",
        })
    }
}
