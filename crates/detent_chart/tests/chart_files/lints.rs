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
fn a_rule_that_an_earlier_one_always_shadows() {
    for rules in [
        ["on: Hit, to: B", "on: Hit, when: is_heavy, to: C"],
        ["on: [Hit, Noise], do: fall", "on: Noise, to: C"],
        ["when: \"!in_reach\", to: B", "when: \" ! IN_REACH\", to: C"],
        ["after: 100, to: B", "after: \"1 s\", to: C"],
        ["always: true, to: B", "always: true, when: in_reach, to: C"],
    ] {
        assert_warnings(
            &with_rules(&rules),
            &[("3:1", "can never fire, because an earlier one always does first: give")],
        );
    }
    let branches = with_rules(&["on: Hit, choose: [(to: B),\n(when: in_reach, to: C)]"]);
    assert_warnings(&branches, &[("3:1", "can never fire")]);
}

#[test]
fn a_rule_that_can_still_fire_is_not_shadowed() {
    for rules in [
        ["on: Hit, when: is_heavy, to: B", "on: Hit, to: C"],
        ["on: Hit, to: B", "on: [Hit, Noise], to: C"],
        ["on: Hit, during: \"..100 ms\", to: B", "on: Hit, to: C"],
        ["on: Hit, choose: [(when: is_heavy, to: B)]", "on: Hit, to: C"],
        ["when: in_reach, do: fall", "when: in_reach, to: C"],
        ["after: 500, to: B", "after: 100, to: C"],
        ["after: 100, to: B", "after: \"200 ticks\", to: C"],
        ["after: 100, do: fall", "after: 200, to: C"],
        ["every: 100, do: fall", "every: 100, do: sigh"],
    ] {
        assert_warnings(&with_rules(&rules), &[]);
    }
}

#[test]
fn a_done_rule_that_can_never_come() {
    let chart = |keys: &str, children: &str| {
        format!(
            "(states: [(name: P, {keys}, rules: [\n(done: true, to: Q)], states: [{children}]), (name: Q)])"
        )
    };
    let region = |name: &str| {
        format!("(name: {name}, initial: {name}1, states: [(name: {name}1, final: true)]),")
    };
    assert_warnings(&chart("initial: A", "(name: A)"), &[("2:1", "give it a `final` child")]);
    assert_warnings(&chart("initial: A", "(name: A, final: true)"), &[]);
    assert_warnings(
        &chart("parallel: true", &(region("A") + "(name: B)")),
        &[("2:1", "give each of its regions a `final` child")],
    );
    assert_warnings(&chart("parallel: true", &(region("A") + &region("B"))), &[]);
}

#[test]
fn a_cycle_of_always_rules_with_no_guard() {
    let text = "(states: [(name: A, rules: [\n(always: true, to: P)]),
        (name: P, initial: B, rules: [(always: true, to: A)], states: [(name: B)])])";
    assert_warnings(
        text,
        &[("2:1", "from `A` back to it, so the machine never rests: give one of them a guard")],
    );
    assert_warnings(&text.replace("to: A", "when: in_reach, to: A"), &[]);
    assert_warnings(
        &with_rules(&["always: true, to: A, reenter: true"]),
        &[("2:1", "never rests")],
    );
    assert_warnings(&with_rules(&["always: true, to: A"]), &[]);
}

#[test]
fn two_when_rules_that_can_trade_places() {
    let chart = |first: &str, second: &str| {
        format!(
            "(any: [(when: {first:?}, to: A),\n(when: {second:?}, to: B)], states: [(name: A), (name: B)])"
        )
    };
    assert_warnings(
        &chart("in_reach", "sees_player"),
        &[("2:1", "`A` and `B` trade places on every update: list them in one `choose`")],
    );
    assert_warnings(&chart("in_reach", "sees_player && !in_reach"), &[]);

    let back_and_forth = "(states: [(name: A, rules: [(when: in_reach, to: B)]),\n(name: B, rules: [(when: lost_player, to: A)])])";
    assert_warnings(back_and_forth, &[]);
    assert_warnings(
        &back_and_forth.replace("lost_player", "in_reach"),
        &[("2:19", "trade places")],
    );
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
