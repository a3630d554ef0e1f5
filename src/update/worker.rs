//! The update of one block. Each group takes the steps of its plan together, and only the machines
//! for which something happens go on to a route or to the engine.

use std::{cell::RefCell, mem};

use bevy_ecs::{prelude::*, system::SystemParamItem};
use detent_core::{
    Fsm, Status, Table,
    host::{Handover, Next, Resume},
};

use super::{
    crowd::Crowd,
    groups::{Group, Groups, WeakTable, address},
    named::Named,
    routes::Routes,
};
use crate::{
    access::{Block, EcsFsm, Hit, ParamOf, ParamRef, RowOf},
    call::Context,
    react::Buffers,
    transitions::Log,
};

/// What one thread works with. It keeps its memory from frame to frame.
pub(crate) struct Worker<M: Fsm> {
    pub(super) log: RefCell<Log>,
    pub(super) groups: Groups<M>,
    named: Named,
    buffers: Buffers<M>,
    /// The rows that the first pass has left, those of them that are in no group, and those that can join one.
    rest: Vec<u16>,
    others: Vec<u16>,
    joining: Vec<u16>,
    selections: Selections,
}

impl<M: Fsm> Default for Worker<M> {
    fn default() -> Self {
        let (log, groups, named, buffers, rest, others, joining, selections) = Default::default();
        Self { log, groups, named, buffers, rest, others, joining, selections }
    }
}

/// The rows that are on their way through a plan, a route or a start.
#[derive(Default)]
struct Selections {
    /// By step, the rows that have come to it.
    waiting: Vec<Vec<u16>>,
    hits: Vec<Hit>,
    /// The rows that have said yes to the step under way.
    yes: Vec<u16>,
    /// By row, the answer that the engine will need.
    answers: Vec<u32>,
    /// The rows that take one route together.
    together: Vec<u16>,
    /// The rows that are to start, each after its chart's address and its first state.
    starts: Vec<((usize, u8), u16)>,
}

impl<M: EcsFsm> Worker<M> {
    pub(super) fn update(
        &mut self,
        mut block: Block<'_, RowOf<M>>,
        param: &SystemParamItem<'_, '_, ParamOf<M>>,
        context: &Context<'_>,
    ) {
        let Self { log, groups, named, buffers, rest, others, joining, selections } = self;
        let (len, time) = (block.len(), context.clock.frame);
        if selections.answers.len() < len {
            selections.answers.resize(len, 0);
            selections.hits.resize(len, Hit::default());
        }
        groups.sort_plain(block.reborrow(), time, rest);
        let param = ParamRef::Shared(param);
        let mut crowd =
            Crowd { block: block.reborrow(), param, buffers, log, context, panicked: Vec::new() };
        named.update(&mut crowd, rest);
        groups.sort(crowd.block.reborrow(), rest.drain(..), time, |row, is_new| match is_new {
            true => joining.push(row),
            false => others.push(row),
        });
        if !others.is_empty() || !joining.is_empty() {
            crowd.each(others, |row, call| {
                if call.machine.is_synced() && call.machine.is_running() {
                    groups.update_alone(call, time);
                } else if call.sync_or_postpone() {
                    joining.push(row);
                }
            });
            others.clear();
            // Otherwise a machine's first `update` must wait for its component.
            if !context.settings.has_state_components {
                selections.start(&mut crowd, groups, joining);
            }
            groups.sort(crowd.block.reborrow(), joining.drain(..), time, |row, _| others.push(row));
            crowd.each(others, |_, call| groups.update_alone(call, time));
            others.clear();
        }
        for group in groups.all.iter_mut().filter(|group| !group.rows.is_empty()) {
            if let Some(table) = group.table.as_ref().and_then(WeakTable::upgrade) {
                selections.run(&mut crowd, &table, group);
            }
        }
    }
}

impl Selections {
    /// Starts those of `rows` that are to, and have nothing else to see to. No time passes in that.
    /// It takes out those that panic.
    fn start<M: EcsFsm>(
        &mut self,
        crowd: &mut Crowd<'_, '_, '_, M>,
        groups: &mut Groups<M>,
        rows: &mut Vec<u16>,
    ) {
        let Self { starts, together, hits, .. } = self;
        let Crowd { block, param, buffers, log, context, .. } = crowd;
        let (context, param) = (&context.standing_still(), param.reborrow());
        let mut crowd =
            Crowd { block: block.reborrow(), param, buffers, log, context, panicked: Vec::new() };
        starts.clear();
        starts.extend(rows.iter().filter_map(|&row| {
            let (mut machine, _) = crowd.block.get(row)?;
            let (chart, cursor, _) = machine.as_group_member().filter(|_| machine.can_start())?;
            let key = (address(chart), cursor.start());
            machine.bypass_change_detection().ensure_seed();
            Some((key, row))
        }));
        starts.sort_by_key(|&(key, _)| key);
        for alike in starts.chunk_by(|a, b| a.0 == b.0) {
            together.clear();
            together.extend(alike.iter().map(|&(_, row)| row));
            let ((_, start), first) = alike[0];
            match crowd.block.get(first).and_then(|(mut machine, _)| {
                Some((
                    machine.table_handle()?,
                    groups.start_route(machine.bypass_change_detection())?,
                ))
            }) {
                Some((table, route)) => {
                    crowd.follow(&table, route, |_, _| Resume::start(start), together, hits);
                }
                None => crowd.each(together, |_, call| _ = call.catch_up()),
            }
        }
        rows.retain(|row| !crowd.panicked.contains(row));
    }

    /// Takes a group's rows through its plan, and leaves it empty.
    fn run<M: EcsFsm>(
        &mut self,
        crowd: &mut Crowd<'_, '_, '_, M>,
        table: &Table<M>,
        group: &mut Group<M>,
    ) {
        let Group { rows, plan, routes, .. } = group;
        if self.waiting.len() < plan.steps.len() {
            self.waiting.resize_with(plan.steps.len(), Vec::new);
        }
        // Most rows go from step to step in the group's own vector, and the others join them there.
        let mut next = plan.first;
        let mut yes = mem::take(&mut self.yes);
        for (at, step) in plan.steps.iter().enumerate() {
            if next != Next::Step(at) {
                if self.waiting[at].is_empty() {
                    continue;
                }
                self.send(crowd, table, routes, next, rows);
            }
            rows.append(&mut self.waiting[at]);
            let hits = crowd.ask(table, step, routes, rows, &mut self.hits);
            for hit in self.hits[..hits].iter().rev() {
                let row = rows.swap_remove(hit.place as usize);
                if step.keeps_answer {
                    self.answers[usize::from(row)] = hit.answer;
                }
                yes.push(row);
            }
            self.send(crowd, table, routes, step.if_true, &mut yes);
            next = step.if_false;
        }
        self.send(crowd, table, routes, next, rows);
        self.yes = yes;
    }

    #[inline]
    fn send<M: EcsFsm>(
        &mut self,
        crowd: &mut Crowd<'_, '_, '_, M>,
        table: &Table<M>,
        routes: &mut Routes,
        to: Next,
        rows: &mut Vec<u16>,
    ) {
        match to {
            _ if rows.is_empty() => return,
            Next::Step(step) => self.waiting[step].extend_from_slice(rows),
            Next::Engine(handover) => self.hand_over(crowd, table, routes, handover, rows),
            Next::Done => {}
        }
        rows.clear();
    }

    /// Has the rows that go the same way take their route together, or else go to the engine one by one.
    #[inline(never)]
    fn hand_over<M: EcsFsm>(
        &mut self,
        crowd: &mut Crowd<'_, '_, '_, M>,
        table: &Table<M>,
        routes: &mut Routes,
        handover: Handover,
        rows: &mut Vec<u16>,
    ) {
        let Self { answers, together, hits, .. } = self;
        let answer = |row: u16| answers[usize::from(row)];
        while let Some(&first) = rows.first() {
            let is_same = |row: &u16| {
                Routes::key(handover, answer(*row)) == Routes::key(handover, answer(first))
            };
            together.clear();
            if rows.iter().all(is_same) {
                mem::swap(rows, together);
            } else {
                together.extend(rows.extract_if(.., |row| is_same(row)));
            }
            let resume = |row, dt_ms| handover.resume(answer(row), dt_ms);
            match crowd.block.get(first).and_then(|(mut machine, _)| {
                routes.of(handover, answer(first), machine.bypass_change_detection())
            }) {
                Some(route) => crowd.follow(table, route, resume, together, hits),
                None => {
                    crowd.each(together, |row, call| _ = call.resume(resume(row, call.dt_ms())));
                }
            }
        }
    }
}
