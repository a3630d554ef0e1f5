//! State machines and statecharts as constant tables, for microcontrollers and any other Rust program.
//! The crate is `no_std`, and needs no allocator. `bevy_detent` runs the same tables on Bevy entities.
//!
//! A *machine type* is an enum of states that implements [`Fsm`]. Its [`Table`] lists each state's
//! *callbacks* (`enter`, `update` and `exit`) and *rules*, which say when to leave: `on` an event,
//! `when` a guard passes, or `after` a time. A [`Machine`] is one place in a table. It has no clock
//! and owns no data: you give it the time that has passed, and lend it the data for each call.
//!
//! ```
//! use detent_core::prelude::*;
//!
//! struct Lamp { is_lit: bool }
//!
//! states! { enum Stairs { Dark, Lit } }
//! events! { enum Input { Press } }
//!
//! impl Fsm for Stairs {
//!     type Data = Plain<Lamp>; // what callbacks and guards get first
//!     type Event = Input;
//! }
//!
//! table! {
//!     static STAIRS: Table<Stairs> {
//!         Dark { enter |lamp, _| lamp.is_lit = false; on Press => Lit; }
//!         Lit { enter |lamp, _| lamp.is_lit = true; after 1 min => Dark; }
//!     }
//! }
//!
//! let mut lamp = Lamp { is_lit: false };
//! let mut machine = machine!(STAIRS);
//! machine.start(&mut lamp).unwrap();
//! machine.send(&mut lamp, Input::Press);
//! assert!(lamp.is_lit);
//!
//! // The chip may sleep for this long.
//! assert_eq!(machine.due_in_ms(&mut lamp), Some(60_000));
//! machine.update(&mut lamp, 60_000);
//! assert!(!lamp.is_lit);
//! ```
//!
//! # Where to look
//!
//! | To | See | Feature |
//! |---|---|---|
//! | Write a table | [`states!`], [`events!`], [`table!`] and [`Ctx`] | |
//! | Run it, and ask where it is | [`machine!`], [`Machine`] and [`Status`] | |
//! | Lend it pins, or other data with a lifetime | [`Borrowed`] | |
//! | Take the time from a hardware counter | [`TickClock`] | |
//! | Run it as a future | [`run`] | None, or `embassy` |
//! | See what it did | [`Recording`], `LiveTrace` | None, `trace` |
//! | Resume after a power cut or an update | `Checkpoint` | `checkpoint` |
//! | Save it, or build a table at run time | `Save`, `Table::builder` | `alloc`, `serde` |
//! | Have states that are objects | `NamedMachine` | `alloc` |
//!
//! The guide and the reference are the book in the `docs` folder of `bevy_detent`. Begin with
//! `docs/firmware/main-loop.md`.

#![no_std]
#![forbid(unsafe_code)]

#[cfg(feature = "alloc")]
extern crate alloc;

// Each group imports only from those above it.

mod cause;
mod codec;
mod error;
mod events;
pub mod limits;
#[cfg(feature = "alloc")]
mod nearest;
mod pace;
#[cfg(feature = "alloc")]
mod paths;
mod states;
mod text;
mod ticks;

mod definition;

#[allow(missing_docs, reason = "only `host` exports it")]
mod table;

#[allow(missing_docs, reason = "only `host` exports it")]
mod engine;

mod info;
mod save;

mod trace;

#[cfg(feature = "alloc")]
mod diagram;

mod status;

mod typed;

mod visits;

mod machine;

pub mod run;

pub use cause::Cause;
pub use definition::History;
#[cfg(feature = "alloc")]
pub use definition::TableErrorKind;
#[cfg(feature = "alloc")]
pub use diagram::Diagram;
pub use error::{Error, ErrorKind};
pub use events::Events;
pub use info::{RuleInfo, StateInfo};
#[cfg(feature = "alloc")]
pub use machine::{Cloneable, NamedMachine};
pub use machine::{Machine, MaybeMemory, MaybeQueue, MaybeRecorder, Memory, Queue};
#[cfg(feature = "checkpoint")]
pub use save::Checkpoint;
#[cfg(feature = "serde")]
pub use save::SaveWithEvents;
pub use save::Snapshot;
#[cfg(feature = "alloc")]
pub use save::{Fields, Save, SavedData, SavedEvent};
pub use states::{AsState, States};
pub use status::Status;
pub use ticks::TickClock;
#[cfg(feature = "trace")]
pub use trace::{LiveTrace, TRACE_REQUEST, TraceSink};
pub use trace::{Record, RecordHook, Recorder, Recording};
pub use typed::{
    Access, Answer, Borrowed, Callback, Ctx, Delay, Fallible, Fsm, Guard, LocalData, Me, Owner,
    Part, Plain, Table,
};
#[cfg(feature = "alloc")]
pub use typed::{
    GuardDef, HoldDef, NamedState, RuleDef, StateDef, StaticState, TableBuilder, TableError,
    TimeDef,
};
pub use visits::{Visit, Visits};

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

/// What a program that writes and runs machines needs.
pub mod prelude {
    pub use crate::{
        Cause, Ctx, Fsm, Machine, Me, Plain, Status, Table, events, machine, states, table,
    };
    #[cfg(feature = "alloc")]
    pub use crate::{Fields, NamedMachine, NamedState};
}

/// What Detent's other crates build on. It may change in any release.
#[doc(hidden)]
pub mod host {
    /// What the macros' output names.
    pub mod macros {
        pub use detent_macros::{events, states, table};

        pub use crate::{
            codec::{Codec, Probe, WithSerde, WithoutSerde},
            definition::{
                Condition, Hold, Hook, Item, Length, RuleItem, RuleKind, Target, Timer, Unit,
                Weight, Window, fail,
            },
            table::{Compiled, Sizes},
            typed::{Arrays, Function, Line, Lines, ask_bound, call, call_bound},
        };
    }

    /// What `detent_chart` checks and compiles a file with.
    #[cfg(feature = "alloc")]
    pub mod chart {
        pub use crate::{
            definition::{
                Condition, Definition, Fault, Faults, Hold, Hook, Item, Length, NONE, RuleItem,
                RuleKind, Target, Timer, Unit, Weight, Window,
            },
            nearest::{edits, is_near, nearest},
            paths::{SEPARATORS, split_source},
            table::{check, owned_chart},
        };
    }

    /// What `detent_chart` searches a chart's behaviours with.
    #[cfg(feature = "alloc")]
    pub mod search {
        pub use crate::{
            engine::{Decision, HeldOp, Host, Instance, Program, Slots},
            table::{
                Effect, Lasting, NO_INDEX, NO_SLOT, Rule, StateKind, Test, TimerSlots, Trigger,
            },
            trace::What,
        };
    }

    /// What `detent_trace` reads and extends a live trace with.
    #[cfg(feature = "trace")]
    pub mod trace {
        #[cfg(feature = "alloc")]
        pub use crate::trace::{messages, phrases};
        pub use crate::{
            definition::{Length, NONE, Unit},
            engine::{Position, Slots, random},
            table::{Effect, StateKind, Test, TimerSlots, Trigger},
            trace::{
                COUNT_MS, Entry, Phrase, REPEAT_MS, Short, What, Words, describe, description,
                wire, write_line,
            },
        };
    }

    #[cfg(feature = "alloc")]
    pub use crate::paths::{is_chart_path, normalize_path};
    #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
    pub use crate::table::StateComponent;
    pub use crate::{
        definition::NONE,
        engine::{
            Change, Counts, Cursor, Move, Op, Outcome, Pending, Position, Stage, Trace, Tracer,
            View, random,
        },
        machine::MachineMut,
        pace::{Lapse, Pace},
        save::{Birth, Draft},
        states::Key,
        table::Chart,
        text::{Fnv, OneLine},
        trace::{Ring, Slot},
        typed::{
            Command, Data, Function, Functions, MachineCtx, Mailbox, Outbox, Posted, Reply,
            Standalone,
        },
    };
    #[cfg(feature = "alloc")]
    pub use crate::{
        engine::{Backlog, Handover, Next, Plan, Question, Resume, ResumeAt, Route, Step},
        save::{Cure, OnLoss, Rest, SavedCall, SavedCommand},
        table::Names,
        typed::{FromFn, Growth, Objects, OwnedFunction, SharedState, Spilled},
    };
}
