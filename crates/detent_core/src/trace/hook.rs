//! Handing each record to a function as it happens.

use core::fmt;

use super::Record;
use crate::engine::{Trace, Tracer, View};

/// A function that is given each record. See [`Machine::with_record_hook`](crate::Machine::with_record_hook).
#[derive(Clone, Copy)]
pub struct RecordHook<F> {
    hook: F,
    sequence: u32,
    now_ms: u32,
}

impl<F> RecordHook<F> {
    pub(crate) const fn new(hook: F) -> Self {
        Self { hook, sequence: 0, now_ms: 0 }
    }
}

impl<F: FnMut(u32, Record<'_>)> Tracer for RecordHook<F> {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        if let Some(record) = Record::new(self.now_ms, *view, trace) {
            (self.hook)(self.sequence, record);
            self.sequence = self.sequence.wrapping_add(1);
        }
    }

    fn advance(&mut self, dt_ms: u32) {
        self.now_ms = self.now_ms.wrapping_add(dt_ms);
    }
}

impl<F> fmt::Debug for RecordHook<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RecordHook").field("sequence", &self.sequence).finish_non_exhaustive()
    }
}
