//! A [`Machine`] that tells of what it does as it does it.

use super::{Machine, MaybeQueue, MaybeRecorder};
use crate::{Fsm, Record, RecordHook, engine::Tracer};
#[cfg(feature = "trace")]
use crate::{LiveTrace, TraceSink, engine::View};

/// These take the place of a recorder. Unless the closure is `Copy`, add the other parts first.
impl<M: Fsm, S: Copy, Q: MaybeQueue<M::Event>> Machine<M, S, (), Q> {
    /// Calls `hook` with each transition and refusal as it happens, and with its number from 0 on:
    /// `.with_record_hook(|number, record| info!("{number} {record}"))`.
    pub const fn with_record_hook<F: FnMut(u32, Record<'_>)>(
        self,
        hook: F,
    ) -> Machine<M, S, RecordHook<F>, Q> {
        let memory = self.memory;
        self.with(memory, RecordHook::new(hook))
    }

    /// Tells a host's own tracer of all that it does.
    #[doc(hidden)]
    pub const fn with_tracer<R: MaybeRecorder>(self, tracer: R) -> Machine<M, S, R, Q> {
        let memory = self.memory;
        self.with(memory, tracer)
    }

    /// Sends each transition and refusal to `sink`, as frames that `detent trace` prints. Machines that
    /// share a line each need their own `source`.
    ///
    /// It describes the table and the active states at first, and again every 8 seconds for a reader that
    /// joins late. [`due_in_ms`](Self::due_in_ms) allows for that.
    #[cfg(feature = "trace")]
    pub const fn with_trace<W: TraceSink>(
        self,
        source: u32,
        sink: W,
    ) -> Machine<M, S, LiveTrace<W>, Q> {
        let (memory, chart) = (self.memory, &self.core.table.program.chart);
        self.with(memory, LiveTrace::new(chart, source, sink, true))
    }

    /// [`with_trace`](Self::with_trace) for a line on which a reader can ask. It repeats nothing and so costs
    /// no wake, but you must call [`describe`](LiveTrace::describe) when a
    /// [`TRACE_REQUEST`](crate::TRACE_REQUEST) comes.
    #[cfg(feature = "trace")]
    pub const fn with_trace_on_request<W: TraceSink>(
        self,
        source: u32,
        sink: W,
    ) -> Machine<M, S, LiveTrace<W>, Q> {
        let (memory, chart) = (self.memory, &self.core.table.program.chart);
        self.with(memory, LiveTrace::new(chart, source, sink, false))
    }
}

#[cfg(feature = "trace")]
impl<M: Fsm, S, W, Q> Machine<M, S, LiveTrace<W>, Q> {
    /// Its live trace.
    pub fn trace(&mut self) -> &mut LiveTrace<W> {
        &mut self.recorder
    }
}

impl<F: FnMut(u32, Record<'_>)> MaybeRecorder for RecordHook<F> {
    fn tracer(&mut self) -> Option<&mut dyn Tracer> {
        Some(self)
    }
}

#[cfg(feature = "trace")]
impl<W: TraceSink> MaybeRecorder for LiveTrace<W> {
    fn tracer(&mut self) -> Option<&mut dyn Tracer> {
        Some(self)
    }

    fn end_call(&mut self, view: &View<'_>) {
        self.end_call(view);
    }

    fn note_jump(&mut self) {
        self.note_jump();
    }

    fn due_in_ms(&self) -> Option<u32> {
        self.due_in_ms()
    }
}
