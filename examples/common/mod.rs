//! What the examples share: an app with no window, whose frames take a fixed time.

#![allow(dead_code, reason = "each example uses a part of this")]

use std::time::Duration;

use bevy_app::{App, TaskPoolPlugin};
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy};

pub const FRAME_MS: u64 = 20;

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

/// A loading screen: runs frames until `is_ready` says yes.
pub fn wait_until(app: &mut App, mut is_ready: impl FnMut(&World) -> bool) -> Result {
    for _ in 0..5000 {
        if is_ready(app.world()) {
            return Ok(());
        }
        std::thread::sleep(Duration::from_millis(1));
        app.update();
    }
    Err("it did not load".into())
}

/// A system that prints each transition.
pub fn narrate<M: Fsm>(
    time: Res<Time>,
    mut transitions: MessageReader<Transitioned<M>>,
    names: Query<&Name>,
) {
    for Transitioned { entity, from, to, cause, .. } in transitions.read() {
        let who = names.get(*entity).map_or("", Name::as_str);
        let [from, to] = [from, to].map(|state| state.as_ref().map_or("-", |state| state.name()));
        println!("{:5.2} s  {who}: {from} -> {to} ({cause})", time.elapsed_secs());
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
