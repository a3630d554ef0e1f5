//! The two stored forms of a machine: an exact copy by row, and a save by name, of which a checkpoint
//! is the encoding for a chip.

#[cfg(feature = "alloc")]
mod by_name;
#[cfg(feature = "checkpoint")]
mod checkpoint;
#[cfg(any(feature = "alloc", feature = "checkpoint"))]
mod counters;
#[cfg(feature = "alloc")]
mod data;
mod draft;
#[cfg(any(feature = "alloc", feature = "checkpoint"))]
mod load;
#[cfg(any(feature = "alloc", feature = "checkpoint"))]
mod load_counters;
#[cfg(feature = "alloc")]
mod load_save;
mod migrations;
#[cfg(any(feature = "alloc", feature = "checkpoint"))]
mod saved;
mod snapshot;

#[cfg(feature = "checkpoint")]
pub use self::checkpoint::Checkpoint;
#[cfg(feature = "checkpoint")]
pub(crate) use self::checkpoint::Parts;
#[cfg(feature = "serde")]
pub use self::migrations::SaveWithEvents;
#[cfg(feature = "alloc")]
pub use self::{
    by_name::{Save, SavedCall, SavedCommand, SavedEvent},
    data::{AnyFields, Fields, SavedData},
    load::{Cure, OnLoss},
    snapshot::Rest,
};
pub use self::{
    draft::{Birth, Draft},
    snapshot::Snapshot,
};
