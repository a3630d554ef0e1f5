//! A machine's chart as read-only data, for inspectors and diagrams.

mod rule;
mod state;

pub(crate) use rule::Destination;
pub use rule::RuleInfo;
pub use state::StateInfo;
