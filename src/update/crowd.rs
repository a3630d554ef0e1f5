//! Running functions for some rows of a block: together in a kernel, or one by one.

use std::{
    any::Any,
    cell::RefCell,
    panic::{AssertUnwindSafe, catch_unwind},
};

use bevy_ecs::{prelude::*, system::SystemParamItem};
use detent_core::{
    Table,
    host::{Change, Function, Next, Pending, Question, Resume, Route, Stage, Step},
};

use super::routes::Routes;
use crate::{
    access::{Block, EcsAccess, EcsFsm, Hit, Kernel, ParamOf, ParamRef, Progress, RowOf},
    call::{Call, Context},
    react::Buffers,
    transitions::{Entry, Item, Log, TAKEN, Writer},
};

/// A block with all that its machines' calls need.
pub(super) struct Crowd<'a, 'w, 's, M: EcsFsm> {
    pub(super) block: Block<'a, RowOf<M>>,
    pub(super) param: ParamRef<'a, SystemParamItem<'w, 's, ParamOf<M>>>,
    pub(super) buffers: &'a mut Buffers<M>,
    pub(super) log: &'a RefCell<Log>,
    pub(super) context: &'a Context<'a>,
    /// The rows that have lost the rest of their update to a panic.
    pub(super) panicked: Vec<u16>,
}

impl<'w, 's, M: EcsFsm> Crowd<'_, 'w, 's, M> {
    #[inline(always)]
    fn call(&mut self, row: u16) -> Option<Call<'_, 'w, 's, M>> {
        let entity = self.block.entity(row);
        let item = self.block.get(row)?;
        let writer = Writer { log: self.log, entity, call: item.0.birth(), round: 0 };
        Some(Call::new(item, self.param.reborrow(), self.buffers, writer, self.context))
    }

    /// Does `work` for each of `rows`. A panic costs only that machine the rest of its update.
    #[inline(never)]
    pub(super) fn each(
        &mut self,
        rows: &[u16],
        mut work: impl FnMut(u16, &mut Call<'_, '_, '_, M>),
    ) {
        let mut begun = 0;
        while let Err(payload) = catch_unwind(AssertUnwindSafe(|| {
            while let Some(&row) = rows.get(begun) {
                begun += 1;
                if let Some(mut call) = self.call(row) {
                    work(row, &mut call);
                }
            }
        })) {
            self.after_panic(rows[begun - 1], payload);
        }
    }

    /// Does `work` for a row whose update has been begun with no [`Call`] around its functions.
    #[inline(always)]
    pub(super) fn go_on(&mut self, row: u16, mut work: impl FnMut(&mut Call<'_, '_, '_, M>)) {
        if self.block.get(row).is_none() {
            self.abandon(row);
            return;
        }
        self.each(&[row], |_, call| {
            call.after_kernel(Stage::Between);
            work(call);
        });
    }

    #[cold]
    pub(super) fn after_panic(&mut self, row: u16, payload: Box<dyn Any + Send>) {
        self.panicked.push(row);
        if let Some(mut call) = self.call(row) {
            call.after_panic(payload);
            return;
        }
        self.abandon(row).panic(payload);
    }

    /// Ends the update of a machine whose callback has made its own query data refuse the entity. Its
    /// commands stand, and its events are dropped.
    #[cold]
    fn abandon(&mut self, row: u16) -> Writer<'_> {
        let writer = Writer { log: self.log, entity: self.block.entity(row), call: 0, round: 0 };
        writer.commands(&mut self.buffers.commands, Stage::Between);
        *self.buffers = Buffers::default();
        writer
    }

    /// Asks `step` of `rows`, and returns how many of `hits` it has filled. It takes out those whose
    /// update it has ended.
    #[inline]
    pub(super) fn ask(
        &mut self,
        table: &Table<M>,
        step: &Step,
        routes: &mut Routes,
        rows: &mut Vec<u16>,
        hits: &mut [Hit],
    ) -> usize {
        let mut count = 0;
        match step.question {
            Question::Function(function) | Question::Delay(function) => {
                let mut with_mail = |call: &mut Call<'_, '_, '_, M>, _, answer| {
                    if let Next::Engine(handover) = step.if_true {
                        routes.take_over(call, handover, answer);
                    }
                };
                return self.run_kernel(
                    table,
                    (function, step),
                    (None, Stage::Between),
                    rows,
                    hits,
                    &mut with_mail,
                );
            }
            Question::After(ms) => {
                let mut block = self.block.reborrow();
                for (place, &row) in (0..).zip(&*rows) {
                    let Some((mut machine, _)) = block.get(row) else { continue };
                    let answer =
                        Step::timer_answer(machine.bypass_change_detection().clock(step), ms);
                    hits[count] = Hit { place, answer };
                    count += usize::from(answer != 0);
                }
            }
            _ => {
                // Each is asked by itself, so that one whose function panics can be left out.
                let mut place = 0;
                rows.retain(|&row| {
                    let mut answer = None;
                    self.each(&[row], |_, call| answer = Some(call.ask(step)));
                    let Some(answer) = answer else { return false };
                    hits[count] = Hit { place, answer };
                    count += usize::from(answer != 0);
                    place += 1;
                    true
                });
            }
        }
        count
    }

    /// Takes `rows` along a route, a function at a time. One that asks for more goes on by itself.
    #[inline]
    pub(super) fn follow(
        &mut self,
        table: &Table<M>,
        route: &Route,
        resume: impl Fn(u16, u32) -> Resume,
        rows: &mut Vec<u16>,
        hits: &mut [Hit],
    ) {
        let (mut block, mut log) = (self.block.reborrow(), self.log.borrow_mut());
        let Some(label) = rows.iter().find_map(|&row| Some(block.get(row)?.0.label(0))) else {
            return;
        };
        let record = log.add(Item::Moved(label, route.step), 0, true);
        let enters_top = route.step.enters_top();
        // Each row gives an entry, so that room is made once.
        log.entries.extend(rows.iter().map(|&row| {
            let entity = block.entity(row);
            block.get(row).map_or(Entry { entity, call: 0, record: TAKEN }, |(mut machine, _)| {
                machine.count_move(enters_top);
                Entry { entity, call: machine.birth(), record }
            })
        }));
        if let Some(leaves) = route.leaves {
            log.add_behind(rows.len(), Item::Leaves(leaves));
        }
        drop((block, log));
        let first_enter = route.first_enter();
        for (at, own) in route.calls.iter().enumerate() {
            if at == first_enter {
                let mut block = self.block.reborrow();
                for &row in &*rows {
                    let Some((mut machine, _)) = block.get(row) else { continue };
                    let machine = machine.bypass_change_detection();
                    let start_ms = route.start_ms(|| resume(row, 0));
                    if route.touches_memory {
                        machine.inner().arrive(route, start_ms);
                    } else {
                        route.move_cursor(machine.cursor_and_memory().0, start_ms);
                    }
                }
            }
            let mut finish = |call: &mut Call<'_, '_, '_, M>, row, answer| {
                call.follow_from(
                    route,
                    (at + 1, Pending::from_answer(answer)),
                    resume(row, call.dt_ms()),
                );
            };
            let asked = self.run_kernel(
                table,
                (own.function, &own.step),
                (Some(route.step.enter), own.stage),
                rows,
                hits,
                &mut finish,
            );
            for hit in hits[..asked].iter().rev() {
                self.each(&[rows.swap_remove(hit.place as usize)], |row, call| {
                    finish(call, row, hit.answer);
                });
            }
        }
    }

    /// Runs a function for `rows`. One that it sends an event leaves them, and is given to `with_mail`.
    #[inline(never)]
    fn run_kernel(
        &mut self,
        table: &Table<M>,
        (function, step): (u16, &Step),
        (change, stage): (Option<Change>, Stage),
        rows: &mut Vec<u16>,
        hits: &mut [Hit],
        with_mail: &mut dyn FnMut(&mut Call<'_, '_, '_, M>, u16, u32),
    ) -> usize {
        let function = table.function(function);
        if matches!(function, Function::Absent) {
            return 0;
        }
        let mut progress = Progress::default();
        while progress.begun < rows.len() {
            let result = catch_unwind(AssertUnwindSafe(|| {
                let mut kernel = Kernel {
                    block: self.block.reborrow(),
                    selection: rows,
                    chart: table.chart(),
                    step: *step,
                    change,
                    time: self.context.clock.frame,
                    frame: &self.context.frame,
                    param: self.param.shared(),
                    commands: &mut self.buffers.commands,
                    mailbox: &mut self.buffers.mailbox,
                    refusals: &mut self.buffers.refusals,
                    hits,
                    progress: &mut progress,
                };
                if !M::Data::run_own_kernel(&function, &mut kernel) {
                    kernel.run(|me, ctx| function.call(me, ctx));
                }
            }));
            let stopped_at = progress.stopped_at.take();
            if result.is_ok() && stopped_at.is_none() {
                break;
            }
            let (place, answer) = (progress.begun - 1, stopped_at.unwrap_or(0));
            let row = rows[place];
            let goes_on = self.call(row).map(|mut call| {
                call.after_kernel(stage);
                !call.has_mail()
            });
            match (result, goes_on) {
                (Ok(()), Some(true)) => {
                    hits[progress.hits] = Hit { place: place as u32, answer };
                    progress.hits += usize::from(answer != 0);
                    continue;
                }
                (Ok(()), Some(false)) => self.each(&[row], |_, call| with_mail(call, row, answer)),
                (Ok(()), None) => _ = self.abandon(row),
                (Err(payload), ..) => self.after_panic(row, payload),
            }
            rows.swap_remove(place);
            progress.begun = place;
        }
        progress.hits
    }
}
