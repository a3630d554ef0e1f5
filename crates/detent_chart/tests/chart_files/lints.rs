//! What a file may say, but probably does not mean.

use detent_chart::check;

use crate::{assert_lines, errors, lines, warnings};

#[track_caller]
fn assert_warnings(text: &str, expected: &[(&str, &str)]) {
    assert_lines(&warnings(text), "warning", expected);
}

/// A chart whose first state has these rules, one on each line from line 2.
fn with_rules(rules: &[&str]) -> String {
    let rules: String = rules.iter().map(|rule| format!("\n({rule}),")).collect();
    format!(
        "(states: [(name: A, rules: [{rules}]), (name: B, requested: true), (name: C, requested: true)])"
    )
}

#[test]
fn a_point_that_may_mark_thousands() {
    assert_warnings(
        &with_rules(&["after: 1.000, to: B"]),
        &[("2:9", "`1.000` is 1 ms: if it is meant as 1,000, write `1000`")],
    );
    assert_warnings(
        &with_rules(&["random: [(weight: 2.000, to: B)]"]),
        &[("2:20", "write `2000`")],
    );
    assert_warnings(&with_rules(&["after: 1.0, to: B"]), &[]);
}

#[test]
fn a_bare_none_that_may_be_meant_as_a_name() {
    let text = "(initial: None, states: [(name: A), (name: \"None\")])";
    assert_warnings(
        text,
        &[(
            "1:11",
            "without quotes, `None` leaves `initial` out: if it is meant as a name, write `\"None\"`",
        )],
    );
    assert_warnings(&text.replace("\"None\"", "B"), &[]);
    assert_warnings(&text.replace(": None", ": \"None\""), &[]);
    let errors = errors("a.fsm.ron", "(states: [(name: None)])");
    assert!(errors[1].contains("leaves `name` out"), "{errors:?}");
}

#[test]
fn without_a_registry_a_guard_that_does_not_parse_is_a_name() {
    let text = with_rules(&["when: \"a & b\", to: B"]);
    let warnings = |text: &str| lines(check("a.fsm.ron", text.as_bytes()).unwrap().warnings());
    assert_lines(
        &warnings(&text),
        "warning",
        &[("2:11", "only if a guard has that very name: join guards with `&&`")],
    );
}
