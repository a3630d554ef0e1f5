mod drafts;
mod edits;
mod random;
mod runs;

use std::{fs, path::PathBuf};

use detent_chart::Manifest;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Backups, Editor, Folders, Store, Tab};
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
struct Fixture {
    editor: Editor,
    tab: Tab,
    hub: Hub,
    folder: TempDir,
}

fn editor(folder: &TempDir, hub: &Hub) -> Editor {
    let folders = Folders::new(&[folder.path().join("assets/charts")]).unwrap();
    Editor::new(Store::new(folders, Backups::new(folder.path().join("drafts"))), hub.clone())
}

impl Fixture {
    fn new(text: &str) -> Self {
        let (folder, hub) = (TempDir::new().unwrap(), Hub::default());
        for name in ["charts", "outside"] {
            fs::create_dir_all(folder.path().join("assets").join(name)).unwrap();
            fs::write(folder.path().join("assets").join(name).join(FILE), text).unwrap();
        }
        Self { editor: editor(&folder, &hub), tab: Tab::default(), hub, folder }
    }

    /// As after a crash: the editor is told nothing.
    fn restart(self) -> Self {
        let Self { editor: old, hub, folder, .. } = self;
        drop(old);
        Self { editor: editor(&folder, &hub), tab: Tab::default(), hub, folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("assets/charts").join(name)
    }

    fn ask_of(&mut self, file: &str, action: Value) -> Value {
        self.tab.focus.file = Some(file.into());
        self.tab.stamp = None;
        let action = serde_json::from_value(action).unwrap();
        let mut response = json!(self.editor.handle(&mut self.tab, action));
        while response["workspace"]["view"]["progress"] == "searching" {
            std::thread::sleep(std::time::Duration::from_millis(5));
            if let Some(news) = self.editor.news(&mut self.tab) {
                response["workspace"] = json!(news.workspace);
            }
        }
        response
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
        self.edit("charts/door.fsm.ron", json!([edit]));
    }

    /// Asks for something that needs the version of the text, and gives the response.
    #[track_caller]
    fn act_on(&mut self, file: &str, mut action: Value) -> Value {
        action["version"] = self.ask_of(file, Value::Null)["workspace"]["view"]["version"].take();
        let response = self.ask_of(file, action);
        assert_eq!(response["failure"], Value::Null);
        response
    }

    #[track_caller]
    fn edit(&mut self, file: &str, edits: Value) -> Value {
        self.act_on(file, json!({ "do": "edit", "edits": edits }))
    }

    fn conflicts(&mut self) -> Value {
        self.ask(Value::Null)["workspace"]["conflicts"].take()
    }

    fn resolve(&mut self, sides: Value) -> Value {
        let Value::Object(mut action) = self.conflicts()[0].take() else { panic!("no conflict") };
        action.extend([("do".into(), json!("resolve")), ("sides".into(), sides)]);
        self.act(action.into())
    }

    fn on_disk(&self) -> String {
        fs::read_to_string(self.path(FILE)).unwrap()
    }

    fn save_elsewhere(&self, text: &str) {
        fs::write(self.path(FILE), text).unwrap();
    }
}

fn save() -> Value {
    json!({ "do": "save", "despiteErrors": false })
}

fn undo() -> Value {
    json!({ "do": "step", "direction": "undo" })
}

#[test]
fn viewing_changes_nothing_and_edits_reach_the_disk_when_saved() {
    let mut fixture = Fixture::new(DOOR);
    let modified =
        |fixture: &Fixture| fs::metadata(fixture.path(FILE)).unwrap().modified().unwrap();
    let before = modified(&fixture);
    assert_eq!(fixture.act(save())["text"], DOOR);
    fixture.set_timeout(900);
    assert_eq!((modified(&fixture), fixture.on_disk()), (before, DOOR.into()));
    fixture.act(save());
    assert_eq!(fixture.on_disk(), DOOR.replace("500", "900"));
    assert_eq!(fs::read_dir(fixture.path("")).unwrap().count(), 1);
}

#[test]
fn a_change_from_elsewhere_is_shown_and_merged_with_unsaved_edits() {
    let mut fixture = Fixture::new(DOOR);
    let version = fixture.view()["version"].take();
    fixture.save_elsewhere(&DOOR.replace("night", "dusk"));
    let late = fixture.ask(json!({ "do": "edit", "version": version, "edits": [] }));
    assert!(late["failure"]["text"].as_str().unwrap().contains("changed just then"));
    assert_eq!(fixture.view()["text"], DOOR.replace("night", "dusk"));

    fixture.set_timeout(900);
    fixture.save_elsewhere(&DOOR.replace("night", "noon"));
    fixture.act(save());
    assert_eq!(fixture.on_disk(), DOOR.replace("night", "noon").replace("500", "900"));
}

#[test]
fn a_conflict_is_decided_piece_by_piece_and_keeps_what_did_not_clash() {
    let version = |time: &str, word: &str| DOOR.replace("500", time).replace("night", word);
    let mut fixture = Fixture::new(DOOR);
    fixture.act(typing(DOOR, &version("900", "dawn")));
    let theirs = version("100", "noon").replace("awake", "alert");
    fixture.save_elsewhere(&theirs);
    assert!(
        fixture.ask(save())["failure"]["text"].as_str().unwrap().contains("also changed on disk")
    );
    assert_eq!(fixture.on_disk(), theirs);
    let clashes = fixture.conflicts()[0]["clashes"].take();
    assert_eq!(json!([clashes[0]["line"], clashes[1]["line"], clashes[2]]), json!([2, 7, null]));

    fixture.resolve(json!(["theirs", "mine"]));
    fixture.act(save());
    assert_eq!(fixture.on_disk(), theirs.replace("100", "900"));
    assert!(fixture.act(undo())["text"].as_str().unwrap().contains("dawn"));
    assert_eq!(fixture.act(undo())["text"], theirs);
}

#[test]
fn keeping_mine_keeps_their_other_changes() {
    let mut fixture = Fixture::new(DOOR);
    fixture.set_timeout(900);
    let theirs = DOOR.replace("500", "100").replace("night", "noon");
    fixture.save_elsewhere(&theirs);
    assert_eq!(fixture.resolve(json!(["mine"]))["text"], theirs.replace("100", "900"));
}

#[test]
fn undo_takes_back_my_edit_and_not_theirs() {
    let mut fixture = Fixture::new(DOOR);
    fixture.set_timeout(900);
    fixture.act(save());
    let theirs = |text: &str| text.replace("night", "noon").replace("name: \"Open", "name: \"Wide");
    fixture.save_elsewhere(&theirs(&fixture.on_disk()));
    let view = fixture.act(undo());
    assert_eq!(json!([view["text"], view["canUndo"]]), json!([theirs(DOOR), false]));

    fixture.set_timeout(900);
    fixture.save_elsewhere(&theirs(DOOR).replace("500", "900"));
    fixture.view();
    fixture.save_elsewhere(&DOOR.replace("500", "7"));
    let response = fixture.ask(undo());
    assert_eq!(response["workspace"]["view"]["text"], DOOR.replace("500", "7"));
    assert!(response["notes"][0].as_str().unwrap().contains("written over"));
}

fn typing(before: &str, after: &str) -> Value {
    json!({ "do": "type", "before": before, "after": after, "continues": false })
}

#[test]
fn typing_into_a_text_that_has_just_changed_loses_neither_change() {
    let mut fixture = Fixture::new(DOOR);
    fixture.view();
    let theirs = DOOR.replace("night", "noon");
    fixture.save_elsewhere(&theirs);
    assert_eq!(
        fixture.act(typing(DOOR, &DOOR.replace("500", "5")))["text"],
        theirs.replace("500", "5")
    );
    let view = fixture.act(typing(DOOR, &DOOR.replace("night", "dawn")));
    assert_eq!(view["text"], DOOR.replace("night", "dawn").replace("500", "5"));
    assert_eq!(fixture.resolve(json!(["theirs"]))["text"], theirs.replace("500", "5"));
}

#[test]
fn the_page_has_plain_lines_and_the_file_keeps_its_own() {
    let text = DOOR.replace("night", "🌙 é");
    for line_end in ["\r\n", "\r"] {
        let stored = |text: &str| format!("\u{feff}{}", text.replace('\n', line_end));
        let mut fixture = Fixture::new(&stored(&text));
        let typed = text.replace("    (name: \"Ajar", "    // New.\n    (name: \"Ajar");
        let view = fixture.act(typing(&text, &typed));
        assert_eq!(view["text"], typed);
        let [from, to] =
            [0, 1].map(|end| view["picture"]["states"][1]["span"][end].as_u64().unwrap() as usize);
        let units: Vec<_> = typed.encode_utf16().collect();
        assert_eq!(
            String::from_utf16_lossy(&units[from..to]),
            r#"(name: "Ajar", requested: true)"#
        );
        fixture.set_timeout(900);
        fixture.act(save());
        assert_eq!(fixture.on_disk(), stored(&typed.replace("500", "900")));
    }
}

#[test]
fn a_file_that_is_deleted_or_unreadable_is_not_lost_or_overwritten() {
    let mut fixture = Fixture::new(DOOR);
    fixture.set_timeout(900);
    fs::write(fixture.path(FILE), b"\xff\xfe(").unwrap();
    assert!(fixture.ask(save())["failure"]["text"].as_str().unwrap().contains("not UTF-8"));
    fs::remove_file(fixture.path(FILE)).unwrap();
    assert_eq!(fixture.view()["isDeleted"], true);
    fixture.act(save());
    assert_eq!(fixture.on_disk(), DOOR.replace("500", "900"));
}

#[test]
fn a_broken_text_keeps_its_picture_and_mistakes_are_placed_on_both() {
    let mut fixture = Fixture::new(DOOR);
    let slip = DOOR.replace("to: \"Shut\"", "to: \"Shot\"");
    let view = fixture.act(typing(DOOR, &slip));
    let (problem, at) = (&view["problems"][0], slip.find("\"Shot").unwrap());
    assert_eq!(
        json!([problem["states"], problem["rule"], problem["span"]]),
        json!([[2], 1, [at, at + 6]])
    );
    assert_eq!(view["picture"]["rules"][1]["label"], "after 500 ms => Shot");

    let broken = fixture.act(typing(&slip, "(states: ["));
    assert_eq!([&broken["picture"], &broken["isStale"]], [&view["picture"], &json!(true)]);
}

#[test]
fn only_charts_under_the_given_paths_can_be_read_or_written() {
    let mut fixture =
        Fixture::new(&DOOR.replace("requested: true", "include: \"../outside/door.fsm.ron\""));
    let absolute =
        fixture.path("../outside/door.fsm.ron").canonicalize().unwrap().display().to_string();
    fs::write(fixture.path("notes.txt"), DOOR).unwrap();
    let mut names = vec![
        "outside/door.fsm.ron",
        "charts/../outside/door.fsm.ron",
        "../new.fsm.ron",
        &absolute,
        "charts/notes.txt",
        "charts/.door.fsm.ron.positions.json",
    ];
    #[cfg(unix)]
    {
        for (target, link) in
            [("../outside", "link"), (&absolute, "far.fsm.ron"), ("notes.txt", "notes.fsm.ron")]
        {
            std::os::unix::fs::symlink(target, fixture.path(link)).unwrap();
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
            json!({ "do": "place", "version": "", "positions": { "boxes": {} }, "continues": false }),
        ] {
            let response = fixture.ask_of(name, action);
            let failure = response["failure"]["text"].as_str().unwrap();
            assert!(
                failure.contains("outside the paths") || failure.contains("name ends in"),
                "{failure}"
            );
            assert_eq!(response["workspace"]["view"], Value::Null);
            assert_eq!(response["workspace"]["charts"], json!(["charts/door.fsm.ron"]));
        }
    }
    assert_eq!(fs::read_dir(fixture.path("../outside")).unwrap().count(), 1);
    assert!(
        fixture.view()["problems"][0]["message"].as_str().unwrap().contains("outside the paths")
    );
}

#[test]
fn a_new_chart_is_valid_and_replaces_nothing() {
    let mut fixture = Fixture::new(DOOR);
    for name in ["charts/new/a.fsm.ron", "charts/b.fsm.json"] {
        let view = &fixture.ask_of(name, json!({ "do": "create" }))["workspace"]["view"];
        assert_eq!(
            [&view["problems"], &view["chart"]],
            [&json!([]), &json!({ "states": [{ "name": "Idle" }] })]
        );
    }
    assert!(
        fixture.ask(json!({ "do": "create" }))["failure"]["text"]
            .as_str()
            .unwrap()
            .contains("already")
    );
    assert_eq!(fixture.on_disk(), DOOR);

    for name in
        [".fsm.ron", ".a.fsm.ron", ".old/a.fsm.ron", "target/a.fsm.ron", "x/node_modules/a.fsm.ron"]
    {
        let failure =
            fixture.ask_of(&format!("charts/{name}"), json!({ "do": "create" }))["failure"].take();
        assert!(failure.is_object() && !fixture.path(name).exists(), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn saving_replaces_the_file_whole_and_keeps_its_permissions_and_links() {
    use std::{io::read_to_string, os::unix::fs::PermissionsExt};
    let mut fixture = Fixture::new(DOOR);
    let real = fixture.path("real.fsm.ron");
    fs::rename(fixture.path(FILE), &real).unwrap();
    std::os::unix::fs::symlink(&real, fixture.path(FILE)).unwrap();
    fixture.set_timeout(900);

    fs::set_permissions(&real, fs::Permissions::from_mode(0o444)).unwrap();
    assert!(fixture.ask(save())["failure"]["text"].as_str().unwrap().contains("read-only"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o664)).unwrap();
    let reader = fs::File::open(&real).unwrap();
    fixture.act(save());
    assert_eq!(read_to_string(reader).unwrap(), DOOR);
    assert_eq!(fs::read_to_string(&real).unwrap(), DOOR.replace("500", "900"));
    assert_eq!(fs::metadata(&real).unwrap().permissions().mode() & 0o777, 0o664);
}

#[test]
fn version_1_of_the_position_file_is_what_is_read_and_written() {
    let golden = include_str!("positions-v1.json").replace("\r\n", "\n");
    let mut fixture = Fixture::new(DOOR);
    let path = fixture.path(".door.fsm.ron.positions.json");
    fs::write(&path, format!("\u{feff}{}", golden.replace('\n', "\r\n"))).unwrap();
    let view = fixture.view();
    let place = json!({ "do": "place", "version": view["version"], "positions": view["positions"], "continues": false });
    assert_eq!(place["positions"]["boxes"]["Open"], json!([-20, 160, 90, 36]));
    fs::remove_file(&path).unwrap();
    fixture.act(place.clone());
    fixture.act(save());
    assert_eq!(fs::read_to_string(&path).unwrap(), golden);

    for (text, cause) in [
        (golden.replace("\": 1", "\": 2"), "newer Studio"),
        (format!("<<<<<<<\n{golden}"), "line 1"),
    ] {
        fs::write(&path, &text).unwrap();
        assert!(fixture.view()["positionsProblem"].as_str().unwrap().contains(cause));
        assert!(fixture.ask(place.clone())["failure"].is_object());
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn a_chart_is_checked_against_the_machine_type_whose_names_it_uses() {
    let mut fixture =
        Fixture::new(&DOOR.replace("requested: true", "requested: true, final: true"));
    let mut learn = |machine: &str, event: &str| {
        let manifest = json!({
            "version": 1, "machine": machine, "states": [], "events": [event],
            "callbacks": {}, "guards": { "wake": [] }, "delays": {},
        });
        fixture.editor.learn(Manifest::from_json(&manifest.to_string()).unwrap());
        let view = fixture.view();
        json!([view["machine"], view["problems"][0]["message"]])
    };
    assert_eq!(learn("Orc", "Hit"), json!([null, null]));
    let message =
        "there is no guard `awake`: register it with `Registry::guard`; did you mean `wake`?";
    assert_eq!(learn("Door", "Knock"), json!(["Door", message]));
}

#[test]
fn a_simulation_is_a_source_that_obeys_switches_and_follows_edits() {
    use detent_trace::studio::Order;
    let mut fixture = Fixture::new(DOOR);
    let control = |fixture: &mut Fixture, control: Value| {
        fixture.ask(json!({ "do": "simulate", "control": control }))["simulation"].take()
    };
    let panel = control(&mut fixture, json!({ "do": "start" }));
    assert_eq!(panel["guards"], json!({ "awake": false }));
    let knock = |fixture: &mut Fixture| {
        fixture.hub.lock().all[0].order(Order::Send { table: 0, entity: 0, event: "Knock".into() });
        fixture.editor.tick();
    };
    let told = |fixture: &Fixture| {
        let (recording, mut reader) =
            (fixture.hub.lock().all[0].recording(), detent_trace::TraceReader::new());
        let lines = reader.read(&recording).into_iter().chain(reader.finish());
        lines
            .map(|line| line.to_string().split_whitespace().skip(1).collect::<Vec<_>>().join(" "))
            .collect::<Vec<_>>()
    };

    knock(&mut fixture);
    control(&mut fixture, json!({ "do": "guard", "name": "awake", "isOn": true }));
    knock(&mut fixture);
    control(&mut fixture, json!({ "do": "advance", "ms": 200 }));
    fixture.set_timeout(300);
    control(&mut fixture, json!({ "do": "advance", "ms": 1000 }));
    let expected = [
        "0 ms start in Shut",
        "0 ms in Shut: guard awake said no to Open on Knock",
        "0 ms Shut -> Open: event Knock, guard awake",
        "300 ms Open -> Shut: timeout 300 ms",
    ];
    assert_eq!(told(&fixture), expected);

    // Another tab has a simulation of its own, and starting again replaces only that.
    let first = std::mem::take(&mut fixture.tab);
    let sources =
        [(); 2].map(|()| control(&mut fixture, json!({ "do": "start" }))["source"].take());
    let open: Vec<_> = fixture.hub.lock().all.iter().map(|it| it.id).collect();
    assert_eq!(json!(open), json!([first.focus.simulation, sources[1]]));
}
