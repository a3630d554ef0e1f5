//! What a form that goes by name tells of a machine, and reading the same from a machine.

use crate::{
    definition::{Length, NONE, Unit},
    engine::{Slots, View, random},
    table::{Chart, NO_SLOT, TimerSlots},
};

/// A machine's states by name: a `Save`, a `Checkpoint`, or the [`View`] that they are taken from.
pub(super) trait Saved {
    fn head(&self) -> Head<'_>;
    /// With their clocks, in written order.
    fn active(&self) -> impl Iterator<Item = (&str, u32)>;
    fn leaves(&self) -> impl Iterator<Item = &str>;
    /// Each state with history, and a leaf that it was last in.
    fn history(&self) -> impl Iterator<Item = (&str, &str)>;
    /// Oldest first.
    fn stack(&self) -> impl Iterator<Item = &str>;
    fn counters(&self) -> impl Iterator<Item = SavedCounter<'_>>;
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

/// A counter's state, its kind, its index among the state's of that kind, and its value. The
/// any-state rules have no state.
pub(super) type SavedCounter<'a> = (Option<&'a str>, CounterKind, u16, u32);

impl Saved for View<'_> {
    fn head(&self) -> Head<'_> {
        let start = self.cursor.start();
        Head {
            table: self.table_name(),
            previous: self.name(self.cursor.previous()),
            // Neither an `initial` choice nor the first state of an empty named machine has a name.
            starts_in: (start != NONE).then(|| self.name(start).unwrap_or("")),
            deferred: self.name(self.cursor.deferred()),
            overflows: self.cursor.overflows,
            is_entering: false,
            random: if self.chart.uses.random { random::state(self.memory) } else { 0 },
        }
    }

    fn active(&self) -> impl Iterator<Item = (&str, u32)> {
        View::active(*self)
    }

    fn leaves(&self) -> impl Iterator<Item = &str> {
        View::leaves(*self).filter_map(|row| self.name(row))
    }

    fn history(&self) -> impl Iterator<Item = (&str, &str)> {
        self.chart.texts.iter().zip(&*self.chart.nodes).flat_map(move |(label, node)| {
            (0..node.remembered()).filter_map(move |index| {
                Some((label, self.name(self.memory.row(node.last_leaves, index))?))
            })
        })
    }

    fn stack(&self) -> impl Iterator<Item = &str> {
        View::stack(*self).filter_map(|row| self.name(row))
    }

    fn counters(&self) -> impl Iterator<Item = SavedCounter<'_>> {
        let table = self.cursor.is_running().then_some(NONE);
        table.into_iter().chain(self.active_rows()).flat_map(move |row| {
            counters(self.chart, row).map(move |(kind, index, slot)| {
                (self.name(row), kind, index, self.memory.word(slot))
            })
        })
    }
}

/// Checkpoints store a kind by its place in this list.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    any(feature = "serde", feature = "checkpoint"),
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(super) enum CounterKind {
    #[default]
    Ticks,
    Drawn,
    Read,
    Fired,
    EveryMs,
    EveryTicks,
}

/// The slots of all that lasts for one visit of a state, each with its kind and its index among
/// those of that kind.
pub(super) fn counters(chart: &Chart, row: u8) -> impl Iterator<Item = (CounterKind, u16, u8)> {
    let of_timer = |timer: &TimerSlots| {
        let value = if matches!(timer.length, Length::Drawn(..)) {
            CounterKind::Drawn
        } else {
            CounterKind::Read
        };
        let progress = match (timer.repeats, timer.unit) {
            (false, _) => CounterKind::Fired,
            (true, Unit::Ms) => CounterKind::EveryMs,
            (true, Unit::Ticks) => CounterKind::EveryTicks,
        };
        [(value, timer.value), (progress, timer.progress)]
    };
    let slots = [(CounterKind::Ticks, chart.node(row).ticks)]
        .into_iter()
        .chain(chart.timers_of(row).flat_map(of_timer));
    let mut counts = [0; CounterKind::EveryTicks as usize + 1];
    slots.filter(|&(_, slot)| slot != NO_SLOT).map(move |(kind, slot)| {
        counts[kind as usize] += 1;
        (kind, counts[kind as usize] - 1, slot)
    })
}
