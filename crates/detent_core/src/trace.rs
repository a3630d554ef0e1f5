//! Keeping and printing what a machine tells of itself.

mod hook;
#[cfg(feature = "trace")]
mod live;
#[cfg(all(feature = "trace", feature = "alloc"))]
mod reader;
mod record;
mod recorder;
#[cfg(feature = "trace")]
mod wire;
mod words;

pub use hook::RecordHook;
#[cfg(feature = "trace")]
pub use live::{LiveTrace, TraceSink};
#[cfg(all(feature = "trace", feature = "alloc"))]
pub use reader::{TraceLine, TraceReader};
pub use record::{Record, Recording};
pub use recorder::{Recorder, Ring, Slot};
