//! What a form that goes by name tells of a machine, and reading the same from a machine.

use super::counters::{RuleKey, SavedCounter, counters};
use crate::{
    definition::NONE,
    engine::{Backlog, Slots, View, random},
    table::Trigger,
};

/// A machine's states by name: a `Save`, a `Checkpoint`, or the [`Live`] machine that they are taken from.
pub(super) trait Saved {
    fn head(&self) -> Head<'_>;
    /// With their clocks, in written order.
    fn active(&self) -> impl Iterator<Item = (&str, u32)>;
    fn leaves(&self) -> impl Iterator<Item = &str>;
    /// Each state with history, and a leaf that it was last in.
    fn history(&self) -> impl Iterator<Item = (&str, &str)>;
    /// Oldest first.
    fn stack(&self) -> impl Iterator<Item = &str>;
    /// The active states whose `enter` has yet to run.
    fn unentered(&self) -> impl Iterator<Item = &str>;
    /// The states whose `done` rules have been tried in this visit, unless it is too old to say.
    fn done(&self) -> Option<impl Iterator<Item = &str>>;
    fn counters(&self) -> impl Iterator<Item = SavedCounter<'_>>;
}

/// All that there is one of.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "checkpoint", derive(serde::Serialize, serde::Deserialize))]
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

pub(super) struct Live<'a> {
    pub(super) view: View<'a>,
    pub(super) backlog: Backlog,
}

impl<'a> View<'a> {
    /// The active states that are done, and have a `done` rule.
    pub(super) fn done_rows(self) -> impl Iterator<Item = u8> + use<'a> {
        let listens =
            move |row| self.chart.rules_of(row).any(|(_, rule)| rule.trigger == Trigger::Done);
        self.active_rows().filter(move |&row| listens(row) && self.is_done(row))
    }
}

impl Live<'_> {
    fn names(&self, rows: impl Iterator<Item = u8>) -> impl Iterator<Item = &str> {
        rows.filter_map(|row| self.view.name(row))
    }
}

impl Saved for Live<'_> {
    fn head(&self) -> Head<'_> {
        let (view, start) = (self.view, self.view.cursor.start());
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

    fn active(&self) -> impl Iterator<Item = (&str, u32)> {
        self.view.active()
    }

    fn leaves(&self) -> impl Iterator<Item = &str> {
        self.names(self.view.leaves())
    }

    fn history(&self) -> impl Iterator<Item = (&str, &str)> {
        let view = self.view;
        view.chart.texts.iter().zip(&*view.chart.nodes).flat_map(move |(name, node)| {
            (0..node.remembered()).filter_map(move |index| {
                Some((name, view.name(view.memory.row(node.last_leaves, index))?))
            })
        })
    }

    fn stack(&self) -> impl Iterator<Item = &str> {
        self.names(self.view.stack())
    }

    fn unentered(&self) -> impl Iterator<Item = &str> {
        self.names(
            self.view.active_rows().filter(|&row| self.backlog.unentered.has(self.view.chart, row)),
        )
    }

    fn done(&self) -> Option<impl Iterator<Item = &str>> {
        Some(self.names(
            self.view.done_rows().filter(|&row| !self.backlog.untold.has(self.view.chart, row)),
        ))
    }

    fn counters(&self) -> impl Iterator<Item = SavedCounter<'_>> {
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
