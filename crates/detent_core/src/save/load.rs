//! Putting a save or a checkpoint onto a table that may have changed since.

use super::{
    draft::Draft,
    saved::{Entry, List, Saved},
};
use crate::{
    Error, ErrorKind,
    definition::{History, NONE},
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

/// Where it gives a row, [`NONE`] is a state that the chart lacks.
pub(super) struct Loader<'a, 'l> {
    pub(super) save: &'a dyn Saved,
    pub(super) machine: &'a View<'a>,
    on_loss: OnLoss<'a, 'l>,
    /// The first. Loading goes on without what was refused, and the draft is then of no use.
    refusal: Option<Error>,
    pub(super) draft: &'a mut Draft,
}

impl<'a, 'l> Loader<'a, 'l> {
    /// `draft` has only what the owner keeps.
    pub(super) fn new(
        save: &'a dyn Saved,
        machine: &'a View<'a>,
        draft: &'a mut Draft,
        on_loss: OnLoss<'a, 'l>,
    ) -> Self {
        Self { save, machine, on_loss, refusal: None, draft }
    }

    /// Loads all but the counters, the states that are done, and the events.
    pub(super) fn load(&mut self) -> Result<(), Error> {
        let head = self.save.head();
        let machine = self.machine;
        let is_its_own = head.table == machine.table_name();
        #[cfg(feature = "alloc")]
        let is_its_own =
            is_its_own || crate::paths::is_same_chart(head.table, machine.table_name());
        if !is_its_own {
            return Err(Error::naming(ErrorKind::WrongTable, head.table, []));
        }
        if self.len(List::Active) > 0 || head.is_entering {
            self.load_states();
        } else if self.len(List::Stack) + self.len(List::History) > 0 {
            return Err(ErrorKind::Corrupt.into());
        } else if let Some(name) = head.starts_in {
            self.load_start(name);
        }
        self.draft.cursor.overflows = head.overflows;
        let deferred = head.deferred.map_or(NONE, |name| self.needed(name));
        self.draft.cursor.replace_deferred(deferred);
        if machine.chart.uses.random {
            random::set_state(&mut self.draft.memory, head.random);
            self.draft.keep_seed_of(machine);
        } else {
            self.draft.random = head.random;
        }
        if self.draft.cursor.is_running() {
            self.draft.cursor.previous_or_start = head.previous.map_or(NONE, |name| self.row(name));
            self.load_active_states();
            self.load_history();
            self.load_stack();
        }
        self.refusal.take().map_or(Ok(()), Err)
    }

    #[cfg_attr(optimize_for_size, inline(never))]
    pub(super) fn view(&self) -> View<'_> {
        self.draft.view(self.machine)
    }

    /// No machine has a longer list, so one that is longer is not walked over and over.
    fn len(&self, list: List) -> usize {
        (0..MEMORY).take_while(|&index| self.save.entry(list, index).is_some()).count()
    }

    #[cfg_attr(optimize_for_size, inline(never))]
    fn entry(&self, list: List, index: usize) -> Entry<'a> {
        self.save.entry(list, index).unwrap_or(Entry::named(""))
    }

    /// The time of the state in `row`, if it is in a list.
    fn find(&self, list: List, row: u8) -> Option<u32> {
        let mut entries = (0..MEMORY).map_while(|index| self.save.entry(list, index));
        entries.find(|entry| self.row(entry.name) == row).map(|entry| entry.time_ms)
    }

    /// The row of the state that has or had this name.
    pub(super) fn row(&self, name: &str) -> u8 {
        let former = || self.machine.chart.former_names(false).find(|&(_, former)| former == name);
        self.machine.row_named(name).or_else(|| Some(former()?.0)).unwrap_or(NONE)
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

    fn lose_state(&mut self, name: &str, kind: ErrorKind) -> u8 {
        if self.refusal.is_some() {
            return NONE;
        }
        let error = || match kind {
            ErrorKind::UnknownState if self.row(name) == NONE => self.machine.unknown(name),
            ErrorKind::UnknownState => Error::naming(ErrorKind::MovedState, name, []),
            _ => kind.into(),
        };
        self.lose(name, error).unwrap_or_else(|error| {
            self.refusal = Some(error);
            NONE
        })
    }

    /// The row of a state, or of its stand-in.
    fn needed(&mut self, name: &str) -> u8 {
        match self.row(name) {
            NONE => self.lose_state(name, ErrorKind::UnknownState),
            row => row,
        }
    }

    fn load_start(&mut self, name: &str) {
        // Saved before its chart had loaded, when the initial state had no name yet.
        let row = if name.is_empty() { self.row(name) } else { self.needed(name) };
        self.draft.cursor.set_start(if row == NONE { self.machine.chart.initial } else { row });
    }

    /// Makes the saved states active: the leaves, and then the others from the innermost out.
    fn load_states(&mut self) {
        let (leaves, active) = (self.len(List::Leaves), self.len(List::Active));
        for index in 0..leaves {
            let name = self.entry(List::Leaves, index).name;
            if self.row(name) == NONE
                && let fallback = self.needed(name)
                && fallback != NONE
            {
                return self.draft.cursor.set_start(fallback);
            }
        }
        for step in 0..leaves + active {
            let (list, index) = if step < leaves {
                (List::Leaves, step)
            } else {
                (List::Active, leaves + active - 1 - step)
            };
            let name = self.entry(list, index).name;
            let row = self.row(name);
            // A leaf that is yet to be entered is left out, so that it is entered as any missing child is.
            let is_placed = row != NONE
                && ((self.machine.chart.node(row).is_leaf()
                    && self.find(List::Unentered, row).is_some())
                    || self.activate(row));
            if !is_placed {
                self.lose_state(name, ErrorKind::UnknownState);
            }
        }
        self.draft.backlog.is_incomplete =
            !self.draft.cursor.is_running() || self.view().is_incomplete();
    }

    /// Makes `row` and its ancestors active. False if it cannot be so beside the states that already are.
    fn activate(&mut self, row: u8) -> bool {
        let chart = self.machine.chart;
        let view = self.view();
        match chart.outwards(row).find(|&outer| view.is_active(outer)) {
            Some(outer) if outer == row => return true,
            Some(outer) if chart.node(outer).kind == StateKind::Parallel => {}
            // So far it stands in for a child that is missing.
            Some(outer)
                if view.leaf_in(outer) == outer && self.find(List::Leaves, outer).is_none() => {}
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

    fn load_stack(&mut self) {
        let chart = self.machine.chart;
        let len = self.len(List::Stack);
        for index in 0..len {
            let name = self.entry(List::Stack, index).name;
            if index + usize::from(chart.stack) < len {
                self.lose_state(name, ErrorKind::StackFull);
            } else {
                let index = self.view().stack_depth();
                let row = self.needed(name);
                self.draft.memory.set_row(chart.memory.stack, index, row);
            }
        }
    }

    /// Sets the clocks, children first, and finds the parents that the change has added.
    fn load_active_states(&mut self) {
        let chart = self.machine.chart;
        for at in (0..self.view().active_rows().count()).rev() {
            let Some(row) = self.view().active_rows().nth(at) else { return };
            let saved_ms = self.find(List::Active, row);
            let time_ms = saved_ms.unwrap_or_else(|| self.oldest_child_ms(row));
            self.draft.memory.set_word(chart.node(row).clock, time_ms);
            if row == self.draft.cursor.current {
                self.draft.cursor.time_ms = time_ms;
            }
            if saved_ms.is_none() || self.find(List::Unentered, row).is_some() {
                self.draft.backlog.unentered.add(chart, row);
            }
        }
    }

    /// The time of a state that has been added around saved ones.
    fn oldest_child_ms(&self, row: u8) -> u32 {
        let view = self.view();
        let children = view.active_rows().filter(|&child| view.chart.parent(child) == row);
        children.fold(0, |oldest, child| oldest.max(view.clock(child)))
    }

    /// Finds the states that the change has made done.
    pub(super) fn load_done(&mut self) {
        for row in 0..self.machine.chart.nodes.len() as u8 {
            let view = self.view();
            if view.is_active(row) && view.awaits_done_rule(row) && !self.has_tried_done_rules(row)
            {
                self.draft.backlog.untold.add(self.machine.chart, row);
            }
        }
    }

    fn has_tried_done_rules(&self, row: u8) -> bool {
        if self.save.tells_done() {
            return self.find(List::Done, row).is_some();
        }
        // Where an old version does not say, a rule that would have moved the machine was not tried.
        let chart = self.machine.chart;
        let first = chart.rules_of(row).find(|(_, rule)| rule.trigger == Trigger::Done);
        !first.is_some_and(|(_, it)| {
            it.effect == Effect::Go
                && it.clauses.start == it.clauses.end
                && !self.view().is_active(it.target)
        })
    }

    fn load_history(&mut self) {
        let chart = self.machine.chart;
        for index in (0..self.len(List::History)).rev() {
            let Entry { name, last: last_name, .. } = self.entry(List::History, index);
            let row = self.needed(name);
            let mut last = self.row(last_name);
            let node = chart.node(row);
            let view = self.view();
            let is_inside = |last| last != row && last != NONE && chart.contains(row, last);
            // One that lacks its child is to enter its `initial`.
            if node.history.is_none() || view.leaf_in(row) == row {
                continue;
            }
            // What an active state remembers is replaced before it is used.
            if !is_inside(last) && !view.is_active(row) {
                last = self.lose_state(last_name, ErrorKind::UnknownState);
            }
            if is_inside(last) {
                let is_deep = node.history == Some(History::Deep);
                let index = if is_deep { chart.node(last).lane - node.lane } else { 0 };
                self.draft.memory.set_row(node.last_leaves, index, last);
            }
        }
    }
}
