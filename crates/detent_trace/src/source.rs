//! Following one source's frames in version 1: their sequence, the time, and the description of its table.

use std::sync::Arc;

use detent_core::{
    Cause,
    host::{
        Change,
        trace::{
            NONE, Short, What,
            messages::{GAME_VERSION, Message, Moment},
            wire::{CAUSES, REFUSALS, known},
        },
    },
};

use crate::{described::Described, frames::Frame};

/// One machine's trace, as far as it has been read.
#[derive(Default)]
pub struct Source {
    /// That of the frame which should come next.
    sequence: u16,
    told_ms: u64,
    has_unknown_version: bool,
    /// Whether a description is under way.
    pub is_describing: bool,
    /// Its own description.
    pub table: Described,
    /// The source whose description it uses instead.
    pub like: Option<u32>,
}

/// What a frame has brought.
pub struct Received {
    /// The source has begun afresh, as after a reset.
    pub has_restarted: bool,
    /// Its first frames after that never came.
    pub has_missed_boot: bool,
    /// How many frames are missing before this one.
    pub lost: u32,
    /// What it says.
    pub news: News,
}

/// What a frame says.
#[allow(missing_docs, reason = "the fields are those of a record")]
pub enum News {
    /// `what` happened this many `times` in the state `current`.
    Record { time_ms: u64, current: u8, what: What, times: u16 },
    /// A visit of a state began.
    Entered { time_ms: u64, row: u8 },
    /// It is now this time.
    Clock(u64),
    /// What follows is of this table.
    Table(Arc<Described>),
    /// What follows is of a table that has not been described, and its times may be short.
    Undescribed,
    /// These states are active, with these clocks. It is news unless the records have told of it.
    Active { time_ms: u64, states: Vec<(u8, u32)>, is_news: bool },
    /// A part of the description.
    Describing,
    /// The description is complete, or is now another source's.
    Described,
    /// Something for Studio.
    Note,
    /// Something that only a later release can read.
    Unknown,
    /// The source writes this version, which only a later release can read.
    UnknownVersion(u8),
    /// A further frame of such a source.
    Skipped,
}

impl From<News> for Received {
    fn from(news: News) -> Self {
        Self { has_restarted: false, has_missed_boot: false, lost: 0, news }
    }
}

impl News {
    /// The time that it tells.
    pub fn time_ms(&self) -> Option<u64> {
        match *self {
            Self::Record { time_ms, .. }
            | Self::Entered { time_ms, .. }
            | Self::Active { time_ms, .. }
            | Self::Clock(time_ms) => Some(time_ms),
            _ => None,
        }
    }

    /// What a record says, if the last whole time that was told is `told_ms`. `None` if it is no record, or
    /// has a code that this release does not know.
    pub(crate) fn of_record(message: Message<'_>, told_ms: u64) -> Option<Self> {
        let kind = |event: u8| (event != NONE).then_some(event);
        let (at, what, times) = match message {
            Message::Moved { at, to, cause } => {
                let change = Change { from: at.1, to, cause: known(&CAUSES, cause)? };
                (at, What::Transition(change, None, None), 1)
            }
            // Its cause is the rule's, which may be described later.
            Message::Fired { at, to, rule, event } => {
                let change = Change { from: at.1, to, cause: Cause::Event };
                (at, What::Transition(change, Some(rule), kind(event)), 1)
            }
            Message::Stayed { at, rule, event } => (at, What::Stayed(rule, kind(event)), 1),
            Message::SaidNo { at, rule, event, clause, times } => {
                (at, What::SaidNo(rule, kind(event), clause), times)
            }
            Message::Conflict { at, rule, event, winner } => {
                (at, What::Conflict(rule, kind(event), winner), 1)
            }
            Message::Scored { at, branch, score, times, .. } => {
                (at, What::Scored(branch, score.to_le_bytes()), times)
            }
            Message::Held { at, event } => (at, What::Held(event), 1),
            Message::Expired { at, event } => (at, What::Expired(event), 1),
            Message::Refused { at, kind, about } => {
                let about = Short::new(&String::from_utf8_lossy(about));
                (at, What::Refused(known(&REFUSALS, kind)?, about), 1)
            }
            Message::Entered { at } => {
                return Some(Self::Entered { time_ms: whole_time(at, told_ms), row: at.1 });
            }
            _ => return None,
        };
        Some(Self::Record { time_ms: whole_time(at, told_ms), current: at.1, what, times })
    }
}

/// The whole time of a moment, which has the bits above its own from `told_ms`.
pub(crate) fn whole_time(([low, middle, high], _): Moment, told_ms: u64) -> u64 {
    told_ms >> 24 << 24 | u64::from(u32::from_le_bytes([low, middle, high, 0]))
}

impl Source {
    /// The whole time that it has last told.
    pub fn told_ms(&self) -> u64 {
        self.told_ms
    }

    /// Reads the source's next frame.
    pub fn follow(&mut self, frame: &Frame<'_>) -> Received {
        let sequence = frame.header.sequence;
        let message = frame.message();
        let mut has_restarted = false;
        let mut skipped = News::Skipped;
        if let Some(Message::Hello { version, .. }) = message {
            has_restarted = sequence == 0 && self.sequence != 0;
            if has_restarted {
                *self = Self::default();
            }
            self.has_unknown_version = version != GAME_VERSION;
            skipped = News::UnknownVersion(version);
        }
        let mut lost = u32::from(sequence.wrapping_sub(self.sequence));
        self.sequence = sequence.wrapping_add(1);
        if self.has_unknown_version {
            return Received { has_restarted, ..skipped.into() };
        }
        if let Some(Message::Clock { dropped, .. }) = message {
            // The sequence numbers may have wrapped.
            lost = lost.max(dropped);
        }
        let news = match message {
            None if frame.is_note() => Some(News::Note),
            _ => {
                message.and_then(|it| News::of_record(it, self.told_ms).or_else(|| self.learn(it)))
            }
        };
        Received { has_restarted, lost, ..news.unwrap_or(News::Unknown).into() }
    }

    /// `None` if it has a code that this release does not know.
    fn learn(&mut self, message: Message<'_>) -> Option<News> {
        Some(match message {
            Message::Clock { time_ms, .. } => {
                self.set_time(time_ms);
                News::Clock(self.told_ms)
            }
            Message::Hello { time_ms, .. } => {
                self.set_time(time_ms);
                self.is_describing = true;
                News::Describing
            }
            Message::Described => {
                self.is_describing = false;
                News::Described
            }
            Message::Like { source, time_ms } => {
                self.set_time(time_ms);
                self.like = Some(source);
                News::Described
            }
            Message::State { .. }
            | Message::Rule { .. }
            | Message::Text { .. }
            | Message::Parent { .. }
            | Message::Shape { .. }
            | Message::Takes { .. } => self.table.learn(message).map(|()| News::Describing)?,
            _ => return None,
        })
    }

    /// The time wraps after 49 days. One that is far less than the last has done so.
    fn set_time(&mut self, time_ms: u32) {
        let has_wrapped = (self.told_ms as u32).saturating_sub(time_ms) > u32::MAX / 2;
        self.told_ms = ((self.told_ms >> 32) + u64::from(has_wrapped)) << 32 | u64::from(time_ms);
    }
}
