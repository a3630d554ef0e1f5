//! `AssetMode::Processed`, with no `.meta` files written by hand.

use std::time::{Duration, Instant};

use bevy_app::Plugins;
use bevy_asset::{
    AssetMode, AssetPlugin,
    processor::{AssetProcessor, FileTransactionLogFactory},
};
use bevy_detent::prelude::*;

use crate::{logs, studio::*};

fn processed<P>(files: &[(&str, &str)], plugins: impl Plugins<P>) -> Studio {
    Studio::with(files, |app, assets| {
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
fn let_the_watcher_catch_up(studio: &mut Studio) {
    let began = Instant::now();
    studio.wait(|_| began.elapsed() > Duration::from_millis(700));
}

const CHART: &str = r#"(states: [(name: "A", include: "walk.part.fsm.ron"), (name: "B")])"#;
const PART: &str = "(states: [(name: Walk, rules: [(after: 500, to: B)])])";

/// Edits the part and then the chart in `folder`, which `npc` runs.
fn follows_edits(studio: &mut Studio, npc: bevy_ecs::entity::Entity, folder: &str) {
    studio.wait_for::<Npc>(npc, "A/Walk");
    studio.step(100);
    let_the_watcher_catch_up(studio);
    studio.edit(&[npc], &format!("{folder}/walk.part.fsm.ron"), &PART.replace("500", "400"));
    assert_eq!(studio.active(npc), "A 100, A/Walk 100");
    let_the_watcher_catch_up(studio);
    studio.edit(&[npc], &format!("{folder}/npc.fsm.ron"), &CHART.replace("\"A\"", "\"C\""));
    studio.wait_for::<Npc>(npc, "C/Walk");
}

#[test]
fn a_chart_loads_by_its_handle_and_in_a_folder_and_follows_edits() {
    let mut studio =
        processed(&[("lone/npc.fsm.ron", CHART), ("lone/walk.part.fsm.ron", PART)], npcs());
    let (npc, folder) =
        (studio.load::<Npc>("lone/npc.fsm.ron"), studio.server().load_folder("lone"));
    studio.wait(|studio| studio.server().is_loaded_with_dependencies(&folder));
    follows_edits(&mut studio, npc, "lone");
    logs::assert_none_about("lone");
}

#[test]
fn with_several_machine_types_charts_load_by_path_and_in_a_folder() {
    let files = [
        ("mixed/npc.fsm.ron", CHART),
        ("mixed/walk.part.fsm.ron", PART),
        ("mixed/door.fsm.json", DOOR),
    ];
    let mut studio = processed(&files, (npcs(), doors()));
    let folder = studio.server().load_folder("mixed");
    let npc = studio.spawn(StateMachine::<Npc>::from_chart_path("mixed/npc.fsm.ron"));
    let door = studio.spawn(StateMachine::<Door>::from_chart_path("mixed/door.fsm.json"));
    studio.wait(|studio| studio.server().is_loaded_with_dependencies(&folder));
    studio.wait_for::<Door>(door, "Shut");
    follows_edits(&mut studio, npc, "mixed");
    logs::assert_none_about("mixed");
    logs::assert_none_about("Duplicate");

    let_the_watcher_catch_up(&mut studio);
    studio.write("mixed/door.fsm.json", &DOOR.replace("creak", "croak"));
    studio.wait(|_| {
        !logs::about("mixed/door.fsm.json:1:41: error: there is no callback `croak`").is_empty()
    });
    let_the_watcher_catch_up(&mut studio);
    studio.write("mixed/door.fsm.json", &DOOR.replace("Shut", "Open"));
    studio.wait_for::<Door>(door, "Open");
}

#[test]
fn with_several_machine_types_a_typed_handle_still_gives_a_running_machine() {
    let mut studio =
        processed(&[("typed.fsm.ron", NPC), ("typed.fsm.json", DOOR)], (npcs(), doors()));
    let (npc, door) = (studio.load::<Npc>("typed.fsm.ron"), studio.load::<Door>("typed.fsm.json"));
    studio.wait_for::<Npc>(npc, "Idle");
    studio.wait_for::<Door>(door, "Shut");
    let_the_watcher_catch_up(&mut studio);
    studio.edit(&[npc], "typed.fsm.ron", &NPC.replace("Idle", "Busy"));
    assert_eq!(logs::about("`typed.fsm.ron` as a `Chart<Npc>`: its machines run").len(), 1);
}
