//! What is wrong with a chart, and with the charts that include it.

use detent_chart::{
    Checked, Diagnostic, Diagnostics, Files, Findings, Manifest, Severity,
    tools::{self, FunctionKind},
};
use serde::Serialize;

use super::{Editor, Failure, Focus, folders::chart_of, hash_of, picture::Picture, shown::Shown};
use crate::edit::{Document, Path};

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    is_error: bool,
    message: String,
    /// The steps that show it, if the checker has found it.
    run: Option<String>,
    /// The other chart that has it, which includes this one.
    includer: Option<String>,
    file: String,
    line: usize,
    column: usize,
    /// On the page, and among the file's values, if it is in the chart's own file.
    span: Option<[usize; 2]>,
    path: Option<Path>,
    /// Those of the picture that it is about.
    states: Vec<usize>,
    rule: Option<usize>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Problems {
    problems: Vec<Problem>,
    progress: Progress,
}

/// How far the checker has come with a chart.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
enum Progress {
    Searching,
    TooLarge,
    Done,
}

fn is_error(diagnostic: &&Diagnostic) -> bool {
    diagnostic.severity() == Severity::Error
}

/// A chart's name, and why it does not load.
pub fn first_error(chart: &str, all: &Diagnostics) -> String {
    let Some(error) = all.iter().find(is_error) else { return chart.into() };
    let file = if error.file() == chart { String::new() } else { format!(" of {}", error.file()) };
    format!("{chart}, because of line {}{file}: {}", error.line(), error.message())
}

impl Editor {
    /// That of `machine`, or else of the machine type whose names a chart uses most.
    pub(super) fn manifest_for(
        &self,
        files: &Files,
        machine: Option<&str>,
    ) -> Option<&(Names, Manifest)> {
        if let Some(machine) = machine {
            return self.manifests.get(machine);
        }
        let counted = self.manifests.values().map(|it| (it.0.count_in(files), it));
        counted.filter(|&(count, _)| count > 0).max_by_key(|&(count, _)| count).map(|it| it.1)
    }

    /// What a game would say as it loads them.
    pub(super) fn check(
        &self,
        files: &Files,
        machine: Option<&str>,
    ) -> Result<Checked, Diagnostics> {
        let manifest = self.manifest_for(files, machine);
        manifest.map_or_else(|| files.check(), |(_, manifest)| files.check_with(manifest))
    }

    /// What the checker has found in them, unless it is still searching.
    pub(super) fn findings(
        &mut self,
        files: &Files,
        machine: Option<&str>,
        checked: &Checked,
    ) -> Option<&Findings> {
        let names = self.manifest_for(files, machine).map(|(names, _)| names);
        let stamp = hash_of((files.iter().collect::<Vec<_>>(), names));
        self.searches.findings(files.path(), stamp, checked)
    }

    /// Those of a chart, and then the other errors of the charts that include it.
    pub(super) fn problems(
        &mut self,
        chart: &str,
        machine: Option<&str>,
        shown: &Shown<'_>,
        picture: Option<&Picture>,
    ) -> Result<Problems, Failure> {
        let document = Document::new(chart, &self.store.draft(chart)?.text).ok();
        let mut problems = Vec::<Problem>::new();
        let mut progress = Progress::Done;
        for includer in [None].into_iter().chain(self.store.includers(chart).into_iter().map(Some))
        {
            let files = self.store.files(includer.as_deref().unwrap_or(chart))?;
            let checked = self.check(&files, machine.filter(|_| includer.is_none()));
            let mut findings = None;
            if let (Ok(checked), None) = (&checked, &includer) {
                let found = self.findings(&files, machine, checked);
                progress = match found {
                    None => Progress::Searching,
                    Some(found) if found.is_complete() => Progress::Done,
                    Some(_) => Progress::TooLarge,
                };
                findings = found.map(|it| it.in_files(&files));
            }
            let mistakes = checked.as_ref().map_or_else(|errors| errors, Checked::warnings);
            for it in mistakes.iter().chain(findings.iter().flatten()) {
                let is_known = |known: &Problem| {
                    (&*known.file, known.line, known.column) == (it.file(), it.line(), it.column())
                };
                if includer.is_some() && (!is_error(&it) || problems.iter().any(is_known)) {
                    continue;
                }
                let (is_own, byte) = (it.file() == chart, it.span().start);
                let (states, rule) = picture.map(|all| all.about(it)).unwrap_or_default();
                problems.push(Problem {
                    is_error: is_error(&it),
                    message: it.message().into(),
                    run: it.run().map(ToString::to_string),
                    includer: includer.clone(),
                    file: it.file().into(),
                    line: it.line(),
                    column: it.column(),
                    span: is_own.then(|| shown.span(&it.span())),
                    path: document.as_ref().filter(|_| is_own).map(|own| own.find(byte).0),
                    states,
                    rule,
                });
            }
        }
        Ok(Problems { problems, progress })
    }

    /// The first error that a game would meet if the edits were saved. A part is judged by the
    /// charts that include it, since it may name their states.
    pub(super) fn unsaved_error(&mut self, focus: &Focus) -> Option<String> {
        let edited: Vec<_> =
            self.store.edited().filter(|it| chart_of(it).is_none()).cloned().collect();
        for file in edited {
            let charts = self.store.includers(&file).into_iter().chain([file]);
            for chart in charts {
                let files = self.store.files(&chart).ok()?;
                let machine =
                    focus.machine.as_deref().filter(|_| focus.file.as_ref() == Some(&chart));
                if let Err(errors) = self.check(&files, machine)
                    && self.store.includers(&chart).is_empty()
                {
                    return Some(first_error(&chart, &errors));
                }
            }
        }
        None
    }
}

/// What a machine type lets a file name. Functions come with examples of their arguments.
#[derive(Clone, Hash, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Names {
    pub machine: String,
    states: Vec<String>,
    events: Vec<String>,
    callbacks: Vec<String>,
    guards: Vec<String>,
    delays: Vec<String>,
    components: Vec<String>,
}

impl Names {
    pub fn new(manifest: &Manifest) -> Self {
        let (machine, states, events) = tools::variants(manifest);
        let kinds = [
            FunctionKind::Callback,
            FunctionKind::Guard,
            FunctionKind::Delay,
            FunctionKind::Component,
        ];
        let [callbacks, guards, delays, components] =
            kinds.map(|kind| tools::examples(manifest, kind));
        let (states, events) = (states.to_vec(), events.to_vec());
        Self { machine: machine.into(), states, events, callbacks, guards, delays, components }
    }

    /// How many of its events and functions stand as words in a chart. The chart is taken to be for
    /// the machine type that has the most.
    fn count_in(&self, files: &Files) -> usize {
        let text: String = files.iter().map(|(_, bytes)| String::from_utf8_lossy(bytes)).collect();
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let words: std::collections::HashSet<_> = words.collect();
        let names = [&self.events, &self.callbacks, &self.guards, &self.delays, &self.components]
            .into_iter()
            .flatten();
        names.filter(|name| name.split('(').next().is_some_and(|name| words.contains(name))).count()
    }
}
