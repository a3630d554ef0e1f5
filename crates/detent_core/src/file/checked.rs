//! Charts without a machine type, for tools.

use alloc::{boxed::Box, string::String, vec::Vec};

use super::{Diagnostics, chart::Chart, diagnostics::Report, intern, read::read, structure};
use crate::{Diagram, definition::Definition, engine::View, table};

/// Events in a machine type.
const EVENTS: usize = 255;

/// Checks the content of a chart file without the program that will run it.
///
/// It finds all that [`Registry::load`](super::Registry::load) does, but for the names of
/// callbacks, guards, delays and events, which only the program knows.
pub fn check(path: &str, bytes: &[u8]) -> Result<Checked, Diagnostics> {
    let mut report = Report::new(path, bytes);
    let chart = read(&mut report).map(|mut chart| {
        chart.parse_guards(|_| false, bytes, None);
        chart.join_callbacks();
        let events = events(&mut chart, &mut report);
        let names: Vec<&str> = events.iter().map(String::as_str).collect();
        structure::check(&mut chart, &names, &mut report);
        (chart, events)
    });
    let ((chart, events), warnings) = report.finish(chart)?;
    Ok(Checked { chart, events, warnings })
}

/// The events that a chart names.
fn events(chart: &mut Chart, report: &mut Report<'_>) -> Vec<String> {
    let (mut events, mut refused) = (Vec::new(), false);
    chart.each_event(|name| {
        if events.contains(&name.text) {
            return;
        }
        if events.len() < EVENTS {
            events.push(name.text.clone());
            return;
        }
        if !core::mem::replace(&mut refused, true) {
            let message = format_args!("a machine type has {EVENTS} events at most: merge some");
            report.error(&name.span, message);
        }
        name.text.clone_from(&events[0]);
    });
    events
}

/// A chart file that [`check`] accepted.
#[derive(Clone, Debug)]
pub struct Checked {
    chart: Chart,
    events: Vec<String>,
    warnings: Diagnostics,
}

impl Checked {
    /// What looks like a mistake, such as a state that nothing leads to.
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// A picture of the chart. Like a loaded table, each distinct chart drawn is kept for good.
    pub fn diagram(&self) -> Diagram<'static> {
        let items = self.chart.lower(&intern::name, |_| None).items;
        let chart = intern::chart("", items, Vec::new(), |items| {
            let events =
                self.events.iter().map(|event| intern::name(event)).collect::<Vec<_>>().leak();
            let compiled = table::leak(Definition { name: "", events, event_has_data: &[], items });
            Box::leak(Box::new(compiled.expect("the chart has passed the same checks").0))
        });
        Diagram::new(View::stopped(chart))
    }
}
