//! The recorder says one true thing about each event.

use bevy_detent::prelude::*;

use crate::{bindings::soldier::*, game::Game};

fn is_loaded(_: &Me<Mv>, _: &Ctx<Mv>) -> bool {
    false
}

table! {
    static WARY: Table<Mv> {
        Walk { on Draw when is_loaded => Armed; on Halt => Walk; }
        Armed {}
    }
}

/// What is recorded when a machine that has walked for five seconds gets a recorder, and `order`.
fn recorded(order: Order) -> Vec<String> {
    let mut game = Game::new(mv());
    game.frame();
    game.step(2000);
    let soldier = game.spawn((StateMachine::new(&WARY), Diary::default()));
    game.step(5000);
    game.entity(soldier).insert(RecordTransitions::default()).send::<Mv>(order);
    let recording = game.machine::<Mv>(soldier).recording().unwrap();
    recording.iter().map(|record| record.to_string().trim().to_owned()).collect()
}

#[test]
fn an_event_whose_guard_says_no_gets_one_line() {
    assert_eq!(
        recorded(Order::Draw),
        ["7000 ms  in Walk: guard is_loaded said no to Armed on Draw"]
    );
}

#[test]
fn an_event_whose_target_is_active_says_so() {
    assert_eq!(recorded(Order::Halt), ["7000 ms  in Walk: event Halt, already in Walk"]);
}

#[test]
fn times_are_the_games_whenever_the_recorder_came() {
    assert_eq!(recorded(Order::Shout(1)), ["7000 ms  in Walk: no rule for event `Shout`"]);
}
