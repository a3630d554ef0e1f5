//! What few machines have.

use std::collections::VecDeque;

use bevy_ecs::entity::Entity;
use detent_core::{
    Error, Fsm, Record, Save,
    host::{Backlog, Chart, Command, Pace, Posted, Ring, Slot, Spilled, Trace, View},
};

use crate::state_ref::OwnedKey;

/// A call from outside, as a value that can wait.
pub(crate) type QueuedCommand<M> = Command<OwnedKey<M>, <M as Fsm>::Event>;

#[derive(Clone)]
pub(crate) struct Extras<M: Fsm> {
    /// Its pause and speed. The fraction is in the component itself.
    pub(super) pace: Pace,
    /// The data of the held events, by their place in the queue.
    pub(super) held: Vec<Option<M::Event>>,
    /// The held events that its memory has no room for.
    pub(crate) spilled: Spilled<M::Event>,
    /// The state of its random numbers, if its table has no place for that and it has drawn or been seeded.
    pub(super) random: u64,
    pub(crate) tasks: Vec<Task>,
    /// Events for the start of the next update.
    pub(crate) posted: Vec<Posted<M::Event>>,
    /// Commands that came too early: during `Startup`, or before its chart.
    pub(crate) commands: VecDeque<QueuedCommand<M>>,
    /// What a load or a reload has left to do.
    pub(super) backlog: Backlog,
    pub(crate) waiting: Option<Box<Waiting<M>>>,
    pub(super) submachine: Option<Submachine>,
    /// A refusal that had no caller to return to. The next update logs it.
    pub(crate) mistake: Option<Box<Error>>,
    pub(crate) watchers: Watchers,
}

/// A task that a state waits for.
#[derive(Clone)]
pub(crate) struct Task {
    pub(crate) state: Box<str>,
    /// The entity that runs it, and the one whose machine began it.
    pub(crate) entity: Entity,
    pub(crate) owner: Entity,
}

/// Who is told of all that the machine does.
#[derive(Clone, Default)]
pub(crate) struct Watchers {
    pub(crate) recorder: Option<Box<Ring<Vec<Slot>>>>,
    /// The charts that the machine ran before its reloads, while the recorder refers to them.
    pub(super) earlier_charts: Vec<Chart>,
    pub(crate) logs: bool,
    pub(crate) studio: bool,
}

impl Watchers {
    /// Tells the recorder, and gives the line for the log if there is to be one.
    pub(crate) fn tell(&mut self, view: &View<'_>, trace: Trace<'_>) -> Option<String> {
        self.recorder.iter_mut().for_each(|ring| ring.note(view, trace));
        if !(self.logs && matches!(trace, Trace::Moved(_))) {
            return None;
        }
        Record::describe_now(*view, trace).map(|line| line.to_string())
    }
}

/// A machine whose table is known only by name so far.
#[derive(Clone)]
pub(crate) struct Waiting<M: Fsm> {
    /// What it is to become.
    pub(crate) save: Save,
    #[cfg(feature = "bevy_asset")]
    pub(crate) chart: Option<bevy_asset::UntypedHandle>,
    pub(crate) deferred: Option<OwnedKey<M>>,
    /// The plugin's migration has yet to see its save.
    pub(crate) needs_migration: bool,
    /// The plugin has looked for its table, and will again when a chart loads.
    pub(crate) is_seen: bool,
    /// The plugin has found that table, and the save does not fit it.
    pub(crate) is_refused: bool,
}

/// What the bindings have decided for a machine that runs in another machine's state.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serialize", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Submachine {
    /// That state is not active.
    pub(super) is_closed: bool,
    /// The visit that it runs for has ended, and its `exit` callbacks have yet to run.
    pub(super) must_stop: bool,
    /// The outer machine is paused.
    pub(super) is_paused: bool,
    /// Where each visit starts, unless that is the table's initial state.
    pub(super) starts_in: Option<Box<str>>,
}

impl<M: Fsm> Extras<M> {
    pub(super) fn new(held_places: u8) -> Self {
        Self {
            pace: Pace::NORMAL,
            held: vec![None; held_places.into()],
            posted: Vec::new(),
            commands: VecDeque::new(),
            backlog: Backlog::EMPTY,
            spilled: Spilled::default(),
            random: 0,
            tasks: Vec::new(),
            waiting: None,
            submachine: None,
            mistake: None,
            watchers: Watchers::default(),
        }
    }

    /// Whether an update has more to see to than a group's plan does.
    pub(super) fn needs_own_update(&self) -> bool {
        let is_blocked = |it: &Submachine| it.is_closed || it.must_stop || it.is_paused;
        let Watchers { recorder, logs, studio, .. } = &self.watchers;
        self.pace.paused
            || self.pace.speed != Pace::UNIT
            || !self.posted.is_empty()
            || !self.commands.is_empty()
            || self.backlog != Backlog::EMPTY
            || self.waiting.is_some()
            || self.submachine.as_ref().is_some_and(is_blocked)
            || self.mistake.is_some()
            || recorder.is_some()
            || *logs
            || *studio
    }
}
