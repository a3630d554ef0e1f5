//! Work that was accepted runs to its end, a loop is cut, and failures come first.

use std::time::Duration;

use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{game::Game, language::hero::*, logs};

fn jobs(count: u32) -> String {
    list((0..count).map(|number| format!("Job({number})")))
}

#[test]
fn queues_grow_for_sent_held_and_posted_events() {
    table! {
        static WORKER: Table<Hero> {
            Idle { hold Job; on Light => Ready; }
            Ready {
                on Job do note;
                on Fire do |_, ctx| (0..300).for_each(|job| ctx.send(Job(job)).result().unwrap());
            }
        }
    }
    let (mut game, hero) = Game::with_hero(plugin().with_table(&WORKER), &WORKER);
    game.send(hero, (0..300).map(Job));
    let text = ron::to_string(game.machine::<Hero>(hero)).unwrap();
    game.entity(hero).insert(ron::from_str::<StateMachine<Hero>>(&text).unwrap());
    game.send(hero, [Light]);
    assert_eq!(game.hero_calls(hero), jobs(300));

    game.send(hero, [Fire]);
    assert_eq!(game.hero_calls(hero), jobs(300));

    (0..3000).for_each(|job| game.machine_mut::<Hero>(hero).post(Job(job)));
    game.step(1);
    assert_eq!(game.hero_calls(hero), jobs(3000));
    logs::assert_none();
}

#[test]
fn a_loop_is_cut_in_a_valid_state_and_logged_once_with_its_states() {
    table! {
        static LOOP: Table<Hero> {
            Idle { on Hit => Jab; }
            Jab { always when |_, _| true => Cross; }
            Cross { always when |_, _| true => Jab; }
        }
    }
    let (mut game, hero) = Game::with_hero(plugin(), &LOOP);
    game.send(hero, [Hit]);
    game.steps(3, 1);
    logs::assert_one(&["Jab, Cross"]);
    assert_eq!(game.machine::<Hero>(hero).active().count(), 1);
}

fn switch_off(body: &mut Me<Hero>, ctx: &mut Ctx<Hero>) -> Result<(), Input> {
    exited(body, ctx);
    if body.is_hurt { Err(Kill) } else { Ok(()) }
}

#[derive(Component, Clone)]
struct Reversing;

table! {
    static MOTOR: Table<Hero> {
        any { on Kill => Dead; }
        Jab { exit switch_off; on Light => Cross; after 10 ms => Cross; }
        Cross { enter entered; }
        Dead { enter entered; }
    }
    static CARELESS: Table<Hero> {
        Jab { exit switch_off; on Light => Cross; after 10 ms => Cross; }
        Cross { enter entered; }
    }
}

/// By the engine, and by a crowd's route.
const WAYS_OUT: [fn(&mut Game, Entity); 2] =
    [|game, hero| game.send(hero, [Light]), |game, _| game.step(10)];

#[test]
fn nothing_is_entered_between_a_failure_and_its_target() {
    for leave in WAYS_OUT {
        let (mut game, hero) =
            Game::with_hero(plugin().with_state_component(Cross, Reversing), &MOTOR);
        game.add_observer(|it: On<StateEntered<Hero>>| assert!(it.state != Cross));
        game.add_observer(|_: On<Add<Reversing>>| panic!("it was never entered"));
        game.entity(hero).get_mut::<Body>().unwrap().is_hurt = true;
        leave(&mut game, hero);
        assert_eq!(game.hero_calls(hero), "exit Jab, enter Dead");
        assert!(
            game.messages::<Hero>().iter().all(|it| it.to.as_ref().is_none_or(|to| *to != Cross))
        );
        logs::assert_none();
    }
}

#[test]
fn a_failure_that_no_rule_takes_stops_the_machine_and_is_logged() {
    for leave in WAYS_OUT {
        let (mut game, hero) = Game::with_hero(plugin(), &CARELESS);
        game.entity(hero).get_mut::<Body>().unwrap().is_hurt = true;
        leave(&mut game, hero);
        assert_eq!(
            (&*game.hero_calls(hero), game.machine::<Hero>(hero).is_running()),
            ("exit Jab", false)
        );
        logs::assert_one(&["Kill"]);
    }
}

#[test]
fn ticks_stand_still_with_the_clocks() {
    table! { static WAIT: Table<Hero> { Idle { after 3 ticks => Dead; } Dead {} } }
    let (mut game, hero) = Game::with_hero(plugin(), &WAIT);
    game.steps(10, 0);
    game.machine_mut::<Hero>(hero).set_speed(0.0);
    game.steps(10, 16);
    game.machine_mut::<Hero>(hero).set_speed(1.0);
    game.steps(2, 16);
    assert!(game.machine::<Hero>(hero).is_in(Idle));
    game.step_by(Duration::from_micros(10));
    assert!(game.machine::<Hero>(hero).is_in(Dead));
}
