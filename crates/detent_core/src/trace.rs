//! Keeping and printing what a machine tells of itself.

#[cfg(feature = "trace")]
pub mod description;
mod hook;
#[cfg(feature = "trace")]
mod live;
#[cfg(all(feature = "trace", feature = "alloc"))]
#[allow(missing_docs, reason = "only `host` exports it")]
pub mod messages;
#[cfg(all(feature = "trace", feature = "alloc"))]
pub mod phrases;
mod record;
mod recorder;
#[cfg(feature = "trace")]
mod refusals;
#[cfg(feature = "trace")]
#[allow(missing_docs, reason = "only `host` exports it")]
pub mod wire;
mod words;

#[cfg(feature = "trace")]
pub use self::{
    live::{LiveTrace, REPEAT_MS, TRACE_REQUEST, TraceSink},
    recorder::{Entry, Short},
    refusals::COUNT_MS,
    words::{Phrase, Words, describe, write_line},
};
pub use hook::RecordHook;
pub use record::{Record, Recording};
#[cfg(any(feature = "alloc", feature = "trace"))]
pub use recorder::What;
pub use recorder::{Recorder, Ring, Slot};
