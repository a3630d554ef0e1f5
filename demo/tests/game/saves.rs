use std::{fs, path::Path, sync::Arc};

use bevy::prelude::*;
use bevy_detent::prelude::*;
use stealth::{
    crowd,
    guard::Guard,
    level,
    save::Museum,
    screen::{Choice, Pause, PauseKey, Screen},
    thief::Gem,
};

use crate::harness::Game;

const GOLDEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/game/save-v1.ron");

fn load(game: &mut Game, path: &Path) {
    game.send::<Screen>(Choice::Load(Arc::new(Museum::read(path).unwrap())));
}

fn everything(game: &mut Game) -> String {
    ron::to_string(&Museum::of(game.app.world_mut())).unwrap()
}

#[test]
fn a_round_saved_in_a_chase_goes_on_the_same_in_a_new_game() {
    let mut game = Game::new();
    game.app.world_mut().run_system_cached(crowd::release).unwrap();
    game.thief_at().0 = level::place(b'f') - Vec2::X * 5.0;
    game.play_until(2, |game| game.guard(1).is_in(Guard::Alert));
    game.play(600);
    let path = game.folder.join("save.ron");
    Museum::of(game.app.world_mut()).write(&path).unwrap();
    let at_save = everything(&mut game);
    game.play(1500);

    let mut other = Game::at_menu();
    load(&mut other, &path);
    assert!(everything(&mut other) == at_save, "it loads differently");
    other.play(1500);
    assert!(everything(&mut other) != at_save, "it stands still");
    assert!(everything(&mut other) == everything(&mut game), "it goes on differently");
}

#[test]
fn a_save_of_version_1_loads() {
    let mut game = Game::at_menu();
    load(&mut game, Path::new(GOLDEN));
    assert_eq!((game.screen(), game.count::<Gem>()), (Screen::Playing, 5));
    assert!(game.guard(0).active().eq([("Patrol", 5385), ("Look", 588)]));
}

#[test]
fn a_newer_save_and_a_damaged_one_are_refused() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("refused.ron");
    let refusal = |text: &str| {
        fs::write(&path, text).unwrap();
        Museum::read(&path).unwrap_err().to_string()
    };
    let golden = fs::read_to_string(GOLDEN).unwrap();
    let newer = refusal(&golden.replacen("version:1", "version:2", 1));
    assert_eq!(newer, "it has version 2, and this game reads 1");
    assert!(refusal(&golden[..golden.len() / 2]).starts_with("1:"));
}

#[test]
fn a_save_loads_even_if_an_edit_has_just_removed_a_guards_state() {
    let mut game = Game::with_guards(&[1]);
    game.send::<Pause>(PauseKey::Toggle);
    game.edit_chart(1, r#""Walk""#, r#""Stroll""#);
    let path = game.folder.join("save.ron");
    Museum::of(game.app.world_mut()).write(&path).unwrap();
    load(&mut game, &path);
    game.play(100);
    assert_eq!(game.guard(1).current_name(), Some("Stroll"));
}
