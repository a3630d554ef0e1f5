//! Puts a chart through the checks that every table passes, and gives their faults positions.

use std::collections::BTreeSet;

use detent_core::{
    TableErrorKind::*,
    host::chart::{Definition, Fault, Faults, NONE, check as check_definition},
};

use crate::{
    chart::{Chart, Name, State},
    diagnostics::{Report, STRIDE, Span},
    limits::{CLAIMS, FORMER_NAMES, MAX_ERRORS},
    lower::Origin,
    names::NameSet,
};

/// Spells each reference to a state, a tag or an event as what it means, and reports all that is
/// wrong.
pub(crate) fn check(chart: &mut Chart, name: &str, events: &[&str], report: &mut Report) {
    let of_states = chart.states.iter().flat_map(|state| &state.was);
    if let Some(was) =
        of_states.chain(chart.former_events.iter().map(|(_, was)| was)).nth(FORMER_NAMES)
    {
        let message =
            format_args!("a chart has {FORMER_NAMES} former names at most: drop the oldest");
        return report.error(&was.span, message);
    }
    let known = NameSet::new(events.iter().copied());
    chart.each_event(|name| name.text = known.resolve(&name.text).unwrap_or(&name.text).into());
    chart.resolve_references(None);
    rename_duplicates(chart, report);
    let lowered = chart.lower(|_| None);
    let definition = Definition { name, events, event_has_data: &[], items: &lowered.items };
    let mut faults = vec![None; MAX_ERRORS];
    check_definition(definition, &mut Faults::new(&mut faults));
    let mut faults: Vec<_> = faults.into_iter().flatten().collect();
    // What lies too deep has not been read, so the rest would only seem to be wrong.
    if faults.iter().any(|fault| fault.kind == TooDeep) {
        faults.retain(|fault| fault.kind == TooDeep);
    }
    for fault in &faults {
        explain(chart, fault, fault.item.map(|at| lowered.origins[at]), events, report);
    }
    warn_of_bare_none(chart, events, report);
    chart.states.iter().for_each(|state| refuse_repeated_components(state, report));
    let tags = chart.states.iter().flat_map(|state| &state.tags).map(|tag| tag.text.as_str());
    let known = NameSet::new(chart.names().chain(tags));
    chart.claims.iter().for_each(|claim| claim.check(&known, report));
    if let Some(claim) = chart.claims.get(CLAIMS) {
        let message =
            format_args!("a chart has {CLAIMS} claims and assumptions at most: join some");
        report.error(&claim.span, message);
    }
}

/// An entity has one component of a type.
fn refuse_repeated_components(state: &State, report: &mut Report) {
    let mut seen = BTreeSet::new();
    for Name { text, span, .. } in &state.components {
        let name = text.split('(').next().unwrap_or(text).trim_end();
        if !seen.insert(name) {
            report
                .error(span, format_args!("a state has the component `{name}` twice: remove one"));
        }
    }
}

/// Warns where RON's `None`, which leaves a key out, may be meant as a name.
fn warn_of_bare_none(chart: &Chart, events: &[&str], report: &mut Report) {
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

/// Reports each state that has an earlier one's name. It gets a name of its own, since duplicates
/// would confuse every other check.
fn rename_duplicates(chart: &mut Chart, report: &mut Report) {
    for row in 0..chart.states.len() {
        let Name { text, span, .. } = chart.states[row].name.clone();
        if chart.names().take(row).all(|name| name != text) {
            continue;
        }
        report.error(
            &span,
            Fault { kind: DuplicateState, subject: &text, other: "", row: 0, item: None },
        );
        let renamed = format!("{text} #{}", row + 1);
        if let Some(parent) = chart.states[row].parent
            && let Some(initial) =
                chart.states[parent].body.initial.as_mut().filter(|it| it.text == text)
        {
            initial.text.clone_from(&renamed);
        }
        chart.states[row].is_placeholder = true;
        chart.states[row].name.text = renamed;
    }
}

fn explain(
    chart: &Chart,
    fault: &Fault<'_>,
    origin: Option<Origin<'_>>,
    events: &[&str],
    report: &mut Report,
) {
    let rule = origin.and_then(|origin| origin.rule);
    let follows_from_an_error = matches!(
        fault.kind,
        NoTrigger | NoEffect | CarryWithoutTime | BadBranch | InitialCanBeEmpty | MisplacedFor
    );
    if report.is_full() || (follows_from_an_error && rule.is_some_and(|rule| rule.has_errors)) {
        return;
    }
    let is_of_target = matches!(fault.kind, UnknownStart | UnknownTarget | InitialNotChild);
    let target = rule.and_then(|rule| rule.target.state()).filter(|_| is_of_target);
    let span =
        target.map(|name| &name.span).or(origin.map(|origin| origin.span)).unwrap_or(&chart.span);
    let named = chart.states.iter().filter(|state| !state.is_placeholder);
    let candidates = match fault.kind {
        UnknownStart | UnknownTarget => NameSet::new(named.map(|state| as_written_at(span, state))),
        UnknownStateOrTag => NameSet::new(named.flat_map(|state| {
            state.tags.iter().map(|tag| tag.text.as_str()).chain([as_written_at(span, state)])
        })),
        UnknownEvent => NameSet::new(events.iter().copied()),
        InitialNotChild => {
            let children =
                named.filter(|state| fault.row != NONE && state.parent == Some(fault.row.into()));
            NameSet::new(children.map(|child| as_written_at(span, child)))
        }
        _ => NameSet::new([]),
    };
    let in_files = match fault.kind {
        UnknownEvent if fault.other.contains(['(', '{']) => {
            " (a file cannot match an event's data, but a guard can read `ctx.event()`)"
        }
        UnknownEvent => ", or list it in the chart's `events`",
        InitialCanBeEmpty => " (in a file, `else` is a branch with no `when`)",
        _ => "",
    };
    report.error(span, format_args!("{fault}{in_files}{}", candidates.hint(fault.other)));
}

/// A state's name, without the states that include it if `span` is in the state's own file.
fn as_written_at<'c>(span: &Span, state: &'c State) -> &'c str {
    let Name { text, span: declared, .. } = &state.name;
    let is_local = state.is_included && declared.start / STRIDE == span.start / STRIDE;
    text.rsplit('/').next().filter(|_| is_local).unwrap_or(text)
}
