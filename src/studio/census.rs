//! Counting where the machines of one table are, and finding those that deserve a look.

use std::{collections::BinaryHeap, mem};

use bevy_ecs::prelude::*;
use detent_core::{Fsm, Status};
use detent_trace::studio::{Census, Limits, List, Listed, Note, Search, Writer, leaves};

use super::{
    entities::{name_of, number_of},
    tables::Table,
};
use crate::machine::StateMachine;

/// The most machines that a search names, for each table.
const FOUND: usize = 50;
/// The most that are named as stuck, and as flapping.
const ODD: usize = 10;

/// By the index of an entity, its transitions in this second of game time and in the last.
#[derive(Default)]
pub(super) struct Activity {
    second: u32,
    now: Vec<u8>,
    before: Vec<u8>,
}

impl Activity {
    pub(super) fn advance(&mut self, time_ms: u32) {
        for _ in 0..(time_ms / 1000).abs_diff(self.second).min(2) {
            mem::swap(&mut self.now, &mut self.before);
            self.now.fill(0);
        }
        self.second = time_ms / 1000;
    }

    /// Counts a transition. A start forgets all before it, which may have been another entity's.
    #[inline(always)]
    pub(super) fn count(&mut self, entity: Entity, is_start: bool) {
        let index = entity.index_u32() as usize;
        if self.now.len() <= index {
            self.now.resize(index + 1, 0);
            self.before.resize(index + 1, 0);
        }
        if is_start {
            (self.now[index], self.before[index]) = (0, 0);
        } else {
            self.now[index] = self.now[index].saturating_add(1);
        }
    }

    #[inline(always)]
    pub(super) fn per_second(&self, entity: Entity) -> u16 {
        let count = |counts: &[u8]| counts.get(entity.index_u32() as usize).copied().unwrap_or(0);
        count(&self.now).max(count(&self.before)).into()
    }
}

/// Of any number of machines, the few with the highest figures, and then the lowest ids.
struct Few {
    room: usize,
    /// The worst is on top.
    kept: BinaryHeap<(u64, Entity)>,
    total: u32,
}

impl Few {
    fn new(room: usize) -> Self {
        Self { room, kept: BinaryHeap::new(), total: 0 }
    }

    #[inline(always)]
    fn offer(&mut self, entity: Entity, figure: u32) {
        let rank = u64::from(!figure) << 32 | u64::from(entity.index_u32());
        self.total += 1;
        if self.kept.len() < self.room {
            self.kept.push((rank, entity));
        } else if self.kept.peek().is_some_and(|worst| rank < worst.0) {
            self.kept.pop();
            self.kept.push((rank, entity));
        }
    }
}

/// A census under way.
pub(super) struct Count {
    pub(super) machines: u32,
    /// By row.
    present: Vec<u64>,
    /// For each search.
    found: Vec<Few>,
    stuck: Few,
    flapping: Few,
    scratch: String,
}

impl Count {
    pub(super) fn new(table: &Table, searches: &[Search]) -> Self {
        Self {
            machines: 0,
            present: vec![0; table.keywords.len()],
            found: searches.iter().map(|_| Few::new(FOUND)).collect(),
            stuck: Few::new(ODD),
            flapping: Few::new(ODD),
            scratch: String::new(),
        }
    }

    /// Counts a machine that has lately made `flaps` transitions in a second.
    #[inline(always)]
    pub(super) fn add<M: Fsm>(
        &mut self,
        entity: Entity,
        machine: &StateMachine<M>,
        flaps: u16,
        limits: Limits,
    ) {
        let mut still_ms = u32::MAX;
        for (leaf, clock) in leaves(machine.view()) {
            self.present[usize::from(leaf)] += 1;
            still_ms = still_ms.min(clock);
        }
        self.machines += 1;
        if still_ms >= limits.stuck_ms && machine.is_running() && !machine.is_finished() {
            self.stuck.offer(entity, still_ms);
        }
        if flaps >= limits.flaps {
            self.flapping.offer(entity, flaps.into());
        }
    }

    /// Lists a machine for each search that it matches.
    #[inline(always)]
    pub(super) fn search<M: Fsm>(
        &mut self,
        (entity, machine, name): (Entity, &StateMachine<M>, Option<&Name>),
        table: &Table,
        searches: &[Search],
    ) {
        for (search, found) in searches.iter().zip(&mut self.found) {
            if search.is_empty() {
                found.offer(entity, 0);
                continue;
            }
            let lower = &mut self.scratch;
            lower.clear();
            lower.extend(name.iter().flat_map(|name| name.chars()).flat_map(char::to_lowercase));
            let has_keyword = |word: &str| {
                let mut rows = leaves(machine.view()).map(|(leaf, _)| usize::from(leaf));
                table.type_keyword.contains(word)
                    || rows.any(|it| table.keywords[it].contains(word))
            };
            if let Some(rank) = search.rank(lower, entity, has_keyword) {
                found.offer(entity, rank);
            }
        }
    }

    pub(super) fn write<M: Fsm>(
        self,
        world: &World,
        table: &Table,
        searches: &[Search],
        (writer, time_ms): (&mut Writer, u32),
    ) {
        let Self { machines, found, stuck, flapping, .. } = self;
        let source = table.source;
        let totals =
            [found.first(), Some(&stuck), Some(&flapping)].map(|it| it.map_or(0, |few| few.total));
        table.write_counts(writer, &self.present);
        for (search, few) in searches.iter().zip(&found) {
            writer.note(source, &Note::Searched { text: search.text(), found: few.total });
        }
        let found = found.into_iter().map(|few| (List::Found, few));
        for (list, few) in found.chain([(List::Stuck, stuck), (List::Flapping, flapping)]) {
            for (rank, entity) in few.kept.into_sorted_vec() {
                let machine = world.get::<StateMachine<M>>(entity).into_iter();
                let listed = Listed {
                    entity: number_of(entity),
                    name: name_of(world, entity).into(),
                    leaves: machine.flat_map(|it| leaves(it.view())).map(|it| it.0).collect(),
                    figure: !((rank >> 32) as u32),
                };
                writer.note(source, &Note::Listed(list, listed));
            }
        }
        let [found, stuck, flapping] = totals;
        writer.note(source, &Note::Census(Census { time_ms, machines, found, stuck, flapping }));
    }
}
