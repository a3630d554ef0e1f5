//! Which states and rules some real machines have reached.

use std::{collections::BTreeSet, fmt, sync::Arc};

use detent_core::host::{
    Chart, NONE, View,
    search::{Effect, Program, Test, Trigger, What},
};

use super::findings::describe_rule;

/// Which states of a table have been active in tests, and which of its rules have fired. It prints
/// those that have not.
#[derive(Clone)]
pub struct Coverage {
    program: Arc<Program>,
    states: BTreeSet<u8>,
    rules: BTreeSet<u16>,
}

impl Coverage {
    pub(super) fn new(program: Arc<Program>) -> Self {
        Self { program, states: BTreeSet::new(), rules: BTreeSet::new() }
    }

    pub(super) fn chart(&self) -> &Chart {
        &self.program.chart
    }

    /// Whether `chart` is its own, or another load of the same.
    pub(super) fn is_of(&self, chart: &Chart) -> bool {
        let shape = |it: &Chart| (it.fingerprint, it.rules.len());
        shape(self.chart()) == shape(chart)
    }

    pub(super) fn add_leaf(&mut self, leaf: u8) {
        self.states.extend(self.program.chart.outwards(leaf));
    }

    /// Adds what a recorder has kept of a machine whose current state was `current`.
    pub(super) fn add(&mut self, what: What, current: u8) {
        let chart = &self.program.chart;
        let fired = match what {
            What::Transition(change, rule, _) => {
                self.states.extend(chart.outwards(change.from).chain(chart.outwards(change.to)));
                rule
            }
            What::Stayed(rule, _) => Some(rule),
            // The recorder does not say which state held it. Only with regions is there any doubt.
            What::Held(kind) => {
                let in_regions =
                    self.states.iter().copied().filter(|&row| chart.node(row).lane > 0);
                let rows = chart.outwards(current).chain(in_regions).chain([NONE]);
                let mut holds = rows
                    .flat_map(|row| chart.rules_of(row))
                    .filter(|it| it.1.effect == Effect::Hold);
                holds.find(|it| chart.clauses_of(it.1)[0].test == Test::Event(kind)).map(|it| it.0)
            }
            _ => None,
        };
        self.rules.extend(fired.into_iter().flat_map(|rule| with_choices(chart, rule)));
    }

    /// Adds what another test has reached.
    ///
    /// # Panics
    ///
    /// If that is of another table.
    #[track_caller]
    pub fn merge(&mut self, other: &Self) {
        assert!(
            self.is_of(other.chart()),
            "coverage of two tables cannot be merged: keep one for each"
        );
        self.states.extend(&other.states);
        self.rules.extend(&other.rules);
    }

    /// The states that have never been active, in written order.
    pub fn missed_states(&self) -> Vec<&str> {
        let missed = (0..NONE).filter(|row| !self.states.contains(row));
        missed.map_while(|row| View::stopped(self.chart()).name(row)).collect()
    }

    /// The rules and branches that have never fired, each with its state. The branches of an
    /// `initial` choice count only by their states.
    pub fn missed_rules(&self) -> Vec<String> {
        let chart = self.chart();
        let is_initial = |index: u16| chart.rules[usize::from(index)].trigger == Trigger::Initial;
        let missed = (0..chart.rules.len() as u16).filter(|&rule| {
            !self.rules.contains(&rule) && !with_choices(chart, rule).any(is_initial)
        });
        missed.map(|rule| describe_rule(chart, rule)).collect()
    }

    /// Whether nothing has been missed.
    pub fn is_complete(&self) -> bool {
        self.missed_states().is_empty() && self.missed_rules().is_empty()
    }
}

/// A rule or branch, and the choices around it.
fn with_choices(chart: &Chart, rule: u16) -> impl Iterator<Item = u16> {
    let exists = |index: &u16| chart.rule(*index).is_some();
    std::iter::successors(Some(rule).filter(exists), move |&it| {
        Some(chart.rule(it)?.choice).filter(exists)
    })
}

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (states, rules) = (self.missed_states(), self.missed_rules());
        let name = self.chart().name();
        write!(
            f,
            "of `{name}`, the tests missed {} of the states and {} of the rules",
            states.len(),
            rules.len()
        )?;
        states.iter().try_for_each(|state| write!(f, "\n  never active: `{state}`"))?;
        rules.iter().try_for_each(|rule| write!(f, "\n  never fired: {rule}"))
    }
}

impl fmt::Debug for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
