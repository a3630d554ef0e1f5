//! Sorting a block's machines into selection vectors: one for each set of active states.

use std::collections::HashMap;

use bevy_ecs::prelude::*;
use detent_core::{
    Fsm, Status, Table,
    host::{Plan, is_group},
};

use crate::{
    access::{BLOCK, Block, EcsFsm, RowOf},
    machine::StateMachine,
};

/// The most sets of active states that a table with regions gets groups for. Machines in others are
/// updated one by one.
const MOST_GROUPS: usize = 1024;

/// The rows of a block that are in one group.
#[derive(Clone)]
#[repr(C)]
pub(super) struct Selection {
    len: u32,
    /// A machine whose clock is below this has nothing to do, and is left out.
    idle_ms: u32,
    rows: [u16; BLOCK],
}

impl Selection {
    const EMPTY: Self = Self { len: 0, idle_ms: 0, rows: [0; BLOCK] };

    #[inline(always)]
    fn offer(&mut self, row: u16, time_ms: u32) {
        if time_ms >= self.idle_ms {
            self.rows[self.len as usize % BLOCK] = row;
            self.len += 1;
        }
    }
}

/// What is known of one table's groups.
#[derive(Default)]
struct Known {
    /// By group. Without regions, a group is a row of the table.
    plans: Vec<Option<Plan>>,
    /// With regions, the group of each set of leaves that has been met.
    by_leaves: HashMap<Leaves, usize>,
}

/// The current state, and the leaves of the other regions.
type Leaves = (usize, u128);

pub(super) struct Groups<M: Fsm> {
    /// The table that `known`, `selections` and `recent` are of.
    table: Option<&'static Table<M>>,
    known: Known,
    selections: Vec<Selection>,
    /// A cache before `by_leaves`.
    recent: Vec<Option<(Leaves, usize)>>,
    /// By address. Tables are never freed.
    other_tables: HashMap<usize, Known>,
}

impl<M: Fsm> Default for Groups<M> {
    fn default() -> Self {
        Self {
            table: None,
            known: Known::default(),
            selections: Vec::new(),
            recent: Vec::new(),
            other_tables: HashMap::new(),
        }
    }
}

impl<M: EcsFsm> Groups<M> {
    /// Advances the clocks of those `rows` that run `table` and have only that to see to, and sorts
    /// them. The others go to `rest`.
    #[inline(always)]
    pub(super) fn sort(
        &mut self,
        mut block: Block<'_, RowOf<M>>,
        rows: impl Iterator<Item = u16>,
        table: &'static Table<M>,
        dt_ms: u32,
        rest: &mut Vec<u16>,
    ) {
        self.turn_to(table);
        let is_of_table = |machine: &StateMachine<M>| {
            machine.0.crowd_table().is_some_and(|own| std::ptr::eq(own, table))
        };
        if has_regions(table) {
            let slots = table.leaf_slots();
            for row in rows {
                let Some((mut machine, _)) = block.get(row) else { continue };
                let machine = machine.bypass_change_detection();
                if is_of_table(machine)
                    && let Some(group) =
                        self.group_of((machine.0.group(), machine.0.other_leaves(slots.clone())))
                    && let Some(time_ms) = machine.0.advance(dt_ms)
                {
                    self.selections[group].offer(row, time_ms);
                } else {
                    rest.push(row);
                }
            }
            return;
        }
        let selections = &mut self.selections[..self.known.plans.len()];
        for row in rows {
            let Some((mut machine, _)) = block.get(row) else { continue };
            let machine = machine.bypass_change_detection();
            if is_of_table(machine)
                && let Some(selection) = selections.get_mut(machine.0.group())
                && let Some(time_ms) = machine.0.advance(dt_ms)
            {
                selection.offer(row, time_ms);
            } else {
                std::hint::cold_path();
                rest.push(row);
            }
        }
    }

    fn turn_to(&mut self, table: &'static Table<M>) {
        let address = |table: &Table<M>| std::ptr::from_ref(table).addr();
        if self.table.map(address) == Some(address(table)) {
            return;
        }
        let known = self.other_tables.remove(&address(table)).unwrap_or_else(|| {
            let count = if has_regions(table) { 0 } else { table.states().count() };
            Known { plans: (0..count).map(|_| None).collect(), by_leaves: HashMap::new() }
        });
        let before = std::mem::replace(&mut self.known, known);
        self.other_tables.extend(self.table.replace(table).map(|table| (address(table), before)));

        if self.selections.len() < self.known.plans.len() {
            self.selections.resize(self.known.plans.len(), Selection::EMPTY);
        }
        for (selection, plan) in self.selections.iter_mut().zip(&self.known.plans) {
            selection.idle_ms = plan.as_ref().map_or(0, |plan| plan.idle_ms);
        }
        self.recent.clear();
        self.recent.resize(if has_regions(table) { 256 } else { 0 }, None);
    }

    #[inline(always)]
    fn group_of(&mut self, leaves: Leaves) -> Option<usize> {
        let mixed = ((leaves.1 as u64) << 8 ^ leaves.0 as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        match self.recent.get((mixed >> 56) as usize) {
            Some(&Some((known, group))) if known == leaves => Some(group),
            _ => self.find_group(leaves, (mixed >> 56) as usize),
        }
    }

    #[inline(never)]
    fn find_group(&mut self, leaves: Leaves, place: usize) -> Option<usize> {
        let Known { plans, by_leaves } = &mut self.known;
        let group = match by_leaves.get(&leaves) {
            Some(&group) => group,
            None if !is_group(leaves.0) || plans.len() == MOST_GROUPS => return None,
            None => {
                by_leaves.insert(leaves, plans.len());
                plans.push(None);
                match self.selections.get_mut(plans.len() - 1) {
                    Some(selection) => selection.idle_ms = 0,
                    None => self.selections.push(Selection::EMPTY),
                }
                plans.len() - 1
            }
        };
        self.recent[place] = Some((leaves, group));
        Some(group)
    }

    /// Gives `visit` the plan and the rows of each group that has any, and empties them.
    #[inline]
    pub(super) fn drain(
        &mut self,
        block: &mut Block<'_, RowOf<M>>,
        mut visit: impl FnMut(&mut Block<'_, RowOf<M>>, &Plan, &[u16]),
    ) {
        for (selection, plan) in self.selections.iter_mut().zip(&mut self.known.plans) {
            let rows = &selection.rows[..std::mem::take(&mut selection.len) as usize];
            if plan.is_none()
                && let Some((machine, _)) = rows.first().and_then(|&row| block.get(row))
            {
                selection.idle_ms = plan.insert(Plan::new(&machine.view())).idle_ms;
            }
            if let Some(plan) = plan.as_ref().filter(|_| !rows.is_empty()) {
                visit(block, plan, rows);
            }
        }
    }
}

fn has_regions<M: Fsm>(table: &Table<M>) -> bool {
    !table.leaf_slots().is_empty()
}
