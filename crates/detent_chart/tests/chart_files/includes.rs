//! States that take their contents from another file.

use std::fs;

use detent_chart::{Files, Loaded, MAX_BYTES};
use detent_core::{host::normalize_path, prelude::*};

use crate::knight::{Body, Input, Knight, files, registry};

const PATROL: &str = r#"(
    states: [
        (name: Out, rules: [(after: 100, to: Back)]),
        (name: Back, initial: Near, rules: [(when: "in(near) && poisoned", to: Home)], states: [(name: Near)]),
        (name: Home, final: true),
    ],
)"#;

/// The first of `all` with the others, or its errors.
fn load(all: &[(&str, &str)]) -> Result<Loaded<Knight>, String> {
    registry()
        .load_files(&files(all[0].0, all[0].1, &all[1..]))
        .map_err(|errors| errors.to_string())
}

/// A chart with one state, which includes `path`.
fn including(path: &str) -> String {
    format!("(states: [(name: A, include: {path:?})])")
}

fn names(loaded: &Loaded<Knight>) -> Vec<&'static str> {
    loaded.leak().states().map(|state| state.name()).collect()
}

/// The leaf at the start, and after each update of 100 ms.
fn leaves(loaded: &Loaded<Knight>, updates: usize) -> Vec<String> {
    let mut machine = Machine::new(loaded.leak()).with_memory().with_seed(0);
    let body = &mut Body { poisoned: true, ..Body::default() };
    machine.start(body).unwrap();
    let step = |_| {
        let leaf = machine.current_name().unwrap().to_owned();
        machine.update(body, 100);
        leaf
    };
    (0..=updates).map(step).collect()
}

#[test]
fn a_part_can_be_used_twice_and_its_final_state_makes_each_user_done() {
    let chart = r#"(states: [
        (name: Day, include: "p.fsm.ron", rules: [(done: true, to: Dusk)]),
        (name: Dusk, include: "p.fsm.ron", rules: [(done: true, to: "Day/Back")]),
    ])"#;
    let loaded = load(&[("a.fsm.ron", chart), ("p.fsm.ron", PATROL)]).unwrap();
    assert_eq!(names(&loaded)[..6], ["Day", "Day/Out", "Day/Back", "Day/Near", "Day/Home", "Dusk"]);
    assert_eq!(leaves(&loaded, 4), ["Day/Out", "Day/Near", "Dusk/Out", "Dusk/Near", "Day/Near"]);
    assert!(loaded.warnings().is_empty());
}

#[test]
fn a_part_may_include_others_by_a_path_from_its_own_folder_in_either_format() {
    let loaded = load(&[
        ("mods://ai/a.fsm.ron", &including(r"parts\b.fsm.json")),
        (
            "mods://ai/parts/b.fsm.json",
            r#"{"states": [{"name": "B", "include": "../../c.fsm.ron"}]}"#,
        ),
        ("mods://c.fsm.ron", "(states: [(name: C)])"),
    ]);
    assert_eq!(names(&loaded.unwrap()), ["A", "A/B", "A/B/C"]);
}

#[test]
fn a_name_means_the_parts_own_state_before_one_of_the_chart_around_it() {
    let chart = r#"(states: [(name: A, include: "p.fsm.ron"), (name: Rest, requested: true), (name: Flee)])"#;
    let part = "(states: [(name: Go, rules: [(after: 1, to: Rest)]), (name: Rest, rules: [(after: 1, to: Flee)])])";
    let loaded = load(&[("a.fsm.ron", chart), ("p.fsm.ron", part)]).unwrap();
    assert_eq!(leaves(&loaded, 2), ["A/Go", "A/Rest", "Flee"]);
}

#[test]
fn the_first_state_is_the_users_choice_or_else_the_parts() {
    let first = |own: &str, parts: &str| {
        let chart = format!(r#"(states: [(name: A, {own} include: "p.fsm.ron")])"#);
        let part = format!("({parts} states: [(name: X), (name: Y), (name: Z)])");
        leaves(&load(&[("a.fsm.ron", &chart), ("p.fsm.ron", &part)]).unwrap(), 0).concat()
    };
    let choice = "initial: (choose: [(when: poisoned, to: Z), (to: X)]),";
    assert_eq!(first("", ""), "A/X");
    assert_eq!(first("", "initial: Y,"), "A/Y");
    assert_eq!(first("", choice), "A/Z");
    assert_eq!(first("initial: Y,", choice), "A/Y");
    assert_eq!(first("initial: \"A/Y\",", ""), "A/Y");
    assert_eq!(first(choice, "initial: Y,"), "A/Z");
    assert_eq!(first("parallel: true,", ""), "A/X");
}

#[test]
fn a_part_brings_its_rules_events_held_events_stack_and_seed() {
    let chart = r#"(states: [(name: A, include: "p.fsm.ron", rules: [(on: Light, to: B)]),
        (name: B, rules: [(on: Job, do: hurt, to: C)]), (name: C)])"#;
    let part = r#"(stack: 1, seed: true, events: [Bell], hold: [Job], any: [(on: [Bell, Light], push: Y)],
        states: [(name: X), (name: Y)])"#;
    let loaded = load(&[("a.fsm.ron", chart), ("p.fsm.ron", part)]).unwrap();
    let (mut machine, body) =
        (Machine::new(loaded.leak()).with_memory().with_seed(0), &mut Body::default());
    machine.start(body).unwrap();
    machine.send_named(body, "Bell").unwrap();
    assert_eq!((machine.current_name(), machine.stack_depth()), (Some("A/Y"), 1));
    machine.send(body, Input::Job);
    machine.send(body, Input::Light);
    assert_eq!(machine.current_name(), Some("C"));
    assert!(serde_json::to_string(&machine.save()).unwrap().contains("random"));
}

#[test]
fn a_mistake_in_a_part_is_reported_once_in_that_file() {
    let chart = "(states: [(name: A, enter: nope, include: \"p.fsm.ron\"), (name: B, include: \"p.fsm.ron\")])";
    let errors =
        load(&[("ai/a.fsm.ron", chart), ("ai/p.fsm.ron", &PATROL.replace("poisoned", "poisond"))])
            .unwrap_err();
    assert_eq!(
        errors,
        "ai/a.fsm.ron:1:28: error: there is no callback `nope`: register it with `Registry::callback`; did you mean `note`?\n\
         ai/p.fsm.ron:4:65: error: there is no guard `poisond`: register it with `Registry::guard`; did you mean `poisoned`?"
    );
    for (part, expected) in
        [("(states: [", "p.fsm.ron:1:11: error"), ("", "p.fsm.ron:1:1: error: the file is empty")]
    {
        let errors = load(&[("a.fsm.ron", chart), ("p.fsm.ron", part)]).unwrap_err();
        assert!(errors.starts_with(expected) && errors.lines().count() == 1, "{errors}");
    }
}

#[test]
fn an_include_that_cannot_be_followed_is_refused_where_it_stands() {
    for (path, words) in [
        ("gone.fsm.ron", "cannot read `ai/gone.fsm.ron`: there is no such file; fix the path"),
        ("../../p.fsm.ron", "leaves the asset folder"),
        (r"x\..\..\..\assets\p.fsm.ron", "leaves the asset folder"),
        ("/p.fsm.ron", "is not relative"),
        (r"C:\p.fsm.ron", "is not relative"),
        ("mods://p.fsm.ron", "is not relative"),
        ("notes.txt", "is not a chart file"),
        ("../empty.fsm.ron", "has no states to include"),
        ("./a.fsm.ron", "a cycle, `ai/a.fsm.ron` -> `ai/a.fsm.ron`: remove one"),
    ] {
        let errors = load(&[("ai/a.fsm.ron", &including(path)), ("empty.fsm.ron", "(states: [])")])
            .unwrap_err();
        assert!(errors.starts_with("ai/a.fsm.ron:1:30: error: "), "{errors}");
        assert!(errors.contains(words) && errors.lines().count() == 1, "{errors}");
    }
}

#[test]
fn a_cycle_is_refused_where_it_closes() {
    let [a, b, c] = ["b.fsm.ron", "c.fsm.ron", "b.fsm.ron"].map(including);
    assert_eq!(
        load(&[("a.fsm.ron", &a), ("b.fsm.ron", &b), ("c.fsm.ron", &c)]).unwrap_err(),
        "c.fsm.ron:1:30: error: the includes form a cycle, `b.fsm.ron` -> `c.fsm.ron` -> `b.fsm.ron`: remove one of them"
    );
}

#[test]
fn loading_one_file_alone_says_how_to_load_its_parts() {
    let errors = registry().load("a.fsm.ron", including("p.fsm.ron").as_bytes()).unwrap_err();
    assert!(errors.to_string().contains("give those to `load_files`"), "{errors}");
}

#[test]
fn limits_hold_for_the_chart_as_expanded() {
    let fan = |count: usize, path: &str| {
        let states: String =
            (0..count).map(|n| format!("(name: s{n}, include: {path:?}),")).collect();
        format!("(states: [{states}])")
    };
    let refusal = |all: &[(&str, &str)]| {
        let errors = load(all).unwrap_err();
        assert!(errors.starts_with("0.fsm.ron:1:") && errors.lines().count() == 1, "{errors}");
        errors.split_once("with all that it includes, the chart ").unwrap().1.to_owned()
    };
    let leaf = "(states: [(name: A)])";
    let chain = |width: usize, length: usize| -> Vec<(String, String)> {
        let text =
            |n| if n == length { leaf.into() } else { fan(width, &format!("{}.fsm.ron", n + 1)) };
        (0..=length).map(|n| (format!("{n}.fsm.ron"), text(n))).collect()
    };
    fn borrowed(all: &[(String, String)]) -> Vec<(&str, &str)> {
        all.iter().map(|(path, text)| (path.as_str(), text.as_str())).collect()
    }

    // This would be 20 to the power of 7 states.
    assert!(refusal(&borrowed(&chain(20, 7))).starts_with("has more than 255 states"));
    assert!(load(&borrowed(&chain(127, 1))).is_ok());
    assert!(refusal(&borrowed(&chain(128, 1))).starts_with("has more than 255 states"));
    assert!(load(&borrowed(&chain(1, 7))).is_ok());
    assert!(refusal(&borrowed(&chain(1, 8))).starts_with("is more than 8 levels deep"));

    let rules = format!("(states: [(name: A, rules: [{}])])", "(every: 1, do: note),".repeat(500));
    let padded = leaf.to_owned() + &" ".repeat(MAX_BYTES / 8);
    for (part, words) in [(rules, "has more than 4096 rules"), (padded, "is larger than 1 MiB")] {
        assert!(
            refusal(&[("0.fsm.ron", &fan(9, "p.fsm.ron")), ("p.fsm.ron", &part)])
                .starts_with(words)
        );
    }
}

#[test]
fn an_endless_series_of_files_is_not_read_to_its_end() {
    let chart = including("deeper/a.fsm.ron");
    let mut files = Files::new("a.fsm.ron", chart.as_bytes());
    while files.wanted().is_some() {
        files.add(Ok::<_, &str>(&chart));
    }
    assert_eq!(files.iter().count(), 256);
    assert!(files.check().unwrap_err().to_string().contains("has more than 255 states"));
}

#[test]
fn files_on_disk_stay_inside_the_asset_folder() {
    let folder = tempfile::tempdir().unwrap();
    let (assets, chart) = (folder.path(), folder.path().join("ai/a.fsm.ron"));
    fs::create_dir(assets.join("ai")).unwrap();
    fs::write(&chart, including("../p.fsm.ron")).unwrap();
    fs::write(assets.join("p.fsm.ron"), PATROL).unwrap();

    let loaded = registry().load_files(&Files::open(&chart, assets).unwrap()).unwrap();
    assert_eq!(leaves(&loaded, 0), ["A/Out"]);
    let errors = Files::open(&chart, assets.join("ai")).unwrap().check().unwrap_err();
    assert!(errors.to_string().contains("leaves the asset folder"), "{errors}");
    assert!(Files::open(assets.join("p.fsm.ron"), assets.join("ai")).is_err());
}

#[test]
fn a_path_has_one_spelling() {
    for path in ["ai//g.fsm.ron", "./ai/./g.fsm.ron", r"ai\g.fsm.ron", "ai/old/../g.fsm.ron"] {
        assert_eq!(normalize_path(path), "ai/g.fsm.ron");
    }
    for path in ["../../g.fsm.ron", "/game/g.fsm.ron", "//host/g.fsm.ron", "mods://G.FSM.RON"] {
        assert_eq!(normalize_path(path), path);
    }
}

#[test]
fn a_slip_is_offered_the_name_that_its_own_file_would_write() {
    let chart = r#"(states: [(name: A, include: "p.fsm.ron", rules: [(on: Job, to: Back)])])"#;
    let errors =
        load(&[("a.fsm.ron", chart), ("p.fsm.ron", &PATROL.replace("to: Back", "to: Bakc"))])
            .unwrap_err();
    let hints: Vec<_> = errors.lines().map(|line| line.rsplit("; ").next().unwrap()).collect();
    assert_eq!(hints, ["did you mean `A/Back`?", "did you mean `Back`?"]);
}

#[test]
fn a_chart_on_the_web_includes_only_from_its_own_host() {
    let files = |path| Files::new("https://a.test/ai/a.fsm.ron", including(path).as_bytes());
    assert_eq!(files("../p.fsm.ron").wanted(), Some("https://a.test/p.fsm.ron"));
    assert_eq!(files("../../b.test/p.fsm.ron").wanted(), None);
}
