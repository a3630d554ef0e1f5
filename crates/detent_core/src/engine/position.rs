//! Which states are active, and for how long they have been.

use super::{Cursor, Instance, Pending, Slots};
use crate::{
    Cause, ErrorKind,
    definition::NONE,
    table::{Chart, NO_SLOT},
};

/// Where a machine is: a [`View`](super::View) of it, or the `Instance` itself.
pub trait Position<'a> {
    /// Whether the chart may have regions and final states. If not, nothing looks for them.
    const IS_FULL: bool = true;

    fn cursor(&self) -> &Cursor;
    fn chart(&self) -> &'a Chart;
    fn memory(&self) -> &[u8];

    /// The leaf that is active in a lane, if any is.
    #[inline]
    fn leaf(&self, lane: u8) -> u8 {
        match lane.checked_sub(1) {
            Some(index) if Self::IS_FULL => self.memory().row(self.chart().memory.leaves, index),
            _ => self.cursor().current,
        }
    }

    /// The first active leaf inside an active state. For [`NONE`], the current state.
    #[inline]
    fn leaf_in(&self, row: u8) -> u8 {
        self.leaf(if Self::IS_FULL { self.chart().node(row).lane } else { 0 })
    }

    /// Whether a state is active. `row` is not [`NONE`].
    #[inline]
    fn is_active(&self, row: u8) -> bool {
        self.chart().contains(row, self.leaf_in(row))
    }

    /// Whether the machine is in a final state at the top level.
    #[inline]
    fn is_finished(&self) -> bool {
        Self::IS_FULL && self.chart().finishes(self.cursor().current)
    }

    /// The clock of an active state. That of [`NONE`] is the current state's.
    #[inline]
    fn clock(&self, row: u8) -> u32 {
        match self.chart().node(row).clock {
            NO_SLOT => self.cursor().time_ms,
            slot => self.memory().word(slot),
        }
    }

    /// The active state after `row` in written order, but for those inside it.
    #[inline]
    fn next_active_beside(&self, row: u8) -> Option<u8> {
        let chart = Self::IS_FULL.then(|| self.chart())?;
        chart.outwards(row).map(|row| chart.node(row).next_region).find(|&next| next != NONE)
    }

    /// The active state after `row` in written order. The first is that after [`NONE`].
    #[inline]
    fn next_active(&self, row: u8) -> Option<u8> {
        match self.chart().child_towards(row, self.leaf_in(row)) {
            NONE => self.next_active_beside(row),
            child => Some(child),
        }
    }

    /// How many states have been pushed and not popped.
    fn stack_depth(&self) -> u8 {
        let (chart, mut depth) = (self.chart(), 0);
        while depth < chart.stack && self.memory().row(chart.memory.stack, depth) != NONE {
            depth += 1;
        }
        depth
    }

    /// The transition of a push to `row`, or why there can be none.
    #[inline]
    fn push(&self, row: u8) -> Result<Pending, ErrorKind> {
        match self.chart().stack {
            0 => Err(ErrorKind::NoStack),
            _ if !self.cursor().is_running() => Err(ErrorKind::NotRunning),
            depth if self.stack_depth() == depth => Err(ErrorKind::StackFull),
            _ => Ok(Pending::new(row, Cause::Push)),
        }
    }

    /// The transition of a pop, or why there can be none.
    #[inline]
    fn pop(&self) -> Result<Pending, ErrorKind> {
        match self.stack_depth().checked_sub(1) {
            Some(top) => {
                Ok(Pending::new(self.memory().row(self.chart().memory.stack, top), Cause::Pop))
            }
            None if self.chart().stack == 0 => Err(ErrorKind::NoStack),
            None => Err(ErrorKind::StackEmpty),
        }
    }
}

/// An instance's position, as one form of the engine reads it.
pub(super) struct InForm<'i, 'a, const FULL: bool>(&'i Instance<'a>);

impl<'a> Instance<'a> {
    /// Where it is. In the basic engine, that is found with no code for regions or final states.
    #[inline(always)]
    pub(super) fn position<const FULL: bool>(&self) -> InForm<'_, 'a, FULL> {
        InForm(self)
    }
}

impl<'a, const FULL: bool> Position<'a> for InForm<'_, 'a, FULL> {
    const IS_FULL: bool = FULL;

    #[inline(always)]
    fn cursor(&self) -> &Cursor {
        self.0.cursor()
    }

    #[inline(always)]
    fn chart(&self) -> &'a Chart {
        self.0.chart()
    }

    #[inline(always)]
    fn memory(&self) -> &[u8] {
        self.0.memory()
    }
}
