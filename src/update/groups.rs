//! The groups of machines: one for each chart and set of active states.

mod sort;

use std::sync::{Arc, Weak};

use bevy_platform::collections::HashMap;
use detent_core::{
    Fsm, Status, Table,
    host::{Chart, Cursor, NONE, Next, Plan, Resume, Route},
    limits::LEAVES,
};

use super::routes::Routes;
use crate::{
    access::EcsFsm,
    call::Call,
    machine::{FrameTime, StateMachine, TableHandle},
};

/// The most groups, and the most nodes that lead to them. Machines in others are updated one by one.
const MOST: usize = 1 << 14;
/// So many that of 400 groups, about two share a place.
const GUESSES: usize = 1 << 15;

pub(super) struct Group<M: Fsm> {
    /// The rows of the block in hand that are in it, but for those that only wait.
    pub(super) rows: Vec<u16>,
    pub(super) plan: Plan,
    pub(super) routes: Routes,
    /// `None` for named machines, which are updated one at a time.
    pub(super) table: Option<WeakTable<M>>,
    /// Its chart's address and its current state, if no other group has those. Otherwise zeros.
    key: (usize, usize),
}

/// A table that the groups do not keep from being freed. They do keep its address from being used again.
pub(super) enum WeakTable<M: Fsm> {
    Static(&'static Table<M>),
    Loaded(Weak<Table<M>>),
}

impl<M: Fsm> WeakTable<M> {
    fn of(machine: &StateMachine<M>) -> Option<Self> {
        Some(match machine.table_handle()? {
            TableHandle::Static(table) => Self::Static(table),
            TableHandle::Loaded(table) => Self::Loaded(Arc::downgrade(&table)),
        })
    }

    pub(super) fn upgrade(&self) -> Option<TableHandle<M>> {
        match self {
            Self::Static(table) => Some(TableHandle::Static(table)),
            Self::Loaded(table) => table.upgrade().map(TableHandle::Loaded),
        }
    }
}

/// Where the search for a group of one chart begins.
#[derive(Clone, Copy, Default)]
struct Root {
    /// The chart's address.
    chart: usize,
    node: u16,
    /// The slots of memory that are looked up after the current state.
    slots: [u8; LEAVES],
    slot_count: u8,
    /// Whether any of its groups has a clock in memory.
    has_clocks: bool,
}

impl Root {
    #[inline(always)]
    fn slots(&self) -> &[u8] {
        &self.slots[..usize::from(self.slot_count)]
    }
}

type Node = [u16; 256];

/// The index that the trie has for a machine, from its chart's first node and slots.
#[inline(always)]
fn walk(
    nodes: &[Node],
    (first, slots): (&Node, &[u8]),
    cursor: &Cursor,
    memory: &[u8],
) -> Option<usize> {
    let mut at = *first.get(cursor.row_unless_deferred())?;
    for &slot in slots {
        at = nodes[usize::from(at)][usize::from(memory[usize::from(slot)])];
    }
    usize::from(at).checked_sub(1)
}

pub(super) struct Groups<M: Fsm> {
    pub(super) all: Vec<Group<M>>,
    /// A trie, by the current state and then by each slot of the [`Root`]. The last step gives one more
    /// than the group's index. 0 is unknown, and the node that has only that.
    nodes: Vec<Node>,
    roots: HashMap<usize, Root>,
    last: Root,
    /// By the hash of a key, the last group that was added with that hash. It is a shortcut past the trie.
    guesses: Box<[u16; GUESSES]>,
    /// By chart, the routes of machines that start.
    starts: HashMap<usize, Routes>,
    /// The tables of those charts.
    tables: Vec<WeakTable<M>>,
}

impl<M: Fsm> Default for Groups<M> {
    fn default() -> Self {
        let (all, roots, last, starts, tables) = Default::default();
        Self { all, nodes: vec![[0; 256]], roots, last, guesses: Box::new([0; _]), starts, tables }
    }
}

#[inline(always)]
fn guess_place((chart, state): (usize, usize)) -> usize {
    let hash = (chart.wrapping_add(state) as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (hash >> (u64::BITS - GUESSES.ilog2())) as usize
}

pub(super) fn address(chart: &Chart) -> usize {
    std::ptr::from_ref(chart).addr()
}

impl<M: EcsFsm> Groups<M> {
    /// Begins afresh if a table has been freed, so that what was worked out for it is too.
    pub(super) fn forget_freed(&mut self) {
        if self
            .tables
            .iter()
            .any(|it| matches!(it, WeakTable::Loaded(table) if table.strong_count() == 0))
        {
            *self = Self::default();
        }
    }

    /// The index of the machine's group. It has none unless it runs, and has nothing deferred, held or
    /// otherwise its own.
    #[inline(always)]
    fn index_of(&mut self, machine: &StateMachine<M>) -> Option<usize> {
        let (chart, cursor, memory) = machine.as_group_member()?;
        if self.last.chart != address(chart) {
            self.turn_to(machine, chart);
        }
        let path = (&self.nodes[usize::from(self.last.node)], self.last.slots());
        walk(&self.nodes, path, cursor, memory).or_else(|| self.add(machine))
    }

    #[inline(always)]
    fn find(&mut self, machine: &StateMachine<M>) -> Option<&mut Group<M>> {
        self.index_of(machine).and_then(|index| self.all.get_mut(index))
    }

    /// What that index most likely is.
    #[inline(always)]
    pub(super) fn guess(&self, machine: &StateMachine<M>) -> u16 {
        let Some((chart, cursor, _)) = machine.as_group_member() else { return 0 };
        self.guesses[guess_place((address(chart), cursor.row_unless_deferred()))]
    }

    /// For a plain machine, the guess if it is right, and otherwise the true index.
    #[inline(always)]
    pub(super) fn correct(&mut self, guess: usize, machine: &mut StateMachine<M>) -> Option<usize> {
        let key = machine.as_plain()?.key();
        let is_right = self.all.get(guess).is_some_and(|group| group.key == key);
        if is_right { Some(guess) } else { self.index_out_of_line(machine) }
    }

    #[inline(never)]
    fn index_out_of_line(&mut self, machine: &StateMachine<M>) -> Option<usize> {
        self.index_of(machine)
    }

    #[inline(never)]
    fn turn_to(&mut self, machine: &StateMachine<M>, chart: &Chart) {
        self.last = *self.roots.entry(address(chart)).or_insert_with(|| {
            self.tables.extend(WeakTable::of(machine));
            let mut root = Root { chart: address(chart), ..Root::default() };
            for (place, slot) in root.slots.iter_mut().zip(chart.distinguishing_slots()) {
                *place = slot;
                root.slot_count += 1;
            }
            if self.nodes.len() < MOST {
                root.node = self.nodes.len() as u16;
                self.nodes.push([0; 256]);
            }
            root
        });
    }

    #[cold]
    fn add(&mut self, machine: &StateMachine<M>) -> Option<usize> {
        let view = machine.view();
        let is_full = self.all.len() == MOST || self.nodes.len() + LEAVES > MOST;
        let has_own_work =
            view.cursor.row_unless_deferred() > NONE.into() || view.held().next().is_some();
        if view.cursor.current == NONE || has_own_work || is_full {
            return None;
        }
        let (mut node, mut byte) = (usize::from(self.last.node), view.cursor.current);
        for &slot in self.last.slots() {
            if self.nodes[node][usize::from(byte)] == 0 {
                self.nodes[node][usize::from(byte)] = self.nodes.len() as u16;
                self.nodes.push([0; 256]);
            }
            node = self.nodes[node][usize::from(byte)].into();
            byte = view.memory[usize::from(slot)];
        }
        let (plan, table) = (Plan::new(&view), WeakTable::of(machine));
        self.roots.entry(self.last.chart).and_modify(|root| root.has_clocks |= plan.has_clocks());
        let mut key = (0, 0);
        if self.last.slot_count == 0 {
            key = (self.last.chart, view.cursor.current.into());
            self.guesses[guess_place(key)] = self.all.len() as u16;
        }
        self.all.push(Group { rows: Vec::new(), plan, routes: Routes::default(), table, key });
        self.nodes[node][usize::from(byte)] = self.all.len() as u16;
        Some(self.all.len() - 1)
    }

    /// Gives one machine its frame, by its group's plan if it has one.
    #[inline(always)]
    pub(super) fn update_alone(&mut self, call: &mut Call<'_, '_, '_, M>, time: FrameTime) {
        if let Some(group) = self.find(&call.machine) {
            if call.machine().advance(&group.plan, time) >= group.plan.idle_ms {
                group.follow_plan(call, group.plan.first, None);
            }
        } else if call.sync_or_postpone() {
            call.update();
        }
    }

    /// The route by which every machine starts that has this one's table and is to start where it is.
    pub(super) fn start_route(&mut self, machine: &mut StateMachine<M>) -> Option<&Route> {
        let (chart, cursor, _) = machine.as_group_member()?;
        if self.last.chart != address(chart) {
            self.turn_to(machine, chart);
        }
        let (start, routes) = (cursor.start(), self.starts.entry(address(chart)).or_default());
        routes.get(start.into(), Resume::start(start).at, machine)
    }
}

impl<M: EcsFsm> Group<M> {
    /// Takes one machine, whose clocks have advanced, through the plan from `next` on. That step may have
    /// been `answered` already.
    #[inline(always)]
    pub(super) fn follow_plan(
        &mut self,
        call: &mut Call<'_, '_, '_, M>,
        mut next: Next,
        mut answered: Option<u32>,
    ) {
        let mut kept = 0;
        while let Next::Step(at) = next {
            let step = &self.plan.steps[at];
            let answer = answered.take().unwrap_or_else(|| call.ask(step));
            let is_yes = answer != 0 || call.has_mail();
            if is_yes && step.keeps_answer {
                kept = answer;
            }
            next = if is_yes { step.if_true } else { step.if_false };
        }
        if let Next::Engine(handover) = next {
            self.routes.take_over(call, handover, kept);
        }
    }
}
