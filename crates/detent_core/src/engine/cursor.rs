//! The part of a machine's state that every machine has.

use crate::definition::NONE;

/// The whole state of a flat machine. What else a chart needs is in its memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(C)]
pub struct Cursor {
    /// The clock of the current state. If a failure has stopped the machine, it tells of that.
    pub time_ms: u32,
    /// The current state: the leaf in lane 0.
    pub current: u8,
    /// One more than the deferred row, so that none is 0: see [`Self::row_unless_deferred`].
    deferred: u8,
    /// While running, the state last left. Before that, the state that its owner is to start in.
    pub(crate) previous_or_start: u8,
    /// Transitions dropped.
    pub(crate) overflows: u8,
}

impl Cursor {
    /// A machine that is not running.
    pub const STOPPED: Self = Self::waiting_to_start(NONE);

    /// A machine that its owner is to start in `row`.
    pub const fn waiting_to_start(row: u8) -> Self {
        Self { time_ms: 0, current: NONE, deferred: 0, previous_or_start: row, overflows: 0 }
    }

    /// One with the [`rows`](Self::rows) of another.
    pub const fn from_rows(
        [current, previous, deferred, overflows]: [u8; 4],
        time_ms: u32,
    ) -> Self {
        let deferred = deferred.wrapping_add(1);
        Self { time_ms, current, deferred, previous_or_start: previous, overflows }
    }

    /// The current state, the previous one or that to start in, the deferred one, and the overflow count.
    pub const fn rows(&self) -> [u8; 4] {
        [self.current, self.previous_or_start, self.deferred(), self.overflows]
    }

    /// Whether there is a current state.
    #[inline]
    pub const fn is_running(&self) -> bool {
        self.current != NONE
    }

    #[inline]
    pub(crate) const fn previous(&self) -> u8 {
        if self.is_running() { self.previous_or_start } else { NONE }
    }

    /// The state that its owner is to start it in.
    #[inline]
    pub const fn start(&self) -> u8 {
        if self.is_running() { NONE } else { self.previous_or_start }
    }

    /// Sets the state to start in. A running machine is left alone.
    #[cfg(any(feature = "alloc", feature = "checkpoint"))]
    pub const fn set_start(&mut self, row: u8) {
        if !self.is_running() {
            self.previous_or_start = row;
        }
    }

    /// The state that a deferred request waits to go to.
    #[inline]
    pub(crate) const fn deferred(&self) -> u8 {
        self.deferred.wrapping_sub(1)
    }

    /// Puts `row`, or [`NONE`], in the slot of the deferred request, and returns what was there.
    #[inline]
    pub(crate) const fn replace_deferred(&mut self, row: u8) -> u8 {
        core::mem::replace(&mut self.deferred, row.wrapping_add(1)).wrapping_sub(1)
    }

    /// The current row if the machine runs and nothing is deferred, and otherwise a number past
    /// every row. One load and one bounds check then test for all three.
    #[cfg(any(feature = "alloc", not(optimize_for_size)))]
    #[inline(always)]
    pub const fn row_unless_deferred(&self) -> usize {
        u16::from_le_bytes([self.current, self.deferred]) as usize
    }

    /// Adds time to the current state's clock.
    #[inline]
    pub const fn advance(&mut self, dt_ms: u32) {
        self.time_ms = self.time_ms.saturating_add(dt_ms);
    }

    /// Makes `row` the current state.
    #[inline]
    pub(crate) const fn move_to(&mut self, row: u8, time_ms: u32) {
        self.previous_or_start = self.current;
        self.current = row;
        self.time_ms = time_ms;
    }

    /// Counts a transition that was dropped.
    #[inline]
    pub(crate) const fn count_overflow(&mut self) {
        if let Some(count) = self.overflows.checked_add(1) {
            self.overflows = count;
        }
    }

    /// Notes that the machine has stopped for a failure with this kind of event, or with none.
    pub(crate) fn keep_failure(&mut self, event: Option<u8>) {
        self.time_ms = 1 + u32::from(event.unwrap_or(NONE));
    }

    /// That kind or [`NONE`], once.
    pub(crate) fn take_failure(&mut self) -> Option<u8> {
        if self.is_running() {
            None
        } else {
            (core::mem::take(&mut self.time_ms) as u16).checked_sub(1).map(|kind| kind as u8)
        }
    }

    /// Returns to not running. The overflow count stays.
    #[inline]
    pub(crate) const fn reset(&mut self) {
        *self = Self { overflows: self.overflows, ..Self::STOPPED };
    }
}
