//! Puts questions to a search, and backs each fault that it finds with a run.
//!
//! The first search may overestimate, so what it does not find cannot happen. What it does find is
//! believed only with a run. If it has none to give, a strict search looks again.

use detent_core::host::View;

use super::{
    budget::Budget,
    escape::Escapes,
    graph::Graph,
    model::Model,
    path::{Action, Mark},
    search::{Options, Search},
    stepper::{Mode, Stepper},
    witness::{self, Ending},
};
use crate::run::Run;

#[derive(Clone)]
pub(super) enum Verdict {
    Never,
    Happens(Run),
    /// The limit was met.
    TooLarge,
    /// It happens only on paths that a machine may not be able to take.
    Unsure,
}

impl Verdict {
    pub(super) fn run(self) -> Option<Run> {
        if let Self::Happens(run) = self { Some(run) } else { None }
    }
}

/// What is to stay possible, and where.
pub(super) struct Goal<'g> {
    /// Whether a step from one configuration to another reaches it.
    pub(super) is_reached: &'g dyn Fn(&View<'_>, &Action, &View<'_>) -> bool,
    /// If it is a fault not to be able to from a configuration, what is to blame.
    pub(super) blame: &'g dyn Fn(&View<'_>) -> Option<u16>,
}

pub(super) struct Inquiry<'a> {
    pub(super) graph: Graph<'a>,
    pub(super) search: Search,
    options: Options,
}

impl<'a> Inquiry<'a> {
    pub(super) fn new(
        model: &'a Model<'a>,
        budget: &'a Budget<'a>,
        mode: Mode,
        options: Options,
    ) -> Self {
        let mut graph = Graph::new(Stepper::new(model, budget, mode));
        let search = Search::new(&mut graph, options);
        Self { graph, search, options }
    }

    pub(super) fn strictly(&self, until: Option<Mark>) -> Option<Self> {
        let Stepper { model, budget, mode, .. } = self.graph.stepper;
        let strict = Mode { is_strict: true, ..mode };
        let options = Options { until, ..self.options };
        (!mode.is_strict).then(|| Self::new(model, budget, strict, options))
    }

    /// The configurations that a machine which has started can be in between calls.
    pub(super) fn resting(&self) -> impl Iterator<Item = View<'_>> {
        let ids = self.search.ids().skip(1).filter(|&id| !self.graph.is_within_call(id));
        ids.map(|id| self.graph.view(id))
    }

    fn run(&self, ending: Ending) -> Option<Run> {
        let is_certain = witness::is_certain(&self.graph, &self.search, &ending);
        is_certain.then(|| witness::run(&self.graph, &self.search, ending))?
    }

    /// What a strict search comes to, of something that this one could not show.
    fn second_opinion(&self, verdict: Option<Verdict>) -> Verdict {
        match verdict {
            Some(Verdict::Never) if self.graph.is_loose => Verdict::Unsure,
            verdict => verdict.unwrap_or(Verdict::Unsure),
        }
    }

    pub(super) fn of_mark(&self, mark: Mark) -> Verdict {
        let Some(&link) = self.search.marks.get(&mark) else {
            return if self.search.is_complete { Verdict::Never } else { Verdict::TooLarge };
        };
        let run = match mark {
            // Such a run ends where the search cut the chain.
            Mark::Endless(_) => witness::run(&self.graph, &self.search, Ending::Edge(link)),
            _ => self.run(Ending::Edge(link)),
        };
        let again = || self.second_opinion(self.strictly(Some(mark)).map(|it| it.of_mark(mark)));
        run.map_or_else(again, Verdict::Happens)
    }

    /// For each thing that is to blame for a trap, a verdict. None if there is no trap, and only
    /// `TooLarge` if that is not known.
    pub(super) fn of_traps(&self, goal: &Goal<'_>) -> Vec<(u16, Verdict)> {
        let (graph, search) = (&self.graph, &self.search);
        let is_goal =
            |from, action: &_, to| (goal.is_reached)(&graph.view(from), action, &graph.view(to));
        let Some(escapes) =
            search.is_complete.then(|| Escapes::new(graph, search, is_goal)).flatten()
        else {
            return vec![(0, Verdict::TooLarge)];
        };
        let mut verdicts = Vec::new();
        let mut strict = None;
        for (index, node) in (0..).zip(&search.nodes).skip(1) {
            if escapes.is_free(node.id) || graph.is_within_call(node.id) {
                continue;
            }
            let is_new = |blamed: &u16| verdicts.iter().all(|(known, _)| known != blamed);
            let Some(blamed) = (goal.blame)(&graph.view(node.id)).filter(is_new) else { continue };
            let traps = escapes.trapped(node.id, &node.zone);
            if traps.is_empty() {
                continue;
            }
            let again = || {
                let all: &mut Option<Vec<_>> =
                    strict.get_or_insert_with(|| self.strictly(None).map(|it| it.of_traps(goal)));
                self.second_opinion(all.as_mut().map(|all| {
                    let is_it =
                        |it: &(u16, Verdict)| it.0 == blamed || matches!(it.1, Verdict::TooLarge);
                    all.iter().find(|it| is_it(it)).map_or(Verdict::Never, |it| it.1.clone())
                }))
            };
            verdicts.push((
                blamed,
                self.run(Ending::Trap(index, traps)).map_or_else(again, Verdict::Happens),
            ));
        }
        verdicts
    }
}
