//! What rules remember during a visit, and which rule of a later chart each memory belongs to.

use crate::{
    definition::{Length, NONE, Unit},
    table::{Chart, Lasting, NO_INDEX, NO_SLOT, Rule, Test},
    text::Fnv,
};

/// Formats without names store a kind by its place in this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(super) enum CounterKind {
    Ticks,
    Drawn,
    Read,
    Fired,
    EveryMs,
    EveryTicks,
    LastedMs,
    LastedTicks,
}

#[cfg(feature = "checkpoint")]
impl CounterKind {
    pub(super) const ALL: [Self; 8] = [
        Self::Ticks,
        Self::Drawn,
        Self::Read,
        Self::Fired,
        Self::EveryMs,
        Self::EveryTicks,
        Self::LastedMs,
        Self::LastedTicks,
    ];
}

/// What a rule is, wherever it stands among its state's rules. `S` names a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub(super) struct RuleKey<S> {
    /// A hash of whether it repeats, of the names of its actions and its branches', and with `for`, of
    /// those of its guards.
    pub(super) does: u32,
    pub(super) to: Option<S>,
    /// Its time, the start of its range, or a hash of its function's name.
    pub(super) time: u32,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct SavedCounter<'a> {
    /// `None` for the any-state rules.
    pub(super) state: Option<&'a str>,
    pub(super) kind: CounterKind,
    /// How many of the state's counters of this kind come before it.
    pub(super) index: u16,
    pub(super) value: u32,
    /// A count of ticks has no rule, and old versions do not say which it is.
    pub(super) rule: Option<RuleKey<&'a str>>,
}

/// A counter of a chart.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    pub(super) kind: CounterKind,
    pub(super) index: u16,
    pub(super) slot: u8,
    pub(super) rule: Option<RuleKey<u8>>,
}

/// All that lasts for one visit of a state, but for its clock.
pub(super) fn counters(chart: &Chart, row: u8) -> impl Iterator<Item = Counter> {
    let of_rules = chart.rules_of(row).filter_map(move |(index, rule)| {
        if let Some(Lasting { length, unit, slot }) = chart.lasting(rule) {
            let kind =
                if unit == Unit::Ms { CounterKind::LastedMs } else { CounterKind::LastedTicks };
            let guards = chart.clauses_of(rule).iter().filter_map(|clause| match clause.test {
                Test::Guard(function) => Some(hash(chart, function)),
                _ => None,
            });
            let key =
                key(chart, index, rule, guards.fold(0, u32::wrapping_add), Length::Fixed(length));
            return Some([(kind, slot, Some(key)), (kind, NO_SLOT, None)]);
        }
        let Test::Timer(timer) = chart.clauses_of(rule).first()?.test else { return None };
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
        let key = Some(key(chart, index, rule, timer.repeats.into(), timer.length));
        Some([(value, timer.value, key), (progress, timer.progress, key)])
    });
    let all =
        [(CounterKind::Ticks, chart.node(row).ticks, None)].into_iter().chain(of_rules.flatten());
    let mut counts = [0; CounterKind::LastedTicks as usize + 1];
    all.filter(|&(_, slot, _)| slot != NO_SLOT).map(move |(kind, slot, rule)| {
        counts[kind as usize] += 1;
        Counter { kind, index: counts[kind as usize] - 1, slot, rule }
    })
}

/// How a closure is spaced depends on the compiler.
fn hash(chart: &Chart, function: u16) -> u32 {
    let bytes = chart.function_name(function).bytes().filter(|byte| !byte.is_ascii_whitespace());
    bytes.fold(Fnv::EMPTY, |hash, byte| hash.add(&[byte])).0
}

/// `trigger` is what the hash of its actions is added to.
fn key(chart: &Chart, index: u16, rule: &Rule, trigger: u32, length: Length<u16>) -> RuleKey<u8> {
    let actions = (index..rule.end).filter_map(|at| chart.rule(at)).map(|rule| rule.action);
    RuleKey {
        does: actions
            .filter(|&it| it != NO_INDEX)
            .map(|it| hash(chart, it))
            .fold(trigger, u32::wrapping_add),
        to: Some(rule.target).filter(|&row| row != NONE),
        time: match length {
            Length::Fixed(time) | Length::Drawn(time, _) => time,
            Length::Read(function) | Length::ReadOnce(function) => hash(chart, function),
        },
    }
}

/// Of the rules of one state that differ only in their times, which of the `old` the `new` one at `own`
/// is. Each has its time and then a number of its own. Equal times pair first, and then the rest in order.
pub(super) fn counterpart<O: Iterator<Item = (u32, u16)>, N: Iterator<Item = (u32, u16)>>(
    own: (u32, u16),
    old: impl Fn() -> O,
    new: impl Fn() -> N,
) -> Option<u16> {
    fn rank(all: impl Iterator<Item = (u32, u16)>, own: (u32, u16)) -> usize {
        all.filter(|it| it.0 == own.0 && it.1 < own.1).count()
    }
    let has_old_twin = |it: (u32, u16)| old().filter(|old| old.0 == it.0).count() > rank(new(), it);
    let has_new_twin = |it: (u32, u16)| new().filter(|new| new.0 == it.0).count() > rank(old(), it);
    let found = if has_old_twin(own) {
        old().find(|&it| it.0 == own.0 && rank(old(), it) == rank(new(), own))
    } else {
        let place = new().filter(|&it| it < own && !has_old_twin(it)).count();
        let left = || old().filter(|&it| !has_new_twin(it));
        left().find(|&it| left().filter(|&other| other < it).count() == place)
    };
    found.map(|(_, number)| number)
}
