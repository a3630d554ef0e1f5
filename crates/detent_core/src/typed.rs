//! Where a machine type's own functions and data meet the engine: its [`Table`], the [`Ctx`] that
//! its functions get, and the one way in which every owner makes a call.

mod borrowed;
#[cfg(feature = "alloc")]
mod builder;
mod command;
mod ctx;
mod fallible;
pub(crate) mod flat;
mod fsm;
mod function;
mod lines;
mod link;
mod macros;
mod mailbox;
#[cfg(feature = "alloc")]
mod objects;
#[cfg(feature = "alloc")]
mod rule_builder;
mod runner;
mod table;

pub use self::{
    borrowed::{Borrowed, LocalData, Owner},
    command::Command,
    ctx::{Answer, Ctx},
    fallible::{Fallible, ask_bound, call, call_bound},
    fsm::{Access, Callback, Delay, Fsm, Guard, Me, Plain},
    function::Function,
    lines::{Arrays, Line, Lines, Part},
    link::{MachineCtx, Reply},
    mailbox::{Mailbox, Outbox, Posted},
    runner::{Data, Functions, Standalone},
    table::Table,
};
#[cfg(feature = "alloc")]
pub use self::{
    builder::{HoldDef, StateDef, StaticState, TableBuilder, TableError},
    function::OwnedFunction,
    mailbox::{Growth, Spilled},
    objects::{AnyState, FromFn, Keeps, NamedState, ObjectList, Objects, SharedState},
    rule_builder::{GuardDef, RuleDef, TimeDef},
};
pub(crate) use self::{link::Scope, mailbox::AnyMailbox, runner::Runner, table::Core};
