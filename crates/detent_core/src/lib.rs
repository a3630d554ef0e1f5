#![doc = include_str!("../README.md")]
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
        pub use detent_macros::{events, page, states, table};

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
        engine::{
            Backlog, Handover, HeldEvent, Next, Plan, Question, Resume, ResumeAt, Route, Step,
        },
        save::{Cure, Loaded, OnLoss, Rest, SavedCall, SavedCommand},
        table::Names,
        typed::{FromFn, Growth, Objects, OwnedFunction, SharedState, Spilled},
    };
}
