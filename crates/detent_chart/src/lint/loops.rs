//! Rules that can send a machine round and round.

use detent_core::host::chart::RuleKind;

use super::shadows::same_guard;
use crate::{
    chart::{Chart, Condition, Rule, Target},
    diagnostics::Report,
};

/// Warns once of each cycle of `always` rules that have no guards.
pub(super) fn warn_of_always_cycles(chart: &Chart, report: &mut Report) {
    let next: Vec<_> = (0..chart.states.len()).map(|leaf| unguarded_always(chart, leaf)).collect();
    let mut first_seen_from = vec![None; next.len()];
    for start in 0..next.len() {
        let mut leaf = start;
        while let (None, Some((_, target))) = (first_seen_from[leaf], next[leaf]) {
            (first_seen_from[leaf], leaf) = (Some(start), target);
        }
        if let Some((rule, _)) = next[leaf].filter(|_| first_seen_from[leaf] == Some(start)) {
            let message = format_args!(
                "`always` rules with no guard lead from `{}` back to it, so the machine never rests: \
                 give one of them a guard",
                chart.states[leaf].name.text
            );
            report.warn(&rule.span, message);
        }
    }
}

/// The `always` rule with no guard that takes a machine out of `leaf`, and the leaf that it leads to.
fn unguarded_always(chart: &Chart, leaf: usize) -> Option<(&Rule, usize)> {
    let state = &chart.states[leaf];
    if chart.children(leaf).next().is_some() || (state.is_final.is_some() && state.parent.is_none())
    {
        return None;
    }
    let bodies = chart.outwards(leaf).map(|row| &chart.states[row].body).chain([&chart.body]);
    bodies.flat_map(|body| &body.rules).find_map(|rule| {
        let is_unguarded =
            rule.kind == RuleKind::Always && rule.guard.is_empty() && rule.during.is_none();
        let target = chart.row_of(rule.target.state().filter(|_| is_unguarded)?)?;
        let initials = std::iter::successors(Some(target), |&row| {
            chart.row_of(chart.states[row].body.initial.as_ref()?)
        });
        let moves = chart.excludes(leaf, target)
            || (rule.reenter && chart.outwards(leaf).any(|row| row == target));
        moves.then_some((rule, initials.last()?))
    })
}

/// A `when` rule with no time, the state that declares it, and its target.
type When<'c> = (&'c Rule, Option<usize>, usize);

/// Warns of two `when` rules that each hold in the other's target.
pub(super) fn warn_of_trading_places(chart: &Chart, report: &mut Report) {
    let rules =
        chart.bodies().flat_map(|(row, body)| body.rules.iter().map(move |rule| (rule, row)));
    let whens: Vec<When<'_>> = rules
        .filter(|(rule, _)| {
            rule.kind == RuleKind::Ordinary
                && rule.on.is_empty()
                && rule.timers.is_empty()
                && rule.during.is_none()
        })
        .filter_map(|(rule, row)| match &rule.target {
            Target::State(target) => Some((rule, row, chart.row_of(target)?)),
            _ => None,
        })
        .collect();
    for (at, later) in whens.iter().enumerate() {
        if let Some(earlier) =
            whens[..at].iter().find(|earlier| can_trade_places(chart, earlier, later))
        {
            let [first, second] = [earlier, later].map(|when| &chart.states[when.2].name.text);
            let message = format_args!(
                "while this rule's guard and that of the rule to `{first}` both pass, `{first}` and \
                 `{second}` trade places on every update: list them in one `choose`, or make the \
                 guards exclude each other"
            );
            report.warn(&later.0.span, message);
        }
    }
}

fn can_trade_places(chart: &Chart, a: &When<'_>, b: &When<'_>) -> bool {
    let holds_in = |&(_, owner, _): &When<'_>, target: usize| {
        let is_finished =
            chart.states[target].is_final.is_some() && chart.states[target].parent.is_none();
        !is_finished && owner.is_none_or(|owner| chart.outwards(target).any(|row| row == owner))
    };
    // Rules that only lead back and forth between two states are meant to, unless they have one guard.
    let is_shared = |when: &When<'_>| holds_in(when, when.2);
    let is_suspect = || (is_shared(a) && is_shared(b)) || same_guard(&a.0.guard, &b.0.guard);
    a.2 != b.2
        && holds_in(a, b.2)
        && holds_in(b, a.2)
        && is_suspect()
        && chart.excludes(a.2, b.2)
        && !(denies(&a.0.guard, &b.0.guard) || denies(&b.0.guard, &a.0.guard))
}

/// Whether `a` seems to be written to exclude `b`: it negates that or one of its functions, or asks
/// which state is active.
fn denies(a: &[Condition], b: &[Condition]) -> bool {
    let negates = |part: &[Condition]| {
        a.windows(part.len() + 1)
            .any(|it| matches!(it[0], Condition::Not) && same_guard(&it[1..], part))
    };
    let mut functions = b.chunks(1).filter(|part| matches!(part[0], Condition::Function(_)));
    a.iter().any(|it| matches!(it, Condition::In(_))) || negates(b) || functions.any(negates)
}
