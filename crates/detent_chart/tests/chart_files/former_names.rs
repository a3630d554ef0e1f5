//! `was`, by which the saves of an earlier chart load.

use detent_chart::{RustTable, check};
use detent_core::prelude::*;

use crate::{
    assert_lines, errors,
    knight::{Body, PARTS, files, load},
};

const GOLDEN: &str = include_str!("../../../../tests/golden/chart-v3-was.fsm.ron");

#[test]
fn states_events_and_included_states_follow_their_former_names() {
    let old = r#"(events: ["Hired", "Hop"], states: [
        (name: "Chase", hold: ["Hired", "Hop"], rules: [(after: "2 s", to: "Round")]),
        (name: "Whistle"),
        (name: "Round", include: "chart-v2-patrol.fsm.ron"),
    ])"#;
    let [mut old, mut new] =
        [old, GOLDEN].map(|text| Machine::new(load("a.fsm.ron", text)).with_memory());
    let body = &mut Body::default();
    old.start(body).unwrap();
    assert_eq!(["Hired", "Hop"].map(|event| old.send_named(body, event)), [Ok(true), Ok(true)]);
    old.update(body, 1500);
    new.load(&old.save()).unwrap();
    assert_eq!(Vec::from_iter(new.active()), [("Hunt", 1500)]);
    assert_eq!(Vec::from_iter(new.held_events()), ["Paid", "Jump"]);

    [500, 50].into_iter().for_each(|ms| old.update(body, ms));
    new.load(&old.save()).unwrap();
    assert_eq!(Vec::from_iter(new.active()), [("Patrol", 50), ("Patrol/Out", 50)]);
}

#[test]
fn a_former_name_that_is_in_use_or_one_too_many_is_an_error_at_its_place() {
    let text = "(states: [(name: A, was: B), (name: B)])";
    assert_lines(&errors("a.fsm.ron", text), "error", &[("1:26", "`B`")]);
    let text = "(events: [(was: Old)], states: [(name: A)])";
    assert_lines(&errors("a.fsm.ron", text), "error", &[("1:11", "no `name`")]);

    let names: String = (0..5000).map(|number| format!("\nold{number},")).collect();
    let errors = check("a.fsm.ron", format!("(states: [(name: A, was: [{names}])])").as_bytes());
    assert!(
        errors.unwrap_err().to_string().contains(":1026:1: error: a chart has 1024 former names")
    );
}

#[test]
fn they_go_into_the_rust_of_a_chart() {
    let files = files("a.fsm.ron", GOLDEN, &PARTS);
    let source = RustTable::default().source(&files, &files.check().unwrap()).unwrap();
    for line in [r#"event Paid was "Hired";"#, r#"was "Chase";"#, r#"was "Round_Out";"#] {
        assert!(source.lines().any(|it| it.trim() == line), "no {line} in {source}");
    }
}
