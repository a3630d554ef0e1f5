use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{game::Game, language::hero::*, logs};

table! {
    static HERO: Table<Hero> {
        stack 1;

        Combo {
            initial Alive;
            history deep;
            on Kill => Idle;

            Alive {
                parallel;
                done => Idle;

                Legs {
                    initial Stand;
                    history shallow;

                    Stand { on Duck => Crouch; on Light => Reload; }
                    Crouch { enter glow; on Hit => Stand; after 100 ms => Spent; on Light => Idle; }
                    Spent { final; }
                }
                Gun {
                    initial Ready;

                    Ready { on Fire when in(Crouch) => Reload; }
                    Reload { enter glow; on Hit | Light => Ready; after 100 ms => Dead; }
                    Dead { final; }
                }
            }
        }
        Idle { on Kill => Combo; }
    }
}

#[derive(Component)]
struct Glow(Hero);

#[derive(Component, Clone)]
struct Low;

fn glow(_: &mut Me<Hero>, ctx: &mut Ctx<Hero>) {
    let state = ctx.state().unwrap();
    ctx.spawn_scoped(Glow(state));
}

fn bound() -> FsmPlugin<Hero> {
    plugin().with_state_component(Crouch, Low).with_state_component(Reload, Mark(0))
}

/// A hero who is in `Crouch` and `Reload`.
fn reloading() -> (Game, Entity) {
    let (mut game, hero) = Game::with_hero(bound(), &HERO);
    game.send(hero, [Duck, Fire]);
    game.moves();
    (game, hero)
}

/// The states that have a glow.
fn glows(game: &mut Game) -> String {
    let glows = game.all::<Glow>();
    let mut states: Vec<_> = glows.iter().map(|&it| game.get::<Glow>(it).unwrap().0).collect();
    states.sort_by_key(|&state| state as u8);
    list(states.iter().map(|state| format!("{state:?}")))
}

#[test]
fn a_start_and_a_stop_tell_observers_of_every_region_and_are_one_message() {
    let mut game = Game::new(bound());
    let seen = game.observe();
    let hero = game.hero(StateMachine::new(&HERO));
    game.frame();
    game.entity(hero).stop::<Hero>();
    assert_eq!(game.moves(), "- > Stand (start), Stand > - (stop)");
    assert_eq!(
        seen.take(),
        "Combo from -, Alive from -, Legs from -, Stand from -, Gun from -, Ready from -, \
         Ready to -, Gun to -, Stand to -, Legs to -, Alive to -, Combo to -"
    );
}

#[test]
fn one_event_gives_a_message_for_each_region_and_all_exits_before_any_entry() {
    let (mut game, hero) = reloading();
    let seen = game.observe();
    game.send(hero, [Hit]);
    assert_eq!(game.moves(), "Crouch > Stand (event), Reload > Ready (event)");
    assert_eq!(
        seen.take(),
        "Reload to Ready, Crouch to Stand, Stand from Crouch, Ready from Reload"
    );
    assert_eq!((game.has::<Low>(hero), game.mark(hero), &*glows(&mut game)), (false, None, ""));
}

#[test]
fn a_move_in_one_region_leaves_what_is_bound_to_the_other_alone() {
    let (mut game, hero) = reloading();
    assert_eq!(glows(&mut game), "Crouch, Reload");
    game.entity(hero).insert(Mark(7));
    game.step(30);
    assert!(game.changes(hero, |game| _ = game.entity(hero).request(Stand)));
    assert_eq!((game.has::<Low>(hero), game.mark(hero)), (false, Some(7)));
    assert_eq!(glows(&mut game), "Reload");
    assert_eq!(game.active(hero), "Combo 30, Alive 30, Legs 30, Stand 0, Gun 30, Reload 30");
    logs::assert_none();
}

#[test]
fn a_rule_that_aims_into_another_region_is_a_message_of_that_region_and_a_change() {
    let (mut game, hero) = Game::with_hero(bound(), &HERO);
    assert!(game.changes(hero, |game| game.send(hero, [Light])));
    assert_eq!(game.moves(), "Ready > Reload (event)");
    assert!(game.changes(hero, |game| game.step(100)));
    assert_eq!([game.moves(), game.leaves(hero)], ["Reload > Dead (timeout)", "Stand, Dead"]);
}

#[test]
fn of_regions_that_supply_one_component_the_last_entered_wins() {
    let plugin = plugin()
        .with_state_component(Alive, Mark(0))
        .with_state_component(Crouch, Mark(1))
        .with_state_component(Reload, Mark(2));
    let (mut game, hero) = Game::with_hero(plugin, &HERO);
    let marks = [Reload, Crouch, Stand, Crouch, Ready, Stand, Idle].map(|state| {
        game.step(1);
        game.entity(hero).request(state);
        game.mark(hero)
    });
    assert_eq!(marks, [Some(2), Some(1), Some(2), Some(1), Some(1), Some(0), None]);
}

#[test]
fn timeouts_of_both_regions_and_their_join_take_one_frame() {
    let (mut game, hero) = reloading();
    game.step(100);
    assert_eq!(
        game.moves(),
        "Crouch > Spent (timeout), Reload > Dead (timeout), Spent > Idle (done)"
    );
    assert_eq!((game.has::<Low>(hero), game.mark(hero), &*glows(&mut game)), (false, None, ""));
}

#[test]
fn history_brings_regions_back_with_what_is_bound_to_them() {
    let (mut game, hero) = reloading();
    game.send(hero, [Kill]);
    assert_eq!([game.moves(), glows(&mut game)], ["Crouch > Idle (event)", ""]);
    game.send(hero, [Kill]);
    assert_eq!([game.leaves(hero), glows(&mut game)], ["Crouch, Reload"; 2]);
    assert_eq!((game.has::<Low>(hero), game.mark(hero)), (true, Some(0)));

    // A pop goes to the parallel state, and only the legs have history of their own.
    game.entity(hero).push(Idle).pop::<Hero>();
    assert_eq!([game.leaves(hero), glows(&mut game)], ["Crouch, Ready", "Crouch"]);
}

#[test]
fn a_restore_brings_back_each_regions_leaf_clock_and_components() {
    let (mut game, hero) = Game::with_hero(bound(), &HERO);
    game.send(hero, [Duck]);
    game.step(40);
    let (snapshot, active) = (game.machine::<Hero>(hero).snapshot(), game.active(hero));
    game.send(hero, [Fire]);
    game.step(20);

    let seen = game.observe();
    game.machine_mut::<Hero>(hero).restore(&snapshot).unwrap();
    game.frame();
    assert_eq!([game.active(hero), glows(&mut game), seen.take()], [&*active, "Crouch", ""]);
    assert_eq!((game.has::<Low>(hero), game.mark(hero)), (true, None));
}

#[cfg(feature = "serialize")]
#[test]
fn a_save_resumes_each_region_and_its_history_in_another_game() {
    let (mut game, hero) = Game::with_hero(bound(), &HERO);
    game.send(hero, [Duck]);
    game.step(40);
    game.send(hero, [Fire]);
    game.step(20);
    let inside = ron::to_string(game.machine::<Hero>(hero)).unwrap();
    game.send(hero, [Kill]);
    let outside = ron::to_string(game.machine::<Hero>(hero)).unwrap();

    let (mut game, _) = Game::with_hero(bound(), &HERO);
    let [inside, outside] = [inside, outside].map(|text| game.hero(ron::from_str(&text).unwrap()));
    assert_eq!((game.has::<Low>(inside), game.mark(inside)), (true, Some(0)));
    game.step(40);
    assert_eq!(game.active(inside), "Combo 100, Alive 100, Legs 100, Spent 0, Gun 100, Reload 60");
    game.send(outside, [Kill]);
    assert_eq!(game.leaves(outside), "Crouch, Reload");
    logs::assert_none();
}

#[test]
fn the_recorder_and_the_log_have_a_line_for_each_region() {
    let (mut game, hero) = reloading();
    game.entity(hero).insert((RecordTransitions::default(), LogTransitions));
    game.send(hero, [Hit]);
    let lines = ["Crouch -> Stand: event Hit", "Reload -> Ready: event Hit"];
    assert_eq!(game.recorded(hero), lines);
    let logged = logs::take();
    assert!(logged.iter().map(|line| line.split_once(": ").unwrap().1).eq(lines), "{logged:?}");
}

#[test]
fn a_rule_that_loses_to_an_earlier_region_is_recorded_and_is_no_message_or_mistake() {
    let (mut game, hero) = reloading();
    game.entity(hero).insert(RecordTransitions::default());
    game.send(hero, [Light]);
    assert_eq!(game.moves(), "Crouch > Idle (event)");
    assert_eq!(
        game.recorded(hero),
        [
            "in Reload: event Light, dropped the way to Ready for an earlier region's to Idle",
            "Crouch -> Idle: event Light"
        ]
    );
    logs::assert_none();
}

#[test]
fn a_failure_on_a_route_leaves_no_component_of_the_state_that_was_not_entered() {
    fn stumble(_: &mut Me<Hero>, ctx: &mut Ctx<Hero>) {
        ctx.report(Err(Hit));
    }
    table! {
        static STUMBLER: Table<Hero> {
            Stand { exit stumble; after 10 ms => Crouch; }
            Crouch {}
            Alive { parallel; Legs {} Gun {} }
        }
    }
    let (mut game, hero) = Game::with_hero(bound(), &STUMBLER);
    game.steps(2, 20);
    assert!(!game.machine::<Hero>(hero).is_running());
    assert!(!game.has::<Low>(hero));
}

#[test]
fn each_of_a_crowd_that_takes_one_route_in_a_region_gets_its_components() {
    let (mut game, _) = reloading();
    table! {
        static CROUCHER: Table<Hero> {
            Alive {
                parallel;
                Legs { initial Stand; Stand { after 10 ms => Crouch; } Crouch {} }
                Gun { initial Reload; Reload { after 30 ms => Ready; } Ready {} }
            }
        }
    }
    let crowd = [(); 3].map(|()| game.hero(StateMachine::new(&CROUCHER)));
    let has = |game: &Game| crowd.map(|it| (game.has::<Low>(it), game.has::<Mark>(it)));
    game.step(1);
    assert_eq!(has(&game), [(false, true); 3]);
    game.step(15);
    assert_eq!(has(&game), [(true, true); 3]);
    game.step(15);
    assert_eq!(has(&game), [(true, false); 3]);
}
