//! Following one source's frames: their sequence, the time, and the description of its table.

use detent_core::{
    Cause,
    host::{
        Change,
        trace::{
            NONE, Short, What,
            wire::{self, CAUSES, Message, Moment, REFUSALS},
        },
    },
};

use crate::{
    described::{Described, known},
    frames::Frame,
};

/// One machine's trace, as far as it has been read.
#[derive(Default)]
pub struct Source {
    /// That of the frame which should come next.
    sequence: u16,
    told_ms: u32,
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
    /// How many frames are missing before this one.
    pub lost: u32,
    /// What it says.
    pub news: News,
}

/// What a frame says.
#[allow(missing_docs, reason = "the fields are those of a record")]
pub enum News {
    /// `what` happened this many `times` in the state `current`.
    Record { time_ms: u32, current: u8, what: What, times: u16 },
    /// A visit of a state began.
    Entered { time_ms: u32, row: u8 },
    /// It is now this time.
    Clock(u32),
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

impl Source {
    /// Whether the records before `frame` and those after it may be of different tables.
    pub(crate) fn may_change_table(frame: &Frame<'_>) -> bool {
        matches!(frame.message(), Some(Message::Hello { .. } | Message::Like { .. }))
    }

    /// The whole time that it has last told.
    pub fn told_ms(&self) -> u32 {
        self.told_ms
    }

    /// Reads the source's next frame.
    pub fn follow(&mut self, frame: &Frame<'_>) -> Received {
        let (sequence, message) = (frame.header.sequence, frame.message());
        let (mut has_restarted, mut skipped) = (false, News::Skipped);
        if let Some(Message::Hello { version, .. }) = message {
            has_restarted = sequence == 0 && self.sequence != 0;
            if has_restarted {
                *self = Self::default();
            }
            self.has_unknown_version = version != wire::VERSION;
            skipped = News::UnknownVersion(version);
        }
        let mut lost = u32::from(sequence.wrapping_sub(self.sequence));
        self.sequence = sequence.wrapping_add(1);
        if self.has_unknown_version {
            return Received { has_restarted, lost: 0, news: skipped };
        }
        if let Some(Message::Clock { dropped, .. }) = message {
            // The sequence numbers may have wrapped.
            lost = lost.max(dropped);
        }
        let news = match message {
            None if frame.is_note() => Some(News::Note),
            _ => message.and_then(|message| self.take(message)),
        };
        Received { has_restarted, lost, news: news.unwrap_or(News::Unknown) }
    }

    /// `None` if it has a code that this release does not know.
    fn take(&mut self, message: Message<'_>) -> Option<News> {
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
            Message::Held { at, event } => (at, What::Held(event), 1),
            Message::Expired { at, event } => (at, What::Expired(event), 1),
            Message::Refused { at, kind, about } => {
                let about = Short::new(&String::from_utf8_lossy(about));
                (at, What::Refused(known(&REFUSALS, kind)?, about), 1)
            }
            _ => return self.learn(message),
        };
        Some(News::Record { time_ms: self.time_of(at), current: at.1, what, times })
    }

    fn learn(&mut self, message: Message<'_>) -> Option<News> {
        Some(match message {
            Message::Entered { at } => News::Entered { time_ms: self.time_of(at), row: at.1 },
            Message::Clock { time_ms, .. } => {
                self.told_ms = time_ms;
                News::Clock(time_ms)
            }
            Message::Hello { time_ms, .. } => {
                (self.told_ms, self.is_describing) = (time_ms, true);
                News::Describing
            }
            Message::Described => {
                self.is_describing = false;
                News::Described
            }
            Message::Like { source, time_ms } => {
                (self.told_ms, self.like) = (time_ms, Some(source));
                News::Described
            }
            _ => self.table.learn(message).map(|()| News::Describing)?,
        })
    }

    fn time_of(&self, ([low, middle, high], _): Moment) -> u32 {
        u32::from_le_bytes([low, middle, high, (self.told_ms >> 24) as u8])
    }
}
