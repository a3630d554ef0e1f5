//! A game on a scratch asset folder, whose time the test sets.

use std::{
    fs,
    path::PathBuf,
    time::{Duration, Instant},
};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, AssetServer};
use bevy_detent::{file::Registry, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy, Virtual};
use tempfile::TempDir;

use crate::logs;

states! { pub enum Npc {} }
states! { pub enum Door {} }

#[derive(Component, Default)]
pub struct Body {
    pub health: f32,
    pub calls: Vec<String>,
}

impl Fsm for Npc {
    type Data = Ecs<&'static mut Body>;
    type Event = ();
}

impl Fsm for Door {
    type Data = Ecs;
    type Event = ();
}

/// A chart that only an `Npc` can run, and one that only a `Door` can.
pub const NPC: &str = r#"(states: [(name: "Idle", enter: "note(in)")])"#;
pub const DOOR: &str = r#"{ "states": [{ "name": "Shut", "enter": "creak" }] }"#;

pub fn npcs() -> FsmPlugin<Npc> {
    let registry = Registry::<Npc>::new()
        .callback_with("note", |body, ctx, what: &String| {
            body.calls.push(format!("{what} {}", ctx.state_name()));
        })
        .guard_with("health_below", |body, _, limit: &f32| body.health < *limit);
    FsmPlugin::default().with_charts(registry)
}

pub fn doors() -> FsmPlugin<Door> {
    FsmPlugin::default().with_charts(Registry::<Door>::new().callback("creak", |_, _| {}))
}

pub struct Game {
    pub app: App,
    folder: TempDir,
}

impl Game {
    /// With both machine types.
    pub fn new(files: &[(&str, &str)]) -> Self {
        Self::with(files, |app, assets| _ = app.add_plugins((assets, npcs(), doors())))
    }

    /// `add_plugins` gets the plugin that watches `files`.
    pub fn with(files: &[(&str, &str)], add_plugins: impl FnOnce(&mut App, AssetPlugin)) -> Self {
        let mut game = Self { app: crate::game::app(), folder: TempDir::new().unwrap() };
        fs::create_dir_all(game.path("assets")).unwrap();
        fs::create_dir_all(game.path("processed")).unwrap();
        files.iter().for_each(|(path, text)| game.write(path, text));
        let assets = AssetPlugin {
            file_path: game.path("assets").display().to_string(),
            processed_file_path: game.path("processed").display().to_string(),
            watch_for_changes_override: Some(true),
            ..AssetPlugin::default()
        };
        game.app.add_plugins((TaskPoolPlugin::default(), TimePlugin));
        game.app.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(Duration::MAX);
        add_plugins(&mut game.app, assets);
        game.step(0);
        game
    }

    /// The watcher reports real paths, and the temporary folder may lie behind a symbolic link.
    fn path(&self, path: &str) -> PathBuf {
        self.folder.path().canonicalize().unwrap().join(path)
    }

    pub fn write(&self, path: &str, text: &str) {
        let path = self.path("assets").join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    pub fn server(&self) -> &AssetServer {
        self.app.world().resource()
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(entity)
    }

    pub fn spawn<M: Fsm>(&mut self, machine: StateMachine<M>) -> Entity {
        self.app.world_mut().spawn((machine, Body { health: 0.5, ..Body::default() })).id()
    }

    /// A machine that waits for a typed handle.
    pub fn load<M: Fsm>(&mut self, path: &str) -> Entity {
        self.spawn(StateMachine::<M>::from_chart(self.server().load(path.to_owned())))
    }

    /// An `Npc` whose chart has loaded.
    #[track_caller]
    pub fn running(&mut self, path: &str) -> Entity {
        let npc = self.load::<Npc>(path);
        self.wait(|game| game.npc(npc).is_running());
        npc
    }

    pub fn machine<M: Fsm>(&self, entity: Entity) -> &StateMachine<M> {
        self.app.world().get(entity).unwrap()
    }

    pub fn npc(&self, entity: Entity) -> &StateMachine<Npc> {
        self.machine(entity)
    }

    /// An `Npc`'s active states, each with its clock.
    pub fn active(&self, npc: Entity) -> String {
        self.npc(npc)
            .active()
            .map(|(name, ms)| format!("{name} {ms}"))
            .collect::<Vec<_>>()
            .join(", ")
    }

    /// Its callbacks since the last look.
    pub fn calls(&mut self, npc: Entity) -> String {
        std::mem::take(&mut self.entity(npc).get_mut::<Body>().unwrap().calls).join(", ")
    }

    pub fn step(&mut self, ms: u64) {
        self.app
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(ms)))
            .update();
    }

    /// Runs frames in which no game time passes until `done`.
    #[track_caller]
    pub fn wait(&mut self, mut done: impl FnMut(&Self) -> bool) {
        let began = Instant::now();
        while !done(self) {
            assert!(
                began.elapsed() < Duration::from_secs(30),
                "it never happened: {:#?}",
                logs::about("")
            );
            std::thread::sleep(Duration::from_millis(2));
            self.step(0);
        }
    }

    #[track_caller]
    pub fn wait_for<M: Fsm>(&mut self, entity: Entity, state: &str) {
        self.wait(|game| game.machine::<M>(entity).is_in(state));
    }

    /// Saves a file, and waits until each of `npcs` runs another table.
    #[track_caller]
    pub fn edit(&mut self, npcs: &[Entity], path: &str, text: &str) {
        let table = |game: &Self, npc| std::ptr::from_ref(game.npc(npc).table().unwrap());
        let old: Vec<_> = npcs.iter().map(|&npc| table(self, npc)).collect();
        self.write(path, text);
        self.wait(|game| npcs.iter().zip(&old).all(|(&npc, &old)| table(game, npc) != old));
    }
}
