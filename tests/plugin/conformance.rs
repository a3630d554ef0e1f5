//! Replays scenarios that were recorded from other state machines, and compares every step.
//!
//! It reads the `*.jsonl` files beside it, and those in the folder that `CONFORMANCE_DIR` names.
//! `README.md` in this folder describes them.

#[macro_use]
mod script;
mod chart;
mod in_app;
mod on_core;
mod replay;
mod scenario;

use std::{
    env,
    io::{Write, stderr},
    path::{Path, PathBuf},
};

use replay::{Host, replay};
use scenario::{Kind, Scenario, read_folder};

const BUNDLED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/conformance");

fn replay_everything(host: &impl Host, place: &str) {
    let extra = env::var_os("CONFORMANCE_DIR").map(PathBuf::from);
    for folder in [PathBuf::from(BUNDLED)].into_iter().chain(extra) {
        let scenarios = read_folder(&folder).unwrap_or_else(|error| panic!("{error}"));
        for scenario in &scenarios {
            replay(host, scenario).unwrap_or_else(|mismatch| panic!("{mismatch}"));
        }
        let count = |kind| scenarios.iter().filter(|scenario| scenario.kind == kind).count();
        let kinds = Kind::ALL.into_iter().filter(|&(kind, _)| count(kind) > 0);
        let counts: Vec<_> = kinds.map(|(kind, word)| format!("{} {word}", count(kind))).collect();
        let line = format!(
            "conformance: {} scenarios agree {place} ({}) from {}\n",
            scenarios.len(),
            counts.join(", "),
            folder.display(),
        );
        // The test harness captures `eprintln!`, and not the stream itself.
        stderr().write_all(line.as_bytes()).unwrap();
    }
}

#[test]
fn recordings_agree_on_the_core() {
    replay_everything(&on_core::Core, "on the core");
}

#[test]
fn recordings_agree_through_an_app() {
    replay_everything(&in_app::Bevy, "through an App");
}

fn folder_with(file: &str, text: &str) -> Result<Vec<Scenario>, String> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(file), text).unwrap();
    read_folder(folder.path())
}

#[test]
fn a_mismatch_names_the_scenario_the_step_and_both_values() {
    let line = r#"{"name":"wrong","states":[{"id":3,"enter":null,"update":null,"exit":null}],"steps":[
        {"do":{"op":"start","state":3},"result":null,"calls":[],"after":{"current":3,"previous":null,"time_ms":0,"overflows":0}},
        {"do":{"op":"update","dt_ms":16},"result":null,"calls":[],"after":{"current":3,"previous":null,"time_ms":17,"overflows":0}}]}"#;
    let scenarios = folder_with("table-wrong.jsonl", &line.replace('\n', "")).unwrap();
    let mismatch = replay(&on_core::Core, &scenarios[0]).unwrap_err();
    for part in ["`wrong`", "table-wrong.jsonl:1", "step 2", r#""time_ms":17"#, r#""time_ms":16"#] {
        assert!(mismatch.contains(part), "no {part} in: {mismatch}");
    }
}

#[test]
fn a_folder_with_nothing_to_replay_is_a_failure() {
    let error = |found: Result<Vec<Scenario>, String>| found.err().unwrap();
    assert!(error(read_folder(&Path::new(BUNDLED).join("absent"))).contains("cannot read"));
    assert!(error(folder_with("notes.txt", "")).contains("no *.jsonl"));
    assert!(error(folder_with("table-empty.jsonl", "\n")).contains("no scenarios"));
    assert!(error(folder_with("tree-cases.jsonl", "{}")).contains("must start with"));
    assert!(error(folder_with("chart-cut.jsonl", "{")).contains("chart-cut.jsonl:1"));
}
