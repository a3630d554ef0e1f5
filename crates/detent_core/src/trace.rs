//! Keeping and printing what a machine tells of itself.

#[cfg(all(feature = "trace", feature = "alloc"))]
mod described;
#[cfg(all(feature = "trace", feature = "alloc"))]
mod frames;
mod hook;
#[cfg(feature = "trace")]
mod live;
#[cfg(feature = "trace")]
mod messages;
#[cfg(all(feature = "trace", feature = "alloc"))]
mod reader;
mod record;
mod recorder;
#[cfg(all(feature = "trace", feature = "alloc"))]
mod source;
#[cfg(feature = "studio")]
pub mod studio;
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
