use bevy_detent::{MachineFinished, prelude::*};
use bevy_ecs::prelude::*;

use crate::{
    game::{Game, Notes},
    language::hero::*,
    logs,
};

table! {
    static HERO: Table<Hero> {
        any { on Light => Combo; on Kill => Dead; when is_hurt => Idle; }

        Idle { after 1000 ms => Dead; }
        Combo {
            initial Jab;
            done => Idle;

            Jab { after 100 ms => Spent; }
            Spent { final; }
        }
        Dead { final; }
    }
}

#[test]
fn an_inner_final_state_lasts_no_frame_and_does_not_finish_the_machine() {
    let plugin = plugin().with_state_component(Spent, Mark(0));
    let (mut game, hero) = Game::with_hero(plugin, &HERO);
    game.send(hero, [Light]);
    let (seen, _) = (game.observe(), game.moves());
    game.step(100);
    assert_eq!(game.moves(), "Jab > Spent (timeout), Spent > Idle (done)");
    assert_eq!(
        seen.take(),
        "Jab to Spent, Spent from Jab, Spent to Idle, Combo to Idle, Idle from Spent"
    );
    assert_eq!(game.mark(hero), None);
}

#[test]
fn a_machine_finishes_once_however_it_gets_there() {
    let ways: [fn(&mut Game, Entity); 4] = [
        |game, hero| game.send(hero, [Kill]),
        |game, _| game.step(1000),
        |game, hero| _ = game.entity(hero).request(Dead),
        |game, hero| game.machine_mut(hero).defer(Dead).unwrap(),
    ];
    for finish in ways {
        let (mut game, hero) = Game::with_hero(plugin(), &HERO);
        let seen = game.observe();
        finish(&mut game, hero);
        game.steps(2, 10);
        assert_eq!(seen.take(), "Idle to Dead, Dead from Idle, finished in Dead");
    }
}

#[test]
fn only_a_request_moves_a_finished_machine() {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    game.send(hero, [Kill]);
    game.hurt(hero);
    game.steps(2, 10);
    assert!(!game.now::<Hero, _>(|machines| machines.send(hero, Light)).unwrap());
    assert!(game.machine::<Hero>(hero).is_finished());
    game.entity(hero).request(Combo);
    assert_eq!(game.leaves(hero), "Jab");
    logs::assert_none();
}

#[test]
fn a_start_in_a_final_state_finishes_and_a_load_of_one_does_not() {
    let (mut game, _) = Game::with_hero(plugin(), &HERO);
    let seen = game.observe();
    let dead = game.hero(StateMachine::new(&HERO).starting_in(Dead));
    game.frame();
    assert_eq!(seen.take(), "Dead from -, finished in Dead");

    let loaded = game.hero(StateMachine::from_save(game.machine::<Hero>(dead).save()));
    game.frame();
    assert_eq!((game.machine::<Hero>(loaded).is_finished(), &*seen.take()), (true, ""));
}

#[test]
fn an_observer_of_one_final_state_can_despawn_the_entity() {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    let (seen, notes) = Notes::pair();
    let bury = |it: On<MachineFinished<Hero>>, mut commands: Commands| {
        commands.entity(it.entity).despawn();
    };
    let other = move |_: On<MachineFinished<Hero>>| notes.add("another state");
    game.add_observer(bury.run_if(for_state(Dead))).add_observer(other.run_if(for_state(Spent)));
    game.step(1000);
    assert_eq!((game.exists(hero), &*seen.take()), (false, ""));
    logs::assert_none();
}
