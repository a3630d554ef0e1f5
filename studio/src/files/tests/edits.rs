//! An edit says what else it has done, and errors are not saved unasked.

use std::fs;

use serde_json::{Value, json};

use super::{DOOR, Fixture, save, typing};

const FILE: &str = "charts/door.fsm.ron";

fn notes(text: &str, edits: Value) -> Value {
    Fixture::new(text).edit(FILE, edits)["notes"].take()
}

#[test]
fn deleting_a_state_names_the_rules_that_go_with_it() {
    let guard = include_str!("../../../../assets/stealth_guard.fsm.ron");
    let expected = json!([
        "Removed `when lost_thief → Search` from Alert.",
        "Alert has no rule left that leads out of it.",
        "Removed `when at_lead → Search` from Check.",
        "Removed `after 2500 ms → Search` from Stunned.",
        "Stunned has no rule left that leads out of it.",
    ]);
    let delete = |path: Value| json!([{ "do": "deleteState", "path": path }]);
    assert_eq!(notes(guard, delete(json!(["states", 1, "states", 2]))), expected);
    let first = notes(DOOR, delete(json!(["states", 0])));
    assert_eq!(first[2], "The chart now starts in Ajar.");
    assert_eq!(notes(DOOR, delete(json!(["states", 1]))), json!([]));
}

#[test]
fn keys_and_comments_that_make_way_are_named() {
    let text = r#"(states: [(name: "A", history: "deep", initial: (choose: [
        (when: "g", to: "B"), // Mostly.
        (to: "C"),
    ]), states: [(name: "B"), (name: "C")])])"#;
    let parallel =
        json!([{ "do": "set", "path": ["states", 0], "key": "parallel", "value": true }]);
    let expected = json!([
        r#"Removed `initial: (choose: [ (when: "g", to: "B"), // Mostly. (to: "C"), ])` from A."#,
        r#"Removed `history: "deep"` from A."#,
        "Removed the comment `// Mostly.`.",
    ]);
    assert_eq!(notes(text, parallel), expected);

    let draw = json!([
        { "do": "renameKey", "path": ["states", 0, "initial"], "key": "choose", "to": "random" },
        { "do": "set", "path": ["states", 0, "initial", "random", 0], "key": "when", "value": null },
    ]);
    let response = Fixture::new(text).edit(FILE, draw);
    assert_eq!(response["notes"], json!([r#"Removed `when: "g"`."#]));
    let drawn = text.replace("choose", "random").replace(r#"when: "g", "#, "");
    assert_eq!(response["workspace"]["view"]["text"], drawn);
}

#[test]
fn moving_the_first_state_down_leaves_the_start_where_it_was() {
    let reorder = json!([{ "do": "reorder", "path": ["states", 0], "index": 1 }]);
    let response = Fixture::new(DOOR).edit(FILE, reorder);
    assert_eq!(response["workspace"]["view"]["chart"]["initial"], "Shut");
    assert_eq!(response["notes"], json!([]));
}

#[test]
fn an_edit_that_breaks_an_includer_says_so_and_is_saved_only_on_purpose() {
    let mut fixture = Fixture::new(DOOR);
    let wolf = r#"(states: [(name: "Day", include: "door.fsm.ron", rules: [(on: "Howl", to: "Day/Ajar")])])"#;
    fs::write(fixture.path("wolf.fsm.ron"), wolf).unwrap();
    let response = fixture.edit(FILE, json!([{ "do": "deleteState", "path": ["states", 1] }]));
    let note = response["notes"][0].as_str().unwrap();
    assert!(note.starts_with("charts/wolf.fsm.ron includes this, and no longer loads"), "{note}");
    let problem = &response["workspace"]["view"]["problems"][0];
    assert_eq!(
        json!([problem["includer"], problem["isError"]]),
        json!(["charts/wolf.fsm.ron", true])
    );

    assert_eq!(fixture.ask(save())["failure"]["isForErrors"], true);
    assert_eq!(fixture.on_disk(), DOOR);
    fixture.act(json!({ "do": "save", "despiteErrors": true }));
    assert!(!fixture.on_disk().contains("Ajar"));
}

#[test]
fn an_error_has_its_key_and_is_the_reason_that_a_chart_is_not_simulated() {
    let mut fixture = Fixture::new(DOOR);
    let view = fixture.act(typing(DOOR, &DOOR.replace("500", "\"5 parsecs\"")));
    assert_eq!(view["problems"][0]["path"], json!(["states", 2, "rules", 0, "after"]));
    let refusal = fixture.ask(json!({ "do": "simulate", "control": { "do": "start" } }));
    let (text, message) = (&refusal["failure"]["text"], &view["problems"][0]["message"]);
    assert!(text.as_str().unwrap().ends_with(&format!("line 7: {}", message.as_str().unwrap())));
}

#[test]
fn claims_follow_a_rename_and_one_that_fails_is_a_problem_with_its_run() {
    let claims = r#"(claims: [
        (leaves: "Open", within: 500), (can_reach: "Open"), (never: "in(Open) && in(Shut)"),
    ], assume: ["!awake || !in(Open)"], states"#;
    let text = DOOR.replace("(states", claims).replace(", requested: true", ", final: true");
    let mut fixture = Fixture::new(&text);
    let rename = json!([{ "do": "rename", "path": ["states", 2], "name": "Wide" }]);
    let view = fixture.edit(FILE, rename)["workspace"]["view"].take();
    assert_eq!(view["text"], text.replace("Open", "Wide"));
    assert_eq!(view["problems"][0]["isError"], false);

    fixture.set_timeout(900);
    let problem = fixture.view()["problems"][0].take();
    assert_eq!(json!([problem["isError"], problem["path"][0]]), json!([true, "claims"]));
    assert!(problem["run"].as_str().unwrap().contains("`Knock` comes"));
}
