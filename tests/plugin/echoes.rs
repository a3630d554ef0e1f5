//! Observers and commands that answer transitions with transitions.

use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{game::Game, logs, npc::*};

fn opposite(entered: &StateEntered<Npc>) -> Option<Npc> {
    match entered.state.get()? {
        Run => Some(Attack),
        Attack => Some(Run),
        _ => None,
    }
}

/// Sets the loop off twice. It must end, be logged once, and leave a machine that works.
#[track_caller]
fn assert_cut_off(mut game: Game, npc: Entity, entries: std::ops::RangeInclusive<usize>) {
    for _ in 0..2 {
        game.request(npc, Run);
        let entered = game.calls(npc).matches("enter").count();
        assert!(entries.contains(&entered), "{entered} entries");
        game.request(npc, Dead);
        assert_eq!(game.state(npc), "Dead");
        game.calls(npc);
    }
    logs::assert_one(&[&npc.to_string(), "in state", "without end", "defer"]);
}

#[test]
fn observers_that_answer_each_other_by_commands_are_cut_off() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.add_observer(|it: On<StateEntered<Npc>>, mut commands: Commands| {
        if let Some(state) = opposite(&it) {
            commands.entity(it.entity).request(state);
        }
    });
    assert_cut_off(game, npc, 8..=8);
}

#[test]
fn observers_that_answer_each_other_at_once_are_cut_off() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.add_observer(|it: On<StateEntered<Npc>>, mut machines: Machines<Npc>| {
        if let Some(state) = opposite(&it) {
            let _ = machines.request(it.entity, state);
        }
    });
    assert_cut_off(game, npc, 8..=8);
}

#[test]
fn callbacks_that_answer_each_other_by_commands_are_cut_off() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.on(npc, "enter Run", move |ctx| _ = ctx.commands().entity(npc).request(Attack));
    game.on(npc, "enter Attack", move |ctx| _ = ctx.commands().entity(npc).request(Run));
    assert_cut_off(game, npc, 8..=8);
}

#[test]
fn answers_that_multiply_are_cut_off() {
    let (mut game, npc) = Game::started(plugin(), flat());
    let thirty_more = |it: On<StateEntered<Npc>>, mut commands: Commands| {
        (0..30).for_each(|_| _ = commands.entity(it.entity).restart::<Npc>());
    };
    game.add_observer(thirty_more.run_if(for_state(Run)));
    assert_cut_off(game, npc, 31..=32_000);
}

states! { enum Mirror { Shine } }

impl Fsm for Mirror {
    type Data = Ecs;
    type Event = ();
}

table! { static MIRROR: Table<Mirror> { Shine {} } }

#[test]
fn machines_of_two_types_that_answer_each_other_are_cut_off() {
    let (mut game, npc) = Game::new((plugin(), mirrors())).with_npc(flat());
    let mirror = game.spawn(StateMachine::new(&MIRROR));
    game.frame();
    game.calls(npc);
    let reflect = move |_: On<StateEntered<Npc>>, mut commands: Commands| {
        commands.entity(mirror).restart::<Mirror>();
    };
    game.add_observer(reflect.run_if(for_state(Run))).add_observer(
        move |_: On<StateEntered<Mirror>>, mut machines: Machines<Npc>| {
            let _ = machines.restart(npc);
        },
    );
    assert_cut_off(game, npc, 8..=8);
}

fn mirrors() -> FsmPlugin<Mirror> {
    FsmPlugin::default()
}

#[test]
fn a_submachine_that_keeps_restarting_its_parent_is_cut_off() {
    let (mut game, npc) =
        Game::new((plugin().with_submachine::<Mirror>(Run), mirrors())).with_npc(flat());
    game.entity(npc).insert(StateMachine::new(&MIRROR));
    game.add_observer(move |_: On<StateEntered<Mirror>>, mut commands: Commands| {
        commands.entity(npc).restart::<Npc>();
    });
    assert_cut_off(game, npc, 8..=8);
}

#[derive(Component)]
struct Neighbour(Entity);

#[test]
fn an_alarm_spreads_through_ten_thousand_entities_that_all_report_to_one() {
    let (mut game, siren) = Game::started(plugin(), flat());
    let guards: Vec<_> = (0..10_000).map(|_| game.npc(flat())).collect();
    for (&guard, &next) in guards.iter().zip(guards.iter().cycle().skip(1)) {
        game.entity(guard).insert(Neighbour(next));
    }
    let pass_on =
        move |it: On<StateEntered<Npc>>, all: Query<&Neighbour>, mut commands: Commands| {
            commands.entity(all.get(it.entity).unwrap().0).request(Attack);
            commands.entity(siren).restart::<Npc>();
        };
    game.add_observer(pass_on.run_if(for_state(Attack)));

    game.request(guards[0], Attack);
    assert!(guards.iter().all(|&guard| game.state(guard) == "Attack"));
    assert_eq!(game.calls(siren).matches("enter").count(), 10_000);
    logs::assert_none();
}

#[test]
fn any_number_of_commands_from_outside_is_no_loop() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.on(npc, "enter Run", move |ctx| _ = ctx.commands().entity(npc).request(Idle));
    game.commands(|commands| (0..2000).for_each(|_| _ = commands.entity(npc).request(Run)));
    assert_eq!(game.calls(npc).matches("enter Run").count(), 2000);
    logs::assert_none();
}
