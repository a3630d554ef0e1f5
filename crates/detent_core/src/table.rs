//! From a definition to a [`Chart`]: rows in place of names, and a place in memory for all that a
//! machine has to remember. Nothing here has types or runs.

mod arrays;
mod chart;
mod compile;
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
mod components;
mod layout;
#[cfg(feature = "alloc")]
mod names;
mod rule;
mod sizes;
mod state;

pub use arrays::{Array, Texts};
pub use chart::{Chart, Uses};
pub use compile::Compiled;
#[cfg(feature = "alloc")]
pub use compile::owned_chart;
pub(crate) use compile::{Buffers, compile};
#[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
pub use components::StateComponent;
pub use layout::MemoryLayout;
#[cfg(feature = "alloc")]
pub use names::Names;
#[cfg(feature = "alloc")]
pub(crate) use names::Shared;
pub use rule::{Clause, Effect, Lasting, NO_INDEX, Rule, Span, Test, TimerSlots, Trigger};
pub use sizes::{Sizes, check};
pub use state::{Details, FormerName, Label, NO_SLOT, Node, StateKind, Tag};
