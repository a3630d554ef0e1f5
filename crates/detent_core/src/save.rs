//! Two forms of a machine's whole state: by row for speed, and by name to last.

#[cfg(feature = "alloc")]
mod by_name;
mod draft;
#[cfg(feature = "alloc")]
mod load;
mod snapshot;
#[cfg(feature = "serde")]
mod with_serde;

#[cfg(feature = "alloc")]
pub use self::{
    by_name::{Save, SaveWithEvents},
    load::Missing,
};
pub(crate) use draft::Draft;
pub use snapshot::Snapshot;
