use std::{net::SocketAddr, sync::Mutex, time::Duration};

use bevy::prelude::*;
use bevy_detent::prelude::*;
use bevy_replicon::bytes::Bytes;
use crossbeam_channel::{Receiver, Sender, unbounded};
use detent_lightyear::ReplicateMachineExt;
use lightyear::{
    crossbeam::CrossbeamIo,
    prelude::{client::*, server::*, *},
};
use mock_instant::global::MockClock;

use crate::{
    game::{self, Crowd, FIGHTER, Fighter, Input, TICK, machine, mapped, on_client, until},
    link::{self, DELAY},
};

/// There is one mock clock.
static CLOCK: Mutex<()> = Mutex::new(());

struct Relay {
    from: Receiver<Bytes>,
    link: link::Link<Bytes>,
    to: Sender<Bytes>,
}

struct Network {
    server: App,
    endpoint: Entity,
    clients: Vec<App>,
    relays: Vec<Relay>,
}

fn online(mut app: App, plugins: impl PluginGroup) -> App {
    app.add_plugins(plugins).replicate_machine::<Fighter>();
    app.component::<Player>().replicate();
    app.add_systems(FixedUpdate, play.before(FsmSystems::Update));
    app.finish();
    app.cleanup();
    app
}

/// A fighter whose inputs both sides know, from this tick on.
#[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
struct Player(u32);

fn play(
    players: Query<(Entity, &Player), Without<Replica>>,
    timeline: Res<LocalTimeline>,
    mut commands: Commands,
) {
    for (entity, &Player(first)) in &players {
        let mut player = commands.entity(entity);
        match timeline.tick().0.checked_sub(first) {
            Some(0) => player.send::<Fighter>(Input::Go),
            Some(tick) if tick % 97 == 0 => player.pause_for::<Fighter>(Duration::from_millis(80)),
            Some(tick) if tick % 31 == 0 || tick % 47 == 0 => {
                player.send::<Fighter>(Input::Strike { at: entity })
            }
            _ => continue,
        };
    }
}

impl Network {
    fn new() -> Self {
        let mut server = online(game::app(), ServerPlugins { tick_duration: TICK });
        let endpoint = server.world_mut().spawn((RawServer, Linked)).id();
        Self { server, endpoint, clients: Vec::new(), relays: Vec::new() }
    }

    /// Gives the new client's id.
    fn join(&mut self) -> PeerId {
        let mut relay = || {
            let ((near, from), (to, far)) = (unbounded(), unbounded());
            self.relays.push(Relay { from, link: link::Link::new(self.relays.len() as u64), to });
            (near, far)
        };
        let (down, up) = (relay(), relay());
        let address = SocketAddr::from(([127, 0, 0, 1], 1 + self.clients.len() as u16));
        let link =
            (LinkOf { endpoint: self.endpoint }, PeerAddr(address), CrossbeamIo::new(down.0, up.1));
        let entity = self.server.world_mut().spawn((link, ReplicationSender)).id();
        self.server.world_mut().trigger(LinkStart { entity });

        let mut client = online(game::app(), ClientPlugins { tick_duration: TICK });
        let mut manager = PredictionManager::default();
        manager.rollback_policy.max_rollback_ticks = 100;
        client.insert_resource(manager);
        let io = CrossbeamIo::new(up.0, down.1);
        let entity = client.world_mut().spawn((Client, RawClient, ReplicationReceiver, io)).id();
        client.world_mut().trigger(Connect { entity });
        self.clients.push(client);
        PeerId::Raw(address)
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            MockClock::advance(TICK);
            self.server.update();
            for Relay { from, link, to } in &mut self.relays {
                from.try_iter().for_each(|packet| link.send(packet, false));
                link.tick().for_each(|packet| to.send(packet).unwrap());
            }
            self.clients.iter_mut().for_each(App::update);
        }
    }

    /// Spawns a fighter that `owner` predicts, and that waits for a while.
    fn spawn_player(&mut self, machine: StateMachine<Fighter>, owner: PeerId) -> Entity {
        let player = Player(self.server.world().resource::<LocalTimeline>().tick().0 + 200);
        let marks = (
            Replicate::to_clients(NetworkTarget::All),
            PredictionTarget::to_clients(NetworkTarget::Single(owner)),
        );
        self.server.world_mut().spawn((machine, player, marks)).id()
    }

    fn rollbacks(&self) -> u32 {
        self.clients[0].world().resource::<PredictionMetrics>().rollbacks
    }

    /// Holds what the first client has predicted for the tick that the server is at against the server's.
    fn check_prediction(&self, player: Entity) {
        let (client, tick) =
            (&self.clients[0], self.server.world().resource::<LocalTimeline>().tick());
        let history: &PredictionHistory<StateMachine<Fighter>> =
            client.world().get(on_client(client, player)).unwrap();
        assert!(client.world().resource::<LocalTimeline>().tick() > tick);
        assert_eq!(
            history.get(tick),
            Some(&mapped(machine(&self.server, player), client)),
            "at {tick:?}"
        );
    }
}

#[test]
fn two_clients_follow_a_crowd_and_one_predicts_its_players() {
    let _clock = CLOCK.lock();
    let mut network = Network::new();
    let mut crowd = Crowd::spawn(&mut network.server, Replicate::to_clients(NetworkTarget::All));
    let owner = network.join();
    until(|| {
        network.run(1);
        machine(&network.server, crowd.sleepers[1]).is_running()
    });
    network.run(300);
    let players = [StateMachine::new(&FIGHTER), StateMachine::from_chart_path("fighter.fsm.ron")]
        .map(|machine| network.spawn_player(machine, owner));
    for tick in 0..game::size().1 {
        if tick == game::size().1 / 2 {
            network.join();
        }
        crowd.stir(&mut network.server);
        network.run(1);
        if tick > 200 {
            players.iter().for_each(|&player| network.check_prediction(player));
        }
    }
    assert_eq!(network.rollbacks(), 0);
    let expected = f64::from(DELAY.start() - 2)..=f64::from(2 * DELAY.end());
    for client in &network.clients {
        let lags = crowd.lags(&network.server, client);
        assert!(lags.iter().all(|lag| expected.contains(lag)), "{lags:?}");
    }

    crowd.freeze(&mut network.server);
    network.run(200);
    crowd.check(&network.server, &network.clients[0], &players);
    crowd.check(&network.server, &network.clients[1], &[]);
}

/// A client whose timeline has settled, with a player and a fighter that only waits.
fn with_one_player() -> (Network, Entity, Entity) {
    let mut network = Network::new();
    let owner = network.join();
    network.run(300);
    let player = network.spawn_player(StateMachine::new(&FIGHTER), owner);
    let marks = Replicate::to_clients(NetworkTarget::All);
    let sleeper = network.server.world_mut().spawn((StateMachine::new(&FIGHTER), marks)).id();
    network.run(300);
    (network, player, sleeper)
}

#[test]
fn a_wrong_prediction_ends_equal_to_the_server() {
    let _clock = CLOCK.lock();
    let (mut network, player, sleeper) = with_one_player();
    let lag = |network: &Network| {
        let client = &network.clients[0];
        machine(&network.server, sleeper).time_in_state_ms()
            - machine(client, on_client(client, sleeper)).time_in_state_ms()
    };
    let lag_before = lag(&network);
    for round in 0..10 {
        let before = network.rollbacks();
        let mut commands = network.server.world_mut().commands();
        match round % 2 {
            0 => commands.entity(player).send::<Fighter>(Input::Respawn),
            _ => commands.entity(player).pause_for::<Fighter>(Duration::from_millis(150)),
        };
        network.run(60);
        let after = network.rollbacks();
        assert!(after > before, "round {round}");
        for _ in 0..60 {
            network.run(1);
            network.check_prediction(player);
        }
        assert_eq!(network.rollbacks(), after);
    }
    assert!(
        lag(&network).abs_diff(lag_before) < 100,
        "the ticks that were played again aged a replica"
    );
}

#[test]
fn a_machine_switches_between_prediction_and_replica() {
    let _clock = CLOCK.lock();
    let (mut network, player, _) = with_one_player();
    let own = on_client(&network.clients[0], player);
    let is_replica =
        |network: &Network| network.clients[0].world().entity(own).contains::<Replica>();
    assert!(!is_replica(&network));

    let target = network.server.world_mut().entity_mut(player).take::<PredictionTarget>().unwrap();
    network.run(150);
    assert!(is_replica(&network));

    network.server.world_mut().entity_mut(player).insert(target);
    network.run(150);
    assert!(!is_replica(&network));
    network.check_prediction(player);

    network.server.world_mut().entity_mut(player).remove::<(Player, StateMachine<Fighter>)>();
    network.run(150);
    assert!(!network.clients[0].world().entity(own).contains::<StateMachine<Fighter>>());
}

#[test]
fn changed_means_a_transition_on_both_sides() {
    let _clock = CLOCK.lock();
    let mut network = Network::new();
    let owner = network.join();
    network.run(300);
    let player = network.spawn_player(StateMachine::new(&FIGHTER), owner);
    network.run(100);
    let changed = |network: &Network| {
        let client = &network.clients[0];
        [(&network.server, player), (client, on_client(client, player))].map(|(app, it)| {
            app.world().entity(it).get_ref::<StateMachine<Fighter>>().unwrap().last_changed()
        })
    };
    let before = changed(&network);
    network.run(50);
    assert_eq!(changed(&network), before);
    network.run(100);
    assert!(changed(&network).iter().zip(before).all(|(now, before)| *now != before));
}
