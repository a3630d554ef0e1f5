//! Every message of a trace, for those who have room for serde: readers and games.

use serde::{Deserialize, Serialize};

use super::{wire::CRC, words::Phrase};

/// The version that a game writes, which describes its tables in words, and that chips once did.
pub const GAME_VERSION: u8 = 1;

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
    /// A description of the table begins. Every version begins with these two fields, and in version 2
    /// a [`Greeting`] follows them.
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
    /// The bytes of a chip's description from `at` on follow.
    Piece {
        at: u32,
    },
    /// The moment's state is active, and this many came before it. With no state, that was all of
    /// them, and the clock is 1 if no record tells how the machine came there.
    Active {
        at: Moment,
        index: u32,
        clock_ms: u32,
    },
    /// The last of this many scores of a branch of `best`. It has the fields of `SaidNo`, and no event.
    Scored {
        at: Moment,
        branch: u16,
        event: u8,
        score: u32,
        times: u16,
    },
}

/// What a chip says of itself.
#[derive(Clone, Copy, Deserialize)]
pub struct Greeting {
    /// The bits of the time above the low 32.
    pub wraps: u32,
    /// The bits above the low 24 of the time of its last record.
    pub record_epoch: u32,
    /// How many records it has made.
    pub records: u32,
    /// The hash of its description, and the length.
    pub table: u32,
    pub table_len: u32,
}

/// Reads what lay between two zeros, in place, as a header and a message's bytes. `None` if that is
/// no frame.
pub fn decode(between: &mut [u8]) -> Option<(Header, &[u8])> {
    let len = cobs::decode_in_place(between).ok()?;
    let (covered, checksum) = between.get(..len)?.split_last_chunk()?;
    (CRC.checksum(covered) == u16::from_le_bytes(*checksum)).then_some(())?;
    postcard::take_from_bytes(covered).ok()
}
