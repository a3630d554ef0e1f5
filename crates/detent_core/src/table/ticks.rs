//! The short cut by which a lone [`Machine`](crate::Machine) updates a flat table.

use super::Shape;
use crate::{Callback, Fsm, ctx::Late};

/// By row, what to call on update. The length is a constant, and no entry is empty, which saves
/// two loads and two branches. A build that is optimised for size does without it.
pub(crate) struct Ticks<M: Fsm> {
    #[cfg(not(optimize_for_size))]
    entries: M::PerState<Callback<M>>,
    #[cfg(optimize_for_size)]
    entries: [Callback<M>; 0],
}

impl<M: Fsm> Ticks<M> {
    /// The entry for a row with this `update` callback. That of a chart leaves an empty [`Late`],
    /// which sends the update to the engine.
    pub(super) const fn entry(shape: &Shape, update: Option<Callback<M>>) -> Callback<M> {
        match update {
            _ if !shape.is_plain() => |_, ctx| ctx.late = Some(Late::default()),
            Some(update) => update,
            None => |_, _| {},
        }
    }

    pub(super) const fn new(entries: M::PerState<Callback<M>>) -> Self {
        #[cfg(optimize_for_size)]
        let entries = {
            // `const` code may not drop a value of an unknown type. This one is only pointers.
            core::mem::forget(entries);
            []
        };
        Self { entries }
    }

    #[inline(always)]
    pub(crate) fn get(&self, row: usize) -> Option<Callback<M>> {
        self.entries.as_ref().get(row).copied()
    }
}
