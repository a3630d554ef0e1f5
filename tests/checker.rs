//! The search that a debug build makes of each table. A binary of its own, for its logger.

#![cfg(all(debug_assertions, feature = "bevy_asset"))]

use std::{
    sync::{Mutex, mpsc},
    thread::{self, ThreadId},
    time::Duration,
};

use bevy_app::{App, TaskPoolPlugin};
use bevy_asset::AssetPlugin;
use bevy_detent::{TestRig, file::Registry, prelude::*};
use bevy_time::TimePlugin;

struct Capture(Mutex<mpsc::Sender<(ThreadId, String)>>);

impl log::Log for Capture {
    fn enabled(&self, _: &log::Metadata) -> bool {
        true
    }

    fn log(&self, record: &log::Record) {
        if record.target() == "bevy_detent::checker" {
            let line = format!("{} {}", record.level(), record.args());
            self.0.lock().unwrap().send((thread::current().id(), line)).unwrap();
        }
    }

    fn flush(&self) {}
}

states! { enum Hero { Idle, Stunned } }
events! { enum Input { Hit } }

impl Fsm for Hero {
    type Data = Ecs;
    type Event = Input;
}

table! {
    static HERO: Table<Hero> {
        Idle { on Hit => Stunned; }
        Stunned {}
    }
}

#[test]
fn each_table_is_searched_once_off_the_main_thread() {
    let (sender, lines) = mpsc::channel();
    log::set_logger(Box::leak(Box::new(Capture(Mutex::new(sender))))).unwrap();
    log::set_max_level(log::LevelFilter::Warn);

    assert!(TestRig::new(&HERO, ()).send(Input::Hit));
    let (thread, line) = lines.recv_timeout(Duration::from_secs(600)).unwrap();
    assert_ne!(thread, thread::current().id());
    assert!(line.starts_with("WARN `HERO`: the machine can get stuck in `Stunned`"), "{line}");
    assert!(line.ends_with("\n  2. `Hit` comes: it enters `Stunned`"), "{line}");
    assert!(TestRig::new(&HERO, ()).send(Input::Hit));

    let folder = tempfile::tempdir().unwrap();
    let text = "(claims: [\n(leaves: Stunned, within: 5)], states: [
        (name: Idle, rules: [(on: Hit, to: Stunned)]), (name: Stunned, rules: [(after: 6, to: Idle)])])";
    std::fs::write(folder.path().join("hero.fsm.ron"), text).unwrap();
    let assets =
        AssetPlugin { file_path: folder.path().display().to_string(), ..AssetPlugin::default() };
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, assets))
        .add_plugins(FsmPlugin::<Hero>::default().with_charts(Registry::new()));
    app.world_mut().spawn(StateMachine::<Hero>::from_chart_path("hero.fsm.ron"));
    let next = (0..60_000).find_map(|_| {
        app.update();
        lines.recv_timeout(Duration::from_millis(10)).ok()
    });
    // The second rig has not had `HERO` searched again.
    let (_, line) = next.unwrap();
    assert!(
        line.starts_with(
            "ERROR hero.fsm.ron:2:1: error: the claim `leaves Stunned within 5 ms` fails"
        ),
        "{line}"
    );
}
