//! The pass over a block that advances the clocks, and puts each row in its group.

use std::hint::cold_path;

use bevy_ecs::prelude::*;
use bevy_platform::collections::HashMap;
use detent_core::Fsm;

use super::{GUESSES, Group, Groups, Node, Root, guess_place, walk};
use crate::{
    access::{Block, EcsFsm, RowOf},
    machine::{FrameTime, PlainMachine},
};

impl<M: EcsFsm> Groups<M> {
    /// [`sort`](Self::sort) for a whole block, in loops that do only for plain machines
    /// whose group is known. It leaves the `rest` as they are.
    pub(in crate::update) fn sort_plain(
        &mut self,
        mut block: Block<'_, RowOf<M>>,
        time: FrameTime,
        rest: &mut Vec<u16>,
    ) {
        let chart = block
            .get(0_u16)
            .and_then(|(mut it, _)| Some(it.bypass_change_detection().as_plain()?.key().0));
        let (all, nodes) = (&mut self.all[..], &self.nodes[..]);
        let mut rows = Unsorted { block, first: 0, time, rest };
        match chart.and_then(|chart| self.roots.get(&chart)) {
            Some(root @ Root { slot_count: 0, .. }) => {
                let mut by_state = [const { None }; 256];
                for group in all.iter_mut().filter(|group| group.key.0 == root.chart) {
                    let state = group.key.1;
                    by_state[state] = Some(group);
                }
                match root.has_clocks {
                    true => rows.sort::<true, _>(root.chart, by_state),
                    false => rows.sort::<false, _>(root.chart, by_state),
                }
            }
            Some(root @ Root { slot_count: 1, slots: [slot, ..], .. }) => {
                let path = (&nodes[usize::from(root.node)], [*slot]);
                rows.sort::<true, _>(root.chart, ByTrie { all, nodes, path });
            }
            _ => {}
        }
        let trie = ByTrie { all, nodes, path: (&nodes[0], &[][..]) };
        rows.sort::<true, _>(
            0,
            ByGuess { guesses: &self.guesses, roots: &self.roots, trie, chart: 0 },
        );
    }

    /// Advances the clocks of those `rows` that are in a group, and adds them to it unless they only wait.
    /// It leaves the others as they are, and tells `set_aside` whether each is ready to start.
    #[inline(always)]
    pub(in crate::update) fn sort(
        &mut self,
        mut block: Block<'_, RowOf<M>>,
        rows: impl Iterator<Item = u16>,
        time: FrameTime,
        mut set_aside: impl FnMut(u16, bool),
    ) {
        for row in rows {
            let Some((mut machine, _)) = block.get(row) else { continue };
            let machine = machine.bypass_change_detection();
            let is_new = machine.waits_to_start() && machine.as_group_member().is_some();
            // A named machine has no table, and so no kernels.
            match if is_new || machine.objects().is_some() { None } else { self.find(machine) } {
                Some(group) if machine.advance(&group.plan, time) < group.plan.idle_ms => {}
                Some(group) => group.rows.push(row),
                None => set_aside(row, is_new),
            }
        }
    }
}

/// The rows of a block that are yet to be sorted.
struct Unsorted<'a, 'b, M: EcsFsm> {
    block: Block<'b, RowOf<M>>,
    first: usize,
    time: FrameTime,
    /// Those that are not plain, or whose group is not known.
    rest: &'a mut Vec<u16>,
}

impl<M: EcsFsm> Unsorted<'_, '_, M> {
    /// Goes on to the end, or for as long as the machines have the chart at this address.
    #[inline(never)]
    fn sort<const HAS_CLOCKS: bool, F: Find<M>>(&mut self, chart: usize, mut groups: F) {
        let (mut block, time, rest) = (self.block.reborrow(), self.time, &mut *self.rest);
        for row in if F::IS_FOR_ANY_CHART { self.first } else { 0 }..block.len() {
            let Some((mut machine, _)) = block.get(row) else { continue };
            if let Some(mut machine) = machine.bypass_change_detection().as_plain() {
                if !F::IS_FOR_ANY_CHART && machine.key().0 != chart {
                    self.first = row;
                    return cold_path();
                }
                if let Some(group) = groups.find(&machine) {
                    let plan = HAS_CLOCKS.then_some(&group.plan);
                    if machine.advance(plan, time) >= group.plan.idle_ms {
                        group.rows.push(row as u16);
                    }
                    continue;
                }
            }
            push_seldom(rest, row);
        }
        self.first = block.len();
    }
}

/// Out of line, it leaves the registers to the loop.
#[cold]
#[inline(never)]
fn push_seldom(rest: &mut Vec<u16>, row: usize) {
    rest.push(row as u16);
}

/// A way from a plain machine to its group.
trait Find<M: Fsm> {
    /// Whether it serves for machines of any chart, and not of one.
    const IS_FOR_ANY_CHART: bool = false;

    fn find(&mut self, machine: &PlainMachine<'_, M>) -> Option<&mut Group<M>>;
}

/// For a chart whose groups differ only by the current state.
impl<M: Fsm> Find<M> for [Option<&mut Group<M>>; 256] {
    #[inline(always)]
    fn find(&mut self, machine: &PlainMachine<'_, M>) -> Option<&mut Group<M>> {
        self.get_mut(machine.cursor.row_unless_deferred())?.as_deref_mut()
    }
}

struct ByTrie<'a, M: Fsm, Slots> {
    all: &'a mut [Group<M>],
    nodes: &'a [Node],
    /// The chart's first node, and its slots.
    path: (&'a Node, Slots),
}

impl<M: Fsm, Slots: AsRef<[u8]>> Find<M> for ByTrie<'_, M, Slots> {
    #[inline(always)]
    fn find(&mut self, machine: &PlainMachine<'_, M>) -> Option<&mut Group<M>> {
        let (first, slots) = &self.path;
        self.all.get_mut(walk(
            self.nodes,
            (first, slots.as_ref()),
            machine.cursor,
            machine.memory(),
        )?)
    }
}

struct ByGuess<'a, M: Fsm> {
    guesses: &'a [u16; GUESSES],
    roots: &'a HashMap<usize, Root>,
    /// It is for a guess that is wrong, and has the path of this chart.
    trie: ByTrie<'a, M, &'a [u8]>,
    chart: usize,
}

impl<M: Fsm> Find<M> for ByGuess<'_, M> {
    const IS_FOR_ANY_CHART: bool = true;

    #[inline(always)]
    fn find(&mut self, machine: &PlainMachine<'_, M>) -> Option<&mut Group<M>> {
        let key = machine.key();
        let guess = usize::from(self.guesses[guess_place(key)]);
        if self.trie.all.get(guess).is_some_and(|group| group.key == key) {
            return self.trie.all.get_mut(guess);
        }
        if key.0 != self.chart {
            let root = self.roots.get(&key.0)?;
            self.chart = root.chart;
            self.trie.path = (&self.trie.nodes[usize::from(root.node)], root.slots());
        }
        self.trie.find(machine)
    }
}
