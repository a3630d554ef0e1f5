//! The ways in which Bevy loads any asset.

use std::path::Path;

use bevy_asset::{
    AssetApp, Assets, LoadedFolder, LoadedUntypedAsset,
    io::{
        AssetSourceBuilder,
        memory::{Dir, MemoryAssetReader},
    },
};
use bevy_detent::{ChartFile, prelude::*};

use crate::{assets::game::*, logs};

#[test]
fn a_folder_loads_with_charts_of_two_machine_types_a_part_and_a_broken_one() {
    let mut game = Game::new(&[
        ("folder/npc.fsm.ron", NPC),
        ("folder/doors/DOOR.FSM.JSON", DOOR),
        ("folder/part.fsm.ron", "(states: [(name: A, rules: [(after: 1, to: Outside)])])"),
        ("folder/broken.fsm.ron", "(states: ["),
    ]);
    let folder = game.server().load_folder("folder");
    game.wait(|game| game.server().is_loaded_with_dependencies(&folder));
    let handles =
        &game.app.world().resource::<Assets<LoadedFolder>>().get(&folder).unwrap().handles;
    let mut paths: Vec<_> = handles.iter().map(|handle| handle.path().unwrap().clone()).collect();
    paths.sort_by_key(ToString::to_string);
    assert_eq!(paths.len(), 4);

    let door = game.spawn(StateMachine::<Door>::from_chart_path(&paths[1]));
    let npc = game.spawn(StateMachine::<Npc>::from_chart(game.server().load(&paths[2])));
    game.wait_for::<Door>(door, "Shut");
    game.wait_for::<Npc>(npc, "Idle");
    game.edit(&[npc], "folder/npc.fsm.ron", &NPC.replace("Idle", "Busy"));
    logs::assert_none_about("folder");
}

#[test]
fn an_untyped_load_gives_the_files_of_a_chart() {
    let chart = r#"(states: [(name: "A", include: "untyped_part.fsm.ron")])"#;
    let mut game = Game::new(&[("untyped.fsm.ron", chart), ("untyped_part.fsm.ron", NPC)]);
    let untyped = game.server().load_builder().load_untyped("untyped.fsm.ron");
    game.wait(|game| game.server().is_loaded_with_dependencies(&untyped));
    let world = game.app.world();
    let handle =
        world.resource::<Assets<LoadedUntypedAsset>>().get(&untyped).unwrap().handle.clone();
    let files = world.resource::<Assets<ChartFile>>().get(&handle.typed()).unwrap().files();
    assert!(files.check().unwrap().diagram().dot().contains("A/Idle"));
    logs::assert_none_about("untyped");
}

#[test]
fn a_chart_in_another_source_includes_from_that_source_and_is_saved_with_it() {
    let game = || {
        Game::with(&[("shared.fsm.ron", NPC)], |app, assets| {
            let root = Dir::default();
            root.insert_asset_text(
                Path::new("ai/modded.fsm.ron"),
                r#"(states: [(name: "A", include: "../shared.fsm.ron")])"#,
            );
            root.insert_asset_text(Path::new("shared.fsm.ron"), "(states: [(name: Modded)])");
            let source =
                AssetSourceBuilder::new(move || Box::new(MemoryAssetReader { root: root.clone() }));
            app.register_asset_source("mods", source).add_plugins((assets, npcs()));
        })
    };
    let (mut old, mut new) = (game(), game());
    let npc = old.running("mods://ai/modded.fsm.ron");
    old.step(70);
    assert_eq!(old.npc(npc).table_name(), "mods://ai/modded.fsm.ron");

    let resumed = new.spawn(StateMachine::<Npc>::from_save(old.npc(npc).save()));
    new.wait_for::<Npc>(resumed, "A");
    assert_eq!(new.active(resumed), "A 70, A/Modded 70");
    logs::assert_none_about("modded");
}

#[test]
fn a_files_own_events_are_sent_by_name_even_before_it_has_loaded() {
    let chart = r#"(events: ["WolfKilled", "Paid"], states: [
        (name: "Hunt", rules: [(on: "WolfKilled", to: "Return")]),
        (name: "Return", rules: [(on: "Paid", to: "Done")]),
        (name: "Done"),
    ])"#;
    let mut game = Game::new(&[("quest.fsm.ron", chart)]);
    let npc = game.load::<Npc>("quest.fsm.ron");
    game.entity(npc).send_named::<Npc>("WolfKilled");
    game.wait_for::<Npc>(npc, "Return");

    let send =
        move |mut npcs: Machines<Npc>| [npcs.send_named(npc, "Payd"), npcs.send_named(npc, "Paid")];
    let send = game.app.world_mut().register_system(send);
    let [slip, sent] = game.app.world_mut().run_system(send).unwrap();
    assert_eq!((&*slip.unwrap_err().nearest()[0], sent), ("Paid", Ok(true)));
    assert!(game.npc(npc).is_in("Done"));
}

#[test]
fn a_name_stays_text_in_the_log() {
    let chart = "(states: [(name: \"hostile\u{1b}\u{9b}\u{202e}\u{ffff}\", history: deep)])";
    let mut game = Game::new(&[("names.fsm.ron", chart)]);
    game.load::<Npc>("names.fsm.ron");
    game.wait(|_| !logs::about("hostile").is_empty());
    assert!(logs::about("hostile")[0].contains(r"`hostile\u{1b}\u{9b}\u{202e}\u{ffff}`"));
}
