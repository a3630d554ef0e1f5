//! The configurations that have been found, and the paths between them.

use std::{hash::BuildHasher, ops::Range};

use detent_core::host::View;
use foldhash::fast::FixedState;
use hashbrown::HashTable;
use indexmap::IndexSet;

use super::{
    budget::Budget,
    model::Model,
    path::{Action, Wait},
    stepper::{End, Stepper},
    zone::Variable,
};

/// The index of a configuration. 0 is that of a machine that has not started.
pub(super) type Id = u32;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Edge {
    action: u32,
    to: Id,
}

impl Edge {
    pub(super) fn to(self) -> Option<Id> {
        (self.to != Id::MAX).then_some(self.to)
    }

    /// Edges with the same index do the same.
    pub(super) fn action_index(self) -> usize {
        self.action as usize
    }
}

struct Configuration {
    ceilings: u32,
    is_within_call: bool,
    edges: Option<Range<u32>>,
}

pub(super) struct Graph<'a> {
    pub(super) stepper: Stepper<'a>,
    found: Found<'a>,
    edges: Vec<Edge>,
    /// Whether a path has stood for more than a machine can do.
    pub(super) is_loose: bool,
}

/// Each configuration, action and list of ceilings, once.
struct Found<'a> {
    model: &'a Model<'a>,
    budget: &'a Budget<'a>,
    /// Those of all configurations, which each have `size` of them.
    bytes: Vec<u8>,
    size: usize,
    /// Each configuration with its hash, so that growing does not have to read them all.
    ids: HashTable<(Id, u32)>,
    configurations: Vec<Configuration>,
    actions: IndexSet<Action, FixedState>,
    ceilings: IndexSet<Box<[i64]>, FixedState>,
}

impl Found<'_> {
    fn bytes(&self, id: Id) -> &[u8] {
        &self.bytes[id as usize * self.size..][..self.size]
    }

    fn configuration(&mut self, bytes: &[u8], ceilings: &[i64]) -> Id {
        let hash = FixedState::default().hash_one(bytes) as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        if let Some(&(id, _)) =
            self.ids.find(spread(hash), |it| it.1 == hash && self.bytes(it.0) == bytes)
        {
            return id;
        }
        let id = self.configurations.len() as Id;
        self.ids.insert_unique(spread(hash), (id, hash), |it| spread(it.1));
        self.bytes.extend_from_slice(bytes);
        // The first list is the empty one.
        let known =
            if ceilings.is_empty() { Some(0) } else { self.ceilings.get_index_of(ceilings) };
        let index = known.unwrap_or_else(|| self.ceilings.insert_full(ceilings.into()).0);
        let is_within_call = self.model.unfinished_beat(bytes).is_some();
        self.configurations.push(Configuration {
            ceilings: index as u32,
            is_within_call,
            edges: None,
        });
        self.budget.keep(96 + bytes.len() + known.map_or(size_of_val(ceilings), |_| 0));
        id
    }

    fn edge(&mut self, end: &End<'_>) -> Edge {
        let action = &end.path.action;
        let size = size_of_val(&action.bounds[..]) + size_of_val(&action.marks[..]);
        let index = self.actions.get_index_of(action).unwrap_or_else(|| {
            self.budget.keep(224 + size);
            self.actions.insert_full(action.clone()).0
        });
        self.budget.spend(size / 2);
        self.budget.keep(size_of::<Edge>());
        let to = end.configuration.map_or(Id::MAX, |it| self.configuration(it, end.ceilings));
        Edge { action: index as u32, to }
    }
}

impl<'a> Graph<'a> {
    pub(super) fn new(stepper: Stepper<'a>) -> Self {
        let stopped = stepper.model.stopped();
        let mut found = Found {
            model: stepper.model,
            budget: stepper.budget,
            bytes: Vec::new(),
            size: stopped.len(),
            ids: HashTable::new(),
            configurations: Vec::new(),
            actions: IndexSet::default(),
            ceilings: IndexSet::from_iter([Box::default()]),
        };
        found.configuration(&stopped, &[]);
        Self { stepper, found, edges: Vec::new(), is_loose: false }
    }

    pub(super) fn len(&self) -> usize {
        self.found.configurations.len()
    }

    pub(super) fn bytes(&self, id: Id) -> &[u8] {
        self.found.bytes(id)
    }

    pub(super) fn view(&self, id: Id) -> View<'_> {
        self.stepper.model.view(self.bytes(id))
    }

    /// Whether it has an [unfinished beat](Model::unfinished_beat).
    pub(super) fn is_within_call(&self, id: Id) -> bool {
        self.found.configurations[id as usize].is_within_call
    }

    /// The greatest value that matters of each of its clocks.
    pub(super) fn ceilings(&self, id: Id) -> &[i64] {
        &self.found.ceilings[self.found.configurations[id as usize].ceilings as usize]
    }

    pub(super) fn clocks(&self, id: Id) -> Variable {
        self.ceilings(id).len() as Variable
    }

    pub(super) fn action(&self, edge: Edge) -> &Action {
        &self.found.actions[edge.action_index()]
    }

    /// The edges from a configuration that has been [expanded](Self::expand).
    pub(super) fn edges(&self, id: Id) -> &[Edge] {
        let range = self.found.configurations[id as usize].edges.clone().unwrap_or_default();
        &self.edges[range.start as usize..range.end as usize]
    }

    pub(super) fn waits(&mut self, id: Id) -> Vec<Wait> {
        let clocks = self.clocks(id);
        self.stepper.waits(self.found.bytes(id), clocks)
    }

    /// Finds the edges from a configuration, unless they are known.
    pub(super) fn expand(&mut self, id: Id) {
        if self.found.configurations[id as usize].edges.is_some() {
            return;
        }
        let from = self.bytes(id).to_vec();
        let clocks = self.clocks(id);
        let start = self.edges.len();
        let Self { stepper, found, edges, is_loose } = self;
        let mut own = Vec::new();
        for input in stepper.inputs(&from) {
            stepper.paths(&from, clocks, input, |end| {
                let action = &end.path.action;
                *is_loose |= action.is_loose;
                // With no clock to advance, a call that changes nothing is no news.
                let is_idle = end.configuration.is_none_or(|to| clocks == 0 && to == from);
                if !(is_idle && action.marks.is_empty()) {
                    own.push(found.edge(&end));
                }
                true
            });
            own.sort_unstable();
            own.dedup();
            edges.append(&mut own);
        }
        found.configurations[id as usize].edges = Some(start as u32..edges.len() as u32);
    }
}
