//! Claims in chart files.

use detent_chart::{Call, Files};

use crate::{assert_finds, check};

const OVEN: &str = include_str!("../../../../tests/golden/chart-v3-claims.fsm.ron");
const OVEN_JSON: &str = include_str!("../../../../tests/golden/chart-v3-claims.fsm.json");

fn errors(text: &str) -> String {
    detent_chart::check("a.fsm.ron", text.as_bytes()).unwrap_err().to_string()
}

/// A lamp that blinks and counts until `wait` is over.
fn lamp(wait: &str, within: &str) -> String {
    format!(
        "(claims: [(leaves: On, within: {within:?}), (can_reach: Off)], states: [
            (name: Off, rules: [(on: Press, to: On)]),
            (name: On, initial: Lit, rules: [(every: 7, do: count), (after: {wait:?}, to: Off)], states: [
                (name: Lit, rules: [(after: 5, to: Dark, carry: true)]),
                (name: Dark, rules: [(after: 5, to: Lit, carry: true)]),
            ]),
        ])"
    )
}

#[test]
fn the_golden_files_are_proved() {
    for (path, text) in [("a.fsm.ron", OVEN), ("a.fsm.json", OVEN_JSON)] {
        let findings = detent_chart::check(path, text.as_bytes()).unwrap().claims().check();
        assert_eq!((findings.proved(), findings.to_string()), (4, String::new()));
    }
}

#[test]
fn spellings_that_would_find_one_variant_are_one_event() {
    let pair = |events: &str| {
        format!(
            "({events} claims: [(never: \"in(B) && in(D)\")], states: [(name: Both, parallel: true, states: [
                (name: Left, initial: A, states: [(name: A, rules: [(on: Pull, to: B)]), (name: B, final: true)]),
                (name: Right, initial: D, states: [(name: D, rules: [(on: PULL, to: E)]), (name: E, final: true)]),
            ])])"
        )
    };
    let proved = |events: &str| check(&pair(events)).1.proved();
    assert_eq!(["", "events: [pull],", "events: [Pull, PULL],"].map(proved), [1, 1, 0]);
}

#[test]
fn each_kind_of_claim_fails_at_its_line() {
    assert_finds(
        &OVEN.replace(r#"(on: "Pull", to: "Off"),"#, ""),
        &[(6, "`never in(Hot) && in(Open)` fails")],
    );
    assert_finds(&OVEN.replace(r#"within: "2 h""#, "within: 7199999"), &[(7, "active for longer")]);
    assert_finds(
        &OVEN.replace(r#"within: "3 ticks""#, r#"within: "2 ticks""#),
        &[(8, "active for longer")],
    );
    // Nothing says how long a tick is.
    assert_finds(
        &OVEN.replace(r#"within: "3 ticks""#, r#"within: "1 h""#),
        &[(8, "active for longer")],
    );
    let trap = "(claims: [(can_reach: A)], states: [(name: A, rules: [(on: X, to: B), (on: Y, to: End)]),
        (name: B, rules: [(on: X, to: C)]), (name: C, rules: [(on: X, to: B)]), (name: End, final: true)])";
    assert_finds(trap, &[(1, "after this run, nothing leads there")]);
    assert_finds(&trap.replace("C, rules: [(on: X, to: B)", "C, rules: [(on: X, to: A)"), &[]);
}

#[test]
fn to_enter_a_state_again_is_not_to_leave_it() {
    let text =
        "(claims: [(leaves: Stunned, within: 3000)], any: [(on: Hit, to: Stunned, reenter: true)],
        states: [(name: Idle), (name: Stunned, rules: [(after: 3000, to: Idle)])])";
    let (_, findings) = check(text);
    let steps = findings.iter().next().unwrap().run().unwrap().steps();
    let calls: Vec<_> = steps.iter().map(|step| step.call.clone()).collect();
    let hit = || Call::Send("Hit".into());
    assert!(
        matches!(calls[..], [_, _, Call::Update(first), _, Call::Update(second)] if first + second == 3001),
        "{calls:?}"
    );
    assert_eq!([&calls[1], &calls[3]], [&hit(), &hit()]);
    assert_finds(&text.replace(", reenter: true", ""), &[]);
}

#[test]
fn a_state_that_lasts_no_call_breaks_no_claim() {
    let text =
        "(claims: [(never: \"in(Decide)\")], states: [(name: A, rules: [(on: X, to: Decide)]),
        (name: Decide, rules: [(always: true, to: A)])])";
    assert_finds(text, &[]);
    assert_finds(&text.replace("always: true", "after: 0"), &[(1, "fails")]);
}

#[test]
fn a_guard_keeps_its_answer_until_a_callback_runs() {
    let text =
        "(claims: [(never: \"in(B)\")], states: [(name: A, rules: [(on: X, when: ok, to: B)]),
        (name: B, rules: [(always: true, when: ok, to: A)])])";
    assert_finds(text, &[]);
    let (_, findings) = check(&text.replace("name: B,", "name: B, enter: spoil,"));
    let run = findings.iter().next().unwrap().run().unwrap().to_string();
    assert!(run.ends_with("`X` comes, `ok` says yes, `ok` says no: it enters `B`"), "{run}");
}

#[test]
fn a_wait_of_hours_costs_no_more_than_one_of_milliseconds() {
    let [short, long] = ["500 ms", "10 h"].map(|wait| check(&lamp(wait, wait)).1);
    assert_eq!((short.proved(), long.proved()), (2, 2), "{short}\n{long}");
    assert!(long.work() <= short.work(), "{} > {}", long.work(), short.work());
}

#[test]
fn a_fault_behind_many_rounds_of_a_loop_is_found_to_the_millisecond() {
    let (_, findings) = check(&lamp("1001 ms", "1 s"));
    let steps = findings.iter().next().unwrap().run().unwrap().steps();
    let waits = steps.iter().map(|step| if let Call::Update(ms) = step.call { ms } else { 0 });
    assert_eq!((waits.sum::<u32>(), steps.len()), (1001, 2 + 201));
    assert!(findings.to_string().contains("\n     ... 163 more\n"), "{findings}");
}

#[test]
fn past_the_limit_nothing_is_proved_and_nothing_is_called_unreachable() {
    let claims = detent_chart::check("a.fsm.ron", OVEN.as_bytes()).unwrap().claims();
    let needed = claims.check().work();
    for limit in (0..needed).step_by(needed as usize / 40) {
        let findings = claims.clone().limit(limit).check();
        assert!(!findings.is_complete() && !findings.is_empty(), "{limit}");
        assert!(findings.iter().all(|it| it.message().contains("is not proved")), "{findings}");
    }
    assert_eq!(claims.limit(0).check().proved(), 0);
}

#[test]
fn a_claim_that_hangs_on_where_a_chain_is_cut_is_not_proved() {
    let text =
        "(claims: [\n(never: \"in(B)\")], states: [(name: A, rules: [\n(always: true, to: B)]),
        (name: B, rules: [(always: true, to: A)])])";
    assert_finds(text, &[(2, "is not proved"), (3, "may not end")]);
}

#[test]
fn assumptions_that_contradict_each_other_prove_nothing() {
    let text = OVEN.replace("!above(250) || above(200)", "above(250) && !above(250)");
    assert_finds(&text, &[(11, "cannot all be true")]);
    assert_eq!(check(&text).1.proved(), 0);
}

#[test]
fn a_part_brings_its_claims_for_each_use() {
    let part = b"(claims: [(leaves: Busy, within: 5)], states: [(name: Busy, rules: [(after: 6, to: End)]), (name: End, final: true)])";
    let chart = b"(states: [(name: A, include: \"part.fsm.ron\", rules: [(after: 5, to: B)]),
        (name: B, include: \"part.fsm.ron\", rules: [(done: true, to: A)])])";
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("part.fsm.ron"), part).unwrap();
    std::fs::write(folder.path().join("a.fsm.ron"), chart).unwrap();
    let files = Files::open(folder.path().join("a.fsm.ron"), folder.path()).unwrap();
    let findings = files.check().unwrap().claims().check();
    let found = findings.in_files(&files);
    let failed = found.iter().next().unwrap();
    assert!(findings.proved() == 1 && failed.file().ends_with("part.fsm.ron"), "{found}");
    assert_eq!(failed.run().unwrap().steps()[1].entered, ["B", "B/Busy"]);
}

#[test]
fn a_claim_that_is_written_wrong_is_refused_with_its_cure() {
    for (claim, words) in [
        (
            "(can_reach: Idel)",
            "1:23: error: there is no state or tag `Idel`: name one of the chart's; did you mean `Idle`?",
        ),
        ("(never: \"in(Idle) &&\")", "cannot be read: a guard's name is missing"),
        ("(never: \"Idle\")", "write `in(Idle)`"),
        ("(leaves: Idle)", "`leaves` with `within`"),
        ("(never: \"in(Idle)\", can_reach: Idle)", "a claim takes just"),
        ("(leaves: Idle, within: \"1..2 s\")", "`within` takes a time such as"),
        ("(can_raech: Idle)", "did you mean `can_reach`?"),
        ("\"in(Idle)\"", "expected a claim such as"),
    ] {
        let errors = errors(&format!("(claims: [{claim}], states: [(name: Idle)])"));
        assert!(errors.contains(words) && errors.lines().count() == 1, "{errors}");
    }
}
