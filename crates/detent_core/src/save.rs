//! Two forms of a machine's whole state: by row for speed, and by name to last.

#[cfg(feature = "alloc")]
mod by_name;
mod snapshot;

#[cfg(feature = "alloc")]
pub use by_name::{Missing, Save};
pub use snapshot::Snapshot;
