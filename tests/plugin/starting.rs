use bevy_app::{Startup, Update};
use bevy_detent::{ErrorKind, prelude::*};
use bevy_ecs::prelude::*;

use crate::{game::Game, logs, npc::*};

#[test]
fn a_spawned_machine_enters_once_before_any_update() {
    for machine in [flat(), named()] {
        let mut game = Game::new(plugin());
        let npc = game.npc(machine);
        assert_eq!(game.state(npc), "stopped");
        game.steps(2, 0);
        assert_eq!(game.calls(npc), "enter Idle, update Idle, update Idle");
    }
    logs::assert_none();
}

states! { enum Greeter { Wait, Greet } }

#[derive(Resource)]
struct Greeting(&'static str);

#[derive(Component, Default)]
struct Heard(Vec<&'static str>);

impl Fsm for Greeter {
    type Data = Ecs<&'static mut Heard, Res<'static, Greeting>>;
    type Event = ();
}

table! {
    static GREETER: Table<Greeter> {
        Wait { enter |heard, ctx| heard.0.push(ctx.param.0); }
        Greet { enter |heard, _| heard.0.push("greet"); }
    }
}

#[test]
fn enter_sees_a_resource_inserted_before_or_after_the_spawn_in_startup() {
    fn spawn(mut commands: Commands) {
        commands.spawn((StateMachine::new(&GREETER), Heard::default())).request(Greeter::Greet);
    }
    fn insert(mut commands: Commands) {
        commands.insert_resource(Greeting("hello"));
    }
    for systems in [(spawn, insert).chain(), (insert, spawn).chain()] {
        let mut game = Game::new(FsmPlugin::<Greeter>::default());
        game.add_systems(Startup, systems);
        game.frame();
        let greeter = game.all::<Heard>()[0];
        assert_eq!(game.get::<Heard>(greeter).unwrap().0, ["hello", "greet"]);
    }
    logs::assert_none();
}

#[test]
fn a_machine_starts_before_a_request_by_any_route_is_applied() {
    let routes: [fn(&mut Game, Entity); 3] = [
        |game, npc| game.now(|machines| machines.request(npc, Run)).unwrap(),
        |game, npc| game.request(npc, Run),
        |game, npc| game.machine_mut(npc).defer(Run).unwrap(),
    ];
    for route in routes {
        let (mut game, _) = Game::started(plugin(), flat());
        let npc = game.npc(flat());
        route(&mut game, npc);
        game.frame();
        assert_eq!(game.calls(npc), "enter Idle, exit Idle, enter Run, update Run");
    }
}

#[test]
fn a_second_start_is_refused() {
    let mut game = Game::new(plugin());
    let npc = game.npc(flat());
    game.now(|machines| {
        machines.start_in(npc, Run).unwrap();
        assert_eq!(machines.start_in(npc, Attack).unwrap_err().kind(), ErrorKind::AlreadyRunning);
    });
    game.frame();
    game.entity(npc).stop::<Npc>();
    assert_eq!(game.crossings(npc), "enter Run, exit Run");
}

#[test]
fn a_machine_can_start_in_another_state() {
    for machine in every_kind() {
        let (game, npc) = Game::started(plugin(), machine.starting_in(Attack));
        assert_eq!(game.state(npc), "Attack");
    }
}

#[test]
fn a_stopped_or_reset_machine_stays_so_until_it_is_asked() {
    let (mut game, npc) = Game::started(plugin(), flat());
    game.entity(npc).stop::<Npc>();
    game.steps(3, 10);
    assert_eq!(game.calls(npc), "exit Idle");

    game.entity(npc).request(Run).reset::<Npc>();
    game.steps(3, 10);
    assert_eq!((&*game.calls(npc), game.state(npc)), ("enter Run", "stopped"));

    game.entity(npc).start::<Npc>();
    assert_eq!(game.calls(npc), "enter Idle");
}

#[test]
fn a_machine_spawned_before_the_update_set_runs_in_that_frame() {
    let spawn = |mut commands: Commands| {
        commands.spawn((flat(), Trace::default()));
    };
    let mut game = Game::new(plugin());
    game.add_systems(Update, spawn.before(FsmSystems::Update));
    game.frame();
    let npc = game.all::<Trace>()[0];
    assert_eq!(game.calls(npc), "enter Idle, update Idle");
}
