//! Keeping and printing what a machine tells of itself.

mod hook;
#[cfg(feature = "trace")]
mod live;
#[cfg(feature = "trace")]
pub mod messages;
mod record;
mod recorder;
#[cfg(feature = "trace")]
#[allow(missing_docs, reason = "only `host` exports it")]
pub mod wire;
mod words;

#[cfg(feature = "trace")]
pub use self::{
    live::{COUNT_MS, LiveTrace, TraceSink},
    recorder::{Entry, Short},
    words::{Phrase, Words, describe, write_line},
};
pub use hook::RecordHook;
pub use record::{Record, Recording};
#[cfg(any(feature = "alloc", feature = "trace"))]
pub use recorder::What;
pub use recorder::{Recorder, Ring, Slot};
