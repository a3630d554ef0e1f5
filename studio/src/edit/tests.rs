mod model;
mod random;
mod writer;

use serde_json::{Value, json};

use super::{Refusal, Texts};

fn texts(files: &[(&str, &str)]) -> Texts {
    Texts(files.iter().map(|&(name, text)| (name.into(), text.into())).collect())
}

fn try_edit(texts: &mut Texts, file: &str, edit: Value) -> Result<(), Refusal> {
    texts.edit(file, &serde_json::from_value(edit).unwrap()).map(drop)
}

fn edited(file: &str, text: &str, edits: impl IntoIterator<Item = Value>) -> String {
    let mut texts = texts(&[(file, text)]);
    edits.into_iter().for_each(|edit| try_edit(&mut texts, file, edit).unwrap());
    texts.0[file].clone()
}

const GUARD: &str = r#"// A guard.
(
    states: [
        // Where it begins.
        (name: "Walk", rules: [
            (after: 2_000, to: Rest), // tired
            (when: "sees && !in(rest)", to: "Chase"),
        ]),
        (name: "Rest"), // on a bench
        (name: "Chase"),
    ],
)
"#;

#[test]
fn an_edit_changes_only_what_it_must() {
    let set =
        |path, key: &str, value| json!({ "do": "set", "path": path, "key": key, "value": value });
    let (walk, rule) = (json!(["states", 0]), json!(["states", 0, "rules", 0]));
    for (edit, old, new) in [
        (set(&rule, "after", json!(2000)), "2_000", "2_000"),
        (set(&rule, "after", json!("1.5 s")), "2_000", "\"1.5 s\""),
        (set(&rule, "to", json!("Chase")), "to: Rest", "to: Chase"),
        (set(&rule, "when", json!("say(\"x\")")), "to: Rest", r#"when: "say(\"x\")", to: Rest"#),
        (set(&rule, "after", json!(null)), "after: 2_000, ", ""),
        (set(&walk, "enter", json!(["a", "b"])), "\"Walk\", ", "\"Walk\", enter: [\"a\", \"b\"], "),
        (set(&json!([]), "stack", json!(2)), "    states", "    stack: 2,\n    states"),
        (json!({ "do": "remove", "path": rule }), "(after: 2_000, to: Rest), ", ""),
        (
            json!({ "do": "addState", "parent": [], "name": " Flee " }),
            "    ],\n)",
            "        (name: \"Flee\"),\n    ],\n)",
        ),
        (
            json!({ "do": "append", "path": ["states", 2], "key": "rules", "value": { "to": "Walk", "on": "Lost" } }),
            "(name: \"Chase\")",
            "(name: \"Chase\", rules: [\n            (on: \"Lost\", to: \"Walk\"),\n        ])",
        ),
    ] {
        assert_eq!(edited("a.fsm.ron", GUARD, [edit]), GUARD.replace(old, new));
    }
}

#[test]
fn what_moves_takes_its_comments_and_a_parent_gets_its_initial() {
    let edits = [
        json!({ "do": "reorder", "path": ["states", 0, "rules", 0], "index": 1 }),
        json!({ "do": "moveState", "path": ["states", 0], "parent": ["states", 2] }),
        json!({ "do": "moveState", "path": ["states", 0], "parent": ["states", 1] }),
    ];
    let expected = r#"// A guard.
(
    initial: "Walk",
    states: [
        (name: "Chase", initial: "Walk", states: [
            // Where it begins.
            (name: "Walk", rules: [
                (when: "sees && !in(rest)", to: "Chase"),
                (after: 2_000, to: Rest), // tired
            ]),
            (name: "Rest"), // on a bench
        ]),
    ],
)
"#;
    assert_eq!(edited("a.fsm.ron", GUARD, edits), expected);
}

#[test]
fn json_gets_json_in_its_own_indentation() {
    let text = "{\n\t\"states\": [\n\t\t{ \"name\": \"A\" }\n\t]\n}";
    let edits = [
        json!({ "do": "addState", "parent": [], "name": "B" }),
        json!({ "do": "addState", "parent": ["states", 1], "name": "C" }),
    ];
    let added = ",\n\t\t{ \"name\": \"B\", \"initial\": \"C\", \"states\": [\n\t\t\t{ \"name\": \"C\" }\n\t\t] }\n\t]";
    assert_eq!(edited("a.fsm.json", text, edits), text.replace("\n\t]", added));
}

fn rename(path: Value, name: &str) -> Value {
    json!({ "do": "rename", "path": path, "name": name })
}

#[test]
fn a_rename_follows_references_however_they_are_spelt() {
    let renamed = |name| edited("a.fsm.ron", GUARD, [rename(json!(["states", 1]), name)]);
    assert_eq!(renamed("Nap"), GUARD.replace("Rest", "Nap").replace("rest", "Nap"));
    let quoted = GUARD.replace("\"Rest\"", "Rest").replace("Rest", "\"Nap (it's ok)\"");
    assert_eq!(renamed("Nap (it's ok)"), quoted.replace("rest", r"'Nap (it\\'s ok)'"));
}

const WOLF: &str = r#"(states: [
    (name: "Day", include: "walk.fsm.json", initial: "Back", rules: [(when: "in(Night/Back)", to: "Day/Out")]),
    (name: "Night", include: "walk.fsm.json"),
    (name: "Home"),
])"#;
const WALK: &str = r#"{ "states": [
    { "name": "Out", "rules": [{ "after": 1, "to": "Back" }] },
    { "name": "Back", "rules": [{ "after": 1, "to": "Home" }] }
] }"#;

#[test]
fn a_rename_reaches_into_parts_and_the_charts_that_include_them() {
    for (file, index, old) in
        [("walk.fsm.json", 1, "Back"), ("wolf.fsm.ron", 2, "Home"), ("wolf.fsm.ron", 0, "Day")]
    {
        let mut all = texts(&[("wolf.fsm.ron", WOLF), ("walk.fsm.json", WALK)]);
        try_edit(&mut all, file, rename(json!(["states", index]), "New")).unwrap();
        let [wolf, walk] = [WOLF, WALK].map(|text| text.replace(old, "New"));
        assert_eq!(all, texts(&[("wolf.fsm.ron", &wolf), ("walk.fsm.json", &walk)]));
        all.files("wolf.fsm.ron").check().unwrap();
    }
}

#[test]
fn an_edit_that_would_do_harm_is_refused_and_changes_nothing() {
    let files = [("wolf.fsm.ron", WOLF), ("bear.fsm.ron", WOLF), ("walk.fsm.json", WALK)];
    let state = |index: usize| json!(["states", index]);
    for (file, edit, refusal) in [
        // The bear's patrol would lose its way home.
        ("wolf.fsm.ron", rename(state(2), "Den"), Refusal::ChangesMeaning("bear.fsm.ron".into())),
        // The part's own state would hide the chart's.
        ("walk.fsm.json", rename(state(0), "Home"), Refusal::ChangesMeaning("bear.fsm.ron".into())),
        ("wolf.fsm.ron", rename(state(2), "Day"), Refusal::NameTaken("Day".into())),
        ("wolf.fsm.ron", rename(state(2), " "), Refusal::EmptyName),
        ("wolf.fsm.ron", rename(state(9), "X"), Refusal::Gone),
        ("wolf.fsm.ron", json!({ "do": "remove", "path": [] }), Refusal::Gone),
        (
            "wolf.fsm.ron",
            json!({ "do": "moveState", "path": state(2), "parent": state(2) }),
            Refusal::IntoItself,
        ),
        (
            "wolf.fsm.ron",
            json!({ "do": "addState", "parent": state(0), "name": "X" }),
            Refusal::HasNoChildren("include"),
        ),
        (
            "wolf.fsm.ron",
            json!({ "do": "set", "path": [], "key": "a b", "value": 1 }),
            Refusal::WouldBreak,
        ),
    ] {
        let mut all = texts(&files);
        assert_eq!(try_edit(&mut all, file, edit), Err(refusal));
        assert_eq!(all, texts(&files));
    }
}

#[test]
fn deleting_a_state_takes_the_branches_and_choices_that_lead_only_to_it() {
    let text = r#"(initial: B, any: [(on: X, push: B)], states: [
    (name: A, rules: [(random: [(weight: 1, to: B)]), (choose: [(when: g, to: B), (to: A)])]),
    (name: B),
])"#;
    let expected = "(states: [\n    (name: A, rules: [(choose: [(to: A)])]),\n])";
    let delete = json!({ "do": "deleteState", "path": ["states", 1] });
    assert_eq!(edited("a.fsm.ron", text, [delete]), expected);
}
