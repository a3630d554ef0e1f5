//! What a form that goes by name tells of a machine, and reading the same from a machine.
//!
//! Lists are read by index and not by iterators, which on a chip would take several times the flash.

use super::counters::{RuleKey, SavedCounter, counters};
use crate::{
    definition::NONE,
    engine::{Backlog, Position, Slots, View, random},
    table::Trigger,
};

/// A machine's states by name: a `Save` or a `Checkpoint`.
pub(super) trait Saved {
    fn head(&self) -> Head<'_>;
    fn entry(&self, list: List, index: usize) -> Option<Entry<'_>>;
    /// Whether it has [`List::Done`], which old versions lack.
    fn tells_done(&self) -> bool;
    fn counter(&self, index: usize) -> Option<SavedCounter<'_>>;
}

/// A list of states.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum List {
    /// With their clocks, in written order.
    Active,
    Leaves,
    /// Each state with history, and a leaf that it was last in.
    History,
    /// Oldest first.
    Stack,
    /// The active states whose `enter` has yet to run.
    Unentered,
    /// The states whose `done` rules have been tried in this visit.
    Done,
}

/// A state in a [`List`].
#[derive(Clone, Copy)]
pub(super) struct Entry<'a> {
    pub(super) name: &'a str,
    /// Only in [`List::History`].
    pub(super) last: &'a str,
    /// Only in [`List::Active`].
    pub(super) time_ms: u32,
}

impl<'a> Entry<'a> {
    pub(super) fn named(name: &'a str) -> Self {
        Self { name, last: "", time_ms: 0 }
    }
}

/// All that there is one of.
#[derive(Clone, Copy, Debug)]
pub(super) struct Head<'a> {
    pub(super) table: &'a str,
    pub(super) previous: Option<&'a str>,
    pub(super) starts_in: Option<&'a str>,
    pub(super) deferred: Option<&'a str>,
    pub(super) overflows: u8,
    /// What lies below the active states is yet to be entered, after a reload.
    pub(super) is_entering: bool,
    /// The state of the random numbers, or 0.
    pub(super) random: u64,
}

/// The machine that a save or a checkpoint is taken from.
pub(super) struct Live<'a> {
    pub(super) view: View<'a>,
    pub(super) backlog: Backlog,
}

impl View<'_> {
    /// Whether an active state is done, and has a `done` rule.
    pub(super) fn awaits_done_rule(&self, row: u8) -> bool {
        self.chart.rules_of(row).any(|(_, rule)| rule.trigger == Trigger::Done) && self.is_done(row)
    }
}

impl Live<'_> {
    pub(super) fn head(&self) -> Head<'_> {
        let view = self.view;
        let start = self.view.cursor.start();
        Head {
            table: view.table_name(),
            previous: view.name(view.cursor.previous()),
            // Neither an `initial` choice nor the first state of an empty named machine has a name.
            starts_in: (start != NONE).then(|| view.name(start).unwrap_or("")),
            deferred: view.name(view.cursor.deferred()),
            overflows: view.cursor.overflows,
            is_entering: self.backlog.is_incomplete,
            random: if view.chart.uses.random { random::state(view.memory) } else { 0 },
        }
    }

    /// The names of [`List::Done`].
    pub(super) fn done(&self) -> impl Iterator<Item = &str> {
        let view = &self.view;
        let is_told =
            |&row: &u8| view.awaits_done_rule(row) && !self.backlog.untold.has(view.chart, row);
        view.active_rows().filter(is_told).filter_map(|row| view.name(row))
    }

    /// Gives `visit` each entry of any other list.
    pub(super) fn each(&self, list: List, visit: &mut dyn FnMut(Entry<'_>)) {
        let (view, chart) = (&self.view, self.view.chart);
        let mut tell = |row, last, time_ms| {
            if let Some(name) = view.name(row) {
                visit(Entry { name, last, time_ms });
            }
        };
        match list {
            List::Stack => view.stack().for_each(|row| tell(row, "", 0)),
            List::History => {
                for (row, node) in chart.nodes.iter().enumerate() {
                    for index in 0..node.remembered() {
                        if let Some(last) = view.name(view.memory.row(node.last_leaves, index)) {
                            tell(row as u8, last, 0);
                        }
                    }
                }
            }
            _ => {
                for row in view.active_rows() {
                    let belongs = match list {
                        List::Leaves => view.leaf_in(row) == row,
                        List::Unentered => self.backlog.unentered.has(chart, row),
                        _ => true,
                    };
                    if belongs {
                        tell(row, "", view.clock(row));
                    }
                }
            }
        }
    }

    pub(super) fn counters(&self) -> impl Iterator<Item = SavedCounter<'_>> {
        let view = self.view;
        let table = view.cursor.is_running().then_some(NONE);
        table.into_iter().chain(view.active_rows()).flat_map(move |row| {
            counters(view.chart, row).map(move |it| SavedCounter {
                state: view.name(row),
                kind: it.kind,
                index: it.index,
                value: view.memory.word(it.slot),
                rule: it.rule.map(|RuleKey { does, to, time }| RuleKey {
                    does,
                    to: to.and_then(|row| view.name(row)),
                    time,
                }),
            })
        })
    }
}
