use bevy_detent::{ErrorKind, prelude::*};
use bevy_ecs::{error::FallbackErrorHandler, prelude::*, schedule::SingleThreadedExecutor};

use crate::{game::Game, logs, npc::*};

#[test]
fn a_missing_plugin_is_logged_once() {
    let mut game = Game::new(());
    let npcs = [(); 3].map(|()| game.npc(flat()));
    game.steps(3, 0);
    game.request(npcs[1], Run);
    let refused = game.now(|machines| machines.request(npcs[2], Run));
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::NoPlugin);
    logs::assert_one(&["WARN", &npcs[0].to_string(), "FsmPlugin::<Npc>"]);
}

#[test]
fn missing_data_is_logged_once_and_the_machine_runs_when_it_comes() {
    let (mut game, whole) = Game::started(plugin(), flat());
    let lacking = game.spawn(flat());
    game.steps(3, 10);
    logs::assert_one(&["WARN", &lacking.to_string(), "Trace", "insert it"]);
    assert_eq!((game.state(lacking), game.clock(whole)), ("stopped", 30));

    game.entity(lacking).insert(Trace::default());
    game.frame();
    assert_eq!(game.calls(lacking), "enter Idle, update Idle");
}

#[test]
fn data_that_is_taken_away_is_logged_with_the_state() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.entity(npc).insert(Name::new("porter")).remove::<Trace>();
    game.steps(3, 10);
    logs::assert_one(&["porter", "Idle", "Trace"]);
}

states! { enum Pump { Resting } }

impl Fsm for Pump {
    type Data = Plain<u32>;
    type Event = ();
}

table! { static PUMP: Table<Pump> { Resting {} } }

#[test]
fn missing_plain_data_is_logged_as_the_component_to_insert() {
    let mut game = Game::new(FsmPlugin::<Pump>::default());
    game.spawn(StateMachine::new(&PUMP));
    game.frame();
    logs::assert_one(&["PlainData<u32>", "insert it"]);
}

#[test]
fn commands_still_work_after_a_callback_has_panicked() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.insert_resource(FallbackErrorHandler(bevy_ecs::error::ignore));
    game.on(npc, "enter Dead", |_| panic!("a fault in the game"));
    game.commands(|commands| _ = commands.entity(npc).request(Dead));
    game.frame();
    game.request(npc, Run);
    assert_eq!(game.state(npc), "Run");
}

#[test]
fn a_command_to_an_entity_with_no_machine_is_logged_once() {
    let (mut game, _) = Game::started(plugin(), flat());
    let rock = game.spawn(Name::new("rock"));
    game.entity(rock).request(Run).request(Attack);
    logs::assert_one(&[&rock.to_string(), "rock", "no such machine"]);
}

#[test]
fn an_unknown_state_is_logged_once_by_every_route() {
    let routes: [fn(&mut Game, Entity); 4] = [
        |game, npc| _ = game.entity(npc).request::<Npc>("Atack"),
        |game, npc| _ = game.now::<Npc, _>(|machines| machines.request(npc, "Atack")),
        |game, npc| game.on(npc, "update Idle", |ctx| drop(ctx.request("Atack"))),
        |game, npc| game.on(npc, "update Idle", |ctx| drop(ctx.defer("Atack"))),
    ];
    for route in routes {
        for machine in [flat(), named()] {
            let (mut game, npc) = Game::started(plugin(), machine);
            for _ in 0..3 {
                route(&mut game, npc);
                game.step(10);
            }
            logs::assert_one(&[&npc.to_string(), "Idle", "`Atack`", "nearest: `Attack`", "add it"]);
        }
    }
}

#[test]
fn an_unknown_state_to_start_in_is_logged_once() {
    let (mut game, npc) = Game::started(plugin(), flat().starting_in(Menu));
    game.steps(3, 10);
    assert_eq!(game.state(npc), "stopped");
    logs::assert_one(&[&npc.to_string(), "unknown state `Menu`"]);
}

#[test]
fn names_made_up_on_every_frame_do_not_flood_the_log() {
    let (mut game, npc) = Game::started(plugin(), flat());
    for frame in 0..2000 {
        game.entity(npc).request::<Npc>(format!("State {frame}"));
    }
    assert!((1..=256).contains(&logs::take().len()));
}

#[test]
fn states_that_request_each_other_are_cut_off_with_one_line() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.redirect(npc, "enter Run", Attack);
    game.redirect(npc, "enter Attack", Run);
    for _ in 0..3 {
        game.request(npc, Run);
        assert_eq!(game.calls(npc).matches("enter").count(), 8);
    }
    logs::assert_one(&[&npc.to_string(), "Attack", "overflow", "defer"]);
    game.request(npc, Dead);
    assert_eq!((game.state(npc), game.machine::<Npc>(npc).overflows()), ("Dead", 3));
}

#[derive(Resource)]
struct Weather;

states! { enum Sky { Clear, Rain } }

impl Fsm for Sky {
    type Data = Ecs<(), Res<'static, Weather>>;
    type Event = ();
}

table! { static SKY: Table<Sky> { Clear {} Rain {} } }

#[test]
fn a_missing_resource_is_logged_once_and_machines_run_when_it_comes() {
    let mut game = Game::new(FsmPlugin::<Sky>::default());
    game.frame();
    logs::assert_none();
    let sky = game.spawn(StateMachine::new(&SKY));
    game.steps(3, 10);
    logs::assert_one(&[&sky.to_string(), "Weather", "insert it"]);
    game.insert_resource(Weather);
    game.frame();
    assert_eq!(game.machine(sky).current(), Some(Sky::Clear));
}

#[test]
fn an_app_without_time_is_logged_once_and_its_machines_still_move() {
    logs::capture();
    let mut app = crate::game::app();
    app.add_plugins(plugin())
        .edit_schedule(bevy_app::Update, |all| _ = all.set_executor(SingleThreadedExecutor::new()));
    let npc = app.world_mut().spawn((flat(), Trace::default())).id();
    (0..3).for_each(|_| app.update());
    assert!(app.world().get::<StateMachine<Npc>>(npc).unwrap().is_in(Idle));
    logs::assert_one(&["TimePlugin"]);
}
