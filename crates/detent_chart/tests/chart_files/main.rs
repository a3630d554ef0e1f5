//! Chart files in RON and JSON.

mod arguments;
mod components;
mod former_names;
mod guard;
mod includes;
mod knight;
mod language;
mod limits;
mod lints;
mod loading;
mod manifests;
mod mistakes;
mod own_events;
mod tolerance;

use detent_chart::Diagnostics;
use detent_core::Table;

use guard::{Guard, registry};

fn load(path: &str, text: &str) -> &'static Table<Guard> {
    registry().load(path, text.as_bytes()).unwrap().leak()
}

/// Each diagnostic as `line:column: severity: message`.
fn lines(diagnostics: &Diagnostics) -> Vec<String> {
    let without_path = |line: &str| line.split_once(':').unwrap().1.to_owned();
    diagnostics.to_string().lines().map(without_path).collect()
}

fn errors(path: &str, text: impl AsRef<[u8]>) -> Vec<String> {
    lines(&registry().load(path, text.as_ref()).unwrap_err())
}

/// Each diagnostic starts with its position and has its words, and there are no others.
#[track_caller]
fn assert_lines(found: &[String], severity: &str, expected: &[(&str, &str)]) {
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (line, (position, words)) in found.iter().zip(expected) {
        let fits = line.starts_with(&format!("{position}: {severity}: ")) && line.contains(words);
        assert!(fits, "expected {position} {words} in {found:#?}");
    }
}

fn warnings(text: &str) -> Vec<String> {
    lines(registry().load("a.fsm.ron", text.as_bytes()).unwrap().warnings())
}

/// All that was compiled from a file, to compare two.
fn meaning<M: detent_core::Fsm>(table: &Table<M>) -> String {
    let states = table
        .states()
        .map(|it| format!("{:?} {:?}", it.callbacks().collect::<Vec<_>>(), it.description()));
    let events: Vec<_> = table.chart().events.iter().collect();
    format!(
        "{} {events:?} {} {}",
        table.diagram().dot(),
        table.memory_bytes(),
        states.collect::<String>()
    )
}

fn same<M: detent_core::Fsm>(a: &Table<M>, b: &Table<M>) -> bool {
    meaning(a) == meaning(b)
}
