//! The recipe for `bsn!`.

use std::collections::HashSet;

use bevy::prelude::*;
use bevy_detent::prelude::*;
use detent_integrations::scenes::{self, Lamp};

use crate::headless::{self, Frames};

fn lamp(world: &World, entity: Entity) -> &StateMachine<Lamp> {
    world.get(entity).unwrap()
}

#[test]
fn a_scene_starts_machines_of_a_table_and_of_a_chart_file() {
    let mut app = headless::app(scenes::plugin);
    let tower = app.world_mut().commands().spawn_scene(scenes::lighthouse()).id();
    app.world_mut().flush();
    app.wait(|world| lamp(world, tower).is_running());
    let candles = app.world().get::<Children>(tower).unwrap().iter();
    let states: Vec<_> = candles.map(|it| lamp(app.world(), it).current()).collect();
    assert_eq!(states, [Some(Lamp::Dark), Some(Lamp::Lit)]);

    for state in [Lamp::Dark, Lamp::Dark, Lamp::Dark, Lamp::Lit] {
        app.step(250);
        assert_eq!(lamp(app.world(), tower).current(), Some(state));
    }
}

#[test]
fn each_machine_of_one_scene_has_random_numbers_of_its_own() {
    let mut app = headless::app(scenes::plugin);
    let candles = [(); 8].map(|()| app.world_mut().spawn_scene(scenes::candle()).unwrap().id());
    let mut flickers = candles.map(|_| Vec::new());
    for _ in 0..100 {
        app.step(20);
        for (flicker, candle) in flickers.iter_mut().zip(candles) {
            flicker.push(lamp(app.world(), candle).is_in(Lamp::Lit));
        }
    }
    assert_eq!(HashSet::from(flickers).len(), candles.len());
}

#[test]
fn a_scene_replaces_the_machine_of_one_that_it_includes() {
    let mut app = headless::app(scenes::plugin);
    let scene = bsn! { @scenes::candle() StateMachine::<Lamp>::from_chart_path("beacon.fsm.ron") };
    let entity = app.world_mut().spawn_scene(scene).unwrap().id();
    app.wait(|world| lamp(world, entity).is_running());
    assert_eq!(lamp(app.world(), entity).table_name(), "beacon.fsm.ron");
}

#[test]
fn a_scene_takes_a_machine_whose_data_mentions_its_own_component() {
    states! { enum Moth { Flutter } }
    impl Fsm for Moth {
        type Data = Ecs<(), Others<'static, 'static, Moth, &'static Transform>>;
        type Event = ();
    }
    table! { static MOTH: Table<Moth> { Flutter {} } }

    let mut app = headless::app(FsmPlugin::<Moth>::default());
    let moth = app.world_mut().spawn_scene(bsn! { StateMachine::<Moth>::new(&MOTH) }).unwrap().id();
    app.step(10);
    assert!(app.world().get::<StateMachine<Moth>>(moth).unwrap().is_in(Moth::Flutter));
}
