//! Unsaved work outlasts Studio, and is saved whole or not at all.

use std::{fs, path::Path};

use serde_json::{Value, json};

use super::{DOOR, Fixture, editor, save, typing, undo};
use crate::files::backups::Backup;

const WOLF: &str =
    r#"(states: [(name: "Day", include: "door.fsm.ron", rules: [(on: "Howl", to: "Day/Open")])])"#;

fn rename_open() -> Value {
    json!([{ "do": "rename", "path": ["states", 2], "name": "Wide" }])
}

#[test]
fn edits_their_history_and_a_half_typed_field_outlast_a_restart() {
    let mut fixture = Fixture::new(DOOR);
    fixture.set_timeout(900);
    let field = json!({ "path": ["states", 0], "label": "enter", "text": "cre" });
    fixture.act(json!({ "do": "keepField", "field": field }));
    fixture.save_elsewhere(&DOOR.replace("night", "noon"));

    let mut fixture = fixture.restart();
    let unopened = json!(fixture.editor.handle(&mut fixture.tab, None));
    assert_eq!(unopened["workspace"]["unsaved"], json!(["charts/door.fsm.ron"]));
    let view = fixture.view();
    assert_eq!(view["text"], DOOR.replace("night", "noon").replace("500", "900"));
    assert_eq!(view["field"][0], field);
    assert_eq!(fixture.act(undo())["text"], fixture.on_disk());
}

#[test]
fn version_1_of_a_draft_is_what_is_read_and_written() {
    let golden = include_str!("../draft-v1.json").replace("\r\n", "\n");
    let draft = Backup::from_json(&golden).unwrap().into_draft();
    assert_eq!(draft.text, "(states: [(name: \"Shut\")])\n");
    let again = Backup::new(Path::new("/game/assets/door.fsm.ron"), &draft);
    assert_eq!(serde_json::to_string_pretty(&again).unwrap(), golden.trim_end());
    let newer = Backup::from_json(&golden.replace("\"version\": 1", "\"version\": 2"));
    assert!(newer.err().unwrap().to_string().contains("newer Studio"));
}

#[test]
fn a_second_studio_does_not_write_over_the_draft_of_the_first() {
    let mut fixture = Fixture::new(DOOR);
    fixture.set_timeout(900);
    let first = std::mem::replace(&mut fixture.editor, editor(&fixture.folder, &fixture.hub));
    let other = typing(DOOR, &DOOR.replace("night", "noon"));
    let refusal = fixture.ask(other.clone())["failure"]["text"].take();
    assert!(refusal.as_str().unwrap().contains("another Studio"));

    drop(first);
    assert_eq!(fixture.ask(other.clone())["failure"]["isStale"], true);
    assert_eq!(fixture.act(other)["text"], DOOR.replace("night", "noon").replace("500", "900"));
}

#[test]
fn a_draft_that_cannot_be_stored_is_said_to_be_at_risk() {
    let mut fixture = Fixture::new(DOOR);
    fs::write(fixture.folder.path().join("drafts"), "").unwrap();
    fixture.set_timeout(900);
    assert!(fixture.ask(Value::Null)["workspace"]["backupProblem"].is_string());
}

#[test]
fn a_draft_that_cannot_be_read_is_named_and_left_alone() {
    let mut fixture = Fixture::new(DOOR);
    fixture.set_timeout(900);
    let stored = fs::read_dir(fixture.folder.path().join("drafts")).unwrap();
    let stored = stored.map(|it| it.unwrap().path().with_extension("json")).next().unwrap();
    fs::write(&stored, "{").unwrap();

    let mut fixture = fixture.restart();
    fixture.set_timeout(700);
    let problem = fixture.ask(Value::Null)["workspace"]["backupProblem"].take();
    assert!(problem.as_str().unwrap().starts_with(&*stored.to_string_lossy()));
    assert_eq!(fs::read_to_string(stored).unwrap(), "{");
}

#[test]
fn a_save_of_several_files_writes_all_or_none() {
    let mut fixture = Fixture::new(DOOR);
    let wolf = fixture.path("wolf.fsm.ron");
    fs::write(&wolf, WOLF).unwrap();
    fixture.edit("charts/door.fsm.ron", rename_open());
    let writable = fs::metadata(&wolf).unwrap().permissions();
    let mut read_only = writable.clone();
    read_only.set_readonly(true);
    fs::set_permissions(&wolf, read_only).unwrap();

    let refusal = fixture.ask(save())["failure"]["text"].take();
    assert!(refusal.as_str().unwrap().starts_with("charts/wolf.fsm.ron: it is read-only"));
    assert_eq!([fixture.on_disk(), fs::read_to_string(&wolf).unwrap()], [DOOR, WOLF]);
    assert_eq!(fs::read_dir(fixture.path("")).unwrap().count(), 2);

    fs::set_permissions(&wolf, writable).unwrap();
    fixture.act(save());
    let renamed = [DOOR, WOLF].map(|text| text.replace("Open", "Wide"));
    assert_eq!([fixture.on_disk(), fs::read_to_string(&wolf).unwrap()], renamed);
}

#[test]
fn positions_follow_a_rename_in_every_chart_and_are_undone_with_it() {
    let mut fixture = Fixture::new(DOOR);
    fs::write(fixture.path("wolf.fsm.ron"), WOLF).unwrap();
    let positions = |name: &str| {
        let route = json!({ "points": [[0, 0], [9, 9]], "label": null });
        json!({
            "boxes": { "Day": [0, 0, 9, 9], name: [1, 2, 3, 4], format!(" choice 1 of {name}"): [5, 6, 7, 8] },
            "arrows": { format!("Day -> {name}"): route },
        })
    };
    let place = json!({ "do": "place", "positions": positions("Day/Open"), "continues": false });
    fixture.act_on("charts/wolf.fsm.ron", place);
    fixture.edit("charts/door.fsm.ron", rename_open());
    fixture.act(save());
    let file = fixture.path(".wolf.fsm.ron.positions.json");
    let stored: Value = serde_json::from_str(&fs::read_to_string(&file).unwrap()).unwrap();
    let expected = positions("Day/Wide");
    assert_eq!([&stored["boxes"], &stored["arrows"]], [&expected["boxes"], &expected["arrows"]]);

    let mut undo_in_wolf =
        || fixture.ask_of("charts/wolf.fsm.ron", undo())["workspace"]["view"].take();
    assert_eq!(undo_in_wolf()["positions"], positions("Day/Open"));
    assert_eq!(undo_in_wolf()["positions"], Value::Null);
    fixture.act(save());
    assert!(!file.exists() && fixture.on_disk() == DOOR);
}
