//! Writing the frames of many sources to one stream.

use std::collections::BTreeMap;

use detent_core::host::{
    View,
    trace::{
        messages::{GAME_VERSION, Header, Message},
        phrases,
        wire::{self, FRAME, Fields, PIECE},
    },
};
use serde::Serialize;

use super::notes::{GAME, Note, Order};
use crate::frames::{BETWEEN, NOTE, ORDER};

/// The first frames of a table's source. They serve for any number of streams.
pub struct Description {
    source: u32,
    bytes: Vec<u8>,
    frames: u16,
}

impl Description {
    /// That of the table of `view`, whose machine type is `type_name`. By kind, `has_data` says
    /// which events cannot be sent by name.
    pub fn new(source: u32, view: &View<'_>, type_name: &str, has_data: &[bool]) -> Self {
        let mut writer = Writer::default();
        let events_with_data = (0..=u8::MAX).zip(has_data).filter(|it| *it.1).map(|it| it.0);
        let type_name = type_name.into();
        let events_with_data = events_with_data.collect();
        writer.note(source, &Note::Table { type_name, events_with_data });
        for part in phrases::description(*view, 0) {
            for at in (0..=u16::MAX).step_by(PIECE) {
                let mut piece = [0; PIECE];
                let (message, has_more) = phrases::fill(view, part, at, &mut piece);
                writer.write::<FRAME>(source, &message);
                if !has_more {
                    break;
                }
            }
        }
        Self { source, frames: writer.source(source).sequence, bytes: writer.bytes }
    }
}

/// Frames that wait to be sent.
#[derive(Default)]
pub struct Writer {
    bytes: Vec<u8>,
    sources: BTreeMap<u32, Sent>,
    /// While the link has no room, all that a reader can do without is dropped, and counted.
    pub is_full: bool,
}

#[derive(Default)]
struct Sent {
    /// That of the next frame.
    sequence: u16,
    /// The whole time that the reader was last told.
    told_ms: u32,
    /// Frames that the reader is yet to be told were dropped.
    dropped: u32,
}

impl Writer {
    /// The beginning of a game's stream.
    pub fn of_game(name: String) -> Self {
        let mut writer = Self::default();
        writer.write::<FRAME>(GAME, &Message::Hello { version: GAME_VERSION, time_ms: 0 });
        writer.note(GAME, &Note::Game { name });
        writer.write::<FRAME>(GAME, &Message::Described);
        writer
    }

    /// Takes what has been written.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.bytes)
    }

    /// Begins a table's source.
    pub fn describe(&mut self, description: &Description) {
        self.bytes.extend(&description.bytes);
        self.source(description.source).sequence = description.frames;
    }

    /// Writes a note that is never dropped.
    pub fn note(&mut self, source: u32, note: &Note) {
        self.write::<BETWEEN>(source, &(NOTE, note));
    }

    /// Writes a note of this time, unless the link is full. Returns whether it did.
    pub fn offer(&mut self, source: u32, time_ms: u32, note: &Note) -> bool {
        let has_room = self.prepare_frame(source, time_ms);
        if has_room {
            self.note(source, note);
        }
        has_room
    }

    /// Writes an order.
    pub fn order(&mut self, order: &Order) {
        self.write::<BETWEEN>(GAME, &(ORDER, order));
    }

    /// Has a machine's source use the description of a table's.
    pub(super) fn like(&mut self, source: u32, table: u32, time_ms: u32) {
        self.write::<FRAME>(source, &Message::Like { source: table, time_ms });
        self.source(source).told_ms = time_ms;
    }

    /// Ends a source, whose number is not used again.
    pub fn end(&mut self, source: u32, time_ms: u32, is_gone: bool) {
        self.note(source, &Note::Ended { time_ms, is_gone });
        self.sources.remove(&source);
    }

    /// Writes a record of this time, unless the link is full.
    pub(super) fn record(&mut self, source: u32, time_ms: u32, write: impl FnOnce(&mut Fields)) {
        if self.prepare_frame(source, time_ms) {
            let mut fields = Fields::new(source, self.next_sequence(source));
            write(&mut fields);
            self.bytes.extend(wire::encode(fields.as_bytes(), &mut [0; FRAME]).unwrap_or_default());
        }
    }

    /// Tells the reader of dropped frames, and of the bits of the time that records leave out. If
    /// the link is full, it counts a dropped frame instead, and gives false.
    fn prepare_frame(&mut self, source: u32, time_ms: u32) -> bool {
        let is_full = self.is_full;
        let sent = self.source(source);
        if is_full {
            sent.sequence = sent.sequence.wrapping_add(1);
            sent.dropped = sent.dropped.saturating_add(1);
        } else if sent.dropped > 0 || sent.told_ms >> 24 != time_ms >> 24 {
            let dropped = std::mem::take(&mut sent.dropped);
            sent.told_ms = time_ms;
            self.write::<FRAME>(source, &Message::Clock { time_ms, dropped });
        }
        !is_full
    }

    fn source(&mut self, source: u32) -> &mut Sent {
        self.sources.entry(source).or_default()
    }

    /// A frame of more than `N` bytes is left out, which its reader sees as a gap.
    fn write<const N: usize>(&mut self, source: u32, body: &impl Serialize) {
        let header = Header { source, sequence: self.next_sequence(source) };
        let mut place = [0; N];
        if let Ok(fields) = postcard::to_slice(&(header, body), &mut place) {
            self.bytes.extend(wire::encode(fields, &mut [0; N]).unwrap_or_default());
        }
    }

    fn next_sequence(&mut self, source: u32) -> u16 {
        let sequence = &mut self.source(source).sequence;
        std::mem::replace(sequence, sequence.wrapping_add(1))
    }
}
