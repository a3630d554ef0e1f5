//! The recordings' files.

use std::{fs, path::Path};

use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Kind {
    #[default]
    Table,
    Named,
    Chart,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scenario {
    #[serde(skip)]
    pub kind: Kind,
    /// Its file and line.
    #[serde(skip)]
    pub origin: String,
    pub name: String,
    pub initial: Option<String>,
    #[serde(default)]
    pub any: Vec<Rule>,
    #[serde(default)]
    pub states: Vec<Row>,
    pub steps: Vec<Step>,
}

/// A table's states go by id, and the others' by name.
#[derive(Clone, Debug, Deserialize, PartialEq)]
#[serde(untagged)]
pub enum State {
    Id(u8),
    Name(String),
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Row {
    #[serde(rename = "id", alias = "name")]
    pub state: State,
    pub enter: Option<Vec<Action>>,
    pub update: Option<Vec<Action>>,
    pub exit: Option<Vec<Action>>,
    pub parent: Option<String>,
    pub initial: Option<String>,
    pub history: Option<Memory>,
    #[serde(default)]
    pub on: Vec<Rule>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Memory {
    Shallow,
    Deep,
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub event: String,
    pub guard: Option<String>,
    pub to: String,
    pub reenter: bool,
}

/// Something that a callback does.
#[derive(Clone, Debug, Deserialize)]
pub struct Action {
    #[serde(flatten)]
    pub op: Op,
    #[serde(default)]
    pub if_time_at_least: u32,
    pub on_update_number: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Step {
    #[serde(rename = "do")]
    pub op: Op,
    pub result: Option<bool>,
    pub calls: Vec<Value>,
    pub after: Value,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
pub enum Op {
    Start {
        state: Option<State>,
    },
    #[serde(alias = "transition")]
    Request {
        state: State,
    },
    Delay {
        state: State,
    },
    Update {
        dt_ms: u32,
    },
    Restart,
    Reset,
    Add(Object),
    Send {
        event: String,
    },
    Set {
        guard: String,
        value: bool,
    },
}

/// A state of a named machine.
#[derive(Clone, Debug, Deserialize)]
pub struct Object {
    pub state: String,
    pub make_current: bool,
    pub enter: Vec<Action>,
    pub update: Vec<Action>,
    pub exit: Vec<Action>,
    #[serde(skip)]
    pub updates: u32,
}

/// The scenarios of every `*.jsonl` in a folder. Finding none is an error.
pub fn read_folder(folder: &Path) -> Result<Vec<Scenario>, String> {
    let entries = fs::read_dir(folder).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let entries = entries.map_err(|error| format!("cannot read {}: {error}", folder.display()))?;
    let mut files: Vec<_> = entries.iter().map(fs::DirEntry::path).collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "jsonl"));
    files.sort();
    if files.is_empty() {
        return Err(format!("{} has no *.jsonl files", folder.display()));
    }
    let mut scenarios = Vec::new();
    for file in files {
        scenarios.extend(read_file(&file)?);
    }
    Ok(scenarios)
}

fn read_file(file: &Path) -> Result<Vec<Scenario>, String> {
    let (name, path) = (file.file_name().unwrap().to_string_lossy(), file.display());
    let kinds = [("table-", Kind::Table), ("named-", Kind::Named), ("chart-", Kind::Chart)];
    let Some((_, kind)) = kinds.into_iter().find(|(prefix, _)| name.starts_with(prefix)) else {
        return Err(format!("the name of {path} must start with table-, named- or chart-"));
    };
    let text = fs::read_to_string(file).map_err(|error| format!("cannot read {path}: {error}"))?;
    if text.trim().is_empty() {
        return Err(format!("{path} has no scenarios"));
    }
    let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines
        .map(|(number, line): (usize, _)| {
            let origin = format!("{path}:{number}");
            match serde_json::from_str(line) {
                Ok(scenario) => Ok(Scenario { kind, origin, ..scenario }),
                Err(error) => Err(format!("{origin}: {error}")),
            }
        })
        .collect()
}
