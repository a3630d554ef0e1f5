//! Three kinds of enemy that a designer owns: one machine type, three chart files, and one patrol that
//! they all include. Numbers and the patrol are edited while they run.
//!
//! It works on a temporary copy of `assets/enemies`. To make the edits yourself, run
//! `cargo run --example enemy_kinds -- --watch`.

mod common;

use std::{env, fs, path::Path, thread, time::Duration};

use bevy_app::{App, Update};
use bevy_asset::{AssetPlugin, AssetServer};
use bevy_detent::{file::Registry, prelude::*};
use bevy_ecs::prelude::*;

/// How far it is from where it began.
#[derive(Component)]
struct Position(f32);

const PLAYER: f32 = 10.0;

// Code knows none of the states: they are the files' own.
states! { enum Enemy {} }

impl Fsm for Enemy {
    type Data = Ecs<(&'static Name, &'static mut Position)>;
    type Event = ();
}

/// All that the files can do.
fn registry() -> Registry<Enemy> {
    Registry::<Enemy>::new()
        .callback_with("say", |(name, _), _, words: &String| println!("{name} says: {words}"))
        .callback_with("walk", |(_, position), ctx, speed: &f32| {
            position.0 += speed * ctx.dt_ms() as f32 / 1000.0;
        })
        .guard_with("player_within", |(_, position), _, reach: &f32| {
            (PLAYER - position.0).abs() < *reach
        })
}

/// The watcher needs real time.
fn play(app: &mut App, ms: u64) {
    for _ in 0..ms / common::FRAME_MS {
        app.update();
        thread::sleep(Duration::from_millis(common::FRAME_MS));
    }
}

fn edit(file: &Path, old: &str, new: &str) -> Result {
    println!("Editing {}: {old} becomes {new}.", file.file_name().unwrap_or_default().display());
    Ok(fs::write(file, fs::read_to_string(file)?.replace(old, new))?)
}

fn main() -> Result {
    let folder = tempfile::tempdir()?;
    // The watcher reports real paths, and the temporary folder may lie behind a symbolic link.
    let assets = folder.path().canonicalize()?;
    for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/enemies"))? {
        let file = file?;
        fs::copy(file.path(), assets.join(file.file_name()))?;
    }

    let mut app = common::headless_app();
    app.add_plugins(AssetPlugin {
        file_path: assets.display().to_string(),
        watch_for_changes_override: Some(true),
        ..AssetPlugin::default()
    })
    .add_plugins(FsmPlugin::<Enemy>::default().with_charts(registry()))
    .add_systems(Update, common::narrate::<Enemy>.after(FsmSystems::Update));

    let [_, _, troll] = ["wolf", "archer", "troll"].map(|kind| {
        let chart = app.world().resource::<AssetServer>().load(format!("{kind}.fsm.ron"));
        app.world_mut()
            .spawn((Name::new(kind), Position(0.0), StateMachine::<Enemy>::from_chart(chart)))
            .id()
    });

    if env::args().any(|argument| argument == "--watch") {
        println!("Edit the files in {} and save them. Ctrl-C ends.", assets.display());
        loop {
            play(&mut app, 1000);
        }
    }
    play(&mut app, 600);

    // All three turn round 1.5 s after they set out, since their clocks are kept.
    edit(&assets.join("patrol.fsm.ron"), "\"2 s\"", "\"1.5 s\"")?;
    play(&mut app, 3200);

    edit(&assets.join("archer.fsm.ron"), "player_within(6.0)", "player_within(12.0)")?;
    edit(&assets.join("archer.fsm.ron"), "player_within(7.0)", "player_within(13.0)")?;
    play(&mut app, 2200);

    println!("A horn is blown.");
    app.world_mut().entity_mut(troll).send_named::<Enemy>("HornBlown");
    play(&mut app, 100);
    Ok(())
}
