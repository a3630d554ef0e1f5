//! The messages that only a game and Studio exchange. As in the rest of the format, each is sent by
//! its place in a list, so new ones go at the end.
//!
//! An entity is sent as its index, with its generation in the high 32 bits.

use serde::{Deserialize, Serialize};

use super::position::Position;
use crate::frames::{Frame, NOTE, ORDER};

/// The source that is the game itself, and that of Studio's orders.
pub const GAME: u32 = 0;

/// What a game tells Studio.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant's text tells of its fields")]
pub enum Note {
    /// From the game, once.
    Game { name: String },
    /// From the game: this frame has ended.
    Frame { time_ms: u32, number: u64, is_paused: bool },
    /// From a table, before its description: its machine type, and the events that need data.
    Table { type_name: String, events_with_data: Vec<u8> },
    /// From a table: a part of its next census. What is left out is 0.
    Counts(Counted, Vec<(u16, u64)>),
    /// From a table: a machine in one of the lists of its next census.
    Listed(List, Listed),
    /// From a table: the census is complete.
    Census(Census),
    /// From a machine: its entity, and its `Name` or nothing.
    Machine { entity: u64, name: String },
    /// From a machine.
    Position(Position),
    /// From a machine: it is no longer watched, perhaps because it is gone.
    Ended { time_ms: u32, is_gone: bool },
    /// From a machine: it has met the breakpoint with this id, and the game is paused.
    Hit { time_ms: u32, id: u32 },
    /// From the game: the next piece of the manifest, in JSON, of a machine type that has chart files.
    Manifest { piece: String, is_last: bool },
    /// From a table: a part of its next census. This many machines match the search of this text.
    Searched { text: String, found: u32 },
    /// From the game: it has described a table, and waits for [`Order::Ready`].
    Waiting,
    /// From the game: this machine type runs more tables at once than it tells of.
    TooManyTables { type_name: String },
}

/// What a census counts. All but the first are totals since the game began.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Counted {
    /// By row of a leaf, the machines in it.
    Present,
    /// By row, the visits begun.
    Entered,
    /// By index, how often a rule has fired.
    Fired,
    /// By the rows of the leaf left and the leaf entered, as high and low byte, the transitions that
    /// code has asked for.
    Asked,
}

/// Why a census names a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum List {
    /// It matches one of the searches.
    Found,
    /// Its figure is the milliseconds since its last transition.
    Stuck,
    /// Its figure is its transitions in a second.
    Flapping,
}

/// A machine that a census names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listed {
    /// Its entity.
    pub entity: u64,
    /// Its `Name`, or nothing.
    pub name: String,
    /// The rows of its active leaves.
    pub leaves: Vec<u8>,
    /// See [`List`].
    pub figure: u32,
}

/// How many machines run a table, and how many belong in each list. Only the first few are named.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "see `List`")]
pub struct Census {
    pub time_ms: u32,
    pub machines: u32,
    pub found: u32,
    pub stuck: u32,
    pub flapping: u32,
}

/// What Studio asks of a game. A table is named by its source.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "each variant's text tells of its fields")]
pub enum Order {
    /// Studio is still there.
    Ping,
    /// Trace this machine in full.
    Watch { table: u32, entity: u64 },
    /// List the machines that match each line, which is a [`Search`](super::Search).
    Search(String),
    /// Use these for what is stuck or flapping.
    Limits(Limits),
    /// Use these in place of all earlier ones.
    Breakpoints(Vec<Breakpoint>),
    /// Pause at the end of the frame.
    Pause,
    /// Run one frame, and pause again.
    Step,
    /// Go on.
    Resume,
    /// Send this machine the event of this name.
    Send { table: u32, entity: u64, event: String },
    /// Send this machine to the state of this name.
    Request { table: u32, entity: u64, state: String },
    /// Whether there are breakpoints, so that the game is to wait for their places in a new table.
    WaitForBreakpoints(bool),
    /// The breakpoints for all that came before [`Note::Waiting`] have been sent.
    Ready,
}

/// When a machine is stuck, and when it is flapping.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Limits {
    /// The time with no transition.
    pub stuck_ms: u32,
    /// The transitions in one second.
    pub flaps: u16,
}

impl Default for Limits {
    fn default() -> Self {
        Self { stuck_ms: 10_000, flaps: 6 }
    }
}

/// Where the game is to pause.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Breakpoint {
    /// What [`Note::Hit`] names it by.
    pub id: u32,
    /// The source of the table.
    pub table: u32,
    /// One entity, or `None` for any.
    pub entity: Option<u64>,
    /// What it waits for.
    pub place: Place,
}

/// What a [`Breakpoint`] waits for.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Place {
    /// The state in this row is entered.
    State(u8),
    /// The rule with this index fires.
    Rule(u16),
}

impl Frame<'_> {
    /// Its note, if it is one that this release knows.
    pub fn note(&self) -> Option<Note> {
        postcard::from_bytes(self.body.strip_prefix(&[NOTE])?).ok()
    }

    /// Its order, if it is one that this release knows.
    pub fn order(&self) -> Option<Order> {
        postcard::from_bytes(self.body.strip_prefix(&[ORDER])?).ok()
    }
}
