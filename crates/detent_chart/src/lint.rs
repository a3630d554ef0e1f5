//! Warnings: what a chart may say, but probably does not mean.

mod loops;
mod reach;
mod shadows;

use detent_core::host::chart::RuleKind;

use crate::{chart::Chart, diagnostics::Report};

/// Warns of all that is suspect in a chart that has no errors.
pub(crate) fn warn(chart: &Chart, report: &mut Report) {
    reach::warn_of_unreachable(chart, report);
    shadows::warn_of_shadowed(chart, report);
    loops::warn_of_always_cycles(chart, report);
    loops::warn_of_trading_places(chart, report);
    for (row, state) in chart.states.iter().enumerate().filter(|&(row, _)| !can_be_done(chart, row))
    {
        if let Some(rule) = state.body.rules.iter().find(|rule| rule.kind == RuleKind::Done) {
            let needs =
                if chart.states[row].is_parallel.is_some() { "each of its regions" } else { "it" };
            let message = format_args!(
                "state `{}` can never be done: give {needs} a `final` child",
                state.name.text
            );
            report.warn(&rule.span, message);
        }
    }
}

/// Warns where RON's `None`, which leaves a key out, may be meant as a name.
pub(crate) fn warn_of_bare_none(chart: &Chart, events: &[&str], report: &mut Report) {
    for &(key, ref span) in &chart.nones {
        let is_a_name = match key {
            "initial" | "to" | "push" => {
                chart.names().any(|it| it.rsplit('/').next() == Some("None"))
            }
            "on" | "hold" | "event" => events.contains(&"None"),
            _ => key == "name",
        };
        if is_a_name {
            let message = format_args!(
                "without quotes, `None` leaves `{key}` out: if it is meant as a name, write `\"None\"`"
            );
            report.warn(span, message);
        }
    }
}

fn can_be_done(chart: &Chart, row: usize) -> bool {
    match chart.states[row].is_parallel {
        Some(_) => chart.children(row).all(|region| can_be_done(chart, region)),
        None => chart.children(row).any(|child| chart.states[child].is_final.is_some()),
    }
}
