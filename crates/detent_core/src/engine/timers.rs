//! The timers that remember something during a visit, and counts of ticks: `every`, `during`,
//! `after` with a range, `once` or ticks, and an `after` that stays.
//!
//! The any-state rules have no visit of their own, and share that of the current state. Only an
//! `every` of theirs keeps its beat from one visit to the next.

use super::{Decision, Full, Instance, Position, Slots, View, random};
use crate::{
    definition::{Length, NONE, Unit},
    table::{Chart, NO_SLOT, Test, TimerSlots},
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
    /// How long it is until a clause is true, with 0 if that takes updates. `None` for never.
    pub(super) time_left: fn(&mut Instance<'_>, &mut Full<'_>, &Test) -> Option<Wait>,
}

pub(super) static TIMERS: Timers =
    Timers { begin_visit, end_visits, advance, test, spend, time_left };

/// What a clause waits for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Wait {
    Ms(u32),
    Ticks,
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
    /// A state's clock, or its count of ticks.
    pub fn elapsed(&self, row: u8, unit: Unit) -> u32 {
        match unit {
            Unit::Ms => self.clock(row),
            Unit::Ticks => self.memory.word(self.chart.node(row).ticks),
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
    #[cfg(feature = "alloc")]
    let ticks = instance.is_tick.into();
    #[cfg(not(feature = "alloc"))]
    let ticks = 1;
    let mut next = Some(NONE);
    while let Some(row) = next {
        let node = instance.chart().node(row);
        if node.visit.0 != node.visit.1 {
            instance.memory.add(node.ticks, ticks);
            for timer in instance.chart().timers_of(row).filter(|timer| timer.repeats) {
                instance.memory.add(
                    timer.progress,
                    if timer.unit == Unit::Ms { instance.dt_ms } else { ticks },
                );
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

fn time_left(instance: &mut Instance<'_>, host: &mut Full<'_>, test: &Test) -> Option<Wait> {
    let (unit, now, first) = match test {
        Test::During(window) => {
            let now = instance.view().elapsed(instance.state, window.unit);
            // Only updates close a window of ticks, as only they open it.
            if window.unit == Unit::Ticks && now <= window.last && window.last < u32::MAX {
                return Some(Wait::Ticks);
            }
            (now <= window.last).then_some((window.unit, now, window.first))?
        }
        Test::Timer(timer) if timer.repeats => {
            (timer.unit, instance.memory.word(timer.progress), length(instance, host, timer))
        }
        Test::Timer(timer) if instance.memory.word(timer.progress) == 0 => (
            timer.unit,
            instance.view().elapsed(instance.state, timer.unit),
            length(instance, host, timer),
        ),
        _ => return None,
    };
    Some(match first.saturating_sub(now) {
        left if unit == Unit::Ms || left == 0 => Wait::Ms(left),
        _ => Wait::Ticks,
    })
}
