//! A machine's state while it is being put together from something stored, and the check that it
//! is one that the engine can run.

use crate::{
    ErrorKind,
    definition::NONE,
    engine::{Backlog, Cursor, HeldQueue, Position, Slots, View, random},
    limits::MEMORY,
    pace::{Lapse, Pace},
};

/// A machine's state, apart from any machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Draft {
    /// Its current state.
    pub cursor: Cursor,
    /// Its pause, speed and fraction.
    pub pace: Pace,
    /// What a load has left it to do.
    pub backlog: Backlog,
    /// The state of its random numbers, if its table has no place for that.
    pub random: u64,
    /// Its place in Bevy's order of machines.
    pub birth: Birth,
    /// The rest of what its chart has it remember.
    pub memory: [u8; MEMORY],
}

/// A machine's birth number with Bevy's counts of its transitions, or 0. It tells machines and their
/// visits apart, and decides nothing, so all are equal.
#[derive(Clone, Copy, Debug, Default, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(transparent))]
pub struct Birth(pub u32);

impl PartialEq for Birth {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl core::hash::Hash for Birth {
    fn hash<H: core::hash::Hasher>(&self, _: &mut H) {}
}

impl Draft {
    /// A machine that is not running.
    pub const EMPTY: Self = Self {
        cursor: Cursor::STOPPED,
        pace: Pace::NORMAL,
        backlog: Backlog::EMPTY,
        random: 0,
        birth: Birth(0),
        memory: [0; MEMORY],
    };

    /// A copy of what can be seen of a machine. Its owner fills in the rest.
    pub fn of(view: &View<'_>) -> Self {
        let mut draft = Self { cursor: view.cursor, ..Self::EMPTY };
        draft.cursor.take_failure();
        let used = view.memory.iter().take(view.chart.memory.size.into());
        draft.memory.iter_mut().zip(used).for_each(|(place, byte)| *place = *byte);
        draft
    }

    /// Gives it the random numbers of `machine`, if it has none of its own. One with a birth number gets its
    /// own when it starts.
    pub(super) fn keep_seed_of(&mut self, machine: &View<'_>) {
        if self.view(machine).lacks_seed() && (self.birth.0 == 0 || self.cursor.is_running()) {
            random::set_state(&mut self.memory, random::state(machine.memory));
        }
    }

    /// It as a machine with the states of `machine`.
    pub fn view<'a>(&'a self, machine: &View<'a>) -> View<'a> {
        View { cursor: self.cursor, memory: &self.memory, ..*machine }
    }

    #[cfg(any(feature = "alloc", feature = "checkpoint"))]
    pub(super) fn queue<'a>(&'a mut self, chart: &'a crate::table::Chart) -> HeldQueue<'a> {
        HeldQueue::new(chart, &mut self.memory)
    }

    /// Makes a machine what this says. It has [passed the check](Self::checked).
    pub(crate) fn put(&self, cursor: &mut Cursor, memory: &mut [u8]) {
        *cursor = self.cursor;
        memory.fill(0);
        memory.iter_mut().zip(&self.memory).for_each(|(place, byte)| *place = *byte);
    }

    /// Itself, if it describes a possible machine with the states of `machine`.
    pub fn checked(self, machine: &View<'_>) -> Result<Self, ErrorKind> {
        let view = self.view(machine);
        let cursor = self.cursor;
        let exists = |row| row == NONE || view.name(row).is_some();
        // A named machine may wait for its first state, and a table for its `initial` choice.
        let can_start = exists(cursor.previous_or_start) || cursor.start() == view.chart.initial;
        let is_possible = u32::from(self.pace.fraction) < Lapse::PER_MS
            && (self.pace.paused || !self.pace.pause_ends())
            && can_start
            && [cursor.current, cursor.deferred()].into_iter().chain(view.stack()).all(exists)
            && (cursor.is_running() || cursor.time_ms == 0)
            && (0..view.chart.root.lanes).all(|lane| is_leaf_possible(&view, lane))
            && (self.backlog.is_incomplete || !view.is_incomplete())
            && meaningful_part(&view) == self.memory;
        if is_possible { Ok(self) } else { Err(ErrorKind::Corrupt) }
    }
}

fn is_leaf_possible(view: &View<'_>, lane: u8) -> bool {
    let chart = view.chart;
    let leaf = view.leaf(lane);
    leaf == NONE
        || (view.name(leaf).is_some()
            && chart.node(leaf).lane == lane
            && chart.outwards(leaf).all(|row| view.is_active(row)))
}

/// A memory with only those bytes of the machine's that mean something. The others must be 0, so
/// that equal machines compare equal.
fn meaningful_part(view: &View<'_>) -> [u8; MEMORY] {
    let chart = view.chart;
    let mut kept = [0; MEMORY];
    let mut keep = |start: u8, len: u8| {
        let bytes = kept.iter_mut().zip(view.memory).skip(start.into()).take(len.into());
        bytes.for_each(|(place, byte)| *place = *byte);
    };
    keep(0, chart.memory.seed);
    if !view.cursor.is_running() {
        return kept;
    }
    keep(chart.memory.leaves, chart.root.lanes.saturating_sub(1));
    keep(chart.memory.stack, view.stack().count() as u8);
    for node in view.active_rows().chain([NONE]).map(|row| chart.node(row)) {
        keep(node.clock, 4);
        keep(node.visit.0, node.visit.1.saturating_sub(node.visit.0));
    }
    for (row, node) in (0..NONE).zip(&*chart.nodes) {
        for index in 0..node.remembered() {
            let last = view.memory.row(node.last_leaves, index);
            if last != row && chart.contains(row, last) {
                keep(node.last_leaves.saturating_add(index), 1);
            }
        }
    }
    let mut queue = HeldQueue::new(chart, &mut kept);
    for event in view.held().filter(|event| chart.events.get(event.kind.into()).is_some()) {
        queue.push(event);
    }
    kept
}
