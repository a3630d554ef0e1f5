//! Keeping and printing what a machine tells of itself.

mod record;
mod recorder;

pub use record::{Record, Recording};
pub use recorder::{Recorder, Ring, Slot};
