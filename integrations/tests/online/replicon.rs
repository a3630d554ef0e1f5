use bevy::prelude::*;
use bevy_detent::{ErrorKind, prelude::*};
use bevy_replicon::{bytes::Bytes, prelude::*};
use detent_replicon::{PacketRefused, ReplicateMachineExt};

use crate::{
    game::{self, Crowd, FIGHTER, Fighter, Input, machine, on_client, until},
    link::{DELAY, Link},
};

/// The channels of `bevy_replicon` that may lose a message: mutations, and their acknowledgements.
const MUTATIONS: usize = 1;
const ACKS: usize = 0;

struct Client {
    app: App,
    /// Its entity on the server.
    id: Entity,
    down: Link<(usize, Bytes)>,
    up: Link<(usize, Bytes)>,
}

struct Network {
    server: App,
    clients: Vec<Client>,
    /// The length of each message that the server has sent.
    sent: Vec<usize>,
    /// What happens to the server's messages on their way.
    damage: Box<dyn FnMut(&mut Vec<u8>)>,
}

fn online(mut app: App, protocol: impl FnOnce(&mut App)) -> App {
    app.add_plugins(RepliconPlugins.set(RepliconSharedPlugin { auth_method: AuthMethod::None }));
    protocol(app.replicate_machine::<Fighter>());
    app.finish();
    app
}

impl Network {
    fn new(mut server: App) -> Self {
        server.world_mut().resource_mut::<NextState<ServerState>>().set(ServerState::Running);
        // At the server's tick 0, `bevy_replicon` would take a mutation that overtakes its entity for stale.
        (0..3).for_each(|_| server.update());
        Self { server, clients: Vec::new(), sent: Vec::new(), damage: Box::new(|_| ()) }
    }

    fn join(&mut self, mut app: App) {
        app.world_mut().resource_mut::<NextState<ClientState>>().set(ClientState::Connected);
        app.update();
        let id = self.server.world_mut().spawn(ConnectedClient { max_size: 1200 }).id();
        let seed = 2 * self.clients.len() as u64;
        self.clients.push(Client { app, id, down: Link::new(seed), up: Link::new(seed + 1) });
    }

    fn run(&mut self, ticks: u32) {
        for _ in 0..ticks {
            self.server.update();
            let mut server = self.server.world_mut().resource_mut::<ServerMessages>();
            for (id, channel, message) in server.drain_sent() {
                let client = self.clients.iter_mut().find(|it| it.id == id).unwrap();
                let mut message = message.to_vec();
                self.sent.push(message.len());
                (self.damage)(&mut message);
                client.down.send((channel, message.into()), channel != MUTATIONS);
            }
            for Client { app, id, down, up } in &mut self.clients {
                let mut own = app.world_mut().resource_mut::<ClientMessages>();
                down.tick().for_each(|(channel, message)| own.insert_received(channel, message));
                app.update();
                let mut own = app.world_mut().resource_mut::<ClientMessages>();
                own.drain_sent().for_each(|(channel, it)| up.send((channel, it), channel != ACKS));
                up.tick()
                    .for_each(|(channel, message)| server.insert_received(*id, channel, message));
            }
        }
    }

    /// A server and a client that agree on one fighter.
    fn with_one_fighter(client: App) -> (Self, Entity) {
        let mut network = Self::new(online(game::app(), |_| ()));
        network.join(online(client, |_| ()));
        let fighter =
            network.server.world_mut().spawn((StateMachine::new(&FIGHTER), Replicated)).id();
        network.run(100);
        (network, fighter)
    }

    fn replica(&self, entity: Entity) -> EntityRef<'_> {
        let client = &self.clients[0].app;
        client.world().entity(on_client(client, entity))
    }
}

#[test]
fn two_clients_follow_a_crowd_over_a_bad_link() {
    let mut network = Network::new(online(game::app(), |_| ()));
    let mut crowd = Crowd::spawn(&mut network.server, Replicated);
    network.join(online(game::app(), |_| ()));
    until(|| {
        network.run(1);
        machine(&network.server, crowd.sleepers[1]).is_running()
    });
    for tick in 0..game::size().1 {
        if tick == game::size().1 / 2 {
            network.join(online(game::app(), |_| ()));
        }
        crowd.stir(&mut network.server);
        network.run(1);
        assert!(network.clients.iter_mut().all(|it| refusals(&mut it.app).is_empty()));
    }
    // A replica is behind by the link's delay, even if its packet had to be sent again.
    let expected = f64::from(DELAY.start() - 2)..=f64::from(DELAY.end() + 2);
    for client in &network.clients {
        let lags = crowd.lags(&network.server, &client.app);
        assert!(lags.iter().all(|lag| expected.contains(lag)), "{lags:?}");
    }

    crowd.freeze(&mut network.server);
    network.run(100);
    network.clients.iter().for_each(|client| crowd.check(&network.server, &client.app, &[]));
}

states! { enum Door { Shut, Open } }
impl Fsm for Door {
    type Data = Ecs;
    type Event = ();
}
table! { static DOOR: Table<Door> { Shut {} Open {} } }

#[test]
fn a_flat_transition_is_a_few_bytes_and_waiting_is_none() {
    let app = || {
        online(game::app(), |app| {
            app.add_plugins(FsmPlugin::<Door>::default().with_table(&DOOR))
                .replicate_machine::<Door>();
        })
    };
    let mut network = Network::new(app());
    network.join(app());
    let spawn = |_| network.server.world_mut().spawn((StateMachine::new(&DOOR), Replicated)).id();
    let doors: Vec<_> = (0..1000).map(spawn).collect();
    network.server.world_mut().spawn((StateMachine::new(&FIGHTER), Replicated));
    network.run(200);
    network.sent.clear();
    network.run(200);
    assert!(network.sent.is_empty(), "{:?}", network.sent);

    let mut commands = network.server.world_mut().commands();
    doors.iter().for_each(|&door| _ = commands.entity(door).request::<Door>(Door::Open));
    network.run(1);
    let each = network.sent.iter().sum::<usize>() as f64 / 1000.0;
    println!("{each} bytes for each transition, with bevy_replicon's own");
    assert!((10.0..=17.0).contains(&each), "{each}");
    network.run(100);
    assert!(
        doors.iter().all(|&it| network
            .replica(it)
            .get::<StateMachine<Door>>()
            .unwrap()
            .is_in(Door::Open))
    );
}

#[test]
fn a_client_follows_a_machine_that_is_replaced_or_removed() {
    let (mut network, fighter) = Network::with_one_fighter(game::app());
    let from_file =
        StateMachine::<Fighter>::from_chart_path("fighter.fsm.ron").starting_in(Fighter::Alive);
    network.server.world_mut().entity_mut(fighter).insert(from_file);
    until(|| {
        network.run(1);
        let replica = network.replica(fighter).get::<StateMachine<Fighter>>().unwrap();
        replica.is_running()
            && replica.table_name() == "fighter.fsm.ron"
            && replica.is_in(Fighter::Alive)
    });

    network.server.world_mut().entity_mut(fighter).remove::<StateMachine<Fighter>>();
    network.run(100);
    assert!(!network.replica(fighter).contains::<StateMachine<Fighter>>());
}

fn refusals(app: &mut App) -> Vec<PacketRefused> {
    app.world_mut().resource_mut::<Messages<PacketRefused>>().drain().collect()
}

#[test]
fn a_peer_with_another_chart_is_refused_and_the_others_go_on() {
    table! { static OTHER: Table<Fighter> { name "fighter"; Waiting {} } }
    let mut network = Network::new(online(game::app(), |_| ()));
    network.join(online(game::app(), |_| ()));
    let [other, same] = [&OTHER, &FIGHTER]
        .map(|table| network.server.world_mut().spawn((StateMachine::new(table), Replicated)).id());
    let mut refused = Vec::new();
    for _ in 0..100 {
        network.run(1);
        refused.extend(refusals(&mut network.clients[0].app));
    }

    let [refusal] = &refused[..] else { panic!("{refused:?}") };
    assert_eq!(
        (refusal.entity, refusal.error.kind()),
        (network.replica(other).id(), ErrorKind::BadPacket)
    );
    let runs =
        |entity| network.replica(entity).get::<StateMachine<Fighter>>().unwrap().is_running();
    assert_eq!([other, same].map(runs), [false, true]);
}

#[test]
fn a_table_that_the_client_lacks_is_reported() {
    table! { static UNKNOWN: Table<Fighter> { Waiting {} } }
    let (mut network, _) = Network::with_one_fighter(game::app());
    network.server.world_mut().spawn((StateMachine::new(&UNKNOWN), Replicated));
    let refused = (0..800).flat_map(|_| {
        network.run(1);
        refusals(&mut network.clients[0].app)
    });
    assert!(refused.map(|it| it.error.kind()).eq([ErrorKind::Waiting]));
}

#[test]
fn an_entity_that_only_the_server_has_costs_the_client_none() {
    let (mut network, fighter) = Network::with_one_fighter(game::app());
    let entities = |network: &Network| network.clients[0].app.world().entities().count_spawned();
    let (before, at) = (entities(&network), network.server.world_mut().spawn_empty().id());
    let mut commands = network.server.world_mut().commands();
    commands.entity(fighter).send::<Fighter>(Input::Strike { at }).pause::<Fighter>();
    network.run(100);
    let save = network.replica(fighter).get::<StateMachine<Fighter>>().unwrap().save();
    let held: Input =
        ron::from_str(save.events()[0].data.as_ref().unwrap().text().unwrap()).unwrap();
    assert_eq!((held, entities(&network)), (Input::Strike { at: Entity::PLACEHOLDER }, before));
}

#[test]
fn a_damaged_packet_leaves_the_replica_as_it_was() {
    let (mut network, fighter) = Network::with_one_fighter(game::app());
    // A message ends with its last machine, whose packet is longer than this.
    let mut rng = fastrand::Rng::with_seed(3);
    network.damage = Box::new(move |message| {
        let at = message.len() - rng.usize(1..16);
        message[at] ^= rng.u8(1..);
    });
    network.server.world_mut().commands().entity(fighter).send::<Fighter>(Input::Go);
    let mut refused = 0;
    for _ in 0..300 {
        network.run(1);
        refused += refusals(&mut network.clients[0].app).len();
        let replica = network.replica(fighter).get::<StateMachine<Fighter>>().unwrap();
        assert!(replica.is_in(Fighter::Waiting), "{replica:?}");
    }
    assert!(refused > 10, "{refused}");

    network.damage = Box::new(|_| ());
    network.run(300);
    assert!(network.replica(fighter).get::<StateMachine<Fighter>>().unwrap().is_in(Fighter::Alive));
}
