//! What a diagram shows, whatever its language: boxes in boxes, and arrows.

use alloc::{
    collections::BTreeMap,
    format,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use super::Diagram;
use crate::{History, StateInfo, engine::NONE, info::Outlook, recorder::OneLine};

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
}

impl fmt::Display for Point {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (prefix, row) = match *self {
            Self::State(row) => ("s", row),
            Self::Entry(row) => ("entry", row),
            Self::Any(row) => ("any", row),
            Self::Pop(row) => ("pop", row),
        };
        if row == NONE { f.write_str(prefix) } else { write!(f, "{prefix}{row}") }
    }
}

/// How a point looks.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Look {
    Leaf,
    Parent,
    Dot,
    History,
    /// A label that stands for whichever state applies.
    Placeholder,
}

pub(super) struct Node {
    pub(super) point: Point,
    pub(super) look: Look,
    pub(super) text: String,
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

pub(super) struct Graph<'a> {
    outlook: Outlook<'a>,
    /// In the order to read them in: marks, the state that comes first, then the rest.
    pub(super) nodes: Vec<Node>,
    pub(super) arrows: Vec<Arrow>,
}

impl<'a> Graph<'a> {
    pub(super) fn new(diagram: &Diagram<'a>) -> Self {
        let outlook = diagram.outlook;
        let mut graph = Self { outlook, nodes: Vec::new(), arrows: arrows(diagram) };
        graph.nodes = graph.inside(None);
        graph
    }

    fn inside(&self, parent: Option<StateInfo<'a>>) -> Vec<Node> {
        let scope = parent.map_or(NONE, |parent| parent.row);
        let mut nodes = Vec::new();
        let mark = |point: Point, look: Look, text: &str| {
            let used = self.arrows.iter().any(|arrow| arrow.from == point || arrow.to == point);
            used.then(|| Node { point, look, text: text.into(), active: false, inside: Vec::new() })
        };
        nodes.extend(match parent.and_then(|parent| parent.history()) {
            None => mark(Point::Entry(scope), Look::Dot, ""),
            Some(History::Shallow) => mark(Point::Entry(scope), Look::History, "H"),
            Some(History::Deep) => mark(Point::Entry(scope), Look::History, "H*"),
        });
        let any = if parent.is_some() { "any in here" } else { "any state" };
        nodes.extend(mark(Point::Any(scope), Look::Placeholder, any));
        if parent.is_none() {
            nodes.extend(mark(Point::Pop(NONE), Look::Placeholder, "pop"));
        }

        let is_child = |state: &StateInfo<'_>| state.parent().map_or(NONE, |it| it.row) == scope;
        let layout = self.outlook.layout;
        let initial =
            if parent.is_some() { layout.node(scope).initial } else { layout.shape.initial };
        let mut children: Vec<_> = self.outlook.states().filter(is_child).collect();
        children.sort_by_key(|child| !layout.contains(child.row, initial));
        for state in children {
            let is_parent = state.initial().is_some();
            nodes.push(Node {
                point: Point::State(state.row),
                look: if is_parent { Look::Parent } else { Look::Leaf },
                text: OneLine(state.name()).to_string(),
                active: state.is_active(),
                inside: if is_parent { self.inside(Some(state)) } else { Vec::new() },
            });
            nodes.extend(mark(Point::Pop(state.row), Look::Placeholder, "pop"));
        }
        nodes
    }
}

fn arrows(diagram: &Diagram<'_>) -> Vec<Arrow> {
    let outlook = diagram.outlook;
    let layout = outlook.layout;
    let holds = |outer: u8, inner: u8| {
        outer == NONE || (layout.node(outer).initial != NONE && layout.contains(outer, inner))
    };

    let (mut arrows, mut places) = (Vec::new(), BTreeMap::new());
    let mut add = |from: Point, to: Point, seen: bool, line: Option<String>| {
        let place = *places.entry((from, to, seen)).or_insert(arrows.len());
        if place == arrows.len() {
            arrows.push(Arrow { from, to, seen, lines: Vec::new() });
        }
        arrows[place].lines.extend(line);
    };
    let ends = |from: u8, to: u8| {
        let source = if holds(from, to) { Point::Any(from) } else { Point::State(from) };
        (source, if holds(to, from) { Point::Entry(to) } else { Point::State(to) })
    };

    if let Some(initial) = outlook.state(layout.shape.initial) {
        add(Point::Entry(NONE), Point::State(initial.row), false, None);
    }
    for row in outlook.states().map(|state| state.row).chain([NONE]) {
        if let Some(child) = outlook.state(row).and_then(|state| state.initial()) {
            add(Point::Entry(row), Point::State(child.row), false, None);
        }
        for rule in outlook.rules(row) {
            let (from, to) = match rule.target() {
                Some(target) => ends(row, target.row),
                None if row == NONE => (Point::Any(NONE), Point::Pop(NONE)),
                None => (Point::State(row), Point::Pop(row)),
            };
            add(from, to, false, Some(OneLine(&rule.label().to_string()).to_string()));
        }
    }
    for &(from, to, cause) in &diagram.seen {
        let (from, to) = ends(from, to);
        add(from, to, true, Some(format!("seen: {cause}")));
    }
    arrows
}
