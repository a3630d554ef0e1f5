#![doc = include_str!("../README.md")]
#![forbid(unsafe_code)]

mod described;
mod frames;
mod reader;
mod source;
#[doc(hidden)]
pub mod studio;

pub use reader::{TraceLine, TraceReader};
