//! The update of one block. Each group takes the steps of its plan together, and only the machines
//! for which something happens meet the engine.

use std::{
    any::Any,
    mem,
    panic::{AssertUnwindSafe, catch_unwind},
};

use bevy_ecs::system::SystemParamItem;
use detent_core::{
    Fsm, Table,
    host::{Handover, Next, Outcome, Pace, Plan, Step, Work, is_group},
};

use super::{
    groups::Groups,
    turn::{Desk, Shared, Turn},
};
use crate::{
    access::{
        BLOCK, Block, Bridge, EcsAccess, EcsFsm, Hit, Kernel, Lent, ParamOf, Progress, RowOf,
    },
    effects::Telling,
};

/// One thread's buffers.
pub(super) struct Crowd<M: Fsm> {
    groups: Groups<M>,
    /// The rows that are yet to be sorted, and those that a sorting has left.
    unsorted: Vec<u16>,
    rest: Vec<u16>,
    steps: Buffers,
}

struct Buffers {
    /// By step, the rows that have come to it.
    waiting: Vec<Vec<u16>>,
    hits: Box<[Hit; BLOCK]>,
    /// The rows that have said yes to the step under way.
    yes: Vec<u16>,
    /// By row, the answer that the engine will need.
    answers: Box<[u32; BLOCK]>,
}

impl<M: Fsm> Default for Crowd<M> {
    fn default() -> Self {
        let (hits, answers) = (Box::new([Hit::default(); BLOCK]), Box::new([0; BLOCK]));
        let steps = Buffers { waiting: Vec::new(), hits, yes: Vec::new(), answers };
        Self { groups: Groups::default(), unsorted: Vec::new(), rest: Vec::new(), steps }
    }
}

/// A block with all that its machines' turns need.
struct Members<'m, 'b, 'd, 'w, 's, M: EcsFsm> {
    block: Block<'b, RowOf<M>>,
    shared: &'m Shared<'m>,
    param: &'m SystemParamItem<'w, 's, ParamOf<M>>,
    desk: &'m mut Desk<'d, M>,
}

impl<M: EcsFsm> Crowd<M> {
    pub(super) fn update(
        &mut self,
        mut block: Block<'_, RowOf<M>>,
        shared: &Shared<'_>,
        param: &SystemParamItem<'_, '_, ParamOf<M>>,
        desk: &mut Desk<'_, M>,
    ) {
        let Self { groups, unsorted, rest, steps } = self;
        let dt_ms = shared.clock.dt_ms;
        let table_of = |block: &mut Block<'_, RowOf<M>>, row: u16| {
            block
                .get(row)
                .and_then(|(machine, _)| machine.0.crowd_table())
                .filter(|_| !M::Data::WRITES)
        };

        // Nearly every block is of one table, and needs one round.
        let (len, mut table) = (block.len(), table_of(&mut block, 0));
        match table {
            Some(table) => groups.sort(block.reborrow(), 0..len, table, dt_ms, rest),
            None => rest.extend(0..len),
        }
        loop {
            if let Some(table) = table {
                groups.drain(&mut block, |block, plan, rows| {
                    steps.run(
                        &mut Members { block: block.reborrow(), shared, param, desk },
                        table,
                        plan,
                        rows,
                    );
                });
            }
            unsorted.clear();
            Members { block: block.reborrow(), shared, param, desk }.each(rest, |row, turn| {
                if prepare_or_update(turn, table) {
                    unsorted.push(row);
                }
            });
            rest.clear();
            table = unsorted.first().and_then(|&row| table_of(&mut block, row));
            let Some(table) = table else { return };
            groups.sort(block.reborrow(), unsorted.iter().copied(), table, dt_ms, rest);
        }
    }
}

/// Sees to a machine that the sorting for `sorted` has left. True if another sorting is to take it.
#[inline(always)]
fn prepare_or_update<M: EcsFsm>(
    turn: &mut Turn<'_, '_, '_, '_, '_, '_, M>,
    sorted: Option<&'static Table<M>>,
) -> bool {
    let machine = &turn.machine.0;
    if let Some(table) = machine.crowd_table().filter(|_| !M::Data::WRITES) {
        if is_group(machine.group()) && !sorted.is_some_and(|sorted| std::ptr::eq(sorted, table)) {
            return true;
        }
        let only_starts =
            !(turn.shared.has_state_components || turn.is_unsettled() || machine.lacks_seed());
        if machine.waits_to_start() && only_starts {
            turn.resume(table, 0, machine.starting());
            if turn.machine.0.crowd_table().is_some() && is_group(turn.machine.0.group()) {
                return true;
            }
        }
    }
    turn.update_or_postpone();
    false
}

impl Buffers {
    /// Takes the machines in `rows` through `plan`.
    fn run<M: EcsFsm>(
        &mut self,
        members: &mut Members<'_, '_, '_, '_, '_, M>,
        table: &'static Table<M>,
        plan: &Plan,
        rows: &[u16],
    ) {
        if self.waiting.len() < plan.steps.len() {
            self.waiting.resize_with(plan.steps.len(), Vec::new);
        }
        self.send(members, table, plan.first, rows);
        for (at, step) in plan.steps.iter().enumerate() {
            if self.waiting[at].is_empty() {
                continue;
            }
            let (mut rows, mut yes) = (mem::take(&mut self.waiting[at]), mem::take(&mut self.yes));
            let hits = members.ask(table, step, &mut rows, &mut self.hits);
            for hit in self.hits[..hits].iter().rev() {
                let row = rows.swap_remove(hit.place as usize);
                if step.keeps_answer {
                    self.answers[usize::from(row) % BLOCK] = hit.answer;
                }
                yes.push(row);
            }
            self.send(members, table, step.if_true, &yes);
            self.send(members, table, step.if_false, &rows);
            rows.clear();
            yes.clear();
            (self.waiting[at], self.yes) = (rows, yes);
        }
    }

    #[inline]
    fn send<M: EcsFsm>(
        &mut self,
        members: &mut Members<'_, '_, '_, '_, '_, M>,
        table: &'static Table<M>,
        to: Next,
        rows: &[u16],
    ) {
        match to {
            Next::Step(step) => self.waiting[step].extend_from_slice(rows),
            Next::Engine(handover) if !rows.is_empty() => {
                members.hand_over(table, handover, rows, &self.answers);
            }
            Next::Engine(_) | Next::Done => {}
        }
    }
}

impl<'d, 'w, 's, M: EcsFsm> Members<'_, '_, 'd, 'w, 's, M> {
    #[inline(always)]
    fn turn(&mut self, row: u16) -> Option<Turn<'_, 'd, '_, '_, 'w, 's, M>> {
        let entity = self.block.entity(row);
        let (machine, item) = self.block.get(row)?;
        Some(Turn {
            entity,
            machine,
            item,
            param: Lent::ToRead(self.param),
            shared: self.shared,
            desk: self.desk,
        })
    }

    /// Gives each of `rows` a turn. A panic costs only that machine the rest of its update.
    #[inline(always)]
    fn each(
        &mut self,
        rows: &[u16],
        mut work: impl FnMut(u16, &mut Turn<'_, '_, '_, '_, '_, '_, M>),
    ) {
        let mut begun = 0;
        while let Err(payload) = catch_unwind(AssertUnwindSafe(|| {
            while let Some(&row) = rows.get(begun) {
                begun += 1;
                if let Some(mut turn) = self.turn(row) {
                    work(row, &mut turn);
                }
            }
        })) {
            if let Some(mut turn) = self.turn(rows[begun - 1]) {
                turn.machine().0.recover();
            }
            self.after_panic(rows[begun - 1], payload);
        }
    }

    #[cold]
    fn after_panic(&mut self, row: u16, payload: Box<dyn Any + Send>) {
        if let Some(mut turn) = self.turn(row) {
            return turn.after_panic(payload);
        }
        self.desk.abandon(self.block.entity(row), Some(payload));
    }

    /// Has the engine do the rest of these machines' updates.
    #[inline(never)]
    fn hand_over(
        &mut self,
        table: &'static Table<M>,
        handover: Handover,
        rows: &[u16],
        answers: &[u32; BLOCK],
    ) {
        self.each(
            rows,
            #[inline(always)]
            |row, turn| resume(turn, table, handover, answers[usize::from(row) % BLOCK]),
        );
    }

    /// Asks `step` of `rows`, and returns how many of `hits` it has filled. It takes out those whose
    /// update it has ended.
    fn ask(
        &mut self,
        table: &'static Table<M>,
        step: &Step,
        rows: &mut Vec<u16>,
        hits: &mut [Hit; BLOCK],
    ) -> usize {
        let (mut count, dt_ms) = (0, self.shared.clock.dt_ms);
        match step.work {
            Work::Function(function) => return self.run_kernel(table, function, step, rows, hits),
            Work::After(ms) => {
                let mut block = self.block.reborrow();
                for (place, &row) in (0..).zip(&*rows) {
                    let answer =
                        block.get(row).map_or(0, |(machine, _)| machine.0.has_waited(step, ms));
                    hits[count % BLOCK] = Hit { place, answer };
                    count += usize::from(answer != 0);
                }
            }
            _ => {
                // Each is asked by itself, so that one whose function panics can be left out.
                let mut place = 0;
                rows.retain(|&row| {
                    let mut answer = None;
                    self.each(&[row], |_, turn| {
                        turn.run(Pace::UNIT, |machine, data, listener| {
                            answer = Some(machine.ask_engine(step, dt_ms, data, listener));
                            Outcome::default()
                        });
                    });
                    let Some(answer) = answer else { return false };
                    hits[count % BLOCK] = Hit { place, answer };
                    (count, place) = (count + usize::from(answer != 0), place + 1);
                    true
                });
            }
        }
        count
    }

    fn run_kernel(
        &mut self,
        table: &'static Table<M>,
        function: u16,
        step: &Step,
        rows: &mut Vec<u16>,
        hits: &mut [Hit; BLOCK],
    ) -> usize {
        let Some(function) = table.function(function) else { return 0 };
        let mut progress = Progress::default();
        while progress.begun < rows.len() {
            let (&Shared { frame, wanted, clock, .. }, param) = (self.shared, self.param);
            let result = catch_unwind(AssertUnwindSafe(|| {
                let mut kernel = Kernel {
                    block: self.block.reborrow(),
                    selection: rows,
                    table,
                    step: *step,
                    dt_ms: clock.dt_ms,
                    frame,
                    param,
                    queue: self.desk.queue,
                    mailbox: &mut self.desk.mailbox,
                    tracer: &mut Telling { output: self.desk.output, wanted, logs: false },
                    hits,
                    progress: &mut progress,
                };
                if !M::Data::run_own_kernel(function, &mut kernel) {
                    kernel.run(|me, ctx| function.step(me, ctx));
                }
            }));

            let eventful = progress.eventful.take();
            if result.is_ok() && eventful.is_none() {
                break;
            }
            progress.begun -= 1;
            let row = rows.swap_remove(progress.begun);
            if let Err(payload) = result {
                self.after_panic(row, payload);
            } else if self.block.get(row).is_none() {
                // The callback has made its own query data refuse the entity.
                self.desk.abandon(self.block.entity(row), None);
            } else if let (Some(answer), Next::Engine(handover)) = (eventful, step.if_true) {
                self.desk.output.borrow_mut().take_commands(self.desk.queue);
                self.each(&[row], |_, turn| resume(turn, table, handover, answer));
            }
        }
        progress.hits
    }
}

#[inline(always)]
fn resume<M: EcsFsm>(
    turn: &mut Turn<'_, '_, '_, '_, '_, '_, M>,
    table: &'static Table<M>,
    handover: Handover,
    answer: u32,
) {
    turn.resume(table, Pace::UNIT, handover.resume(answer, turn.shared.clock.dt_ms));
}
