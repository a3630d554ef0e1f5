//! Finds all that a machine can reach, shortest runs first.

use std::collections::{BTreeMap, VecDeque};

use smallvec::SmallVec;

use super::{
    graph::{Edge, Graph, Id},
    path::{Input, Mark},
    zone::{UNBOUNDED, Zone},
};

/// How many zones a configuration may have had before they are merged. A short loop within a long
/// wait would make one for each round, and each held event multiplies them.
const MOST_ZONES: u32 = 16;

/// An edge that is taken from a node.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) node: u32,
    pub(super) edge: Edge,
    /// For an update, which of the configuration's waits comes before it.
    pub(super) wait: u32,
}

/// A configuration, with some of the values that its clocks can have.
pub(super) struct Node {
    pub(super) id: Id,
    pub(super) zone: Zone,
    pub(super) came_by: Option<Link>,
    /// The calls that lead to it.
    depth: u32,
    /// Whether a node that is as near to the start has all its values.
    is_covered: bool,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Options {
    /// It ends when this is found.
    pub(super) until: Option<Mark>,
    /// Code does not move the machine.
    pub(super) by_rules_only: bool,
}

#[derive(Clone, Default)]
struct Reached {
    /// The nodes whose zones lie in no other's.
    nodes: SmallVec<[u32; 2]>,
    ever: u32,
}

#[derive(Default)]
pub(super) struct Search {
    /// In the order in which they were found.
    pub(super) nodes: Vec<Node>,
    /// By configuration.
    reached: Vec<Reached>,
    /// Where each mark was first met.
    pub(super) marks: BTreeMap<Mark, Link>,
    /// By action.
    is_taken: Vec<bool>,
    queue: VecDeque<u32>,
    /// Whether it has found all that it was to.
    pub(super) is_complete: bool,
    /// Whether some zones are larger than what can be reached.
    pub(super) has_merged: bool,
}

impl Search {
    pub(super) fn new(graph: &mut Graph<'_>, options: Options) -> Self {
        let mut search = Self::default();
        let budget = graph.stepper.budget;
        search.reached.push(Reached::default());
        search.add(
            graph,
            Node { id: 0, zone: Zone::all(0), came_by: None, depth: 0, is_covered: false },
        );
        while let Some(node) = search.queue.pop_front() {
            if !search.nodes[node as usize].is_covered {
                search.follow(graph, node, options);
            }
            budget.report(graph.len());
            if options.until.is_some_and(|mark| search.marks.contains_key(&mark)) {
                break;
            } else if budget.is_spent() {
                return search;
            }
        }
        Self { is_complete: true, ..search }
    }

    /// The values that the clocks of a configuration can have. None if it is not reached.
    pub(super) fn zones(&self, id: Id) -> impl Iterator<Item = &Zone> {
        let nodes = self.reached.get(id as usize).into_iter().flat_map(|it| &it.nodes);
        nodes.map(|&node| &self.nodes[node as usize].zone)
    }

    /// The configurations that are reached.
    pub(super) fn ids(&self) -> impl Iterator<Item = Id> {
        (0..).zip(&self.reached).filter(|(_, it)| it.ever > 0).map(|(id, _)| id)
    }

    fn follow(&mut self, graph: &mut Graph<'_>, node: u32, options: Options) {
        let id = self.nodes[node as usize].id;
        let zone = self.nodes[node as usize].zone.clone();
        let depth = self.nodes[node as usize].depth + u32::from(!graph.is_within_call(id));
        graph.expand(id);
        self.reached.resize_with(graph.len(), Reached::default);
        let has_update = graph.edges(id).iter().any(|&it| graph.action(it).input == Input::Update);
        let mut later: Vec<(u32, Zone)> = Vec::new();
        for (index, wait) in (0..).zip(if has_update { graph.waits(id) } else { Vec::new() }) {
            let is_new = |zone: &Zone| !later.iter().any(|(_, other)| other.includes(zone));
            later.extend(wait.from(&zone).filter(is_new).map(|zone| (index, zone)));
        }
        let now = [(0, zone)];
        let budget = graph.stepper.budget;
        for &edge in graph.edges(id) {
            let action = graph.action(edge);
            let is_doubtful = graph.stepper.mode.is_strict && action.is_loose;
            if budget.is_spent()
                || is_doubtful
                || (options.by_rules_only && action.input.is_by_code())
            {
                continue;
            }
            for (wait, zone) in if action.input == Input::Update { &later[..] } else { &now } {
                budget.spend(4 + action.bounds.len());
                let Some(zone) = action.within(zone) else { continue };
                budget.spend(zone.weight() * (2 + action.bounds.len() + action.clocks.len()) / 2);
                let link = Link { node, edge, wait: *wait };
                self.is_taken.resize(self.is_taken.len().max(edge.action_index() + 1), false);
                if !std::mem::replace(&mut self.is_taken[edge.action_index()], true) {
                    action
                        .marks
                        .iter()
                        .for_each(|&mark| _ = self.marks.entry(mark).or_insert(link));
                }
                // A configuration with no clocks is reached whole, or not at all.
                let is_new =
                    |&id: &Id| !action.clocks.is_empty() || self.reached[id as usize].ever == 0;
                if let Some(id) = edge.to().filter(is_new) {
                    let zone = zone.select(&action.clocks).extrapolated(graph.ceilings(id));
                    self.add(
                        graph,
                        Node { id, zone, came_by: Some(link), depth, is_covered: false },
                    );
                }
            }
        }
    }

    fn add(&mut self, graph: &Graph<'_>, mut node: Node) {
        let budget = graph.stepper.budget;
        let reached = &self.reached[node.id as usize];
        budget.spend(reached.nodes.len() * (2 + node.zone.weight() / 8));
        if self.zones(node.id).any(|zone| zone.includes(&node.zone)) {
            return;
        }
        if reached.ever >= MOST_ZONES && !graph.stepper.mode.is_strict {
            node.zone = self.merged(graph, node.id, &node.zone);
            self.has_merged = true;
        }
        budget.keep(size_of::<Node>() + 8 * node.zone.weight());
        let index = self.nodes.len() as u32;
        let reached = &mut self.reached[node.id as usize];
        reached.nodes.retain(|old| {
            let old = &mut self.nodes[*old as usize];
            let is_included = node.zone.includes(&old.zone);
            old.is_covered = is_included && old.depth == node.depth;
            !is_included
        });
        reached.nodes.push(index);
        reached.ever += 1;
        // The rest of a call adds no step to a run.
        match graph.is_within_call(node.id) {
            true => self.queue.push_front(index),
            false => self.queue.push_back(index),
        }
        self.nodes.push(node);
    }

    /// One zone around `new` and all that a configuration has. Once they have been merged, a bound
    /// that grows moves at once to the next time that is written, so that its length costs nothing.
    fn merged(&self, graph: &Graph<'_>, id: Id, new: &Zone) -> Zone {
        let thresholds = &graph.stepper.model.thresholds;
        let next = |bound: i64| thresholds.range(bound..).next().copied().unwrap_or(UNBOUNDED);
        let is_first = self.reached[id as usize].ever == MOST_ZONES;
        let grow = |bound| if is_first { bound } else { next(bound) };
        let zone = self.zones(id).fold(new.clone(), |new, old| old.widened(&new, grow));
        zone.extrapolated(graph.ceilings(id))
    }
}
