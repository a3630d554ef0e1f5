//! The log of what machines have done, which waits until commands are applied.
//!
//! Callbacks run with only their own entity at hand. Each thread appends to a log of its own, and
//! `react` reads them in one order.

use std::{any::Any, cell::RefCell, collections::BTreeSet, mem, panic::resume_unwind};

use bevy_ecs::{prelude::*, world::CommandQueue};
use detent_core::{
    Fsm, Status,
    host::{Move, NONE, Position, Resume, Stage, View},
    limits::LEAVES,
};
use smallvec::SmallVec;

use crate::{machine::StateMachine, state_ref::Label};

/// How far back a call's own entries can lie, behind those of the others that took a route with it.
const RECENT: usize = 1 << 16;

#[derive(Clone, Copy)]
pub(crate) struct Entry {
    pub(crate) entity: Entity,
    /// In an update, the machine's birth number. Otherwise a number of the call's own.
    pub(crate) call: u32,
    /// The place of its [`Record`], or [`TAKEN`]. Outside a log, it is the owner's to use.
    pub(crate) record: u32,
}

/// What one entry says, or all those of the machines that took a route together.
pub(crate) struct Record {
    pub(crate) item: Item,
    /// How many answers lie between its call and one that answered nothing.
    pub(crate) round: u32,
    pub(crate) is_shared: bool,
}

pub(crate) const TAKEN: u32 = u32::MAX;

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
    Job(Job),
    /// Something else that Studio wants to know, of the table with this key.
    #[cfg(feature = "studio")]
    Traced(u64, detent_trace::studio::Observation),
}

impl Item {
    /// What other entries may share stays.
    pub(crate) fn take(&mut self) -> Self {
        match self {
            Self::Moved(states, step) => Self::Moved(states.clone(), *step),
            Self::Leaves(leaves) => Self::Leaves(*leaves),
            _ => mem::take(self),
        }
    }
}

/// Something of the plugin's own that needs the whole world.
pub(crate) enum Job {
    Plain(fn(&mut World, Entity)),
    /// The rest of an update, and the function that makes it.
    Resume(Resume, fn(&mut World, Entity, Resume)),
    /// It allocates, so it is for what is rare.
    Closure(Box<dyn FnOnce(&mut World) + Send>),
}

impl Job {
    /// Does it as Bevy does a command: after those that wait, and before any that it queues.
    pub(crate) fn apply(self, world: &mut World, entity: Entity) {
        world.flush();
        match self {
            Self::Plain(job) => job(world, entity),
            Self::Resume(rest, job) => job(world, entity, rest),
            Self::Closure(job) => job(world),
        }
        world.flush();
    }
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

#[derive(Default)]
pub(crate) struct Log {
    pub(crate) entries: Vec<Entry>,
    pub(crate) records: Vec<Record>,
    /// Whether it has more than transitions, which may have nobody to tell.
    pub(crate) has_work: bool,
    /// Queues that have been applied, kept for their memory.
    #[expect(clippy::vec_box, reason = "an entry keeps one in its box")]
    pub(crate) spare_queues: Vec<Box<CommandQueue>>,
}

impl Log {
    /// Adds a record, and gives its place for the entries that are to have it.
    #[inline(always)]
    pub(crate) fn add(&mut self, item: Item, round: u32, is_shared: bool) -> u32 {
        self.has_work |= matches!(item, Item::Jumped(_) | Item::Commands(..) | Item::Job(_));
        self.records.push(Record { item, round, is_shared });
        self.records.len() as u32 - 1
    }

    /// Gives each of the last `count` entries another behind it, which says `item`.
    pub(crate) fn add_behind(&mut self, count: usize, item: Item) {
        let (record, first) = (self.add(item, 0, true), self.entries.len() - count);
        self.entries.extend_from_within(first..);
        for entry in self.entries[first + count..].iter_mut().filter(|it| it.record != TAKEN) {
            entry.record = record;
        }
    }

    #[inline(always)]
    pub(crate) fn item(&self, entry: Entry) -> &Item {
        self.records.get(entry.record as usize).map_or(&Item::None, |record| &record.item)
    }

    /// Moves the entries of `other` behind its own, and gives that queues for as many commands.
    pub(crate) fn append(&mut self, other: &mut Self) {
        if mem::take(&mut other.has_work) {
            self.has_work = true;
            let used = other.records.iter().filter(|it| matches!(it.item, Item::Commands(..)));
            let kept = self.spare_queues.len().saturating_sub(used.count());
            other.spare_queues.extend(self.spare_queues.drain(kept..));
        }
        if self.entries.is_empty() {
            mem::swap(&mut self.entries, &mut other.entries);
            return mem::swap(&mut self.records, &mut other.records);
        }
        let before = self.records.len() as u32;
        let moved = |entry: Entry| Entry { record: entry.record.saturating_add(before), ..entry };
        self.entries.extend(other.entries.drain(..).map(moved));
        self.records.append(&mut other.records);
    }

    /// Gives `edit` the moves of the entity's last transition, last first, until that returns false. A move
    /// that it sets to `None` is taken back.
    fn edit_last(&mut self, entity: Entity, mut edit: impl FnMut(&mut Option<Move>) -> bool) {
        for at in (0..self.entries.len()).rev().take(RECENT) {
            let entry = self.entries[at];
            let (true, Item::Moved(states, step)) = (entry.entity == entity, self.item(entry))
            else {
                continue;
            };
            let (states, is_joined, mut step) = (states.clone(), step.is_joined, Some(*step));
            if !edit(&mut step) {
                return;
            }
            let round = self.records[entry.record as usize].round;
            self.entries[at].record =
                step.map_or(TAKEN, |step| self.add(Item::Moved(states, step), round, false));
            if !is_joined {
                return;
            }
        }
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
        let (mut log, Self { entity, call, round, .. }) = (self.log.borrow_mut(), self);
        let record = log.add(item, round, false);
        log.entries.push(Entry { entity, call, record });
    }

    pub(crate) fn job(self, job: impl FnOnce(&mut World) + Send + 'static) {
        self.push(Item::Job(Job::Closure(Box::new(job))));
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
            self.push(Item::Leaves(view.leaves_by_lane()));
        }
    }

    /// Takes back the last transition, if a panic has left the machine at `view`, short of its end.
    #[cold]
    pub(crate) fn retract_unfinished(self, view: &View<'_>) {
        self.log.borrow_mut().edit_last(self.entity, |step| {
            step.take_if(|step| view.leaf(step.lane(view.chart)) != step.enter.to).is_some()
        });
    }

    /// Ends the last transition where a failure has stopped it, which is at `view`.
    #[cold]
    pub(crate) fn cut_short(self, view: &View<'_>) {
        self.log.borrow_mut().edit_last(self.entity, |step| {
            if let Some(step) =
                step.as_mut().filter(|it| it.enter.to != NONE && !it.is_late_entry())
            {
                step.enter.to = view.leaf_in(step.enter.to);
                step.kept_ahead = if step.enter.to == NONE { NONE } else { step.kept_ahead };
                step.whole.iter_mut().for_each(|whole| whole.to = view.leaf_in(whole.to));
                step.whole.take_if(|whole| (whole.from, whole.to) == (NONE, NONE));
            }
            true
        });
    }

    /// The leaves that its call has come to in its last hundred entries.
    pub(crate) fn recent_leaves(self) -> BTreeSet<u8> {
        let log = self.log.borrow();
        let recent = log.entries.iter().rev().take(100);
        let own = recent.filter(|it| (it.entity, it.call) == (self.entity, self.call));
        let leaf =
            |item: &Item| if let Item::Moved(_, step) = item { Some(step.enter.to) } else { None };
        own.filter_map(|&entry| leaf(log.item(entry))).collect()
    }

    /// Passes a callback's panic on, to where the app's error handler can have it.
    pub(crate) fn panic(self, payload: Box<dyn Any + Send>) {
        self.job(|_| resume_unwind(payload));
    }
}
