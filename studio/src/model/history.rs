//! The past of one machine.

use std::{collections::VecDeque, fmt, str::FromStr, sync::Arc};

use detent_trace::studio::{Position, What};
use serde::{Deserialize, Serialize};

use super::{Chart, Configuration};

/// An entity has at most one machine of each type.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct MachineId {
    #[serde(rename = "type")]
    pub type_name: String,
    pub entity: Entity,
}

/// It is written as Bevy does: `12v0`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
#[cfg_attr(test, derive(ts_rs::TS), ts(type = "string"))]
pub struct Entity(pub u64);

impl fmt::Display for Entity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}v{}", self.0 as u32, self.0 >> 32)
    }
}

impl From<Entity> for String {
    fn from(entity: Entity) -> Self {
        entity.to_string()
    }
}

impl TryFrom<String> for Entity {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let half = |text| u32::from_str(text).ok().map(u64::from);
        let number =
            text.split_once('v').and_then(|(low, high)| Some(half(low)? | half(high)? << 32));
        number.map(Self).ok_or("an entity is written as 12v0")
    }
}

/// A moment of the past: a time, and perhaps one of the entries that have that time.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Cursor {
    pub time_ms: u64,
    pub serial: Option<u64>,
}

pub struct Entry {
    pub time_ms: u64,
    /// It counts the machine's entries.
    pub serial: u64,
    pub happening: Happening,
    /// Where the machine was afterwards.
    pub config: Arc<Configuration>,
    bytes: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Happening {
    /// This happened in this state.
    Record(u8, What),
    /// Only the configuration is new.
    Seen,
    Reloaded,
    /// This many frames are missing.
    Lost(u32),
    /// The board was reset.
    Restarted,
    /// Nothing more was heard of it before that.
    FellSilent,
    /// Its port closed.
    Disconnected,
    Breakpoint,
    Unwatched,
    Gone,
}

impl Entry {
    pub fn cursor(&self) -> Cursor {
        Cursor { time_ms: self.time_ms, serial: Some(self.serial) }
    }

    pub fn what(&self) -> Option<What> {
        if let Happening::Record(_, what) = self.happening { Some(what) } else { None }
    }

    pub fn is_transition(&self) -> bool {
        matches!(self.what(), Some(What::Transition(..)))
    }

    /// Whether it only changes what is known.
    pub fn is_unlisted(&self) -> bool {
        matches!(
            self.happening,
            Happening::Seen | Happening::FellSilent | Happening::Record(_, What::Scored(..))
        )
    }

    /// Whether it is a polled rule's no, of which there is one for nearly every visit.
    pub fn is_routine(&self) -> bool {
        self.is_unlisted() || matches!(self.what(), Some(What::SaidNo(_, None, _)))
    }
}

/// How far back a search for a reason goes, in entries.
const RECENT: usize = 2000;

pub struct History {
    pub name: String,
    /// Oldest first, and never empty.
    pub entries: VecDeque<Entry>,
    /// Whether its source is still sending.
    pub is_followed: bool,
    pub bytes: usize,
}

impl History {
    pub fn new(chart: Arc<Chart>, time_ms: u64) -> Self {
        let config = Arc::new(Configuration::unknown(chart));
        let bytes = size_of::<Entry>() + config.bytes();
        let first = Entry { time_ms, serial: 0, happening: Happening::Seen, config, bytes };
        Self { name: String::new(), entries: [first].into(), is_followed: true, bytes }
    }

    pub fn last(&self) -> &Entry {
        self.entries.back().expect("it is never empty")
    }

    pub fn is_gone(&self) -> bool {
        self.last().happening == Happening::Gone
    }

    /// The place of the last entry at or before `cursor`.
    pub fn place_of(&self, cursor: Cursor) -> Option<usize> {
        let key = (cursor.time_ms, cursor.serial.unwrap_or(u64::MAX));
        self.entries.partition_point(|it| (it.time_ms, it.serial) <= key).checked_sub(1)
    }

    /// The entries from `place` backwards, as far as is worth looking.
    pub fn back_from(&self, place: usize) -> impl Iterator<Item = &Entry> + Clone {
        self.entries.range(..=place).rev().take(RECENT)
    }

    /// Adds an entry. Time never runs backwards.
    pub fn add(&mut self, time_ms: u64, happening: Happening, config: Option<Configuration>) {
        let last = self.last();
        let (time_ms, serial) = (time_ms.max(last.time_ms), last.serial + 1);
        // A queue may have room for twice its length.
        let bytes = 2 * size_of::<Entry>() + config.as_ref().map_or(0, Configuration::bytes);
        let config = config.map_or_else(|| Arc::clone(&last.config), Arc::new);
        self.entries.push_back(Entry { time_ms, serial, happening, config, bytes });
        self.bytes += bytes;
    }

    pub fn record(&mut self, time_ms: u64, current: u8, what: What) {
        let (happening, last) = (Happening::Record(current, what), self.last());
        let config = match what {
            What::Transition(change, rule, _) => {
                let mut config = last.config.at(time_ms);
                config.assume(change.from, last.serial);
                config.take(change, rule, last.serial + 1);
                Some(config)
            }
            // Its transition was lost, or came before Studio did.
            _ if last.config.visit(current).is_none()
                && last.config.chart.state(current).is_some() =>
            {
                let mut config = last.config.at(time_ms);
                config.assume(current, last.serial);
                Some(config)
            }
            What::SaidNo(rule, None, _) if self.last_word_of(rule) == Some(what) => return,
            _ => None,
        };
        self.add(time_ms, happening, config);
    }

    /// What a polled rule has last done, since the last transition.
    fn last_word_of(&self, rule: u16) -> Option<What> {
        let since = self.entries.iter().rev().take(64).take_while(|entry| {
            !matches!(entry.happening, Happening::Reloaded | Happening::Unwatched)
                && !entry.is_transition()
        });
        since.filter_map(Entry::what).find(|what| {
            matches!(*what, What::SaidNo(it, None, _) | What::Stayed(it, None) if it == rule)
        })
    }

    /// A visit has begun, in the transition that was last recorded.
    pub fn enter(&mut self, time_ms: u64, row: u8) {
        let last = self.last();
        let mut config = last.config.at(time_ms);
        config.enter(row, last.serial);
        self.amend(time_ms, config);
    }

    pub fn see(&mut self, time_ms: u64, position: Position) {
        let last = self.last();
        let serial = last.serial + u64::from(last.time_ms < time_ms);
        self.amend(time_ms, last.config.told(position, time_ms, serial));
    }

    /// Goes on with another chart, or with the same after a time of not being watched.
    pub fn follow(&mut self, time_ms: u64, chart: &Arc<Chart>) {
        let last = &self.last().config;
        if !self.is_followed {
            self.add(time_ms, Happening::Seen, Some(Configuration::unknown(Arc::clone(chart))));
        } else if !Arc::ptr_eq(&last.chart, chart) {
            self.add(time_ms, Happening::Reloaded, Some(last.moved_to(Arc::clone(chart))));
        }
        self.is_followed = true;
    }

    /// Adds an entry after which the machine is nowhere.
    pub fn clear(&mut self, time_ms: u64, happening: Happening) {
        self.add(
            time_ms,
            happening,
            Some(Configuration::empty(Arc::clone(&self.last().config.chart))),
        );
    }

    /// Adds an entry after which it is not known where the machine is.
    pub fn forget(&mut self, time_ms: u64, happening: Happening) {
        let chart = Arc::clone(&self.last().config.chart);
        self.add(time_ms, happening, Some(Configuration::unknown(chart)));
    }

    /// A board that was last heard at one time has been reset at another, perhaps unseen.
    pub fn restart(&mut self, heard_ms: u64, reset_ms: u64, was_missed: bool) {
        self.forget(heard_ms, Happening::FellSilent);
        match was_missed {
            true => self.forget(reset_ms, Happening::Restarted),
            false => self.clear(reset_ms, Happening::Restarted),
        }
    }

    /// Corrects the last configuration if that is of this time, and otherwise adds one.
    fn amend(&mut self, time_ms: u64, config: Configuration) {
        let Some(last) = self.entries.back_mut().filter(|last| last.time_ms >= time_ms) else {
            return self.add(time_ms, Happening::Seen, Some(config));
        };
        let bytes = 2 * size_of::<Entry>() + config.bytes();
        self.bytes = self.bytes + bytes - last.bytes;
        (last.config, last.bytes) = (Arc::new(config), bytes);
    }

    /// Drops the oldest quarter, but not the last entry.
    pub fn trim(&mut self) {
        let count = self.entries.len().div_ceil(4).min(self.entries.len() - 1);
        self.bytes -= self.entries.drain(..count).map(|entry| entry.bytes).sum::<usize>();
        self.entries.shrink_to_fit();
    }
}
