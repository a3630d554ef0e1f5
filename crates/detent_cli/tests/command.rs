//! The `detent` command, run on files in a scratch folder.

use std::{fs, process::Command};

const RON: &str = include_str!("../../../tests/golden/chart-v1.fsm.ron");
const JSON: &str = include_str!("../../../tests/golden/chart-v1.fsm.json");

/// The exit code, the standard output and the standard error.
fn detent(arguments: &str, files: &[(&str, &[u8])]) -> (i32, String, String) {
    let folder = tempfile::tempdir().unwrap();
    for (name, content) in files {
        fs::write(folder.path().join(name), content).unwrap();
    }
    let mut command = Command::new(env!("CARGO_BIN_EXE_detent"));
    command.args(arguments.split(' ')).current_dir(&folder).env("NO_COLOR", "1");
    let output = command.output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

#[test]
fn good_files_exit_with_0() {
    let files = [("a.fsm.ron", RON.as_bytes()), ("b.fsm.json", JSON.as_bytes())];
    let summary = "checked 2 files: 0 with errors, 0 warnings\n";
    assert_eq!(detent("check a.fsm.ron b.fsm.json", &files), (0, summary.into(), String::new()));
}

#[test]
fn a_mistake_is_shown_under_its_source_line() {
    let text = "\u{feff}(states: [(name: \"Idle\", rules: [(after: 5, to: \"Idel\")]),\r\n])";
    let (code, _, errors) = detent("check a.fsm.ron", &[("a.fsm.ron", text.as_bytes())]);
    let expected = "\
a.fsm.ron:1:49: error: state `Idle` has a rule that goes to `Idel`, which is not in the table: \
add it; did you mean `Idle`?
  |
1 | (states: [(name: \"Idle\", rules: [(after: 5, to: \"Idel\")]),
  |                                                 ^^^^^^
";
    assert_eq!((code, errors.as_str()), (1, expected));
}

#[test]
fn every_file_is_checked_whatever_is_wrong_with_the_others() {
    let huge = vec![b' '; 3 << 20];
    let files: [(_, &[u8]); _] =
        [("a.fsm.ron", b"\xff\xfe(\0"), ("b.fsm.json", &huge), ("c.fsm.ron", RON.as_bytes())];
    let (code, summary, errors) =
        detent("check gone.fsm.ron a.fsm.ron b.fsm.json c.fsm.ron", &files);
    assert_eq!((code, summary.as_str()), (1, "checked 4 files: 3 with errors, 0 warnings\n"));
    for words in ["gone.fsm.ron: error: cannot read", "not UTF-8", "larger than 1 MiB"] {
        assert!(errors.contains(words), "{errors}");
    }
}

#[test]
fn warnings_fail_only_when_denied() {
    let text = RON.replace(", requested: true", "");
    for (arguments, expected) in [("check a.fsm.ron", 0), ("check --deny-warnings a.fsm.ron", 1)] {
        let (code, _, errors) = detent(arguments, &[("a.fsm.ron", text.as_bytes())]);
        assert_eq!(code, expected);
        assert!(errors.starts_with("a.fsm.ron:38:16: warning: state `Cutscene`"), "{errors}");
    }
}

#[test]
fn a_source_line_is_cut_short_and_cannot_command_the_terminal() {
    let wide = "巡".repeat(5000);
    let text = format!("(/* {wide} */ states: [(name: \"\x1b[2J\", x: 1)] /* {wide} */)");
    let (code, _, errors) = detent("check a.fsm.ron", &[("a.fsm.ron", text.as_bytes())]);
    assert!(code == 1 && errors.len() < 1000 && errors.contains("␛[2J\", x: 1"), "{errors}");
}

#[test]
fn a_diagram_is_mermaid_unless_dot_is_asked_for() {
    let chart = detent_core::file::check("a.fsm.ron", RON.as_bytes()).unwrap();
    let files = [("a.fsm.ron", RON.as_bytes())];
    assert_eq!(detent("diagram a.fsm.ron", &files), (0, chart.diagram().mermaid(), String::new()));
    assert_eq!(detent("diagram a.fsm.ron --format dot", &files).1, chart.diagram().dot());
}

#[test]
fn a_bad_file_gives_no_diagram() {
    let (code, diagram, errors) = detent("diagram a.fsm.json", &[("a.fsm.json", b"{}")]);
    assert!(code == 1 && diagram.is_empty() && errors.contains("has no states"), "{errors}");
}

#[test]
fn a_wrong_command_line_exits_with_2() {
    assert_eq!(detent("check", &[]).0, 2);
    assert_eq!(detent("diagram a.fsm.ron --format png", &[]).0, 2);
}
