//! The checker: a search of all that a chart can do.
//!
//! It has no model of the rules. `stepper.rs` runs the engine on each configuration with the host of
//! `stand_in.rs`, once for each way in which guards, chance and clocks can answer. That gives the
//! edges of `graph.rs`, over which `search.rs` carries zones of clock values forwards and `escape.rs`
//! backwards. `witness.rs` turns what they find into runs, which `replay.rs` plays.

mod budget;
mod chain;
mod claims;
mod coverage;
mod escape;
mod findings;
mod formula;
mod graph;
mod inquiry;
mod judge;
mod model;
mod path;
mod replay;
mod search;
mod stand_in;
mod stepper;
mod timers;
mod warnings;
mod watch;
mod witness;
mod written;
mod zone;

pub use budget::Progress;
pub use claims::Claims;
pub use coverage::Coverage;
pub use findings::{Finding, Findings};
pub use replay::replay;
pub use watch::Watch;
pub(crate) use written::Written;
