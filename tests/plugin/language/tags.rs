use bevy_detent::prelude::*;
use bevy_ecs::{prelude::*, system::RunSystemOnce};

use crate::{
    game::{Game, Notes},
    language::hero::*,
    logs,
};

const TAG: &str = "Attacking";

table! {
    static HERO: Table<Hero> {
        Idle { on Light => Jab; }
        Jab { tag Attacking, Quick; on Light => Cross; }
        Cross { tag Attacking; on Light => Idle; }
        Combo { tag Attacking; initial Spent; Spent {} }
    }
}

fn bound() -> FsmPlugin<Hero> {
    plugin().with_state_component(TAG, Mark(0))
}

#[test]
fn what_is_bound_to_a_tag_lasts_while_it_passes_from_state_to_state() {
    let (mut game, hero) = Game::with_hero(bound(), &HERO);
    assert_eq!(game.mark(hero), None);
    game.send(hero, [Light]);
    assert_eq!(game.mark(hero), Some(0));
    game.entity(hero).insert(Mark(7));
    let scoped = [TAG, "Quick"].map(|tag| game.spawn(DespawnOnStateExit::new::<Hero>(hero, tag)));
    let bound = |game: &Game| (game.mark(hero), scoped.map(|entity| game.exists(entity)));

    game.send(hero, [Light]);
    assert_eq!(bound(&game), (Some(7), [true, false]));
    game.entity(hero).restart::<Hero>();
    assert_eq!(bound(&game), (Some(7), [true, false]));
    game.send(hero, [Light]);
    assert_eq!(bound(&game), (None, [false, false]));
    logs::assert_none();
}

#[test]
fn what_is_bound_to_a_tag_follows_a_restore_a_load_and_a_stop() {
    let (mut game, hero) = Game::with_hero(bound(), &HERO);
    let idle = game.machine::<Hero>(hero).snapshot();
    game.send(hero, [Light]);
    let jab = game.machine::<Hero>(hero).save();

    let scoped = game.spawn(DespawnOnStateExit::new::<Hero>(hero, TAG));
    game.machine_mut::<Hero>(hero).restore(&idle).unwrap();
    game.frame();
    assert_eq!((game.mark(hero), game.exists(scoped)), (None, false));

    game.entity(hero).insert(StateMachine::<Hero>::from_save(jab));
    assert_eq!(game.mark(hero), Some(0));
    let scoped = game.spawn(DespawnOnStateExit::new::<Hero>(hero, TAG));
    game.entity(hero).stop::<Hero>();
    assert_eq!((game.mark(hero), game.exists(scoped)), (None, false));
}

#[test]
fn a_states_own_component_goes_before_that_of_its_tag() {
    let (mut game, hero) = Game::with_hero(bound().with_state_component(Cross, Mark(1)), &HERO);
    let marks = [Jab, Cross, Combo, Idle].map(|state| {
        game.entity(hero).request(state);
        game.mark(hero)
    });
    assert_eq!(marks, [Some(0), Some(1), Some(0), None]);
}

#[test]
fn a_machine_that_is_a_submachine_of_a_tag_runs_for_as_long_as_that_lasts() {
    states! { enum Trail { Glowing } }
    impl Fsm for Trail {
        type Data = Ecs;
        type Event = ();
    }
    table! { static TRAIL: Table<Trail> { Glowing {} } }

    let mut game =
        Game::new((plugin().with_submachine::<Trail>(TAG), FsmPlugin::<Trail>::default()));
    let hero = game.spawn((StateMachine::new(&HERO), StateMachine::new(&TRAIL), Body::default()));
    game.frame();
    let clocks = [(); 3].map(|()| {
        game.send(hero, [Light]);
        game.step(10);
        game.machine(hero).time_in_ms(Trail::Glowing)
    });
    assert_eq!(clocks, [Some(10), Some(20), None]);
}

#[test]
fn an_observer_of_a_tag_hears_of_each_state_that_has_it() {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    let (seen, entries) = Notes::pair();
    let exits = seen.clone();
    let entry = move |it: On<StateEntered<Hero>>| entries.add(format!("+{}", it.state));
    let exit = move |it: On<StateExited<Hero>>| exits.add(format!("-{}", it.state));
    game.add_observer(entry.run_if(for_state::<Hero>(TAG))).add_observer(exit.run_if(for_state::<
        Hero,
    >(
        "Quick"
    )));
    game.send(hero, [Light, Light, Light]);
    game.entity(hero).request(Spent);
    assert_eq!(seen.take(), "+Jab, -Jab, +Cross, +Combo");
}

#[test]
fn a_state_in_a_message_has_its_own_tags_only() {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    game.entity(hero).request(Jab).request(Cross).request(Spent);
    let states = game.messages::<Hero>().into_iter().map(|it| it.to.unwrap());
    let tags: Vec<_> = states.map(|to| [TAG, "Quick", "Jab"].map(|tag| to.has_tag(tag))).collect();
    assert_eq!(tags, [[true, true, false], [true, false, false], [false; 3]]);
}

#[test]
fn run_conditions_and_queries_ask_for_a_tag() {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    let ask = |game: &mut Game| {
        let world = game.world_mut();
        let count = |machines: Query<&StateMachine<Hero>>| machines.count_in(TAG);
        let any: bool = world.run_system_once(any_in_state::<Hero, _>(TAG)).unwrap();
        let own: bool = world.run_system_once(entity_in_state::<Hero, _>(hero, TAG)).unwrap();
        (any, own, world.run_system_once(count).unwrap())
    };
    assert_eq!(ask(&mut game), (false, false, 0));
    game.hero(StateMachine::new(&HERO).starting_in(Spent));
    game.frame();
    assert_eq!(ask(&mut game), (true, false, 1));
    game.send(hero, [Light]);
    assert_eq!(ask(&mut game), (true, true, 2));
}

#[test]
fn a_tag_is_no_place_to_go_to() {
    let (mut game, hero) = Game::with_hero(plugin(), &HERO);
    game.entity(hero).request::<Hero>(TAG);
    assert_eq!(game.leaves(hero), "Idle");
    logs::assert_one(&["unknown state", TAG]);
}
