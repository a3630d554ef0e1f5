//! What the checker finds unasked, and what it must not.

use detent_chart::Finding;

use crate::{assert_finds, check};

/// A chart whose first state has these rules, one on each line from line 2.
fn with_rules(rules: &[&str]) -> String {
    let rules: String = rules.iter().map(|rule| format!("\n({rule}),")).collect();
    format!(
        "(states: [(name: A, rules: [{rules}]), (name: B, requested: true), (name: C, requested: true)])"
    )
}

#[test]
fn a_state_that_nothing_leads_to() {
    let unreachable = |rules: &str, history: &str| -> Vec<String> {
        let text = format!(
            "(any: [(on: Back, to: Start)], states: [(name: Start, rules: [{rules}]),
               (name: P, initial: A, history: {history}, states: [
                 (name: A, rules: [(after: 1, to: Tail)]),
                 (name: B, initial: B1, states: [(name: B1), (name: B2)])]),
               (name: Tail)])"
        );
        let (_, findings) = check(&text);
        let messages =
            findings.iter().map(Finding::message).filter(|it| it.contains("unreachable"));
        messages.map(|message| message.split('`').nth(1).unwrap().into()).collect()
    };
    let (to_p, to_b2) = ("(on: X, to: P),", "(on: Y, to: B2),");
    assert_eq!(unreachable("", "None"), ["P", "Tail"]);
    assert_eq!(unreachable(to_p, "None"), ["B"]);
    assert_eq!(unreachable(to_b2, "None"), ["A", "B1", "Tail"]);
    assert_eq!(unreachable(&[to_p, to_b2].concat(), "deep"), ["B1"]);
    assert_eq!(unreachable(&[to_p, to_b2].concat(), "shallow"), [""; 0]);
}

#[test]
fn what_code_moves_is_no_mistake() {
    assert_finds("(states: [(name: A), (name: B)])", &[]);
    let text = "(states: [\n(name: A),\n(name: B, requested: true, rules: [(after: 1, to: A)])])";
    assert_finds(text, &[]);
    let undeclared = text.replace("requested: true, ", "");
    assert_finds(&undeclared, &[(2, "asks for `requested`"), (3, "mark it `requested`")]);
    let pushed =
        "(stack: 1, states: [(name: A), (name: B, requested: true, rules: [(on: X, pop: true)])])";
    let (_, findings) = check(pushed);
    assert!(!findings.to_string().contains("never fire"), "{findings}");
}

#[test]
fn a_rule_that_can_never_fire() {
    for rules in [
        ["on: Hit, to: B", "on: Hit, when: is_heavy, to: C"],
        ["on: [Hit, Noise], do: fall", "on: Noise, to: C"],
        ["when: \"!near\", to: B", "when: \" ! near\", to: C"],
        ["when: near, to: B", "when: \"near && armed\", to: C"],
        ["after: 100, to: B", "after: \"1 s\", to: C"],
        ["after: 100, to: B", "on: Hit, during: \"100..200 ms\", to: C"],
        ["after: \"100..200 ms\", to: B", "every: 199, do: fall"],
        ["after: \"3 ticks\", to: B", "after: \"4 ticks\", to: C"],
        ["on: Hit, to: B", "on: Noise, when: \"in(C)\", to: C"],
        ["on: Hit, to: B", "after: 100, to: A"],
        ["always: true, to: B", "always: true, when: near, to: C"],
    ] {
        assert_finds(&with_rules(&rules), &[(3, "can never fire")]);
    }
    for choice in [
        "choose: [(to: B),\n(when: near, to: C)]",
        "random: [(weight: 1, to: B),\n(weight: 0, to: C)]",
    ] {
        assert_finds(&with_rules(&[&format!("on: Hit, {choice}")]), &[(3, "can never fire")]);
    }
}

#[test]
fn a_rule_that_can_still_fire() {
    for rules in [
        ["on: Hit, when: is_heavy, to: B", "on: Hit, to: C"],
        ["on: Hit, to: B", "on: [Hit, Noise], to: C"],
        ["on: Hit, during: \"..100 ms\", to: B", "on: Hit, to: C"],
        ["on: Hit, choose: [(when: is_heavy, to: B)]", "on: Hit, to: C"],
        ["when: near, do: fall", "when: near, to: C"],
        ["when: \"near(1)\", to: B", "when: \"near(2)\", to: C"],
        ["after: 500, to: B", "after: 100, to: C"],
        ["after: 100, to: B", "after: \"200 ticks\", to: C"],
        ["after: 100, to: B", "on: Hit, during: \"99..200 ms\", to: C"],
        ["after: \"100..200 ms\", to: B", "every: 198, do: fall"],
        ["after: 100, do: fall", "after: 200, to: C"],
        ["every: 100, do: fall", "every: 100, do: sigh"],
    ] {
        assert_finds(&with_rules(&rules), &[]);
    }
}

#[test]
fn an_assumption_can_make_a_rule_dead() {
    let text = with_rules(&["when: \"near(9)\", to: B", "when: \"near(2)\", to: C"]);
    let assuming = |it: &str| text.replacen('(', &format!("(assume: {it:?}, "), 1);
    assert_finds(&assuming("!near(2) || near( 9 )"), &[(3, "can never fire")]);
    assert_finds(&assuming("!near(2) || near(8)"), &[(1, "no rule asks `near(8)`")]);
}

#[test]
fn a_done_rule_that_can_never_come() {
    let chart = |keys: &str, children: &str| {
        format!(
            "(states: [(name: P, {keys}, rules: [\n(done: true, to: Q)], states: [{children}]),
              (name: Q, requested: true, final: true)])"
        )
    };
    let region = |name: &str| {
        format!("(name: {name}, initial: {name}1, states: [(name: {name}1, final: true)]),")
    };
    assert_finds(&chart("initial: A", "(name: A)"), &[(2, "give the state a `final` child")]);
    assert_finds(&chart("initial: A", "(name: A, final: true)"), &[]);
    assert_finds(
        &chart("parallel: true", &(region("A") + "(name: B)")),
        &[(2, "each of the state's regions")],
    );
    assert_finds(&chart("parallel: true", &(region("A") + &region("B"))), &[]);
}

#[test]
fn a_state_that_can_never_be_left() {
    let chart = |keys: &str| {
        format!("(states: [(name: A, rules: [(on: Hit, to: B)]),\n(name: B, {keys})])")
    };
    assert_finds(&chart(""), &[(2, "can get stuck in `B`")]);
    assert_finds(&chart("final: true"), &[]);
    assert_finds(&chart("rules: [(always: true, to: A)]"), &[]);
    assert_finds(&chart("").replacen('(', "(claims: [(can_reach: B)], ", 1), &[]);
    assert_finds(
        &chart("initial: C, states: [(name: C, final: true)]"),
        &[(2, "give it a `done` rule")],
    );

    let (_, findings) = check(&chart("rules: [(on: Hit, during: \"..1 h\", to: A)]"));
    let run = findings.iter().next().unwrap().run().unwrap().to_string();
    assert!(run.ends_with("2. `Hit` comes: it enters `B`\n  3. 3600000 ms pass"), "{run}");
}

#[test]
fn a_chain_that_may_not_end() {
    let chart = |there: &str, back: &str| {
        format!(
            "(states: [(name: A, enter: count, rules: [\n(always: true, {there} to: B)]),
              (name: B, rules: [(always: true, {back} to: A)])])"
        )
    };
    assert_finds(&chart("", ""), &[(2, "may not end")]);
    assert_finds(&chart("when: hot,", "when: wet,"), &[(2, "may not end")]);
    assert_finds(&chart("when: hot,", "when: \"!hot\","), &[]);
    assert_finds(&with_rules(&["always: true, to: A, reenter: true"]), &[(2, "may not end")]);
    let again = "(states: [(name: P, initial: A, rules: [\n(done: true, to: P, reenter: true)], states: [(name: A, final: true)])])";
    assert_finds(again, &[(2, "may not end")]);
}

#[test]
fn two_rules_that_can_trade_places() {
    let chart = |second: &str| {
        format!(
            "(any: [(when: near, to: A),\n(when: {second:?}, to: B)], states: [(name: A), (name: B)])"
        )
    };
    assert_finds(&chart("seen"), &[(2, "can trade places on every update")]);
    assert_finds(&chart("seen && !near"), &[]);
    assert_finds(&chart("far").replacen('(', "(assume: \"!near || !far\", ", 1), &[]);

    let back_and_forth = "(states: [(name: A, rules: [(when: near, to: B)]),\n(name: B, rules: [(when: lost, to: A)])])";
    assert_finds(back_and_forth, &[]);
    assert_finds(&back_and_forth.replace("lost", "near"), &[(2, "can trade places")]);
}

#[test]
fn a_stack_that_can_overflow() {
    let chart = |back: &str, keys: &str| {
        format!(
            "(stack: 2, states: [(name: Play, {keys} rules: [\n(on: Pause, push: Menu)]),
              (name: Menu, rules: [(on: Resume, {back})])])"
        )
    };
    assert_finds(&chart("to: Play", ""), &[(1, "can get stuck"), (2, "can find the stack full")]);
    assert_finds(&chart("pop: true", ""), &[]);
    // What code leaves on the stack is not the chart's doing.
    assert_finds(&chart("pop: true", "requested: true,"), &[]);
    assert_finds(&chart("to: Play", "requested: true,"), &[(2, "can find the stack full")]);
}

#[test]
fn a_queue_that_can_fill_for_good() {
    let chart = |hold: &str, rules: &str| {
        format!("(queue: 2, hold: [\n{hold}], states: [(name: A, rules: [{rules}])])")
    };
    assert_finds(&chart("Job", ""), &[(2, "can fill the queue for good")]);
    assert_finds(&chart("(event: Job, for: 100)", ""), &[]);
    assert_finds(&chart("Job", "(on: Job, when: is_idle, do: work)"), &[]);
}

#[test]
fn a_sequence_that_its_history_resumes_as_done() {
    let chart = |history: &str, back: &str| {
        format!(
            "(states: [(name: Idle, rules: [(on: Go, to: {back})]),\n(name: Job, initial: Work, history: {history},
              rules: [(done: true, to: Idle)],
              states: [(name: Work, rules: [(after: 5, to: End)]), (name: End, final: true)])])"
        )
    };
    assert_finds(&chart("shallow", "Job"), &[(2, "can resume it as already done")]);
    assert_finds(&chart("None", "Job"), &[]);
    assert_finds(&chart("shallow", "Work"), &[]);
}
