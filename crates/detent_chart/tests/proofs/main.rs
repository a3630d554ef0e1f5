//! The checker.

mod brute_force;
mod claims;
mod comparison;
mod generate;
mod machine;
mod tables;
mod warnings;

use detent_chart::{Files, Findings};

fn check(text: &str) -> (Files, Findings) {
    let files = Files::new("a.fsm.ron", text.as_bytes());
    let findings = files.check().unwrap().claims().check();
    (files, findings)
}

/// Each finding begins with its line and has its words, and there are no others.
#[track_caller]
fn assert_finds(text: &str, expected: &[(usize, &str)]) {
    let (files, findings) = check(text);
    let found = findings.in_files(&files);
    let fits = |(it, &(line, words)): (&detent_chart::Diagnostic, _)| {
        it.line() == line && it.message().contains::<&str>(words)
    };
    assert!(
        found.len() == expected.len() && found.iter().zip(expected).all(fits),
        "in {text}\nfound:\n{found}"
    );
}
