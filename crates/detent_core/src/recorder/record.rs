//! Reading and printing what a recorder holds.

use core::fmt::{self, Write};

use super::{Entry, Slot, What};
use crate::{
    Cause, ErrorKind,
    engine::{Change, Layout},
    table::{After, Rule},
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
    pub(super) layout: Layout<'a>,
}

impl<'a> Recording<'a> {
    /// The records, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Record<'a>> + use<'a> {
        let layout = self.layout;
        let entries = self.older.iter().chain(self.newer).filter_map(|slot| slot.0);
        entries.map(move |entry| {
            let now = core::ptr::eq(entry.shape, layout.shape);
            Record { entry, layout: if now { layout } else { Layout::of(entry.shape) } }
        })
    }
}

/// One transition or refusal in a [`Recording`].
#[derive(Clone, Copy)]
pub struct Record<'a> {
    entry: Entry,
    layout: Layout<'a>,
}

impl<'a> Record<'a> {
    /// A transition that happens now, to print.
    #[doc(hidden)]
    pub fn transition(layout: Layout<'a>, change: Change, rule: Option<u16>) -> impl fmt::Display {
        let what = What::Transition(change, rule);
        let entry = Entry { time_ms: 0, shape: layout.shape, what, current: change.from, times: 1 };
        fmt::from_fn(move |f| Self { entry, layout }.describe(f))
    }

    /// When it happened, or first happened: the sum of the updates' time since recording began.
    pub fn time_ms(&self) -> u32 {
        self.entry.time_ms
    }

    /// How often a refusal was repeated with no transition between. It saturates at 65,535.
    pub fn times(&self) -> u16 {
        self.entry.times
    }

    /// The state that was current. `None` if the machine was not running.
    pub fn from(&self) -> Option<&'a str> {
        self.layout.name(self.entry.current)
    }

    /// The state that a transition went to. `None` for a stop and for a refusal.
    pub fn to(&self) -> Option<&'a str> {
        self.layout.name(self.change()?.to)
    }

    /// Why a transition happened. `None` for a refusal.
    pub fn cause(&self) -> Option<Cause> {
        self.change().map(|change| change.cause)
    }

    /// Whether it is a transition that a rule declares, and not one that code asked for.
    pub fn is_declared(&self) -> bool {
        matches!(self.entry.what, What::Transition(_, Some(_)))
    }

    /// The guard that said no, if that is what this is.
    pub fn refusing_guard(&self) -> Option<&'a str> {
        match self.entry.what {
            What::GuardRefused(rule) => self.rule(rule)?.guard,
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
            What::Transition(change, _) => Some(change),
            _ => None,
        }
    }

    fn rule(&self, index: u16) -> Option<&'static Rule> {
        self.layout.shape.rules.get(usize::from(index))
    }

    fn event(&self, rule: &Rule) -> Option<OneLine<'static>> {
        self.layout.shape.events.get(usize::from(rule.event)).map(|name| OneLine(name))
    }

    fn describe(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = self.from().map(OneLine);
        if let (None, Some(from)) = (self.change(), &from) {
            write!(f, "in {from}: ")?;
        }
        match &self.entry.what {
            What::Transition(change, rule) => {
                match (from, self.to().map(OneLine)) {
                    (Some(from), Some(to)) => write!(f, "{from} -> {to}: ")?,
                    (None, Some(to)) => return write!(f, "{} in {to}", change.cause),
                    (from, None) => return write!(f, "stop in {}", from.unwrap_or(OneLine(""))),
                }
                match rule.and_then(|rule| self.rule(rule)) {
                    Some(rule) => self.describe_rule(f, rule, change.cause),
                    None => f.write_str(change.cause.as_str()),
                }
            }
            What::GuardRefused(rule) => {
                let Some(rule) = self.rule(*rule) else { return Ok(()) };
                let target = OneLine(self.layout.name(rule.target).unwrap_or("pop"));
                write!(f, "guard {} said no to {target}", OneLine(rule.guard.unwrap_or("")))?;
                self.event(rule).map_or(Ok(()), |event| write!(f, " on {event}"))
            }
            What::Refused(kind, name) if name.len == 0 => write!(f, "{kind}"),
            What::Refused(kind, name) => write!(f, "{kind} `{}`", OneLine(name.as_str())),
        }
    }

    fn describe_rule(&self, f: &mut fmt::Formatter<'_>, rule: &Rule, cause: Cause) -> fmt::Result {
        if matches!(cause, Cause::Push | Cause::Pop) {
            write!(f, "{cause}, ")?;
        }
        let guard = rule.guard.map(OneLine);
        match (self.event(rule), rule.after) {
            (Some(event), _) => write!(f, "event {event}")?,
            (None, Some(After::Ms(ms))) => write!(f, "timeout {ms} ms")?,
            (None, Some(After::Read(name))) => write!(f, "timeout {}", OneLine(name))?,
            (None, None) => return write!(f, "guard {}", guard.unwrap_or(OneLine(""))),
        }
        guard.map_or(Ok(()), |guard| write!(f, ", guard {guard}"))
    }
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:>7} ms  ", self.time_ms())?;
        self.describe(f)?;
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

/// A user's text with its control characters escaped, so that it cannot break a line of a log.
pub(crate) struct OneLine<'a>(pub(crate) &'a str);

impl fmt::Display for OneLine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.chars().try_for_each(|c| match c {
            c if c.is_control() => c.escape_default().try_for_each(|c| f.write_char(c)),
            c => f.write_char(c),
        })
    }
}
