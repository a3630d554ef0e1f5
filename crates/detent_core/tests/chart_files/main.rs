//! Chart files in RON and JSON.

mod guard;
mod limits;
mod loading;
mod mistakes;
mod tolerance;

use detent_core::{Table, file::Diagnostics};

use guard::{Guard, registry};

fn load(path: &str, text: &str) -> &'static Table<Guard> {
    registry().load(path, text.as_bytes()).unwrap().table()
}

/// Each diagnostic as `line:column: severity: message`.
fn lines(diagnostics: &Diagnostics) -> Vec<String> {
    let without_path = |line: &str| line.split_once(':').unwrap().1.to_owned();
    diagnostics.to_string().lines().map(without_path).collect()
}

fn errors(path: &str, text: impl AsRef<[u8]>) -> Vec<String> {
    lines(&registry().load(path, text.as_ref()).unwrap_err())
}

fn warnings(text: &str) -> Vec<String> {
    lines(registry().load("a.fsm.ron", text.as_bytes()).unwrap().warnings())
}
