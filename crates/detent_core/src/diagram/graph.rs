//! What a diagram shows, whatever its language: boxes in boxes, and arrows.

use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use super::Diagram;
use crate::{
    definition::{History, NONE},
    engine::View,
    info::{Destination, RuleInfo, StateInfo},
    table::Effect,
    text::OneLine,
};

/// The fill of active states, and the colour of their borders.
pub(super) const LIT: (&str, &str) = ("#ffe08a", "#b26b00");
/// The fill of active states that have children.
pub(super) const LIT_PARENT: &str = "#fff6dc";
/// The colour of transitions that the recorder saw.
pub(super) const SEEN: &str = "#1565c0";

/// An end of an arrow. It prints as an identifier, so no user's text is ever syntax.
///
/// Each holds a row, which is [`NONE`] for the machine as a whole.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Point {
    /// The state itself.
    State(u8),
    /// Inside it, the mark that leads to its initial child.
    Entry(u8),
    /// Inside it, the source of its arrows that stay inside: neither language can draw one from a
    /// box to what the box holds.
    Any(u8),
    /// Beside it, where its pops lead.
    Pop(u8),
    /// The fork of the choice that is the rule at this index.
    Choice(u16),
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, row) = match *self {
            Self::State(row) => ("s", row),
            Self::Entry(row) => ("entry", row),
            Self::Any(row) => ("any", row),
            Self::Pop(row) => ("pop", row),
            Self::Choice(index) => return write!(f, "choice{index}"),
        };
        if row == NONE { f.write_str(prefix) } else { write!(f, "{prefix}{row}") }
    }
}

/// How a point looks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    Plain,
    Final,
    /// A child of a parallel state, with or without children of its own.
    Region,
    Choice,
    Dot,
    History,
    /// A label that stands for whichever state applies.
    Placeholder,
}

pub(super) struct Node {
    pub(super) point: Point,
    pub(super) look: Look,
    /// Its name, and then what it does without moving.
    pub(super) lines: Vec<String>,
    pub(super) active: bool,
    pub(super) inside: Vec<Node>,
}

/// All the transitions of one kind between two points.
pub(super) struct Arrow {
    pub(super) from: Point,
    pub(super) to: Point,
    pub(super) seen: bool,
    pub(super) lines: Vec<String>,
}

impl Node {
    /// Whether it is drawn as a box around others.
    pub(super) fn is_box(&self) -> bool {
        !self.inside.is_empty()
    }
}

pub(super) struct Graph<'a> {
    view: View<'a>,
    /// In the order to read them in: marks, the state that comes first, then the rest.
    pub(super) nodes: Vec<Node>,
    pub(super) arrows: Vec<Arrow>,
    /// Where each arrow is in `arrows`.
    places: BTreeMap<(Point, Point, bool), usize>,
    /// Each choice's fork, with the state that it is drawn in.
    forks: Vec<(u8, RuleInfo<'a>)>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(diagram: &Diagram<'a>) -> Self {
        let view = diagram.view;
        let (nodes, arrows, forks) = Default::default();
        let mut graph = Self { view, nodes, arrows, places: BTreeMap::new(), forks };
        graph.add_entry(
            NONE,
            StateInfo::new(view, view.chart.initial).filter(|_| !view.chart.is_named),
        );
        for state in StateInfo::all(view) {
            graph.add_entry(state.row, state.initial());
            state.rules().for_each(|rule| graph.add_rule(state.row, rule));
        }
        RuleInfo::all(view, NONE).for_each(|rule| graph.add_rule(NONE, rule));
        for &(from, to, cause) in &diagram.seen {
            graph.add(
                graph.source(from, to),
                graph.target(from, to),
                true,
                Some(format!("seen: {cause}")),
            );
        }
        graph.nodes = graph.inside(None);
        graph
    }

    fn add(&mut self, from: Point, to: Point, seen: bool, line: Option<String>) {
        let place = *self.places.entry((from, to, seen)).or_insert(self.arrows.len());
        if place == self.arrows.len() {
            self.arrows.push(Arrow { from, to, seen, lines: Vec::new() });
        }
        self.arrows[place].lines.extend(line.filter(|line| !line.is_empty()));
    }

    /// Whether `inner` is drawn in the box of `outer`, or is that box.
    fn holds(&self, outer: u8, inner: u8) -> bool {
        let chart = self.view.chart;
        outer == NONE || (!chart.node(outer).is_leaf() && chart.contains(outer, inner))
    }

    fn source(&self, from: u8, to: u8) -> Point {
        if self.holds(from, to) { Point::Any(from) } else { Point::State(from) }
    }

    fn target(&self, from: u8, to: u8) -> Point {
        if self.holds(to, from) { Point::Entry(to) } else { Point::State(to) }
    }

    /// Adds the way into a state, or into the machine.
    fn add_entry(&mut self, row: u8, initial: Option<StateInfo<'a>>) {
        if let Some(child) = initial {
            self.add(Point::Entry(row), Point::State(child.row), false, None);
        } else if let Some(choice) = RuleInfo::initial_choice(self.view, row) {
            self.add(Point::Entry(row), Point::Choice(choice.index), false, None);
            self.add_fork(row, row, choice);
        }
    }

    /// Adds a rule of `row`. One that stays is a line in its state, and no arrow.
    fn add_rule(&mut self, row: u8, rule: RuleInfo<'a>) {
        let line = Some(OneLine(rule.label()).to_string());
        let own = if row == NONE { Point::Any(NONE) } else { Point::State(row) };
        match (rule.target(), rule.rule.effect) {
            (Some(to), _) => {
                self.add(self.source(row, to.row), self.target(row, to.row), false, line);
            }
            (None, Effect::Pop) => self.add(own, Point::Pop(row), false, line),
            (None, effect) if effect.choice().is_some() => {
                let is_inside = row == NONE || self.all_lead_inside(row, rule);
                let from = if is_inside { Point::Any(row) } else { own };
                self.add(from, Point::Choice(rule.index), false, line);
                self.add_fork(row, if is_inside { row } else { self.view.chart.parent(row) }, rule);
            }
            (None, _) => {}
        }
    }

    fn all_lead_inside(&self, row: u8, rule: RuleInfo<'a>) -> bool {
        match rule.target() {
            Some(target) => self.holds(row, target.row),
            None => {
                rule.branches().next().is_some()
                    && rule.branches().all(|it| self.all_lead_inside(row, it))
            }
        }
    }

    /// Adds the branches of a choice of `row`, whose fork is drawn in `scope`.
    fn add_fork(&mut self, row: u8, scope: u8, choice: RuleInfo<'a>) {
        self.forks.push((scope, choice));
        for branch in choice.branches() {
            let to = match (branch.target(), branch.rule.effect) {
                (Some(target), _) => self.target(scope, target.row),
                (None, Effect::Pop) => Point::Pop(row),
                (None, effect) if effect.choice().is_some() => {
                    self.add_fork(row, scope, branch);
                    Point::Choice(branch.index)
                }
                (None, _) if row == NONE => Point::Any(NONE),
                (None, _) => Point::State(row),
            };
            let stays = if branch.stays() { ", stay" } else { "" };
            self.add(
                Point::Choice(choice.index),
                to,
                false,
                Some(format!("{}{stays}", OneLine(branch.label()))),
            );
        }
    }

    fn mark(&self, point: Point, look: Look, lines: Vec<String>) -> Option<Node> {
        let used = lines.len() > 1
            || self.arrows.iter().any(|arrow| arrow.from == point || arrow.to == point);
        used.then(|| Node { point, look, lines, active: false, inside: Vec::new() })
    }

    /// `name`, and then the rules of `row` that stay.
    fn lines(&self, name: String, row: u8) -> Vec<String> {
        let staying = RuleInfo::all(self.view, row).filter(RuleInfo::stays);
        [name].into_iter().chain(staying.map(|rule| OneLine(rule).to_string())).collect()
    }

    fn inside(&self, parent: Option<StateInfo<'a>>) -> Vec<Node> {
        let chart = self.view.chart;
        let scope = parent.map_or(NONE, |parent| parent.row);
        let word = |text: &str| alloc::vec![String::from(text)];
        let mut nodes = Vec::new();
        nodes.extend(match parent.and_then(|parent| parent.history()) {
            None => self.mark(Point::Entry(scope), Look::Dot, word("")),
            Some(History::Shallow) => self.mark(Point::Entry(scope), Look::History, word("H")),
            Some(History::Deep) => self.mark(Point::Entry(scope), Look::History, word("H*")),
        });
        let any = if parent.is_some() { "any in here" } else { "any state" };
        nodes.extend(self.mark(
            Point::Any(scope),
            Look::Placeholder,
            self.lines(any.into(), scope),
        ));
        if parent.is_none() {
            nodes.extend(self.mark(Point::Pop(NONE), Look::Placeholder, word("pop")));
        }
        for (_, choice) in self.forks.iter().filter(|(drawn_in, _)| *drawn_in == scope) {
            let kind = Destination(*choice).to_string();
            nodes.extend(self.mark(Point::Choice(choice.index), Look::Choice, word(&kind)));
        }

        let initial = if parent.is_some() { chart.node(scope).initial } else { chart.initial };
        let mut children: Vec<_> =
            StateInfo::all(self.view).filter(|it| chart.parent(it.row) == scope).collect();
        children.sort_by_key(|child| !chart.contains(child.row, initial));
        for state in children {
            nodes.push(self.state(state));
            nodes.extend(self.mark(Point::Pop(state.row), Look::Placeholder, word("pop")));
        }
        nodes
    }

    fn state(&self, state: StateInfo<'a>) -> Node {
        let mut name = OneLine(state.name()).to_string();
        if state.is_parallel() {
            name += " (parallel)";
        }
        state.tags().for_each(|tag| name += &format!(" #{}", OneLine(tag)));
        #[cfg(target_has_atomic = "ptr")]
        state.components().for_each(|component| name += &format!(" +{}", OneLine(component)));
        let look = match () {
            () if state.parent().is_some_and(|parent| parent.is_parallel()) => Look::Region,
            () if state.is_final() => Look::Final,
            () => Look::Plain,
        };
        let (lines, inside) = if state.is_leaf() {
            (self.lines(name, state.row), Vec::new())
        } else {
            (alloc::vec![name], self.inside(Some(state)))
        };
        Node { point: Point::State(state.row), look, lines, active: state.is_active(), inside }
    }
}
