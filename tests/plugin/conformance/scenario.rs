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
    Flow,
    Parallel,
}

impl Kind {
    /// Each kind, with the word that the names of its files start with.
    pub const ALL: [(Self, &str); 5] = [
        (Self::Table, "table"),
        (Self::Named, "named"),
        (Self::Chart, "chart"),
        (Self::Flow, "flow"),
        (Self::Parallel, "parallel"),
    ];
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
    pub enter: Option<Vec<Effect>>,
    pub update: Option<Vec<Effect>>,
    pub exit: Option<Vec<Effect>>,
    pub parent: Option<String>,
    pub initial: Option<String>,
    pub history: Option<Memory>,
    #[serde(default)]
    pub kind: StateKind,
    #[serde(default)]
    pub on: Vec<Rule>,
    #[serde(default)]
    pub always: Vec<Rule>,
    #[serde(default)]
    pub done: Vec<Rule>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum StateKind {
    #[default]
    Plain,
    Parallel,
    Final,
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
    pub event: Option<String>,
    pub guard: Option<Guard>,
    /// With none, the rule stays.
    pub to: Option<String>,
    pub reenter: bool,
    pub action: Option<Action>,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Guard {
    Name(String),
    Flag { flag: String, not: bool },
    In { r#in: String },
}

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Action {
    pub name: String,
    pub effects: Vec<Effect>,
}

/// Something that a callback does.
#[derive(Clone, Debug, Deserialize)]
#[serde(untagged)]
pub enum Effect {
    Ask {
        #[serde(flatten)]
        op: Op,
        #[serde(default)]
        if_time_at_least: u32,
        on_update_number: Option<u32>,
    },
    Send {
        send: String,
    },
    Set {
        set: String,
        value: bool,
    },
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
    pub enter: Vec<Effect>,
    pub update: Vec<Effect>,
    pub exit: Vec<Effect>,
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
    let prefix = name.split_once('-').map(|(prefix, _)| prefix);
    let Some((kind, _)) = Kind::ALL.into_iter().find(|&(_, word)| prefix == Some(word)) else {
        let words = Kind::ALL.map(|(_, word)| word).join("-, ");
        return Err(format!("the name of {path} must start with one of {words}-"));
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
