//! The calls that wait to be applied: in order for all, or ahead of that for one entity.

use std::{cell::RefCell, mem, ops::Range};

use bevy_ecs::{entity::EntityHashMap, prelude::*};

use super::{
    order::{Sorter, UserOrder},
    reactions::{Planner, Reaction},
    registry::Type,
};
use crate::transitions::{Entry, Item, Log, Record, TAKEN, Writer};

/// For so few waiting entries, a search is quicker than an index.
const FEW: usize = 8;

/// Positions are those of the log's entries.
#[derive(Default)]
pub(crate) struct Queue {
    pub(crate) log: RefCell<Log>,
    /// All before this has been begun.
    head: usize,
    /// Messages have been written for all before this.
    announced: usize,
    /// No drain has seen the entries from this on.
    unseen: usize,
    /// Those of an update, until they are put in order.
    unsorted: Range<usize>,
    sorter: Sorter,
    /// Each entity's first and last position, and each position's next. It is built only when asked.
    index: EntityHashMap<(usize, usize)>,
    links: Vec<usize>,
    /// The reactions of calls: first those that are shared, and then those of the calls under way.
    reactions: Vec<Reaction>,
    shared_reactions: usize,
    /// By record, the reactions that its entries share, and whether those are for observers and for scopes.
    plans: Vec<Option<(Range<usize>, (bool, bool))>>,
    /// The calls under way, outermost first: the entity, the round, and the reactions that are left.
    begun: Vec<(Entity, u32, Range<usize>)>,
    /// The number of the last call from outside.
    calls: u32,
    /// The most entries at once, since [`Self::take_peak`].
    peak: usize,
}

/// Who wants to hear of transitions, besides the readers of messages.
#[derive(Clone, Copy)]
pub(super) struct Wanted<'a> {
    pub(super) observers: bool,
    pub(super) scopes: bool,
    pub(super) bindings: Option<&'a Type>,
}

impl Queue {
    pub(super) fn is_empty(&mut self) -> bool {
        self.log.get_mut().entries.is_empty()
    }

    /// A writer for a call that is not part of an update.
    pub(crate) fn writer(&mut self, entity: Entity, round: u32) -> Writer<'_> {
        self.calls = self.calls.wrapping_add(1);
        // No birth number has the highest bit.
        Writer { log: &self.log, entity, call: self.calls | 1 << 31, round }
    }

    /// Takes what a thread's machines have done in an update.
    pub(crate) fn add_update(&mut self, other: &mut Log) {
        let log = self.log.get_mut();
        let start = if self.unsorted.is_empty() { log.entries.len() } else { self.unsorted.start };
        log.append(other);
        self.unsorted = start..log.entries.len();
    }

    pub(super) fn has_news(&mut self) -> bool {
        self.announced < self.log.get_mut().entries.len()
    }

    /// Puts an update's entries in order.
    pub(super) fn sort(&mut self, user_order: Option<(&World, UserOrder)>) {
        let entries = &mut self.log.get_mut().entries[mem::take(&mut self.unsorted)];
        if !entries.is_empty() {
            self.sorter.by_birth(entries);
            user_order.into_iter().for_each(|(world, sort)| sort(world, entries));
            self.index.clear();
            self.links.clear();
        }
    }

    /// The positions that have come since the last time.
    pub(super) fn take_news(&mut self) -> Range<usize> {
        let end = self.log.get_mut().entries.len();
        mem::replace(&mut self.announced, end)..end
    }

    /// The positions that have come since a drain last looked.
    pub(super) fn take_unseen(&mut self) -> Range<usize> {
        let end = self.log.get_mut().entries.len();
        mem::replace(&mut self.unseen, end)..end
    }

    pub(super) fn entry(&mut self, position: usize) -> &mut Entry {
        &mut self.log.get_mut().entries[position]
    }

    /// Whether anything is left to do for the entity.
    pub(super) fn has_more_of(&mut self, entity: Entity) -> bool {
        self.call_of(entity).is_some() || self.first_of(entity).is_some()
    }

    /// Goes on to the entity's next call, or with `None` to the next of all. It gives the entity, the
    /// round, and whether the call has commands.
    #[inline(always)]
    pub(super) fn begin(
        &mut self,
        of: Option<Entity>,
        wanted: Wanted<'_>,
    ) -> Option<(Entity, u32, bool)> {
        // A command has interrupted it, or a panic has.
        if let Some(entity) = of.or(self.begun.last().map(|&(entity, ..)| entity))
            && let Some(call) = self.call_of(entity)
        {
            return Some((entity, self.begun[call].1, true));
        }
        let start = match of {
            Some(entity) => self.first_of(entity)?,
            None => self.first()?,
        };
        let log = &*self.log.get_mut();
        let entry @ Entry { entity, call, record } = log.entries[start];
        let Record { round, is_shared, .. } = log.records[record as usize];
        // A jump stands alone, since it parts the transitions before it from those after.
        let is_jump = |entry| matches!(log.item(entry), Item::Jumped(_));
        let (mut len, mut has_commands) = (1, matches!(log.item(entry), Item::Commands(..)));
        while let Some(&next) = log.entries.get(start + len)
            && (next.call, next.entity) == (call, entity)
            && !(is_jump(entry) || is_jump(next))
        {
            has_commands |= matches!(log.item(next), Item::Commands(..));
            len += 1;
        }
        // Commands may add an observer or a scoped entity.
        let readers = (wanted.observers || has_commands, wanted.scopes || has_commands);
        // With regions, a route's leaves are the record after its move.
        let is_route = match &log.entries[start + 1..start + len] {
            [] => is_shared,
            &[next] => {
                is_shared && next.record == record + 1 && matches!(log.item(next), Item::Leaves(_))
            }
            _ => false,
        };
        let shared = is_route.then_some(record as usize);
        let reactions = match shared.and_then(|record| self.plans.get(record)?.clone()) {
            Some((reactions, planned_for)) if planned_for == readers => {
                self.entry(start).record = TAKEN;
                self.entry(start + len - 1).record = TAKEN;
                reactions
            }
            _ => self.plan(start..start + len, shared, readers, wanted.bindings),
        };
        if !reactions.is_empty() {
            self.begun.push((entity, round, reactions));
        }
        Some((entity, round, has_commands))
    }

    /// Takes the entries of one call, and gives its reactions. They are kept for the others that have the `shared` record.
    #[inline(never)]
    fn plan(
        &mut self,
        positions: Range<usize>,
        shared: Option<usize>,
        readers @ (observers, scopes): (bool, bool),
        bindings: Option<&Type>,
    ) -> Range<usize> {
        if self.begun.is_empty() {
            self.reactions.truncate(self.shared_reactions);
        }
        let (Log { entries, records, .. }, first) = (self.log.get_mut(), self.reactions.len());
        let taken = entries[positions].iter_mut().map(|it| mem::replace(&mut it.record, TAKEN));
        let taken = taken.filter_map(|record| Some(records.get_mut(record as usize)?.item.take()));
        Planner::new(&mut self.reactions, observers, scopes, bindings).plan(taken);
        if let Some(record) = shared.filter(|_| self.begun.is_empty()) {
            self.shared_reactions = self.reactions.len();
            self.plans.resize(self.plans.len().max(record + 1), None);
            self.plans[record] = Some((first..self.shared_reactions, readers));
        }
        first..self.reactions.len()
    }

    /// The next reaction of the entity's call that has been begun.
    #[inline(always)]
    pub(super) fn take_reaction(&mut self, entity: Entity) -> Option<&mut Reaction> {
        let call = self.call_of(entity)?;
        let (.., left) = &mut self.begun[call];
        let reaction = left.next()?;
        match left.start == left.end {
            true if call + 1 == self.begun.len() => self.begun.truncate(call),
            true => _ = self.begun.remove(call),
            false => {}
        }
        Some(&mut self.reactions[reaction])
    }

    #[inline(always)]
    fn call_of(&self, entity: Entity) -> Option<usize> {
        self.begun.iter().rposition(|&(of, ..)| of == entity)
    }

    #[inline]
    fn is_waiting(&mut self, position: usize) -> bool {
        self.entry(position).record != TAKEN
    }

    #[inline]
    fn first(&mut self) -> Option<usize> {
        self.unseen = self.log.get_mut().entries.len();
        self.head = (self.head..self.unseen).find(|&at| self.is_waiting(at))?;
        Some(self.head)
    }

    fn first_of(&mut self, entity: Entity) -> Option<usize> {
        let end = self.log.get_mut().entries.len();
        if end - self.head <= FEW {
            return (self.head..end)
                .find(|&at| self.entry(at).entity == entity && self.is_waiting(at));
        }
        let indexed = self.links.len();
        self.links.resize(end, usize::MAX);
        for at in indexed.max(self.head)..end {
            let of = self.entry(at).entity;
            let (_, last) = self.index.entry(of).or_insert((at, at));
            if *last != at {
                self.links[mem::replace(last, at)] = at;
            }
        }
        let mut first = self.index.get(&entity)?.0;
        while !self.is_waiting(first) {
            first = Some(self.links[first]).filter(|&next| next != usize::MAX)?;
            self.index.get_mut(&entity)?.0 = first;
        }
        Some(first)
    }

    /// Empties it, and keeps its memory.
    pub(super) fn clear(&mut self) {
        let log = self.log.get_mut();
        self.peak = self.peak.max(log.entries.len());
        log.entries.clear();
        log.records.clear();
        log.has_work = false;
        if !self.links.is_empty() {
            self.index.clear();
            self.links.clear();
        }
        self.reactions.clear();
        self.plans.clear();
        self.shared_reactions = 0;
        self.head = 0;
        self.announced = 0;
        self.unseen = 0;
    }

    /// The most entries that it has had at once since the last time.
    pub(super) fn take_peak(&mut self) -> usize {
        mem::take(&mut self.peak)
    }
}
