//! Rules that an earlier one always takes the place of.

use detent_core::host::chart::{Length, RuleKind};

use crate::{
    chart::{Chart, Condition, Rule, Target},
    diagnostics::Report,
};

pub(super) fn warn_of_shadowed(chart: &Chart, report: &mut Report) {
    for (row, body) in chart.bodies() {
        let choices = body
            .rules
            .iter()
            .flat_map(Rule::with_branches)
            .filter(|it| matches!(it.target, Target::Choose));
        for rules in choices.map(|choice| &choice.branches).chain([&body.rules]) {
            let leaves: Vec<_> = rules.iter().map(|rule| always_leaves(chart, row, rule)).collect();
            for (at, rule) in rules.iter().enumerate() {
                let mut earlier = (rules[..at].iter().zip(&leaves))
                    .filter(|&(earlier, &leaves)| wins_over(earlier, leaves, rule))
                    .map(|(earlier, _)| earlier);
                let is_shadowed = match &rule.on[..] {
                    [] => earlier.next().is_some(),
                    events => events.iter().all(|event| {
                        earlier.clone().flat_map(|it| &it.on).any(|on| on.text == event.text)
                    }),
                };
                if is_shadowed {
                    let message = "this can never fire, because an earlier one always does first: \
                                   give that one a guard, or put this one before it";
                    report.warn(&rule.span, message);
                }
            }
        }
    }
}

/// Whether the rule's target is never active together with `row`, which declares it.
fn always_leaves(chart: &Chart, row: Option<usize>, rule: &Rule) -> bool {
    let (Target::State(target), Some(row)) = (&rule.target, row) else { return false };
    chart.row_of(target).is_some_and(|target| chart.excludes(row, target))
}

/// Whether `earlier` fires, and ends the search, whenever `later` could. Events are not compared.
fn wins_over(earlier: &Rule, leaves: bool, later: &Rule) -> bool {
    let is_alike = earlier.kind == later.kind && earlier.on.is_empty() == later.on.is_empty();
    if !is_alike
        || earlier.during.is_some()
        || !(earlier.guard.is_empty() || same_guard(&earlier.guard, &later.guard))
    {
        return false;
    }
    let is_tried_once =
        !earlier.on.is_empty() || matches!(earlier.kind, RuleKind::Done | RuleKind::Branch(_));
    if is_tried_once {
        return earlier.branches.is_empty();
    }
    // A rule that is tried over and over is passed over while its target is active.
    leaves
        && match (&earlier.timers[..], &later.timers[..]) {
            ([], _) => true,
            ([first], [second]) if !first.repeats && first.unit == second.unit => matches!(
                (&first.length, &second.length),
                (Length::Fixed(first), Length::Fixed(second) | Length::Drawn(second, _))
                    if first <= second
            ),
            _ => false,
        }
}

pub(super) fn same_guard(a: &[Condition], b: &[Condition]) -> bool {
    a.len() == b.len()
        && a.iter().zip(b).all(|pair| match pair {
            (Condition::Function(a), Condition::Function(b))
            | (Condition::In(a), Condition::In(b)) => a.text == b.text,
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        })
}
