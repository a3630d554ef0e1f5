//! The form of a machine's state that lasts, and writing it.

use alloc::{string::String, vec::Vec};

use crate::{
    Events,
    definition::{Length, NONE, Unit},
    engine::{Slots, View, random},
    pace::Pace,
    table::{Chart, NO_SLOT, TimerSlots},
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
    pub(crate) fn new<'e>(save: Save, events: impl Iterator<Item = &'e E>) -> Self {
        let has_data = |event: &&E| E::HAS_DATA.get(usize::from(event.kind())) == Some(&true);
        Self { save, events: events.filter(has_data).cloned().collect() }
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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(rename_all = "snake_case")
)]
pub(super) enum CounterKind {
    #[default]
    Ticks,
    Drawn,
    Read,
    Fired,
    EveryMs,
    EveryTicks,
}

/// The slots of all that lasts for one visit of a state, each with its kind and its index among
/// those of that kind.
pub(super) fn counters(
    chart: &'static Chart,
    row: u8,
) -> impl Iterator<Item = (CounterKind, u16, u8)> {
    let of_timer = |timer: &TimerSlots| {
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
        [(value, timer.value), (progress, timer.progress)]
    };
    let slots = [(CounterKind::Ticks, chart.node(row).ticks)]
        .into_iter()
        .chain(chart.timers_of(row).flat_map(of_timer));
    let mut counts = [0; CounterKind::EveryTicks as usize + 1];
    slots.filter(|&(_, slot)| slot != NO_SLOT).map(move |(kind, slot)| {
        counts[kind as usize] += 1;
        (kind, counts[kind as usize] - 1, slot)
    })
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

    pub(super) fn leaves(&self) -> impl Iterator<Item = &str> {
        let only = self.0.active.last().filter(|_| self.0.more.leaves.is_empty());
        self.0.more.leaves.iter().chain(only.map(|active| &active.state)).map(String::as_str)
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
        self.0.starts_in.as_deref().filter(|name| !name.is_empty() && self.0.active.is_empty())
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
    pub fn rename_table(&mut self, name: &str) {
        self.0.table = name.into();
    }

    #[doc(hidden)]
    pub fn pace(&self) -> Pace {
        Pace {
            paused: self.0.paused,
            speed: self.0.speed_thousandths,
            remainder: self.0.remainder_us,
        }
    }

    #[doc(hidden)]
    #[must_use]
    pub fn with_pace(self, Pace { paused, speed, remainder }: Pace) -> Self {
        Self(Fields { paused, speed_thousandths: speed, remainder_us: remainder, ..self.0 })
    }

    /// Sets the state of the random numbers.
    pub(crate) fn set_random(&mut self, state: u64) {
        self.0.more.random = (state != 0).then_some([state as u32, (state >> 32) as u32]);
    }

    /// A save of a machine. `has_data` is by kind of event.
    pub(crate) fn of(view: &View<'_>, pace: Pace, is_entering: bool, has_data: &[bool]) -> Self {
        let (chart, cursor) = (view.chart, view.cursor);
        let name = |row| view.name(row).map(String::from);
        let remembered = chart.labels.iter().zip(chart.nodes).flat_map(|(label, node)| {
            let leaves = (0..node.remembered())
                .filter_map(|index| name(view.memory.row(node.last_leaves, index)));
            leaves.map(|last| Remembered { state: label.name.into(), last })
        });
        let counters = [NONE].into_iter().chain(view.active_rows()).flat_map(|row| {
            counters(chart, row).map(move |(kind, index, slot)| Counter {
                state: name(row),
                kind,
                index,
                value: view.memory.word(slot),
            })
        });
        let events = view.held().map(|held| Event {
            event: chart.event_name(held.kind).into(),
            held: true,
            left_ms: held.left_ms,
            has_data: has_data.get(usize::from(held.kind)) == Some(&true),
        });
        let has_regions = view.leaves().nth(1).is_some();
        let mut save = Self(Fields {
            table: view.table_name().into(),
            active: view
                .active()
                .map(|(state, time_ms)| Active { state: state.into(), time_ms })
                .collect(),
            previous: name(cursor.previous()),
            // Neither an `initial` choice nor the first state of an empty named machine has a name.
            starts_in: (cursor.start() != NONE).then(|| name(cursor.start()).unwrap_or_default()),
            deferred: name(cursor.deferred()),
            history: remembered.collect(),
            stack: view.stack().filter_map(name).collect(),
            overflows: cursor.overflows,
            more: More {
                leaves: view.leaves().filter(|_| has_regions).filter_map(name).collect(),
                entering: is_entering,
                random: None,
                counters: counters.filter(|_| cursor.is_running()).collect(),
                events: events.collect(),
            },
            ..Fields::default()
        });
        if chart.uses.random {
            save.set_random(random::state(view.memory));
        }
        save.with_pace(pace)
    }
}
