//! A component that is made on entry.

use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::{Game, Notes};

#[derive(Component)]
struct Position(i32);

/// Where the dash ends.
#[derive(Component, Debug, PartialEq)]
struct Dash(i32);

states! { enum Hero { Stand, Dashing } }
events! { enum Pad { Dash(i32), Trip } }

impl Fsm for Hero {
    type Data = Ecs<(&'static mut Position, Option<&'static Dash>)>;
    type Event = Pad;
}

fn aim((position, _): &mut Me<Hero>, ctx: &mut Ctx<Hero>) {
    match ctx.event() {
        Some(&Pad::Dash(way)) => _ = ctx.entity_commands().insert(Dash(position.0 + way)),
        _ => _ = ctx.entity_commands().insert(Dash(0)),
    }
    if let Some(Pad::Trip) = ctx.event() {
        ctx.request(Hero::Stand);
    }
}

table! {
    static HERO: Table<Hero> {
        any { on Dash => Dashing, reenter; on Trip => Dashing; }
        Stand {}
        Dashing {
            enter aim;
            update |(position, dash), _| position.0 = dash.expect("it was made on entry").0;
            after 100 ms => Stand;
        }
    }
}

fn started() -> (Game, Entity) {
    let mut game = Game::new(FsmPlugin::default().with_visit_data::<Dash>(Hero::Dashing));
    let hero = game.spawn((StateMachine::new(&HERO), Position(100)));
    game.frame();
    (game, hero)
}

#[test]
fn observers_and_the_first_update_see_only_this_visits_value() {
    let routes: [fn(&mut EntityWorldMut, Pad); 2] =
        [|hero, pad| _ = hero.send::<Hero>(pad), |hero, pad| _ = hero.post::<Hero>(pad)];
    for route in routes {
        let (mut game, hero) = started();
        let (notes, of_add) = Notes::pair();
        let of_entry = notes.clone();
        game.add_observer(move |_: On<Add<Dash>>, dash: Single<&Dash>| of_add.add(dash.0))
            .add_observer(move |_: On<StateEntered<Hero>>, dash: Single<&Dash>| {
                of_entry.add(dash.0);
            });
        for (way, end) in [(5, 105), (-20, 85)] {
            route(&mut game.entity(hero), Pad::Dash(way));
            game.step(10);
            assert_eq!(notes.take(), format!("{end}, {end}"));
            assert_eq!(game.get::<Position>(hero).unwrap().0, end);
        }
    }
}

#[test]
fn it_goes_with_the_visit_however_that_ends() {
    let endings: [fn(&mut Game, Entity); 3] = [
        |game, _| game.step(100),
        |game, hero| _ = game.entity(hero).insert(StateMachine::new(&HERO)),
        |game, hero| _ = game.entity(hero).request(Hero::Stand).send::<Hero>(Pad::Trip),
    ];
    for end in endings {
        let (mut game, hero) = started();
        game.entity(hero).send::<Hero>(Pad::Dash(1));
        assert_eq!(game.get(hero), Some(&Dash(101)));
        end(&mut game, hero);
        assert_eq!(game.get::<Dash>(hero), None);
    }
}

#[test]
fn a_value_that_is_loaded_with_its_machine_is_kept() {
    let (mut game, hero) = started();
    game.entity(hero).send::<Hero>(Pad::Dash(1));
    let machine = game.machine::<Hero>(hero).clone();
    let loaded = game.spawn((machine, Position(0), Dash(7)));
    game.step(10);
    assert_eq!(game.get::<Position>(loaded).unwrap().0, 7);
}
