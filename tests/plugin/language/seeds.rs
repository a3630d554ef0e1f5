use std::collections::HashSet;

use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{game::Game, language::hero::*, logs};

table! {
    static DICE: Table<Hero> {
        seed;
        Idle { enter roll; on Hit do roll; }
    }
}

impl Game {
    /// What the hero has drawn since the last look, and one number more.
    fn draws(&mut self, hero: Entity) -> String {
        self.send(hero, [Hit]);
        self.hero_calls(hero)
    }
}

/// What machines with no seed draw, that come in each of the ways that a machine can.
fn default_draws(plugin: FsmPlugin<Hero>, other_entities: usize) -> Vec<String> {
    let mut game = Game::new(plugin.with_table(&DICE));
    (0..other_entities).for_each(|_| _ = game.spawn(()));
    let bundle = || (StateMachine::new(&DICE), Body::default());
    let mut heroes = Vec::new();
    for ms in [0, 0, 16, 16] {
        heroes.extend(game.world_mut().spawn_batch((0..600).map(|_| bundle())));
        heroes.push(game.commands(|commands| commands.spawn(bundle()).id()));
        heroes.push(game.hero(StateMachine::from_save(StateMachine::new(&DICE).save())));
        game.step(ms);
    }
    // No hook sees a machine that is assigned in place.
    heroes[..4].iter().for_each(|&hero| *game.machine_mut(hero) = StateMachine::new(&DICE));
    heroes[..4].iter().for_each(|&hero| _ = game.hero_calls(hero));
    game.step(16);
    heroes.into_iter().map(|hero| game.draws(hero)).collect()
}

#[test]
fn machines_with_no_seed_differ_and_are_the_same_in_every_run() {
    let draws = default_draws(plugin(), 0);
    assert_eq!(draws.iter().collect::<HashSet<_>>().len(), draws.len());
    assert!(draws == default_draws(plugin(), 33), "they depend on the entities' ids");
    assert!(draws == default_draws(plugin().serial(), 0), "they depend on the threads");
    logs::assert_none();
}

#[test]
fn a_seed_decides_the_draws_whenever_it_is_given() {
    let (mut game, running) = Game::with_hero(plugin(), &DICE);
    let waiting = StateMachine::from_save(StateMachine::new(&DICE).save());
    let [first, waited, other] = [
        StateMachine::new(&DICE).with_seed(7),
        waiting.with_seed(7),
        StateMachine::new(&DICE).with_seed(0),
    ]
    .map(|machine| game.hero(machine));
    game.step(16);
    let late = game.hero(StateMachine::new(&DICE).with_seed(7));
    game.machine_mut::<Hero>(running).set_seed(7);
    game.send(running, [Hit]);

    let draws = game.draws(first);
    assert_eq!([waited, late, running].map(|hero| game.draws(hero)), [&*draws; 3]);
    assert_ne!(game.draws(other), draws);
}

#[test]
fn a_default_seed_is_in_snapshots_saves_and_clones() {
    let (mut game, hero) = Game::with_hero(plugin(), &DICE);
    let machine = game.machine::<Hero>(hero);
    let (snapshot, save, clone) = (machine.snapshot(), machine.save(), machine.clone());
    let next = game.draws(hero);
    assert_ne!(game.draws(hero), next);

    let (mut other, restored) = Game::with_hero(plugin(), &DICE);
    other.step(500);
    other.draws(restored);
    other.machine_mut::<Hero>(restored).restore(&snapshot).unwrap();
    let [loaded, cloned] = [StateMachine::from_save(save), clone].map(|it| other.hero(it));
    other.step(16);
    assert_eq!([restored, loaded, cloned].map(|hero| other.draws(hero)), [&*next; 3]);
}

#[test]
fn each_copy_of_a_machine_that_has_not_started_gets_its_own_seed() {
    let (mut game, _) = Game::with_hero(plugin(), &DICE);
    let prefab = game.hero(StateMachine::new(&DICE));
    let (save, clone) = (game.machine::<Hero>(prefab).save(), game.machine::<Hero>(prefab).clone());
    let [loaded, cloned] = [StateMachine::from_save(save), clone].map(|it| game.hero(it));
    let spawned = game.entity(prefab).clone_and_spawn();
    game.entity(spawned).insert(Body::default());
    assert_eq!(HashSet::from([prefab, loaded, cloned, spawned].map(|it| game.draws(it))).len(), 4);
}

#[test]
fn machines_that_resume_from_before_their_table_had_chance_differ() {
    table! { static BEFORE: Table<Hero> { name "DICE"; Idle {} } }
    let (old, hero) = Game::with_hero(plugin(), &BEFORE);
    let save = old.machine::<Hero>(hero).save();

    let (mut game, _) = Game::with_hero(plugin(), &DICE);
    let heroes = [(); 6].map(|()| game.hero(StateMachine::from_save(save.clone())));
    heroes[..2].iter().for_each(|&hero| game.machine_mut::<Hero>(hero).load(&save).unwrap());

    game.step(16);
    assert_eq!(HashSet::from(heroes.map(|hero| game.draws(hero))).len(), heroes.len());
}

#[test]
fn machines_that_are_loaded_in_place_from_such_a_save_differ_in_their_updates_too() {
    table! {
        static BEFORE: Table<Hero> { name "RESTLESS"; Idle {} }
        static RESTLESS: Table<Hero> { seed; Idle { update roll; } }
    }
    let (old, hero) = Game::with_hero(plugin(), &BEFORE);
    let save = old.machine::<Hero>(hero).save();

    let (mut game, _) = Game::with_hero(plugin(), &RESTLESS);
    let heroes = [(); 64].map(|()| game.hero(StateMachine::new(&RESTLESS)));
    game.step(16);
    for hero in heroes {
        game.machine_mut::<Hero>(hero).load(&save).unwrap();
        game.hero_calls(hero);
    }
    game.step(16);
    assert_eq!(HashSet::from(heroes.map(|hero| game.hero_calls(hero))).len(), heroes.len());
}

#[test]
fn a_crowd_spreads_over_a_random_delay_and_a_random_choice() {
    table! {
        static RESTLESS: Table<Hero> {
            Idle { after 1000..2000 ms => random { 3 => Jab; 1 => Cross; 0 => Dead; }; }
            Jab {} Cross {} Dead {}
        }
    }
    let mut game = Game::new(plugin());
    let heroes: Vec<_> = (0..2000).map(|_| game.hero(StateMachine::new(&RESTLESS))).collect();
    game.frame();
    for (ms, expected) in [(999, [2000, 0, 0]), (500, [1000, 750, 250]), (500, [0, 1500, 500])] {
        game.step(ms);
        for (state, expected) in [Idle, Jab, Cross].into_iter().zip(expected) {
            let count = heroes.iter().filter(|&&hero| game.machine(hero).is_in(state)).count();
            let slack = if expected % 2000 == 0 { 0 } else { 80 };
            assert!(count.abs_diff(expected) <= slack, "{count} in {state:?}, not {expected}");
        }
    }
}

#[test]
fn a_table_with_no_seed_draws_as_one_with_a_seed_does() {
    table! {
        static FIXED: Table<Hero> { Idle { enter roll; update roll; on Hit do roll; } }
        static SEEDED: Table<Hero> { seed; Idle { enter roll; update roll; on Hit do roll; } }
    }
    let [fixed, seeded] = [&FIXED, &SEEDED].map(|table| {
        let mut game = Game::new(plugin());
        let heroes = [(); 3].map(|()| game.hero(StateMachine::new(table)));
        game.frame();
        game.steps(3, 16);
        heroes.map(|hero| game.draws(hero))
    });
    assert_eq!(
        (&fixed, fixed.iter().flat_map(|it| it.split(", ")).collect::<HashSet<_>>().len()),
        (&seeded, 18)
    );
    logs::assert_none();
}

#[test]
fn a_frame_that_is_played_again_gives_the_same_default_seeds() {
    let mut app = crate::game::app();
    app.add_plugins(plugin()).init_resource::<bevy_time::Time>().update();
    let mut frame = |time: bevy_time::Time| {
        app.insert_resource(time);
        app.world_mut()
            .resource_mut::<bevy_time::Time>()
            .advance_by(std::time::Duration::from_millis(16));
        let hero = app.world_mut().spawn((StateMachine::new(&DICE), Body::default())).id();
        app.update();
        let draws = app.world_mut().entity_mut(hero).take::<Body>().unwrap().calls;
        app.world_mut().despawn(hero);
        (draws, *app.world().resource::<bevy_time::Time>())
    };
    let (first, then) = frame(Default::default());
    let [second, again] = [then; 2].map(|time| frame(time).0);
    assert!(first != second && second == again, "{first:?} {second:?} {again:?}");
}
