//! All that the page shows of one chart.

use detent_chart::{
    Checked, Files, Manifest, Severity,
    tools::{self, FunctionKind, Key},
};
use serde::Serialize;
use serde_json::{Value, json};

use super::{picture::Picture, shown::Shown};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Problem {
    is_error: bool,
    message: String,
    file: String,
    line: usize,
    column: usize,
    /// On the page, if it is in the chart's own file.
    span: Option<[usize; 2]>,
    /// Those of the picture that it is about.
    state: Option<usize>,
    rule: Option<usize>,
}

/// What `detent check` would say.
pub fn problems(
    files: &Files,
    manifest: Option<&Manifest>,
    shown: &Shown<'_>,
    picture: Option<&Picture>,
) -> Vec<Problem> {
    let checked = manifest.map_or_else(|| files.check(), |manifest| files.check_with(manifest));
    let own = files.iter().next().map(|(file, _)| file);
    let found = checked.as_ref().map_or_else(|errors| errors, Checked::warnings);
    let problems = found.iter().map(|it| {
        let (state, rule) = picture.map_or((None, None), |all| all.at(it.file(), it.span().start));
        Problem {
            is_error: it.severity() == Severity::Error,
            message: it.message().into(),
            file: it.file().into(),
            line: it.line(),
            column: it.column(),
            span: (own == Some(it.file())).then(|| shown.span(&it.span())),
            state,
            rule,
        }
    });
    problems.collect()
}

/// What a machine type lets a file name. Functions come with examples of their arguments.
#[derive(Clone, Hash, Serialize)]
pub struct Names {
    pub machine: String,
    states: Vec<String>,
    events: Vec<String>,
    callbacks: Vec<String>,
    guards: Vec<String>,
    delays: Vec<String>,
}

impl Names {
    pub fn new(manifest: &Manifest) -> Self {
        let (machine, states, events) = tools::variants(manifest);
        let kinds = [FunctionKind::Callback, FunctionKind::Guard, FunctionKind::Delay];
        let [callbacks, guards, delays] = kinds.map(|kind| tools::examples(manifest, kind));
        let (states, events) = (states.to_vec(), events.to_vec());
        Self { machine: machine.into(), states, events, callbacks, guards, delays }
    }

    /// How many of its events and functions stand as words in a chart. The chart is taken to be for
    /// the machine type that has the most.
    pub fn count_in(&self, files: &Files) -> usize {
        let text: String = files.iter().map(|(_, bytes)| String::from_utf8_lossy(bytes)).collect();
        let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
        let words: std::collections::HashSet<_> = words.collect();
        let names =
            [&self.events, &self.callbacks, &self.guards, &self.delays].into_iter().flatten();
        names.filter(|name| name.split('(').next().is_some_and(|name| words.contains(name))).count()
    }
}

/// The keys of the format, from which the page makes its forms.
pub fn keys() -> Value {
    let list = |keys: &[Key]| -> Value {
        let takes = |key: &Key| format!("{:?}", key.takes).split(' ').next().map(String::from);
        keys.iter()
            .map(|key| json!({ "name": key.name, "takes": takes(key), "help": key.help }))
            .collect()
    };
    json!({ "chart": list(&tools::CHART), "state": list(&tools::STATE), "rule": list(&tools::RULE) })
}
