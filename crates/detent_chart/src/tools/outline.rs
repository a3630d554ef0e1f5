//! A chart with its parts in their places, as far as it can be read, and where each thing stands.

use std::ops::Range;

use detent_core::{History, host::chart::RuleKind};

use crate::{
    chart::{Body, Chart, Name, Rule},
    diagnostics::{STRIDE, Span},
    files::Files,
};

/// A byte of one of a chart's files.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    /// Which of [`Files::iter`].
    pub file: usize,
    /// Counted from that file's first.
    pub byte: usize,
}

/// The states and rules of a chart, which may have mistakes. States are given by row.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "they are the format's keys")]
pub struct Outline {
    pub initial: Option<usize>,
    pub any: Vec<OutlineRule>,
    /// In written order, each parent before its children.
    pub states: Vec<OutlineState>,
    pub references: Vec<Reference>,
}

/// A state of an [`Outline`].
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "they are the format's keys")]
pub struct OutlineState {
    /// With those of the states that include it.
    pub name: String,
    /// Where its name stands.
    pub at: Position,
    pub parent: Option<usize>,
    pub initial: Option<usize>,
    pub history: Option<History>,
    pub is_final: bool,
    pub is_parallel: bool,
    pub tags: Vec<String>,
    pub rules: Vec<OutlineRule>,
}

/// A rule, a branch, or the choice that is an `initial`.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "they are the format's keys")]
pub struct OutlineRule {
    /// Where it begins.
    pub at: Position,
    pub is_initial: bool,
    pub target: Option<usize>,
    pub branches: Vec<Self>,
}

/// The name of a state, in a target, an `initial` or an `in(...)`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// A byte of the value that has it.
    pub at: Position,
    /// In a guard, its place in the [`tidy`](super::tidy) text.
    pub part: Option<Range<usize>>,
    /// The state that it means.
    pub state: Option<usize>,
}

impl Outline {
    /// `None` if broken syntax, an `include` or a limit leaves no chart to read.
    pub fn new(files: &Files) -> Option<Self> {
        let mut chart = files.whole_chart(None, &mut files.report.clone())?;
        chart.resolve_references(None);
        let mut names = Vec::new();
        chart.each_reference(|name, _| names.push(name.clone()));
        let reference = |name: Name| Reference {
            at: position(&name.span),
            state: chart.row_of(&name),
            part: name.in_guard,
        };
        let initial = |body: &Body| chart.row_of(body.initial.as_ref()?);
        let states = chart.states.iter().map(|state| OutlineState {
            name: state.name.text.clone(),
            at: position(&state.name.span),
            parent: state.parent,
            initial: initial(&state.body),
            history: state.history.as_ref().map(|&(history, _)| history),
            is_final: state.is_final.is_some(),
            is_parallel: state.is_parallel.is_some(),
            tags: state.tags.iter().map(|tag| tag.text.clone()).collect(),
            rules: rules(&chart, &state.body.rules),
        });
        Some(Self {
            initial: initial(&chart.body),
            any: rules(&chart, &chart.body.rules),
            states: states.collect(),
            references: names.into_iter().map(reference).collect(),
        })
    }
}

fn rules(chart: &Chart, written: &[Rule]) -> Vec<OutlineRule> {
    let rule = |rule: &Rule| OutlineRule {
        at: position(&rule.span),
        is_initial: rule.kind == RuleKind::Initial,
        target: rule.target.state().and_then(|name| chart.row_of(name)),
        branches: rules(chart, &rule.branches),
    };
    written.iter().map(rule).collect()
}

fn position(span: &Span) -> Position {
    Position { file: span.start / STRIDE, byte: span.start % STRIDE }
}
