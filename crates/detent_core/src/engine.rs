//! Runs a chart. It knows rows and not types, and reaches a table's functions through a [`Host`].
//!
//! [`Instance`] is one machine during one call. `instance.rs` has the loop that runs the call to
//! completion, `select.rs` finds the rule that fires, `take.rs` plans its move, `transition.rs`
//! carries that out, and `update.rs` lets time pass. Each optional part of the language has a file
//! of its own, which the rest reaches only through [`Extensions`], so that a program links what its
//! tables use.

mod catch_up;
mod choice;
mod cursor;
mod decision;
mod done;
mod due;
mod extensions;
mod failure;
mod held_queue;
mod hold;
mod host;
mod instance;
mod lasting;
mod moves;
#[cfg(feature = "alloc")]
mod plan;
mod position;
pub mod random;
mod regions;
mod request;
#[cfg(feature = "alloc")]
mod route;
mod select;
mod slots;
mod take;
mod timers;
mod trace;
mod transition;
mod update;
mod view;

pub use self::held_queue::HeldEvent;
pub use self::{
    catch_up::Backlog,
    cursor::Cursor,
    decision::Decision,
    extensions::Program,
    host::{HeldOp, Host},
    instance::{Counts, Instance, Op, Outcome},
    moves::{Change, Move, Stage},
    position::Position,
    request::Pending,
    slots::Slots,
    trace::{Subject, Trace, Tracer},
    view::View,
};
pub(crate) use self::{
    extensions::Perform,
    failure::Failure,
    held_queue::HeldQueue,
    host::{DynHost, Full},
};
#[cfg(feature = "alloc")]
pub use self::{
    plan::{Handover, Next, Plan, Question, Step},
    route::Route,
    update::{Resume, ResumeAt},
};
