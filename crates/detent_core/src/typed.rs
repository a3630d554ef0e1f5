//! Where a machine type's own functions and data meet the engine: its [`Table`], the [`Ctx`] that
//! its functions get, and the one way in which every owner makes a call.

mod borrowed;
#[cfg(feature = "alloc")]
mod builder;
mod command;
mod ctx;
pub(crate) mod flat;
mod fsm;
mod function;
mod lines;
mod macros;
mod mailbox;
mod memory;
#[cfg(feature = "alloc")]
mod objects;
#[cfg(feature = "alloc")]
mod rule_builder;
mod runner;
mod table;

#[cfg(feature = "alloc")]
pub use self::{
    builder::{StateDef, StaticState, TableBuilder, TableError},
    rule_builder::{GuardDef, RuleDef, TimeDef},
};
pub use borrowed::{Borrowed, LocalData, Owner};
pub use command::Command;
pub(crate) use ctx::Scope;
pub use ctx::{Answer, Call, Ctx, Reply};
pub use fsm::{Access, Callback, Delay, Fsm, Guard, Me, Plain};
pub use function::Function;
pub use lines::{Arrays, Line, Lines, Part};
pub(crate) use mailbox::AnyMailbox;
pub use mailbox::{Mailbox, Port, Posted};
pub(crate) use memory::Reach;
#[cfg(feature = "alloc")]
pub(crate) use memory::Stored;
#[cfg(feature = "alloc")]
pub use objects::{AnyState, FromFn, Keeps, NamedState, Objects, SharedState};
pub use runner::Data;
#[cfg(feature = "alloc")]
pub(crate) use runner::Parts;
pub(crate) use runner::{Functions, Runner, Standalone};
pub(crate) use table::Core;
pub use table::Table;
