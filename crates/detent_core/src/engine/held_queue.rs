//! Where held events wait: in a machine's memory, and with a heap, behind that.

#[cfg(feature = "alloc")]
use alloc::collections::VecDeque;

use super::{Cursor, Slots, View};
use crate::{
    definition::{NONE, Unit},
    table::{Chart, Rule, Test},
};

/// An event in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HeldEvent {
    pub kind: u8,
    /// How long it may still wait, if it is held for a time.
    pub(crate) left: Option<(u32, Unit)>,
}

impl HeldEvent {
    pub(crate) fn left_in(self, unit: Unit) -> Option<u32> {
        self.left.filter(|it| it.1 == unit).map(|(left, _)| left)
    }

    /// It in a chart that may have changed since it was stored. If that has no place for its unit, its
    /// time begins again.
    #[cfg(any(feature = "alloc", feature = "checkpoint"))]
    pub(crate) fn fitted_to(self, chart: &Chart) -> Self {
        let slot =
            |unit| if unit == Unit::Ms { chart.memory.held_ms } else { chart.memory.held_ticks };
        if self.left.is_none_or(|(_, unit)| slot(unit) != crate::table::NO_SLOT) {
            return self;
        }
        let is_its_own = |rule: &&Rule| {
            let first = chart.clauses_of(rule).first();
            first.is_some_and(|it| matches!(it.test, Test::Event(kind) if kind == self.kind))
        };
        Self {
            left: chart.rules.iter().filter(is_its_own).find_map(|it| chart.hold_limit(it)),
            ..self
        }
    }
}

impl Chart {
    /// For how long a rule holds its event, if that has an end.
    pub(crate) fn hold_limit(&self, rule: &Rule) -> Option<(u32, Unit)> {
        self.find_test(rule, |test| match *test {
            Test::HoldFor(length, unit) => Some((length, unit)),
            _ => None,
        })
    }
}

impl<'a> View<'a> {
    /// The held events that are in its memory, oldest first.
    pub fn held(self) -> impl Iterator<Item = HeldEvent> + use<'a> {
        (0..self.chart.memory.queue).map_while(move |at| self.held_at::<true>(at))
    }

    fn held_at<const TICKS: bool>(&self, at: u8) -> Option<HeldEvent> {
        let layout = &self.chart.memory;
        let kind = self.memory.row(layout.held, at);
        let left = |first, unit| {
            Some((self.memory.word(time_slot(first, at)), unit)).filter(|it| it.0 > 0)
        };
        let ticks = || if TICKS { left(layout.held_ticks, Unit::Ticks) } else { None };
        (at < layout.queue && kind != NONE)
            .then(|| HeldEvent { kind, left: left(layout.held_ms, Unit::Ms).or_else(ticks) })
    }
}

/// There is none if there is no `first`.
fn time_slot(first: u8, at: u8) -> u8 {
    first.saturating_add(at.saturating_mul(4))
}

/// The queue, to change. The data of its events is the host's to move. Without `TICKS`, none is held for
/// ticks, and no code for those is linked.
pub(crate) struct HeldQueue<'a, const TICKS: bool = true> {
    pub(crate) chart: &'a Chart,
    pub(crate) memory: &'a mut [u8],
    /// Those that the memory has no room for, if there can be any.
    #[cfg(feature = "alloc")]
    pub(crate) spilled: Option<&'a mut VecDeque<HeldEvent>>,
}

impl<'a> HeldQueue<'a> {
    /// One that has only the places in `memory`.
    pub(crate) fn new(chart: &'a Chart, memory: &'a mut [u8]) -> Self {
        Self {
            chart,
            memory,
            #[cfg(feature = "alloc")]
            spilled: None,
        }
    }
}

impl<const TICKS: bool> HeldQueue<'_, TICKS> {
    fn places(&self) -> usize {
        self.chart.memory.queue.into()
    }

    pub(crate) fn get(&self, at: usize) -> Option<HeldEvent> {
        match at.checked_sub(self.places()) {
            None => View::new(Cursor::STOPPED, self.chart, self.memory).held_at::<TICKS>(at as u8),
            #[cfg(feature = "alloc")]
            Some(beyond) => self.spilled.as_ref()?.get(beyond).copied(),
            #[cfg(not(feature = "alloc"))]
            Some(_) => None,
        }
    }

    /// The first place from `start` on that has an event of this kind.
    pub(super) fn find(&self, kind: u8, start: usize) -> Option<usize> {
        (start..usize::MAX)
            .map_while(|at| self.get(at))
            .position(|it| it.kind == kind)
            .map(|it| start + it)
    }

    /// Replaces the event at a place.
    pub(super) fn set(&mut self, at: usize, event: HeldEvent) {
        #[cfg(feature = "alloc")]
        if let (Some(beyond), Some(spilled)) = (at.checked_sub(self.places()), &mut self.spilled) {
            return spilled[beyond] = event;
        }
        let (layout, at) = (&self.chart.memory, at as u8);
        self.memory.set_row(layout.held, at, event.kind);
        self.memory.set_word(time_slot(layout.held_ms, at), event.left_in(Unit::Ms).unwrap_or(0));
        if TICKS {
            self.memory.set_word(
                time_slot(layout.held_ticks, at),
                event.left_in(Unit::Ticks).unwrap_or(0),
            );
        }
    }

    /// Adds an event at the back, and returns its place. `None` if the queue is full.
    pub(crate) fn push(&mut self, event: HeldEvent) -> Option<usize> {
        let places = self.places();
        if let Some(at) = (0..places).find(|&at| self.get(at).is_none()) {
            self.set(at, event);
            return Some(at);
        }
        #[cfg(feature = "alloc")]
        if let Some(spilled) = self.spilled.as_mut().filter(|_| self.chart.memory.queue_grows)
            && places + spilled.len() < crate::limits::QUEUE
        {
            spilled.push_back(event);
            return Some(places + spilled.len() - 1);
        }
        None
    }

    /// Takes out the event at a place, and moves the later ones up.
    pub(crate) fn remove(&mut self, at: usize) {
        let places = self.places();
        for at in at..places {
            self.set(at, self.get(at + 1).unwrap_or(HeldEvent { kind: NONE, left: None }));
        }
        #[cfg(feature = "alloc")]
        if let Some(spilled) = &mut self.spilled {
            spilled.remove(at.saturating_sub(places));
        }
    }
}
