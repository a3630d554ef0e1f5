//! Where a machine is: its active states and timers, from which later clocks can be worked out.

use std::sync::Arc;

use detent_core::{
    Cause,
    host::{Change, Pace},
};
use detent_trace::studio::{Position, Timer, Wait};

use super::Chart;

#[derive(Clone)]
pub struct Configuration {
    pub chart: Arc<Chart>,
    /// The time at which its clocks read as they do.
    at_ms: u64,
    /// In thousandths.
    pub speed: u32,
    /// Each parent is before its children.
    pub visits: Vec<Visit>,
    /// Those that a game has told of. A board tells of none.
    timers: Vec<Timer>,
    /// The kinds of the held events.
    pub held: Vec<u8>,
    /// False where the trace has a gap.
    pub is_known: bool,
}

/// An active state.
#[derive(Clone, Copy)]
pub struct Visit {
    pub row: u8,
    /// That of the entry with which it began.
    pub serial: u64,
    /// `None` if its beginning was not seen.
    clock_ms: Option<u32>,
}

impl Configuration {
    /// That of a machine which is not running.
    pub fn empty(chart: Arc<Chart>) -> Self {
        let (visits, timers, held) = Default::default();
        Self { chart, at_ms: 0, speed: Pace::UNIT, visits, timers, held, is_known: true }
    }

    pub fn unknown(chart: Arc<Chart>) -> Self {
        Self { is_known: false, ..Self::empty(chart) }
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + 64
            + size_of_val(&*self.visits)
            + size_of_val(&*self.timers)
            + self.held.len()
    }

    pub fn visit(&self, row: u8) -> Option<&Visit> {
        self.visits.iter().find(|visit| visit.row == row)
    }

    pub fn leaves(&self) -> impl Iterator<Item = u8> {
        let is_parent = |row| self.visits.iter().any(|it| self.chart.parent(it.row) == Some(row));
        self.visits.iter().map(|visit| visit.row).filter(move |&row| !is_parent(row))
    }

    /// Whether it is in a final state at the top level.
    pub fn is_finished(&self) -> bool {
        self.visits.first().and_then(|top| self.chart.state(top.row)).is_some_and(|it| it.is_final)
    }

    fn run_on(&self, clock_ms: u32, time_ms: u64) -> u32 {
        let passed = time_ms.saturating_sub(self.at_ms).saturating_mul(self.speed.into());
        clock_ms.saturating_add((passed / u64::from(Pace::UNIT)).try_into().unwrap_or(u32::MAX))
    }

    pub fn clock(&self, visit: &Visit, time_ms: u64) -> Option<u32> {
        Some(self.run_on(visit.clock_ms?, time_ms))
    }

    /// A rule's conditions on time, as they stand at `time_ms`.
    pub fn timers_of(&self, index: u16, time_ms: u64) -> Vec<Timer> {
        let mut timers: Vec<_> =
            self.timers.iter().filter(|it| it.rule == index).copied().collect();
        for timer in timers.iter_mut().filter(|timer| !timer.counts_ticks) {
            timer.elapsed = self.run_on(timer.elapsed, time_ms);
        }
        if timers.is_empty() {
            timers.extend(self.fixed_timer(index, time_ms));
        }
        timers
    }

    fn fixed_timer(&self, index: u16, time_ms: u64) -> Option<Timer> {
        let rule = self.chart.rule(index)?;
        let length = rule.after_ms?;
        let elapsed =
            self.clock(self.visit(rule.state.or_else(|| self.leaves().next())?)?, time_ms)?;
        Some(Timer { rule: index, wait: Wait::After, counts_ticks: false, elapsed, length })
    }

    /// The same, with its clocks read at `time_ms`.
    pub fn at(&self, time_ms: u64) -> Self {
        let mut config = Self { at_ms: time_ms, ..self.clone() };
        config.visits.iter_mut().for_each(|it| it.clock_ms = self.clock(it, time_ms));
        for timer in config.timers.iter_mut().filter(|timer| !timer.counts_ticks) {
            timer.elapsed = self.run_on(timer.elapsed, time_ms);
        }
        config
    }

    /// Takes a transition. Its record names only leaves, so what else it enters is worked out.
    pub fn take(&mut self, change: Change, rule: Option<u16>, serial: u64) {
        let target = rule.and_then(|index| self.chart.rule(index)?.target).unwrap_or(change.to);
        if self.chart.state(change.to).is_none() || change.cause == Cause::Start {
            self.leave(None);
        }
        self.leave(Some(target));
        self.arrive(change.to, serial, Some(0));
        self.is_known = true;
    }

    /// Begins a visit, unless the entry with this `serial` has begun it.
    pub fn enter(&mut self, row: u8, serial: u64) {
        if self.visit(row).is_some_and(|visit| visit.serial != serial) {
            self.leave(Some(row));
        }
        self.arrive(row, serial, Some(0));
    }

    /// Takes a record's word that a state is active, if the transition to it was not seen.
    pub fn assume(&mut self, row: u8, serial: u64) {
        self.arrive(row, serial, None);
    }

    /// Makes a state and those around it active, and ends the visits that cannot go on beside them.
    fn arrive(&mut self, row: u8, serial: u64, clock_ms: Option<u32>) {
        let chart = Arc::clone(&self.chart);
        for row in chart.outwards(row).collect::<Vec<_>>().into_iter().rev() {
            if self.visit(row).is_some() {
                continue;
            }
            let parent = chart.parent(row);
            let is_region = parent.and_then(|it| chart.state(it)).is_some_and(|it| it.is_parallel);
            let sibling = self.visits.iter().find(|it| chart.parent(it.row) == parent);
            if let Some(sibling) = sibling.filter(|_| !is_region) {
                self.leave(Some(sibling.row));
            }
            self.visits.push(Visit { row, serial, clock_ms });
            self.is_known = true;
        }
        // In written order, whichever region has moved.
        self.visits.sort_by_cached_key(|visit| {
            chart.outwards(visit.row).collect::<Vec<_>>().into_iter().rev().collect::<Vec<_>>()
        });
    }

    /// Ends the visits of a state and of all inside it.
    fn leave(&mut self, row: Option<u8>) {
        let Self { chart, visits, timers, .. } = self;
        visits.retain(|visit| !chart.contains(row, Some(visit.row)));
        let owner = |timer: &Timer| chart.rule(timer.rule).and_then(|rule| rule.state);
        timers.retain(|timer| owner(timer).is_some_and(|it| !chart.contains(row, Some(it))));
    }

    /// Where a game says that the machine is. Visits that go on keep their serials.
    pub fn told(&self, position: Position, time_ms: u64, serial: u64) -> Self {
        let Position { speed, active, timers, held, .. } = position;
        let mut config =
            Self { at_ms: time_ms, speed, timers, held, ..Self::empty(self.chart.clone()) };
        for (row, clock_ms) in active {
            if self.chart.state(row).is_some() && config.visit(row).is_none() {
                let serial = self.visit(row).map_or(serial, |visit| visit.serial);
                config.visits.push(Visit { row, serial, clock_ms: Some(clock_ms) });
            }
        }
        config
    }

    /// The same states in another chart, as after a reload.
    pub fn moved_to(&self, chart: Arc<Chart>) -> Self {
        let visits = self.visits.iter().filter_map(|visit| {
            Some(Visit { row: chart.row_named(self.chart.name_of(visit.row))?, ..*visit })
        });
        Self {
            visits: visits.collect(),
            at_ms: self.at_ms,
            is_known: self.is_known,
            ..Self::empty(chart)
        }
    }
}
