//! The readers of old versions. What users have stored must open in every later release, so none of
//! this is ever deleted. `tests/golden` has a sample of each. Version 1 of a checkpoint only lacks some
//! fields, so it shares the reader of the newest.

#[cfg(feature = "serde")]
mod save;
pub(super) mod snapshot;

#[cfg(feature = "serde")]
pub use save::SaveWithEvents;
