//! Saves by name: their formats, and tables that have changed since.

mod by_a_host;
mod changes;
mod formats;
mod regions;

use detent_core::Save;
use serde_json::{Value, json};

use crate::support::*;

fn text(name: &str) -> String {
    String::from_utf8(golden(name)).unwrap()
}

fn loaded(table: &'static Table<State>, save: &Save) -> Result<Machine<State, Memory>, Error> {
    let mut machine = Machine::new(table).with_memory().with_seed(0);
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
        (json!({ "fraction": 64_000 }), ErrorKind::Corrupt),
    ] {
        assert_eq!(kind(loaded(&NESTED, &edited(fields).unwrap())), refusal);
    }
    assert_eq!(kind(Machine::new(&NESTED).load(&busy().0.save())), ErrorKind::NeedsMemory);
}

#[test]
fn a_newer_version_is_refused_before_its_other_fields_are_read() {
    let errors = [
        serde_json::from_str::<Save>(r#"{"version": 4, "new": 1}"#).unwrap_err().to_string(),
        ron::from_str::<Save>("(version: 4, new: 1)").unwrap_err().to_string(),
    ];
    for error in errors {
        assert!(error.contains("format version 4") && error.contains("newer release"), "{error}");
    }
    let mut bytes = golden("save-v1.postcard");
    bytes[0] = 4;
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
        let is_optional =
            ["previous", "starts_in", "deferred", "done", "random"].contains(&field.as_str());
        let error = serde_json::from_value::<Save>(save).err().map(|error| error.to_string());
        assert_eq!(error, (!is_optional).then(|| format!("missing field `{field}`")));
    }
}

#[test]
fn a_previous_state_that_is_gone_is_forgotten_and_a_remembered_one_is_refused() {
    assert_eq!(
        loaded(&NESTED, &edited(json!({ "previous": "Gone" })).unwrap()).unwrap().previous(),
        None
    );
    for (state, last, named) in
        [("A", "Gone", "Gone"), ("Gone", "Y", "Gone"), ("A", "B1", "B1"), ("A", "A", "A")]
    {
        let save = edited(json!({ "history": [{ "state": state, "last": last }] })).unwrap();
        assert_eq!(loaded(&NESTED, &save).unwrap_err().name(), Some(named));
    }
}
