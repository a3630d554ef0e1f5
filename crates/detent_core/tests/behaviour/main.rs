//! What machines do, seen through the public API. `--all-features` runs all of it.

mod support;

#[cfg(feature = "alloc")]
mod builder;
mod chains;
mod deferred;
#[cfg(feature = "alloc")]
mod departures;
mod events;
mod footprint;
mod lifecycle;
#[cfg(feature = "alloc")]
mod named;
mod nesting;
mod polled_rules;
#[cfg(feature = "serde")]
mod random;
mod recorder;
#[cfg(feature = "serde")]
mod saves;
mod shortcut;
mod sleeping;
mod snapshots;
mod stack;
mod syntax;
mod updates;
