//! Putting a save or a checkpoint onto a table that may have changed since.

use super::{
    counters::{Counter, CounterKind, counterpart, counters},
    draft::Draft,
    saved::Saved,
};
use crate::{
    Error, ErrorKind,
    definition::{History, Length, NONE},
    engine::{Position, Slots, View, random},
    limits::MEMORY,
    table::{Effect, StateKind, Trigger},
};

/// What is to become of a saved state or event that the chart has no place for.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "alloc"), expect(dead_code, reason = "only Bevy asks for the others"))]
pub enum Cure<'a> {
    /// The load fails.
    Refuse,
    /// The state of this name stands in for it, where one can. For an active leaf, the owner is to start
    /// there afresh.
    Use(&'a str),
    /// The machine goes on without it.
    Forget,
}

/// Is told each such name, and decides.
pub type OnLoss<'f, 'c> = &'f dyn Fn(&str) -> Cure<'c>;

pub(super) struct Loader<'a, 'l, S> {
    pub(super) save: &'a S,
    pub(super) machine: &'a View<'a>,
    on_loss: OnLoss<'a, 'l>,
    pub(super) draft: Draft,
}

impl<'a, 'l, S: Saved> Loader<'a, 'l, S> {
    /// Loads all but the events into `draft`, which has only what the owner keeps. It is yet to be checked.
    pub(super) fn load(
        save: &'a S,
        machine: &'a View<'a>,
        draft: Draft,
        on_loss: OnLoss<'a, 'l>,
    ) -> Result<Self, Error> {
        let head = save.head();
        let is_its_own = head.table == machine.table_name();
        #[cfg(feature = "alloc")]
        let is_its_own =
            is_its_own || crate::paths::is_same_chart(head.table, machine.table_name());
        if !is_its_own {
            return Err(Error::naming(ErrorKind::WrongTable, head.table, []));
        }
        let mut loader = Self { save, machine, on_loss, draft };
        loader.load_states()?;
        loader.draft.cursor.overflows = head.overflows;
        let deferred = head.deferred.map_or(Ok(NONE), |name| loader.needed(name))?;
        loader.draft.cursor.replace_deferred(deferred);
        if machine.chart.uses.random {
            random::set_state(&mut loader.draft.memory, head.random);
            loader.draft.keep_seed_of(machine);
        } else {
            loader.draft.random = head.random;
        }
        if loader.draft.cursor.is_running() {
            loader.draft.cursor.previous_or_start =
                head.previous.and_then(|name| loader.row(name)).unwrap_or(NONE);
            loader.load_clocks();
            loader.load_counters();
            loader.load_history()?;
            loader.load_stack()?;
            loader.find_backlog();
        }
        Ok(loader)
    }

    fn view(&self) -> View<'_> {
        self.draft.view(self.machine)
    }

    /// The row of the state that has or had this name.
    pub(super) fn row(&self, name: &str) -> Option<u8> {
        let former = || self.machine.chart.former_names(false).find(|&(_, former)| former == name);
        self.machine.row_named(name).or_else(|| Some(former()?.0))
    }

    /// The kind of the event that has or had this name. `None` if it is gone, and may be forgotten.
    pub(super) fn event_kind(&self, name: &str) -> Result<Option<u8>, Error> {
        let chart = self.machine.chart;
        match (0..NONE)
            .zip(chart.events.iter())
            .chain(chart.former_names(true))
            .find(|&(_, it)| it == name)
        {
            Some((kind, _)) => Ok(Some(kind)),
            None => self
                .lose(name, || Error::naming(ErrorKind::UnknownEvent, name, chart.events.iter()))
                .map(|_| None),
        }
    }

    /// The row of the state that stands in for what has this name, or [`NONE`].
    pub(super) fn lose(&self, name: &str, error: impl FnOnce() -> Error) -> Result<u8, Error> {
        match (self.on_loss)(name) {
            Cure::Refuse => Err(error()),
            Cure::Use(other) => self.machine.row_named(other).ok_or_else(error),
            Cure::Forget => Ok(NONE),
        }
    }

    fn lose_state(&self, name: &str) -> Result<u8, Error> {
        self.lose(name, || match self.row(name) {
            Some(_) => Error::naming(ErrorKind::MovedState, name, []),
            None => self.machine.unknown(name),
        })
    }

    /// The row of a state, of its stand-in, or [`NONE`].
    fn needed(&self, name: &str) -> Result<u8, Error> {
        self.row(name).map_or_else(|| self.lose_state(name), Ok)
    }

    fn load_states(&mut self) -> Result<(), Error> {
        let save = self.save;
        if save.active().next().is_none() && !save.head().is_entering {
            return self.load_start();
        }
        for leaf in save.leaves() {
            if self.row(leaf).is_none()
                && let fallback = self.lose_state(leaf)?
                && fallback != NONE
            {
                self.draft.cursor.set_start(fallback);
                return Ok(());
            }
        }
        for name in save.leaves().chain(reversed(|| save.active()).map(|(name, _)| name)) {
            // A leaf that is yet to be entered is left out, so that it is entered as any missing child is.
            let is_missing = |&row: &u8| {
                self.machine.chart.node(row).is_leaf() && save.unentered().any(|it| it == name)
            };
            match self.row(name) {
                Some(row) if is_missing(&row) => {}
                Some(row) if self.activate(row) => {}
                _ => _ = self.lose_state(name)?,
            }
        }
        self.draft.backlog.is_incomplete =
            !self.draft.cursor.is_running() || self.view().is_incomplete();
        Ok(())
    }

    fn load_start(&mut self) -> Result<(), Error> {
        if self.save.stack().next().is_some() || self.save.history().next().is_some() {
            return Err(ErrorKind::Corrupt.into());
        }
        if let Some(name) = self.save.head().starts_in {
            // Saved before its chart had loaded, when the initial state had no name yet.
            let is_initial = name.is_empty() && self.row("").is_none();
            let row = if is_initial { NONE } else { self.needed(name)? };
            self.draft.cursor.set_start(if row == NONE { self.machine.chart.initial } else { row });
        }
        Ok(())
    }

    /// Makes `row` and its ancestors active. False if it cannot be so beside the states that already are.
    fn activate(&mut self, row: u8) -> bool {
        let (chart, view) = (self.machine.chart, self.view());
        match chart.outwards(row).find(|&outer| view.is_active(outer)) {
            Some(outer) if outer == row => return true,
            Some(outer) if chart.node(outer).kind == StateKind::Parallel => {}
            // So far it stands in for a child that is missing.
            Some(outer)
                if view.leaf_in(outer) == outer
                    && !self.save.leaves().any(|it| self.row(it) == Some(outer)) => {}
            None if !view.cursor.is_running() => {}
            _ => return false,
        }
        // Each lane keeps the innermost of its states.
        for row in chart.outwards(row) {
            match chart.node(row).lane.checked_sub(1) {
                _ if self.view().is_active(row) => {}
                None => self.draft.cursor.current = row,
                Some(index) => self.draft.memory.set_row(chart.memory.leaves, index, row),
            }
        }
        true
    }

    fn load_stack(&mut self) -> Result<(), Error> {
        let chart = self.machine.chart;
        let mut too_many = self.save.stack().count().saturating_sub(chart.stack.into());
        for name in self.save.stack() {
            if too_many > 0 {
                too_many -= 1;
                self.lose(name, || ErrorKind::StackFull.into())?;
            } else {
                let (index, row) = (self.view().stack_depth(), self.needed(name)?);
                self.draft.memory.set_row(chart.memory.stack, index, row);
            }
        }
        Ok(())
    }

    /// A state that has been added around a saved one takes the time of its oldest child.
    fn load_clocks(&mut self) {
        let (machine, chart, placed) = (self.machine, self.machine.chart, self.draft);
        let active = || placed.view(machine).active_rows();
        for row in reversed(active) {
            let saved = self.save.active().find(|&(state, _)| self.row(state) == Some(row));
            let children = active().filter(|&child| chart.parent(child) == row);
            let inside_ms = || children.map(|child| self.view().clock(child)).max();
            let time_ms = saved.map(|(_, time_ms)| time_ms).or_else(inside_ms).unwrap_or(0);
            self.draft.memory.set_word(chart.node(row).clock, time_ms);
            if row == self.draft.cursor.current {
                self.draft.cursor.time_ms = time_ms;
            }
        }
    }

    fn load_counters(&mut self) {
        let (chart, placed) = (self.machine.chart, self.draft);
        for row in placed.view(self.machine).active_rows().chain([NONE]) {
            for counter in counters(chart, row) {
                // A new `every` rule begins where the clock is in its period.
                let timer = chart.timers_of(row).find(|timer| timer.progress == counter.slot);
                let value =
                    match (self.saved_value(row, counter), counter.kind, timer.map(|it| it.length))
                    {
                        (Some(value), ..) => value,
                        (None, CounterKind::EveryMs, Some(Length::Fixed(ms))) => {
                            self.view().clock(row).checked_rem(ms).unwrap_or(0)
                        }
                        _ => 0,
                    };
                self.draft.memory.set_word(counter.slot, value);
            }
        }
    }

    /// What the save has for a counter of the state in `row`.
    fn saved_value(&self, row: u8, own: Counter) -> Option<u32> {
        let is_at =
            |name: Option<&str>, row| name.map_or(row == NONE, |name| self.row(name) == Some(row));
        // No machine has more, so a list that does is not walked over and over.
        let saved = || {
            self.save
                .counters()
                .take(MEMORY)
                .filter(|it| it.kind == own.kind && is_at(it.state, row))
        };
        let index = match own.rule {
            Some(rule) if saved().any(|it| it.rule.is_some()) => {
                let old = || {
                    saved().filter_map(|it| {
                        let old = it.rule.filter(|old| {
                            old.does == rule.does && is_at(old.to, rule.to.unwrap_or(NONE))
                        })?;
                        Some((old.time, it.index))
                    })
                };
                let new = || {
                    counters(self.machine.chart, row).filter(|it| it.kind == own.kind).filter_map(
                        |it| {
                            Some((
                                it.rule
                                    .filter(|new| (new.does, new.to) == (rule.does, rule.to))?
                                    .time,
                                it.index,
                            ))
                        },
                    )
                };
                counterpart((rule.time, own.index), old, new)?
            }
            _ => own.index,
        };
        saved().find(|it| it.index == index).map(|it| it.value)
    }

    fn load_history(&mut self) -> Result<(), Error> {
        let (save, chart) = (self.save, self.machine.chart);
        for (state, last) in reversed(|| save.history()) {
            let row = self.needed(state)?;
            let (node, is_active) = (chart.node(row), row != NONE && self.view().is_active(row));
            let is_inside = |&last: &u8| last != row && last != NONE && chart.contains(row, last);
            let last = match self.row(last).filter(is_inside) {
                // One that lacks its child is to enter its `initial`.
                _ if node.history.is_none() || (is_active && self.view().leaf_in(row) == row) => {
                    continue;
                }
                Some(last) => last,
                // What an active state remembers is replaced before it is used.
                None if is_active => continue,
                None => self.lose_state(last)?,
            };
            if is_inside(&last) {
                let index = if node.history == Some(History::Deep) {
                    chart.node(last).lane - node.lane
                } else {
                    0
                };
                self.draft.memory.set_row(node.last_leaves, index, last);
            }
        }
        Ok(())
    }

    /// Finds the parents that the change has put around the active states, and those that it has made done.
    fn find_backlog(&mut self) {
        let (save, chart, placed) = (self.save, self.machine.chart, self.draft);
        let view = placed.view(self.machine);
        for row in view.active_rows() {
            let is_own = |name| self.row(name) == Some(row);
            if !save.active().any(|(name, _)| is_own(name)) || save.unentered().any(is_own) {
                self.draft.backlog.unentered.add(chart, row);
            }
        }
        for row in view.done_rows() {
            // Where an old version does not say, a rule that would have moved the machine was not tried.
            let mut rules = chart.rules_of(row).filter(|(_, rule)| rule.trigger == Trigger::Done);
            let would_move = rules.next().is_some_and(|(_, it)| {
                it.effect == Effect::Go
                    && chart.clauses_of(it).is_empty()
                    && !view.is_active(it.target)
            });
            if save
                .done()
                .map_or(would_move, |mut done| !done.any(|name| self.row(name) == Some(row)))
            {
                self.draft.backlog.untold.add(chart, row);
            }
        }
    }
}

/// What `items` gives, last first. A list that is read from bytes can only be walked forwards.
fn reversed<I: Iterator>(items: impl Fn() -> I) -> impl Iterator<Item = I::Item> {
    // No machine has more, so a list that does is not walked over and over.
    (0..items().take(MEMORY).count()).rev().filter_map(move |at| items().nth(at))
}
