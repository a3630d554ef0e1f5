//! The last things that a machine did and refused.

use core::fmt;

use super::Recording;
use crate::{
    ErrorKind,
    definition::NONE,
    engine::{Change, Position, Trace, Tracer, View},
    table::NO_INDEX,
};

/// Room for the last `N` transitions and refusals of a [`Machine`](crate::Machine), 28 bytes each
/// on a 32-bit chip. See [`Machine::with_recorder`](crate::Machine::with_recorder).
#[derive(Clone, Copy)]
pub struct Recorder<const N: usize>(pub(crate) Ring<[Slot; N]>);

impl<const N: usize> fmt::Debug for Recorder<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Recorder").field("capacity", &N).finish_non_exhaustive()
    }
}

impl<const N: usize> Tracer for Recorder<N> {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        self.0.note(view, trace);
    }

    fn advance(&mut self, dt_ms: u32) {
        self.0.advance(dt_ms);
    }
}

/// A place in a [`Ring`].
#[derive(Clone, Copy, Default)]
pub struct Slot(pub(super) Option<Entry>);

/// One thing that happened, and how often.
#[derive(Clone, Copy)]
pub struct Entry {
    pub(super) time_ms: u32,
    /// 0, or if the chart has been reloaded since, how many charts back the one that its rows refer to is.
    pub(super) age: u16,
    /// What happened.
    pub what: What,
    /// The state that it happened in.
    pub current: u8,
    pub(super) times: u16,
}

/// The [`Trace`]s that are kept, with the same fields.
#[derive(Clone, Copy, PartialEq)]
#[allow(missing_docs, reason = "see `Trace`")]
pub enum What {
    Transition(Change, Option<u16>, Option<u8>),
    Stayed(u16, Option<u8>),
    SaidNo(u16, Option<u8>, u16),
    Conflict(u16, Option<u8>, u16),
    /// The score is in little-endian bytes, which keep an entry small.
    Scored(u16, [u8; 4]),
    Held(u8),
    Expired(u8),
    Refused(ErrorKind, Short),
}

impl What {
    /// Whether `later` is counted with it, and takes its place. A branch's score may differ.
    pub fn is_repeated_by(self, later: Self) -> bool {
        matches!((self, later), (Self::Scored(own, _), Self::Scored(other, _)) if own == other)
            || self == later
    }
}

/// The start of a name, kept without allocating.
#[derive(Clone, Copy, PartialEq)]
pub struct Short {
    bytes: [u8; Self::LEN],
    len: u8,
}

impl Short {
    const LEN: usize = 15;

    /// As much of `name` as fits.
    pub fn new(name: &str) -> Self {
        let fits = name.len() <= Self::LEN;
        let kept = if fits { name.len() } else { name.floor_char_boundary(Self::LEN - 1) };
        let mut short = Self { bytes: [b'~'; Self::LEN], len: kept as u8 + u8::from(!fits) };
        for (place, byte) in short.bytes.iter_mut().zip(name.as_bytes().get(..kept).unwrap_or(&[]))
        {
            *place = *byte;
        }
        short
    }

    /// The name, which ends in `~` if it was cut.
    pub fn as_str(&self) -> &str {
        core::str::from_utf8(self.as_bytes()).unwrap_or("")
    }

    pub(super) fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.len.into()).unwrap_or(&[])
    }
}

/// A fixed number of entries, of which each new one replaces the oldest.
#[derive(Clone, Copy)]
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

    /// The machine has left `chart` for a newer form of it. Keeps those that entries still refer to.
    pub fn note_reload(
        &mut self,
        chart: &crate::table::Chart,
        earlier: &mut alloc::vec::Vec<crate::table::Chart>,
    ) {
        let mut ages: alloc::vec::Vec<_> =
            self.slots.iter_mut().filter_map(|slot| Some(&mut slot.0.as_mut()?.age)).collect();
        if ages.iter().any(|age| **age == 0) {
            ages.iter_mut().for_each(|age| **age += 1);
            earlier.insert(0, chart.clone());
        }
        earlier.truncate(ages.iter().map(|age| usize::from(**age)).max().unwrap_or(0));
    }
}

impl<S: AsRef<[Slot]> + AsMut<[Slot]>> Ring<S> {
    /// Lets time pass.
    pub fn advance(&mut self, dt_ms: u32) {
        self.now_ms = self.now_ms.wrapping_add(dt_ms);
    }

    /// Sets the time, for an owner that has a clock to match.
    pub fn set_time(&mut self, now_ms: u32) {
        self.now_ms = now_ms;
    }

    /// Records a trace, unless it only tells of a further region of a transition.
    ///
    /// Anything but a transition that has happened since the last transition is counted and not added again, so
    /// that a guard that says no on every frame does not flush the ring.
    pub fn note(&mut self, view: &View<'_>, trace: Trace<'_>) {
        let Some(entry) = Entry::new(self.now_ms, view, trace) else { return };
        let slots = self.slots.as_mut();
        if let Some((newer, older)) = slots.split_at_mut_checked(self.next) {
            let newest_first =
                older.iter_mut().chain(newer).rev().map_while(|slot| slot.0.as_mut());
            let mut refusals =
                newest_first.take_while(|old| !matches!(old.what, What::Transition(..)));
            if let Some(old) = refusals.find(|old| old.is_repeated_by(&entry)) {
                old.what = entry.what;
                old.times = old.times.saturating_add(1);
                return;
            }
        }
        if let Some(slot) = slots.get_mut(self.next) {
            *slot = Slot(Some(entry));
            self.next = if self.next + 1 == slots.len() { 0 } else { self.next + 1 };
        }
    }

    /// The entries, for a machine that is now at `view`.
    pub fn recording<'a>(&'a self, view: View<'a>) -> Recording<'a> {
        let (newer, older) = self.slots.as_ref().split_at_checked(self.next).unwrap_or_default();
        Recording { older, newer, view, earlier: &[] }
    }
}

impl Entry {
    /// `None` if a recording has no use for `trace`.
    pub fn new(time_ms: u32, view: &View<'_>, trace: Trace<'_>) -> Option<Self> {
        let what = match trace {
            Trace::Moved(step) => What::Transition(
                step.whole?,
                Some(step.rule).filter(|&rule| rule != NO_INDEX),
                Some(step.event).filter(|&event| event != NONE),
            ),
            Trace::Stayed(rule, event) => What::Stayed(rule, event),
            Trace::SaidNo(rule, event, clause) => What::SaidNo(rule, event, clause),
            Trace::Conflict(rule, event, winner) => What::Conflict(rule, event, winner),
            Trace::Scored(branch, score) => What::Scored(branch, score.to_le_bytes()),
            Trace::Held(event) => What::Held(event),
            Trace::Expired(event) => What::Expired(event),
            _ => trace
                .error(view)
                .map(|it| What::Refused(it.kind(), Short::new(it.name().unwrap_or(""))))?,
        };
        // What a rule does is told of the leaf in its own region.
        let current = match what {
            What::Transition(change, ..) => change.from,
            What::Stayed(rule, _)
            | What::SaidNo(rule, ..)
            | What::Conflict(rule, ..)
            | What::Scored(rule, _) => view.leaf_in(view.chart.rule(rule)?.state),
            _ => view.cursor.current,
        };
        Some(Self { time_ms, age: 0, what, current, times: 1 })
    }

    fn is_repeated_by(&self, other: &Self) -> bool {
        self.what.is_repeated_by(other.what)
            && (self.current, self.age) == (other.current, other.age)
    }
}
