//! The part that every machine shares. It knows rows, not types, and so is compiled once.

mod chart;
mod cursor;
mod drive;
mod layout;
mod memory;
pub mod ops;
mod run;
mod runner;
#[cfg(feature = "alloc")]
mod sweep;
mod transition;

pub(crate) use chart::settle_chart;
pub use cursor::{Core, Cursor, NONE};
pub use drive::{Calls, Op, Parts, Watch, drive};
pub use layout::Layout;
pub use memory::Memory;
pub(crate) use run::Host;
pub use run::{Change, Goal, Hook, Note, Probe, Run};
#[cfg(feature = "alloc")]
pub use sweep::{Agenda, Sweep, sweep};
pub(crate) use transition::{Settle, settle_flat};
