use std::time::Duration;

use bevy_app::FixedUpdate;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time};

use crate::{game::Game, language::hero::*};

table! {
    static HERO: Table<Hero> {
        Idle { on Light => Jab; }
        Jab { on Light during 2..=3 ticks => Cross; after 5 ticks => Idle; }
        Cross { on Light during 2..=3 ticks => Idle; }
        Combo { every 100 ms do note; after 250 ms do |body, _| body.calls.push("late".into()); }
        Spent { after once stamina => Idle; }
    }
}

fn starting_in(state: Hero) -> (Game, Entity) {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    game.entity(hero).request(state);
    (game, hero)
}

/// How many frames of `ms` pass until the hero is idle.
fn frames_until_idle(game: &mut Game, hero: Entity, ms: u64) -> Option<u32> {
    (1..100).find(|_| {
        game.step(ms);
        game.machine(hero).is_in(Idle)
    })
}

#[test]
fn ticks_count_frames_unless_time_stands_still() {
    for (ms, speed) in [(0, 1.0), (16, 0.0), (16, 1.0), (5000, 1.0), (16, 0.25), (16, 3.0)] {
        let (mut game, hero) = starting_in(Jab);
        game.machine_mut::<Hero>(hero).set_speed(speed);
        assert_eq!(
            frames_until_idle(&mut game, hero, ms),
            (ms > 0 && speed > 0.0).then_some(5),
            "{ms} ms at {speed}"
        );
    }
}

#[test]
fn a_paused_machine_counts_no_ticks() {
    let (mut game, hero) = starting_in(Jab);
    game.steps(2, 16);
    game.machine_mut::<Hero>(hero).pause();
    game.steps(10, 16);
    game.machine_mut::<Hero>(hero).unpause();
    assert_eq!(frames_until_idle(&mut game, hero, 16), Some(3));
}

#[test]
fn in_a_fixed_schedule_a_tick_is_a_fixed_step() {
    let (mut game, _) = Game::with_hero(plugin().in_schedule(FixedUpdate), &HERO);
    game.insert_resource(Time::<Fixed>::from_duration(Duration::from_millis(10)));
    let hero = game.hero(StateMachine::new(&HERO));
    game.send(hero, [Light]);
    assert_eq!(frames_until_idle(&mut game, hero, 2), Some(25));
}

#[test]
fn a_window_of_ticks_opens_and_closes_also_in_a_state_that_polls_nothing() {
    for state in [Jab, Cross] {
        let taken = [0, 1, 2, 3, 4].map(|frames| {
            let (mut game, hero) = starting_in(state);
            game.steps(frames, 16);
            game.now::<Hero, _>(|machines| machines.send(hero, Light)).unwrap()
        });
        assert_eq!(taken, [false, false, true, true, false], "in {state:?}");
    }
}

#[test]
fn every_does_not_drift_and_an_after_that_stays_fires_once() {
    let (mut game, hero) = starting_in(Combo);
    let calls = [60, 60, 60, 60, 60, 350, 49, 1].map(|ms| {
        game.step(ms);
        game.hero_calls(hero)
    });
    assert_eq!(calls, ["", "x1", "", "x1", "x1, late", "x3", "", "x1"]);
}

#[test]
fn every_goes_by_the_machines_own_speed() {
    let (mut game, hero) = starting_in(Combo);
    game.machine_mut::<Hero>(hero).set_speed(0.5);
    game.steps(399, 1);
    assert_eq!(game.hero_calls(hero), "x1");
    game.step(1);
    assert_eq!(game.hero_calls(hero), "x1");
}

#[test]
fn once_keeps_what_it_read_also_in_a_save() {
    let (mut game, hero) = starting_in(Spent);
    let loaded = game.hero(StateMachine::from_save(game.machine::<Hero>(hero).save()));
    game.hurt(hero);
    game.hurt(loaded);
    game.step(99);
    assert_eq!([hero, loaded].map(|hero| game.leaves(hero)), ["Spent"; 2]);
    game.step(1);
    assert_eq!([hero, loaded].map(|hero| game.leaves(hero)), ["Idle"; 2]);
}
