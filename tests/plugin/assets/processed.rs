//! `AssetMode::Processed`, with no `.meta` files written by hand.

use std::time::{Duration, Instant};

use bevy_app::Plugins;
use bevy_asset::{
    AssetMode, AssetPlugin,
    processor::{AssetProcessor, FileTransactionLogFactory},
};
use bevy_detent::prelude::*;

use crate::{assets::game::*, logs};

fn processed<P>(files: &[(&str, &str)], plugins: impl Plugins<P>) -> Game {
    Game::with(files, |app, assets| {
        // By default the processor keeps its log in the crate's own folder.
        let log = FileTransactionLogFactory {
            file_path: std::path::Path::new(&assets.file_path).with_file_name("log"),
        };
        app.add_plugins(AssetPlugin {
            mode: AssetMode::Processed,
            use_asset_processor_override: Some(true),
            ..assets
        });
        app.world().resource::<AssetProcessor>().data().set_log_factory(Box::new(log)).unwrap();
        app.add_plugins(plugins);
    })
}

/// The watcher reports what the processor wrote 300 ms later, and Bevy then loads it again. Its
/// processor can deadlock if the same file is edited at that moment, so these tests edit later.
fn let_the_watcher_catch_up(game: &mut Game) {
    let began = Instant::now();
    game.wait(|_| began.elapsed() > Duration::from_millis(700));
}

const CHART: &str = r#"(states: [(name: "A", include: "walk.part.fsm.ron"), (name: "B")])"#;
const PART: &str = "(states: [(name: Walk, rules: [(after: 500, to: B)])])";

/// Edits the part and then the chart in `folder`, which `npc` runs.
fn follows_edits(game: &mut Game, npc: bevy_ecs::entity::Entity, folder: &str) {
    game.wait_for::<Npc>(npc, "A/Walk");
    game.step(100);
    let_the_watcher_catch_up(game);
    game.edit(&[npc], &format!("{folder}/walk.part.fsm.ron"), &PART.replace("500", "400"));
    assert_eq!(game.active(npc), "A 100, A/Walk 100");
    let_the_watcher_catch_up(game);
    game.edit(&[npc], &format!("{folder}/npc.fsm.ron"), &CHART.replace("\"A\"", "\"C\""));
    game.wait_for::<Npc>(npc, "C/Walk");
}

#[test]
fn a_chart_loads_by_its_handle_and_in_a_folder_and_follows_edits() {
    let mut game =
        processed(&[("lone/npc.fsm.ron", CHART), ("lone/walk.part.fsm.ron", PART)], npcs());
    let (npc, folder) = (game.load::<Npc>("lone/npc.fsm.ron"), game.server().load_folder("lone"));
    game.wait(|game| game.server().is_loaded_with_dependencies(&folder));
    follows_edits(&mut game, npc, "lone");
    logs::assert_none_about("lone");
}

#[test]
fn with_several_machine_types_charts_load_by_path_and_in_a_folder() {
    let files = [
        ("mixed/npc.fsm.ron", CHART),
        ("mixed/walk.part.fsm.ron", PART),
        ("mixed/door.fsm.json", DOOR),
    ];
    let mut game = processed(&files, (npcs(), doors()));
    let folder = game.server().load_folder("mixed");
    let npc = game.spawn(StateMachine::<Npc>::from_chart_path("mixed/npc.fsm.ron"));
    let door = game.spawn(StateMachine::<Door>::from_chart_path("mixed/door.fsm.json"));
    game.wait(|game| game.server().is_loaded_with_dependencies(&folder));
    game.wait_for::<Door>(door, "Shut");
    follows_edits(&mut game, npc, "mixed");
    logs::assert_none_about("mixed");
    logs::assert_none_about("Duplicate");

    let_the_watcher_catch_up(&mut game);
    game.write("mixed/door.fsm.json", &DOOR.replace("creak", "croak"));
    game.wait(|_| {
        !logs::about("mixed/door.fsm.json:1:41: error: there is no callback `croak`").is_empty()
    });
    let_the_watcher_catch_up(&mut game);
    game.write("mixed/door.fsm.json", &DOOR.replace("Shut", "Open"));
    game.wait_for::<Door>(door, "Open");
}

#[test]
fn with_several_machine_types_a_typed_handle_still_gives_a_running_machine() {
    let mut game =
        processed(&[("typed.fsm.ron", NPC), ("typed.fsm.json", DOOR)], (npcs(), doors()));
    let (npc, door) = (game.load::<Npc>("typed.fsm.ron"), game.load::<Door>("typed.fsm.json"));
    game.wait_for::<Npc>(npc, "Idle");
    game.wait_for::<Door>(door, "Shut");
    let_the_watcher_catch_up(&mut game);
    game.edit(&[npc], "typed.fsm.ron", &NPC.replace("Idle", "Busy"));
    assert_eq!(logs::about("`typed.fsm.ron` as a `Chart<Npc>`: its machines run").len(), 1);
}
