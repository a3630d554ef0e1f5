//! Puts a chart through the checks that every table passes, and gives their faults positions.

use alloc::{format, string::String, vec::Vec};

use super::{
    chart::{Chart, Name},
    diagnostics::{Report, Span},
    names::Known,
    reach,
};
use crate::{
    TableErrorKind::{self, *},
    limits::{HISTORY_STATES, RULES, STATES},
    table::{Action, Fault},
};

/// Spells each reference to a state or an event as what it means, and reports all that is wrong.
///
/// The checks give one fault for each state and rule. To find those behind it, each fault is
/// mended once it is reported, and the checks run again.
pub(super) fn check(chart: &mut Chart, events: &[&str], report: &mut Report<'_>) {
    link(chart, events);
    while !report.is_full() {
        let specs = chart.specs(report.path, |name| name);
        let mut faults: Vec<Fault<'_>> = specs.outline(events).faults().collect();
        // A state that is nested in its namesake is not a cycle here, since a file cannot write one.
        for fault in faults.iter_mut().filter(|fault| fault.kind == ParentCycle) {
            fault.kind = DuplicateState;
        }
        // Namesakes confuse every other check, and past a limit not all of the file has been read.
        for first in [|kind| kind == DuplicateState, is_final] {
            if faults.iter().any(|fault| first(fault.kind)) {
                faults.retain(|fault| first(fault.kind));
            }
        }
        for fault in &faults {
            explain(chart, fault, events, report);
        }

        let faults: Vec<_> = faults.iter().map(|it| (it.kind, it.row, it.rule)).collect();
        if faults.is_empty() || faults.iter().any(|&(kind, ..)| is_final(kind)) {
            break;
        }
        mend(chart, &faults);
    }
    if report.errors() == 0 {
        reach::warn_of_unreachable(chart, report);
    }
}

fn is_final(kind: TableErrorKind) -> bool {
    matches!(kind, Empty | TooManyStates | TooManyRules | TooDeep)
}

fn link(chart: &mut Chart, events: &[&str]) {
    let names: Vec<String> = chart.names().map(String::from).collect();
    let states = Known::new(names.iter().map(String::as_str));
    let events = Known::new(events.iter().copied());
    let respell = |name: &mut Option<Name>, known: &Known<'_>| {
        if let Some(name) = name
            && let Some(meant) = known.resolve(&name.text)
        {
            name.text = meant.into();
        }
    };
    respell(&mut chart.initial, &states);
    for state in &mut chart.states {
        respell(&mut state.initial, &states);
    }
    for rule in chart.rules_mut() {
        respell(&mut rule.target, &states);
        respell(&mut rule.on, &events);
    }
}

fn explain(chart: &Chart, fault: &Fault<'_>, events: &[&str], report: &mut Report<'_>) {
    if report.is_full() {
        return;
    }
    let flawed = fault.rule.and_then(|at| chart.rules().nth(at)).is_some_and(|rule| rule.flawed);
    let named = chart.states.iter().filter(|state| !state.stands_in);
    let candidates = match fault.kind {
        NoTrigger | CarryWithoutTime if flawed => return,
        UnknownStart | UnknownTarget => Known::new(named.map(|state| state.name.text.as_str())),
        UnknownEvent => Known::new(events.iter().copied()),
        InitialNotChild => {
            let children = named.filter(|state| state.parent == fault.row);
            Known::new(children.map(|child| child.name.text.as_str()))
        }
        _ => Known::new([]),
    };
    let span = place(chart, fault).unwrap_or(&chart.span);
    report.error(span, format_args!("{fault}{}", candidates.hint(fault.other)));
}

fn place<'c>(chart: &'c Chart, fault: &Fault<'_>) -> Option<&'c Span> {
    let state = || chart.states.get(fault.row?);
    let rule = || chart.rules().nth(fault.rule?);
    Some(match fault.kind {
        TooManyStates => &chart.states.get(STATES)?.name.span,
        TooManyRules => &chart.rules().nth(RULES)?.span,
        TooManyHistories => {
            &chart.states.iter().filter_map(|state| state.history.as_ref()).nth(HISTORY_STATES)?.1
        }
        StackTooDeep => &chart.stack.1,
        UnknownStart => &chart.initial.as_ref()?.span,
        InitialNotChild => &state()?.initial.as_ref()?.span,
        HistoryOnLeaf => &state()?.history.as_ref()?.1,
        UnknownTarget => &rule()?.target.as_ref()?.span,
        UnknownEvent => &rule()?.on.as_ref()?.span,
        _ if fault.rule.is_some() => &rule()?.span,
        _ => &state()?.name.span,
    })
}

/// Changes the chart so that each fault is gone and no other comes of it. Names of callbacks,
/// guards and delays stay, to be checked later.
fn mend(chart: &mut Chart, faults: &[(TableErrorKind, Option<usize>, Option<usize>)]) {
    let mut rules: Vec<_> = chart.rules_mut().collect();
    for &(kind, _, rule) in faults {
        let Some(rule) = rule.map(|at| &mut *rules[at]) else { continue };
        match kind {
            UnknownTarget => rule.target = None,
            UnknownEvent | EventAndTime => {
                rule.on = None;
                rule.when.get_or_insert_default();
            }
            NoTrigger => rule.when = Some(Name::default()),
            CarryWithoutTime => rule.carry = false,
            _ => rule.action = Action::Go,
        }
    }
    for &(kind, row, _) in faults.iter().filter(|(.., rule)| rule.is_none()) {
        match (kind, row) {
            (DuplicateState, Some(row)) => {
                chart.states[row].stands_in = true;
                let name = &mut chart.states[row].name;
                let renamed = format!("{} #{}", name.text, row + 1);
                let old = core::mem::replace(&mut name.text, renamed.clone());
                if let Some(parent) = chart.states[row].parent
                    && let Some(initial) = &mut chart.states[parent].initial
                    && initial.text == old
                {
                    initial.text = renamed;
                }
            }
            (HistoryOnLeaf, Some(row)) => chart.states[row].history = None,
            (_, Some(row)) => {
                let child = chart.states.iter().find(|state| state.parent == Some(row));
                chart.states[row].initial = child.map(|child| child.name.clone());
            }
            (TooManyHistories, None) => chart.states.iter_mut().for_each(|it| it.history = None),
            (StackTooDeep, None) => chart.stack.0 = 1,
            (_, None) => chart.initial = None,
        }
    }
}
