//! States that a machine can never be in.

use alloc::{vec, vec::Vec};

use super::{
    chart::{Chart, Name, Rule},
    diagnostics::Report,
};
use crate::History;

/// Warns of each state that nothing leads to, but not of the states inside it.
pub(super) fn warn_of_unreachable(chart: &Chart, report: &mut Report<'_>) {
    // With no rules at all, it is plain that code makes every transition.
    if chart.rules().next().is_none() {
        return;
    }
    let active = ever_active(chart);
    for (row, state) in chart.states.iter().enumerate() {
        if !active[row] && state.parent.is_none_or(|parent| active[parent]) {
            let message = format_args!(
                "state `{}` is unreachable: add a rule that leads to it or, if code asks for it, \
                 set `requested` to `true`",
                state.name.text
            );
            report.warn(&state.name.span, message);
        }
    }
}

fn ever_active(chart: &Chart) -> Vec<bool> {
    let states = &chart.states;
    let row_of = |name: &Option<Name>| {
        let name = name.as_ref()?;
        chart.names().position(|known| known == name.text)
    };
    let targets = |rules: &[Rule]| -> Vec<usize> {
        rules.iter().filter_map(|rule| row_of(&rule.target)).collect()
    };

    // A state is active whenever one inside it is, but only as a target does it go on to its
    // initial child.
    let (mut active, mut targeted) = (vec![false; states.len()], vec![false; states.len()]);
    let mut waiting = targets(&chart.any);
    waiting.push(row_of(&chart.initial).unwrap_or(0));
    waiting.extend((0..states.len()).filter(|&row| states[row].requested));
    while let Some(target) = waiting.pop() {
        if core::mem::replace(&mut targeted[target], true) {
            continue;
        }
        waiting.extend(row_of(&states[target].initial));
        for row in core::iter::successors(Some(target), |&row| states[row].parent) {
            if !core::mem::replace(&mut active[row], true) {
                waiting.extend(targets(&states[row].rules));
            }
        }
        // Shallow history makes a target of the child that was last active.
        let returns_to = |parent: usize| {
            targeted[parent] && matches!(states[parent].history, Some((History::Shallow, _)))
        };
        waiting.extend((0..states.len()).filter(|&row| {
            active[row] && !targeted[row] && states[row].parent.is_some_and(returns_to)
        }));
    }
    active
}
