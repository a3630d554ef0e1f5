//! Turns the `table-*.jsonl` recordings into the `CASES` of `src/bin/conformance.rs`.

use std::{error::Error, fs, path::Path};

use serde::Deserialize;

#[derive(Deserialize)]
struct Case {
    name: String,
    states: Vec<State>,
    steps: Vec<Step>,
}

#[derive(Deserialize)]
struct State {
    id: u8,
    enter: Option<Vec<Action>>,
    update: Option<Vec<Action>>,
    exit: Option<Vec<Action>>,
}

#[derive(Deserialize)]
struct Action {
    #[serde(flatten)]
    op: Op,
    #[serde(default)]
    if_time_at_least: u32,
}

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "lowercase")]
enum Op {
    Start { state: u8 },
    Request { state: u8 },
    Update { dt_ms: u32 },
    Restart,
    Reset,
}

#[derive(Deserialize)]
struct Step {
    #[serde(rename = "do")]
    op: Op,
    result: Option<bool>,
    calls: Vec<Call>,
    after: After,
}

#[derive(Deserialize)]
#[serde(tag = "call", rename_all = "lowercase")]
enum Call {
    Enter { state: u8, from: Option<u8>, time_ms: u32 },
    Update { state: u8, dt_ms: u32, time_ms: u32 },
    Exit { state: u8, to: Option<u8>, time_ms: u32 },
}

#[derive(Deserialize)]
struct After {
    current: Option<u8>,
    previous: Option<u8>,
    time_ms: u32,
    overflows: u8,
}

pub fn as_rust(folder: &Path) -> Result<String, Box<dyn Error>> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| name.starts_with("table-") && name.ends_with(".jsonl"));
    names.sort();

    let mut cases = Vec::new();
    for name in names {
        let text = fs::read_to_string(folder.join(&name))?;
        for case in serde_json::Deserializer::from_str(&text).into_iter::<Case>() {
            cases.push(case.map_err(|error| format!("{name}: {error}"))?.as_rust());
        }
    }
    if cases.is_empty() {
        return Err("no `table-*.jsonl` file has a scenario".into());
    }
    Ok(format!("static CASES: &[Case] = &[\n{}];", cases.concat()))
}

impl Case {
    fn as_rust(&self) -> String {
        let (mut rows, mut actions) = (String::new(), String::new());
        for State { id, enter, update, exit } in &self.states {
            rows += &format!("S{id} {{");
            for (hook, list) in [("enter", enter), ("update", update), ("exit", exit)] {
                let Some(list) = list else { continue };
                rows += &format!("{hook} {hook};");
                for Action { op, if_time_at_least } in list {
                    actions += &format!("({id}, {hook:?}, {if_time_at_least}, {}),", op.as_rust());
                }
            }
            rows += "}";
        }
        let ops: String = self.steps.iter().map(|step| step.op.as_rust() + ",").collect();
        let expected: String = self.steps.iter().map(Step::expected).collect();
        format!(
            "Case {{ name: {:?}, table: {{ table! {{ static CASE: Table<Id> {{ {rows} }} }} &CASE }}, \
             actions: &[{actions}], ops: &[{ops}], expected: {expected:?} }},\n",
            self.name
        )
    }
}

impl Op {
    fn as_rust(&self) -> String {
        match self {
            Self::Start { state } => format!("Op::Start(Id::S{state})"),
            Self::Request { state } => format!("Op::Request(Id::S{state})"),
            Self::Update { dt_ms } => format!("Op::Update({dt_ms})"),
            Self::Restart => "Op::Restart".into(),
            Self::Reset => "Op::Reset".into(),
        }
    }
}

impl Step {
    /// The lines that the firmware must write.
    fn expected(&self) -> String {
        let calls = self.calls.iter().map(|call| match call {
            Call::Enter { state, from, time_ms } => format!("enter {state} {time_ms} {from:?}\n"),
            Call::Update { state, dt_ms, time_ms } => format!("update {state} {time_ms} {dt_ms}\n"),
            Call::Exit { state, to, time_ms } => format!("exit {state} {time_ms} {to:?}\n"),
        });
        let After { current, previous, time_ms, overflows } = self.after;
        let after = format!("{:?} {current:?} {previous:?} {time_ms} {overflows}\n", self.result);
        calls.chain([after]).collect()
    }
}
