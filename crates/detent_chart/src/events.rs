//! The events of a chart: the machine type's, and then the file's own.

use std::collections::BTreeMap;

use crate::{
    chart::{Chart, Name},
    diagnostics::Report,
    limits::EVENTS,
    manifest::Manifest,
    names::{NameSet, fold},
};

/// The names of the events, by kind. Without a manifest, any name may be one of the program's,
/// so spellings that would find the same variant are one event.
pub(crate) fn gather(
    chart: &mut Chart,
    manifest: Option<&Manifest>,
    report: &mut Report,
) -> Vec<String> {
    let mut events = manifest.map_or(Vec::new(), |manifest| manifest.0.events.clone());
    let variants = NameSet::new(manifest.iter().flat_map(|it| &it.0.events).map(String::as_str));
    let mut is_refused = false;
    let mut add = |name: &mut Name| {
        // A file's event may have become a variant since.
        if events.contains(&name.text) || variants.find(&name.text).is_some() {
            return;
        } else if events.len() < EVENTS {
            return events.push(name.text.clone());
        }
        if !std::mem::replace(&mut is_refused, true) {
            let message = format_args!("a machine type has {EVENTS} events at most: merge some");
            report.error(&name.span, message);
        }
        name.text.clone_from(&events[0]);
    };
    chart.events.iter_mut().for_each(&mut add);
    if manifest.is_none() {
        let declared = chart.events.clone();
        let declared = NameSet::new(declared.iter().map(|it| it.text.as_str()));
        let mut others = BTreeMap::new();
        chart.each_event(|name| {
            if declared.find(&name.text).is_none() {
                name.text = others.entry(fold(&name.text)).or_insert(name.text.clone()).clone();
                add(name);
            }
        });
    }
    events
}
