//! What a game and Studio add to a live trace, and the parts of its reader that Studio builds on.
//!
//! On a chip, each source describes its table and then sends its records. A game has three kinds of
//! source: itself, which is [`GAME`]; each table, which is described and then counted; and each
//! machine that is watched, which sends records as a chip does.

mod monitor;
mod notes;
mod position;
mod search;
mod writer;

pub use detent_core::host::trace::{Effect, NONE, Phrase, Short, StateKind, Trigger, What};

pub use self::{
    monitor::{Monitor, Observation, table_key},
    notes::{Breakpoint, Census, Counted, GAME, Limits, List, Listed, Note, Order, Place},
    position::{Position, Timer, Wait, leaves},
    search::Search,
    writer::{Description, Writer},
};
pub use crate::{
    board::Board,
    described::{Described, DescribedRule, DescribedState},
    frames::{Frame, Piece, STUDIO, Splitter},
    source::{News, Received, Source},
};

/// The port on loopback where Studio listens, unless it is told another.
pub const PORT: u16 = 7436;
/// The size of the largest recording: 1 GiB.
pub const MAX_FILE_BYTES: u64 = 1 << 30;
