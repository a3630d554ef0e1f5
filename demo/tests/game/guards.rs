use bevy::prelude::*;
use bevy_detent::{Claims, prelude::*};
use stealth::{
    guard::{self, CHART, Guard, Mind},
    level::{self, ROUTES},
    screen::Screen,
    thief::Thief,
};

use crate::harness::{CHART_TEXT, Game};

/// The guard of the long hall, who starts at its east end and walks west.
const HALL: usize = 1;

/// That guard alone, with the thief this far from it.
fn hall(offset: Vec2) -> Game {
    let mut game = Game::with_guards(&[HALL]);
    game.thief_at().0 = level::place(b'f') + offset;
    game
}

#[test]
fn the_tables_in_rust_have_no_warnings() {
    use stealth::{
        crowd::MOUSE,
        screen::{PAUSE, SCREEN},
    };
    for claims in [Claims::of(&MOUSE), Claims::of(&SCREEN), Claims::of(&PAUSE)] {
        assert_eq!(claims.check().to_string(), "");
    }
}

#[test]
fn the_chart_has_no_warnings_and_its_claims_are_proved() {
    let loaded = guard::functions().load(CHART, CHART_TEXT.as_bytes()).unwrap();
    assert_eq!(loaded.warnings().to_string(), "");
    let findings = loaded.claims().check();
    assert_eq!((findings.to_string(), findings.proved()), (String::new(), 5));
}

#[test]
fn every_guard_finishes_a_lap_and_none_sees_the_start() {
    let mut game = Game::new();
    game.play_until(60, |game| {
        let world = game.app.world_mut();
        world.query::<&Mind>().iter(world).all(|mind| mind.posts > ROUTES[mind.route].len())
    });
    assert_eq!(game.one::<Thief>().alarms, 0);
}

#[test]
fn a_thief_who_stands_in_sight_is_chased_and_caught() {
    let mut game = hall(vec2(-4.0, 0.0));
    game.play_until(10, |game| game.screen() == Screen::Lost);
    let story = game.story(HALL);
    assert!(story.starts_with("Walk Suspicious Chase Attack Recover Chase"), "{story}");
    assert_eq!(game.one::<Thief>().alarms, 1);
}

#[test]
fn a_guard_who_loses_the_thief_searches_and_patrols_again() {
    let mut game = hall(vec2(-4.0, 0.0));
    game.play_until(2, |game| game.guard(HALL).is_in(Guard::Alert));
    game.play(100);
    game.thief_at().0 = level::place(b'@');
    game.play_until(10, |game| game.guard(HALL).is_in(Guard::Patrol));
    assert_eq!(game.story(HALL), "Walk Suspicious Chase Search Walk");
}

#[test]
fn walls_shadows_distance_and_backs_hide_the_thief() {
    let is_seen = |offset| {
        let mut game = hall(offset);
        assert!(!level::is_wall(game.thief_at().0));
        game.play(40);
        game.guard(HALL).is_in(Guard::Suspicious)
    };
    assert!(is_seen(vec2(-5.0, 0.0)));
    assert!(!is_seen(vec2(-6.0, 0.0)), "too far");
    assert!(!is_seen(vec2(1.0, 0.0)), "behind");
    assert!(!is_seen(vec2(-4.4, -2.6)), "beyond a wall");

    let mut game = hall(vec2(-6.0, 1.0));
    assert!(level::is_shadow(game.thief_at().0));
    game.play(2000);
    assert_eq!(game.story(HALL), "Walk");
}

#[test]
fn running_is_heard_and_sneaking_is_not() {
    for (run, story) in [(false, "Walk"), (true, "Walk Check")] {
        let mut game = hall(vec2(0.6, -1.0));
        (game.controls().direction, game.controls().run) = (-Vec2::Y, run);
        game.play(400);
        assert_eq!(game.story(HALL), story);
    }
}

#[test]
fn a_guard_lured_from_a_nap_goes_back_to_it() {
    let mut game = Game::with_guards(&[HALL]);
    game.play_until(30, |game| game.guard(HALL).is_in(Guard::Doze));
    game.thief_at().0 = level::place(b'e') + vec2(-1.0, -1.0);
    game.controls().direction = -Vec2::X;
    game.controls().throw = true;
    game.play(60);
    game.thief_at().0 = level::place(b'@');
    game.play_until(1, |game| game.guard(HALL).is_in(Guard::Wary));
    game.play_until(10, |game| game.guard(HALL).is_in(Guard::Patrol));
    assert_eq!(game.story(HALL), "Walk Look Doze Check Search Doze");
}

#[test]
fn a_pebble_stuns_the_guard_that_it_hits() {
    let mut game = hall(vec2(-4.0, 0.0));
    game.controls().throw = true;
    game.play(2000);
    assert_eq!(game.story(HALL), "Walk Suspicious Stunned");
    assert_eq!(game.one::<Thief>().pebbles, 2);
}

#[test]
fn guards_follow_an_edited_chart_and_keep_their_clocks() {
    let mut game = Game::with_guards(&[HALL]);
    game.play(1000);
    let before = game.guard(HALL).time_in_ms(Guard::Patrol);
    game.edit_chart(HALL, r#"(when: "at_post","#, "(after: 1100,");

    assert_eq!(game.guard(HALL).time_in_ms(Guard::Patrol), before);
    game.play(200);
    assert_eq!(game.story(HALL), "Walk Look");
}
