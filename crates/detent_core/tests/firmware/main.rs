//! What firmware needs of a machine, seen through the public API. `--all-features` runs all of it.

mod calls;
#[cfg(feature = "checkpoint")]
mod checkpoints;
mod owners;
#[cfg(feature = "checkpoint")]
mod support;
mod timing;
