//! The component.

mod hooks;
mod named;
mod saves;
mod storage;

use std::fmt;

use detent_core::{
    AsState, Error, ErrorKind, Fsm, Recording, Status, Table,
    host::{Core, Cursor, NONE, Pace, View},
};

pub(crate) use self::storage::{Full, Source, Storage};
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
/// | At the start of its next update | [`defer`](Self::defer) and [`defer_event`](Self::defer_event) |
///
/// The plugin marks it changed on a transition, and not when time passes. Removing or despawning
/// it runs no callback. A clone resumes where the original is.
///
/// It takes 16 bytes. Nesting, a stack, named states, pause, speed and the recorder add one
/// allocation.
#[derive(Clone)]
#[cfg_attr(
    feature = "bevy_reflect",
    derive(bevy_reflect::Reflect),
    reflect(opaque, type_path = false, no_field_bounds, Clone, Debug)
)]
pub struct StateMachine<M: Fsm>(pub(crate) Storage<M>);

impl<M: Fsm> StateMachine<M> {
    /// A machine that will start in the table's initial state.
    #[inline]
    pub fn new(table: &'static Table<M>) -> Self {
        let cursor = Cursor::waiting_to_start(table.shape().initial);
        let mut machine = Self(Storage::Small(Core { cursor, table }));
        if table.shape().needs_memory() {
            machine.0.full();
        }
        machine
    }

    /// Makes it start in `state`. If it has no such state, that is logged and it does not start.
    #[must_use]
    pub fn starting_in(mut self, state: impl AsState<M>) -> Self {
        if let Some(waiting) = self.0.waiting_mut() {
            waiting.save.start_in(state.key().name());
        } else {
            let parts = self.0.parts();
            let row = parts.layout.resolve(state.key());
            parts.cursor.set_start(*row.as_ref().unwrap_or(&NONE));
            self.0.report_later(row.map(drop));
        }
        self
    }

    /// The table that it runs. `None` for a named machine, and while it waits for its chart.
    pub fn table(&self) -> Option<&'static Table<M>> {
        self.0.table()
    }

    /// Whether it waits for a chart file to load, or for the table that its save names.
    pub fn is_waiting(&self) -> bool {
        self.0.waiting().is_some()
    }

    /// Goes to `state` at the start of the next update, so that the new state gets that frame.
    /// The last of several wins. An unknown state is refused at once.
    pub fn defer(&mut self, state: impl AsState<M>) -> Result<(), Error> {
        if self.0.is_suspended() {
            return Err(ErrorKind::Waiting.into());
        }
        if let Some(waiting) = self.0.waiting_mut() {
            waiting.deferred = Some(OwnedKey::new(state));
            return Ok(());
        }
        self.0.parts().defer(state).inspect_err(|error| self.0.record_refusal(error))
    }

    /// Sends `event` at the start of the next update. Several are handled in order.
    ///
    /// Until then it is input and not state: a clone has it, but a snapshot or a save does not.
    pub fn defer_event(&mut self, event: M::Event) {
        if self.0.is_suspended() {
            return self.0.report_later(Err(ErrorKind::Waiting.into()));
        }
        self.0.full().posted.push(event);
    }

    /// Stops its clocks and its updates. Requests and events from outside still work.
    pub fn pause(&mut self) {
        self.0.set_pace(Pace { paused: true, ..self.0.pace() });
    }

    /// Undoes [`pause`](Self::pause).
    pub fn unpause(&mut self) {
        self.0.set_pace(Pace { paused: false, ..self.0.pace() });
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
        let Storage::Full(full) = &self.0 else { return None };
        Some(full.recorder.as_ref()?.recording(full.source.layout()))
    }
}

impl<M: Fsm> Status<M> for StateMachine<M> {
    #[inline]
    fn view(&self) -> View<'_> {
        match &self.0 {
            Storage::Small(core) => View::new(core.cursor, core.layout(), None),
            Storage::Full(full) => View::new(full.cursor, full.source.layout(), Some(&full.memory)),
        }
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
