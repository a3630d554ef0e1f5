//! An app for a crowd, and a chart file that can be edited.

use std::{fs, time::Duration};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, AssetServer, Assets, Handle};
use bevy_detent::{Chart, file::Registry, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::{TimePlugin, TimeUpdateStrategy};
use tempfile::TempDir;

states! { pub enum Unit { Rest, Busy, Walk, Work } }
events! { pub enum Order { Go } }

impl Fsm for Unit {
    type Data = Ecs;
    type Event = Order;
}

#[derive(Component, Clone)]
pub struct Working;

const FILE: &str = "unit.fsm.ron";

pub struct Crowd {
    pub app: App,
    folder: TempDir,
}

impl Crowd {
    /// Its frames take 16 ms.
    pub fn new(plugin: FsmPlugin<Unit>) -> Self {
        let mut pools = TaskPoolPlugin::default();
        pools.task_pool_options.compute.min_threads = 2;
        pools.task_pool_options.compute.max_threads = 2;
        let folder = TempDir::new().unwrap();
        let assets = AssetPlugin {
            file_path: folder.path().to_str().unwrap().into(),
            watch_for_changes_override: Some(false),
            ..Default::default()
        };
        let mut app = App::new();
        app.add_plugins((pools, TimePlugin, assets, plugin.with_charts(Registry::new())))
            .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(16)));
        Self { app, folder }
    }

    /// Writes a form of the chart file. Each has a state and a time that no other has.
    fn write(&self, form: usize) -> String {
        let extra = format!("Dance{form}");
        let text = format!(
            r#"(states: [(name: "Busy", parallel: true, states: [
                (name: "Legs", initial: "Rest", states: [
                    (name: "Rest", rules: [(on: "Go", to: "Walk"), (after: 400, to: "Walk")]),
                    (name: "Walk", rules: [(after: 300, to: "Work")]),
                    (name: "Work", rules: [(after: 200, to: "{extra}")]),
                    (name: "{extra}", rules: [(after: 100, to: "Rest")]),
                ]),
                (name: "Eyes", initial: "Open", states: [
                    (name: "Open", rules: [(after: {}, to: "Shut")]),
                    (name: "Shut", rules: [(after: 50, to: "Open")]),
                ]),
            ])])"#,
            form + 1,
        );
        fs::write(self.folder.path().join(FILE), text).unwrap();
        extra
    }

    /// Loads or reloads that form of the chart, and runs frames until machines have it.
    pub fn load(&mut self, form: usize) -> Handle<Chart<Unit>> {
        let extra = self.write(form);
        let server = self.app.world().resource::<AssetServer>();
        let chart = server.get_handle(FILE).inspect(|_| server.reload(FILE));
        let chart = chart.unwrap_or_else(|| server.load(FILE));
        for _ in 0..60_000 {
            std::thread::sleep(Duration::from_millis(1));
            self.app.update();
            let loaded = self.app.world().resource::<Assets<Chart<Unit>>>().get(&chart);
            if loaded.is_some_and(|it| it.table().states().any(|state| state.name() == extra)) {
                self.app.update();
                return chart;
            }
        }
        panic!("the chart never loaded");
    }
}
