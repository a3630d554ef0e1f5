//! The log of what machines have done, which waits until commands are applied.
//!
//! Callbacks run with only their own entity at hand. Each thread appends to a log of its own, and
//! `react` reads them in one order.

use std::{any::Any, cell::RefCell, mem, panic::resume_unwind};

use bevy_ecs::{prelude::*, world::CommandQueue};
use detent_core::{
    Fsm, Status,
    host::{Move, NONE, Position, Stage, View},
    limits::LEAVES,
};
use smallvec::SmallVec;

use crate::{machine::StateMachine, state_ref::Label};

/// How far back a call's own entries can lie, behind those of the others that took a route with it.
const RECENT: usize = 1 << 16;

pub(crate) struct Entry {
    pub(crate) entity: Entity,
    /// How many answers lie between its call and one that answered nothing.
    pub(crate) round: u32,
    pub(crate) item: Item,
}

#[derive(Default)]
pub(crate) enum Item {
    /// It has been taken.
    #[default]
    None,
    /// A transition of a machine that has the states of this label.
    Moved(Label, Move),
    /// The active leaves, by lane, after the transitions of a chart with regions.
    Leaves([u8; LEAVES]),
    Jumped(Box<Jump>),
    /// What a function queued.
    Commands(Box<CommandQueue>, Stage),
    /// Something of the plugin's own that needs the whole world.
    Job(Box<CommandQueue>),
    /// Something else that Studio wants to know, of the table with this key.
    #[cfg(feature = "studio")]
    Traced(u64, detent_trace::studio::Sight),
}

/// Where a machine is after a jump, which is any change but a transition: an insertion, a removal, a
/// reset, a restore, a load or a reload.
pub(crate) struct Jump {
    pub(crate) active: SmallVec<[Label; 2]>,
    pub(crate) phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Phase {
    /// Its active states are known. It has none if it has stopped, or has yet to start.
    Known,
    /// It waits for its table, and will then be found running.
    Loading,
    /// The entity has no such machine.
    Absent,
}

impl Jump {
    pub(crate) fn to<M: Fsm>(machine: Option<&StateMachine<M>>) -> Self {
        let Some(machine) = machine else {
            return Self { active: SmallVec::new(), phase: Phase::Absent };
        };
        let is_loading = machine.waiting().is_some_and(|it| it.save.current_name().is_some());
        let view = machine.view();
        let active = view.active_rows().map(|row| machine.label(row)).collect();
        Self { active, phase: if is_loading { Phase::Loading } else { Phase::Known } }
    }
}

/// An entry's place in the order of the log.
#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    /// In an update, the machine's birth number. Otherwise a number of the call's own.
    pub(crate) call: u32,
    pub(crate) entry: u32,
}

#[derive(Default)]
pub(crate) struct Log {
    pub(crate) entries: Vec<Entry>,
    pub(crate) order: Vec<Place>,
    /// Whether it has more than transitions, which may have nobody to tell.
    pub(crate) has_work: bool,
    /// Queues that have been applied, kept for their memory.
    #[expect(clippy::vec_box, reason = "an entry keeps one in its box")]
    pub(crate) spare_queues: Vec<Box<CommandQueue>>,
}

impl Log {
    #[inline(always)]
    pub(crate) fn push(&mut self, entity: Entity, call: u32, round: u32, item: Item) {
        self.has_work |= matches!(item, Item::Jumped(_) | Item::Commands(..) | Item::Job(_));
        self.order.push(Place { call, entry: self.entries.len() as u32 });
        self.entries.push(Entry { entity, round, item });
    }

    /// Moves the entries of `other` behind its own, and gives that queues for as many commands.
    pub(crate) fn append(&mut self, other: &mut Self) {
        if mem::take(&mut other.has_work) {
            self.has_work = true;
            let used = other
                .entries
                .iter()
                .filter(|it| matches!(it.item, Item::Commands(..) | Item::Job(_)));
            let kept = self.spare_queues.len().saturating_sub(used.count());
            other.spare_queues.extend(self.spare_queues.drain(kept..));
        }
        if self.entries.is_empty() {
            mem::swap(&mut self.entries, &mut other.entries);
            return mem::swap(&mut self.order, &mut other.order);
        }
        let first = self.entries.len() as u32;
        self.order.extend(other.order.drain(..).map(|it| Place { entry: first + it.entry, ..it }));
        self.entries.append(&mut other.entries);
    }
}

/// Writes one call's entries.
#[derive(Clone, Copy)]
pub(crate) struct Writer<'a> {
    pub(crate) log: &'a RefCell<Log>,
    pub(crate) entity: Entity,
    pub(crate) call: u32,
    pub(crate) round: u32,
}

impl Writer<'_> {
    #[inline(always)]
    pub(crate) fn push(self, item: Item) {
        self.log.borrow_mut().push(self.entity, self.call, self.round, item);
    }

    pub(crate) fn job(self, job: impl FnOnce(&mut World) + Send + 'static) {
        let mut queue = self.log.borrow_mut().spare_queues.pop().unwrap_or_default();
        queue.push(job);
        self.push(Item::Job(queue));
    }

    /// Takes what a function has queued.
    #[inline(never)]
    pub(crate) fn commands(self, queue: &mut CommandQueue, stage: Stage) {
        if !queue.is_empty() {
            let mut full = self.log.borrow_mut().spare_queues.pop().unwrap_or_default();
            mem::swap(queue, &mut full);
            self.push(Item::Commands(full, stage));
        }
    }

    /// Ends some transitions. One move tells of only one region.
    #[inline]
    pub(crate) fn arrived(self, view: &View<'_>) {
        if view.chart.root.lanes > 1 {
            let mut leaves = [NONE; LEAVES];
            (0..view.chart.root.lanes).for_each(|lane| leaves[usize::from(lane)] = view.leaf(lane));
            self.push(Item::Leaves(leaves));
        }
    }

    /// Takes back the last transition, if a panic has left the machine at `view`, short of its end.
    #[cold]
    pub(crate) fn retract_unfinished(self, view: &View<'_>) {
        let log = &mut *self.log.borrow_mut();
        for entry in log.entries.iter_mut().rev().take(RECENT).filter(|it| it.entity == self.entity)
        {
            if let Item::Moved(_, step) = entry.item {
                if view.leaf(step.lane(view.chart)) == step.enter.to {
                    return;
                }
                entry.item = Item::None;
                if !step.is_joined {
                    return;
                }
            }
        }
    }

    /// Ends the last transition where a failure has stopped it, which is at `view`.
    #[cold]
    pub(crate) fn cut_short(self, view: &View<'_>) {
        let log = &mut *self.log.borrow_mut();
        for entry in log.entries.iter_mut().rev().take(RECENT).filter(|it| it.entity == self.entity)
        {
            let Item::Moved(_, step) = &mut entry.item else { continue };
            if step.enter.to != NONE && !step.is_late_entry() {
                step.enter.to = view.leaf_in(step.enter.to);
                step.kept_ahead = if step.enter.to == NONE { NONE } else { step.kept_ahead };
                step.whole.iter_mut().for_each(|whole| whole.to = view.leaf_in(whole.to));
                step.whole.take_if(|whole| (whole.from, whole.to) == (NONE, NONE));
            }
            if !step.is_joined {
                return;
            }
        }
    }

    /// The leaves that its call has come to in its last hundred entries.
    pub(crate) fn recent_leaves(self) -> std::collections::BTreeSet<u8> {
        let log = self.log.borrow();
        let recent = log
            .entries
            .iter()
            .zip(&log.order)
            .rev()
            .take(100)
            .filter(|(it, place)| (it.entity, place.call) == (self.entity, self.call));
        recent
            .filter_map(
                |(it, _)| {
                    if let Item::Moved(_, step) = it.item { Some(step.enter.to) } else { None }
                },
            )
            .collect()
    }

    /// Passes a callback's panic on, to where the app's error handler can have it.
    pub(crate) fn panic(self, payload: Box<dyn Any + Send>) {
        self.job(|_| resume_unwind(payload));
    }
}
