//! States that a machine can never be in.

use detent_core::{History, host::chart::RuleKind};

use crate::{
    chart::{Body, Chart, Rule},
    diagnostics::Report,
};

/// Warns of each state that nothing leads to, but not of the states inside it.
pub(super) fn warn_of_unreachable(chart: &Chart, report: &mut Report) {
    // With no rules at all, it is plain that code makes every transition.
    if chart.bodies().all(|(_, body)| body.rules.is_empty()) {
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
    let targets = |body: &Body, is_initial: bool| -> Vec<usize> {
        let rules = body.rules.iter().filter(|rule| (rule.kind == RuleKind::Initial) == is_initial);
        let chosen = rules.flat_map(Rule::with_branches).filter_map(|rule| rule.target.state());
        chosen
            .chain(body.initial.as_ref().filter(|_| is_initial))
            .filter_map(|name| chart.row_of(name))
            .collect()
    };

    // A state is active whenever one inside it is, but only as a target does it go on to its
    // initial child.
    let (mut active, mut targeted) = (vec![false; states.len()], vec![false; states.len()]);
    let mut waiting = targets(&chart.body, true);
    if waiting.is_empty() {
        waiting.push(0);
    }
    waiting.extend(targets(&chart.body, false));
    waiting.extend((0..states.len()).filter(|&row| states[row].requested));
    while let Some(target) = waiting.pop() {
        if std::mem::replace(&mut targeted[target], true) {
            continue;
        }
        waiting.extend(targets(&states[target].body, true));
        for row in chart.outwards(target) {
            if !std::mem::replace(&mut active[row], true) {
                waiting.extend(targets(&states[row].body, false));
                waiting.extend(chart.children(row).filter(|_| states[row].is_parallel.is_some()));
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
