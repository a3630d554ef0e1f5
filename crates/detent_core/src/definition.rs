//! A table as it was written: by name, and not yet checked.
//!
//! `table!`, the builder and chart files all come down to a [`Definition`]. It is a flat list of
//! [`Item`]s, so that const code can read it without allocating.

mod check;
mod fault;
mod item;
mod rule;
mod tree;

pub use fault::{Fault, Faults, TableErrorKind, fail};
pub use item::{
    Condition, Definition, History, Hold, Hook, Item, Length, RuleItem, RuleKind, Target, Timer,
    Unit, Weight, Window,
};
pub(crate) use rule::RuleParts;
pub use tree::NONE;
pub(crate) use tree::Tree;
