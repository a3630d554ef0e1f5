//! A chart file that is edited while its machine runs, under Bevy's real file watcher.
//!
//! It works on a temporary copy of `assets/lighthouse.fsm.ron`. To make the edits yourself, run
//! `cargo run --example hot_reload -- --watch`.

mod common;

use std::{env, fs, thread, time::Duration};

use bevy_app::{App, Update};
use bevy_asset::{AssetEvent, AssetLoadFailedEvent, AssetPlugin, AssetServer};
use bevy_detent::{Chart, file::Registry, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimeUpdateStrategy};

const FILE: &str = "lighthouse.fsm.ron";
const TEXT: &str = include_str!("../assets/lighthouse.fsm.ron");

// The file makes up its own states.
states! { enum Lamp {} }

impl Fsm for Lamp {
    type Data = Ecs<(), Res<'static, Time>>;
    type Event = ();
}

fn flash(_: &mut Me<Lamp>, ctx: &mut Ctx<Lamp>) {
    println!("{:5.2} s  flash", ctx.param.elapsed_secs());
}

/// Only for the log: the machine follows its file with no help.
fn report(
    mut changes: MessageReader<AssetEvent<Chart<Lamp>>>,
    mut failures: MessageReader<AssetLoadFailedEvent<Chart<Lamp>>>,
    lamp: Single<&StateMachine<Lamp>>,
) {
    for _ in changes.read().filter(|change| matches!(change, AssetEvent::Modified { .. })) {
        println!("Reloaded. The machine goes on: {:?}", *lamp);
    }
    for failure in failures.read() {
        println!("{}", failure.error.to_string().trim_end());
        println!("The old chart goes on: {:?}", *lamp);
    }
}

/// The watcher needs real time.
fn play(app: &mut App, ms: u64) {
    for _ in 0..ms / common::FRAME_MS {
        app.update();
        thread::sleep(Duration::from_millis(common::FRAME_MS));
    }
}

fn main() -> Result {
    let folder = tempfile::tempdir()?;
    // The watcher reports real paths, and the temporary folder may lie behind a symbolic link.
    let assets = folder.path().canonicalize()?;
    let file = assets.join(FILE);
    fs::write(&file, TEXT)?;

    let mut app = common::headless_app();
    app.insert_resource(TimeUpdateStrategy::Automatic)
        .add_plugins(AssetPlugin {
            file_path: assets.display().to_string(),
            watch_for_changes_override: Some(true),
            ..AssetPlugin::default()
        })
        .add_plugins(
            FsmPlugin::<Lamp>::default()
                .with_charts(Registry::<Lamp>::new().callback("flash", flash)),
        )
        .add_systems(Update, report);

    // The machine may be spawned before its chart has loaded.
    let chart = app.world().resource::<AssetServer>().load(FILE);
    app.world_mut().spawn(StateMachine::<Lamp>::from_chart(chart));

    if env::args().any(|argument| argument == "--watch") {
        println!("Edit {} and save it. Ctrl-C ends.", file.display());
        loop {
            play(&mut app, 1000);
        }
    }
    play(&mut app, 2400);

    println!("Editing the file: dark for 200 ms, not 1000.");
    let faster = TEXT.replace("after: 1000", "after: 200");
    fs::write(&file, &faster)?;
    play(&mut app, 1600);

    println!("Editing the file: a misspelt target.");
    fs::write(&file, faster.replace("to: \"Dark\"", "to: \"Drak\""))?;
    play(&mut app, 1200);
    Ok(())
}
