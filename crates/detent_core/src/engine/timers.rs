//! The timers that remember something during a visit, and counts of ticks: `every`, `during`,
//! `after` with a range, `once` or ticks, and an `after` that stays.
//!
//! The any-state rules have no visit of their own, and share that of the current state. Only an
//! `every` of theirs keeps its beat from one visit to the next.

use super::{Decision, Full, Instance, Position, Slots, View, random};
use crate::{
    definition::{Length, NONE, Unit},
    table::{Chart, NO_SLOT, Rule, Test, TimerSlots, Trigger},
};

pub(super) struct Timers {
    /// This state's `enter` has run.
    pub(super) begin_visit: fn(&mut Instance<'_>, &mut Full<'_>, u8),
    /// The states from this leaf outwards to the second state have been exited.
    pub(super) end_visits: fn(&mut Instance<'_>, u8, u8),
    /// Counts an update.
    pub(super) advance: fn(&mut Instance<'_>),
    pub(super) test: fn(&mut Instance<'_>, &mut Full<'_>, &Test) -> bool,
    /// This rule has fired and stayed.
    pub(super) spend: fn(&mut Instance<'_>, u16),
    /// What a rule waits for, given that it waits this long for a plain `after`.
    pub(super) wait: fn(&mut Instance<'_>, &mut Full<'_>, &Rule, u32) -> Wait,
}

pub(super) const TIMERS: Timers = Timers { begin_visit, end_visits, advance, test, spend, wait };

/// A wait that time alone does not end. No other is as long.
pub(super) const NEVER: u32 = u32::MAX;

/// When an update is due for a rule.
#[derive(Clone, Copy)]
pub(super) struct Wait {
    pub(super) ms: u32,
    /// It is due then only if its clauses pass now.
    pub(super) must_pass: bool,
}

impl Wait {
    /// That of a rule whose time comes in `ms`. A guard is not asked before its `after` has run out.
    pub(super) fn after(rule: &Rule, ms: u32) -> Self {
        match rule.trigger {
            Trigger::Event => Self::exactly(NEVER),
            _ => Self { ms, must_pass: ms == 0 },
        }
    }

    pub(super) fn exactly(ms: u32) -> Self {
        Self { ms, must_pass: false }
    }
}

impl Chart {
    /// The timers of a state's rules, in written order.
    pub(crate) fn timers_of(&self, row: u8) -> impl Iterator<Item = &TimerSlots> {
        let clauses = self.rules_of(row).flat_map(|(_, rule)| self.clauses_of(rule));
        clauses.filter_map(
            |clause| if let Test::Timer(timer) = &clause.test { Some(timer) } else { None },
        )
    }
}

impl View<'_> {
    /// The ticks of an active state's visit, if a rule has them counted.
    pub(crate) fn ticks(&self, row: u8) -> Option<u32> {
        let counter = if self.chart.node(row).ticks == NO_SLOT && row == self.cursor.current {
            NONE
        } else {
            row
        };
        (self.chart.node(counter).ticks != NO_SLOT).then(|| self.elapsed(counter, Unit::Ticks))
    }

    /// A state's clock, or its count of ticks.
    pub fn elapsed(&self, row: u8, unit: Unit) -> u32 {
        match unit {
            Unit::Ms => self.clock(row),
            Unit::Ticks => self.memory.word(self.chart.node(row).ticks),
        }
    }
}

impl Instance<'_> {
    /// What this update counts for.
    #[inline(always)]
    pub(super) fn passed(&self, unit: Unit) -> u32 {
        match unit {
            Unit::Ms => self.dt_ms,
            #[cfg(feature = "alloc")]
            Unit::Ticks => self.is_tick.into(),
            #[cfg(not(feature = "alloc"))]
            Unit::Ticks => 1,
        }
    }
}

fn begin_visit(instance: &mut Instance<'_>, host: &mut Full<'_>, row: u8) {
    (instance.state, instance.change) = (row, None);
    for timer in instance.chart().timers_of(row) {
        if timer.value != NO_SLOT {
            length(instance, host, timer);
        }
        if timer.repeats && timer.unit == Unit::Ms && row != NONE {
            instance.memory.set_word(timer.progress, instance.clock(row));
        }
    }
    if row == instance.cursor.current {
        begin_visit(instance, host, NONE);
    }
}

fn end_visits(instance: &mut Instance<'_>, leaf: u8, until: u8) {
    let chart = instance.chart();
    if leaf == instance.cursor.current {
        let slots = chart
            .timers_of(NONE)
            .filter(|timer| !timer.repeats)
            .flat_map(|timer| [timer.value, timer.progress]);
        slots.chain([chart.root.ticks]).for_each(|slot| instance.memory.set_word(slot, 0));
    }
    for row in chart.outwards(leaf).take_while(|&row| row != until) {
        let (start, end) = chart.node(row).visit;
        instance.memory.get_mut(start.into()..end.into()).unwrap_or_default().fill(0);
    }
}

fn advance(instance: &mut Instance<'_>) {
    let mut next = Some(NONE);
    while let Some(row) = next {
        let node = instance.chart().node(row);
        if node.visit.0 != node.visit.1 {
            instance.memory.add(node.ticks, instance.passed(Unit::Ticks));
            for timer in instance.chart().timers_of(row).filter(|timer| timer.repeats) {
                instance.memory.add(timer.progress, instance.passed(timer.unit));
            }
        }
        next = instance.next_active(row);
    }
}

/// How long a timer runs in this visit. If that is yet to be drawn or read, as after a load, it is.
fn length(instance: &mut Instance<'_>, host: &mut Full<'_>, timer: &TimerSlots) -> u32 {
    let mut value = instance.memory.word(timer.value);
    if value == 0 {
        value = instance.decided(host, Decision::Length(timer)).unwrap_or(0);
    }
    let length = match timer.length {
        Length::Fixed(length) => length,
        Length::Read(function) => instance.read_length(host, function),
        // The number itself is kept, so that an edited range applies to a visit under way.
        Length::Drawn(start, end) => {
            if value == 0 {
                value = random::draw(instance.memory).max(1);
            }
            random::scale(value, start, end)
        }
        Length::ReadOnce(function) => {
            if value == 0 {
                value = host.call(instance, function).saturating_add(1);
            }
            value - 1
        }
    };
    instance.memory.set_word(timer.value, value);
    if timer.repeats { length.max(1) } else { length }
}

fn test(instance: &mut Instance<'_>, host: &mut Full<'_>, test: &Test) -> bool {
    match test {
        Test::During(window) => (window.first..=window.last)
            .contains(&instance.view().elapsed(instance.state, window.unit)),
        // The time is counted apart from the clock, so that a period is not lost in an update that
        // ends early, nor when the clock saturates.
        Test::Timer(timer) if timer.repeats => {
            let (since, period) =
                (instance.memory.word(timer.progress), length(instance, host, timer));
            instance.timer_value = since.checked_div(period).unwrap_or(0);
            instance.memory.set_word(timer.progress, since.checked_rem(period).unwrap_or(0));
            instance.timer_value > 0
        }
        Test::Timer(timer) if instance.memory.word(timer.progress) == 0 => {
            let length = length(instance, host, timer);
            instance.has_reached(instance.view().elapsed(instance.state, timer.unit), length)
        }
        _ => false,
    }
}

fn spend(instance: &mut Instance<'_>, rule: u16) {
    let chart = instance.chart();
    if let Some(clause) = chart.rule(rule).and_then(|rule| chart.clauses_of(rule).first())
        && let Test::Timer(timer @ TimerSlots { repeats: false, .. }) = clause.test
    {
        instance.memory.set_word(timer.progress, 1);
    }
}

fn wait(instance: &mut Instance<'_>, host: &mut Full<'_>, rule: &Rule, mut wait_ms: u32) -> Wait {
    let (mut period, mut has_window) = (None, false);
    for clause in instance.chart().clauses_of(rule) {
        let elapsed = |instance: &Instance<'_>, unit| instance.view().elapsed(instance.state, unit);
        let (unit, now, first) = match &clause.test {
            Test::During(window) => {
                let now = elapsed(instance, window.unit);
                has_window = true;
                if now > window.last {
                    return Wait::exactly(NEVER);
                } else if window.unit == Unit::Ticks && window.last < u32::MAX {
                    // Only updates close a window of ticks, as only they open it.
                    return Wait::exactly(0);
                } else if window.unit == Unit::Ms && rule.repeats {
                    // The periods that end before a window opens must be used up as they do.
                    continue;
                }
                (window.unit, now, window.first)
            }
            Test::Timer(timer) if timer.repeats => {
                period = Some(timer.progress);
                (timer.unit, instance.memory.word(timer.progress), length(instance, host, timer))
            }
            Test::Timer(timer) if instance.memory.word(timer.progress) == 0 => {
                (timer.unit, elapsed(instance, timer.unit), length(instance, host, timer))
            }
            Test::Timer(_) => return Wait::exactly(NEVER),
            _ => continue,
        };
        if unit == Unit::Ticks && now < first {
            return Wait::exactly(0);
        }
        wait_ms = wait_ms.max(first.saturating_sub(now).min(NEVER - 1));
    }
    let has_held = instance.memory.row(instance.chart().memory.held, 0) != NONE;
    match period {
        // A window opens for a held event.
        None if rule.trigger == Trigger::Event && has_held && wait_ms > 0 => Wait::exactly(wait_ms),
        None => Wait::after(rule, wait_ms),
        // A period that has ended is to be used up.
        Some(_) if wait_ms == 0 || has_window => Wait::exactly(wait_ms),
        Some(progress) => {
            // Its guard is to be asked now, as if the period had ended.
            instance.memory.set_word(progress, u32::MAX);
            Wait { ms: wait_ms, must_pass: true }
        }
    }
}
