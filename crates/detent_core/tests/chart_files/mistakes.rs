use detent_core::file::Severity;

use crate::{
    errors,
    guard::{GOLDEN, JSON, RON, registry},
};

/// Each error starts with its position and has its words, and there are no others.
#[track_caller]
fn assert_errors(path: &str, text: impl AsRef<[u8]>, expected: &[(&str, &str)]) {
    let found = errors(path, text);
    assert_eq!(found.len(), expected.len(), "{found:#?}");
    for (line, (position, words)) in found.iter().zip(expected) {
        let fits = line.starts_with(&format!("{position}: error: ")) && line.contains(words);
        assert!(fits, "expected {position} {words} in {found:#?}");
    }
}

#[test]
fn an_error_gives_file_line_column_cause_and_nearest_name() {
    let text = RON.replace("to: \"Dead\"", "to: \"Deed\"");
    let errors = registry().load("ai/guard.fsm.ron", text.as_bytes()).unwrap_err();
    assert_eq!(
        errors.to_string(),
        "ai/guard.fsm.ron:7:28: error: table `ai/guard.fsm.ron` has a rule that goes to `Deed`, \
         which is not in the table: add it; did you mean `Dead`?"
    );
    let error = errors.iter().next().unwrap();
    assert_eq!((error.severity(), error.file()), (Severity::Error, "ai/guard.fsm.ron"));
    assert_eq!((error.line(), error.column(), &text[error.span()]), (7, 28, "\"Deed\""));
}

#[test]
fn all_mistakes_are_reported_at_once_in_both_formats() {
    let slips = [
        ("Killed", "Kiled", "did you mean `Killed`?"),
        ("is_heavy", "heavy", "no guard `heavy`: register it in code; did you mean `is_heavy`?"),
        ("fall", "fell", "no callback `fell`: register it in code; did you mean `fall`?"),
        ("shallow", "shalow", "takes `shallow` or `deep`, not the text `shalow`"),
        ("rest_ms", "nap_ms", "no delay `nap_ms`: register it in code; did you mean `rest_ms`?"),
        ("exit", "exot", "a state has no key `exot`; did you mean `exit`?"),
        ("800", "-800", "whole milliseconds from 0 to 4294967295"),
        ("requested", "colour", "a state has no key `colour`: its keys are `name`, `enter`"),
    ];
    for (path, text) in GOLDEN {
        let text = slips.iter().fold(text.to_owned(), |text, (old, new, _)| text.replace(old, new));
        let errors = registry().load(path, text.as_bytes()).unwrap_err();
        assert_eq!(errors.len(), slips.len(), "{errors}");
        for (error, (_, written, words)) in errors.iter().zip(slips) {
            assert!(error.message().contains(words), "{error}");
            let line = text.lines().nth(error.line() - 1).unwrap();
            let there: String = line.chars().skip(error.column() - 1).collect();
            assert!(there.trim_start_matches('"').starts_with(written), "{error}");
        }
    }
}

#[test]
fn one_rule_can_have_several_mistakes() {
    let text = "(states: [(name: A, rules: [\n(on: Hot,\nwhen: no,\npush: B, carry: true)])])";
    let expected = [
        ("2:1", "`carry` but no `after`"),
        ("2:1", "declare the depth of the `stack`"),
        ("2:6", "did you mean `Hit`?"),
        ("3:7", "no guard `no`"),
        ("4:7", "goes to `B`"),
    ];
    assert_errors("a.fsm.ron", text, &expected);
}

#[test]
fn each_mistake_of_structure_is_reported_once_where_it_stands() {
    let in_state = |keys: &str| format!("(states: [(name: A,\n{keys})])");
    let in_rule = |keys: &str| format!("(states: [(name: A, rules: [\n({keys})])])");
    for (text, position, words) in [
        ("()".into(), "1:1", "has no states"),
        ("[]".into(), "1:1", "expected a chart such as `(states: [...])`, but found a list"),
        ("(states: {\"A\": ()})".into(), "1:10", "`states` takes a list"),
        ("(stats: [(name: A)])".into(), "1:2", "did you mean `states`?"),
        ("(stack: 9, states: [(name: A)])".into(), "1:9", "deeper than 8"),
        ("(initial: B, states: [(name: A)])".into(), "1:11", "starts in `B`"),
        ("(states: [(name: A), (name: A)])".into(), "1:29", "`A` is listed twice"),
        ("(states: [()])".into(), "1:11", "has no `name`"),
        ("(states: [(name: \" \")])".into(), "1:18", "`name` is empty"),
        ("(states: [(name: 7)])".into(), "1:18", "a name in double quotes, not the number 7"),
        (in_state("initial: A, states: [(name: A)]"), "2:29", "`A` is listed twice"),
        (in_state("states: [(name: B)]"), "1:18", "no `initial`"),
        (in_state("initial: C, states: [(name: B)]"), "2:10", "did you mean `B`?"),
        (in_state("history: deep"), "2:10", "history but no children"),
        (in_state("NAME: B"), "2:1", "has `name` twice"),
        (in_rule("to: A"), "2:1", "nothing triggers"),
        (in_rule("after: 5"), "2:1", "goes nowhere"),
        (in_rule("after: 5, to: A, pop: true"), "2:1", "only one of"),
        (in_rule("on: Hit, after: 5, to: A"), "2:1", "both `on` and `after`"),
        (in_rule("afer: 5, to: A, carry: true"), "2:2", "did you mean `after`?"),
        (in_rule("after: 5, to: A, carry: 1"), "2:26", "`true` or `false`"),
    ] {
        assert_errors("a.fsm.ron", text, &[(position, words)]);
    }
}

#[test]
fn a_time_is_never_rounded_or_guessed() {
    for time in [
        "0.5",
        "-1",
        "4294967296",
        "NaN",
        "inf",
        "\"0.0005 s\"",
        "\"2 days\"",
        "\"1.000\"",
        "\"1,5\"",
        "true",
    ] {
        let text = RON.replace("800", time);
        assert_errors("a.fsm.ron", text, &[("37:43", "`after` takes whole milliseconds")]);
    }
}

#[test]
fn a_syntax_error_gives_its_position() {
    assert_errors("a.fsm.ron", "(states: [\n(name: A)\n(name: B)])", &[("3:1", "a comma")]);
    assert_errors("a.fsm.ron", "(states: [\n(name: A)", &[("2:10", "ends too early")]);
    assert_errors("a.fsm.ron", "(states: [(name: A)]))", &[("1:22", "trailing")]);
    assert_errors("a.fsm.json", "{\"states\": [\n{\"é\": 1,}]}", &[("2:9", "allows no comma")]);
    assert_errors("a.fsm.json", "// Guard\n{}", &[("1:1", "JSON has no comments")]);
    assert_errors("a.fsm.json", " \n", &[("1:1", "the file is empty")]);
}

#[test]
fn columns_count_characters_and_not_the_byte_order_mark() {
    let text = "\u{feff}{\"states\": [{\"name\": \"巡回\", \"exit\": 1,\r\n\t\"enter\": 2}]}";
    assert_errors("a.fsm.json", text, &[("1:36", "`exit` takes"), ("2:11", "`enter` takes")]);
}

#[test]
fn a_newer_version_is_the_only_error_of_its_file() {
    let text = JSON.replace("\"version\": 1", "\"regions\": [], \"version\": 3");
    assert_errors("a.fsm.json", text, &[("2:29", "version 3 of the format")]);
    assert_errors("a.fsm.ron", RON.replace("version: 1", "version: 0"), &[("3:14", "write 1")]);
}

#[test]
fn other_encodings_and_endings_are_refused_with_the_cure() {
    assert_errors("a.fsm.ron", b"(states: [\n(name: \"caf\xe9\")])", &[("2:12", "not UTF-8")]);
    assert_errors("a.yaml", RON, &[("1:1", "ends in `.fsm.ron` or `.fsm.json`")]);
    assert!(registry().load("A.FSM.RON", RON.as_bytes()).is_ok());
}

#[test]
fn a_name_cannot_break_the_line_of_its_error() {
    let text = r#"(states: [(name: "A", enter: "x\ny\u{1b}")])"#;
    assert_errors("a.fsm.ron", text, &[("1:30", r"`x\ny\u{1b}`")]);
}
