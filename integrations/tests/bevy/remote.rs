//! `bevy_remote`'s HTTP server, on a free loopback port.

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};

use bevy::ecs::prelude::*;
use bevy_detent::prelude::*;
use bevy_remote::{RemotePlugin, http::RemoteHttpPlugin};
use serde_json::{Value, json};

use crate::game::*;

const MACHINE: &str = "bevy_detent::StateMachine<bevy::game::Guard>";
const REQUEST: &str = "bevy_detent::RequestState<bevy::game::Guard>";

struct Tool {
    game: Game,
    address: SocketAddr,
}

impl Tool {
    fn connect() -> Self {
        let address = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap().local_addr().unwrap();
        let http = RemoteHttpPlugin::default().with_address(address.ip()).with_port(address.port());
        let mut game = Game::with(|app| _ = app.add_plugins((RemotePlugin::default(), http)));
        game.wait(|_| TcpStream::connect(address).is_ok());
        Self { game, address }
    }

    /// Runs the game until the server has answered with a result or an error.
    fn call(&mut self, method: &str, params: Value) -> Result<Value, Value> {
        let body = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let request = minreq::post(format!("http://{}", self.address)).with_body(body.to_string());
        let client = std::thread::spawn(|| request.send().unwrap());
        self.game.wait(|_| client.is_finished());
        let mut answer: Value = serde_json::from_slice(client.join().unwrap().as_bytes()).unwrap();
        answer.get("error").cloned().map_or_else(|| Ok(answer["result"].take()), Err)
    }

    fn read(&mut self, entity: Entity) -> Value {
        let params = json!({ "entity": entity, "components": [MACHINE], "strict": true });
        self.call("world.get_components", params).unwrap()[MACHINE].take()
    }

    fn request(&mut self, entity: Entity, state: &str) {
        let params = json!({ "event": REQUEST, "value": { "entity": entity, "state": state } });
        self.call("world.trigger_event", params).unwrap();
    }

    fn mutate(&mut self, entity: Entity, path: &str, value: Value) -> Result<Value, Value> {
        let params =
            json!({ "entity": entity, "component": MACHINE, "path": path, "value": value });
        self.call("world.mutate_components", params)
    }
}

#[test]
fn a_tool_forces_a_real_transition_and_reads_the_state_and_its_clock() {
    let mut tool = Tool::connect();
    for kind in KINDS {
        let guard = tool.game.guard(kind);
        tool.request(guard, "Attack");
        assert_eq!(tool.game.calls(guard), "exit Idle, enter Attack", "{kind:?}");
        assert_eq!(tool.game.0.world().get(guard), Some(&Swing(0)), "{kind:?}");

        tool.game.step(120);
        let machine = tool.read(guard);
        let leaf = machine["active"].as_array().unwrap().last();
        assert_eq!(leaf, Some(&json!({ "state": "Attack", "time_ms": 120 })), "{kind:?}");
        assert_eq!(machine["previous"], "Idle", "{kind:?}");
    }
    let all = tool.call("world.query", json!({ "data": { "components": [MACHINE] } })).unwrap();
    assert_eq!(all.as_array().unwrap().len(), KINDS.len());
}

#[test]
fn a_wrong_request_or_edit_leaves_the_machine_as_it_was() {
    let mut tool = Tool::connect();
    let (guard, gone) = (tool.game.guard(Kind::Nested), tool.game.guard(Kind::Flat));
    tool.game.0.world_mut().despawn(gone);
    let before = tool.read(guard);

    tool.request(guard, "Nowhere");
    tool.request(gone, "Attack");
    let mut newer = before.clone();
    newer["version"] = json!(99);
    for (path, value) in [(".0", json!(7)), (".active", json!([])), ("", json!(7)), ("", newer)] {
        assert!(tool.mutate(guard, path, value).is_err(), "{path:?} was taken");
    }
    assert_eq!((tool.read(guard), &*tool.game.calls(guard)), (before, ""));
}

#[test]
fn a_replacement_in_an_unknown_state_does_not_run_until_it_is_put_right() {
    let mut tool = Tool::connect();
    let guard = tool.game.guard(Kind::Flat);
    let good = tool.read(guard);
    let mut bad = good.clone();
    bad["active"][0]["state"] = json!("Nowhere");

    tool.mutate(guard, "", bad).unwrap();
    tool.game.step(10);
    assert!(!tool.game.machine::<Guard>(guard).is_running());

    let params = json!({ "entity": guard, "components": { MACHINE: good } });
    tool.call("world.insert_components", params).unwrap();
    tool.game.step(10);
    assert_eq!(tool.game.machine(guard).time_in_ms(Guard::Idle), Some(10));
    assert_eq!(tool.game.calls(guard), "");
}
