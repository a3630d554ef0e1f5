//! A server and a client in one process, with no window: `cargo run --example online` in this folder.
//!
//! The server runs a guard's rules and callbacks. The client only follows, and hears of each state.

use std::time::Duration;

use bevy::{prelude::*, state::app::StatesPlugin, time::TimeUpdateStrategy};
use bevy_detent::prelude::*;
use bevy_replicon::{prelude::*, test_app::ServerTestAppExt};
use detent_replicon::ReplicateMachineExt;
use serde::{Deserialize, Serialize};

// ANCHOR: machine
states! { enum Guard { Patrol, Attack } }
events! {
    #[derive(PartialEq, Serialize, Deserialize)]
    enum Input { Spotted }
}

impl Fsm for Guard {
    type Data = Ecs;
    type Event = Input;
}

table! {
    static GUARD: Table<Guard> {
        Patrol { on Spotted => Attack; }
        Attack { enter strike; after 500 ms => Patrol; }
    }
}
// ANCHOR_END: machine

fn strike(_: &mut Me<Guard>, _: &mut Ctx<Guard>) {
    println!("server: the blow lands");
}

fn game() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, StatesPlugin));
    // ANCHOR: both
    app.add_plugins((RepliconPlugins, FsmPlugin::<Guard>::default().with_table(&GUARD)))
        .replicate_machine::<Guard>();
    // ANCHOR_END: both
    app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(20))).finish();
    app
}

fn main() {
    let (mut server, mut client) = (game(), game());
    client.add_observer(|entered: On<StateEntered<Guard>>| {
        println!("client: the guard is in {}", entered.state)
    });
    // A real game has a transport here, such as `bevy_replicon_renet`.
    server.connect_client(&mut client);

    // ANCHOR: spawn
    let guard = server.world_mut().spawn((StateMachine::new(&GUARD), Replicated)).id();
    // ANCHOR_END: spawn
    for frame in 0..50 {
        if frame == 10 {
            server.world_mut().commands().entity(guard).send::<Guard>(Input::Spotted);
        }
        server.update();
        server.exchange_with_client(&mut client);
        client.update();
    }

    let world = client.world_mut();
    let replica = world.query::<&StateMachine<Guard>>().single(world).expect("it has arrived");
    assert_eq!((replica.current(), replica.previous()), (Some(Guard::Patrol), Some(Guard::Attack)));
    println!("client: {replica:?}");
}
