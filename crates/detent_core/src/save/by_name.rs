//! The form of a machine's state that lasts: writing it, reading it and editing it.

use alloc::{string::String, vec::Vec};

use super::{
    counters::{CounterKind, RuleKey, SavedCounter},
    data::SavedData,
    draft::{Birth, Draft},
    saved::{Entry, Head, List, Live, Saved},
};
use crate::{
    Events,
    definition::Unit,
    engine::{HeldEvent, View},
    pace::{Lapse, Pace},
};

/// The version that is written.
pub(super) const VERSION: u32 = 3;

/// All of a machine, with its table, states and events by name, so that it outlasts changes to the chart.
///
/// With the `serde` feature it works with any format, self-describing or not, and carries a format
/// version. Serializing fails, and names the cure, if some of its data cannot be written. Its methods
/// let a migration change it before it is loaded.
///
/// ```
/// # use detent_core::{Save, prelude::*};
/// # states! { enum Orc { Idle, Windup, Strike } }
/// # impl Fsm for Orc { type Data = Plain<()>; type Event = (); }
/// /// `Attack` has been split in two, at 300 ms.
/// fn migrate(save: &mut Save) {
///     match save.time_in_ms("Attack") {
///         Some(ms @ 300..) => {
///             save.set_time_in_ms("Attack", ms - 300);
///             save.rename_state("Attack", "Strike");
///         }
///         _ => save.rename_state("Attack", "Windup"),
///     }
/// }
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Save {
    pub(super) version: u32,
    pub(super) table: String,
    /// In written order, so outermost first. Empty if the machine is not running.
    pub(super) active: Vec<Active>,
    pub(super) previous: Option<String>,
    /// If it is not running, where its owner is to start it. An empty name is the initial state.
    #[doc(hidden)]
    pub starts_in: Option<String>,
    #[doc(hidden)]
    pub deferred: Option<String>,
    pub(super) history: Vec<Remembered>,
    /// Oldest first.
    pub(super) stack: Vec<String>,
    pub(super) overflows: u8,
    pub(super) paused: bool,
    pub(super) speed_thousandths: u32,
    pub(super) fraction: u16,
    /// What is left of a pause that ends by itself: its milliseconds, and its fraction of one.
    pub(super) pause_left: (u32, u16),
    pub(super) pause_ticks: u32,
    /// The active leaves, if there are several.
    pub(super) leaves: Vec<String>,
    /// There are states to enter below the active ones.
    pub(super) entering: bool,
    /// The active states whose `enter` has yet to run.
    pub(super) unentered: Vec<String>,
    /// The states whose `done` rules have been tried in this visit. Old versions do not say.
    pub(super) done: Option<Vec<String>>,
    /// The state of the random numbers, low half first. Many formats have no 64-bit numbers.
    pub(super) random: Option<[u32; 2]>,
    pub(super) counters: Vec<Counter>,
    pub(super) events: Vec<SavedEvent>,
    #[doc(hidden)]
    pub commands: Vec<SavedCommand>,
    /// Those of a named machine's states.
    pub(crate) fields: Vec<(String, SavedData)>,
    #[doc(hidden)]
    pub birth: Birth,
}

macro_rules! records {
    ($($record:item)+) => {$(
        #[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

    /// Something that lasts for one visit.
    pub(super) struct Counter {
        /// `None` for the any-state rules.
        pub(super) state: Option<String>,
        pub(super) kind: CounterKind,
        /// How many of the state's counters of this kind come before it.
        pub(super) index: u16,
        pub(super) value: u32,
        pub(super) rule: Option<RuleKey<String>>,
    }

    /// An event that waits in a [`Save`].
    pub struct SavedEvent {
        /// Its name.
        pub event: String,
        /// Whether a state holds it. If not, it has been posted for the next update.
        pub held: bool,
        /// How long it may still be held, if it is held for a time.
        pub left_ms: Option<u32>,
        /// The same, if that time is in ticks.
        pub left_ticks: Option<u32>,
        /// Its data, if it carries any.
        pub data: Option<SavedData>,
    }

    /// A command that waits for the machine to be able to run.
    pub struct SavedCommand {
        /// What it does.
        pub call: SavedCall,
        /// Its state or event, if it has one.
        pub name: String,
        /// That event's data.
        pub data: Option<SavedData>,
    }

    /// Formats without names store one by its place in this list.
    #[derive(Copy)]
    #[cfg_attr(feature = "serde", serde(rename_all = "snake_case"))]
    #[expect(missing_docs, reason = "each is the command of that name")]
    pub enum SavedCall { Start, StartIn, Request, Restart, Reenter, Push, Pop, Stop, Reset, Send }
}

/// # Reading and editing
impl Save {
    /// The name of the table, or of the named machine, that it was saved from. That of a chart file is
    /// its path.
    pub fn table_name(&self) -> &str {
        &self.table
    }

    /// Makes it a save of another table, such as a chart file that has moved.
    pub fn set_table_name(&mut self, name: &str) {
        self.table = name.into();
    }

    /// The name of the current state. `None` if the machine was not running.
    pub fn current_name(&self) -> Option<&str> {
        self.leaves().next()
    }

    /// The active states, outermost first: the name of each and the milliseconds spent in it.
    pub fn active(&self) -> impl Iterator<Item = (&str, u32)> {
        self.active.iter().map(|active| (active.state.as_str(), active.time_ms))
    }

    /// The milliseconds spent in `state`. `None` if it is not active.
    pub fn time_in_ms(&self, state: &str) -> Option<u32> {
        self.active().find(|&(name, _)| name == state).map(|(_, ms)| ms)
    }

    /// Sets the clock of `state`, if it is active.
    pub fn set_time_in_ms(&mut self, state: &str, ms: u32) {
        self.active.iter_mut().filter(|it| it.state == state).for_each(|it| it.time_ms = ms);
    }

    /// Puts `new` in the place of `old`, wherever that is active, remembered, pushed or asked for.
    pub fn rename_state(&mut self, old: &str, new: &str) {
        let counters = self.counters.iter_mut().flat_map(|it| {
            it.state.iter_mut().chain(it.rule.iter_mut().flat_map(|rule| &mut rule.to))
        });
        let commands = self.commands.iter_mut().filter(|it| it.call != SavedCall::Send);
        (self.active.iter_mut().map(|it| &mut it.state))
            .chain(
                [&mut self.previous, &mut self.starts_in, &mut self.deferred].into_iter().flatten(),
            )
            .chain(self.history.iter_mut().flat_map(|it| [&mut it.state, &mut it.last]))
            .chain(
                [&mut self.stack, &mut self.leaves, &mut self.unentered]
                    .into_iter()
                    .chain(&mut self.done)
                    .flatten(),
            )
            .chain(counters)
            .chain(commands.map(|it| &mut it.name))
            .chain(self.fields.iter_mut().map(|(state, _)| state))
            .filter(|name| *name == old)
            .for_each(|name| *name = new.into());
    }

    /// Takes out a state that the chart no longer has, or has elsewhere. If it was an active leaf, the
    /// machine enters the initial child of the state around it in its next update.
    pub fn forget_state(&mut self, state: &str) {
        let is_leaf = self.leaves().any(|leaf| leaf == state);

        self.entering |= is_leaf;
        self.active.retain(|it| it.state != state);
        self.history.retain(|it| it.state != state && it.last != state);
        self.fields.retain(|(name, _)| name != state);
        [&mut self.stack, &mut self.leaves]
            .into_iter()
            .for_each(|names| names.retain(|it| it != state));
        self.deferred.take_if(|name| name == state);
        self.starts_in.iter_mut().filter(|name| *name == state).for_each(String::clear);
    }

    /// The held events and the posted ones, oldest first.
    pub fn events(&self) -> &[SavedEvent] {
        &self.events
    }

    /// The same, to change.
    pub fn events_mut(&mut self) -> &mut Vec<SavedEvent> {
        &mut self.events
    }
}

/// # For owners
#[doc(hidden)]
impl Save {
    /// A machine that is to start in the initial state of the table of this name.
    pub fn unstarted(table: &str) -> Self {
        let mut save = Self {
            version: VERSION,
            table: table.into(),
            starts_in: Some(String::new()),
            done: Some(Vec::new()),
            ..Self::default()
        };
        save.set_pace(Pace::NORMAL);
        save
    }

    /// A save of `draft`, which is a copy of `machine`, with the data of its `held` events.
    pub fn of<E: Events>(draft: &Draft, machine: &View<'_>, held: &[Option<E>]) -> Self {
        let live = Live { view: draft.view(machine), backlog: draft.backlog };
        let head = live.head();
        let name = |name: Option<&str>| name.map(String::from);
        let counters = live.counters().map(|SavedCounter { state, kind, index, value, rule }| {
            let rule = rule.map(|RuleKey { does, to, time }| RuleKey { does, to: name(to), time });
            Counter { state: name(state), kind, index, value, rule }
        });
        let names = |list| collect(&live, list, |it| String::from(it.name));
        let leaves =
            Some(names(List::Leaves)).filter(|leaves| leaves.len() > 1 || head.is_entering);
        let mut save = Self {
            active: collect(&live, List::Active, |it| Active {
                state: it.name.into(),
                time_ms: it.time_ms,
            }),
            previous: name(head.previous),
            starts_in: name(head.starts_in),
            deferred: name(head.deferred),
            history: collect(&live, List::History, |it| Remembered {
                state: it.name.into(),
                last: it.last.into(),
            }),
            stack: names(List::Stack),
            overflows: head.overflows,
            leaves: leaves.unwrap_or_default(),
            entering: head.is_entering,
            unentered: names(List::Unentered),
            done: Some(live.done().map(String::from).collect()),
            counters: counters.collect(),
            birth: draft.birth,
            ..Self::unstarted(head.table)
        };
        save.set_random(if machine.chart.uses.random { head.random } else { draft.random });
        save.set_pace(draft.pace);
        for (at, event) in live.view.held().enumerate() {
            save.add_held(machine, event, held.get(at).and_then(Option::as_ref));
        }
        save
    }

    pub fn add_held<E: Events>(&mut self, machine: &View<'_>, held: HeldEvent, data: Option<&E>) {
        let event = machine.chart.event_name(held.kind).into();
        let data = data.and_then(SavedData::of);
        let (left_ms, left_ticks) = (held.left_in(Unit::Ms), held.left_in(Unit::Ticks));
        self.events.push(SavedEvent { event, held: true, left_ms, left_ticks, data });
    }

    pub fn post<E: Events>(&mut self, name: &str, data: Option<&E>) {
        self.events.push(SavedEvent {
            event: name.into(),
            held: false,
            left_ms: None,
            left_ticks: None,
            data: data.and_then(SavedData::of),
        });
    }

    pub fn pace(&self) -> Pace {
        let (ms, fraction) = self.pause_left;
        let pause_left = Lapse(Lapse::from_ms(ms).0 + u64::from(fraction));
        Pace {
            paused: self.paused,
            pause_left,
            pause_ticks: self.pause_ticks,
            speed: self.speed_thousandths,
            fraction: self.fraction,
        }
    }

    pub fn set_pace(&mut self, pace: Pace) {
        self.paused = pace.paused;
        self.pause_left = pace.pause_left.split();
        self.pause_ticks = pace.pause_ticks;
        self.speed_thousandths = pace.speed;
        self.fraction = pace.fraction;
    }

    /// Sets the state of the random numbers.
    pub fn set_random(&mut self, state: u64) {
        self.random = (state != 0).then_some([state as u32, (state >> 32) as u32]);
    }
}

fn collect<T>(live: &Live<'_>, list: List, convert: impl Fn(Entry<'_>) -> T) -> Vec<T> {
    let mut all = Vec::new();
    live.each(list, &mut |entry| all.push(convert(entry)));
    all
}

impl Save {
    fn leaves(&self) -> impl Iterator<Item = &str> {
        (0..).map_while(|index| Some(self.entry(List::Leaves, index)?.name))
    }
}

impl Saved for Save {
    fn head(&self) -> Head<'_> {
        Head {
            table: &self.table,
            previous: self.previous.as_deref(),
            starts_in: self.starts_in.as_deref(),
            deferred: self.deferred.as_deref(),
            overflows: self.overflows,
            is_entering: self.entering,
            random: self.random.map_or(0, |[low, high]| u64::from(high) << 32 | u64::from(low)),
        }
    }

    fn entry(&self, list: List, index: usize) -> Option<Entry<'_>> {
        let name = match list {
            List::Active => {
                let Active { state, time_ms } = self.active.get(index)?;
                return Some(Entry { time_ms: *time_ms, ..Entry::named(state) });
            }
            List::History => {
                let Remembered { state, last } = self.history.get(index)?;
                return Some(Entry { last, ..Entry::named(state) });
            }
            List::Leaves if self.leaves.is_empty() && index == 0 => &self.active.last()?.state,
            List::Leaves => self.leaves.get(index)?,
            List::Stack => self.stack.get(index)?,
            List::Unentered => self.unentered.get(index)?,
            List::Done => self.done.as_ref()?.get(index)?,
        };
        Some(Entry::named(name))
    }

    fn tells_done(&self) -> bool {
        self.done.is_some()
    }

    fn counter(&self, index: usize) -> Option<SavedCounter<'_>> {
        self.counters.get(index).map(|it| SavedCounter {
            state: it.state.as_deref(),
            kind: it.kind,
            index: it.index,
            value: it.value,
            rule: it.rule.as_ref().map(|rule| RuleKey {
                does: rule.does,
                to: rule.to.as_deref(),
                time: rule.time,
            }),
        })
    }
}
