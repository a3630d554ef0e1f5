//! Turns the way to a node into a run, with a number for each wait and each answer.

use std::collections::HashMap;

use detent_core::host::{Position, chart::Length};

use super::{
    budget::Budget,
    graph::{Graph, Id},
    path::{Action, Input, Note, Sum, Wait},
    search::{Link, Search},
    stepper::Stepper,
    zone::{Bound, Variable, ZERO, Zone},
};
use crate::run::{Answer, Call, Run, Step};
use crate::script::Script;

/// Where a run is to end.
pub(super) enum Ending {
    /// With this edge.
    Edge(Link),
    /// At this node, in one of these zones.
    Trap(u32, Vec<Zone>),
}

/// An edge of a run, with the exact values that its clocks can have.
struct Leg {
    from: Id,
    link: Link,
    action: Action,
    wait: Option<Wait>,
    /// The clocks before it, and then all its variables.
    before: Zone,
    during: Zone,
}

/// The run, unless the search has come there only by overestimating.
pub(super) fn run(graph: &Graph<'_>, search: &Search, ending: Ending) -> Option<Run> {
    // Paths are only walked again, which the budget has paid for once.
    let budget = Budget::new(u64::MAX, &|_| {});
    let stepper = || Stepper::new(graph.stepper.model, &budget, graph.stepper.mode);
    let came_by = |node: u32| search.nodes[node as usize].came_by;
    let (last, traps) = match ending {
        Ending::Edge(link) => (Some(link), None),
        Ending::Trap(node, zones) => (came_by(node), Some(zones)),
    };
    let mut links: Vec<_> = std::iter::successors(last, |link| came_by(link.node)).collect();

    let mut legs = Vec::new();
    let mut zone = Zone::all(0);
    while let Some(link) = links.pop() {
        let from = search.nodes[link.node as usize].id;
        let action = graph.action(link.edge).clone();
        let is_update = action.input == Input::Update;
        let waits = || stepper().waits(graph.bytes(from), graph.clocks(from));
        let wait = is_update.then(|| waits().swap_remove(link.wait as usize));
        let during =
            action.within(&wait.as_ref().map_or(Some(zone.clone()), |it| it.from(&zone))?)?;
        let before = std::mem::replace(&mut zone, during.select(&action.clocks));
        legs.push(Leg { from, link, action, wait, before, during });
    }
    if let Some(traps) = traps {
        zone = traps.iter().find_map(|trap| zone.clone().meet(trap.bounds()))?;
    }

    // Backwards, each leg takes the least values that lead to those of the next.
    let mut clocks = least(&zone);
    let mut solved = Vec::new();
    for leg in legs.iter().rev() {
        let ends_there = exactly(&clocks).map(|bound| leg.action.on_variables(bound));
        let values = least(&leg.during.clone().meet(ends_there)?);
        clocks = values[..=usize::from(leg.before.last())].to_vec();
        let mut ms = 0;
        if let Some(wait) = &leg.wait {
            let start = leg.before.clone().meet(wait.before.iter().copied())?;
            ms = (1..=start.last())
                .map(|it| clocks[usize::from(it)] - start.most(it))
                .fold(0, i64::max);
            clocks[1..].iter_mut().for_each(|clock| *clock -= ms);
        }
        solved.push((u32::try_from(ms).ok()?, values));
    }

    let mut writer = Writer { graph, steps: Vec::new(), open: HashMap::new() };
    for (leg, (ms, values)) in legs.iter().zip(solved.iter().rev()) {
        writer.leg(leg, *ms, values, stepper().with_notes());
    }
    Some(Run(writer.steps))
}

/// Whether the way to an ending has only paths that a machine can certainly take.
pub(super) fn is_certain(graph: &Graph<'_>, search: &Search, ending: &Ending) -> bool {
    let came_by = |node: u32| search.nodes[node as usize].came_by;
    let last = match *ending {
        Ending::Edge(link) => Some(link),
        Ending::Trap(node, _) => came_by(node),
    };
    std::iter::successors(last, |it| came_by(it.node)).all(|it| !graph.action(it.edge).is_loose)
}

fn least(zone: &Zone) -> Vec<i64> {
    (0..=zone.last()).map(|variable| zone.least(variable)).collect()
}

fn exactly(values: &[i64]) -> impl Iterator<Item = Bound> {
    (0..).zip(values).flat_map(|(variable, &value)| Bound::between(variable, ZERO, value, value))
}

struct Writer<'g, 'a> {
    graph: &'g Graph<'a>,
    steps: Vec<Step>,
    /// By state and slot, the step and the answer that gave a timer its length.
    open: HashMap<(u8, u8), (usize, usize)>,
}

impl Writer<'_, '_> {
    fn leg(&mut self, leg: &Leg, ms: u32, values: &[i64], mut stepper: Stepper<'_>) {
        let (graph, chart) = (self.graph, self.graph.stepper.model.chart);
        let name = |row: u8| graph.stepper.model.name(row).to_owned();
        let call = match leg.action.input {
            Input::Start => Call::Start,
            Input::Event(kind) => Call::Send(chart.event_name(kind).into()),
            Input::Update | Input::Stutter => Call::Update(ms),
            Input::Request(row) => Call::Request(name(row)),
            Input::Push(row) => Call::Push(name(row)),
            Input::Pop => Call::Pop,
            Input::Beat | Input::Glance => return,
        };
        let to = leg.link.edge.to();
        let mut notes = Vec::new();
        stepper.paths(graph.bytes(leg.from), graph.clocks(leg.from), leg.action.input, |end| {
            let is_it = end.path.action == leg.action
                && to.is_none_or(|to| end.configuration == Some(graph.bytes(to)));
            notes = end.path.notes.clone().unwrap_or_default();
            !is_it
        });
        let view = graph.view(to.unwrap_or(leg.from));
        let active =
            (0..chart.labels.len()).map(|row| row as u8).filter(|&row| view.is_active(row));
        self.steps.push(Step {
            call,
            answers: Vec::new(),
            entered: Vec::new(),
            active: active.map(name).collect(),
            script: Script { input: leg.action.input, ms, branches: Vec::new() },
        });

        let value = |variable: Variable| values[usize::from(variable)];
        let total = |sum: Sum| (i64::from(sum.base) + value(sum.plus) - value(sum.minus)) as u32;
        let function = |it: u16| chart.function_name(it).to_owned();
        let at = self.steps.len() - 1;
        for note in notes {
            let step = &mut self.steps[at];
            match note {
                Note::Entered(row) => step.entered.push(name(row)),
                Note::Said(guard, said) => step.answers.push(Answer::Guard(function(guard), said)),
                Note::Gave(it, sum) => step.answers.push(Answer::Number(function(it), total(sum))),
                Note::Drew(branch) => step.script.branches.push(branch),
                Note::Length(state, timer, sum) => {
                    self.open.insert((state, timer.value), (at, step.answers.len()));
                    step.answers.extend(match timer.length {
                        Length::ReadOnce(it) => Some(Answer::Number(function(it), total(sum))),
                        Length::Drawn(start, end) => Some(Answer::Drawn(
                            format!("{start}..{end} {}", timer.unit.as_str()),
                            total(sum),
                        )),
                        _ => None,
                    });
                }
                Note::RanOut(state, timer) => {
                    let (start, answer) = self.open[&(state, timer.value)];
                    let updates = self.steps[start + 1..]
                        .iter()
                        .filter(|it| matches!(it.call, Call::Update(_)));
                    let ticks = updates.count() as u32;
                    if let Answer::Number(_, length) | Answer::Drawn(_, length) =
                        &mut self.steps[start].answers[answer]
                    {
                        *length = ticks.min(*length);
                    }
                }
            }
        }
    }
}
