//! The binary form of a live trace: postcard and a CRC, in COBS frames.
//!
//! `docs/firmware-formats.md` describes it. Everything here is sent by its place in a list, so new
//! entries go at the end.

use crc::{CRC_16_IBM_3740, Crc, NoTable};
use serde::{Deserialize, Serialize};

use super::words::Phrase;
use crate::{
    Cause, ErrorKind, History,
    table::{Effect, StateKind, Trigger},
};

pub const VERSION: u8 = 1;
/// The bytes of a phrase that one frame carries.
pub const PIECE: usize = 32;
/// Room for the longest frame of a [`Message`].
pub const FRAME: usize = 64;

static CRC: Crc<u16, NoTable> = Crc::<u16, NoTable>::new(&CRC_16_IBM_3740);

/// What every frame begins with.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Header {
    pub source: u32,
    #[serde(with = "postcard::fixint::le")]
    pub sequence: u16,
}

/// The low 24 bits of the time, and the current state.
pub type Moment = ([u8; 3], u8);

/// States are rows and events are kinds, with 255 for none. Rules and clauses are indices.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Message<'a> {
    /// A description of the table begins. Every version begins with these two fields.
    Hello {
        version: u8,
        time_ms: u32,
    },
    /// `kind` is 0, 1 for a final state, or 2 for a parallel one.
    State {
        row: u8,
        parent: u8,
        kind: u8,
    },
    Rule {
        index: u16,
        state: u8,
        target: u8,
        cause: u8,
    },
    /// The bytes of a phrase from `at` on.
    Text {
        phrase: Phrase,
        at: u16,
        piece: &'a [u8],
    },
    /// The description is complete.
    Described,
    /// The whole time, and how many frames the source has just had no room for.
    Clock {
        time_ms: u32,
        dropped: u32,
    },
    /// A transition that code asked for.
    Moved {
        at: Moment,
        to: u8,
        cause: u8,
    },
    /// A transition that a rule declares.
    Fired {
        at: Moment,
        to: u8,
        rule: u16,
        event: u8,
    },
    Stayed {
        at: Moment,
        rule: u16,
        event: u8,
    },
    SaidNo {
        at: Moment,
        rule: u16,
        event: u8,
        clause: u16,
        times: u16,
    },
    Conflict {
        at: Moment,
        rule: u16,
        event: u8,
        winner: u16,
    },
    Held {
        at: Moment,
        event: u8,
    },
    Expired {
        at: Moment,
        event: u8,
    },
    Refused {
        at: Moment,
        kind: u8,
        about: &'a [u8],
    },
    /// The child that a parent, or the table for no row, enters first. `history` is 0, 1 for
    /// shallow, or 2 for deep.
    Parent {
        row: u8,
        initial: u8,
        history: u8,
    },
    /// More of a rule: the choice that it is a branch of, and its `after` if that is a fixed time.
    Shape {
        rule: u16,
        trigger: u8,
        effect: u8,
        choice: Option<u16>,
        after_ms: Option<u32>,
        reenters: bool,
    },
    /// A rule is for this event.
    Takes {
        rule: u16,
        event: u8,
    },
    /// A visit of the moment's state begins. A chip sends it only for the leaves of regions.
    Entered {
        at: Moment,
    },
    /// This source runs the table that another has described.
    Like {
        source: u32,
        time_ms: u32,
    },
}

pub const KINDS: [StateKind; 3] = [StateKind::Ordinary, StateKind::Final, StateKind::Parallel];

pub const HISTORIES: [Option<History>; 3] = [None, Some(History::Shallow), Some(History::Deep)];

pub const TRIGGERS: [Trigger; 6] = {
    use Trigger::*;
    [Event, Poll, Always, Done, Initial, Branch]
};

pub const EFFECTS: [Effect; 7] = {
    use Effect::*;
    [Stay, Go, Push, Pop, Choose, Random, Hold]
};

pub const CAUSES: [Cause; 14] = {
    use Cause::*;
    [
        Start, Request, Deferred, Chain, Event, Guard, Timeout, Push, Pop, Restart, Stop, Reload,
        Always, Done,
    ]
};

/// What a call or a callback of a [`Machine`](crate::Machine) can be refused.
pub const REFUSALS: [ErrorKind; 20] = {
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
    ]
};

/// The place of `value` in one of those lists, or 255.
pub fn code<T: PartialEq>(list: &[T], value: T) -> u8 {
    list.iter().position(|known| *known == value).map_or(u8::MAX, |at| at as u8)
}

/// Writes a frame, with a zero on each side so that text between frames spoils neither.
pub fn encode<'b, const N: usize>(
    header: Header,
    message: &impl Serialize,
    frame: &'b mut [u8; N],
) -> Option<&'b [u8]> {
    let mut plain = [0; N];
    let len = postcard::to_slice(&(header, message), &mut plain).ok()?.len();
    let checksum = CRC.checksum(plain.get(..len)?);
    *plain.get_mut(len..)?.first_chunk_mut()? = checksum.to_le_bytes();
    *frame = [0; N];
    let len = cobs::try_encode(plain.get(..len + 2)?, &mut frame[1..]).ok()?;
    frame.get(..len + 2)
}

/// Reads what lay between two zeros, in place, as a header and a message's bytes. `None` if that is
/// no frame.
pub fn decode(between: &mut [u8]) -> Option<(Header, &[u8])> {
    let len = cobs::decode_in_place(between).ok()?;
    let (covered, checksum) = between.get(..len)?.split_last_chunk()?;
    (CRC.checksum(covered) == u16::from_le_bytes(*checksum)).then_some(())?;
    postcard::take_from_bytes(covered).ok()
}
