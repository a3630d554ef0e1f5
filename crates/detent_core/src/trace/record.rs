//! Reading and printing what a recorder holds.

use core::fmt;

use super::{
    recorder::{Entry, Slot, What},
    words::{describe, write_line},
};
use crate::{
    Cause, ErrorKind,
    engine::{Change, Trace, View},
    table::{Chart, Test},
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
    pub(super) earlier: &'a [Chart],
}

impl<'a> Recording<'a> {
    /// It with the charts that the machine ran before its reloads, the latest first.
    #[doc(hidden)]
    #[must_use]
    pub fn with_earlier_charts(self, earlier: &'a [Chart]) -> Self {
        Self { earlier, ..self }
    }

    /// The records, oldest first.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = Record<'a>> + use<'a> {
        let Self { view, earlier, .. } = *self;
        let entries = self.older.iter().chain(self.newer).filter_map(|slot| slot.0);
        entries.map(move |entry| {
            let chart = earlier.get(usize::from(entry.age).wrapping_sub(1));
            Record { entry, view: chart.map_or(view, View::stopped) }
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
    /// It as it is kept, and the chart that its rows refer to.
    #[doc(hidden)]
    pub fn entry(&self) -> (Entry, &'a Chart) {
        (self.entry, self.view.chart)
    }

    /// What happens now, to print. `None` if a recorder would not keep it.
    #[doc(hidden)]
    pub fn describe_now(view: View<'a>, trace: Trace<'_>) -> Option<impl fmt::Display + use<'a>> {
        let record = Self::new(0, view, trace)?;
        Some(OneLine(record.sentence()))
    }

    pub(super) fn new(time_ms: u32, view: View<'a>, trace: Trace<'_>) -> Option<Self> {
        Some(Self { entry: Entry::new(time_ms, &view, trace)?, view })
    }

    fn sentence(self) -> impl fmt::Display + use<'a> {
        fmt::from_fn(move |f| describe(f, &self.view, self.entry.current, self.entry.what))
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

    /// The last score of a branch of `best`, if that is what this is, with the state that it leads to.
    pub fn score(&self) -> Option<(Option<&'a str>, u32)> {
        let What::Scored(branch, score) = self.entry.what else { return None };
        Some((self.view.name(self.view.chart.rule(branch)?.target), u32::from_le_bytes(score)))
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
}

impl fmt::Display for Record<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_line(f, self.time_ms(), self.times(), self.sentence())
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
