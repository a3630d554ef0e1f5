use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{game::Game, language::hero::*, logs};

table! {
    static HERO: Table<Hero> {
        Alive {
            initial Idle;
            enter entered;
            exit exited;
            on Hit do note;
            on Kill do |body, _| body.is_hurt = true;
            on Duck do |_, ctx| { ctx.reenter(Alive); };
            on Fire => Alive, reenter;
            every 100 ms do note;
            always when is_hurt && !in(Jab) => Dead;

            Idle {
                enter entered;
                exit exited;
                on Light do |_, ctx| { ctx.commands().spawn(Mark(0)); } => Jab;
            }
            Jab { enter entered; exit exited; on Light do note => Jab; }
        }
        Dead {}
    }
}

#[test]
fn a_rule_that_stays_is_no_change_and_is_not_announced() {
    for plugin in [plugin(), plugin().with_state_component(Alive, Mark(0))] {
        let (mut game, hero) = Game::with_hero(plugin, &HERO);
        assert!(game.changes(hero, |game| game.send(hero, [Light])));
        let (seen, ..) = (game.observe(), game.hero_calls(hero), game.moves());
        assert!(!game.changes(hero, |game| game.send(hero, [Hit, Light])));
        assert!(!game.changes(hero, |game| game.step(250)));
        assert_eq!([game.hero_calls(hero), game.moves(), seen.take()], ["Hit, Light, x2", "", ""]);
        assert_eq!(game.active(hero), "Alive 250, Jab 250");
    }
}

#[test]
fn an_actions_commands_come_between_the_exits_and_the_entries() {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    let seen = game.observe();
    let notes = seen.clone();
    game.add_observer(move |_: On<Add<Mark>>| notes.add("spawned"));
    game.send(hero, [Light]);
    assert_eq!(seen.take(), "Idle to Jab, spawned, Jab from Idle");
}

#[test]
fn always_moves_within_the_send_or_in_the_next_update() {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    game.send(hero, [Kill]);
    assert_eq!(game.moves(), "Idle > Dead (always)");

    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    game.hurt(hero);
    game.step(10);
    assert_eq!(game.moves(), "Idle > Dead (always)");
}

#[test]
fn every_way_to_reenter_an_ancestor_begins_a_new_visit() {
    let ways: [fn(&mut Game, Entity); 4] = [
        |game, hero| game.send(hero, [Fire]),
        |game, hero| game.send(hero, [Duck]),
        |game, hero| _ = game.entity(hero).reenter(Alive),
        |game, hero| game.now(|machines| machines.reenter(hero, Alive)).unwrap(),
    ];
    for reenter in ways {
        let plugin = plugin().with_state_component(Alive, Mark(0));
        let (mut game, hero) = Game::with_hero(plugin, &HERO);
        game.send(hero, [Light]);
        game.step(50);
        game.hero_calls(hero);
        game.entity(hero).insert(Mark(7));
        let scoped = game.spawn(DespawnOnStateExit::new(hero, Alive));

        reenter(&mut game, hero);
        assert_eq!(game.hero_calls(hero), "exit Jab, exit Alive, enter Alive, enter Idle");
        assert_eq!(game.active(hero), "Alive 0, Idle 0");
        assert_eq!((game.mark(hero), game.exists(scoped)), (Some(0), false));
    }
    logs::assert_none();
}

#[test]
fn the_recorder_names_the_action_and_the_clause_that_said_no() {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    game.send(hero, [Light, Kill]);
    game.entity(hero).insert(RecordTransitions::default());
    game.send(hero, [Hit]);
    assert_eq!(
        game.recorded(hero),
        ["in Jab: event Hit, did note", "in Jab: guard !in(Jab) said no to Dead"]
    );
}
