use detent_chart::Severity;
use detent_core::prelude::*;

use crate::{
    assert_lines, errors,
    guard::{GOLDEN, JSON, RON, registry},
};

#[track_caller]
fn assert_errors(path: &str, text: impl AsRef<[u8]>, expected: &[(&str, &str)]) {
    assert_lines(&errors(path, text), "error", expected);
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
        (
            "is_heavy",
            "heavy",
            "no guard `heavy`: register it with `Registry::guard`; did you mean `is_heavy`?",
        ),
        (
            "fall",
            "fell",
            "no callback `fell`: register it with `Registry::callback`; did you mean `fall`?",
        ),
        ("shallow", "shalow", "takes `shallow` or `deep`, not the text `shalow`"),
        (
            "rest_ms",
            "best_ms",
            "no delay, weight or score `best_ms`: register it with `Registry::delay`; did you mean `rest_ms`?",
        ),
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
    let text = JSON.replace("\"version\": 1", "\"regions\": [], \"version\": 4");
    assert_errors("a.fsm.json", text, &[("2:29", "version 4 of the format")]);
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

#[test]
fn each_mistake_in_a_key_of_version_2_names_its_cure() {
    let in_state = |keys: &str| format!("(states: [(name: A,\n{keys})])");
    let in_rule = |keys: &str| format!("(states: [(name: A, rules: [\n({keys})])])");
    let in_parent = |keys: &str| in_state(&format!("{keys}, states: [(name: B), (name: C)]"));
    let nested = (0..5).fold("to: A".to_owned(), |inner, _| format!("choose: [({inner})]"));
    let leaves: String = (0..17).map(|n| format!("(name: r{n}),")).collect();
    for (text, position, words) in [
        ("(queue: 0, hold: Noise, states: [(name: A)])".into(), "1:9", "make room for one"),
        ("(queue: 250, hold: Noise, states: [(name: A)])".into(), "1:1", "a shorter `queue`"),
        ("(seed: 42, states: [(name: A)])".into(), "1:8", "`true` or `false`"),
        ("(events: [1], states: [(name: A)])".into(), "1:11", "a name in double quotes"),
        (
            "(any: [(done: true, to: A)], states: [(name: A)])".into(),
            "1:8",
            "move it to the parent",
        ),
        (in_state("description: 1"), "2:14", "text in double quotes"),
        (in_state("enter: [fall, [sigh]]"), "2:15", "not a list"),
        (in_state("tags: [A]"), "2:8", "rename the tag"),
        (in_state("hold: [Nois]"), "2:8", "did you mean `Noise`?"),
        (in_state("hold: [(for: 5)]"), "2:8", "no `event`: name one"),
        (in_state("hold: [(event: Noise, for: 0)]"), "2:16", "widen it"),
        (in_state("hold: [(event: Noise, for: \"1..3 s\")]"), "2:28", "a time such as"),
        (in_rule("on: Hit, when: in_reach, for: 5, to: A"), "2:1", "no update can count"),
        (in_rule("on: Hit, margin: 2, to: A"), "2:1", "not a `best`"),
        (in_rule("best: [(weight: 2, to: A)]"), "2:18", "a branch of `best` has a `score`"),
        (in_rule("best: [(to: A)]"), "2:9", "has no score"),
        (in_state("components: Clip"), "2:13", "no component `Clip`"),
        (in_state("parallel: true"), "2:11", "add some"),
        (in_state(&format!("parallel: true, states: [{leaves}]")), "1:18", "merge some regions"),
        (in_state("parallel: true, states: [(name: B, final: true)]"), "2:43", "inside it"),
        (in_state("final: true, rules: [(on: Hit, to: A)]"), "2:22", "cannot have rules"),
        (in_state("final: true, hold: Noise"), "2:20", "cannot hold events"),
        (in_parent("final: true"), "2:8", "cannot have children"),
        (in_parent("parallel: true, initial: B"), "2:26", "remove `initial`"),
        (in_parent("parallel: true, history: deep"), "2:26", "give `history` to its regions"),
        (in_parent("initial: (to: B)"), "2:10", "just `choose`, `random` or `best`"),
        (in_parent("initial: (choose: [(when: in_reach, to: B)])"), "2:10", "with no `when`"),
        (in_parent("initial: (random: [(weight: rest_ms, to: B)])"), "2:10", "constant weight"),
        (in_parent("initial: (choose: [(do: fall)])"), "2:20", "must name a child"),
        (in_parent("initial: (choose: [(to: A)])"), "2:25", "name a child"),
        (in_parent("initial: B, include: \"b.fsm.ron\""), "2:22", "put the `include` in a child"),
        (in_rule("on: [], when: in_reach, to: A"), "2:6", "lists no event: name one"),
        (in_rule("on: Hit, do: []"), "2:1", "give it a target or `do`"),
        (in_rule("on: Hit, do: [fall, fell]"), "2:22", "did you mean `fall`?"),
        (in_rule("on: Hit, every: 5, do: fall"), "2:1", "make it two rules"),
        (in_rule("after: 5, every: 5, do: fall"), "2:1", "keep one"),
        (in_rule("always: true, on: Hit, to: A"), "2:1", "keep one"),
        (in_rule("always: true, done: true, to: A"), "2:10", "not both"),
        (in_rule("always: true, do: fall"), "2:1", "make it a `when` rule"),
        (in_rule("done: true, to: A"), "2:1", "move it to the parent"),
        (in_rule("every: 0, do: fall"), "2:9", "cannot be 0"),
        (in_rule("after: \"5..5 ms\", to: A"), "2:9", "widen it"),
        (in_rule("after: \"5.. ms\", to: A"), "2:9", "\"1000..5000 ms\""),
        (in_rule("after: \"1.5 ticks\", to: A"), "2:9", "\"12 ticks\""),
        (in_rule("after: 5, once: true, to: A"), "2:18", "names a delay: remove it"),
        (in_rule("after: \"3 ticks\", to: A, carry: true"), "2:1", "remove `carry`"),
        (in_rule("on: Hit, during: 5, to: A"), "2:19", "a range such as"),
        (in_rule("on: Hit, during: \"9..4 ticks\", to: A"), "2:19", "widen it"),
        (in_rule("choose: []"), "2:1", "no branches: add some"),
        (in_rule("to: A, choose: [(to: A)]"), "2:1", "only one of"),
        (in_rule("choose: [(on: Hit, to: A)]"), "2:11", "move that to the rule"),
        (in_rule("choose: [(weight: 1, to: A)]"), "2:11", "use `random`, or a guard"),
        (in_rule("random: [(to: A)]"), "2:11", "no weight: give it one"),
        (in_rule("random: [(weight: 0.5, to: A)]"), "2:20", "a whole number"),
        (in_rule("random: [(weight: 1, when: in_reach, to: A)]"), "2:11", "can return 0"),
        (in_rule("on: Hit, weight: 1, to: A"), "2:1", "give it to a branch"),
        (in_rule(&nested), "2:41", "flatten them"),
        (in_rule("when: \"in_reach && in(B)\", to: A"), "2:24", "did you mean `A`?"),
        (in_rule("when: \"!in_reach || in_rech\", to: A"), "2:22", "did you mean `in_reach`?"),
        (in_rule("when: \"in_reach & is_heavy\", to: A"), "2:18", "join guards with `&&`"),
        (in_rule("when: \"in_reach && \", to: A"), "2:8", "name is missing"),
        (in_rule("when: \"(in_reach\", to: A"), "2:8", "a `)` is missing"),
        (in_rule("when: \"in_reach)\", to: A"), "2:17", "closes nothing"),
    ] {
        assert_errors("a.fsm.ron", text, &[(position, words)]);
    }
}

#[test]
fn only_a_name_that_is_near_is_suggested() {
    let errors =
        errors("a.fsm.ron", "(states: [(name: A, rules: [(on: WolfKilled, to: Banquet)])])");
    assert!(
        errors[0].ends_with("list it in the chart's `events`; did you mean `Killed`?"),
        "{errors:?}"
    );
    assert!(errors[1].ends_with("which is not in the table: add it"), "{errors:?}");

    let errors = crate::errors("a.fsm.ron", "(states: [(name: A, rules: [(on: Choice, to: A)])])");
    assert!(errors[0].ends_with("list it in the chart's `events`"), "{errors:?}");
}

#[test]
fn a_name_stays_text_wherever_it_is_written() {
    let hostile = ['\u{1b}', '\u{9b}', '\u{202e}', '\u{ffff}'];
    let name = format!("a{}z", String::from_iter(hostile));
    let text = format!(
        r#"(events: ["{name}"], states: [
        (name: "{name}", tags: ["t{name}"], rules: [(on: "{name}", when: "in(t{name})", to: "B")]),
        (name: "B"),
    ])"#
    );
    let path = format!("{name}.fsm.ron");
    let loaded = registry().load(&path, text.as_bytes()).unwrap();
    let mut machine = Machine::new(loaded.leak()).with_memory().with_recorder::<8>();
    let body = &mut Default::default();
    machine.start(body).unwrap();
    let refused = machine.request(body, format!("{name}!").as_str()).unwrap_err();
    let mistakes =
        registry().load(&path, text.replace("to: \"B", &format!("to: \"{name}!")).as_bytes());
    let mut written = vec![format!("{machine:?} {loaded:?} {refused} {refused:?} {mistakes:?}")];
    assert_eq!(machine.send_named(body, &name), Ok(true));
    written.extend([
        machine.recording().to_string(),
        machine.diagram().dot(),
        machine.diagram().mermaid(),
    ]);
    for text in written {
        assert!(!text.contains(hostile), "{text:?}");
    }
}
