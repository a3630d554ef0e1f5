//! Putting a save or a checkpoint onto a table that may have changed since.

use super::{
    Draft,
    saved::{CounterKind, Saved, counters},
};
use crate::{
    Error, ErrorKind,
    definition::{History, Length, NONE},
    engine::{Position, Slots, View, random},
    limits::MEMORY,
    pace::Pace,
    table::{Effect, StateKind, Trigger},
};

/// What to do when a save needs a state that no longer exists.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "only Bevy asks for the others"))]
pub enum Missing<'a> {
    /// Give an error that names it.
    Refuse,
    /// Use the state of this name in its place, if there is one. If it was an active leaf, the
    /// owner is to start there afresh.
    Use(&'a str),
    /// Stand on its nearest surviving ancestor, or nowhere, and leave the rest to be entered. Forget
    /// other uses of it.
    Reload,
}

pub(super) struct Loader<'a, S> {
    pub(super) save: &'a S,
    pub(super) machine: &'a View<'a>,
    missing: Missing<'a>,
    pub(super) draft: Draft,
}

impl<'a, S: Saved> Loader<'a, S> {
    /// Loads all but the events. The draft is yet to be checked.
    pub(super) fn load(
        save: &'a S,
        machine: &'a View<'a>,
        pace: Pace,
        missing: Missing<'a>,
    ) -> Result<Self, Error> {
        let table = save.head().table;
        let is_its_own = table == machine.table_name();
        #[cfg(feature = "alloc")]
        let is_its_own = is_its_own || crate::paths::is_same_chart(table, machine.table_name());
        if !is_its_own {
            return Err(Error::naming(ErrorKind::WrongTable, table, []));
        }
        let mut loader = Self { save, machine, missing, draft: Draft { pace, ..Draft::EMPTY } };
        loader.load_states()?;
        loader.load_the_rest()?;
        Ok(loader)
    }

    fn view(&self) -> View<'_> {
        self.draft.view(self.machine)
    }

    /// The row of a state that the save cannot do without. In a reload it may be [`NONE`].
    fn needed(&self, name: &str) -> Result<u8, Error> {
        match (self.machine.row_named(name), self.missing) {
            (Some(row), _) => Ok(row),
            (None, Missing::Use(other)) if let Some(row) = self.machine.row_named(other) => Ok(row),
            (None, Missing::Reload) => Ok(NONE),
            (None, _) => Err(self.machine.unknown(name)),
        }
    }

    fn load_states(&mut self) -> Result<(), Error> {
        let (machine, is_reload) = (self.machine, matches!(self.missing, Missing::Reload));
        let (save, is_entering) = (self.save, self.save.head().is_entering);
        if save.active().next().is_none() && !is_entering {
            return self.load_start();
        }
        if !is_reload
            && let Some(gone) = save.leaves().find(|leaf| machine.row_named(leaf).is_none())
        {
            self.draft.cursor.set_start(self.needed(gone)?);
            return Ok(());
        }

        // A leaf that has become a parent goes on down with no callback, as the machine is in it.
        let leaves = || save.leaves().filter_map(|leaf| machine.row_named(leaf));
        leaves().for_each(|leaf| self.activate(leaf));
        for leaf in leaves().filter(|_| !is_entering) {
            if self.view().is_active(leaf) {
                self.complete(leaf);
            }
        }
        let innermost_first = reversed(|| save.active());
        innermost_first
            .filter_map(|(state, _)| machine.row_named(state))
            .for_each(|row| self.activate(row));

        let before = self.draft;
        let first =
            if before.cursor.is_running() { before.cursor.current } else { machine.chart.initial };
        self.complete(machine.chart.outwards(first).last().unwrap_or(first));
        if (is_reload || is_entering) && (self.draft != before || !before.cursor.is_running()) {
            self.draft = Draft { is_entering: true, ..before };
        }
        Ok(())
    }

    fn load_start(&mut self) -> Result<(), Error> {
        if self.save.stack().next().is_some() || self.save.history().next().is_some() {
            return Err(ErrorKind::Corrupt.into());
        }
        if let Some(name) = self.save.head().starts_in {
            // Saved before its chart had loaded, when the initial state had no name yet.
            let is_initial = name.is_empty() && self.machine.row_named("").is_none();
            let row = if is_initial { NONE } else { self.needed(name)? };
            self.draft.cursor.set_start(if row == NONE { self.machine.chart.initial } else { row });
        }
        Ok(())
    }

    /// Makes `row` and its ancestors active, if it can be so beside the states that already are.
    fn activate(&mut self, row: u8) {
        let (chart, view) = (self.machine.chart, self.view());
        let around = chart.outwards(row).find(|&outer| view.is_active(outer));
        let fits = match around {
            Some(outer) => outer != row && chart.node(outer).kind == StateKind::Parallel,
            None => !view.cursor.is_running(),
        };
        if fits {
            self.set_leaves(row);
        }
    }

    /// Puts `row`, and each ancestor that is in another lane, in its lane unless that has a state
    /// further in.
    fn set_leaves(&mut self, row: u8) {
        let chart = self.machine.chart;
        for row in chart.outwards(row) {
            match chart.node(row).lane.checked_sub(1) {
                _ if self.view().is_active(row) => {}
                None => self.draft.cursor.current = row,
                Some(index) => self.draft.memory.set_row(chart.memory.leaves, index, row),
            }
        }
    }

    /// Makes `row` active, and what is missing inside it.
    fn complete(&mut self, row: u8) {
        let chart = self.machine.chart;
        let node = chart.node(row);
        if self.machine.name(row).is_none() {
            return;
        }
        self.set_leaves(row);
        if node.kind == StateKind::Parallel {
            return chart.regions(row).for_each(|region| self.complete(region));
        }
        match chart.child_towards(row, self.view().leaf_in(row)) {
            NONE if node.is_leaf() => {}
            NONE => self.complete(self.default_child(row)),
            child => self.complete(child),
        }
    }

    /// The initial child. A load has no data to decide a choice with, so that takes its last branch.
    fn default_child(&self, row: u8) -> u8 {
        let chart = self.machine.chart;
        let choice = chart.rules_of(row).find(|(_, rule)| rule.trigger == Trigger::Initial);
        let last = choice.and_then(|(_, choice)| chart.rule(choice.end - 1));
        last.filter(|branch| branch.effect == Effect::Go)
            .map_or(chart.node(row).initial, |branch| branch.target)
    }

    fn load_the_rest(&mut self) -> Result<(), Error> {
        let (save, head, chart) = (self.save, self.save.head(), self.machine.chart);
        self.draft.cursor.overflows = head.overflows;
        let deferred = head.deferred.map_or(Ok(NONE), |name| self.needed(name))?;
        self.draft.cursor.replace_deferred(deferred);
        if chart.uses.random {
            random::set_state(&mut self.draft.memory, head.random);
        }
        if !self.draft.cursor.is_running() {
            return Ok(());
        }
        let previous = head.previous.and_then(|name| self.machine.row_named(name));
        self.draft.cursor.previous_or_start = previous.unwrap_or(NONE);
        self.load_clocks();
        self.load_counters();
        self.load_history();

        let mut depth = 0_usize;
        for name in save.stack() {
            depth += usize::from(self.needed(name)? != NONE);
        }
        let mut too_many = depth.saturating_sub(chart.stack.into());
        if too_many > 0 && !self.is_lenient() {
            return Err(ErrorKind::StackFull.into());
        }
        for name in save.stack() {
            match self.needed(name)? {
                NONE => {}
                _ if too_many > 0 => too_many -= 1,
                row => {
                    let index = self.view().stack_depth();
                    self.draft.memory.set_row(chart.memory.stack, index, row);
                }
            }
        }
        Ok(())
    }

    /// Whether what no longer fits is dropped, and not an error.
    pub(super) fn is_lenient(&self) -> bool {
        match self.missing {
            Missing::Refuse => false,
            Missing::Use(other) => self.machine.row_named(other).is_some(),
            Missing::Reload => true,
        }
    }

    /// A state that has been added inside a saved one starts at 0, and one that has been added
    /// around it takes the time of its oldest child.
    fn load_clocks(&mut self) {
        let (machine, chart, placed) = (self.machine, self.machine.chart, self.draft);
        let active = || placed.view(machine).active_rows();
        for row in reversed(active) {
            let saved = self.save.active().find(|&(state, _)| Some(state) == machine.name(row));
            let children = active().filter(|&child| chart.parent(child) == row);
            let inside_ms = || children.map(|child| self.view().clock(child)).max();
            let time_ms = saved.map(|(_, time_ms)| time_ms).or_else(inside_ms).unwrap_or(0);
            self.draft.memory.set_word(chart.node(row).clock, time_ms);
            if row == self.draft.cursor.current {
                self.draft.cursor.time_ms = time_ms;
            }
        }
    }

    /// Counters go by their kind and order in the state, so that editing a time keeps them.
    fn load_counters(&mut self) {
        let (chart, placed) = (self.machine.chart, self.draft);
        for row in placed.view(self.machine).active_rows().chain([NONE]) {
            for (kind, index, slot) in counters(chart, row) {
                let counter = (self.machine.name(row), kind, index);
                let saved = self
                    .save
                    .counters()
                    .find(|&(state, kind, index, _)| (state, kind, index) == counter);
                // A new `every` rule begins where the clock is in its period.
                let period = chart
                    .timers_of(row)
                    .find(|timer| timer.progress == slot)
                    .map(|timer| timer.length);
                let value = match (saved, kind, period) {
                    (Some((.., value)), ..) => value,
                    (None, CounterKind::EveryMs, Some(Length::Fixed(ms))) => {
                        self.view().clock(row).checked_rem(ms).unwrap_or(0)
                    }
                    _ => 0,
                };
                self.draft.memory.set_word(slot, value);
            }
        }
    }

    /// Fills in the history that still means something.
    fn load_history(&mut self) {
        let (machine, chart) = (self.machine, self.machine.chart);
        let save = self.save;
        for (state, last) in reversed(|| save.history()) {
            if let (Some(state), Some(last)) = (machine.row_named(state), machine.row_named(last))
                && state != last
                && chart.contains(state, last)
                // What a reload leaves to be entered is the `initial`.
                && !(self.draft.is_entering && self.view().leaf_in(state) == state)
                && let node = chart.node(state)
                && node.history.is_some()
            {
                let is_deep = node.history == Some(History::Deep);
                let index = if is_deep { chart.node(last).lane - node.lane } else { 0 };
                self.draft.memory.set_row(node.last_leaves, index, last);
            }
        }
    }
}

/// What `items` gives, last first. A list that is read from bytes can only be walked forwards.
fn reversed<I: Iterator>(items: impl Fn() -> I) -> impl Iterator<Item = I::Item> {
    // No machine has more, so a list that does is not walked over and over.
    (0..items().take(MEMORY).count()).rev().filter_map(move |at| items().nth(at))
}
