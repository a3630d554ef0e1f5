#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod board;
mod described;
mod frames;
#[cfg(feature = "port")]
mod port;
mod reader;
mod run;
mod source;
#[doc(hidden)]
pub mod studio;

pub use board::Need;
#[cfg(feature = "port")]
pub use port::Port;
pub use reader::{TraceLine, TraceReader};
