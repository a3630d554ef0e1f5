//! Reading and printing what a recorder holds.

use core::fmt;

use super::recorder::{Entry, Slot, What};
use crate::{
    Cause, ErrorKind,
    definition::NONE,
    engine::{Change, Trace, View},
    info::{Destination, RuleInfo},
    table::{Effect, StateKind, Test, Trigger},
    text::OneLine,
};

/// What a machine did and refused lately. It prints as one line for each [`Record`], oldest first:
///
/// ```text
///       0 ms  start in Idle
///      16 ms  in Idle: guard sees_player said no to Chase (61 times)
///     992 ms  Idle -> Chase: guard sees_player
///    1200 ms  in Chase: no rule for event `Bribe`
/// ```
#[derive(Clone, Copy)]
pub struct Recording<'a> {
    pub(super) older: &'a [Slot],
    pub(super) newer: &'a [Slot],
    pub(super) view: View<'a>,
}

impl<'a> Recording<'a> {
    /// The records, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Record<'a>> + use<'a> {
        let view = self.view;
        let entries = self.older.iter().chain(self.newer).filter_map(|slot| slot.0);
        entries.map(move |entry| {
            let is_current = core::ptr::eq(entry.chart, view.chart) || entry.chart.is_named;
            Record { entry, view: if is_current { view } else { View::stopped(entry.chart) } }
        })
    }
}

/// One transition, refusal or other happening in a [`Recording`].
#[derive(Clone, Copy)]
pub struct Record<'a> {
    entry: Entry,
    view: View<'a>,
}

impl<'a> Record<'a> {
    /// What happens now, to print. `None` if a recorder would not keep it.
    #[doc(hidden)]
    pub fn describe_now(view: View<'a>, trace: Trace<'_>) -> Option<impl fmt::Display + use<'a>> {
        let record = Self { entry: Entry::new(0, &view, trace)?, view };
        Some(OneLine(fmt::from_fn(move |f| record.describe(f))))
    }

    /// When it happened, or first happened: the sum of the updates' time since recording began.
    /// In Bevy it is the elapsed `Time` of the plugin's schedule.
    pub fn time_ms(&self) -> u32 {
        self.entry.time_ms
    }

    /// How often a refusal was repeated with no transition between. It saturates at 65,535.
    pub fn times(&self) -> u16 {
        self.entry.times
    }

    /// The state that was current. `None` if the machine was not running.
    pub fn from(&self) -> Option<&'a str> {
        self.view.name(self.entry.current)
    }

    /// The state that a transition went to. `None` for a stop and for a refusal.
    pub fn to(&self) -> Option<&'a str> {
        self.view.name(self.change()?.to)
    }

    /// Why a transition happened. `None` for a refusal.
    pub fn cause(&self) -> Option<Cause> {
        self.change().map(|change| change.cause)
    }

    /// Whether it is a transition that a rule declares, and not one that code asked for.
    pub fn is_declared(&self) -> bool {
        matches!(self.entry.what, What::Transition(_, Some(_), _))
    }

    /// The guard that said no, if that is what this is. Of a combined guard, it is the function
    /// whose answer decided.
    pub fn refusing_guard(&self) -> Option<&'a str> {
        let What::SaidNo(.., clause) = self.entry.what else { return None };
        match self.view.chart.clauses.get(usize::from(clause))?.test {
            Test::Guard(function) => Some(self.view.chart.function_name(function)),
            _ => None,
        }
    }

    /// What was refused, if this is a refusal by the machine and not by a guard.
    pub fn error(&self) -> Option<ErrorKind> {
        match self.entry.what {
            What::Refused(kind, _) => Some(kind),
            _ => None,
        }
    }

    fn change(&self) -> Option<Change> {
        match self.entry.what {
            What::Transition(change, ..) => Some(change),
            _ => None,
        }
    }

    fn had_finished(&self) -> bool {
        let node = self.view.chart.node(self.entry.current);
        node.kind == StateKind::Final && node.parent == NONE
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let (None, Some(from)) = (self.change(), self.from()) {
            write!(f, "in {from}: ")?;
        }
        let name = |event| self.view.chart.event_name(event);
        let rule = |index| RuleInfo::new(self.view, index).ok_or(fmt::Error);
        match self.entry.what {
            What::Transition(change, index, event) => {
                match (self.from(), self.to()) {
                    (Some(from), Some(to)) => write!(f, "{from} -> {to}: ")?,
                    (None, Some(to)) => return write!(f, "{} in {to}", change.cause),
                    (from, None) => return write!(f, "stop in {}", from.unwrap_or("")),
                }
                let Some(index) = index else { return f.write_str(change.cause.as_str()) };
                if matches!(change.cause, Cause::Push | Cause::Pop) {
                    write!(f, "{}, ", change.cause)?;
                }
                describe_rule(f, rule(index)?, event.map(name))
            }
            What::Stayed(index, event) => {
                let rule = rule(index)?;
                describe_rule(f, rule, event.map(name))?;
                rule.target().map_or(Ok(()), |target| write!(f, ", already in {target}"))
            }
            What::SaidNo(index, event, clause) => {
                let rule = rule(index)?;
                let (clauses, to) = (rule.clauses(), Destination(rule));
                let clause = self.view.chart.clauses.get(usize::from(clause)).ok_or(fmt::Error)?;
                match (clause.test, clauses.window(), clauses.guard()) {
                    (Test::Weight(_), ..) => f.write_str("every weight of random was 0")?,
                    (Test::During(_), Some(window), _) => {
                        write!(f, "during {window} said no to {to}")?;
                    }
                    (Test::Pattern(_), ..) if let Some(events) = clauses.events() => {
                        write!(f, "pattern {events} said no to {to}")?;
                    }
                    (.., Some(guard)) => {
                        write!(f, "guard {} said no to {to}", guard.conjunct_with(clause))?;
                    }
                    _ => {}
                }
                event.map_or(Ok(()), |event| write!(f, " on {}", name(event)))
            }
            What::Conflict(index, event, winner) => {
                describe_rule(f, rule(index)?, event.map(name))?;
                let (lost, won) = (Destination(rule(index)?), Destination(rule(winner)?));
                write!(f, ", dropped the way to {lost} for an earlier region's to {won}")
            }
            What::Held(event) => write!(f, "held event `{}`", name(event)),
            What::Expired(event) => write!(f, "held event `{}` expired", name(event)),
            What::Refused(ErrorKind::NoRule, about) if self.had_finished() => {
                write!(f, "finished, so no rule is tried for event `{}`", about.as_str())
            }
            What::Refused(kind, about) if about.as_str().is_empty() => write!(f, "{kind}"),
            What::Refused(kind, about) => write!(f, "{kind} `{}`", about.as_str()),
        }
    }
}

/// Says why a rule fired and what it did, and for a branch, first its choice.
fn describe_rule(
    f: &mut fmt::Formatter<'_>,
    rule: RuleInfo<'_>,
    event: Option<&str>,
) -> fmt::Result {
    let mut comma = "";
    if let Some(choice) = rule.choice() {
        describe_rule(f, choice, event)?;
        comma = ", ";
    }
    let mut part =
        |args: fmt::Arguments<'_>| write!(f, "{}{args}", core::mem::replace(&mut comma, ", "));
    let clauses = rule.clauses();
    match (rule.rule.trigger, clauses.time()) {
        (Trigger::Event, _) => part(format_args!("event {}", event.unwrap_or("")))?,
        (Trigger::Always | Trigger::Done, _) => part(format_args!("{}", rule.rule.cause))?,
        (_, Some(time)) if rule.rule.repeats => part(format_args!("every {time}"))?,
        (_, Some(time)) => part(format_args!("timeout {time}"))?,
        (_, None) => {}
    }
    clauses.window().map_or(Ok(()), |window| part(format_args!("during {window}")))?;
    match (clauses.guard(), rule.choice().map(|choice| choice.rule.effect)) {
        (Some(guard), _) => part(format_args!("guard {guard}"))?,
        (None, Some(Effect::Choose)) => part(format_args!("else"))?,
        (None, _) => {}
    }
    rule.action().map_or(Ok(()), |action| part(format_args!("did {action}")))?;
    match rule.rule.effect {
        Effect::Choose | Effect::Random => part(format_args!("{}", Destination(rule))),
        _ => Ok(()),
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>7} ms  ", self.time_ms())?;
        OneLine(fmt::from_fn(|f| self.describe(f))).fmt(f)?;
        match self.times() {
            1 => Ok(()),
            times => write!(f, " ({times} times)"),
        }
    }
}

impl fmt::Display for Recording<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|record| writeln!(f, "{record}"))
    }
}

impl fmt::Debug for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for Recording<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.iter()).finish()
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Record<'_> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::Display2Format(self).format(f);
    }
}

#[cfg(feature = "defmt")]
impl defmt::Format for Recording<'_> {
    fn format(&self, f: defmt::Formatter<'_>) {
        defmt::Display2Format(self).format(f);
    }
}
