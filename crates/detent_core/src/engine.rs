//! Runs a chart. It knows rows and not types, and reaches a table's functions through a [`Host`].
//!
//! [`Instance`] is one machine during one call. `instance.rs` has the loop that runs the call to
//! completion, `select.rs` finds the rule that fires, `transition.rs` carries it out, and
//! `update.rs` lets time pass. Each optional part of the language has a file of its own, which the
//! rest reaches only through [`Extensions`], so that a program links what its tables use.

mod choice;
mod cursor;
mod done;
mod due;
mod extensions;
mod hold;
mod host;
mod instance;
#[cfg(feature = "alloc")]
mod label;
#[cfg(feature = "alloc")]
mod plan;
mod position;
pub mod random;
mod regions;
mod request;
mod select;
mod slots;
mod timers;
mod trace;
mod transition;
mod update;
mod view;

pub use cursor::Cursor;
pub use extensions::Program;
#[cfg(any(feature = "alloc", feature = "checkpoint"))]
pub(crate) use hold::HeldEvent;
pub(crate) use hold::HeldQueue;
pub(crate) use host::{Basic, Engine, Full, HeldOp, Host, Shared};
pub use instance::Outcome;
pub(crate) use instance::{Instance, Op};
#[cfg(feature = "alloc")]
pub use label::StateLabel;
#[cfg(feature = "alloc")]
pub use plan::{Handover, Next, Plan, Step, Work};
pub use position::Position;
pub(crate) use request::Pending;
pub use slots::Slots;
pub use trace::{Change, Subject, Trace, Tracer};
#[cfg(feature = "alloc")]
pub use update::Place;
#[cfg(feature = "alloc")]
pub use update::Resume;
pub(crate) use update::add_to_clocks;
pub use view::View;
