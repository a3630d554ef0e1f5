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

/// A unit is a few nanoseconds of work, or a byte that is kept.
pub(super) struct Budget<'a> {
    limit: u64,
    used: Cell<u64>,
    reported: Cell<u64>,
    report: &'a dyn Fn(Progress),
}

impl<'a> Budget<'a> {
    pub(super) fn new(limit: u64, report: &'a dyn Fn(Progress)) -> Self {
        Self { limit, used: Cell::new(0), reported: Cell::new(0), report }
    }

    pub(super) fn spend(&self, work: usize) {
        self.used.set(self.used.get() + work as u64);
    }

    pub(super) fn used(&self) -> u64 {
        self.used.get()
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
