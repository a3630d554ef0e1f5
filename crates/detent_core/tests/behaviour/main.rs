//! What machines do, seen through the public API. `--all-features` runs all of it.

mod support;

mod actions;
#[cfg(feature = "alloc")]
mod builder;
mod chains;
mod choices;
mod deferred;
#[cfg(feature = "alloc")]
mod departures;
mod events;
mod finals;
mod footprint;
mod held;
#[cfg(feature = "serde")]
mod hosted;
mod lifecycle;
#[cfg(feature = "alloc")]
mod named;
mod nesting;
mod parallel;
mod parts;
mod polled_rules;
#[cfg(feature = "serde")]
mod random;
mod recorder;
#[cfg(feature = "serde")]
mod saves;
mod scores;
mod shortcut;
mod sleeping;
mod snapshots;
mod stack;
mod syntax;
mod timers;
mod updates;
