//! Where a machine is, with the clocks and timers that its records do not tell.

use detent_core::host::{
    Pace, View,
    trace::{Length, NONE, Position as _, Slots, Test, TimerSlots, Unit, random},
};
use serde::{Deserialize, Serialize};

/// The most timers that one frame has room for.
const TIMERS: usize = 128;
/// By how much a clock may stray before a reader is told. It allows for a fixed time step.
const SLACK_MS: u32 = 20;

/// Where a machine is at one time. Its clocks run on from there.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Position {
    /// The time of the game.
    pub time_ms: u32,
    /// How fast its clocks run, in thousandths. 0 if it is paused.
    pub speed: u32,
    /// The rows of the active states, each parent first, with their clocks.
    pub active: Vec<(u8, u32)>,
    /// Those of the active states' rules, as far as their lengths are known.
    pub timers: Vec<Timer>,
    /// The kinds of the held events, oldest first.
    pub held: Vec<u8>,
}

/// A rule's condition on time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timer {
    /// The index of the rule.
    pub rule: u16,
    /// What kind of condition it is.
    pub wait: Wait,
    /// Whether its numbers are ticks, and not milliseconds.
    pub counts_ticks: bool,
    /// How far it has come.
    pub elapsed: u32,
    /// When it runs out, or its window opens.
    pub length: u32,
}

/// A kind of [`Timer`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Wait {
    /// `after`.
    After,
    /// An `after` that stays, and has fired in this visit.
    Spent,
    /// `every`.
    Every,
    /// `during`, with the last moment in its window.
    During(u32),
    /// The `for` of a guard that passes.
    For,
}

impl Position {
    /// Where `view` is. `read` gives what a function last said a timer's length is.
    pub(super) fn new(
        view: &View<'_>,
        time_ms: u32,
        speed: u32,
        read: impl Fn(u16) -> Option<u32>,
    ) -> Self {
        let active: Vec<_> = view.active_rows().map(|row| (row, view.clock(row))).collect();
        let owners = active.first().map(|_| NONE).into_iter().chain(active.iter().map(|it| it.0));
        let timers = owners.flat_map(|row| view.chart.rules_of(row)).flat_map(|(index, rule)| {
            let tests = view.chart.clauses_of(rule).iter();
            let read = &read;
            tests.filter_map(move |clause| timer(view, index, rule.state, clause.test, read))
        });
        let timers = timers.take(TIMERS).collect();
        Self { time_ms, speed, active, timers, held: view.held().map(|it| it.kind).collect() }
    }

    /// Whether a reader who knows `earlier` would work this one out.
    pub(super) fn follows_from(&self, earlier: &Self) -> bool {
        let passed = u64::from(self.time_ms.wrapping_sub(earlier.time_ms));
        let passed = (passed * u64::from(self.speed) / u64::from(Pace::UNIT)) as u32;
        let runs_on = |now: u32, then: u32| now.abs_diff(then.saturating_add(passed)) <= SLACK_MS;
        let same_timer = |(now, then): (&Timer, &Timer)| match now.counts_ticks {
            true => now == then,
            false => {
                *now == Timer { elapsed: now.elapsed, ..*then }
                    && runs_on(now.elapsed, then.elapsed)
            }
        };
        let mut states = self.active.iter().zip(&earlier.active);
        (self.speed, self.active.len(), self.timers.len(), &self.held)
            == (earlier.speed, earlier.active.len(), earlier.timers.len(), &earlier.held)
            && states.all(|(now, then)| now.0 == then.0 && runs_on(now.1, then.1))
            && self.timers.iter().zip(&earlier.timers).all(same_timer)
    }
}

/// The rows of a machine's active leaves, each with its clock.
#[inline]
pub fn leaves<'a>(view: View<'a>) -> impl Iterator<Item = (u8, u32)> + use<'a> {
    view.leaves().map(move |leaf| (leaf, view.clock(leaf)))
}

fn timer(
    view: &View<'_>,
    rule: u16,
    state: u8,
    test: Test,
    read: impl Fn(u16) -> Option<u32>,
) -> Option<Timer> {
    let (wait, unit, length) = match test {
        Test::After(ms) => (Wait::After, Unit::Ms, ms),
        Test::AfterRead(function) => (Wait::After, Unit::Ms, read(function)?),
        Test::During(window) => (Wait::During(window.last), window.unit, window.first),
        Test::Timer(slots) => {
            let wait = match view.memory.word(slots.progress) {
                _ if slots.repeats => Wait::Every,
                0 => Wait::After,
                _ => Wait::Spent,
            };
            (wait, slots.unit, length(view, &slots, read)?)
        }
        Test::Lasted(it) => (Wait::For, it.unit, it.length),
        _ => return None,
    };
    let elapsed = match test {
        Test::Lasted(it) => view.memory.word(it.slot).checked_sub(1)?,
        Test::Timer(slots) if slots.repeats => view.memory.word(slots.progress),
        _ => view.elapsed(state, unit),
    };
    Some(Timer { rule, wait, counts_ticks: unit == Unit::Ticks, elapsed, length })
}

/// How long a timer runs in this visit, if that has been drawn or read.
fn length(view: &View<'_>, slots: &TimerSlots, read: impl Fn(u16) -> Option<u32>) -> Option<u32> {
    let value = view.memory.word(slots.value);
    match slots.length {
        Length::Fixed(length) => Some(length),
        Length::Read(function) => read(function),
        Length::Drawn(start, end) => (value != 0).then(|| random::scale(value, start, end)),
        Length::ReadOnce(_) => value.checked_sub(1),
    }
}
