//! A machine's chart as read-only data, for inspectors and diagrams.

mod rule;
mod state;

pub use rule::RuleInfo;
pub(crate) use rule::{Destination, clock_condition};
pub use state::StateInfo;
