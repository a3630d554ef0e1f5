//! The binary form of a live trace: fields as postcard has them, and a CRC, in COBS frames.
//!
//! `docs/reference/firmware-formats.md` describes it. Everything here is sent by its place in a
//! list, so new entries go at the end. A chip writes it by hand, since serde would take several times
//! the flash.

use crc::{CRC_16_IBM_3740, Crc, NoTable};

use super::recorder::What;
use crate::{
    Cause, ErrorKind, History,
    definition::NONE,
    table::{Effect, StateKind, Trigger},
    text::Fnv,
};

/// The version that a chip writes.
pub const VERSION: u8 = 2;
/// The bytes of a description that one frame carries.
pub const PIECE: usize = 32;
/// Room for the longest frame of a chip.
pub const FRAME: usize = 64;

pub(super) static CRC: Crc<u16, NoTable> = Crc::<u16, NoTable>::new(&CRC_16_IBM_3740);

/// The kinds of message that a chip writes.
#[derive(Clone, Copy)]
pub enum Kind {
    Hello = 0,
    Moved = 6,
    Fired = 7,
    Stayed = 8,
    SaidNo = 9,
    Conflict = 10,
    Held = 11,
    Expired = 12,
    Refused = 13,
    Entered = 17,
    Piece = 19,
    Active = 20,
    Scored = 21,
}

pub const KINDS: [StateKind; 3] = [StateKind::Ordinary, StateKind::Final, StateKind::Parallel];

pub const HISTORIES: [Option<History>; 3] = [None, Some(History::Shallow), Some(History::Deep)];

pub const TRIGGERS: [Trigger; 6] = {
    use Trigger::*;
    [Event, Poll, Always, Done, Initial, Branch]
};

pub const EFFECTS: [Effect; 8] = {
    use Effect::*;
    [Stay, Go, Push, Pop, Choose, Random, Hold, Best]
};

pub const CAUSES: [Cause; 14 + cfg!(feature = "alloc") as usize] = {
    use Cause::*;
    [
        Start,
        Request,
        Deferred,
        Chain,
        Event,
        Guard,
        Timeout,
        Push,
        Pop,
        Restart,
        Stop,
        Reload,
        Always,
        Done,
        #[cfg(feature = "alloc")]
        Replicated,
    ]
};

/// What a call or a callback of a [`Machine`](crate::Machine) can be refused.
pub const REFUSALS: [ErrorKind; 21] = {
    use ErrorKind::*;
    [
        UnknownState,
        AlreadyRunning,
        NotRunning,
        RestartOutsideUpdate,
        NeedsMemory,
        NoStack,
        StackFull,
        StackEmpty,
        NoRule,
        EventDropped,
        Overflow,
        NeedsQueue,
        QueueFull,
        UnknownEvent,
        NotActive,
        NoSeed,
        NotSeeded,
        Loop,
        CallbackFailed,
        UnhandledFailure,
        Discarded,
    ]
};

/// The place of `value` in one of those lists, or 255.
pub(crate) fn code<T: PartialEq>(list: &[T], value: T) -> u8 {
    list.iter().position(|known| *known == value).map_or(u8::MAX, |at| at as u8)
}

/// The value that has this code in one of them.
pub fn known<T: Copy>(list: &[T], code: u8) -> Option<T> {
    list.get(usize::from(code)).copied()
}

/// Fields as they are written. It keeps those that fit in a frame, and hashes all of them.
pub struct Fields {
    bytes: [u8; Self::ROOM],
    len: usize,
    /// How many bytes have been written, and which of them are kept.
    pub(super) written: usize,
    kept: core::ops::Range<usize>,
    pub(super) hash: Fnv,
}

impl Fields {
    const ROOM: usize = 48;

    /// The header of a frame.
    pub fn new(source: u32, sequence: u16) -> Self {
        let mut fields = Self {
            bytes: [0; Self::ROOM],
            len: 0,
            written: 0,
            kept: 0..usize::MAX,
            hash: Fnv::EMPTY,
        };
        fields.number(source);
        fields.bytes(&sequence.to_le_bytes());
        fields
    }

    /// Counts and hashes afresh, and keeps only one piece of what follows: that from byte `at` on.
    pub(super) fn keep_piece(&mut self, at: usize) {
        self.written = 0;
        self.kept = at..at.saturating_add(PIECE);
        self.hash = Fnv::EMPTY;
    }

    #[inline(never)]
    pub(super) fn bytes(&mut self, bytes: &[u8]) {
        self.hash = self.hash.add(bytes);
        for &byte in bytes {
            if self.kept.contains(&self.written)
                && let Some(place) = self.bytes.get_mut(self.len)
            {
                *place = byte;
                self.len += 1;
            }
            self.written += 1;
        }
    }

    /// Writes a varint.
    #[inline(never)]
    pub(super) fn number(&mut self, mut number: u32) {
        while number >= 0x80 {
            self.bytes(&[number as u8 | 0x80]);
            number >>= 7;
        }
        self.bytes(&[number as u8]);
    }

    #[inline(never)]
    pub(super) fn numbers(&mut self, numbers: &[u32]) {
        numbers.iter().for_each(|&number| self.number(number));
    }

    pub(super) fn text(&mut self, text: &[u8]) {
        self.number(text.len() as u32);
        self.bytes(text);
    }

    /// Begins a message about the state `row`, with the low 24 bits of the time.
    pub fn moment(&mut self, kind: Kind, time_ms: u32, row: u8) {
        let [low, middle, high, _] = time_ms.to_le_bytes();
        self.bytes(&[kind as u8, low, middle, high, row]);
    }

    /// Writes that `what` happened this many `times` in the state `current`.
    pub fn record(&mut self, time_ms: u32, current: u8, what: &What, times: u16) {
        // Each has some of these fields, in this order.
        let (kind, to, rule, event, more): (_, _, _, _, &[u32]) = match *what {
            What::Transition(change, None, _) => {
                (Kind::Moved, Some(change.to), None, Some(code(&CAUSES, change.cause)), &[])
            }
            What::Transition(change, rule, event) => {
                (Kind::Fired, Some(change.to), rule, event, &[])
            }
            What::Stayed(rule, event) => (Kind::Stayed, None, Some(rule), event, &[]),
            What::SaidNo(rule, event, clause) => {
                (Kind::SaidNo, None, Some(rule), event, &[clause.into(), times.into()])
            }
            What::Conflict(rule, event, winner) => {
                (Kind::Conflict, None, Some(rule), event, &[winner.into()])
            }
            What::Scored(branch, score) => {
                (Kind::Scored, None, Some(branch), None, &[u32::from_le_bytes(score), times.into()])
            }
            What::Held(event) => (Kind::Held, None, None, Some(event), &[]),
            What::Expired(event) => (Kind::Expired, None, None, Some(event), &[]),
            What::Refused(kind, _) => (Kind::Refused, None, None, Some(code(&REFUSALS, kind)), &[]),
        };
        self.moment(kind, time_ms, current);
        self.bytes(to.as_slice());
        if let Some(rule) = rule {
            self.number(rule.into());
        }
        self.bytes(&[event.unwrap_or(NONE)]);
        self.numbers(more);
        if let What::Refused(_, about) = what {
            self.text(about.as_bytes());
        }
    }

    /// The bytes that it has kept.
    pub fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.len).unwrap_or(&[])
    }
}

/// Makes a frame of a header and a message, with a zero on each side so that text between frames
/// spoils neither. `frame` is all zeros.
pub fn encode<'b>(fields: &[u8], frame: &'b mut [u8]) -> Option<&'b [u8]> {
    let mut encoder = cobs::CobsEncoder::new(frame.get_mut(1..)?);
    for part in [fields, &CRC.checksum(fields).to_le_bytes()] {
        encoder.push(part).ok()?;
    }
    let len = encoder.finalize();
    frame.get(..len + 2)
}
