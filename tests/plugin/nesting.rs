use bevy_detent::{ErrorKind, prelude::*};

use crate::{game::Game, npc::*};

#[test]
fn a_transition_exits_inside_out_and_enters_outside_in() {
    let (mut game, npc) = Game::started(plugin(), chart());
    game.entity(npc).send::<Npc>(Hit);
    assert_eq!(game.calls(npc), "exit Idle, exit Calm, enter Alert, enter Chase");
    game.entity(npc).request(Alert).send::<Npc>(Hit);
    assert_eq!(game.calls(npc), "exit Chase, enter Attack");
}

#[test]
fn a_parent_times_out_while_its_children_alternate() {
    let (mut game, npc) = Game::started(plugin(), chart().starting_in(Alert));
    for second in 1..60 {
        game.request(npc, Attack);
        game.steps(2, 500);
        let active: Vec<_> = game.machine::<Npc>(npc).active().collect();
        assert_eq!(active, [("Alert", second * 1000), ("Chase", 500)]);
    }
    game.step(1000);
    assert!(game.machine(npc).is_in(Calm));
}

#[test]
fn updates_run_outermost_first_and_stop_at_a_request() {
    let (mut game, npc) = Game::started(plugin(), chart().starting_in(Alert));
    game.frame();
    assert_eq!(game.calls(npc), "update Alert, update Chase");
    game.redirect(npc, "update Alert", Dead);
    game.frame();
    assert_eq!(game.calls(npc), "update Alert, exit Chase, exit Alert, enter Dead");
}

#[test]
fn history_returns_to_the_child_last_active() {
    let (mut game, npc) = Game::started(plugin(), chart());
    game.entity(npc).request(Run).request(Attack).request(Calm);
    assert_eq!(game.state(npc), "Run");
    game.request(npc, Alert);
    assert_eq!(game.state(npc), "Chase");
}

#[test]
fn an_event_from_a_callback_is_handled_after_the_chain() {
    let (mut game, npc) = Game::started(plugin(), chart());
    game.on(npc, "enter Dead", |ctx| {
        ctx.send(Hit);
        ctx.request(Chase);
    });
    game.request(npc, Dead);
    assert_eq!(game.state(npc), "Attack");
}

#[test]
fn two_pushes_and_two_pops_come_back_with_balanced_calls() {
    let (mut game, npc) = Game::started(plugin(), chart().starting_in(Dead));
    game.entity(npc).push(Menu).send::<Npc>(Pause);
    let full = game.now(|machines| machines.push(npc, Menu));
    game.entity(npc).pop::<Npc>().send::<Npc>(Resume);
    let empty = game.now::<Npc, _>(|machines| machines.pop(npc));
    assert_eq!(
        game.calls(npc),
        "exit Dead, enter Menu, exit Menu, enter Menu, exit Menu, enter Menu, exit Menu, enter Dead"
    );
    assert_eq!(full.unwrap_err().kind(), ErrorKind::StackFull);
    assert_eq!(empty.unwrap_err().kind(), ErrorKind::StackEmpty);
}

states! { enum Fuse { Lit, Blown, Doused } }

impl Fsm for Fuse {
    /// Its length in milliseconds, and whether it is wet.
    type Data = Plain<(u32, bool)>;
    type Event = ();
}

fn length(fuse: &Me<Fuse>, _: &Ctx<Fuse>) -> u32 {
    fuse.0
}

table! {
    static FUSE: Table<Fuse> {
        any { when |fuse, _| fuse.1 => Doused; }
        Lit { after length => Blown; }
        Blown {}
        Doused {}
    }
}

#[test]
fn rules_read_each_entitys_own_data_and_any_state_rules_win() {
    let mut game = Game::new(FsmPlugin::<Fuse>::default());
    game.frame();
    let fuses = [(100, false), (101, false), (100, true)]
        .map(|fuse: (u32, bool)| game.spawn((StateMachine::new(&FUSE), PlainData(fuse))));
    game.step(100);
    let states = fuses.map(|fuse| game.machine::<Fuse>(fuse).current().unwrap());
    assert_eq!(states, [Fuse::Blown, Fuse::Lit, Fuse::Doused]);
}
