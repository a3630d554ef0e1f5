//! Putting a save onto a table that may have changed since.

use alloc::vec::Vec;

use super::{
    Draft, Save,
    by_name::{CounterKind, Fields, Remembered, counters},
};
use crate::{
    Error, ErrorKind, Events,
    definition::{History, Length, NONE},
    engine::{HeldEvent, Position, Slots, View, random},
    table::{Effect, StateKind, Trigger},
};

/// What to do when a save needs a state that no longer exists.
#[derive(Clone, Copy, Debug)]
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

/// What a save comes to on a table.
pub(crate) struct Loaded<E> {
    pub(crate) draft: Draft,
    /// The data of the held events, by their place in the queue.
    pub(crate) held: Vec<Option<E>>,
    /// The events for the next update: the kind of each, and its data.
    pub(crate) posted: Vec<(u8, Option<E>)>,
}

impl<E> Loaded<E> {
    /// It for an owner that has no place for events to wait in but the queue.
    pub(crate) fn for_a_lone_machine(
        self,
        machine: &View<'_>,
    ) -> Result<(Draft, Vec<Option<E>>), Error> {
        match self.posted.first() {
            Some(&(kind, _)) => {
                Err(Error::about(ErrorKind::QueueFull, machine.chart.event_name(kind)))
            }
            None => Ok((self.draft, self.held)),
        }
    }
}

impl Save {
    /// What it makes of `machine`. `data` is that of the events which it left out, if known.
    pub(crate) fn load<E: Events>(
        &self,
        machine: &View<'_>,
        data: &[E],
        missing: Missing<'_>,
    ) -> Result<Loaded<E>, Error> {
        if self.0.table != machine.table_name() {
            return Err(Error::naming(ErrorKind::WrongTable, &self.0.table, []));
        }
        let draft = Draft { pace: self.pace(), ..Draft::EMPTY };
        let mut loader = Loader { save: &self.0, machine, missing, draft };
        loader.load_states(self)?;
        loader.load_the_rest()?;
        let mut loaded = loader.load_events(data)?;
        loaded.draft = loaded.draft.checked(machine)?;
        Ok(loaded)
    }
}

struct Loader<'a> {
    save: &'a Fields,
    machine: &'a View<'a>,
    missing: Missing<'a>,
    draft: Draft,
}

impl Loader<'_> {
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

    fn load_states(&mut self, save: &Save) -> Result<(), Error> {
        let (machine, is_reload) = (self.machine, matches!(self.missing, Missing::Reload));
        let is_entering = self.save.more.entering;
        if self.save.active.is_empty() && !is_entering {
            return self.load_start();
        }
        if !is_reload
            && let Some(gone) = save.leaves().find(|leaf| machine.row_named(leaf).is_none())
        {
            self.draft.cursor.set_start(self.needed(gone)?);
            return Ok(());
        }

        // A leaf that has become a parent goes on down with no callback, as the machine is in it.
        let leaves: Vec<u8> = save.leaves().filter_map(|leaf| machine.row_named(leaf)).collect();
        leaves.iter().for_each(|&leaf| self.activate(leaf));
        for &leaf in leaves.iter().filter(|_| !is_entering) {
            if self.view().is_active(leaf) {
                self.complete(leaf);
            }
        }
        let innermost_first = self.save.active.iter().rev();
        innermost_first
            .filter_map(|active| machine.row_named(&active.state))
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
        if !self.save.stack.is_empty() || !self.save.history.is_empty() {
            return Err(ErrorKind::Corrupt.into());
        }
        if let Some(name) = self.save.starts_in.as_deref() {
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
        let (save, chart) = (self.save, self.machine.chart);
        self.draft.cursor.overflows = save.overflows;
        let deferred = save.deferred.as_deref().map_or(Ok(NONE), |name| self.needed(name))?;
        self.draft.cursor.replace_deferred(deferred);
        if let Some([low, high]) = save.more.random.filter(|_| chart.uses.random) {
            random::set_state(&mut self.draft.memory, u64::from(high) << 32 | u64::from(low));
        }
        if !self.draft.cursor.is_running() {
            return Ok(());
        }
        let previous = save.previous.as_deref().and_then(|name| self.machine.row_named(name));
        self.draft.cursor.previous_or_start = previous.unwrap_or(NONE);
        self.load_clocks();
        self.load_counters();
        self.load_history();

        let mut stack =
            save.stack.iter().map(|name| self.needed(name)).collect::<Result<Vec<_>, _>>()?;
        stack.retain(|&row| row != NONE);
        let too_many = stack.len().saturating_sub(chart.stack.into());
        if too_many > 0 && !self.is_lenient() {
            return Err(ErrorKind::StackFull.into());
        }
        for (index, &row) in (0..).zip(&stack[too_many..]) {
            self.draft.memory.set_row(chart.memory.stack, index, row);
        }
        Ok(())
    }

    /// Whether what no longer fits is dropped, and not an error.
    fn is_lenient(&self) -> bool {
        match self.missing {
            Missing::Refuse => false,
            Missing::Use(other) => self.machine.row_named(other).is_some(),
            Missing::Reload => true,
        }
    }

    /// A state that has been added inside a saved one starts at 0, and one that has been added
    /// around it takes the time of its oldest child.
    fn load_clocks(&mut self) {
        let chart = self.machine.chart;
        let active: Vec<u8> = self.view().active_rows().collect();
        for &row in active.iter().rev() {
            let saved =
                self.save.active.iter().find(|it| Some(&*it.state) == self.machine.name(row));
            let children = active.iter().filter(|&&child| chart.parent(child) == row);
            let inside_ms = children.map(|&child| self.view().clock(child)).max();
            let time_ms = saved.map(|active| active.time_ms).or(inside_ms).unwrap_or(0);
            self.draft.memory.set_word(chart.node(row).clock, time_ms);
            if row == self.draft.cursor.current {
                self.draft.cursor.time_ms = time_ms;
            }
        }
    }

    /// Counters go by their kind and order in the state, so that editing a time keeps them.
    fn load_counters(&mut self) {
        let chart = self.machine.chart;
        for row in self.view().active_rows().chain([NONE]).collect::<Vec<_>>() {
            for (kind, index, slot) in counters(chart, row) {
                let mut saved = self.save.more.counters.iter();
                let saved = saved.find(|it| {
                    (it.state.as_deref(), it.kind, it.index)
                        == (self.machine.name(row), kind, index)
                });
                // A new `every` rule begins where the clock is in its period.
                let period = chart
                    .timers_of(row)
                    .find(|timer| timer.progress == slot)
                    .map(|timer| timer.length);
                let value = match (saved, kind, period) {
                    (Some(saved), ..) => saved.value,
                    (None, CounterKind::EveryMs, Some(Length::Fixed(ms))) => {
                        self.view().clock(row) % ms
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
        for Remembered { state, last } in self.save.history.iter().rev() {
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

    fn load_events<E: Events>(mut self, data: &[E]) -> Result<Loaded<E>, Error> {
        let (chart, mut data) = (self.machine.chart, data.iter());
        let (mut held, mut posted) = (alloc::vec![None; chart.memory.held_data.into()], Vec::new());
        for saved in &self.save.more.events {
            let data = if saved.has_data {
                data.next().filter(|data| data.name() == saved.event)
            } else {
                None
            };
            let kind = match chart.events.iter().position(|name| *name == saved.event) {
                Some(kind) if data.is_some() || E::HAS_DATA.get(kind) != Some(&true) => kind as u8,
                _ if saved.has_data || self.is_lenient() => continue,
                _ => {
                    return Err(Error::naming(
                        ErrorKind::UnknownEvent,
                        &saved.event,
                        chart.events.iter().copied(),
                    ));
                }
            };
            // One that can no longer be held is offered once more.
            let can_be_held = saved.held
                && self.draft.cursor.is_running()
                && (data.is_none() || !held.is_empty());
            let event = HeldEvent { kind, left_ms: saved.left_ms };
            match can_be_held.then(|| self.draft.queue(chart).push(event)).flatten() {
                Some(at) if data.is_some() => held[usize::from(at)] = data.cloned(),
                Some(_) => {}
                None => posted.push((kind, data.cloned())),
            }
        }
        Ok(Loaded { draft: self.draft, held, posted })
    }
}
