//! What the examples share: an app with no window, whose frames take a fixed time.

use std::time::Duration;

use bevy_app::{App, TaskPoolPlugin};
use bevy_time::{TimePlugin, TimeUpdateStrategy};

const FRAME_MS: u64 = 20;

/// Stands in for `DefaultPlugins`.
pub fn headless_app() -> App {
    if log::set_logger(&Console).is_ok() {
        log::set_max_level(log::LevelFilter::Info);
    }
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(FRAME_MS)));
    app
}

/// Runs the frames of `ms` milliseconds of game time, as fast as it can.
pub fn play(app: &mut App, ms: u64) {
    for _ in 0..ms.div_ceil(FRAME_MS) {
        app.update();
    }
}

struct Console;

impl log::Log for Console {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        println!("[{}] {}", record.level(), record.args());
    }

    fn flush(&self) {}
}
