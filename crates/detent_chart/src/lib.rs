//! Chart files: tables written in RON or JSON, and read at run time.
//!
//! A file refers by name to the functions in a [`Registry`], and to the variants of the machine
//! type's states and events. What comes out is an ordinary [`Table`](detent_core::Table).
//!
//! ```
//! use detent_chart::Registry;
//! use detent_core::prelude::*;
//!
//! states! { enum Door { Closed, Open } }
//! events! { enum Input { Knock } }
//! impl Fsm for Door {
//!     type Data = Plain<u32>;
//!     type Event = Input;
//! }
//!
//! let text = r#"(states: [
//!     (name: "Closed", rules: [(on: "Knock", to: "Open")]),
//!     (name: "Open", enter: "count", rules: [(after: 3000, to: "Closed")]),
//! ])"#;
//! let registry = Registry::<Door>::new().callback("count", |visitors, _| *visitors += 1);
//! let mut door = Machine::new(registry.load("door.fsm.ron", text.as_bytes())?.leak());
//!
//! let mut visitors = 0;
//! door.start(&mut visitors)?;
//! door.send(&mut visitors, Input::Knock);
//! assert_eq!((door.current(), visitors), (Some(Door::Open), 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![forbid(unsafe_code)]

mod arguments;
mod calls;
mod chart;
mod checked;
mod claims;
mod diagnostics;
mod events;
mod fields;
mod files;
mod guards;
mod include;
mod keys;
mod limits;
mod lower;
mod manifest;
mod names;
mod place;
mod proof;
mod read;
mod registry;
mod run;
mod rust;
mod schema;
mod script;
mod structure;
mod syntax;
mod times;
#[doc(hidden)]
pub mod tools;

pub use arguments::{Argument, Arguments, Word};
pub use checked::{Checked, check};
pub use diagnostics::{Diagnostic, Diagnostics, Severity};
pub use files::Files;
pub use limits::MAX_BYTES;
pub use manifest::{Manifest, ManifestError};
#[doc(hidden)]
pub use proof::Watch;
pub use proof::{Claims, Coverage, Finding, Findings, Progress};
pub use registry::{Loaded, Registry};
pub use run::{Answer, Call, Run, Step};
pub use rust::{BuildError, RustTable};
pub use schema::schema;
