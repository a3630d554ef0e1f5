use bevy_detent::{ErrorKind, Save, prelude::*};
use serde_json::{Value, json};

use crate::{game::Game, logs, npc::*, state_components::with_components};

fn knowing_all(plugin: FsmPlugin<Npc>) -> FsmPlugin<Npc> {
    plugin.with_table(&FLAT).with_table(&CHART).with_template(named())
}

/// The machine, after a trip through each format.
fn round_trips(machine: &StateMachine<Npc>) -> [StateMachine<Npc>; 3] {
    [
        ron::from_str(&ron::to_string(machine).unwrap()).unwrap(),
        serde_json::from_str(&serde_json::to_string(machine).unwrap()).unwrap(),
        postcard::from_bytes(&postcard::to_allocvec(machine).unwrap()).unwrap(),
    ]
}

#[test]
fn a_timeout_goes_on_where_it_was_in_a_new_app() {
    let (mut old, npc) = Game::started(plugin(), chart());
    old.step(400);
    for machine in round_trips(old.machine(npc)) {
        let mut game = Game::new(knowing_all(with_components()));
        let npc = game.npc(machine);
        assert_eq!(game.components(npc), "Resting");
        game.frame();
        game.step(599);
        assert_eq!(game.calls(npc), "");
        game.step(1);
        assert_eq!(game.calls(npc), "exit Idle, enter Run");
    }
    logs::assert_none();
}

#[test]
fn every_format_keeps_everything_of_every_kind_of_machine() {
    for machine in every_kind() {
        let (mut old, npc) = Game::started(plugin(), machine);
        old.entity(npc).request(Run).request(Attack).push(Dead);
        old.machine_mut::<Npc>(npc).set_speed(0.333);
        old.step(101);
        old.machine_mut(npc).defer(Run).unwrap();
        old.machine_mut::<Npc>(npc).pause();
        for loaded in round_trips(old.machine(npc)) {
            let (game, new) = Game::started(knowing_all(plugin()), loaded);
            assert_eq!(game.machine::<Npc>(new).snapshot(), old.machine::<Npc>(npc).snapshot());
        }
    }
}

#[test]
fn a_machine_saved_unstarted_starts_and_one_saved_stopped_does_not() {
    let (mut old, npc) = Game::started(plugin(), flat());
    old.entity(npc).stop::<Npc>();
    for (machine, calls) in [(&flat().starting_in(Run), "enter Run"), (old.machine(npc), "")] {
        let mut game = Game::new(knowing_all(plugin()));
        let npc = game.npc(StateMachine::from_save(machine.save()));
        game.frame();
        assert_eq!(game.crossings(npc), calls);
    }
}

#[test]
fn a_save_loads_in_place_with_no_table_given_to_the_plugin() {
    let (mut game, npc) = Game::started(with_components(), chart());
    game.step(400);
    let save = game.machine::<Npc>(npc).save();
    game.request(npc, Attack);
    game.calls(npc);
    game.machine_mut::<Npc>(npc).load(&save).unwrap();
    game.step(1);
    assert_eq!((game.clock(npc), &*game.components(npc), &*game.calls(npc)), (401, "Resting", ""));

    let wrong = game.machine_mut::<Npc>(npc).load(&flat().save());
    assert_eq!((wrong.unwrap_err().kind(), game.clock(npc)), (ErrorKind::WrongTable, 401));
}

/// A chart that is in `Alert` and `Attack`, has been in `Idle`, and has it on its stack.
fn good_save() -> Value {
    let (mut game, npc) = Game::started(plugin(), chart());
    game.entity(npc).push(Attack);
    game.step(100);
    serde_json::to_value(game.machine::<Npc>(npc)).unwrap()
}

fn edited(pointer: &str, value: Value) -> serde_json::Result<Save> {
    let mut save = good_save();
    *save.pointer_mut(pointer).unwrap() = value;
    serde_json::from_value(save)
}

#[test]
fn a_save_that_does_not_fit_is_logged_once_and_kept_as_it_is() {
    for (pointer, value, complaint) in [
        ("/active/1/state", json!("Atack"), "unknown state `Atack`"),
        ("/table", json!("CHARD"), "unknown table `CHARD` (nearest: `CHART`"),
        ("/deferred", json!("Nowhere"), "unknown state `Nowhere`"),
        ("/stack", json!(["Idle", "Idle", "Idle"]), "stack is full"),
        ("/fraction", json!(64_000), "corrupt"),
        ("/active", json!([]), "corrupt"),
    ] {
        let save = edited(pointer, value).unwrap();
        let mut game = Game::new(knowing_all(with_components()));
        let npc = game.npc(StateMachine::from_save(save.clone()));
        game.steps(3, 0);
        logs::assert_one(&[&npc.to_string(), complaint]);
        assert_eq!((&*game.calls(npc), game.state(npc)), ("", "stopped"));
        assert_eq!(game.machine::<Npc>(npc).save(), save);
    }
}

#[test]
fn a_save_of_a_renamed_state_is_told_from_a_table_that_is_loading() {
    let save = edited("/active/1/state", json!("Assault")).unwrap();
    let mut game = Game::new(knowing_all(with_components()));
    let npc = game.npc(StateMachine::from_save(save));
    game.frame();
    logs::assert_one(&["its save does not fit", "`was`", "`Assault`"]);
    assert!(format!("{:?}", game.machine::<Npc>(npc)).ends_with("its save was refused"));
}

#[test]
fn a_newer_format_is_refused_by_its_version() {
    let error = edited("/version", json!(4)).unwrap_err().to_string();
    assert!(error.contains("version 4"), "{error}");
}

#[test]
fn a_state_that_is_gone_starts_in_the_fallback() {
    let save = edited("/active/1/state", json!("Dance")).unwrap();
    let mut game = Game::new(knowing_all(with_components()).with_fallback(Idle));
    let npc = game.npc(StateMachine::from_save(save));
    game.frame();
    assert_eq!((&*game.calls(npc), &*game.components(npc)), ("enter Calm, enter Idle", "Resting"));
    logs::assert_one(&["`Dance`", "fallback `Idle`"]);
}

#[test]
fn a_fallback_can_be_given_for_each_state_and_a_migration_comes_first() {
    let plugin = knowing_all(plugin()).with_fallback(Idle).with_fallback_for("Corpse", Dead);
    let mut game = Game::new(plugin.with_migration(|save| save.rename_state("Strike", "Attack")));
    let npcs = ["Corpse", "Strike"].map(|state| {
        game.npc(StateMachine::from_save(edited("/active/1/state", json!(state)).unwrap()))
    });
    game.frame();
    assert_eq!(npcs.map(|npc| game.machine::<Npc>(npc).current()), [Some(Dead), Some(Attack)]);
    logs::assert_one(&["`Corpse`", "fallback `Dead`"]);
}

#[test]
#[should_panic = "two tables called `CHART`"]
fn two_tables_with_one_name_are_refused() {
    table! { static OTHER: Table<Npc> { name "CHART"; Idle {} } }
    Game::new(knowing_all(plugin()).with_table(&OTHER));
}

#[test]
fn damaged_bytes_give_an_error_or_a_machine_that_works() {
    let good: Save = serde_json::from_value(good_save()).unwrap();
    let bytes = postcard::to_allocvec(&good).unwrap();
    let mut rng = fastrand::Rng::with_seed(6);
    let mut game = Game::new(knowing_all(with_components()));
    let mut npcs = Vec::new();
    for _ in 0..2000 {
        let mut bytes = bytes.clone();
        let at = rng.usize(..bytes.len());
        bytes[at] = rng.u8(..);
        npcs.extend(postcard::from_bytes(&bytes).map(|machine| game.npc(machine)));
    }
    game.frame();
    game.step(1000);
    npcs.retain(|&npc| !game.machine::<Npc>(npc).is_waiting());
    assert!((100..1900).contains(&npcs.len()), "{} loaded", npcs.len());
    for npc in npcs {
        game.entity(npc).pop::<Npc>().request(Attack);
        assert_eq!((game.state(npc), &*game.components(npc)), ("Attack", "Alerted, Swing"));
    }
}
