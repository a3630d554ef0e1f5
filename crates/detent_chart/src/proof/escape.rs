//! Finds where a machine is trapped, by working backwards from where it should be able to get.

use std::collections::VecDeque;

use super::{
    graph::{Edge, Graph, Id},
    path::{Action, Input},
    search::Search,
    zone::{Variable, Zone},
};

/// The values of the clocks, in each configuration, from which some run reaches a goal.
pub(super) struct Escapes<'s, 'a> {
    graph: &'s Graph<'a>,
    search: &'s Search,
    /// By configuration, whether all that are reached can.
    is_free: Vec<bool>,
    /// Otherwise, those that can.
    zones: Vec<Vec<Zone>>,
    /// What has been added and not yet followed back. `None` for all of a configuration.
    news: VecDeque<(Id, Option<Zone>)>,
}

impl<'s, 'a> Escapes<'s, 'a> {
    /// The goal is an edge from a configuration. `None` if the budget does not suffice.
    pub(super) fn new(
        graph: &'s Graph<'a>,
        search: &'s Search,
        is_goal: impl Fn(Id, &Action, Id) -> bool,
    ) -> Option<Self> {
        let is_free = vec![false; graph.len()];
        let zones = vec![Vec::new(); graph.len()];
        let mut escapes = Self { graph, search, is_free, zones, news: VecDeque::new() };
        let budget = graph.stepper.budget;
        // The edges from configurations that are not yet free, by where they lead.
        let mut into: Vec<(Id, Id, Edge)> = Vec::new();
        for from in search.ids() {
            let start = into.len();
            for &edge in graph.edges(from) {
                budget.spend(2);
                // A strict search does not follow such a path, which may lead anywhere.
                let is_open = graph.stepper.mode.is_strict && graph.action(edge).is_loose;
                match edge.to() {
                    _ if escapes.is_free[from as usize] => break,
                    Some(to)
                        if is_open
                            || escapes.is_free[to as usize]
                            || is_goal(from, graph.action(edge), to) =>
                    {
                        escapes.follow_back(from, edge, None);
                    }
                    Some(to) => into.push((to, from, edge)),
                    None => {}
                }
            }
            if escapes.is_free[from as usize] {
                into.truncate(start);
            }
        }
        budget.spend(16 * into.len());
        into.sort_unstable_by_key(|it| it.0);
        while let Some((to, zone)) = escapes.news.pop_front().filter(|_| !budget.is_spent()) {
            if zone.is_none() || !escapes.is_free[to as usize] {
                let edges = &into[into.partition_point(|it| it.0 < to)..];
                for &(_, from, edge) in edges.iter().take_while(|it| it.0 == to) {
                    escapes.follow_back(from, edge, zone.as_ref());
                }
            }
        }
        (!budget.is_spent()).then_some(escapes)
    }

    /// Adds the values from which `edge` leads into `goal`, or anywhere.
    fn follow_back(&mut self, from: Id, edge: Edge, goal: Option<&Zone>) {
        let graph = self.graph;
        let action = self.graph.action(edge);
        if self.is_free[from as usize] {
            return;
        }
        // However many periods have passed, taking them off comes to an end.
        let ends_beat = action.input == Input::Beat && edge.to() != Some(from);
        if goal.is_some() || !(action.bounds.is_empty() || ends_beat) {
            let bounds = goal.into_iter().flat_map(Zone::bounds).map(|it| action.on_variables(it));
            let all = Zone::all(action.last);
            graph.stepper.budget.spend(all.weight() * all.weight());
            let Some(zone) = action.within(&all).and_then(|zone| zone.meet(bounds)) else { return };
            let zone = zone.select(&(1..=graph.clocks(from)).collect::<Vec<Variable>>());
            let zone = if action.input == Input::Update { zone.earlier() } else { zone };
            let zone = zone.extrapolated(graph.ceilings(from));
            if self.trapped(from, &zone).is_empty() {
                return;
            }
            self.zones[from as usize].retain(|old| !zone.includes(old));
            self.zones[from as usize].push(zone.clone());
            if self.search.zones(from).any(|zone| !self.trapped(from, zone).is_empty()) {
                return self.news.push_back((from, Some(zone)));
            }
        }
        self.is_free[from as usize] = true;
        self.news.push_front((from, None));
    }

    /// Whether the goal can be reached from all that is reached of a configuration.
    pub(super) fn is_free(&self, id: Id) -> bool {
        self.is_free[id as usize]
    }

    /// The parts of `zone` from which no run reaches the goal.
    pub(super) fn trapped(&self, id: Id, zone: &Zone) -> Vec<Zone> {
        let budget = self.graph.stepper.budget;
        let mut parts = if self.is_free[id as usize] { Vec::new() } else { vec![zone.clone()] };
        for escape in &self.zones[id as usize] {
            budget.spend(parts.len() * zone.weight() * zone.weight());
            parts = parts.into_iter().flat_map(|part| part.minus(escape)).collect();
        }
        parts
    }
}
