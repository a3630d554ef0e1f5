//! A machine's memory as a function reaches it.

#[cfg(feature = "alloc")]
use smallvec::SmallVec;

use crate::engine::Cursor;
#[cfg(feature = "alloc")]
use crate::{engine::add_to_clocks, table::Chart};

/// The memory of a machine in a crowd.
///
/// A crowd advances only the cursor's clock, since the others differ from it by a constant until the
/// next transition. So those in here lag behind.
#[cfg(feature = "alloc")]
#[derive(Clone)]
pub(crate) struct Stored {
    /// What the cursor's clock read when those in `bytes` were last right.
    right_at_ms: u32,
    bytes: SmallVec<[u8; 32]>,
}

#[cfg(feature = "alloc")]
impl Stored {
    pub(crate) fn new(size: u8, cursor: &Cursor) -> Self {
        Self { right_at_ms: cursor.time_ms, bytes: SmallVec::from_elem(0, size.into()) }
    }

    /// The bytes, and by how much their clocks lag.
    #[inline(always)]
    pub(crate) fn read(&self, cursor: &Cursor) -> (&[u8], u32) {
        (&self.bytes, cursor.time_ms.wrapping_sub(self.right_at_ms))
    }

    /// The bytes, for a change to anything but clocks, or one that [`Self::mark_current`] follows.
    #[inline]
    pub(crate) fn bytes(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    /// The bytes, with their clocks brought up to date. [`Self::mark_current`] must follow.
    #[inline]
    pub(crate) fn catch_up(&mut self, cursor: &Cursor, chart: &'static Chart) -> &mut [u8] {
        let (_, lag_ms) = self.read(cursor);
        if lag_ms != 0 {
            add_to_clocks(cursor, chart, &mut self.bytes, lag_ms);
        }
        &mut self.bytes
    }

    #[inline]
    pub(crate) fn mark_current(&mut self, cursor: &Cursor) {
        self.right_at_ms = cursor.time_ms;
    }
}

/// Memory that is not touched until a function asks for something in it.
pub(crate) enum Reach<'a> {
    Lent(&'a mut [u8]),
    #[cfg(feature = "alloc")]
    Stored(Option<&'a mut Stored>),
}

impl Reach<'_> {
    /// The bytes, and by how much their clocks lag.
    #[inline(always)]
    pub(super) fn read(&self, _cursor: &Cursor) -> (&[u8], u32) {
        match self {
            Self::Lent(bytes) => (bytes, 0),
            #[cfg(feature = "alloc")]
            Self::Stored(stored) => stored.as_ref().map_or((&[], 0), |stored| stored.read(_cursor)),
        }
    }

    #[inline]
    pub(super) fn bytes(&mut self) -> &mut [u8] {
        match self {
            Self::Lent(bytes) => bytes,
            #[cfg(feature = "alloc")]
            Self::Stored(stored) => stored.as_mut().map_or(&mut [], |stored| stored.bytes()),
        }
    }

    #[inline(always)]
    pub(super) fn reborrow(&mut self) -> Reach<'_> {
        match self {
            Self::Lent(bytes) => Reach::Lent(bytes),
            #[cfg(feature = "alloc")]
            Self::Stored(stored) => Reach::Stored(stored.as_deref_mut()),
        }
    }
}
