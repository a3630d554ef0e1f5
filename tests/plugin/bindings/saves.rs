//! Nothing that a machine holds is left out of a save in silence, and none fits the wrong machine.

use bevy_detent::{ErrorKind, Save, prelude::*};

use crate::{bindings::soldier::*, game::Game, logs};

#[derive(Clone)]
struct Idle;

impl NamedState<Mv> for Idle {
    fn update(&mut self, _: &mut Me<Mv>, _: &mut Ctx<Mv>) {}
}

#[test]
fn a_named_machine_refuses_the_snapshot_of_another() {
    let mut game = Game::new(mv());
    let menu = StateMachine::named("menu").with("Title", Idle).with("Options", Idle);
    let boss = StateMachine::named("boss").with("Fight", Idle).with("Dead", Idle);
    let menu = game.spawn((menu.starting_in("Options"), Diary::default()));
    let boss = game.spawn((boss, Diary::default()));
    game.frame();
    let snapshot = game.machine::<Mv>(menu).snapshot();
    let refused = game.machine_mut::<Mv>(boss).restore(&snapshot);
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::WrongTable);
    assert_eq!(game.machine::<Mv>(boss).current_name(), Some("Fight"));
}

/// The calls of a machine that is loaded from the text of `machine`'s save.
fn calls_after_loading(machine: &StateMachine<Mv>) -> String {
    let machine: StateMachine<Mv> = ron::from_str(&ron::to_string(machine).unwrap()).unwrap();
    let mut game = Game::new(mv());
    let soldier = game.spawn((machine, Diary::default()));
    game.frame();
    game.soldier_calls(soldier)
}

#[test]
fn a_save_keeps_deferred_events() {
    let (mut game, soldier) = Game::with_soldier(mv());
    for order in [Order::Draw, Order::Halt] {
        game.machine_mut::<Mv>(soldier).post(order);
    }
    assert_eq!(calls_after_loading(game.machine(soldier)), "-Walk +Armed -Armed +Walk");
    logs::assert_none();
}

#[test]
fn a_save_of_a_machine_that_waits_for_its_table_keeps_what_was_deferred() {
    let (game, soldier) = Game::with_soldier(mv());
    let waiting = || StateMachine::<Mv>::from_save(game.machine::<Mv>(soldier).save());
    let (mut with_request, mut with_event) = (waiting(), waiting());
    with_request.defer(Armed).unwrap();
    with_event.post(Order::Draw);
    assert_eq!(calls_after_loading(&with_request), "-Walk +Armed");
    assert_eq!(calls_after_loading(&with_event), "-Walk +Armed");
    logs::assert_none();
}

#[test]
fn a_save_with_data_that_has_no_serde_cannot_be_written() {
    let (mut game, soldier) = Game::with_soldier(mv());
    game.machine_mut::<Mv>(soldier).post(Order::Shout(3));
    let error = toml::to_string(game.machine::<Mv>(soldier)).unwrap_err().to_string();
    assert!(error.contains("Shout(3)") && error.contains("derive `Serialize`"), "{error}");
}

#[test]
fn a_save_written_as_toml_loads() {
    let (mut game, soldier) = Game::with_soldier(mv());
    for state in [Walk, Armed] {
        game.entity(soldier).request(state);
        for save in [game.machine::<Mv>(soldier).save(), game.machine::<Gun>(soldier).save()] {
            assert_eq!(toml::from_str::<Save>(&toml::to_string(&save).unwrap()).unwrap(), save);
        }
    }
}
