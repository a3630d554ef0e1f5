//! What Studio's editor builds on. It may change in any release.

mod outline;
mod tree;

use std::collections::BTreeSet;

use detent_core::{Fsm, Table};

use crate::{chart::Invocation, checked::Checked, manifest::Manifest, registry::Registry};

pub use outline::{Outline, OutlineRule, OutlineState, Position, Reference};
pub use tree::{Entry, Node, Shape, parse};

pub use crate::{
    chart::FunctionKind,
    files::with_line_feeds,
    keys::{CHART, CLAIM, HELD, Key, RULE, STATE, Takes, clock_conditions},
    manifest::examples,
    names::{tidy, unquote},
    proof::replay,
};

/// The text of each function of this kind that a chart names, with its arguments.
pub fn functions(checked: &Checked, kind: FunctionKind) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    checked.chart.clone().each_function(|its_kind, name| {
        names.extend((its_kind == kind).then(|| name.text.clone()));
    });
    names
}

/// A table for a chart, all of whose events are its own, even if a manifest named them. To free it
/// later, run it through `MachineMut`, which borrows a table only for one call.
///
/// # Panics
///
/// If `registry` lacks one of its [`functions`], each of which takes no arguments.
pub fn table<M: Fsm<Event = ()>>(
    registry: &Registry<M>,
    name: &str,
    mut checked: Checked,
) -> Table<M> {
    checked.chart.each_function(|kind, name| {
        let call = Invocation { function: name.text.clone(), values: Vec::new() };
        name.call = (kind != FunctionKind::Component).then(|| call.into());
    });
    registry.build(name, &checked)
}

/// A manifest's machine type, and the variants of its states and of its events.
pub fn variants(manifest: &Manifest) -> (&str, &[String], &[String]) {
    (&manifest.0.machine, &manifest.0.states, &manifest.0.events)
}
