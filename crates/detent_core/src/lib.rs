#![doc = include_str!("../README.md")]
#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;
#[cfg(feature = "file")]
extern crate std;

mod cause;
mod ctx;
#[cfg(feature = "alloc")]
mod diagram;
mod engine;
mod error;
mod events;
#[cfg(feature = "file")]
pub mod file;
mod fsm;
mod info;
mod machine;
#[cfg(feature = "alloc")]
mod named;
#[cfg(feature = "alloc")]
mod nearest;
mod pace;
mod recorder;
mod save;
mod states;
mod status;
mod table;
mod ticks;

pub use cause::Cause;
pub use ctx::{Answer, Ctx};
#[cfg(feature = "alloc")]
pub use diagram::Diagram;
pub use engine::Memory;
pub use error::{Error, ErrorKind};
pub use events::Events;
pub use fsm::{Access, Callback, Delay, Fsm, Guard, Me, Plain};
pub use info::{RuleInfo, StateInfo};
pub use machine::Machine;
#[cfg(feature = "alloc")]
pub use named::{NamedMachine, NamedState};
pub use recorder::{Record, Recorder, Recording};
#[cfg(feature = "alloc")]
pub use save::Save;
pub use save::Snapshot;
pub use states::{AsState, States};
pub use status::Status;
pub use table::{History, Table};
#[cfg(feature = "alloc")]
pub use table::{RuleDef, StateDef, StaticState, TableBuilder, TableError, TableErrorKind};
pub use ticks::TickClock;

/// What a program that writes and runs machines needs.
pub mod prelude {
    pub use crate::{Cause, Ctx, Fsm, Machine, Me, Plain, Status, Table, events, states, table};
    #[cfg(feature = "alloc")]
    pub use crate::{NamedMachine, NamedState};
}

/// The fixed limits of a machine. Past one, the answer is an error.
pub mod limits {
    /// States in one table or named machine. Ids run from 0 to 254.
    pub const STATES: usize = 255;
    /// Levels of nesting, the top level and the leaf included.
    pub const DEPTH: usize = 8;
    /// States with history in one table.
    pub const HISTORY_STATES: usize = 32;
    /// Declared transitions in one table.
    pub const RULES: usize = 4096;
    /// The deepest stack that a table may declare, and the depth of a named machine's.
    pub const STACK: usize = 8;
    /// Transitions in one call.
    pub const CHAIN: usize = 8;
    /// Events that callbacks may leave waiting in one call.
    pub const EVENTS_WAITING: usize = 8;
}

/// What the macros, `bevy_detent` and `detent_cli` build on. It may change in any release.
#[doc(hidden)]
pub mod host {
    #[cfg(feature = "alloc")]
    pub use crate::engine::{Agenda, Sweep, sweep};
    pub use crate::engine::{
        Calls, Change, Core, Cursor, Goal, Hook, Layout, NONE, Note, Op, Parts, Probe, Run, Watch,
        drive, ops,
    };
    pub use crate::events::{Mailbox, Queue};
    #[cfg(feature = "alloc")]
    pub use crate::named::{FromFn, Names, Objects, SharedName};
    #[cfg(feature = "alloc")]
    pub use crate::nearest::nearest;
    pub use crate::pace::Pace;
    pub use crate::recorder::{Ring, Slot};
    #[cfg(feature = "alloc")]
    pub use crate::save::Missing;
    pub use crate::states::Key;
    pub use crate::status::View;
    #[cfg(feature = "alloc")]
    pub use crate::table::Fault;
    pub use crate::table::{
        Action, After, Arrays, Branch, Flattened, Node, Outline, Rule, RuleLine, RuleSpec, Shape,
        StateLine, StateSpec, Tree,
    };
}
