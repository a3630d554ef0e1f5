//! Giving each timer of a table what the same rule remembered in a save or a checkpoint.

use super::{
    counters::{Counter, CounterKind, counterpart, counters},
    load::Loader,
};
use crate::{
    definition::{Length, NONE},
    engine::{Position, Slots},
    limits::MEMORY,
};

impl Loader<'_, '_> {
    pub(super) fn load_counters(&mut self) {
        if !self.draft.cursor.is_running() {
            return;
        }
        let chart = self.machine.chart;
        let placed = *self.draft;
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
        let is_at = |name: Option<&str>, row| {
            name.map_or(row == NONE, |name| self.row(name) == row && row != NONE)
        };
        // No machine has more, so a list that does is not walked over and over.
        let saved = || {
            (0..MEMORY)
                .map_while(|index| self.save.counter(index))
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
}
