use bevy_app::Update;
use bevy_detent::{ErrorKind, prelude::*};
use bevy_ecs::prelude::*;

use crate::{
    game::{Game, Notes},
    logs,
    npc::*,
};

#[test]
fn the_system_parameter_has_finished_the_chain_when_it_returns() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.redirect(npc, "enter Run", Attack);
    game.now(|machines| {
        machines.request(npc, Run).unwrap();
        assert_eq!(machines.get(npc).unwrap().current(), Some(Attack));
    });
    assert_eq!(game.calls(npc), "exit Idle, enter Run, exit Run, enter Attack");
}

#[test]
fn a_command_runs_when_commands_are_applied() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.world_mut().commands().entity(npc).request(Run);
    assert_eq!(game.state(npc), "Idle");
    game.world_mut().flush();
    assert_eq!(game.calls(npc), "exit Idle, enter Run");
}

#[test]
fn a_deferred_request_gives_the_new_state_the_next_frame() {
    for machine in [flat(), named()] {
        let (mut game, npc) = Game::started(plugin(), machine);
        game.machine_mut(npc).defer(Attack).unwrap();
        game.machine_mut(npc).defer(Run).unwrap();
        assert_eq!(game.state(npc), "Idle");
        game.step(16);
        assert_eq!(game.calls(npc), "exit Idle, enter Run, update Run");
        assert_eq!(game.clock(npc), 16);
    }
}

#[test]
fn a_request_from_update_leaves_the_frame_with_the_state_left() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.redirect(npc, "update Idle", Run);
    game.step(16);
    assert_eq!((&*game.calls(npc), game.clock(npc)), ("update Idle, exit Idle, enter Run", 0));
}

#[test]
fn an_events_data_reaches_its_own_transition_by_every_route_and_no_later_one() {
    let routes: [fn(&mut Game, Entity); 3] = [
        |game, npc| assert_eq!(game.now::<Npc, _>(|all| all.send(npc, Jump(7))), Ok(true)),
        |game, npc| game.commands(|commands| _ = commands.entity(npc).send::<Npc>(Jump(7))),
        |game, npc| game.machine_mut::<Npc>(npc).post(Jump(7)),
    ];
    for route in routes {
        let (mut game, npc) = Game::started(plugin(), chart());
        let (notes, read) = Notes::pair();
        game.on(npc, "enter Run", move |ctx| match ctx.event() {
            Some(Jump(height)) => read.add(height),
            other => read.add(format!("{other:?}")),
        });
        route(&mut game, npc);
        game.frame();
        game.entity(npc).request(Idle).request(Run);
        assert_eq!(notes.take(), "7, None");
    }
}

#[test]
fn deferred_events_are_handled_in_order_and_once() {
    let (mut game, npc) = Game::started(plugin(), chart());
    for event in [Hit, Hit, Pause] {
        game.machine_mut::<Npc>(npc).post(event);
    }
    assert_eq!(game.state(npc), "Idle");
    game.steps(2, 10);
    game.entity(npc).pop::<Npc>();
    assert_eq!(game.state(npc), "Attack");
}

#[test]
fn an_event_that_no_rule_takes_is_no_mistake() {
    let (mut game, npc) = Game::started(plugin(), chart());
    assert_eq!(game.now::<Npc, _>(|machines| machines.send(npc, Resume)), Ok(false));
    assert_eq!(game.calls(npc), "");
    logs::assert_none();
}

#[test]
fn forcing_one_entity_leaves_the_other_alone() {
    let mut game = Game::new(plugin());
    let [served, other] = [(); 2].map(|()| game.npc(flat()));
    game.frame();
    game.request(served, Run);
    assert_eq!(game.crossings(served), "enter Idle, exit Idle, enter Run");
    assert_eq!(game.crossings(other), "enter Idle");
}

#[test]
fn enter_callbacks_chain_within_one_frame() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.redirect(npc, "update Idle", Run);
    game.redirect(npc, "enter Run", Attack);
    game.redirect(npc, "enter Attack", Dead);
    game.step(16);
    assert_eq!(game.state(npc), "Dead");
}

#[test]
fn a_state_that_redirects_does_the_same_each_time() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.redirect(npc, "enter Run", Idle);
    for _ in 0..2 {
        game.request(npc, Run);
        assert_eq!(game.calls(npc), "exit Idle, enter Run, exit Run, enter Idle");
    }
}

states! { enum Lamp { On, Off } }

impl Fsm for Lamp {
    type Data = Plain<bool>;
    type Event = ();
}

table! {
    static LAMP: Table<Lamp> {
        On {
            update |lit, ctx| {
                ctx.request(Lamp::Off);
                *lit = true;
            };
            exit |lit, _| *lit = false;
        }
        Off {}
    }
}

#[test]
fn exit_runs_after_the_rest_of_the_update_that_asked_for_it() {
    let mut game = Game::new(FsmPlugin::<Lamp>::default());
    let lamp = game.spawn((StateMachine::new(&LAMP), PlainData(true)));
    game.frame();
    assert_eq!(game.get(lamp), Some(&PlainData(false)));
}

#[test]
fn several_requests_in_the_frame_of_an_entry_all_run_in_order() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.redirect(npc, "update Idle", Run);
    let ask = move |mut commands: Commands| {
        commands.entity(npc).request(Attack).request(Dead);
    };
    game.add_systems(Update, ask.after(FsmSystems::Update));
    game.step(16);
    assert_eq!(
        game.crossings(npc),
        "exit Idle, enter Run, exit Run, enter Attack, exit Attack, enter Dead"
    );
}

#[test]
fn an_unknown_state_does_not_disturb_a_waiting_request() {
    for machine in every_kind() {
        let (mut game, npc) = Game::started(plugin(), machine);
        game.machine_mut(npc).defer(Run).unwrap();
        let deferred = game.machine_mut::<Npc>(npc).defer("Rnu").unwrap_err();
        let requested = game.now::<Npc, _>(|machines| machines.request(npc, "Rnu")).unwrap_err();
        assert_eq!((deferred.kind(), &*deferred.nearest()[0]), (ErrorKind::UnknownState, "Run"));
        assert_eq!(requested, deferred);
        game.frame();
        assert_eq!(game.state(npc), "Run");
    }
}

#[test]
fn a_callback_can_command_another_machine() {
    let (mut game, npc) = Game::started(plugin(), flat());
    let friend = game.npc(flat());
    game.on(npc, "update Idle", move |ctx| _ = ctx.commands().entity(friend).request(Attack));
    game.step(16);
    assert_eq!(game.state(friend), "Attack");
}

#[test]
fn run_conditions_and_queries_know_states_and_their_parents() {
    let (mut game, npc) = Game::started(plugin(), chart());
    game.npc(chart());
    let notes = Notes::default();
    let note = |text: &'static str| {
        let notes = notes.clone();
        move || notes.add(text)
    };
    let counts = notes.clone();
    let systems = (
        note("any").run_if(any_in_state(Alert)),
        note("this").run_if(entity_in_state(npc, Calm)),
        move |machines: Query<&StateMachine<Npc>>| counts.add(machines.count_in(Calm)),
    );
    game.add_systems(Update, systems.chain().after(FsmSystems::Update));
    game.frame();
    assert_eq!(notes.take(), "this, 2");
    game.request(npc, Attack);
    game.frame();
    assert_eq!(notes.take(), "any, 1");
}
