use core::fmt::{self, Display};

use super::StateInfo;
use crate::{
    definition::{Length, Unit, Window},
    engine::View,
    table::{Chart, Clause, Effect, Lasting, NO_INDEX, Rule, Test, TimerSlots, Trigger},
    text::joined,
};

/// A rule, a branch of a choice, or a held event. It prints as its line in
/// [`table!`](crate::table!), such as `on Hit when is_heavy => push Stunned`.
#[derive(Clone, Copy)]
pub struct RuleInfo<'a> {
    view: View<'a>,
    pub(crate) index: u16,
    pub(crate) rule: &'a Rule,
}

impl<'a> RuleInfo<'a> {
    #[doc(hidden)]
    pub fn new(view: View<'a>, index: u16) -> Option<Self> {
        Some(Self { view, index, rule: view.chart.rule(index)? })
    }

    /// What a state declares, or the table for no row.
    fn declared(view: View<'a>, row: u8) -> impl Iterator<Item = Self> {
        view.chart.rules_of(row).map(move |(index, rule)| Self { view, index, rule })
    }

    /// The same without its `initial` choice.
    pub(crate) fn all(view: View<'a>, row: u8) -> impl Iterator<Item = Self> {
        Self::declared(view, row).filter(|rule| rule.rule.trigger != Trigger::Initial)
    }

    pub(crate) fn initial_choice(view: View<'a>, row: u8) -> Option<Self> {
        Self::declared(view, row).find(|rule| rule.rule.trigger == Trigger::Initial)
    }

    /// Where it goes. `None` if it pops, stays, holds an event, or has [`branches`](Self::branches).
    pub fn target(&self) -> Option<StateInfo<'a>> {
        StateInfo::new(self.view, self.rule.target)
    }

    /// The branches of its choice, in written order.
    pub fn branches(&self) -> impl Iterator<Item = Self> + use<'a> {
        let view = self.view;
        view.chart.branches(self.index).map(move |(index, rule)| Self { view, index, rule })
    }

    /// Whether it leaves the machine where it is: it has only actions, or holds an event.
    pub fn stays(&self) -> bool {
        matches!(self.rule.effect, Effect::Stay | Effect::Hold)
    }

    /// Its doc comment or `description`. Only the `details` feature keeps those.
    pub fn description(&self) -> Option<&'a str> {
        self.rule.details.description(self.view.chart)
    }

    /// All of the rule but its target or branches, such as `on Hit when is_heavy, push`.
    pub fn label(&self) -> impl Display + use<'a> {
        let this = *self;
        fmt::from_fn(move |f| {
            this.write_trigger(f)?;
            if let margin @ 1.. = this.view.chart.margin(this.rule) {
                write!(f, "{}margin {margin}", if this.clauses().is_empty() { "" } else { " " })?;
            }
            f.write_str(if this.rule.effect == Effect::Push { ", push" } else { "" })?;
            this.write_options(f)
        })
    }

    /// The choice that it is a branch of.
    pub(crate) fn choice(&self) -> Option<Self> {
        Self::new(self.view, self.rule.choice)
    }

    pub(crate) fn clauses(&self) -> Clauses<'a> {
        Clauses { chart: self.view.chart, clauses: self.view.chart.clauses_of(self.rule) }
    }

    /// The names of its actions.
    pub(crate) fn action(&self) -> Option<&'a str> {
        (self.rule.action != NO_INDEX).then(|| self.view.chart.function_name(self.rule.action))
    }

    /// All that comes before `=>`.
    fn write_trigger(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let clauses = self.clauses();
        let mut space = "";
        let mut part = |keyword: &str, text: Option<&dyn Display>| {
            let Some(text) = text else { return Ok(()) };
            write!(f, "{}{keyword}{text}", core::mem::replace(&mut space, " "))
        };
        fn shown<T: Display>(text: &Option<T>) -> Option<&dyn Display> {
            text.as_ref().map(|text| text as &dyn Display)
        }
        let keyword = match self.rule.trigger {
            Trigger::Always => Some("always"),
            Trigger::Done => Some("done"),
            Trigger::Initial => Some("initial"),
            Trigger::Branch if clauses.is_empty() => Some("else"),
            _ => None,
        };
        part("", shown(&keyword))?;
        let verb = match self.rule.effect {
            Effect::Hold if clauses.tests().any(|test| matches!(test, Test::Latest)) => {
                "hold latest "
            }
            Effect::Hold => "hold ",
            _ => "on ",
        };
        part(verb, shown(&clauses.events()))?;
        part(if self.rule.repeats { "every " } else { "after " }, shown(&clauses.time()))?;
        clauses.clock_conditions().try_for_each(|it| part("", Some(&it)))?;
        part("when ", shown(&clauses.guard()))?;
        part("for ", shown(&clauses.duration()))?;
        part("", shown(&clauses.weight()))?;
        part("do ", shown(&self.action()))
    }

    /// The options that it does not just have from its choice.
    fn write_options(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let around = self.choice().map_or(&Rule::BLANK, |choice| choice.rule);
        f.write_str(if self.rule.reenter && !around.reenter { ", reenter" } else { "" })?;
        f.write_str(if self.rule.carry && !around.carry { ", carry" } else { "" })
    }
}

impl Display for RuleInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_trigger(f)?;
        f.write_str(match self.rule.trigger {
            _ if self.stays() => return Ok(()),
            Trigger::Initial => " ",
            Trigger::Poll if self.clauses().is_empty() && self.action().is_none() => "",
            _ => " => ",
        })?;
        f.write_str(if self.rule.effect == Effect::Push { "push " } else { "" })?;
        Destination(*self).fmt(f)?;
        if self.branches().next().is_some() {
            f.write_str(" {")?;
            self.branches().try_for_each(|branch| write!(f, " {branch};"))?;
            f.write_str(" }")?;
        }
        self.write_options(f)
    }
}

impl fmt::Debug for RuleInfo<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "RuleInfo({self})")
    }
}

/// What a rule leads to, in a word or two: its target, `pop`, `choose`, or its actions.
pub(crate) struct Destination<'a>(pub(crate) RuleInfo<'a>);

impl Display for Destination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0.rule.effect {
            Effect::Go | Effect::Push => self.0.target().map_or("", |target| target.name()),
            Effect::Pop => "pop",
            effect => effect.choice().or(self.0.action()).unwrap_or("hold"),
        })?;
        match self.0.view.chart.margin(self.0.rule) {
            0 => Ok(()),
            margin => write!(f, " margin {margin}"),
        }
    }
}

/// A clock condition with its keyword, such as `during 4..=9 ticks`.
pub(crate) fn clock_condition(test: Test) -> Option<impl Display> {
    let Test::During(Window { first, last, unit }) = test else { return None };
    Some(fmt::from_fn(move |f| match (last.checked_add(1), unit) {
        (None, _) => write!(f, "during {first}.. {}", unit.as_str()),
        (Some(end), Unit::Ms) => write!(f, "during {first}..{end} ms"),
        (Some(_), Unit::Ticks) => write!(f, "during {first}..={last} ticks"),
    }))
}

/// Some clauses of one rule, to put into words. As a whole they print as the guard that they are.
#[derive(Clone, Copy)]
pub(crate) struct Clauses<'a> {
    chart: &'a Chart,
    clauses: &'a [Clause],
}

impl<'a> Clauses<'a> {
    /// Whether they say nothing that comes before `=>`.
    fn is_empty(self) -> bool {
        self.tests().all(|test| matches!(test, Test::Margin(_)))
    }

    fn tests(self) -> impl Iterator<Item = Test> + Clone {
        self.clauses.iter().map(|clause| clause.test)
    }

    /// Such as `A | Byte(0x7e)`.
    pub(crate) fn events(self) -> Option<impl Display> {
        let followed = self.tests().zip(self.tests().skip(1).map(Some).chain([None]));
        let names = followed.filter_map(move |tests| match tests {
            (Test::Event(_), Some(Test::Pattern(function))) => {
                Some(self.chart.function_name(function))
            }
            (Test::Event(kind), _) => Some(self.chart.event_name(kind)),
            _ => None,
        });
        names.clone().next().map(|_| joined(names, " | "))
    }

    /// Such as `500 ms` or `once tune_ms`.
    pub(crate) fn time(self) -> Option<impl Display> {
        let (length, unit) = self.tests().find_map(|test| match test {
            Test::After(ms) => Some((Length::Fixed(ms), Unit::Ms)),
            Test::AfterRead(function) => Some((Length::Read(function), Unit::Ms)),
            Test::Timer(TimerSlots { length, unit, .. }) => Some((length, unit)),
            _ => None,
        })?;
        Some(fmt::from_fn(move |f| match length {
            Length::Fixed(length) => write!(f, "{length} {}", unit.as_str()),
            Length::Drawn(start, end) => write!(f, "{start}..{end} {}", unit.as_str()),
            Length::Read(function) => f.write_str(self.chart.function_name(function)),
            Length::ReadOnce(function) => write!(f, "once {}", self.chart.function_name(function)),
        }))
    }

    pub(crate) fn clock_conditions(self) -> impl Iterator<Item = impl Display> {
        self.tests().filter_map(clock_condition)
    }

    /// What follows the `for` of a guard or a `hold`.
    pub(crate) fn duration(self) -> Option<impl Display> {
        let (length, unit) = self.tests().find_map(|test| match test {
            Test::HoldFor(length, unit) | Test::Lasted(Lasting { length, unit, .. }) => {
                Some((length, unit))
            }
            _ => None,
        })?;
        Some(fmt::from_fn(move |f| write!(f, "{length} {}", unit.as_str())))
    }

    /// A weight or a score: a number, or the name of a function.
    pub(crate) fn weight(self) -> Option<impl Display> {
        let test = self.tests().find(|test| matches!(test, Test::Weight(_)))?;
        Some(fmt::from_fn(move |f| match test {
            Test::Weight(Length::Fixed(weight)) => write!(f, "{weight}"),
            Test::Weight(Length::Read(function)) => f.write_str(self.chart.function_name(function)),
            _ => Ok(()),
        }))
    }

    /// Those that are the guard.
    pub(crate) fn guard(self) -> Option<Self> {
        use Test::{And, Guard, HasTag, In, Not, Or};
        let start = self
            .tests()
            .position(|it| matches!(it, Not | And | Or | Guard(_) | In(_) | HasTag(_)))?;
        Some(self.split(start).1.operands().0)
    }

    /// Of a guard, the part between its outermost `&&`s that has this clause.
    pub(crate) fn conjunct_with(self, clause: &Clause) -> Self {
        if self.tests().next() != Some(Test::And) {
            return self;
        }
        let (left, right) = self.split(1).1.operands();
        let is_left = left.clauses.iter().any(|own| core::ptr::eq(own, clause));
        if is_left { left } else { right }.conjunct_with(clause)
    }

    /// The first operand that they begin with, and the rest.
    fn operands(self) -> (Self, Self) {
        let mut missing = 1_usize;
        let last = self.tests().position(|test| {
            missing = missing - 1
                + usize::from(test == Test::Not)
                + 2 * usize::from(matches!(test, Test::And | Test::Or));
            missing == 0
        });
        self.split(last.map_or(0, |last| last + 1))
    }

    fn split(self, at: usize) -> (Self, Self) {
        let (before, after) = self.clauses.split_at_checked(at).unwrap_or((self.clauses, &[]));
        (Self { clauses: before, ..self }, Self { clauses: after, ..self })
    }

    /// Writes a guard that is an operand of `outer`, in parentheses if it needs them.
    fn write_inside(self, f: &mut fmt::Formatter<'_>, outer: Test) -> fmt::Result {
        match (self.tests().next(), outer) {
            (Some(Test::Or), Test::And | Test::Not) | (Some(Test::And), Test::Not) => {
                write!(f, "({self})")
            }
            _ => self.fmt(f),
        }
    }
}

impl Display for Clauses<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chart = self.chart;
        let (left, right) = self.split(1).1.operands();
        match self.tests().next() {
            Some(Test::Guard(function)) => f.write_str(chart.function_name(function)),
            Some(Test::In(row)) => {
                write!(f, "in({})", View::stopped(chart).name(row).unwrap_or(""))
            }
            Some(Test::HasTag(id)) => {
                write!(f, "in({})", chart.tag_name(id))
            }
            Some(Test::Not) => {
                f.write_str("!")?;
                left.write_inside(f, Test::Not)
            }
            Some(operator @ (Test::And | Test::Or)) => {
                left.write_inside(f, operator)?;
                f.write_str(if operator == Test::And { " && " } else { " || " })?;
                right.write_inside(f, operator)
            }
            _ => Ok(()),
        }
    }
}
