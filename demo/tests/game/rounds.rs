use bevy::prelude::*;
use bevy_detent::prelude::*;
use stealth::{
    Position,
    crowd::{self, CROWD, Mouse, Whiskers},
    guard::{Guard, HALF_CONE, Mind, sight},
    level::{self, Level},
    noise::Pebble,
    screen::{Choice, Pause, PauseKey, Screen},
    thief::{Controls, Gem, Thief},
};

use crate::harness::Game;

fn steal_everything(game: &mut Game) {
    let gems: Vec<_> = level::marked(b'*').collect();
    for index in [0, 1, 4, 2, 3] {
        game.go_to(gems[index]);
    }
    game.go_to(level::place(b'E'));
}

#[test]
fn the_exit_opens_only_with_all_five_gems() {
    let mut game = Game::with_guards(&[]);
    game.go_to(level::place(b'E'));
    assert_eq!((game.screen(), game.count::<Gem>()), (Screen::Playing, 5));
    steal_everything(&mut game);
    assert_eq!((game.screen(), game.count::<Gem>()), (Screen::Won, 0));

    game.send::<Screen>(Choice::Start);
    assert_eq!((game.screen(), game.count::<Gem>(), game.count::<Mind>()), (Screen::Playing, 5, 6));
}

#[test]
fn a_thief_who_ignores_the_guards_loses() {
    for run in [false, true] {
        let mut game = Game::new();
        game.controls().run = run;
        steal_everything(&mut game);
        assert_eq!(game.screen(), Screen::Lost, "run: {run}, {:?}", game.one::<Thief>());
    }
}

#[test]
fn walls_stop_the_thief() {
    let mut game = Game::with_guards(&[]);
    (game.controls().direction, game.controls().run) = (vec2(1.0, -1.0), true);
    game.play(3000);
    let corner = vec2(8.0 - level::RADIUS, 1.0 + level::RADIUS);
    assert!(game.thief_at().0.abs_diff_eq(corner, 0.001), "{:?}", game.thief_at().0);
}

#[test]
fn pause_stops_every_clock_and_ends_with_the_round() {
    let clocks = |game: &mut Game| (game.one::<Thief>().seconds, game.guard(0).time_in_state_ms());
    let mut game = Game::new();
    game.play(500);
    let before = clocks(&mut game);
    game.send::<Pause>(PauseKey::Toggle);
    game.play(1000);
    assert_eq!(clocks(&mut game), before);
    game.send::<Pause>(PauseKey::Toggle);
    game.play(100);
    assert_eq!(clocks(&mut game).1, before.1 + 100);

    game.send::<Pause>(PauseKey::Toggle);
    game.send::<Screen>(Choice::Quit);
    assert_eq!((game.one::<StateMachine<Pause>>().current(), game.count::<Thief>()), (None, 0));
    game.send::<Screen>(Choice::Start);
    assert_eq!(game.one::<StateMachine<Pause>>().current(), Some(Pause::Running));
}

#[test]
fn mice_keep_to_the_floor_and_flee_the_thief() {
    let mut game = Game::with_guards(&[]);
    let thief = level::place(b'@');
    let near = |game: &mut Game| {
        let world = game.app.world_mut();
        let mice: Vec<_> = world.query::<&Whiskers>().iter(world).map(|mouse| mouse.at).collect();
        assert!(!mice.iter().any(|&at| level::is_wall(at)));
        mice.iter().filter(|at| at.distance(thief) < 1.2).count()
    };
    game.app.world_mut().run_system_cached(crowd::release).unwrap();
    assert_eq!(game.count::<StateMachine<Mouse>>(), CROWD);
    let before = near(&mut game);
    game.play(1000);
    assert!(near(&mut game) * 3 < before, "{before} before, {} after", near(&mut game));
}

/// A player who waits while the next steps are watched, runs when seen, and stuns who comes close.
fn play_with_care(game: &mut Game) {
    let gems: Vec<_> = level::marked(b'*').collect();
    for goal in [gems[0], gems[1], gems[4], gems[2], gems[3], level::place(b'E')] {
        game.play_until(120, |game| {
            let at = game.thief_at().0;
            let world = game.app.world_mut();
            let ahead = (world.resource::<Level>().way(at, goal) - at).normalize_or_zero();
            let (mut wait, mut chased, mut target) = (false, false, None);
            for (place, mind, machine) in
                world.query::<(&Position, &Mind, &StateMachine<Guard>)>().iter(world)
            {
                let to_next = at + ahead * 1.5 - place.0;
                let in_cone = Vec2::from_angle(mind.facing).angle_to(to_next).abs() < HALF_CONE;
                let in_view = to_next.length() < sight(machine)
                    && level::is_clear(place.0, place.0 + to_next);
                let on_to_us = machine.is_in(Guard::Alert) || machine.is_in(Guard::Suspicious);
                wait |= in_cone && in_view;
                chased |= on_to_us && in_view;
                if machine.is_in(Guard::Alert) && at.distance(place.0) < 1.5 {
                    target = Some(place.0 - at);
                }
            }
            let target =
                target.filter(|_| game.one::<Thief>().pebbles > 0 && game.count::<Pebble>() == 0);
            let direction = target.unwrap_or(if wait && !chased { Vec2::ZERO } else { ahead });
            *game.controls() = Controls { direction, run: chased, throw: target.is_some() };
            at.distance(goal) < 0.5 || game.screen() != Screen::Playing
        });
    }
}

#[test]
fn a_careful_thief_wins() {
    let mut game = Game::new();
    game.play(5100);
    play_with_care(&mut game);
    assert_eq!(game.screen(), Screen::Won, "{:?}", game.one::<Thief>());
}
