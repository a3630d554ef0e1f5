use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{game::Game, language::hero::*, logs};

table! {
    static HERO: Table<Hero> {
        queue 3;
        any { hold Light for 100 ms; }

        Reload { hold Job; on Fire => Ready; on Light when is_hurt => Jab; }
        Ready { on Job do note; on Light => Jab; }
        Jab {}
    }
}

fn holding(events: impl IntoIterator<Item = Input>) -> (Game, Entity) {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    game.send(hero, events);
    (game, hero)
}

#[test]
fn an_early_press_counts_until_the_machines_own_time_has_passed() {
    for (speed, ms, state) in
        [(1.0, 99, "Jab"), (1.0, 100, "Ready"), (0.5, 198, "Jab"), (0.5, 200, "Ready")]
    {
        let (mut game, hero) = holding([Light]);
        game.machine_mut::<Hero>(hero).set_speed(speed);
        game.steps(ms, 1);
        game.send(hero, [Fire]);
        assert_eq!(game.leaves(hero), state, "{ms} ms at {speed}");
    }
    logs::assert_none();
}

#[test]
fn a_held_event_does_not_age_while_the_machine_is_paused() {
    let (mut game, hero) = holding([Light]);
    game.machine_mut::<Hero>(hero).pause();
    game.step(5000);
    game.send(hero, [Fire]);
    assert_eq!(game.moves(), "Reload > Ready (event), Ready > Jab (event)");
}

#[test]
fn holding_is_no_change_and_an_update_offers_the_event_again() {
    let (mut game, hero) = holding([]);
    assert!(!game.changes(hero, |game| game.send(hero, [Light])));
    assert!(!game.changes(hero, |game| game.step(10)));
    game.hurt(hero);
    assert!(game.changes(hero, |game| game.step(10)));
    assert_eq!([game.leaves(hero), game.held(hero)], ["Jab", ""]);
}

#[test]
fn events_come_back_in_order_with_their_data_however_they_were_sent() {
    let (mut game, hero) = holding([Job(1)]);
    assert!(game.now::<Hero, _>(|machines| machines.send(hero, Job(2))).unwrap());
    game.machine_mut::<Hero>(hero).post(Job(3));
    game.steps(3, 1000);
    let clone = game.hero(game.machine(hero).clone());
    for hero in [hero, clone] {
        game.send(hero, [Fire]);
        assert_eq!(game.hero_calls(hero), "Job(1), Job(2), Job(3)");
    }
}

#[test]
fn one_that_does_not_fit_is_refused_and_logged_once() {
    let (mut game, hero) = holding([1, 2, 3, 4].map(Job));
    logs::assert_one(&["Job", "Reload", "queue"]);
    assert!(!game.now::<Hero, _>(|machines| machines.send(hero, Job(5))).unwrap());
    game.send(hero, [Fire]);
    assert_eq!(game.hero_calls(hero), "Job(1), Job(2), Job(3)");
    logs::assert_none();
}

#[test]
fn stop_and_reset_empty_the_queue() {
    let ends: [fn(EntityWorldMut); 2] =
        [|mut hero| _ = hero.stop::<Hero>(), |mut hero| _ = hero.reset::<Hero>()];
    for end in ends {
        let (mut game, hero) = holding([Job(1), Light]);
        end(game.entity(hero));
        game.entity(hero).start_in(Ready);
        assert_eq!([game.leaves(hero), game.held(hero), game.hero_calls(hero)], ["Ready", "", ""]);
    }
}

#[test]
fn a_snapshot_and_a_save_have_the_events_and_the_time_that_is_left() {
    let (mut game, hero) = holding([Job(1), Light]);
    game.step(60);
    let snapshot = game.machine::<Hero>(hero).snapshot();

    let save = game.machine::<Hero>(hero).save();

    game.send(hero, [Fire]);
    game.machine_mut::<Hero>(hero).restore(&snapshot).unwrap();
    let heroes = [hero, game.hero(StateMachine::from_save(save))];
    game.step(39);
    assert_eq!(heroes.map(|hero| game.held(hero)), ["Job, Light"; 2]);
    game.step(1);
    assert_eq!(heroes.map(|hero| game.held(hero)), ["Job"; 2]);
}

#[cfg(feature = "serialize")]
#[test]
fn a_save_brings_the_data_of_events_to_another_game() {
    let (mut game, hero) = holding([Job(1), Job(2)]);
    game.machine_mut::<Hero>(hero).post(Job(3));
    let text = ron::to_string(&game.machine::<Hero>(hero).save()).unwrap();

    let (mut game, _) = holding([]);
    let hero = game.hero(StateMachine::from_save(ron::from_str(&text).unwrap()));
    game.step(10);
    game.send(hero, [Fire]);
    assert_eq!(game.hero_calls(hero), "Job(1), Job(2), Job(3)");
    logs::assert_none();
}

#[test]
fn the_recorder_tells_of_holding_and_of_expiry() {
    let (mut game, hero) = holding([]);
    game.entity(hero).insert(RecordTransitions::default());
    game.send(hero, [Light]);
    game.step(100);
    assert_eq!(
        game.recorded(hero),
        [
            "in Reload: guard is_hurt said no to Jab on Light",
            "in Reload: held event `Light`",
            "in Reload: held event `Light` expired"
        ]
    );
}
