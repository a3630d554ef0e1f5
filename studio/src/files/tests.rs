use std::{fs, path::PathBuf};

use detent_chart::Manifest;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Editor, Folders};
use crate::hub::Hub;

const FILE: &str = "door.fsm.ron";
const DOOR: &str = r#"(states: [
    // Locked at night.
    (name: "Shut", rules: [(on: "Knock", when: "awake", to: "Open")]),

    (name: "Ajar", requested: true),

    (name: "Open", rules: [(after: 500, to: "Shut")]),
])
"#;

/// An editor that was given the folder `charts`, beside which lies `outside`.
struct Desk {
    editor: Editor,
    hub: Hub,
    folder: TempDir,
}

impl Desk {
    fn new(text: &str) -> Self {
        let (folder, hub) = (TempDir::new().unwrap(), Hub::default());
        for name in ["charts", "outside"] {
            fs::create_dir_all(folder.path().join("assets").join(name)).unwrap();
            fs::write(folder.path().join("assets").join(name).join(FILE), text).unwrap();
        }
        let folders = Folders::new(&[folder.path().join("assets/charts")]).unwrap();
        Self { editor: Editor::new(folders, hub.clone()), hub, folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("assets/charts").join(name)
    }

    fn ask_of(&mut self, file: &str, action: Value) -> Value {
        let request = serde_json::from_value(json!({ "file": file, "action": action })).unwrap();
        json!(self.editor.handle(request))
    }

    fn ask(&mut self, action: Value) -> Value {
        self.ask_of("charts/door.fsm.ron", action)
    }

    #[track_caller]
    fn act(&mut self, action: Value) -> Value {
        let mut response = self.ask(action);
        assert_eq!(response["failure"], Value::Null);
        response["workspace"]["view"].take()
    }

    fn view(&mut self) -> Value {
        self.act(Value::Null)
    }

    fn set_timeout(&mut self, ms: u32) {
        let edit =
            json!({ "do": "set", "path": ["states", 2, "rules", 0], "key": "after", "value": ms });
        let version = self.view()["version"].take();
        self.act(json!({ "do": "edit", "version": version, "edits": [edit] }));
    }

    fn on_disk(&self) -> String {
        fs::read_to_string(self.path(FILE)).unwrap()
    }

    fn save_elsewhere(&self, text: &str) {
        fs::write(self.path(FILE), text).unwrap();
    }
}

fn save() -> Value {
    json!({ "do": "save" })
}

#[test]
fn viewing_changes_nothing_and_edits_reach_the_disk_when_saved() {
    let mut desk = Desk::new(DOOR);
    let modified = |desk: &Desk| fs::metadata(desk.path(FILE)).unwrap().modified().unwrap();
    let before = modified(&desk);
    assert_eq!(desk.act(save())["text"], DOOR);
    desk.set_timeout(900);
    assert_eq!((modified(&desk), desk.on_disk()), (before, DOOR.into()));
    desk.act(save());
    assert_eq!(desk.on_disk(), DOOR.replace("500", "900"));
    assert_eq!(fs::read_dir(desk.path("")).unwrap().count(), 1);
}

#[test]
fn a_change_from_elsewhere_is_shown_and_merged_with_unsaved_edits() {
    let mut desk = Desk::new(DOOR);
    let version = desk.view()["version"].take();
    desk.save_elsewhere(&DOOR.replace("night", "dusk"));
    let late = desk.ask(json!({ "do": "edit", "version": version, "edits": [] }));
    assert!(late["failure"].as_str().unwrap().contains("changed just then"));
    assert_eq!(desk.view()["text"], DOOR.replace("night", "dusk"));

    desk.set_timeout(900);
    desk.save_elsewhere(&DOOR.replace("night", "noon"));
    desk.act(save());
    assert_eq!(desk.on_disk(), DOOR.replace("night", "noon").replace("500", "900"));
}

#[test]
fn changes_that_clash_are_both_kept_until_the_user_chooses() {
    let [mine, theirs] = ["900", "100"].map(|ms| DOOR.replace("500", ms));
    for (keeps_mine, kept, other) in [(true, &mine, &theirs), (false, &theirs, &mine)] {
        let mut desk = Desk::new(DOOR);
        desk.set_timeout(900);
        desk.save_elsewhere(&theirs);
        assert!(desk.ask(save())["failure"].as_str().unwrap().contains("also changed on disk"));
        let view = desk.view();
        assert_eq!(
            [&view["text"], &view["disk"]["text"], &json!(desk.on_disk())],
            [&*mine, &theirs, &theirs]
        );

        desk.act(json!({ "do": "resolve", "keepsMine": keeps_mine }));
        desk.act(save());
        assert_eq!(desk.on_disk(), *kept);
        assert_eq!(desk.act(json!({ "do": "step", "direction": "undo" }))["text"], **other);
    }
}

fn typing(before: &str, after: &str) -> Value {
    json!({ "do": "type", "before": before, "after": after, "continues": false })
}

#[test]
fn typing_into_a_text_that_has_just_changed_loses_neither_change() {
    let mut desk = Desk::new(DOOR);
    desk.view();
    let theirs = DOOR.replace("night", "noon");
    desk.save_elsewhere(&theirs);
    assert_eq!(
        desk.act(typing(DOOR, &DOOR.replace("500", "5")))["text"],
        theirs.replace("500", "5")
    );
    let view = desk.act(typing(DOOR, &DOOR.replace("night", "dawn")));
    assert_eq!([&view["text"], &view["disk"]["text"]], [&DOOR.replace("night", "dawn"), &theirs]);
}

#[test]
fn the_page_has_plain_lines_and_the_file_keeps_its_own() {
    let text = DOOR.replace("night", "🌙 é");
    for line_end in ["\r\n", "\r"] {
        let stored = |text: &str| format!("\u{feff}{}", text.replace('\n', line_end));
        let mut desk = Desk::new(&stored(&text));
        let typed = text.replace("    (name: \"Ajar", "    // New.\n    (name: \"Ajar");
        let view = desk.act(typing(&text, &typed));
        assert_eq!(view["text"], typed);
        let [from, to] =
            [0, 1].map(|end| view["picture"]["states"][1]["span"][end].as_u64().unwrap() as usize);
        let units: Vec<_> = typed.encode_utf16().collect();
        assert_eq!(
            String::from_utf16_lossy(&units[from..to]),
            r#"(name: "Ajar", requested: true)"#
        );
        desk.set_timeout(900);
        desk.act(save());
        assert_eq!(desk.on_disk(), stored(&typed.replace("500", "900")));
    }
}

#[test]
fn a_file_that_is_deleted_or_unreadable_is_not_lost_or_overwritten() {
    let mut desk = Desk::new(DOOR);
    desk.set_timeout(900);
    fs::write(desk.path(FILE), b"\xff\xfe(").unwrap();
    assert!(desk.ask(save())["failure"].as_str().unwrap().contains("not UTF-8"));
    fs::remove_file(desk.path(FILE)).unwrap();
    assert_eq!(desk.view()["disk"]["is"], "deleted");
    desk.act(save());
    assert_eq!(desk.on_disk(), DOOR.replace("500", "900"));
}

#[test]
fn a_broken_text_keeps_its_picture_and_mistakes_are_placed_on_both() {
    let mut desk = Desk::new(DOOR);
    let slip = DOOR.replace("to: \"Shut\"", "to: \"Shot\"");
    let view = desk.act(typing(DOOR, &slip));
    let (problem, at) = (&view["problems"][0], slip.find("\"Shot").unwrap());
    assert_eq!(
        json!([problem["state"], problem["rule"], problem["span"]]),
        json!([2, 1, [at, at + 6]])
    );
    assert_eq!(view["picture"]["rules"][1]["label"], "after 500 ms => Shot");

    let broken = desk.act(typing(&slip, "(states: ["));
    assert_eq!([&broken["picture"], &broken["isStale"]], [&view["picture"], &json!(true)]);
}

#[test]
fn only_charts_under_the_given_paths_can_be_read_or_written() {
    let mut desk =
        Desk::new(&DOOR.replace("requested: true", "include: \"../outside/door.fsm.ron\""));
    let absolute =
        desk.path("../outside/door.fsm.ron").canonicalize().unwrap().display().to_string();
    fs::write(desk.path("notes.txt"), DOOR).unwrap();
    let mut names = vec![
        "outside/door.fsm.ron",
        "charts/../outside/door.fsm.ron",
        "../new.fsm.ron",
        &absolute,
        "charts/notes.txt",
    ];
    #[cfg(unix)]
    {
        for (target, link) in
            [("../outside", "link"), (&absolute, "far.fsm.ron"), ("notes.txt", "notes.fsm.ron")]
        {
            std::os::unix::fs::symlink(target, desk.path(link)).unwrap();
        }
        names.extend([
            "charts/link/door.fsm.ron",
            "charts/link/new/new.fsm.ron",
            "charts/far.fsm.ron",
            "charts/notes.fsm.ron",
        ]);
    }
    for name in names {
        for action in [
            json!({ "do": "create" }),
            typing(DOOR, ""),
            save(),
            json!({ "do": "place", "positions": { "boxes": {} } }),
        ] {
            let response = desk.ask_of(name, action);
            let failure = response["failure"].as_str().unwrap();
            assert!(
                failure.contains("outside the paths") || failure.contains("name ends in"),
                "{failure}"
            );
            assert_eq!(response["workspace"]["view"], Value::Null);
            assert_eq!(response["workspace"]["charts"], json!(["charts/door.fsm.ron"]));
        }
    }
    assert_eq!(fs::read_dir(desk.path("../outside")).unwrap().count(), 1);
    assert!(desk.view()["problems"][0]["message"].as_str().unwrap().contains("outside the paths"));
}

#[test]
fn a_new_chart_is_valid_and_replaces_nothing() {
    let mut desk = Desk::new(DOOR);
    for name in ["charts/new/a.fsm.ron", "charts/b.fsm.json"] {
        let view = &desk.ask_of(name, json!({ "do": "create" }))["workspace"]["view"];
        assert_eq!(
            [&view["problems"], &view["chart"]],
            [&json!([]), &json!({ "states": [{ "name": "Idle" }] })]
        );
    }
    assert!(desk.ask(json!({ "do": "create" }))["failure"].as_str().unwrap().contains("already"));
    assert_eq!(desk.on_disk(), DOOR);
}

#[cfg(unix)]
#[test]
fn saving_replaces_the_file_whole_and_keeps_its_permissions_and_links() {
    use std::{io::read_to_string, os::unix::fs::PermissionsExt};
    let mut desk = Desk::new(DOOR);
    let real = desk.path("real.fsm.ron");
    fs::rename(desk.path(FILE), &real).unwrap();
    std::os::unix::fs::symlink(&real, desk.path(FILE)).unwrap();
    desk.set_timeout(900);

    fs::set_permissions(&real, fs::Permissions::from_mode(0o444)).unwrap();
    assert!(desk.ask(save())["failure"].as_str().unwrap().contains("read-only"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o664)).unwrap();
    let reader = fs::File::open(&real).unwrap();
    desk.act(save());
    assert_eq!(read_to_string(reader).unwrap(), DOOR);
    assert_eq!(fs::read_to_string(&real).unwrap(), DOOR.replace("500", "900"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
fn version_1_of_the_position_file_is_what_is_read_and_written() {
    let golden = include_str!("positions-v1.json").replace("\r\n", "\n");
    let mut desk = Desk::new(DOOR);
    let path = desk.path(".door.fsm.ron.positions.json");
    fs::write(&path, format!("\u{feff}{}", golden.replace('\n', "\r\n"))).unwrap();
    let place = json!({ "do": "place", "positions": desk.view()["positions"] });
    assert_eq!(place["positions"]["boxes"]["Open"], json!([-20, 160, 90, 36]));
    fs::remove_file(&path).unwrap();
    desk.act(place.clone());
    assert_eq!(fs::read_to_string(&path).unwrap(), golden);

    for (text, cause) in [
        (golden.replace("\": 1", "\": 2"), "newer Studio"),
        (format!("<<<<<<<\n{golden}"), "line 1"),
    ] {
        fs::write(&path, &text).unwrap();
        assert!(desk.view()["positionsProblem"].as_str().unwrap().contains(cause));
        assert!(desk.ask(place.clone())["failure"].is_string());
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn a_chart_is_checked_against_the_machine_type_whose_names_it_uses() {
    let mut desk = Desk::new(DOOR);
    let mut learn = |machine: &str, event: &str| {
        let manifest = json!({
            "version": 1, "machine": machine, "states": [], "events": [event],
            "callbacks": {}, "guards": { "wake": [] }, "delays": {},
        });
        desk.editor.learn(Manifest::from_json(&manifest.to_string()).unwrap());
        let view = desk.view();
        json!([view["machine"], view["problems"][0]["message"]])
    };
    assert_eq!(learn("Orc", "Hit"), json!([null, null]));
    let message = "there is no guard `awake`: register it in code; did you mean `wake`?";
    assert_eq!(learn("Door", "Knock"), json!(["Door", message]));
}

#[test]
fn a_simulation_is_a_source_that_obeys_switches_and_follows_edits() {
    use detent_trace::studio::Order;
    let mut desk = Desk::new(DOOR);
    let control = |desk: &mut Desk, control: Value| {
        desk.ask(json!({ "do": "simulate", "control": control }))["simulation"].take()
    };
    let panel = control(&mut desk, json!({ "do": "start" }));
    assert_eq!(panel["guards"], json!({ "awake": false }));
    let knock = |desk: &mut Desk| {
        desk.hub.lock().all[0].order(Order::Send { table: 0, entity: 0, event: "Knock".into() });
        desk.editor.tick();
    };
    let told = |desk: &Desk| {
        let (recording, mut reader) =
            (desk.hub.lock().all[0].tape.recording(), detent_trace::TraceReader::new());
        let lines = reader.read(&recording).into_iter().chain(reader.finish());
        lines
            .map(|line| line.to_string().split_whitespace().skip(1).collect::<Vec<_>>().join(" "))
            .collect::<Vec<_>>()
    };

    knock(&mut desk);
    control(&mut desk, json!({ "do": "guard", "name": "awake", "isOn": true }));
    knock(&mut desk);
    control(&mut desk, json!({ "do": "advance", "ms": 200 }));
    desk.set_timeout(300);
    control(&mut desk, json!({ "do": "advance", "ms": 1000 }));
    let expected = [
        "0 ms start in Shut",
        "0 ms in Shut: guard awake said no to Open on Knock",
        "0 ms Shut -> Open: event Knock, guard awake",
        "300 ms Open -> Shut: timeout 300 ms",
    ];
    assert_eq!(told(&desk), expected);
    assert_eq!(control(&mut desk, json!({ "do": "stop" })), Value::Null);
    assert!(desk.hub.lock().all.is_empty());
}
