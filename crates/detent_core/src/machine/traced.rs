//! A [`Machine`] that tells of what it does as it does it.

use super::{Machine, MaybeMemory, MaybeQueue, MaybeRecorder};
use crate::{
    Fsm, Record, RecordHook,
    engine::{Trace, Tracer, View},
};
#[cfg(feature = "trace")]
use crate::{LiveTrace, TraceSink};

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

    /// Sends a description of the table to `sink`, and then each transition and refusal, as frames
    /// that `detent trace` prints. Machines that share a line each need their own `source`.
    #[cfg(feature = "trace")]
    pub const fn with_trace<W: TraceSink>(
        self,
        source: u32,
        sink: W,
    ) -> Machine<M, S, LiveTrace<W>, Q> {
        let (memory, chart) = (self.memory, &self.core.table.program.chart);
        self.with(memory, LiveTrace::new(chart, source, sink))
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
}

/// A machine's own tracer, and a function that is told of each state that is exited.
pub(crate) struct Watched<'a> {
    own: Option<&'a mut dyn Tracer>,
    exited: &'a mut dyn FnMut(u8),
}

impl Tracer for Watched<'_> {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        if let Trace::Moved(step) = trace {
            step.exits(view.chart).for_each(&mut self.exited);
        }
        self.own.iter_mut().for_each(|own| own.trace(view, trace));
    }

    fn advance(&mut self, dt_ms: u32) {
        self.own.iter_mut().for_each(|own| own.advance(dt_ms));
    }
}

impl MaybeRecorder for Watched<'_> {
    fn tracer(&mut self) -> Option<&mut dyn Tracer> {
        Some(self)
    }
}

impl<M: Fsm, S: MaybeMemory, R: MaybeRecorder, Q: MaybeQueue<M::Event>> Machine<M, S, R, Q> {
    /// Makes `calls`, and tells `exited` the row of each state that they exit.
    pub(crate) fn watching<V>(
        &mut self,
        exited: &mut dyn FnMut(u8),
        calls: impl FnOnce(&mut Machine<M, S, Watched<'_>, Q>) -> V,
    ) -> V {
        let mut watched = Machine {
            core: self.core,
            memory: self.memory,
            recorder: Watched { own: self.recorder.tracer().map(|own| own as _), exited },
            queue: core::mem::replace(&mut self.queue, Q::EMPTY),
        };
        let value = calls(&mut watched);
        (self.core, self.memory, self.queue) = (watched.core, watched.memory, watched.queue);
        value
    }
}
