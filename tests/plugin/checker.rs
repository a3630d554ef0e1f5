//! The search that a debug build makes of each table.

use std::{sync::atomic::Ordering, thread, time::Duration};

use bevy_app::TaskPoolPlugin;
use bevy_asset::AssetPlugin;
use bevy_detent::{TestRig, file::Registry, prelude::*};

use crate::{game::Game, logs};

/// Waits for a finding that has `word`, and takes it.
fn finding(word: &str, mut meanwhile: impl FnMut()) -> (thread::ThreadId, String) {
    let found = (0..60_000).find_map(|_| {
        meanwhile();
        thread::sleep(Duration::from_millis(10));
        logs::FINDINGS.lock().unwrap().extract_if(.., |(_, line)| line.contains(word)).next()
    });
    found.unwrap()
}

states! { enum Hero { Idle, Stunned } }
events! { enum Input { Hit } }

impl Fsm for Hero {
    type Data = Ecs;
    type Event = Input;
}

table! {
    static SEARCHED: Table<Hero> {
        Idle { on Hit => Stunned; }
        Stunned {}
    }
}

#[test]
fn each_table_is_searched_once_off_the_main_thread() {
    logs::capture();
    logs::SEARCHES.store(true, Ordering::Relaxed);

    assert!(TestRig::new(&SEARCHED, ()).send(Input::Hit));
    let (thread, line) = finding("`SEARCHED`", || ());
    assert_ne!(thread, thread::current().id());
    assert!(line.starts_with("WARN `SEARCHED`: the machine can get stuck in `Stunned`"), "{line}");
    assert!(line.ends_with("\n  2. `Hit` comes: it enters `Stunned`"), "{line}");
    assert!(TestRig::new(&SEARCHED, ()).send(Input::Hit));

    let folder = tempfile::tempdir().unwrap();
    let text = "(claims: [\n(leaves: Stunned, within: 5)], states: [
        (name: Idle, rules: [(on: Hit, to: Stunned)]), (name: Stunned, rules: [(after: 6, to: Idle)])])";
    std::fs::write(folder.path().join("searched.fsm.ron"), text).unwrap();
    let assets =
        AssetPlugin { file_path: folder.path().display().to_string(), ..AssetPlugin::default() };
    let plugin = FsmPlugin::<Hero>::default().with_charts(Registry::new());
    let mut game = Game::new((TaskPoolPlugin::default(), assets, plugin));
    game.spawn(StateMachine::<Hero>::from_chart_path("searched.fsm.ron"));
    let (_, line) = finding("searched.fsm.ron", || game.frame());
    logs::SEARCHES.store(false, Ordering::Relaxed);
    let is_searched_again =
        logs::FINDINGS.lock().unwrap().iter().any(|(_, it)| it.contains("`SEARCHED`"));
    assert!(!is_searched_again);
    assert!(
        line.starts_with(
            "ERROR searched.fsm.ron:2:1: error: the claim `leaves Stunned within 5 ms` fails"
        ),
        "{line}"
    );
}
