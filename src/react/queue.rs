//! The calls that wait to be applied: in order for all, or ahead of that for one entity.

use std::{cell::RefCell, mem, ops::Range};

use bevy_ecs::{entity::EntityHashMap, prelude::*};

use super::{
    order::sort_by_birth,
    registry::Type,
    steps::{Planner, Step},
};
use crate::transitions::{Entry, Item, Log, Place, Writer};

/// For so few waiting entries, a search is quicker than an index.
const FEW: usize = 8;

/// Sorts places stably, by something of their entities.
pub(crate) type UserOrder = fn(&World, &mut [Place], &dyn Fn(u32) -> Entity);

/// Positions are those in the log's order.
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
    scratch: Vec<Place>,
    /// Each entity's first and last position, and each position's next. It is built only when asked.
    index: EntityHashMap<(usize, usize)>,
    links: Vec<usize>,
    /// What is left of the calls that have been begun, last first.
    steps: Vec<Step>,
    /// Those calls, outermost first: the entity, the round, and where its steps begin.
    begun: Vec<(Entity, u32, usize)>,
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
        self.log.get_mut().order.is_empty()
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
        let start = if self.unsorted.is_empty() { log.order.len() } else { self.unsorted.start };
        log.append(other);
        self.unsorted = start..log.order.len();
    }

    pub(super) fn has_news(&mut self) -> bool {
        self.announced < self.log.get_mut().order.len()
    }

    /// Puts an update's entries in order.
    pub(super) fn sort(&mut self, user_order: Option<(&World, UserOrder)>) {
        let Log { entries, order, .. } = self.log.get_mut();
        let places = &mut order[mem::take(&mut self.unsorted)];
        if !places.is_empty() {
            let entity = |entry: u32| entries[entry as usize].entity;
            sort_by_birth(places, &mut self.scratch, entity);
            user_order.into_iter().for_each(|(world, sort)| sort(world, places, &entity));
            self.index.clear();
            self.links.clear();
        }
    }

    /// The entries that have come since the last time, in order.
    pub(super) fn news(&mut self) -> impl Iterator<Item = &Entry> + Clone {
        let Log { entries, order, .. } = &*self.log.get_mut();
        let new = mem::replace(&mut self.announced, order.len())..order.len();
        order[new].iter().map(|place| &entries[place.entry as usize])
    }

    /// The positions that have come since a drain last looked.
    pub(super) fn take_unseen(&mut self) -> Range<usize> {
        let end = self.log.get_mut().order.len();
        mem::replace(&mut self.unseen, end)..end
    }

    pub(super) fn entry(&mut self, position: usize) -> &mut Entry {
        let log = self.log.get_mut();
        &mut log.entries[log.order[position].entry as usize]
    }

    /// Whether anything is left to do for the entity.
    pub(super) fn has_more_of(&mut self, entity: Entity) -> bool {
        self.steps_of(entity).is_some() || self.first_of(entity).is_some()
    }

    /// Goes on to the entity's next call, or with `None` to the next of all. It gives the entity, the
    /// round, and whether the call has commands.
    #[inline]
    pub(super) fn begin(
        &mut self,
        of: Option<Entity>,
        wanted: Wanted<'_>,
    ) -> Option<(Entity, u32, bool)> {
        // A command has interrupted it, or a panic has.
        if let Some(entity) = of.or(self.begun.last().map(|&(entity, ..)| entity))
            && let Some((call, _)) = self.steps_of(entity)
        {
            return Some((entity, self.begun[call].1, true));
        }
        let start = match of {
            Some(entity) => self.first_of(entity)?,
            None => self.first()?,
        };
        let Log { entries, order, .. } = self.log.get_mut();
        let (first, order) = (order[start], &order[start..]);
        let Entry { entity, round, ref item } = entries[first.entry as usize];
        // A jump stands alone, since it parts the transitions before it from those after.
        let is_jump = matches!(item, Item::Jumped(_));
        let (mut len, mut has_commands) = (0, false);
        while let Some(place) = order.get(len).filter(|place| place.call == first.call)
            && let entry = &entries[place.entry as usize]
            && entry.entity == entity
            && (len == 0 || !(is_jump || matches!(entry.item, Item::Jumped(_))))
        {
            has_commands |= matches!(entry.item, Item::Commands(..));
            len += 1;
        }
        let items = order[..len].iter().map(|it| mem::take(&mut entries[it.entry as usize].item));
        // Commands may add an observer or a scoped entity.
        let (observers, scopes) = (wanted.observers || has_commands, wanted.scopes || has_commands);
        let base = self.steps.len();
        Planner::new(&mut self.steps, observers, scopes, wanted.bindings).plan(items);
        self.steps[base..].reverse();
        if self.steps.len() > base {
            self.begun.push((entity, round, base));
        }
        Some((entity, round, has_commands))
    }

    /// The next step of the entity's call that has been begun.
    #[inline]
    pub(super) fn take_step(&mut self, entity: Entity) -> Option<Step> {
        let (call, steps) = self.steps_of(entity)?;
        self.begun[call + 1..].iter_mut().for_each(|(.., base)| *base -= 1);
        if steps.len() == 1 {
            self.begun.remove(call);
        }
        Some(self.steps.remove(steps.end - 1))
    }

    #[inline]
    fn steps_of(&self, entity: Entity) -> Option<(usize, Range<usize>)> {
        let call = self.begun.iter().rposition(|&(of, ..)| of == entity)?;
        let end = self.begun.get(call + 1).map_or(self.steps.len(), |&(.., base)| base);
        Some((call, self.begun[call].2..end))
    }

    #[inline]
    fn is_waiting(&mut self, position: usize) -> bool {
        !matches!(self.entry(position).item, Item::None)
    }

    #[inline]
    fn first(&mut self) -> Option<usize> {
        self.unseen = self.log.get_mut().order.len();
        self.head = (self.head..self.unseen).find(|&at| self.is_waiting(at))?;
        Some(self.head)
    }

    fn first_of(&mut self, entity: Entity) -> Option<usize> {
        let end = self.log.get_mut().order.len();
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
        self.peak = self.peak.max(log.order.len());
        log.entries.clear();
        log.order.clear();
        log.has_work = false;
        if !self.links.is_empty() {
            self.index.clear();
            self.links.clear();
        }
        self.head = 0;
        self.announced = 0;
        self.unseen = 0;
    }

    /// The most entries that it has had at once since the last time.
    pub(super) fn take_peak(&mut self) -> usize {
        mem::take(&mut self.peak)
    }
}
