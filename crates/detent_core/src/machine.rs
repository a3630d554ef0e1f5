//! The owners of a machine's state. Each lends it to the engine for one call at a time.

mod inline;
#[cfg(feature = "alloc")]
mod named;
mod options;
#[cfg(feature = "alloc")]
mod resident;
mod stored;
mod traced;

pub use inline::Machine;
#[cfg(feature = "alloc")]
pub use named::{Cloneable, NamedMachine};
pub use options::{MaybeMemory, MaybeQueue, MaybeRecorder, Memory, Queue};
#[cfg(feature = "alloc")]
pub use resident::{Listener, Resident, Tenant, is_group};
pub(crate) use traced::Watched;
