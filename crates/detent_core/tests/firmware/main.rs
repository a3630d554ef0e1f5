//! What firmware needs of a machine, seen through the public API. `--workspace` or `--all-features` runs all of it.

mod calls;
#[cfg(feature = "checkpoint")]
mod checkpoints;
#[cfg(feature = "embassy")]
mod embassy;
mod executor;
#[cfg(feature = "file")]
mod generated;
#[cfg(all(feature = "trace", feature = "alloc"))]
mod live_trace;
mod owners;
mod running;
#[cfg(any(feature = "checkpoint", all(feature = "trace", feature = "alloc")))]
mod support;
mod timing;
