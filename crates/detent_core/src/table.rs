//! Tables: from what the user writes, through the checks, to what the engine reads.

#[cfg(feature = "alloc")]
mod builder;
mod check;
mod macros;
mod outline;
mod shape;
mod ticks;
mod tree;

use core::fmt;

#[cfg(feature = "alloc")]
pub use builder::{RuleDef, StateDef, StaticState, TableBuilder, TableError};
#[cfg(feature = "alloc")]
pub use check::{Fault, TableErrorKind};
pub use outline::{Action, After, History, Outline, RuleSpec, StateSpec};
pub use shape::{Node, Rule, Shape};
use ticks::Ticks;
pub use tree::{Arrays, Branch, Flattened, RuleLine, StateLine, Tree};

use crate::{
    Callback, Ctx, Delay, Fsm, Guard, Me,
    engine::{Calls, Hook, Layout, Probe},
};

/// The states of a machine, with their callbacks and rules. Machines point at it and never copy it.
///
/// Write one with [`table!`](crate::table), which checks it at compile time and puts it in
/// read-only memory.
#[repr(C)]
pub struct Table<M: Fsm> {
    shape: Shape,
    /// Three for each row, in the order of [`Hook`].
    callbacks: &'static [Option<Callback<M>>],
    /// One for each rule.
    pub(crate) probes: &'static [Probes<M>],
    /// What asks the `probes`. It is reached through the table, so that flat firmware does not link it.
    ask: Ask<M>,
    pub(crate) ticks: Ticks<M>,
}

type Ask<M> = fn(&Ctx<'_, '_, '_, '_, M>, Probe, &&mut Me<'_, '_, M>, &Table<M>) -> u32;

/// The functions that a rule asks.
pub(crate) struct Probes<M: Fsm> {
    pub(crate) guard: Option<Guard<M>>,
    pub(crate) delay: Option<Delay<M>>,
}

impl<M: Fsm> Probes<M> {
    const NONE: Self = Self { guard: None, delay: None };
}

impl<M: Fsm> Clone for Probes<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Fsm> Copy for Probes<M> {}

impl<M: Fsm> Table<M> {
    /// The name that saves refer to: that of the `static`, unless the table gives another.
    pub const fn name(&self) -> &'static str {
        self.shape.name
    }

    #[doc(hidden)]
    #[inline]
    pub const fn shape(&self) -> &Shape {
        &self.shape
    }

    #[doc(hidden)]
    #[inline]
    pub fn layout(&'static self) -> Layout<'static> {
        Layout::of(&self.shape)
    }

    #[inline]
    pub(crate) fn callback(&self, hook: Hook, row: u8) -> Option<Callback<M>> {
        *self.callbacks.get(usize::from(row) * 3 + hook as usize)?
    }
}

/// The [`Table::ask`] of a table with this shape.
const fn ask<M: Fsm>(shape: &Shape) -> Ask<M> {
    if shape.is_plain() {
        |_, _, _, _| 0
    } else {
        |ctx, probe, me, table| probe.ask(&table, me, ctx)
    }
}

impl<M: Fsm> Calls<M> for &Table<M> {
    #[inline]
    fn call(
        &mut self,
        hook: Hook,
        row: u8,
        me: &mut Me<'_, '_, M>,
        ctx: &mut Ctx<'_, '_, '_, '_, M>,
    ) {
        if let Some(callback) = self.callback(hook, row) {
            callback(me, ctx);
        }
    }

    #[inline]
    fn guard(&self, rule: u16, me: &Me<'_, '_, M>, ctx: &Ctx<'_, '_, '_, '_, M>) -> bool {
        let guard = self.probes.get(usize::from(rule)).and_then(|probes| probes.guard);
        guard.is_none_or(|guard| guard(me, ctx))
    }

    #[inline]
    fn delay(&self, rule: u16, me: &Me<'_, '_, M>, ctx: &Ctx<'_, '_, '_, '_, M>) -> u32 {
        let delay = self.probes.get(usize::from(rule)).and_then(|probes| probes.delay);
        delay.map_or(0, |delay| delay(me, ctx))
    }

    #[inline]
    fn probe(&self, probe: Probe, me: &&mut Me<'_, '_, M>, ctx: &Ctx<'_, '_, '_, '_, M>) -> u32 {
        (self.ask)(ctx, probe, me, self)
    }
}

impl<M: Fsm> fmt::Debug for Table<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table<{}> {:?} ", M::TYPE_NAME, self.name())?;
        f.debug_list().entries(self.shape.nodes.iter().map(|node| node.name)).finish()
    }
}
