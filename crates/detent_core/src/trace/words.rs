//! Putting a record into words, for a recorder and for the reader of a live trace alike.

use core::fmt::{self, Display};

use super::recorder::What;
use crate::{
    Cause, ErrorKind,
    definition::NONE,
    engine::View,
    info::{Destination, RuleInfo, clock_condition},
    table::{Effect, Test, Trigger},
    text::OneLine,
};

/// A part of a sentence that depends on the table. A live trace sends one by its place in this list.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[cfg_attr(feature = "trace", derive(serde::Serialize, serde::Deserialize))]
pub enum Phrase {
    /// A state's name.
    State(u8),
    /// An event's name.
    Event(u8),
    /// Why this rule fired, for this event if any, and what it did.
    Why(u16, Option<u8>),
    /// What this rule leads to.
    Destination(u16),
    /// That this clause kept this rule from firing.
    Refusal(u16, u16),
    /// The table's name.
    #[cfg(feature = "trace")]
    Table,
    /// A rule's [`label`](RuleInfo::label).
    #[cfg(feature = "trace")]
    Label(u16),
    /// A tag of this state, by its place among all the table's.
    #[cfg(feature = "trace")]
    Tag(u8, u16),
    /// A state's description.
    #[cfg(feature = "trace")]
    About(u8),
}

/// A table, or what a live trace has said of one.
pub trait Words {
    /// Writes a phrase.
    fn write(&self, f: &mut fmt::Formatter<'_>, phrase: Phrase) -> fmt::Result;
    /// The state that a rule leads to, or [`NONE`].
    fn target(&self, rule: u16) -> u8;
    /// Whether a machine in this state has finished.
    fn is_the_end(&self, row: u8) -> bool;

    /// A phrase, to be printed.
    fn phrase(&self, phrase: Phrase) -> impl Display {
        fmt::from_fn(move |f| self.write(f, phrase))
    }
}

/// One line of a recording.
pub fn write_line(
    f: &mut fmt::Formatter<'_>,
    time_ms: impl Display,
    times: u16,
    sentence: impl Display,
) -> fmt::Result {
    write!(f, "{time_ms:>7} ms  {}", OneLine(sentence))?;
    if times == 1 { Ok(()) } else { write!(f, " ({times} times)") }
}

/// Says `what` happened in the state `current`.
pub fn describe(
    f: &mut fmt::Formatter<'_>,
    words: &impl Words,
    current: u8,
    what: What,
) -> fmt::Result {
    let state = |row| (row != NONE).then(|| words.phrase(Phrase::State(row)));
    let name = |event| words.phrase(Phrase::Event(event));
    if let (false, Some(from)) = (matches!(what, What::Transition(..)), state(current)) {
        write!(f, "in {from}: ")?;
    }
    match what {
        What::Transition(change, rule, event) => {
            match (state(current), state(change.to)) {
                (Some(from), Some(to)) => write!(f, "{from} -> {to}: ")?,
                (None, Some(to)) => return write!(f, "{} in {to}", change.cause),
                (_, None) => return write!(f, "stop in {}", words.phrase(Phrase::State(current))),
            }
            let Some(rule) = rule else { return f.write_str(change.cause.as_str()) };
            if matches!(change.cause, Cause::Push | Cause::Pop) {
                write!(f, "{}, ", change.cause)?;
            }
            words.write(f, Phrase::Why(rule, event))
        }
        What::Stayed(rule, event) => {
            words.write(f, Phrase::Why(rule, event))?;
            state(words.target(rule)).map_or(Ok(()), |target| write!(f, ", already in {target}"))
        }
        What::SaidNo(rule, event, clause) => {
            words.write(f, Phrase::Refusal(rule, clause))?;
            event.map_or(Ok(()), |event| write!(f, " on {}", name(event)))
        }
        What::Conflict(rule, event, winner) => {
            words.write(f, Phrase::Why(rule, event))?;
            let [lost, won] = [rule, winner].map(|rule| words.phrase(Phrase::Destination(rule)));
            write!(f, ", dropped the way to {lost} for an earlier region's to {won}")
        }
        What::Scored(branch, score) => {
            let to = words.phrase(Phrase::Destination(branch));
            write!(f, "the last score for {to} was {}", u32::from_le_bytes(score))
        }
        What::Held(event) => write!(f, "held event `{}`", name(event)),
        What::Expired(event) => write!(f, "held event `{}` expired", name(event)),
        What::Refused(ErrorKind::NoRule, about) if words.is_the_end(current) => {
            write!(f, "finished, so no rule is tried for event `{}`", about.as_str())
        }
        What::Refused(kind, about) if about.as_str().is_empty() => write!(f, "{kind}"),
        What::Refused(kind, about) => write!(f, "{kind} `{}`", about.as_str()),
    }
}

impl Words for View<'_> {
    fn write(&self, f: &mut fmt::Formatter<'_>, phrase: Phrase) -> fmt::Result {
        let rule = |index| RuleInfo::new(*self, index).ok_or(fmt::Error);
        match phrase {
            Phrase::State(row) => f.write_str(self.name(row).unwrap_or("")),
            Phrase::Event(kind) => f.write_str(self.chart.event_name(kind)),
            Phrase::Why(index, event) => {
                describe_rule(f, rule(index)?, event.map(|kind| self.chart.event_name(kind)))
            }
            Phrase::Destination(index) => Destination(rule(index)?).fmt(f),
            Phrase::Refusal(index, clause) => {
                let clauses = rule(index)?.clauses();
                let to = Destination(rule(index)?);
                let clause = self.chart.clauses.get(usize::from(clause)).ok_or(fmt::Error)?;
                match (clause.test, clauses.guard()) {
                    (Test::Weight(_), _) if rule(index)?.rule.effect == Effect::Best => {
                        write!(f, "no score was enough for {to}")
                    }
                    (Test::Lasted(_), Some(guard)) if let Some(time) = clauses.duration() => {
                        write!(f, "guard {guard} has yet to last {time}, for {to}")
                    }
                    (Test::Weight(_), _) => f.write_str("every weight of random was 0"),
                    (test, _) if let Some(condition) = clock_condition(test) => {
                        write!(f, "{condition} said no to {to}")
                    }
                    (Test::Pattern(_), _) if let Some(events) = clauses.events() => {
                        write!(f, "pattern {events} said no to {to}")
                    }
                    (_, Some(guard)) => {
                        write!(f, "guard {} said no to {to}", guard.conjunct_with(clause))
                    }
                    _ => Ok(()),
                }
            }
            #[cfg(feature = "trace")]
            Phrase::Table => f.write_str(self.table_name()),
            #[cfg(feature = "trace")]
            Phrase::Label(index) => rule(index)?.label().fmt(f),
            #[cfg(feature = "trace")]
            Phrase::Tag(_, at) => f.write_str(self.chart.tag_name(at)),
            #[cfg(feature = "trace")]
            Phrase::About(row) => {
                let state = crate::StateInfo::new(*self, row);
                f.write_str(state.and_then(|state| state.description()).unwrap_or(""))
            }
        }
    }

    fn target(&self, rule: u16) -> u8 {
        self.chart.rule(rule).map_or(NONE, |rule| rule.target)
    }

    fn is_the_end(&self, row: u8) -> bool {
        self.chart.finishes(row)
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
    clauses.clock_conditions().try_for_each(|it| part(format_args!("{it}")))?;
    match (clauses.guard(), rule.choice().map(|choice| choice.rule.effect)) {
        (Some(guard), _) if let Some(time) = clauses.duration() => {
            part(format_args!("guard {guard} for {time}"))?;
        }
        (Some(guard), _) => part(format_args!("guard {guard}"))?,
        (None, Some(Effect::Best)) if let Some(score) = clauses.weight() => {
            part(format_args!("score {score}"))?;
        }
        (None, Some(Effect::Choose)) => part(format_args!("else"))?,
        (None, _) => {}
    }
    rule.action().map_or(Ok(()), |action| part(format_args!("did {action}")))?;
    rule.rule.effect.choice().map_or(Ok(()), |_| part(format_args!("{}", Destination(rule))))
}
