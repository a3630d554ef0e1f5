//! A resident machine's part in the update of a crowd: see [`Plan`](crate::engine::Plan).

use super::{Listener, Resident, Tenant, perform};
use crate::{
    Cause, Fsm, Table,
    definition::NONE,
    engine::{Engine, Full, Op, Outcome, Pending, Position, Resume, Slots, Step, Work},
    limits::LEAVES,
    typed::{Call, Data, Parts, Port, Scope},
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
    #[inline(always)]
    pub fn other_leaves(&self, table: &Table<M>) -> u128 {
        const { assert!(LEAVES <= size_of::<u128>()) };
        let (chart, Some(extras)) = (&table.program.chart, &self.extras) else { return 0 };
        let leaves =
            (1..chart.root.lanes).map(|lane| extras.memory.row(chart.memory.leaves, lane - 1));
        leaves.fold(0, |key, leaf| key << 8 | u128::from(leaf))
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
        let (memory, lag_ms) = match &mut self.extras {
            Some(extras) => {
                (&mut extras.memory[..], self.cursor.time_ms.wrapping_sub(extras.synced_ms))
            }
            None => (&mut [][..], 0),
        };
        let (cursor, chart, state) = (&mut self.cursor, table.chart(), step.state);
        let scope = Scope {
            cursor,
            chart,
            memory,
            port,
            lag_ms,
            time_ms,
            periods: 1,
            state,
            has_used_port: false,
        };
        Call::new(scope, dt_ms, None)
    }

    #[inline(always)]
    fn clock(&self, step: &Step) -> u32 {
        if step.has_cursor_clock { self.cursor.time_ms } else { self.clock_in_memory(step.state) }
    }

    #[inline(never)]
    fn clock_in_memory(&self, state: u8) -> u32 {
        self.view().clock(state)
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

    /// Starts a machine that waits to.
    #[inline(always)]
    pub fn start_in_crowd<D: Data<M>>(
        &mut self,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> Outcome {
        let start = Op::Transition(Pending::new(self.cursor.start(), Cause::Start));
        self.lend(
            data,
            listener,
            #[inline(always)]
            |parts| perform(parts, start),
        )
    }

    /// Has the engine do the rest of its update.
    #[inline(always)]
    pub fn resume<D: Data<M>>(
        &mut self,
        resume: Resume,
        data: D,
        listener: Listener<'_, M::Event>,
    ) -> Outcome {
        self.lend(
            data,
            listener,
            #[inline(always)]
            |parts| perform(parts, Op::Resume(resume)),
        )
    }
}

impl<M: Fsm> Table<M> {
    /// Whether it has parallel states.
    #[doc(hidden)]
    #[inline]
    pub fn has_regions(&self) -> bool {
        self.program.chart.root.lanes > 1
    }
}
