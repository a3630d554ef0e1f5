//! The configurations that have been found, and the paths between them.

use std::ops::Range;

use detent_core::host::View;
use foldhash::fast::FixedState;
use indexmap::IndexSet;

use super::{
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
    edges: Option<Range<u32>>,
}

pub(super) struct Graph<'a> {
    pub(super) stepper: Stepper<'a>,
    found: Found,
    edges: Vec<Edge>,
    /// Whether a path has stood for more than a machine can do.
    pub(super) is_loose: bool,
}

/// Each configuration, action and list of ceilings, once.
#[derive(Default)]
struct Found {
    bytes: IndexSet<Box<[u8]>, FixedState>,
    configurations: Vec<Configuration>,
    actions: IndexSet<Action, FixedState>,
    ceilings: IndexSet<Box<[i64]>, FixedState>,
    /// The bytes that have been taken since the budget last heard.
    grown: usize,
}

impl Found {
    fn configuration(&mut self, bytes: &[u8], ceilings: &[i64]) -> Id {
        self.bytes.get_index_of(bytes).unwrap_or_else(|| {
            let known = self.ceilings.get_index_of(ceilings);
            let index = known.unwrap_or_else(|| self.ceilings.insert_full(ceilings.into()).0);
            self.configurations.push(Configuration { ceilings: index as u32, edges: None });
            self.grown += 96 + bytes.len() + known.map_or(size_of_val(ceilings), |_| 0);
            self.bytes.insert_full(bytes.into()).0
        }) as Id
    }

    fn edge(&mut self, end: &End<'_>) -> Edge {
        let action = &end.path.action;
        let index = self.actions.get_index_of(action).unwrap_or_else(|| {
            self.grown += 192 + size_of_val(&action.bounds[..]) + size_of_val(&action.marks[..]);
            self.actions.insert_full(action.clone()).0
        });
        self.grown += size_of::<Edge>();
        let to = end.configuration.map_or(Id::MAX, |it| self.configuration(it, end.ceilings));
        Edge { action: index as u32, to }
    }
}

impl<'a> Graph<'a> {
    pub(super) fn new(stepper: Stepper<'a>) -> Self {
        let mut found = Found::default();
        found.configuration(&stepper.model.stopped(), &[]);
        Self { stepper, found, edges: Vec::new(), is_loose: false }
    }

    pub(super) fn len(&self) -> usize {
        self.found.bytes.len()
    }

    pub(super) fn bytes(&self, id: Id) -> &[u8] {
        &self.found.bytes[id as usize]
    }

    pub(super) fn view(&self, id: Id) -> View<'_> {
        self.stepper.model.view(self.bytes(id))
    }

    pub(super) fn is_within_call(&self, id: Id) -> bool {
        self.stepper.model.unfinished_beat(self.bytes(id)).is_some()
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
        self.stepper.waits(&self.found.bytes[id as usize], clocks)
    }

    /// Finds the edges from a configuration, unless they are known.
    pub(super) fn expand(&mut self, id: Id) {
        if self.found.configurations[id as usize].edges.is_some() {
            return;
        }
        let (from, clocks, start) = (self.bytes(id).to_vec(), self.clocks(id), self.edges.len());
        let Self { stepper, found, edges, is_loose } = self;
        let (budget, is_strict) = (stepper.budget, stepper.mode.is_strict);
        for input in stepper.inputs(&from) {
            let mut own = Vec::new();
            stepper.paths(&from, clocks, input, |end| {
                let action = &end.path.action;
                *is_loose |= action.is_loose;
                let leads_on = end.configuration.is_some() && !(is_strict && action.is_loose);
                if leads_on || !action.marks.is_empty() {
                    own.push(found.edge(&End {
                        configuration: end.configuration.filter(|_| leads_on),
                        ..end
                    }));
                    budget.spend(std::mem::take(&mut found.grown));
                }
                true
            });
            own.sort_unstable();
            own.dedup();
            edges.extend(own);
        }
        found.configurations[id as usize].edges = Some(start as u32..edges.len() as u32);
    }
}
