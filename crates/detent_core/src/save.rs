//! The forms of a machine's whole state: by row for speed, and by name to last.

#[cfg(feature = "alloc")]
mod by_name;
#[cfg(feature = "checkpoint")]
mod checkpoint;
mod draft;
#[cfg(any(feature = "alloc", feature = "checkpoint"))]
mod load;
#[cfg(feature = "alloc")]
mod load_save;
#[cfg(any(feature = "alloc", feature = "checkpoint"))]
mod saved;
mod snapshot;
#[cfg(feature = "serde")]
mod with_serde;

#[cfg(feature = "alloc")]
pub use self::{
    by_name::{Save, SaveWithEvents},
    load::Missing,
};
#[cfg(feature = "checkpoint")]
pub use checkpoint::Checkpoint;
pub use draft::Draft;
pub use snapshot::Snapshot;
