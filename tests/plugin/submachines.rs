use bevy_app::Update;
use bevy_detent::{ErrorKind, prelude::*};
use bevy_ecs::prelude::*;

use crate::{game::Game, logs, npc::*};

states! { enum Gun { Aim, Fire } }

impl Fsm for Gun {
    type Data = Ecs<&'static mut Trace>;
    type Event = ();
}

table! {
    static GUN: Table<Gun> {
        Aim { enter drawn; exit lowered; after 300 ms => Fire; }
        Fire { enter drawn; exit lowered; }
    }
}

fn drawn(trace: &mut Me<Gun>, ctx: &mut Ctx<Gun>) {
    trace.add(format!("enter {}", ctx.state_name()));
}

fn lowered(trace: &mut Me<Gun>, ctx: &mut Ctx<Gun>) {
    trace.add(format!("exit {}", ctx.state_name()));
}

#[derive(Component, Clone)]
struct Aiming;

/// The gun is a submachine of `Attack`. There is a game for each order of the two plugins.
fn games() -> [Game; 2] {
    let parent = || plugin().with_submachine::<Gun>(Attack).with_table(&FLAT);
    let gun = || FsmPlugin::default().with_state_component(Gun::Aim, Aiming).with_table(&GUN);
    [Game::new((parent(), gun())), Game::new((gun(), parent()))]
}

fn armed(state: Npc) -> [(Game, Entity); 2] {
    games().map(|mut game| {
        let npc =
            game.spawn((flat().starting_in(state), StateMachine::new(&GUN), Trace::default()));
        game.frame();
        game.calls(npc);
        (game, npc)
    })
}

fn gun(game: &Game, npc: Entity) -> Option<(Gun, u32)> {
    let gun = game.machine::<Gun>(npc);
    assert_eq!(game.has::<Aiming>(npc), gun.is_in(Gun::Aim));
    Some((gun.current()?, gun.time_in_state_ms()))
}

#[test]
fn a_submachine_starts_with_its_state_and_stops_with_it() {
    for (mut game, npc) in armed(Idle) {
        game.step(1000);
        assert_eq!(gun(&game, npc), None);
        for _ in 0..2 {
            game.request(npc, Attack);
            game.step(100);
            assert_eq!(gun(&game, npc), Some((Gun::Aim, 100)));
            game.step(200);
            game.request(npc, Idle);
            game.step(1000);
            assert_eq!(
                game.crossings(npc),
                "exit Idle, enter Attack, enter Aim, exit Aim, enter Fire, \
                 exit Attack, enter Idle, exit Fire"
            );
        }
    }
    logs::assert_none();
}

#[test]
fn a_submachine_of_the_first_state_starts_once_and_after_it() {
    for mut game in games() {
        let npc = game.spawn((StateMachine::new(&GUN), Trace::default()));
        game.entity(npc).insert(flat().starting_in(Attack));
        game.steps(3, 0);
        assert_eq!(game.crossings(npc), "enter Attack, enter Aim");
    }
}

#[test]
fn a_submachine_added_later_runs_only_in_its_state() {
    for (state, calls) in [(Attack, "enter Aim"), (Idle, "")] {
        for game in games() {
            let (mut game, npc) = game.with_npc(flat().starting_in(state));
            game.entity(npc).insert(StateMachine::new(&GUN));
            game.steps(2, 10);
            assert_eq!(game.crossings(npc), calls);
        }
    }
}

#[test]
fn a_submachine_refuses_requests_by_every_route_while_its_state_is_not_active() {
    for (mut game, npc) in armed(Idle) {
        let now = game.now(|guns| guns.request(npc, Gun::Fire));
        let deferred = game.machine_mut(npc).defer(Gun::Fire);
        game.entity(npc).request(Gun::Fire).request(Attack);
        game.frame();
        assert_eq!([now, deferred].map(|it| it.unwrap_err().kind()), [ErrorKind::Waiting; 2]);
        assert_eq!(gun(&game, npc), Some((Gun::Aim, 0)));
        logs::assert_one(&[&npc.to_string(), "with_submachine"]);
    }
}

#[test]
fn a_submachine_starts_once_for_each_visit() {
    for (mut game, npc) in armed(Attack) {
        game.entity(npc).restart::<Npc>();
        assert_eq!(game.calls(npc), "exit Attack, enter Attack, exit Aim, enter Aim");
        game.now(|npcs| [Idle, Attack].map(|state| npcs.request(npc, state).unwrap()));
        assert_eq!(game.calls(npc).matches("enter Aim").count(), 1);
    }
}

#[test]
fn a_submachine_ends_with_its_parent_machine_and_only_stop_runs_callbacks() {
    let endings: [(fn(&mut EntityWorldMut), &str); 4] = [
        (|npc| _ = npc.stop::<Npc>(), "exit Attack, exit Aim"),
        (|npc| _ = npc.reset::<Npc>(), ""),
        (|npc| _ = npc.remove::<StateMachine<Npc>>(), ""),
        (|npc| _ = npc.insert(flat()), "enter Idle"),
    ];
    for (end, calls) in endings {
        for (mut game, npc) in armed(Attack) {
            end(&mut game.entity(npc));
            game.steps(2, 1000);
            assert_eq!((gun(&game, npc), &*game.crossings(npc)), (None, calls));
        }
    }
}

#[test]
fn a_submachine_is_exited_when_its_parent_was_also_changed_in_place() {
    for (mut game, npc) in armed(Attack) {
        let leave = |mut machine: Single<&mut StateMachine<Npc>>| machine.defer(Idle).unwrap();
        game.add_systems(Update, leave.after(FsmSystems::Prepare).before(FsmSystems::Update));
        game.frame();
        assert_eq!(game.crossings(npc), "exit Attack, enter Idle, exit Aim");
    }
}

#[test]
fn restoring_brings_a_submachine_back_or_takes_it_away_with_no_callback() {
    for (mut game, npc) in armed(Idle) {
        let idle = game.machine::<Npc>(npc).snapshot();
        game.request(npc, Attack);
        game.step(100);
        let both = (game.machine::<Npc>(npc).snapshot(), game.machine::<Gun>(npc).snapshot());
        game.calls(npc);

        game.machine_mut::<Npc>(npc).restore(&idle).unwrap();
        game.step(1000);
        assert_eq!(gun(&game, npc), None);

        game.machine_mut::<Npc>(npc).restore(&both.0).unwrap();
        game.machine_mut::<Gun>(npc).restore(&both.1).unwrap();
        game.step(50);
        assert_eq!((gun(&game, npc), &*game.crossings(npc)), (Some((Gun::Aim, 150)), ""));
    }
}

fn saved<M: Fsm>(game: &Game, npc: Entity) -> StateMachine<M> {
    StateMachine::from_save(game.machine::<M>(npc).save())
}

#[test]
fn a_saved_submachine_resumes_whichever_machine_is_loaded_first_and_over_whatever() {
    for (saved_in, expected) in [(Attack, Some((Gun::Aim, 150))), (Idle, None)] {
        let [(mut old, npc), _] = armed(saved_in);
        old.step(100);
        for (over, gun_first) in [(Idle, true), (Idle, false), (Attack, true), (Attack, false)] {
            for (mut game, new) in armed(over) {
                if gun_first {
                    game.entity(new)
                        .insert(saved::<Gun>(&old, npc))
                        .insert(saved::<Npc>(&old, npc));
                } else {
                    game.entity(new)
                        .insert(saved::<Npc>(&old, npc))
                        .insert(saved::<Gun>(&old, npc));
                }
                game.step(50);
                assert_eq!((gun(&game, new), &*game.crossings(new)), (expected, ""));
                game.entity(new).request(Run).request(Attack);
                assert_eq!(gun(&game, new), Some((Gun::Aim, 0)));
            }
        }
    }
    logs::assert_none();
}

#[test]
fn a_machine_without_a_parent_runs_freely() {
    for mut game in games() {
        let turret = game.spawn((StateMachine::new(&GUN), Trace::default()));
        game.frame();
        assert_eq!(gun(&game, turret), Some((Gun::Aim, 0)));
    }
}
