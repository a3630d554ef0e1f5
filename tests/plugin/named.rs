//! What only named machines do. The other modules run them beside tables.

use bevy_detent::{ErrorKind, prelude::*};

use crate::{game::Game, logs, npc::*};

fn visits(game: &Game, npc: bevy_ecs::entity::Entity, state: &str) -> u32 {
    game.machine::<Npc>(npc).state::<Visits>(state).unwrap().0
}

#[test]
fn asking_for_the_current_state_enters_it_again_at_once_or_deferred() {
    let (mut game, npc) = Game::started(plugin(), named());
    game.request(npc, Idle);
    game.machine_mut(npc).defer(Idle).unwrap();
    game.frame();
    assert_eq!(game.crossings(npc), "exit Idle, enter Idle, exit Idle, enter Idle");
    assert_eq!(visits(&game, npc, "Idle"), 3);
}

#[test]
fn a_state_added_while_it_runs_can_be_entered_and_observed() {
    let (mut game, npc) = Game::started(plugin(), named());
    let events = game.watch_events();
    game.machine_mut::<Npc>(npc).add("идти", Visits(10)).unwrap();
    game.entity(npc).request::<Npc>("идти");
    assert_eq!((&*events.take(), visits(&game, npc, "идти")), ("-Idle, +идти", 11));
    assert_eq!(game.machine::<Npc>(npc).current(), None);
}

#[test]
fn a_duplicate_a_256th_state_and_a_state_for_a_table_are_refused() {
    let mut machine = named();
    assert_eq!(machine.add(Run, Visits(0)).unwrap_err().kind(), ErrorKind::DuplicateState);
    machine.add("run", Visits(0)).unwrap();
    (5..255).for_each(|n| machine.add(n.to_string(), Visits(0)).unwrap());
    assert_eq!(machine.add("last", Visits(0)).unwrap_err().kind(), ErrorKind::TooManyStates);
    assert_eq!(flat().add(Menu, Visits(0)).unwrap_err().kind(), ErrorKind::NotNamed);
}

#[test]
fn a_duplicate_in_the_builder_is_logged_once_and_the_first_stays() {
    let (mut game, npc) = Game::started(plugin(), named().with(Idle, Visits(50)));
    game.steps(2, 10);
    logs::assert_one(&[&npc.to_string(), "duplicate state `Idle`"]);
    assert_eq!(visits(&game, npc, "Idle"), 1);
}

#[test]
fn a_state_added_as_current_is_not_entered_but_bound_things_follow() {
    let (mut game, npc) = Game::started(crate::state_components::with_components(), named());
    game.machine_mut::<Npc>(npc).add_as_current(Alert, Visits(0)).unwrap();
    game.frame();
    assert_eq!((&*game.calls(npc), &*game.components(npc)), ("update Alert", "Alerted"));
}

#[test]
fn a_machine_with_no_states_waits_for_its_first() {
    let (mut game, npc) = Game::started(plugin(), StateMachine::named("late"));
    game.steps(2, 10);
    game.machine_mut::<Npc>(npc).add(Run, Visits(0)).unwrap();
    game.frame();
    assert_eq!(game.calls(npc), "enter Run, update Run");
    logs::assert_none();
}

#[test]
fn a_closure_is_a_state_with_data_of_its_own() {
    let mut frames = 0;
    let machine = named().with_fn("Wait", move |_, ctx| {
        frames += 1;
        if frames == 3 {
            ctx.request(Run);
        }
    });
    let (mut game, npc) = Game::started(plugin(), machine.starting_in("Wait"));
    game.frame();
    assert_eq!(game.state(npc), "Wait");
    game.frame();
    assert_eq!(game.state(npc), "Run");
}

#[test]
fn a_clone_has_its_own_copy_of_each_states_data() {
    let (mut game, npc) = Game::started(plugin(), named());
    let clone = game.entity(npc).clone_and_spawn();
    game.machine_mut::<Npc>(clone).state_mut::<Visits>(Idle).unwrap().0 += 5;
    assert_eq!((visits(&game, npc, "Idle"), visits(&game, clone, "Idle")), (1, 6));
}
