//! The form of a machine's state that lasts, and writing it.

use alloc::{string::String, vec::Vec};

use super::saved::{CounterKind, Head, Saved, SavedCounter};
use crate::{
    Events,
    engine::View,
    pace::{Lapse, Pace},
};

/// Everything about where a machine is, with its table and states by name.
///
/// It survives states being added, reordered, renumbered and nested differently. With the `serde`
/// feature it works with any format, self-describing or not, and carries a format version.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Save(pub(super) Fields);

/// A [`Save`] with the data of its events, for a machine that holds events which carry some.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct SaveWithEvents<E> {
    pub(crate) save: Save,
    /// Those that [`Save::events_left_out`] names, in that order.
    pub(crate) events: Vec<E>,
}

impl<E: Events> SaveWithEvents<E> {
    /// `save` with those of the machine's `events` that carry data.
    #[doc(hidden)]
    pub fn new<'e>(save: Save, events: impl Iterator<Item = &'e E>) -> Self {
        let has_data = |event: &&E| E::HAS_DATA.get(usize::from(event.kind())) == Some(&true);
        Self { save, events: events.filter(has_data).cloned().collect() }
    }

    /// It for a host that keeps it until its table comes.
    #[doc(hidden)]
    pub fn save_mut(&mut self) -> &mut Save {
        &mut self.save
    }

    /// Adds an event for the next update.
    #[doc(hidden)]
    pub fn post(&mut self, event: E) {
        let has_data = E::HAS_DATA.get(usize::from(event.kind())) == Some(&true);
        self.save.post(event.name(), has_data);
        self.events.extend(has_data.then_some(event));
    }

    /// Sets the random numbers.
    #[doc(hidden)]
    pub fn set_seed(&mut self, seed: u64) {
        self.save.set_random(crate::engine::random::seeded(seed));
    }

    /// What it makes of `machine`.
    #[doc(hidden)]
    pub fn load(
        &self,
        machine: &View<'_>,
        missing: super::Missing<'_>,
    ) -> Result<super::load_save::Loaded<E>, crate::Error> {
        self.save.load(machine, &self.events, missing)
    }

    /// All but the events' data.
    pub fn save(&self) -> &Save {
        &self.save
    }
}

impl<E> From<Save> for SaveWithEvents<E> {
    fn from(save: Save) -> Self {
        Self { save, events: Vec::new() }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Deserialize),
    serde(deny_unknown_fields, rename = "Save")
)]
pub(super) struct Fields {
    #[cfg(feature = "serde")]
    pub(super) version: super::with_serde::Version,
    pub(super) table: String,
    /// In written order, so outermost first. Empty if the machine is not running.
    pub(super) active: Vec<Active>,
    pub(super) previous: Option<String>,
    pub(super) starts_in: Option<String>,
    pub(super) deferred: Option<String>,
    pub(super) history: Vec<Remembered>,
    /// Oldest first.
    pub(super) stack: Vec<String>,
    pub(super) overflows: u8,
    pub(super) paused: bool,
    pub(super) speed_thousandths: u32,
    pub(super) remainder_us: u16,
    /// What version 2 adds. A save that has none of it is written as version 1.
    #[cfg_attr(feature = "serde", serde(default))]
    pub(super) more: More,
}

macro_rules! records {
    ($($record:item)+) => {$(
        #[derive(Clone, Debug, Default, PartialEq, Eq)]
        #[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(deny_unknown_fields))]
        $record
    )+};
}

records! {
    pub(super) struct Active {
        pub(super) state: String,
        pub(super) time_ms: u32,
    }

    pub(super) struct Remembered {
        pub(super) state: String,
        pub(super) last: String,
    }

    pub(super) struct More {
        /// The active leaves, if there are several.
        pub(super) leaves: Vec<String>,
        /// What lies below the active states is yet to be entered, after a reload.
        pub(super) entering: bool,
        /// The state of the random numbers, low half first. Many formats have no 64-bit numbers.
        pub(super) random: Option<[u32; 2]>,
        pub(super) counters: Vec<Counter>,
        /// The held events and then those for the next update, oldest first.
        pub(super) events: Vec<Event>,
        /// What is left of a pause that ends by itself.
        pub(super) pause_left_ms: Option<u32>,
    }

    /// Something that lasts for one visit.
    pub(super) struct Counter {
        /// `None` for the any-state rules.
        pub(super) state: Option<String>,
        pub(super) kind: CounterKind,
        /// How many of the state's counters of this kind come before it.
        pub(super) index: u16,
        pub(super) value: u32,
    }

    pub(super) struct Event {
        pub(super) event: String,
        pub(super) held: bool,
        pub(super) left_ms: Option<u32>,
        pub(super) has_data: bool,
    }
}

impl Save {
    /// The name of the table, or of the named machine, that it was saved from.
    pub fn table_name(&self) -> &str {
        &self.0.table
    }

    /// The name of the current state. `None` if the machine was not running.
    pub fn current_name(&self) -> Option<&str> {
        self.leaves().next()
    }

    /// The names of the events whose data it does not have. Loading it drops them. To keep them,
    /// use `save_with_events`.
    pub fn events_left_out(&self) -> impl Iterator<Item = &str> {
        self.0.more.events.iter().filter(|event| event.has_data).map(|event| event.event.as_str())
    }

    /// A machine that is to start in the initial state of the table of this name.
    #[doc(hidden)]
    pub fn unstarted(table: &str) -> Self {
        let fields =
            Fields { table: table.into(), starts_in: Some(String::new()), ..Fields::default() };
        Self(fields).with_pace(Pace::NORMAL)
    }

    /// Sets the state to start in, which counts only if it is not running.
    #[doc(hidden)]
    pub fn start_in(&mut self, state: &str) {
        self.0.starts_in = Some(state.into());
    }

    /// The state to start in, if it names one.
    #[doc(hidden)]
    pub fn starts_in(&self) -> Option<&str> {
        self.0.starts_in.as_deref().filter(|name| !name.is_empty())
    }

    #[doc(hidden)]
    pub fn defer(&mut self, state: &str) {
        self.0.deferred = Some(state.into());
    }

    /// Adds an event for the next update.
    #[doc(hidden)]
    pub fn post(&mut self, event: &str, has_data: bool) {
        self.0.more.events.push(Event {
            event: event.into(),
            held: false,
            left_ms: None,
            has_data,
        });
    }

    #[doc(hidden)]
    pub fn pace(&self) -> Pace {
        Pace {
            paused: self.0.paused,
            pause_left: Lapse::from_ms(self.0.more.pause_left_ms.unwrap_or(0)),
            speed: self.0.speed_thousandths,
            fraction: self.0.remainder_us.saturating_mul(Lapse::PER_US),
        }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_pace(mut self, Pace { paused, pause_left, speed, fraction }: Pace) -> Self {
        self.0.more.pause_left_ms = Some(pause_left.split().0).filter(|&ms| ms > 0);
        Self(Fields {
            paused,
            speed_thousandths: speed,
            remainder_us: fraction / Lapse::PER_US,
            ..self.0
        })
    }

    /// Sets the state of the random numbers.
    pub(crate) fn set_random(&mut self, state: u64) {
        self.0.more.random = (state != 0).then_some([state as u32, (state >> 32) as u32]);
    }

    /// A save of a machine. `has_data` is by kind of event.
    #[doc(hidden)]
    pub fn of(view: &View<'_>, pace: Pace, is_entering: bool, has_data: &[bool]) -> Self {
        let (head, name) = (view.head(), |name: Option<&str>| name.map(String::from));
        let counters = view.counters().map(|(state, kind, index, value)| Counter {
            state: name(state),
            kind,
            index,
            value,
        });
        let events = view.held().map(|held| Event {
            event: view.chart.event_name(held.kind).into(),
            held: true,
            left_ms: held.left_ms,
            has_data: has_data.get(usize::from(held.kind)) == Some(&true),
        });
        let has_regions = view.leaves().nth(1).is_some();
        let mut save = Self(Fields {
            table: head.table.into(),
            active: view
                .active()
                .map(|(state, time_ms)| Active { state: state.into(), time_ms })
                .collect(),
            previous: name(head.previous),
            starts_in: name(head.starts_in),
            deferred: name(head.deferred),
            history: view
                .history()
                .map(|(state, last)| Remembered { state: state.into(), last: last.into() })
                .collect(),
            stack: Saved::stack(view).map(String::from).collect(),
            overflows: head.overflows,
            more: More {
                leaves: Saved::leaves(view).filter(|_| has_regions).map(String::from).collect(),
                entering: is_entering,
                random: None,
                counters: counters.collect(),
                events: events.collect(),
                pause_left_ms: None,
            },
            ..Fields::default()
        });
        save.set_random(head.random);
        save.with_pace(pace)
    }
}

impl Saved for Save {
    fn head(&self) -> Head<'_> {
        let Self(fields) = self;
        Head {
            table: &fields.table,
            previous: fields.previous.as_deref(),
            starts_in: fields.starts_in.as_deref(),
            deferred: fields.deferred.as_deref(),
            overflows: fields.overflows,
            is_entering: fields.more.entering,
            random: fields
                .more
                .random
                .map_or(0, |[low, high]| u64::from(high) << 32 | u64::from(low)),
        }
    }

    fn active(&self) -> impl Iterator<Item = (&str, u32)> {
        self.0.active.iter().map(|active| (active.state.as_str(), active.time_ms))
    }

    fn leaves(&self) -> impl Iterator<Item = &str> {
        let only = self.0.active.last().filter(|_| self.0.more.leaves.is_empty());
        self.0.more.leaves.iter().chain(only.map(|active| &active.state)).map(String::as_str)
    }

    fn history(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.history.iter().map(|it| (it.state.as_str(), it.last.as_str()))
    }

    fn stack(&self) -> impl Iterator<Item = &str> {
        self.0.stack.iter().map(String::as_str)
    }

    fn counters(&self) -> impl Iterator<Item = SavedCounter<'_>> {
        self.0.more.counters.iter().map(|it| (it.state.as_deref(), it.kind, it.index, it.value))
    }
}
