//! Takes a chart through every check, with or without knowing the program that will run it.

use std::sync::{Arc, OnceLock};

use detent_core::{
    Diagram,
    host::{
        View,
        chart::{Definition, owned_chart},
        search::NO_INDEX,
    },
};

use crate::{
    chart::{Chart, FunctionKind},
    diagnostics::{Diagnostics, Report},
    events,
    files::Files,
    include,
    manifest::Manifest,
    proof::{Claims, Written},
    structure,
};

/// Checks the content of a chart file without the program that will run it.
///
/// It finds all that [`Registry::load`](crate::Registry::load) does, but for the names of
/// callbacks, guards, delays and events, which only the program knows. For a chart that includes
/// others, use [`Files::check`].
pub fn check(path: &str, bytes: &[u8]) -> Result<Checked, Diagnostics> {
    Files::new(path, bytes).check()
}

impl Files {
    /// Finds the chart's mistakes, but accepts any name for a callback, guard, delay or event.
    pub fn check(&self) -> Result<Checked, Diagnostics> {
        self.check_against(None)
    }

    /// Finds all the mistakes that the program of this manifest would.
    pub fn check_with(&self, manifest: &Manifest) -> Result<Checked, Diagnostics> {
        self.check_against(Some(manifest))
    }

    fn check_against(&self, manifest: Option<&Manifest>) -> Result<Checked, Diagnostics> {
        let mut report = self.report.clone();
        let chart = self.whole_chart(manifest, &mut report).map(|mut chart| {
            let events = events::gather(&mut chart, manifest, &mut report);
            let names: Vec<&str> = events.iter().map(String::as_str).collect();
            structure::check(&mut chart, self.path(), &names, &mut report);
            if let Some(manifest) = manifest {
                manifest.warn_of_near_variants(&chart, &mut report);
            }
            (chart, events)
        });
        let ((chart, events), warnings) = report.finish(self.iter(), chart)?;
        Ok(Checked { chart, events, warnings, compiled: OnceLock::new() })
    }

    /// The chart with its parts in their places, and its guards and arguments read.
    pub(crate) fn whole_chart(
        &self,
        manifest: Option<&Manifest>,
        report: &mut Report,
    ) -> Option<Chart> {
        if let Some((_, include)) = self.wanted.front() {
            let message = "the included file has not been read: gather the chart's files with \
                           `Files`, and give those to `load_files`";
            report.error(include, message);
            return None;
        }
        let charts = self.files.iter().map(|file| file.chart.clone());
        let mut charts: Vec<Chart> = charts.collect::<Option<_>>()?;
        let guards = manifest.map(|manifest| manifest.known(FunctionKind::Guard));
        for chart in &mut charts {
            chart.parse_guards(guards.as_ref(), self, report);
            if let Some(manifest) = manifest {
                manifest.read_calls(chart, self, report);
            }
        }
        if let Some(manifest) = manifest {
            manifest.adopt_variants(&mut charts[0]);
        }
        include::expand(self, &charts, report)
    }
}

/// A chart file that [`check`] accepted.
#[derive(Clone, Debug)]
pub struct Checked {
    pub(crate) chart: Chart,
    /// The names of its events, by kind.
    pub(crate) events: Vec<String>,
    pub(crate) warnings: Diagnostics,
    compiled: OnceLock<(detent_core::host::Chart, Vec<u16>)>,
}

impl Checked {
    /// What looks like a mistake, such as a point that may mark thousands. Mistakes in what the
    /// chart does are found by its [`claims`](Self::claims).
    pub fn warnings(&self) -> &Diagnostics {
        &self.warnings
    }

    /// Its claims and assumptions, ready to be [checked](Claims::check).
    pub fn claims(&self) -> Claims {
        let (chart, items) = self.compiled();
        let exists = |function: u16| items[usize::from(function)] != NO_INDEX;
        Claims::new(chart, exists, Written::of(&self.chart))
    }

    /// A picture of the chart.
    pub fn diagram(&self) -> Diagram<'_> {
        Diagram::new(View::stopped(&self.compiled().0))
    }

    /// It as the engine runs it, and the position of each function's item.
    fn compiled(&self) -> &(detent_core::host::Chart, Vec<u16>) {
        let events: Vec<_> = self.events.iter().map(String::as_str).collect();
        let compile = || {
            self.chart.with_items(
                |_| None,
                |lowered| {
                    let definition = Definition {
                        name: "",
                        events: &events,
                        event_has_data: &[],
                        items: &lowered.items,
                    };
                    let mut compiled =
                        owned_chart(definition).expect("the chart has passed the same checks");
                    compiled.0.set_components(self.chart.components(|_| Arc::new(())));
                    compiled
                },
            )
        };
        self.compiled.get_or_init(compile)
    }
}
