//! A Studio that is slow, or goes away.

use bevy_detent::prelude::*;
use detent_trace::studio::{Counted, Order};

use crate::studio::{game::*, stand_in::Attached};

#[test]
fn a_paused_game_goes_on_when_studio_leaves_and_finds_the_next_one() {
    let mut game = Attached::new(|app| _ = lamp(app, 0));
    game.order(Order::Pause);
    game.until(|game| game.heard.is_paused());
    let Attached { mut app, listener, socket, heard, .. } = game;
    let paused_at = now_ms(&app);
    drop(socket);
    for _ in 0..10_000 {
        std::thread::sleep(std::time::Duration::from_millis(1));
        app.update();
        if now_ms(&app) > paused_at + 100 {
            break;
        }
    }
    assert!(now_ms(&app) > paused_at + 100);

    // The counts are of the whole play.
    let again = Attached::accept(app, listener);
    let entered =
        |heard: &crate::studio::stand_in::Heard| heard.crowd().counts[&Counted::Entered][0].1;
    assert!(entered(&again.heard) >= entered(&heard) + 5);
    assert_eq!(again.heard.lost, 0);
}

#[test]
fn a_studio_that_does_not_read_costs_trace_and_is_told_how_much() {
    let mut game = Attached::new(|app| {
        for _ in 0..190 {
            let machine = StateMachine::new(&LAMP).starting_in(Lamp::Blink);
            app.world_mut().spawn((Fuse(1), machine, RecordTransitions::last(1)));
        }
    });
    // About 11 MB: more than the plugin and the socket hold together.
    for _ in 0..1100 {
        game.order(Order::Ping);
        game.app.update();
    }
    game.until(|game| game.heard.lost > 1000);
}
