//! What firmware needs of a machine, seen through the public API. `--workspace` or `--all-features` runs all of it.

mod calls;
#[cfg(feature = "checkpoint")]
mod checkpoints;
#[cfg(feature = "embassy")]
mod embassy;
mod executor;
mod owners;
mod running;
#[cfg(feature = "checkpoint")]
mod support;
mod timing;
