//! The limit on a search. It counts work and not time, so that every computer gives one verdict.

use std::cell::Cell;

/// How far a search has come.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// How many configurations it has found.
    pub configurations: usize,
    /// How much of its limit it has used, from 0 to 1.
    pub used: f32,
}

/// The work between two reports of progress.
const REPORT_EVERY: u64 = 1 << 25;

/// A search may keep one byte for this many units of its limit.
const WORK_PER_BYTE: u64 = 2;

/// A unit of work is a few nanoseconds.
pub(super) struct Budget<'a> {
    limit: u64,
    work: Cell<u64>,
    bytes: Cell<u64>,
    reported: Cell<u64>,
    report: &'a dyn Fn(Progress),
}

impl<'a> Budget<'a> {
    pub(super) fn new(limit: u64, report: &'a dyn Fn(Progress)) -> Self {
        Self { limit, work: Cell::new(0), bytes: Cell::new(0), reported: Cell::new(0), report }
    }

    pub(super) fn spend(&self, work: usize) {
        self.work.update(|it| it + work as u64);
    }

    pub(super) fn keep(&self, bytes: usize) {
        self.bytes.update(|it| it + bytes as u64);
        self.spend(bytes / 2);
    }

    pub(super) fn used(&self) -> u64 {
        self.work.get().max(self.bytes.get() * WORK_PER_BYTE)
    }

    pub(super) fn is_spent(&self) -> bool {
        self.used() > self.limit
    }

    /// Reports progress, if that is due.
    pub(super) fn report(&self, configurations: usize) {
        if self.used() - self.reported.get() >= REPORT_EVERY {
            self.reported.set(self.used());
            let used = (self.used() as f32 / self.limit as f32).min(1.0);
            (self.report)(Progress { configurations, used });
        }
    }
}
