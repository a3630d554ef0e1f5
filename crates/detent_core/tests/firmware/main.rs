//! What firmware needs of a machine, seen through the public API. `--all-features` runs all of it.

mod calls;
mod owners;
mod timing;
