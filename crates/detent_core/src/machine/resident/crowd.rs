//! A resident machine's part in the update of a crowd: see [`Plan`](crate::engine::Plan).

use core::ops::Range;

use super::{Listener, Resident, Tenant};
use crate::{
    Cause, Fsm, Table,
    definition::NONE,
    engine::{Engine, Full, Instance, Op, Outcome, Pending, Place, Resume, Slots, Step, Work},
    limits::LEAVES,
    table::NO_SLOT,
    typed::{Call, Data, Functions, Parts, Port, Reach, Runner, Scope},
};

/// Whether a machine with this [`group`](Resident::group) is running, with nothing deferred.
#[inline(always)]
pub fn is_group(group: usize) -> bool {
    group < usize::from(NONE)
}

impl<M: Fsm, X: Tenant> Resident<M, X> {
    /// Its table, if a crowd can update it.
    #[inline(always)]
    pub fn crowd_table(&self) -> Option<&'static Table<M>> {
        self.crowd_table
    }

    /// The group that it is in: a number for its current state, unless it is not running
    /// or has a deferred request. With regions, see [`other_leaves`](Self::other_leaves).
    #[inline(always)]
    pub fn group(&self) -> usize {
        self.cursor.row_unless_deferred()
    }

    /// What tells machines with one current state apart, in a table with regions.
    /// `slots` are the table's [`leaf_slots`](Table::leaf_slots).
    #[inline(always)]
    pub fn other_leaves(&self, slots: Range<usize>) -> u128 {
        const { assert!(LEAVES <= size_of::<u128>()) };
        let leaves = self.memory().0.get(slots).unwrap_or_default();
        leaves.iter().fold(0, |key, &leaf| key << 8 | u128::from(leaf))
    }

    #[inline(always)]
    fn memory(&self) -> (&[u8], u32) {
        self.boxed.as_ref().map_or((&[], 0), |boxed| boxed.memory.read(&self.cursor))
    }

    /// Adds time to its clocks, and returns that of the current state. `None` if that would
    /// saturate, which is left to the engine.
    #[inline(always)]
    pub fn advance(&mut self, dt_ms: u32) -> Option<u32> {
        self.cursor.time_ms = self.cursor.time_ms.checked_add(dt_ms)?;
        Some(self.cursor.time_ms)
    }

    /// What a kernel runs `step`'s function with.
    #[inline(always)]
    pub fn kernel_call<'r, 'a>(
        &'a mut self,
        table: &'static Table<M>,
        step: &Step,
        dt_ms: u32,
        port: &'a mut Port<'r, M::Event>,
    ) -> Call<'r, 'a, M> {
        let time_ms = self.clock(step);
        let memory = Reach::Stored(self.boxed.as_deref_mut().map(|boxed| &mut boxed.memory));
        let (cursor, chart, state) = (&mut self.cursor, table.chart(), step.state);
        let scope =
            Scope { cursor, chart, memory, port, time_ms, periods: 1, state, has_used_port: false };
        Call::new(scope, dt_ms, None)
    }

    #[inline(always)]
    fn clock(&self, step: &Step) -> u32 {
        if step.clock == NO_SLOT {
            return self.cursor.time_ms;
        }
        let (memory, lag_ms) = self.memory();
        memory.word(step.clock).saturating_add(lag_ms)
    }

    /// The answer to a [`Work::After`] of `ms`.
    #[inline(always)]
    pub fn has_waited(&self, step: &Step, ms: u32) -> u32 {
        Step::timer_answer(self.clock(step).checked_sub(ms))
    }

    /// The answer to a step that the engine must take.
    pub fn ask_engine<D: Data<M>>(
        &mut self,
        step: &Step,
        dt_ms: u32,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> u32 {
        self.lend(data, listener, |Parts { instance, runner }| {
            (instance.state, instance.dt_ms) = (step.state, dt_ms);
            let Work::Clause(test) = step.work else {
                instance.count_time::<Full<'_>>();
                return 0;
            };
            let passes = instance.test(&mut runner.full(), test);
            Step::timer_answer(passes.then_some(instance.timer_value))
        })
    }

    /// How to [`resume`](Self::resume) a machine that waits to start, so that it does just that.
    #[inline(always)]
    pub fn starting(&self) -> Resume {
        Resume { dt_ms: 0, place: Place::Asked(Pending::new(self.cursor.start(), Cause::Start)) }
    }

    /// Makes the one transition that most of [`resume`](Self::resume) comes to, with the engine inlined.
    /// Returns what is left for that to do.
    #[inline(always)]
    pub fn move_once<D: Data<M>>(
        &mut self,
        table: &'static Table<M>,
        resume: Resume,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> (Outcome, Option<Resume>) {
        if listener.is_traced || !table.program.is_basic {
            return (Outcome::default(), Some(resume));
        }
        let port = &mut Port::new(listener.mailbox, Some(listener.tracer));
        let runner = &mut Runner { functions: Functions::of(table), port, held: &mut [], data };
        let Some(boxed) = self.boxed.as_deref_mut().filter(|_| table.memory_bytes() > 0) else {
            return Instance::new(&mut self.cursor, &table.program, &mut [])
                .move_once(runner, resume);
        };
        let memory = boxed.memory.catch_up(&self.cursor, table.chart());
        let result =
            Instance::new(&mut self.cursor, &table.program, memory).move_once(runner, resume);
        boxed.memory.mark_current(&self.cursor);
        result
    }

    /// Has the engine do the rest of its update.
    pub fn resume<D: Data<M>>(
        &mut self,
        resume: Resume,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> Outcome {
        self.lend(data, listener, |parts| parts.perform(Op::Resume(resume)))
    }
}

impl<M: Fsm> Table<M> {
    /// Where a machine's memory has the leaves of all regions but the first. Empty without regions.
    #[doc(hidden)]
    #[inline]
    pub fn leaf_slots(&self) -> Range<usize> {
        let (chart, first) = (&self.program.chart, usize::from(self.program.chart.memory.leaves));
        first..first + usize::from(chart.root.lanes.saturating_sub(1))
    }
}
