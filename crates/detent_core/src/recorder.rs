//! The last things that a machine did and refused.

mod record;

use core::fmt;

pub(crate) use record::OneLine;
pub use record::{Record, Recording};

use crate::{
    ErrorKind, Fsm,
    engine::{Change, Layout, Note, Watch},
    fsm::Env,
    table::Shape,
};

/// Room for the last `N` transitions and refusals of a [`Machine`](crate::Machine), 28 bytes each
/// on a 32-bit chip. See [`Machine::with_recorder`](crate::Machine::with_recorder).
#[derive(Clone)]
pub struct Recorder<const N: usize>(pub(crate) Ring<[Slot; N]>);

impl<const N: usize> fmt::Debug for Recorder<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("capacity", &N).finish_non_exhaustive()
    }
}

impl<M: Fsm, const N: usize> Watch<M> for Recorder<N> {
    fn is_on(&self) -> bool {
        true
    }

    fn note<'a, 'w, 's>(
        &mut self,
        _: &mut Env<'a, 'w, 's, M>,
        layout: Layout<'_>,
        current: u8,
        note: Note<'_>,
    ) {
        self.0.note(layout, current, note);
    }
}

/// A place in a [`Ring`].
#[derive(Clone, Copy, Default)]
pub struct Slot(Option<Entry>);

#[derive(Clone, Copy)]
struct Entry {
    time_ms: u32,
    /// What the rows refer to. After a reload, it is not the shape that the machine runs.
    shape: &'static Shape,
    what: What,
    current: u8,
    times: u16,
}

#[derive(Clone, Copy, PartialEq)]
enum What {
    Transition(Change, Option<u16>),
    GuardRefused(u16),
    Refused(ErrorKind, Short),
}

/// The start of a name, kept without allocating.
#[derive(Clone, Copy, PartialEq)]
struct Short {
    bytes: [u8; Self::LEN],
    len: u8,
}

impl Short {
    const LEN: usize = 15;

    fn new(name: &str) -> Self {
        let fits = name.len() <= Self::LEN;
        let (room, mark) = if fits { (Self::LEN, "") } else { (Self::LEN - 1, "~") };
        let kept = name.bytes().take(name.floor_char_boundary(room)).chain(mark.bytes());
        let mut short = Self { bytes: [0; Self::LEN], len: 0 };
        for (place, byte) in short.bytes.iter_mut().zip(kept) {
            *place = byte;
            short.len += 1;
        }
        short
    }

    fn as_str(&self) -> &str {
        let bytes = self.bytes.get(..self.len.into());
        bytes.and_then(|bytes| core::str::from_utf8(bytes).ok()).unwrap_or("")
    }
}

/// A fixed number of entries, of which each new one replaces the oldest.
#[derive(Clone)]
pub struct Ring<S> {
    /// The sum of every update's time. It wraps.
    now_ms: u32,
    /// Where the next entry goes, which is also where the oldest is.
    next: usize,
    slots: S,
}

impl<const N: usize> Ring<[Slot; N]> {
    pub(crate) const fn new() -> Self {
        Self { now_ms: 0, next: 0, slots: [Slot(None); N] }
    }
}

#[cfg(feature = "alloc")]
impl Ring<alloc::vec::Vec<Slot>> {
    /// A ring of `capacity` entries, allocated once.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { now_ms: 0, next: 0, slots: alloc::vec![Slot(None); capacity] }
    }

    /// How many entries it has room for.
    pub fn capacity(&self) -> usize {
        self.slots.len()
    }
}

impl<S: AsRef<[Slot]> + AsMut<[Slot]>> Ring<S> {
    /// Lets time pass.
    pub fn advance(&mut self, dt_ms: u32) {
        self.now_ms = self.now_ms.wrapping_add(dt_ms);
    }

    /// Records a note, if it is a transition or a refusal.
    ///
    /// A refusal that has happened since the last transition is counted and not added again, so
    /// that a guard that says no on every frame does not flush the ring.
    pub fn note(&mut self, layout: Layout<'_>, current: u8, note: Note<'_>) {
        let Some(entry) = Entry::new(self.now_ms, layout, current, note) else { return };
        let slots = self.slots.as_mut();
        if let Some((newer, older)) = slots.split_at_mut_checked(self.next) {
            let newest_first =
                older.iter_mut().chain(newer).rev().map_while(|slot| slot.0.as_mut());
            let mut refusals =
                newest_first.take_while(|old| !matches!(old.what, What::Transition(..)));
            if let Some(old) = refusals.find(|old| old.is_repeated_by(&entry)) {
                old.times = old.times.saturating_add(1);
                return;
            }
        }
        if let Some(slot) = slots.get_mut(self.next) {
            *slot = Slot(Some(entry));
            self.next = if self.next + 1 == slots.len() { 0 } else { self.next + 1 };
        }
    }

    /// The entries, for a machine whose states are now `layout`.
    pub fn recording<'a>(&'a self, layout: Layout<'a>) -> Recording<'a> {
        let (newer, older) = self.slots.as_ref().split_at_checked(self.next).unwrap_or_default();
        Recording { older, newer, layout }
    }
}

impl Entry {
    fn new(time_ms: u32, layout: Layout<'_>, current: u8, note: Note<'_>) -> Option<Self> {
        let what = match note {
            Note::Transition(change, rule) => What::Transition(change, rule),
            Note::GuardRefused(rule) => What::GuardRefused(rule),
            Note::Refused(error) => {
                What::Refused(error.kind(), Short::new(error.name().unwrap_or("")))
            }
            Note::Entering(..) | Note::Entered(..) | Note::Exited(..) => return None,
        };
        // A transition that exits nothing is noted when its target is current already.
        let current = if let What::Transition(change, _) = what { change.from } else { current };
        Some(Self { time_ms, shape: layout.shape, what, current, times: 1 })
    }

    fn is_repeated_by(&self, other: &Self) -> bool {
        (self.what, self.current) == (other.what, other.current)
            && core::ptr::eq(self.shape, other.shape)
    }
}
