//! What the search reads off a chart before it begins: where its clocks are, and what they are
//! compared with.

use std::collections::{BTreeSet, HashMap};

use detent_core::host::{
    Chart, NONE, View,
    chart::{Length, Unit},
    search::{Effect, Lasting, NO_SLOT, Program, Rule, Test, TimerSlots, Trigger},
};

use super::formula::{Formula, Question, Questions, asked_by};
use crate::chart::{Claim, ClaimKind};

/// The longest that a timer can run. `after once` keeps one more than its length.
pub(super) const LONGEST: u32 = u32::MAX - 1;

/// A word of a machine's memory that time changes.
#[derive(Clone, Copy)]
pub(super) enum Slot {
    /// A clock, and the greatest value that matters. One that no rule reads has none.
    Clock { at: u8, ceiling: Option<i64> },
    /// The milliseconds since the last period of an `every`.
    Beat(TimerSlots),
    /// A count of ticks, and the greatest that matters.
    Ticks { at: u8, ceiling: u32 },
    /// The ticks since the last period of an `every`.
    TickBeat(TimerSlots),
    /// How long a guard has passed for.
    Lasting(Lasting),
}

#[derive(Default)]
pub(super) struct State {
    pub(super) slots: Vec<Slot>,
    /// The events that its rules take or hold.
    pub(super) events: Vec<u8>,
    /// Whether it has a rule that [may trade places](Model::may_trade) with another.
    pub(super) may_trade: bool,
}

pub(super) struct Model<'c> {
    pub(super) program: &'c Program,
    pub(super) chart: &'c Chart,
    /// Whether the chart has each callback.
    pub(super) callbacks: &'c [bool],
    /// The claims, without the assumptions.
    pub(super) claims: Vec<(&'c Claim, Formula)>,
    pub(super) assumed: Vec<Formula>,
    /// By function.
    pub(super) questions: Vec<Question>,
    /// The guards and patterns that the rules ask.
    pub(super) asked: Questions,
    /// By row. That of [`NONE`] has the any-state rules.
    pub(super) states: Vec<State>,
    /// By rule, whether it or one of its branches says `carry`.
    pub(super) carries: Vec<bool>,
    /// By rule, if it has only a guard and a target, the first rule with the same guard.
    plain_guards: Vec<Option<usize>>,
    /// The states that code asks for.
    pub(super) requested: Vec<u8>,
    pub(super) has_always: bool,
    /// Whether any state has a [`Slot`], and one that is a [`Slot::Beat`].
    pub(super) has_slots: bool,
    pub(super) has_beats: bool,
    /// By event, the shortest and the longest that it is held for.
    pub(super) hold_times: HashMap<u8, (u32, u32)>,
    /// The longest that any event is held for.
    pub(super) longest_hold: i64,
    /// The longest time that is written anywhere.
    pub(super) longest: i64,
    /// Where a bound on a clock can stop growing.
    pub(super) thresholds: BTreeSet<i64>,
}

/// The least and the greatest length of a timer.
pub(super) fn lengths(timer: &TimerSlots) -> (u32, u32) {
    let (least, most) = match timer.length {
        Length::Fixed(length) => (length, length),
        Length::Drawn(start, end) => (start, end - 1),
        Length::Read(_) | Length::ReadOnce(_) => (0, LONGEST),
    };
    (least.max(timer.repeats.into()), most)
}

/// The values at which a clause changes its answer, and what they count.
fn turning_points(test: Test) -> ([u32; 2], Unit) {
    let finite = |value| if value < LONGEST { value } else { 0 };
    match test {
        Test::HoldFor(length, unit) | Test::Lasted(Lasting { length, unit, .. }) => {
            ([length; 2], unit)
        }
        Test::Timer(timer) => ([lengths(&timer).0, finite(lengths(&timer).1)], timer.unit),
        _ => test.turning_points().unwrap_or(([0; 2], Unit::Ms)),
    }
}

impl<'c> Model<'c> {
    pub(super) fn new(program: &'c Program, callbacks: &'c [bool], claims: &'c [Claim]) -> Self {
        let chart = &program.chart;
        let tests = || chart.rules.iter().flat_map(|it| chart.clauses_of(it)).map(|it| it.test);
        let mut asked = Questions::default();
        let mut questions = Vec::new();
        for function in tests().filter_map(asked_by) {
            questions.resize(questions.len().max(usize::from(function) + 1), 0);
            questions[usize::from(function)] = asked.add(chart.function_name(function));
        }
        let mut all_questions = asked.clone();
        let (assumed, claims): (Vec<_>, Vec<_>) = (claims.iter())
            .map(|claim| {
                let parts = &mut claim.condition.iter();
                (claim, Formula::new(parts, View::stopped(chart), &mut all_questions))
            })
            .partition(|(claim, _)| claim.kind == ClaimKind::Assume);

        let within = claims.iter().filter_map(|(claim, _)| match claim.kind {
            ClaimKind::Leaves(length, unit) => Some(([length, length.saturating_add(1)], unit)),
            _ => None,
        });
        let points = tests().map(turning_points).chain(within).filter(|it| it.1 == Unit::Ms);
        let times: Vec<i64> = points.flat_map(|it| it.0).chain([0]).map(i64::from).collect();
        let mut hold_times = HashMap::new();
        for rule in chart.rules.iter() {
            if let [event, time, ..] = chart.clauses_of(rule)
                && let (Test::Event(kind), Test::HoldFor(ms, Unit::Ms)) = (event.test, time.test)
            {
                let (least, most) = hold_times.entry(kind).or_insert((ms, ms));
                *least = ms.min(*least);
                *most = ms.max(*most);
            }
        }
        let mut carries: Vec<bool> = chart.rules.iter().map(|rule| rule.carry).collect();
        for (index, rule) in chart.rules.iter().enumerate().rev() {
            if carries[index] && chart.rule(rule.choice).is_some() {
                carries[usize::from(rule.choice)] = true;
            }
        }
        let mut model = Self {
            program,
            chart,
            callbacks,
            claims,
            assumed: assumed.into_iter().map(|(_, formula)| formula).collect(),
            plain_guards: plain_guards(chart, &questions),
            questions,
            asked,
            states: Vec::new(),
            carries,
            requested: (0..NONE)
                .zip(chart.labels.iter())
                .filter(|it| it.1.is_requested)
                .map(|it| it.0)
                .collect(),
            has_slots: false,
            has_beats: false,
            has_always: chart.rules.iter().any(|rule| rule.trigger == Trigger::Always),
            longest_hold: hold_times.values().map(|it| it.1).max().unwrap_or(0).into(),
            hold_times,
            longest: times.iter().copied().fold(0, i64::max),
            thresholds: (times.into_iter().chain([LONGEST.into()]))
                .flat_map(|time| [time - 1, time, -time])
                .collect(),
        };
        model.states = (0..=NONE).map(|row| model.state(row)).collect();
        let mut slots = model.states.iter().flat_map(|state| &state.slots).peekable();
        model.has_slots = slots.peek().is_some();
        model.has_beats = slots.any(|slot| matches!(slot, Slot::Beat(_)));
        model
    }

    pub(super) fn name(&self, row: u8) -> &'c str {
        View::stopped(self.chart).name(row).unwrap_or("")
    }

    /// Where a configuration keeps how long the state of a `leaves` claim has been active.
    pub(super) fn stay_slot(&self) -> u8 {
        self.chart.memory.size
    }

    /// Where it keeps the clock of the current state, which a machine has in its cursor.
    pub(super) fn cursor_slot(&self) -> u8 {
        self.stay_slot() + 4
    }

    /// Where a machine keeps the time of the held event at this place.
    pub(super) fn held_slot(&self, at: u8) -> u8 {
        self.chart.memory.held_ms.saturating_add(at.saturating_mul(4))
    }

    fn state(&self, row: u8) -> State {
        let chart = self.chart;
        let node = self.chart.node(row);
        let mut state = State::default();
        if row != NONE && usize::from(row) >= chart.labels.len() {
            return state;
        }
        let at = if node.clock == NO_SLOT { self.cursor_slot() } else { node.clock };
        if row != NONE {
            // The any-state rules read the clock of the current state.
            let shared = self.clock_ceiling(NONE).filter(|_| node.clock == NO_SLOT);
            let ceiling = self.clock_ceiling(row).max(shared);
            // Only `carry` can give a value to a clock that no rule reads.
            if ceiling.is_some() || self.carries.contains(&true) {
                state.slots.push(Slot::Clock { at, ceiling });
            }
        }
        for (index, test) in self.tests_of(row) {
            match test {
                Test::Event(kind) => state.events.push(kind),
                Test::Lasted(lasting) => state.slots.push(Slot::Lasting(lasting)),
                Test::Timer(timer) if timer.repeats => state.slots.push(match timer.unit {
                    Unit::Ms => Slot::Beat(timer),
                    Unit::Ticks => Slot::TickBeat(timer),
                }),
                Test::Timer(timer) if timer.value != NO_SLOT && timer.unit == Unit::Ms => {
                    let ceiling = Some(i64::from(lengths(&timer).1) + self.margin(index));
                    state.slots.push(Slot::Clock { at: timer.value, ceiling });
                }
                _ => {}
            }
        }
        if node.ticks != NO_SLOT {
            let points = self.tests_of(row).map(|(_, test)| turning_points(test));
            let ceiling =
                points.filter(|it| it.1 == Unit::Ticks).flat_map(|it| it.0).fold(0, u32::max);
            state.slots.push(Slot::Ticks { at: node.ticks, ceiling });
        }
        state.may_trade = chart.rules_of(row).any(|(rule, _)| {
            self.plain_guards[usize::from(rule)].is_some()
                && (0..chart.rules.len() as u16).any(|other| self.may_trade(rule, other))
        });
        state
    }

    fn tests_of(&self, row: u8) -> impl Iterator<Item = (u16, Test)> {
        self.chart.rules_of(row).flat_map(|(index, rule)| {
            self.chart.clauses_of(rule).iter().map(move |clause| (index, clause.test))
        })
    }

    /// The greatest value of a state's clock that matters to its rules, if they read it.
    fn clock_ceiling(&self, row: u8) -> Option<i64> {
        let ceiling = |(rule, test)| {
            let reads_clock = match test {
                Test::Timer(TimerSlots { repeats: true, .. }) => false,
                Test::AfterRead(_) | Test::Timer(TimerSlots { length: Length::Read(_), .. }) => {
                    self.carries[usize::from(rule)]
                }
                Test::Timer(timer) => timer.value == NO_SLOT,
                _ => test.turning_points().is_some(),
            };
            let ([first, last], unit) = turning_points(test);
            (reads_clock && unit == Unit::Ms)
                .then(|| i64::from(first.max(last)) + self.margin(rule))
        };
        self.tests_of(row).filter_map(ceiling).max()
    }

    /// How much of the time by which a rule is late can matter afterwards.
    fn margin(&self, rule: u16) -> i64 {
        if self.carries[usize::from(rule)] { self.longest } else { 0 }
    }

    /// Whether it would be a mistake for two rules to undo each other. Rules that only lead back
    /// and forth between two states are meant to, unless they have one guard.
    pub(super) fn may_trade(&self, a: u16, b: u16) -> bool {
        let holds_in_its_target = |index: u16| {
            let rule = &self.chart.rules[usize::from(index)];
            rule.state == NONE || self.chart.contains(rule.state, rule.target)
        };
        let guards = [a, b].map(|rule| self.plain_guards.get(usize::from(rule)).copied().flatten());
        matches!(guards, [Some(of_a), Some(of_b)]
            if a != b && (of_a == of_b || (holds_in_its_target(a) && holds_in_its_target(b))))
    }
}

fn plain_guards(chart: &Chart, questions: &[Question]) -> Vec<Option<usize>> {
    let mut first_with = HashMap::new();
    let guard = |(index, rule): (usize, &Rule)| {
        let is_plain = rule.trigger == Trigger::Poll && rule.effect == Effect::Go && !rule.reenter;
        let parts = chart.clauses_of(rule).iter().map(|clause| match clause.test {
            Test::Guard(function) => Some(Test::Guard(questions[usize::from(function)])),
            Test::In(_) | Test::HasTag(_) | Test::Not | Test::And | Test::Or => Some(clause.test),
            _ => None,
        });
        let parts = parts.collect::<Option<Vec<_>>>().filter(|_| is_plain)?;
        Some(*first_with.entry(parts).or_insert(index))
    };
    chart.rules.iter().enumerate().map(guard).collect()
}
