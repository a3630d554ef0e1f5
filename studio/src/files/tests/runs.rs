//! The checker's findings: their marks on the picture, and their runs in the simulator.

use detent_chart::Manifest;
use detent_trace::{TraceReader, studio::Order};
use serde_json::{Value, json};

use super::Fixture;

/// Only one long draw, one rare branch, and a guard that changes its mind within a call lead to `Lost`.
const MAZE: &str = r#"(stack: 1, claims: [(never: "in(Bad)")], states: [
    (name: "Home", rules: [(after: 5, to: "Home", reenter: true)]),
    (name: "Gate", requested: true, rules: [(on: "knock", when: "awake", do: "awake", to: "Hall")]),
    (name: "Hall", rules: [(always: true, when: "!awake", to: "Wait"), (after: 1, to: "Home")]),
    (name: "Wait", rules: [(after: "1..3 h", to: "Home"), (on: "Roll", during: "10799998.. ms", random: [
        (weight: 1000000, to: "Home"), (weight: "luck", to: "Home"), (weight: 1, to: "Slow"),
    ])]),
    (name: "Slow", rules: [(after: "luck", to: "Lost")]),
    (name: "Lost", tags: ["Bad"], rules: [(on: "Roll", to: "Home")]),
])"#;

impl Fixture {
    fn control(&mut self, control: Value) -> Value {
        let mut response = self.ask(json!({ "do": "simulate", "control": control }));
        assert_eq!(response["failure"], Value::Null);
        response["simulation"].take()
    }

    /// Starts the run of the first problem.
    fn show(&mut self) -> Value {
        let finding = self.view()["problems"][0]["message"].take();
        self.control(json!({ "do": "show", "finding": finding }))
    }

    fn play(&mut self, to: &str) -> Value {
        self.control(json!({ "do": "play", "to": to }))["playback"].take()
    }

    /// The state that each transition in the simulation's trace has led to.
    fn targets(&self) -> Vec<String> {
        let (recording, mut reader) = (self.hub.lock().all[0].recording(), TraceReader::new());
        let lines = reader.read(&recording).into_iter().chain(reader.finish());
        let target = |line: String| Some(line.split_once(" -> ")?.1.split_once(':')?.0.into());
        lines.filter_map(|line| target(line.to_string())).collect()
    }
}

#[test]
fn a_played_run_ends_where_the_claim_is_broken() {
    let mut fixture = Fixture::new(MAZE);
    assert_eq!(fixture.view()["problems"][0]["states"], json!([5]));
    assert_eq!(fixture.show()["playback"]["played"], 1);
    let playback = fixture.play("last");
    assert_eq!(playback["played"], playback["lines"].as_array().unwrap().len());
    assert_eq!(fixture.targets(), ["Hall", "Wait", "Slow", "Lost"]);

    fixture.play("first");
    assert_eq!(fixture.play("next")["played"], 2);
    assert_eq!(fixture.targets().last().unwrap(), "Wait");
    fixture.play("last");
    assert_eq!(fixture.targets().last().unwrap(), "Lost");
}

#[test]
fn a_run_is_played_with_the_names_of_the_manifest_that_it_was_found_with() {
    let mut fixture = Fixture::new(MAZE);
    let manifest = json!({
        "version": 1, "machine": "Maze", "states": [], "events": ["Other", "Roll", "Knock"],
        "callbacks": { "awake": [] }, "guards": { "awake": [] }, "delays": { "Luck": [] },
    });
    fixture.editor.learn(Manifest::from_json(&manifest.to_string()).unwrap());
    assert_eq!(fixture.show()["numbers"], json!({ "Luck": 1000 }));
    fixture.play("last");
    assert_eq!(fixture.targets(), ["Hall", "Wait", "Slow", "Lost"]);
}

#[test]
fn a_run_waits_to_be_started_again_once_the_machine_has_left_it_and_ends_with_an_edit() {
    let mut fixture = Fixture::new(MAZE);
    fixture.show();
    fixture.hub.lock().all[0].order(Order::Request { table: 0, entity: 0, state: "Home".into() });
    let playback = fixture.play("next");
    assert_eq!((&playback["played"], &playback["hasStrayed"]), (&json!(1), &json!(true)));
    assert_eq!(fixture.play("first")["hasStrayed"], false);

    let edit = json!({ "do": "set", "path": ["states", 0], "key": "tags", "value": ["Safe"] });
    fixture.edit("charts/door.fsm.ron", json!([edit]));
    assert_eq!(fixture.play("next"), Value::Null);
    let gone = json!({ "do": "simulate", "control": { "do": "show", "finding": "mended" } });
    assert_eq!(fixture.ask(gone)["failure"]["isStale"], true);
}

#[test]
fn rules_that_trade_places_and_a_chain_that_does_not_end_are_played() {
    for (trigger, least) in [("", 4), ("always: true, ", 100)] {
        let mut fixture = Fixture::new(&format!(
            "(states: [(name: A, rules: [({trigger}when: hot, to: B)]), (name: B, rules: [({trigger}when: hot, to: A)])])"
        ));
        fixture.show();
        fixture.play("last");
        assert!(fixture.targets().len() >= least, "{:?}", fixture.targets());
    }
}

#[test]
fn a_finding_in_a_part_that_is_used_twice_is_marked_in_each_use() {
    let mut fixture = Fixture::new(
        r#"(states: [
            (name: A, include: "part.fsm.ron", rules: [(on: Go, to: B)]),
            (name: B, include: "part.fsm.ron", rules: [(on: Go, to: A)]),
        ])"#,
    );
    let part = "(states: [(name: In, rules: [(on: Hit, do: wince), (on: Hit, do: cry)])])";
    std::fs::write(fixture.path("part.fsm.ron"), part).unwrap();
    let view = fixture.view();
    let owner =
        |it: &Value| &view["picture"]["rules"][it["rule"].as_u64().unwrap() as usize]["state"];
    let owners: Vec<_> = view["problems"].as_array().unwrap().iter().map(owner).collect();
    assert_eq!(json!(owners), json!([1, 3]));
}
