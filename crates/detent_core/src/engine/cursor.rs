use core::cell::Cell;

use crate::{Callback, Ctx, Fsm, Me, Table, ctx::Late, engine::Layout, fsm::Env};

/// The row of no state.
pub const NONE: u8 = u8::MAX;

/// The whole state of a flat machine. States are rows of its table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Cursor {
    /// The clock of the current state.
    pub time_ms: u32,
    /// The current state.
    pub current: u8,
    /// One more than the deferred row, so that none is 0: see [`Self::row_if_idle`].
    deferred: u8,
    /// While running, the state last left. Before that, the state that the host is to start in.
    pub(crate) behind: u8,
    /// Transitions dropped.
    pub overflows: u8,
}

impl Cursor {
    /// A machine that is not running.
    pub const STOPPED: Self = Self::waiting_to_start(NONE);

    /// A machine that its host is to start in `row`.
    pub const fn waiting_to_start(row: u8) -> Self {
        Self { time_ms: 0, current: NONE, deferred: 0, behind: row, overflows: 0 }
    }

    /// Whether there is a current state.
    #[inline]
    pub const fn is_running(self) -> bool {
        self.current != NONE
    }

    /// The state last left.
    #[inline]
    pub const fn previous(self) -> u8 {
        if self.is_running() { self.behind } else { NONE }
    }

    /// The state that the host is to start in.
    #[inline]
    pub const fn start(self) -> u8 {
        if self.is_running() { NONE } else { self.behind }
    }

    /// Sets the state that the host is to start in. A running machine is left alone.
    pub const fn set_start(&mut self, row: u8) {
        if !self.is_running() {
            self.behind = row;
        }
    }

    /// The state that a deferred request waits to go to.
    #[inline]
    pub const fn deferred(self) -> u8 {
        self.deferred.wrapping_sub(1)
    }

    /// Fills or, with [`NONE`], clears the slot of the deferred request.
    #[inline]
    pub const fn set_deferred(&mut self, row: u8) {
        self.deferred = row.wrapping_add(1);
    }

    /// The current row if the machine runs and nothing is deferred, and otherwise a number past
    /// every row. One load and one bounds check then test for all three.
    #[inline]
    pub const fn row_if_idle(&self) -> usize {
        u16::from_le_bytes([self.current, self.deferred]) as usize
    }

    /// Adds time to the current state's clock.
    #[inline]
    pub const fn advance(&mut self, dt_ms: u32) {
        self.time_ms = self.time_ms.saturating_add(dt_ms);
    }

    /// Makes `row` the current state.
    #[cfg(feature = "alloc")]
    pub(crate) const fn move_to(&mut self, row: u8, time_ms: u32) {
        self.behind = self.current;
        self.current = row;
        self.time_ms = time_ms;
    }

    /// Returns to not running. The overflow count stays.
    #[inline]
    pub const fn reset(&mut self) {
        *self = Self { overflows: self.overflows, ..Self::STOPPED };
    }
}

/// A [`Cursor`] that the engine changes while callbacks can read it.
#[repr(C)]
pub(crate) struct CursorCells {
    pub(super) time_ms: Cell<u32>,
    pub(super) current: Cell<u8>,
    deferred: Cell<u8>,
    behind: Cell<u8>,
    pub(super) overflows: Cell<u8>,
}

impl CursorCells {
    #[inline(always)]
    pub(super) fn new(cursor: &Cursor) -> Self {
        Self {
            time_ms: Cell::new(cursor.time_ms),
            current: Cell::new(cursor.current),
            deferred: Cell::new(cursor.deferred),
            behind: Cell::new(cursor.behind),
            overflows: Cell::new(cursor.overflows),
        }
    }

    #[inline(always)]
    pub(crate) fn get(&self) -> Cursor {
        let mut cursor = Cursor::STOPPED;
        self.store(&mut cursor);
        cursor
    }

    #[inline(always)]
    pub(super) fn store(&self, cursor: &mut Cursor) {
        cursor.time_ms = self.time_ms.get();
        cursor.current = self.current.get();
        cursor.deferred = self.deferred.get();
        cursor.behind = self.behind.get();
        cursor.overflows = self.overflows.get();
    }

    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub(super) fn load(&self, cursor: Cursor) {
        self.time_ms.set(cursor.time_ms);
        self.current.set(cursor.current);
        self.deferred.set(cursor.deferred);
        self.behind.set(cursor.behind);
        self.overflows.set(cursor.overflows);
    }

    /// Puts `row`, or [`NONE`], in the slot of the deferred request, and returns what was there.
    #[inline(always)]
    pub(crate) fn replace_deferred(&self, row: u8) -> u8 {
        self.deferred.replace(row.wrapping_add(1)).wrapping_sub(1)
    }

    /// Makes `row` the current state.
    #[inline(always)]
    pub(super) fn move_to(&self, row: u8, time_ms: u32) {
        self.behind.set(self.current.replace(row));
        self.time_ms.set(time_ms);
    }
}

/// A cursor with its table: all that a flat machine is.
#[repr(C)]
pub struct Core<M: Fsm> {
    /// Where the machine is.
    pub cursor: Cursor,
    /// What it runs.
    pub table: &'static Table<M>,
}

impl<M: Fsm> Core<M> {
    /// The table's states.
    #[inline]
    pub fn layout(&self) -> Layout<'static> {
        self.table.layout()
    }

    /// Runs a lone `update` callback, after its time was added, without setting up the engine.
    ///
    /// The caller passes on what it asked for to [`ops::resume`](crate::engine::ops::resume).
    #[inline(always)]
    pub(crate) fn tick<'a, 'w, 's>(
        &mut self,
        update: Callback<M>,
        me: &mut Me<'_, '_, M>,
        env: Env<'a, 'w, 's, M>,
        dt_ms: u32,
    ) -> Option<Late> {
        let mut ctx = Ctx::for_tick(self, dt_ms, env);
        update(me, &mut ctx);
        if ctx.late.is_some() { ctx.late } else { None }
    }
}

impl<M: Fsm> Clone for Core<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Fsm> Copy for Core<M> {}
