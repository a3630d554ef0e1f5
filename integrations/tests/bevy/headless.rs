//! An app with no window, whose time the test sets.

use std::time::Duration;

use bevy::{app::Plugins, prelude::*, scene::ScenePlugin, time::TimeUpdateStrategy};

pub fn app<M>(plugins: impl Plugins<M>) -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, AssetPlugin::default(), ScenePlugin, TransformPlugin))
        .add_plugins(plugins);
    app.finish();
    app.cleanup();
    app.step(0);
    app
}

pub trait Frames {
    /// Runs one frame of this length.
    fn step(&mut self, ms: u64);

    /// Runs frames in which no game time passes until `done`.
    fn wait(&mut self, done: impl Fn(&World) -> bool);
}

impl Frames for App {
    fn step(&mut self, ms: u64) {
        let delta = TimeUpdateStrategy::ManualDuration(Duration::from_millis(ms));
        self.insert_resource(delta).update();
    }

    #[track_caller]
    fn wait(&mut self, done: impl Fn(&World) -> bool) {
        for _ in 0..60_000 {
            if done(self.world()) {
                return;
            }
            self.step(0);
            std::thread::sleep(Duration::from_millis(1));
        }
        panic!("it never happened");
    }
}
