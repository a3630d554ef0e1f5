//! The transitions that lead from what was announced of a replica to where it is now.

use bevy_ecs::entity::{Entity, EntityHashMap};
use detent_core::{
    Cause, Fsm, Status,
    host::{Change, Move, NONE, Position, search::NO_INDEX},
    limits::LEAVES,
};
use smallvec::SmallVec;

use crate::{
    machine::{Stamp, StateMachine},
    state_ref::Label,
    transitions::Item,
};

/// What has been announced of each replica of one machine type.
#[derive(Default)]
pub(crate) struct Replicas(pub(super) EntityHashMap<Configuration>);

impl Replicas {
    pub(crate) fn note<M: Fsm>(&mut self, entity: Entity, machine: &StateMachine<M>) {
        self.0.insert(entity, Configuration::of(machine));
    }

    #[inline]
    pub(crate) fn forget(&mut self, entity: Entity) {
        if !self.0.is_empty() {
            self.0.remove(&entity);
        }
    }
}

/// The active states of a machine at one moment.
pub(super) struct Configuration {
    states: Label,
    stamp: Stamp,
    leaves: [u8; LEAVES],
    /// In written order.
    visits: SmallVec<[Visit; 4]>,
}

#[derive(Clone, Copy)]
struct Visit {
    row: u8,
    /// How long after the visit of the state at the top level it began. `None` once that clock has stopped.
    began_ms: Option<u32>,
    /// Whether its own clock is 0.
    is_fresh: bool,
}

impl Configuration {
    pub(super) fn of<M: Fsm>(machine: &StateMachine<M>) -> Self {
        let view = machine.view();
        let top_ms =
            view.active_rows().next().map(|top| view.clock(top)).filter(|&ms| ms < u32::MAX);
        let visit = |row| Visit {
            row,
            began_ms: top_ms.map(|top_ms| top_ms.wrapping_sub(view.clock(row))),
            is_fresh: view.clock(row) == 0,
        };
        let visits = view.active_rows().map(visit).collect();
        Self {
            states: machine.label(0),
            stamp: machine.stamp(),
            leaves: view.leaves_by_lane(),
            visits,
        }
    }

    /// The same machine with no active state.
    pub(super) fn stopped(&self) -> Self {
        let states = self.states.clone();
        Self { states, stamp: self.stamp, leaves: [NONE; LEAVES], visits: SmallVec::new() }
    }

    /// The same in what may be another chart, if that has its states with the same names and parents.
    fn with_states(&self, states: &Label) -> Option<Self> {
        let (old, new) = (self.states.view(), states.view());
        let new_row = |row| match old.name(row) {
            None => Some(NONE),
            name if new.name(row) == name => Some(row),
            name => (0..NONE).find(|&row| new.name(row) == name),
        };
        let mut same = Self { states: states.clone(), ..self.stopped() };
        for visit in &self.visits {
            let row = new_row(visit.row)?;
            let (node, lane) = (new.chart.node(row), old.chart.node(visit.row).lane);
            if Some(node.parent) != new_row(old.chart.parent(visit.row)) || node.lane != lane {
                return None;
            }
            // Each parent comes before its children.
            same.leaves[usize::from(lane)] = row;
            same.visits.push(Visit { row, ..*visit });
        }
        Some(same)
    }

    /// The log's items for the way from `earlier` to it.
    pub(super) fn since(&self, earlier: &Self) -> Vec<Item> {
        let Some(earlier) = &earlier.with_states(&self.states) else {
            let mut items = earlier.stopped().since(earlier);
            items.extend(self.since(&self.stopped()));
            return items;
        };
        let mut items = self.moves(earlier, &self.kept(earlier));
        if !items.is_empty() {
            items.push(Item::Leaves(self.leaves));
        }
        items
    }

    /// The states whose visits have lasted since `earlier`.
    fn kept(&self, earlier: &Self) -> SmallVec<[u8; 8]> {
        let mut kept = SmallVec::new();
        if self.stamp.has_new_top(earlier.stamp) {
            return kept;
        }
        for now in &self.visits {
            let parent = self.states.chart().parent(now.row);
            let is_same = |it: &Visit| {
                it.row == now.row && (it.began_ms == now.began_ms || now.began_ms.is_none())
            };
            if (parent == NONE || kept.contains(&parent)) && earlier.visits.iter().any(is_same) {
                kept.push(now.row);
            }
        }
        // It has moved, and no clock shows where: a leaf was entered again before any time had passed in it.
        if self.stamp != earlier.stamp && kept.len() == self.visits.len() {
            let leaves = || earlier.visits.iter().filter(|it| earlier.leaves.contains(&it.row));
            let again = leaves().find(|it| it.is_fresh).or_else(|| leaves().next());
            kept.retain(|row| again.is_none_or(|it| it.row != *row));
        }
        kept
    }

    /// One move for each lane that has changed, all as one transition.
    fn moves(&self, earlier: &Self, kept: &[u8]) -> Vec<Item> {
        let chart = self.states.chart();
        let cause = match (earlier.leaves[0], self.leaves[0]) {
            (NONE, _) => Cause::Start,
            (_, NONE) => Cause::Stop,
            _ => Cause::Replicated,
        };
        let (mut items, mut whole) = (Vec::new(), Change { from: NONE, to: NONE, cause });
        for (lane, (&from, &to)) in (0..).zip(earlier.leaves.iter().zip(&self.leaves)) {
            if from == to && (from == NONE || kept.contains(&from)) {
                continue;
            }
            // A parallel state is exited and entered with its first lane.
            let edge = |leaf| {
                let is_edge = |row: &u8| kept.contains(row) || chart.node(*row).lane != lane;
                chart.outwards(leaf).find(is_edge).unwrap_or(NONE)
            };
            let (kept_behind, kept_ahead) = (edge(from), edge(to));
            // Each region that has moved by itself is a message of its own.
            let is_first = lane == 0 || (kept_behind == kept_ahead && kept.contains(&kept_ahead));
            if is_first {
                whole = Change { from, to, cause };
            }
            let or = |leaf, other| if leaf == NONE { other } else { leaf };
            let step = Move {
                exit: Change { from, to: or(to, whole.to), cause },
                enter: Change { from: or(from, whole.from), to, cause },
                whole: is_first.then_some(whole),
                kept_behind,
                kept_ahead,
                rule: NO_INDEX,
                event: NONE,
                is_joined: !items.is_empty(),
            };
            items.push(Item::Moved(self.states.clone(), step));
        }
        items
    }
}
