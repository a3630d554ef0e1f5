use core::cell::Cell;

use crate::{
    engine::NONE,
    limits::{DEPTH, HISTORY_STATES, STACK},
};

/// What a machine needs besides its current state when its table nests states or has a stack:
/// the ancestors' clocks, the history and the stack. It takes 68 bytes.
///
/// See [`Machine::with_memory`](crate::Machine::with_memory).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Memory {
    /// By depth. Those of levels that are not active are 0, so that equal machines compare equal.
    pub(crate) clocks: [u32; DEPTH - 1],
    /// By history slot: the leaf that was current when that state was last exited.
    pub(crate) history: [u8; HISTORY_STATES],
    /// Oldest first, then [`NONE`].
    pub(crate) stack: [u8; STACK],
}

impl Memory {
    #[doc(hidden)]
    pub const EMPTY: Self =
        Self { clocks: [0; DEPTH - 1], history: [NONE; HISTORY_STATES], stack: [NONE; STACK] };

    #[inline]
    pub(crate) fn clock(&self, depth: u8) -> u32 {
        self.clocks.get(usize::from(depth)).copied().unwrap_or(0)
    }

    pub(crate) fn stack(&self) -> impl Iterator<Item = u8> {
        self.stack.into_iter().take_while(|&row| row != NONE)
    }

    /// Adds time to the clocks of a state's `depth` ancestors.
    #[doc(hidden)]
    #[inline(always)]
    pub fn advance(&mut self, depth: u8, dt_ms: u32) {
        self.cells().advance(depth, dt_ms);
    }

    #[inline(always)]
    pub(super) fn cells(&mut self) -> MemoryCells<'_> {
        MemoryCells {
            clocks: Cell::from_mut(&mut self.clocks).as_array_of_cells(),
            history: Cell::from_mut(&mut self.history).as_array_of_cells(),
            stack: Cell::from_mut(&mut self.stack).as_array_of_cells(),
        }
    }
}

/// A [`Memory`] that the engine changes while callbacks can read it.
pub(crate) struct MemoryCells<'a> {
    pub(super) clocks: &'a [Cell<u32>; DEPTH - 1],
    pub(super) history: &'a [Cell<u8>; HISTORY_STATES],
    pub(super) stack: &'a [Cell<u8>; STACK],
}

impl MemoryCells<'_> {
    #[inline]
    pub(super) fn get(&self) -> Memory {
        Memory {
            clocks: self.clocks.each_ref().map(Cell::get),
            history: self.history.each_ref().map(Cell::get),
            stack: self.stack.each_ref().map(Cell::get),
        }
    }

    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub(super) fn set(&self, memory: Memory) {
        fn copy<T: Copy, const N: usize>(cells: &[Cell<T>; N], values: &[T; N]) {
            (0..N).for_each(|at| cells[at].set(values[at]));
        }
        copy(self.clocks, &memory.clocks);
        copy(self.history, &memory.history);
        copy(self.stack, &memory.stack);
    }

    /// Adds time to the clocks of a state's `depth` ancestors.
    #[inline(always)]
    pub(super) fn advance(&self, depth: u8, dt_ms: u32) {
        for clock in self.clocks.iter().take(depth.into()) {
            clock.set(clock.get().saturating_add(dt_ms));
        }
    }

    pub(super) fn push(&self, row: u8) {
        if let Some(free) = self.stack.iter().find(|place| place.get() == NONE) {
            free.set(row);
        }
    }

    pub(super) fn pop(&self) {
        if let Some(top) = self.stack.iter().rfind(|place| place.get() != NONE) {
            top.set(NONE);
        }
    }
}
