//! What firmware needs of a machine, seen through the public API. `--workspace` or `--all-features` runs all of it.

#[cfg(feature = "embassy")]
mod back_pressure;
#[cfg(feature = "embassy")]
mod bench;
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
#[cfg(feature = "embassy")]
mod time_and_results;
mod timing;
