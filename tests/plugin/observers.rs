use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{
    game::{Game, Notes},
    logs,
    npc::*,
};

fn describe(messages: Vec<Transitioned<Npc>>) -> Vec<String> {
    messages.iter().map(|it| format!("{:?} {:?} {}", it.from, it.to, it.cause)).collect()
}

#[test]
fn events_tell_of_every_state_in_the_order_of_the_callbacks() {
    let mut game = Game::new(plugin());
    let events = game.watch_events();
    let npc = game.npc(chart());
    game.redirect(npc, "enter Chase", Attack);
    game.frame();
    assert_eq!(events.take(), "+Calm, +Idle");
    game.entity(npc).send::<Npc>(Hit).restart::<Npc>().stop::<Npc>();
    assert_eq!(
        events.take(),
        "-Idle, -Calm, +Alert, +Chase, -Chase, +Attack, -Attack, +Attack, -Attack, -Alert"
    );
}

#[test]
fn an_observer_can_watch_one_entity_or_one_state_or_both() {
    let (mut game, first) = Game::started(plugin(), flat());
    let second = game.npc(named());
    game.frame();
    let [of_entity, of_state, of_both] = [(); 3].map(|()| Notes::default());
    let note = |notes: &Notes| {
        let notes = notes.clone();
        move |it: On<StateExited<Npc>>| notes.add(format!("{} {:?} {}", it.state, it.to, it.cause))
    };
    game.entity(first).observe(note(&of_entity));
    game.add_observer(note(&of_state).run_if(for_state(Run)));
    game.entity(second).observe(note(&of_both).run_if(for_state::<Npc>("Idle")));

    game.entity(first).request(Run).request(Dead);
    game.entity(second).request(Run).stop::<Npc>();
    assert_eq!(of_entity.take(), "Idle Some(Run) request, Run Some(Dead) request");
    assert_eq!(of_state.take(), "Run Some(Dead) request, Run None stop");
    assert_eq!(of_both.take(), "Idle Some(Run) request");
}

#[test]
fn an_enter_observer_that_asks_for_a_state_gets_it_entered_once() {
    let by_command = |it: On<StateEntered<Npc>>, mut commands: Commands| {
        commands.entity(it.entity).request(Run);
    };
    let at_once = |it: On<StateEntered<Npc>>, mut machines: Machines<Npc>| {
        machines.request(it.entity, Run).unwrap();
    };
    for immediate in [false, true] {
        let mut game = Game::new(plugin());
        let events = game.watch_events();
        if immediate {
            game.add_observer(at_once.run_if(for_state(Idle)));
        } else {
            game.add_observer(by_command.run_if(for_state(Idle)));
        }
        let npc = game.npc(flat());
        game.frame();
        assert_eq!(game.crossings(npc), "enter Idle, exit Idle, enter Run");
        assert_eq!(events.take(), "+Idle, -Idle, +Run");
    }
    logs::assert_none();
}

#[test]
fn a_callbacks_commands_are_applied_before_the_event_of_its_state() {
    let (mut game, npc) = Game::started(plugin(), flat());
    let events = game.watch_events();
    for call in ["update Idle", "exit Idle", "enter Run"] {
        let events = events.clone();
        game.on(npc, call, move |ctx| {
            let events = events.clone();
            ctx.commands().queue(move |_: &mut World| events.add(call));
        });
    }
    game.redirect(npc, "update Idle", Run);
    game.frame();
    assert_eq!(events.take(), "update Idle, exit Idle, -Idle, enter Run, +Run");
}

#[test]
fn messages_go_from_leaf_to_leaf_and_give_the_cause() {
    let (mut game, npc) = Game::started(plugin(), chart());
    game.step(1000);
    game.redirect(npc, "enter Chase", Attack);
    game.entity(npc).send::<Npc>(Hit).push(Menu).pop::<Npc>().restart::<Npc>();
    game.machine_mut(npc).defer(Dead).unwrap();
    game.frame();
    game.entity(npc).stop::<Npc>();
    let messages = game.messages();
    assert!(messages.iter().all(|message| message.entity == npc));
    assert_eq!(
        describe(messages),
        [
            "None Some(Idle) start",
            "Some(Idle) Some(Run) timeout",
            "Some(Run) Some(Chase) event",
            "Some(Chase) Some(Attack) chain",
            "Some(Attack) Some(Menu) push",
            "Some(Menu) Some(Attack) pop",
            "Some(Attack) Some(Attack) restart",
            "Some(Attack) Some(Dead) deferred",
            "Some(Dead) None stop",
        ]
    );
}

#[test]
fn a_system_after_the_update_sees_that_frames_messages() {
    let (notes, seen) = Notes::pair();
    let read = move |mut messages: MessageReader<Transitioned<Npc>>| {
        seen.add(messages.read().count());
    };
    let mut game = Game::new(plugin());
    game.add_systems(Update, read.after(FsmSystems::Update));
    game.npc(chart());
    game.frame();
    game.steps(2, 500);
    assert_eq!(notes.take(), "1, 0, 1");
}

#[test]
fn one_system_can_read_messages_and_move_machines() {
    fn answer(mut messages: MessageReader<Transitioned<Npc>>, mut machines: Machines<Npc>) {
        for message in messages.read().filter(|message| message.cause == Cause::Start) {
            machines.request(message.entity, Run).unwrap();
        }
    }
    let mut game = Game::new(plugin());
    game.add_systems(Update, answer.after(FsmSystems::Update));
    game.npc(flat());
    game.frame();
    assert_eq!(
        describe(game.messages()),
        ["None Some(Idle) start", "Some(Idle) Some(Run) request"]
    );
}

#[test]
fn messages_keep_their_order_when_no_commands_are_applied_between_two_systems() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.redirect(npc, "update Run", Dead);
    let ask = move |mut machines: Machines<Npc>| machines.request(npc, Run).unwrap();
    game.add_systems(
        Update,
        ask.after(FsmSystems::Prepare).before_ignore_deferred(FsmSystems::Update),
    );
    game.messages::<Npc>();
    game.frame();
    assert_eq!(
        describe(game.messages()),
        ["Some(Idle) Some(Run) request", "Some(Run) Some(Dead) request"]
    );
}
