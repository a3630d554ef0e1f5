//! What Studio can ask of a game.

use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Time, Virtual};
use detent_trace::studio::{Breakpoint, List, Note, Order, Place};

use crate::studio::{game::*, stand_in::Attached};

fn crowd(count: usize) -> (Attached, Vec<Entity>) {
    let mut lamps = Vec::new();
    let game = Attached::new(|app| lamps = (0..count).map(|_| lamp(app, 600_000)).collect());
    (game, lamps)
}

#[test]
fn a_breakpoint_pauses_at_the_end_of_the_frame_and_names_its_entity() {
    for place in [Place::State(1), Place::Rule(0)] {
        let (mut game, lamps) = crowd(100);
        let (table, entity) = (game.heard.table(), Some(number(lamps[70])));
        game.order(Order::Breakpoints(vec![Breakpoint { id: 9, table, entity, place }]));
        game.order(Order::Send { table, entity: number(lamps[60]), event: "Press".into() });
        game.until(|game| machine(&game.app, lamps[60]).is_in(Lamp::On));

        let mut machine = game.app.world_mut().get_mut::<StateMachine<Lamp>>(lamps[70]).unwrap();
        machine.post(Switch::Press);
        let end_of_frame = now_ms(&game.app) + 10;
        game.until(|game| game.heard.is_paused());
        run(&mut game.app, 5);
        assert_eq!(now_ms(&game.app), end_of_frame);

        let notes = &game.heard.notes;
        let hits: Vec<_> =
            notes.iter().filter(|it| matches!(it.1, Note::Hit { id: 9, .. })).collect();
        let name = Note::Machine { entity: number(lamps[70]), name: String::new() };
        assert!(hits.len() == 1 && notes.contains(&(hits[0].0, name)));
    }
}

#[test]
fn a_paused_game_updates_no_machine_and_a_step_is_one_frame() {
    let (mut game, lamps) = crowd(1);
    game.order(Order::Pause);
    game.until(|game| game.heard.is_paused());
    let paused_at = now_ms(&game.app);
    game.app.world_mut().get_mut::<Fuse>(lamps[0]).unwrap().0 = 0;
    run(&mut game.app, 5);
    assert!(machine(&game.app, lamps[0]).is_in(Lamp::Off));

    game.order(Order::Step);
    game.until(|game| now_ms(&game.app) > paused_at);
    run(&mut game.app, 5);
    assert_eq!(now_ms(&game.app), paused_at + 10);
    assert!(machine(&game.app, lamps[0]).is_in(Lamp::On));

    game.order(Order::Resume);
    game.until(|game| now_ms(&game.app) > paused_at + 50);
}

#[test]
fn a_game_that_had_paused_itself_stays_paused() {
    let (mut game, _) = crowd(1);
    game.app.world_mut().resource_mut::<Time<Virtual>>().pause();
    game.order(Order::Pause);
    game.until(|game| game.heard.is_paused());
    game.order(Order::Resume);
    game.until(|game| !game.heard.is_paused());
    assert!(game.app.world().resource::<Time<Virtual>>().is_paused());
}

#[test]
fn a_search_is_by_name_id_type_state_or_tag_and_the_best_match_is_first() {
    let (mut game, lamps) = crowd(100);
    game.app.world_mut().entity_mut(lamps[80]).insert(Name::new("Élan hall"));
    game.app.world_mut().entity_mut(lamps[81]).insert(Name::new("Élan porch"));
    game.app.world_mut().entity_mut(lamps[82]).insert(Name::new("Hall"));
    let (table, entity) = (game.heard.table(), number(lamps[81]));
    game.order(Order::Request { table, entity, state: "On".into() });
    let id = lamps[90].to_string();
    for (text, expected) in [
        ("éLAN", &lamps[80..82]),
        ("lit", &lamps[81..82]),
        ("élan off", &lamps[80..81]),
        (&id, &lamps[90..91]),
        ("lamp porch", &lamps[81..82]),
        ("hall\nlit", &[lamps[82], lamps[80], lamps[81]]),
        ("", &lamps[..50]),
    ] {
        game.order(Order::Search(text.into()));
        game.until(|game| {
            let found = game.heard.crowd().listed.into_iter().filter(|it| it.0 == List::Found);
            found.map(|it| entity_of(it.1.entity)).eq(expected.iter().copied())
        });
    }
}

#[test]
fn orders_for_what_does_not_exist_do_nothing() {
    let (mut game, lamps) = crowd(1);
    let (table, entity) = (game.heard.table(), number(lamps[0]));
    game.order(Order::Watch { table, entity: u64::MAX });
    game.order(Order::Send { table: 99, entity, event: "Press".into() });
    game.order(Order::Send { table, entity, event: "Dim".into() });
    game.order(Order::Request { table, entity, state: "Nowhere".into() });
    game.order(Order::Pause);
    game.until(|game| game.heard.is_paused());
    assert!(machine(&game.app, lamps[0]).is_in(Lamp::Off));
}
