//! Saves by name: their formats, and tables that have changed since.

mod by_a_host;
mod regions;
mod version_2;

use detent_core::Save;
use serde_json::{Value, json};

use crate::support::*;

fn text(name: &str) -> String {
    String::from_utf8(golden(name)).unwrap()
}

fn loaded(table: &'static Table<State>, save: &Save) -> Result<Machine<State, Memory>, Error> {
    let mut machine = Machine::new(table).with_memory();
    machine.load(save).map(|()| machine)
}

/// The save of [`busy`] with some fields replaced.
fn edited(fields: Value) -> Result<Save, serde_json::Error> {
    let mut save = serde_json::to_value(busy().0.save()).unwrap();
    save.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    serde_json::from_value(save)
}

#[test]
fn version_1_is_read_in_every_format() {
    let saves: [Save; 3] = [
        ron::from_str(&text("save-v1.ron")).unwrap(),
        serde_json::from_str(&text("save-v1.json")).unwrap(),
        postcard::from_bytes(&golden("save-v1.postcard")).unwrap(),
    ];
    for save in saves {
        assert_eq!((save.table_name(), save.current_name()), ("NESTED", Some("B2")));
        assert_eq!(loaded(&NESTED, &save).unwrap().snapshot(), busy().0.snapshot());
    }
}

#[test]
fn version_1_is_written_in_every_format() {
    let save = busy().0.save();
    let bare = |text: String| text.split_whitespace().collect::<String>();
    let pretty = ron::ser::to_string_pretty(&save, ron::ser::PrettyConfig::new()).unwrap();
    assert_eq!(bare(pretty), bare(text("save-v1.ron")));
    assert_eq!(serde_json::to_string(&save).unwrap(), bare(text("save-v1.json")));
    assert_eq!(postcard::to_allocvec(&save).unwrap(), golden("save-v1.postcard"));
}

#[test]
fn a_timeout_goes_on_from_where_it_was_saved() {
    table! {
        static TABLE: Table<State> { A { enter enter; after 1000 ms => B; } B { enter enter; } }
    }
    let (mut machine, mut log) = started(&TABLE);
    machine.update(&mut log, 400);
    let mut resumed = Machine::new(&TABLE);
    resumed.load(&machine.save()).unwrap();
    resumed.update(&mut log, 599);
    assert_eq!(log.take(), "");
    resumed.update(&mut log, 1);
    assert_eq!(log.take(), "enter B");
}

#[test]
fn a_save_of_a_machine_that_is_not_running_stops_the_one_that_loads_it() {
    let mut stopped = Machine::new(&NESTED).with_memory();
    stopped.defer(C).unwrap();
    let (mut machine, _) = busy();
    machine.load(&stopped.save()).unwrap();
    assert_eq!((machine.snapshot(), stopped.save().current_name()), (stopped.snapshot(), None));
}

#[test]
fn a_named_machine_saves_its_name_clock_and_deferred_request() {
    let (mut machine, mut log) = named();
    machine.push(&mut log, "Chase").unwrap();
    machine.update(&mut log, 40);
    machine.defer("Attack").unwrap();
    let mut resumed = NamedMachine::<State>::new("enemy");
    for name in ["Attack", "Flee", "Chase"] {
        resumed.add(name, Logged::default()).unwrap();
    }
    assert_eq!(resumed.load(&machine.save()).unwrap_err().name(), Some("Idle"));
    resumed.add("Idle", Logged::default()).unwrap();
    resumed.load(&machine.save()).unwrap();
    assert_eq!(format!("{resumed:?}"), "enemy: Chase (40 ms), from Idle");
    assert_eq!((resumed.deferred_name(), resumed.stack_depth()), (Some("Attack"), 1));
}

#[test]
fn states_may_be_added_reordered_and_renumbered() {
    states! { enum Later { New, C, B2, B1, B, Y, A2, A } }
    impl Fsm for Later {
        type Data = Plain<()>;
        type Event = ();
    }
    table! {
        static LATER: Table<Later> {
            name "NESTED";
            stack 4;
            New {} C {}
            B { initial B1; history shallow; B2 {} B1 {} }
            A { initial A2; history deep; A2 { initial Y; Y {} } }
        }
    }
    let mut machine = Machine::new(&LATER).with_memory();
    machine.load(&busy().0.save()).unwrap();
    assert_eq!((machine.current(), machine.save()), (Some(Later::B2), busy().0.save()));
}

#[test]
fn a_state_added_inside_starts_at_zero_and_one_added_around_takes_its_childs_time() {
    table! {
        static LATER: Table<State> {
            name "NESTED";
            stack 1;
            A {} C {}
            D { initial B; B { initial A1; A1 { initial B2; B2 { initial A2; A2 { initial X; X {} } } } } }
        }
        static FLATTENED: Table<State> { name "NESTED"; stack 1; A {} B {} B2 {} C {} }
    }
    let machine = loaded(&LATER, &busy().0.save()).unwrap();
    assert_eq!(clocks(&machine), "D 70400 > B 70400 > A1 400 > B2 400 > A2 0 > X 0");
    assert_eq!(clocks(&loaded(&FLATTENED, &busy().0.save()).unwrap()), "B2 400");
}

#[test]
fn a_previous_state_or_history_that_means_nothing_now_is_forgotten() {
    for (state, last) in [("A", "Gone"), ("Gone", "Y"), ("A", "B1"), ("A", "A"), ("B", "B1")] {
        let fields = json!({ "previous": "Gone", "history": [{ "state": state, "last": last }] });
        let mut machine = loaded(&NESTED, &edited(fields).unwrap()).unwrap();
        assert_eq!(machine.previous(), None);
        machine.update(&mut Log::default(), 0);
        assert_eq!(machine.current(), Some(A1));
    }
}

#[test]
fn a_needed_state_that_is_gone_is_an_error_that_names_it() {
    for fields in [
        json!({ "active": [{ "state": "Gone", "time_ms": 0 }] }),
        json!({ "deferred": "Gone" }),
        json!({ "stack": ["Gone"] }),
        json!({ "active": [], "history": [], "stack": [], "starts_in": "Gone" }),
    ] {
        let (mut machine, _) = started(&NESTED);
        let error = machine.load(&edited(fields).unwrap()).unwrap_err();
        assert_eq!((error.kind(), error.name()), (ErrorKind::UnknownState, Some("Gone")));
        assert_eq!(machine.snapshot(), started(&NESTED).0.snapshot());
    }
}

#[test]
fn a_save_that_cannot_fit_is_refused() {
    for (fields, refusal) in [
        (json!({ "table": "FLAT" }), ErrorKind::WrongTable),
        (json!({ "stack": ["C", "C", "C"] }), ErrorKind::StackFull),
        (json!({ "active": [], "stack": [] }), ErrorKind::Corrupt),
        (json!({ "active": [], "history": [] }), ErrorKind::Corrupt),
        (json!({ "remainder_us": 1000 }), ErrorKind::Corrupt),
    ] {
        assert_eq!(kind(loaded(&NESTED, &edited(fields).unwrap())), refusal);
    }
    assert_eq!(kind(Machine::new(&NESTED).load(&busy().0.save())), ErrorKind::NeedsMemory);
}

#[test]
fn a_newer_version_is_refused_before_its_other_fields_are_read() {
    let errors = [
        serde_json::from_str::<Save>(r#"{"version": 3, "new": 1}"#).unwrap_err().to_string(),
        ron::from_str::<Save>("(version: 3, new: 1)").unwrap_err().to_string(),
    ];
    for error in errors {
        assert!(error.contains("format version 3") && error.contains("newer release"), "{error}");
    }
    let mut bytes = golden("save-v1.postcard");
    bytes[0] = 3;
    assert!(postcard::from_bytes::<Save>(&bytes).is_err());
}

#[test]
fn an_unknown_or_missing_field_is_an_error() {
    assert!(edited(json!({ "defered": "C" })).unwrap_err().to_string().contains("`defered`"));
    let whole = serde_json::to_value(busy().0.save()).unwrap();
    for field in whole.as_object().unwrap().keys() {
        let mut save = whole.clone();
        save.as_object_mut().unwrap().remove(field);
        // Formats such as TOML leave out a field that is empty.
        let is_optional = ["previous", "starts_in", "deferred"].contains(&field.as_str());
        let error = serde_json::from_value::<Save>(save).err().map(|error| error.to_string());
        assert_eq!(error, (!is_optional).then(|| format!("missing field `{field}`")));
    }
}
