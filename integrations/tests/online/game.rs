//! The game that both libraries carry, and what must hold on its clients.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Mutex,
    time::Duration,
};

use bevy::{
    ecs::entity::{EntityHashSet, MapEntities},
    prelude::*,
    state::app::StatesPlugin,
    time::{TimePlugin, TimeUpdateStrategy},
};
use bevy_detent::{file::Registry, prelude::*};
use bevy_replicon::shared::server_entity_map::ServerEntityMap;
use serde::{Deserialize, Serialize};

/// How many machines a crowd has, and for how many ticks it runs. `STRESS=1` gives the full size.
pub fn size() -> (usize, u32) {
    if std::env::var_os("STRESS").is_some() { (1000, 2000) } else { (100, 600) }
}

pub const TICK: Duration = Duration::from_micros(15_625);

states! { pub enum Fighter { Waiting, Alive, Legs, Stand, Walk, Dance, Arms, Ready, Swing } }
events! {
    #[derive(PartialEq, Serialize, Deserialize)]
    pub enum Input { Go, Respawn, Strike { at: Entity } }
}

impl Fsm for Fighter {
    type Data = Ecs<(), Res<'static, Called>>;
    type Event = Input;
}

/// The entities for which a callback or a guard has run.
#[derive(Resource, Default)]
pub struct Called(pub Mutex<EntityHashSet>);

fn note(_: &mut Me<Fighter>, ctx: &mut Ctx<Fighter>) {
    ctx.param.0.lock().unwrap().insert(ctx.entity());
}

table! {
    pub static FIGHTER: Table<Fighter> {
        name "fighter";
        any { hold Strike for 200 ms; }
        Waiting { on Go => Alive; }
        Alive {
            parallel;
            on Respawn => Alive, reenter;
            Legs {
                initial Stand;
                Stand { update note; after 1000..3000 ms => random { 3 => Walk; 1 => Dance; }; }
                Walk { enter note; after 800 ms => Stand; }
                Dance { every 250 ms do note; after 600..1200 ms => Stand; }
            }
            Arms {
                initial Ready;
                Ready { on Strike => Swing; }
                Swing { exit note; after 20 ticks => Ready; }
            }
        }
    }
}

#[derive(Component, Clone)]
pub struct Swinging;

/// The chart file lists it for `Walk`.
#[derive(Component, Clone)]
pub struct Loud;

/// By entity, the states that have been entered and not exited.
#[derive(Resource, Default)]
pub struct Announced {
    active: HashMap<Entity, BTreeSet<String>>,
    pub entries: usize,
    pub respawns: usize,
}

/// An app that lacks only its networking. Each update is one tick.
pub fn app() -> App {
    let registry = Registry::<Fighter>::new().callback("note", note).component("Loud", Loud);
    let plugin = FsmPlugin::<Fighter>::default().in_schedule(FixedUpdate).with_table(&FIGHTER);
    let mut app = App::new();
    app.add_plugins((TaskPoolPlugin::default(), TimePlugin, StatesPlugin, AssetPlugin::default()))
        .add_plugins(plugin.with_charts(registry).with_state_component(Fighter::Swing, Swinging))
        .insert_resource(TimeUpdateStrategy::ManualDuration(TICK))
        .init_resource::<Called>()
        .init_resource::<Announced>()
        .add_observer(entered)
        .add_observer(exited);
    app
}

fn entered(
    it: On<StateEntered<Fighter>>,
    replicas: Query<&Replica>,
    mut announced: ResMut<Announced>,
) {
    let is_new = announced.active.entry(it.entity).or_default().insert(it.state.name().into());
    assert!(is_new || !replicas.contains(it.entity), "{} was entered twice", it.state);
    announced.entries += 1;
}

fn exited(
    it: On<StateExited<Fighter>>,
    replicas: Query<&Replica>,
    mut announced: ResMut<Announced>,
) {
    let was_active = announced.active.entry(it.entity).or_default().remove(it.state.name());
    assert!(
        was_active || !replicas.contains(it.entity),
        "{} was exited, and not entered",
        it.state
    );
    announced.respawns += usize::from(it.state == Fighter::Alive);
}

/// The server's machines. Every other one runs the chart file.
pub struct Crowd {
    pub fighters: Vec<Entity>,
    /// Two that only ever wait.
    pub sleepers: [Entity; 2],
    rng: fastrand::Rng,
}

impl Crowd {
    pub fn spawn(server: &mut App, marks: impl Bundle + Clone) -> Self {
        let mut spawn = |at: usize| {
            let machine = match at % 2 {
                0 => StateMachine::new(&FIGHTER),
                _ => StateMachine::from_chart_path("fighter.fsm.ron"),
            };
            server.world_mut().spawn((machine, marks.clone())).id()
        };
        let (sleepers, fighters) =
            ([0, 1].map(&mut spawn), (0..size().0).map(spawn).collect::<Vec<_>>());
        let mut commands = server.world_mut().commands();
        fighters.iter().for_each(|&it| _ = commands.entity(it).send::<Fighter>(Input::Go));
        Self { fighters, sleepers, rng: fastrand::Rng::with_seed(1) }
    }

    /// Gives some of them a strike, a hit-stop or a new life.
    pub fn stir(&mut self, server: &mut App) {
        let mut commands = server.world_mut().commands();
        for _ in 0..(self.fighters.len() / 100).max(4) {
            let [own, at] = [(); 2].map(|()| self.fighters[self.rng.usize(..self.fighters.len())]);
            match self.rng.u8(..10) {
                0 => commands.entity(own).send::<Fighter>(Input::Respawn),
                1 | 2 => commands.entity(own).pause_for::<Fighter>(Duration::from_millis(80)),
                _ => commands.entity(own).send::<Fighter>(Input::Strike { at }),
            };
        }
        server.world_mut().flush();
    }

    /// Stops all their clocks, so that the clients can catch up. Some are left holding an event.
    pub fn freeze(&self, server: &mut App) {
        for pair in self.fighters[..20].chunks(2) {
            let strike = Input::Strike { at: pair[1] };
            server
                .world_mut()
                .entity_mut(pair[0])
                .send::<Fighter>(strike.clone())
                .send::<Fighter>(strike);
        }
        for &entity in self.fighters.iter().chain(&self.sleepers) {
            server.world_mut().get_mut::<StateMachine<Fighter>>(entity).unwrap().pause();
        }
    }

    /// By how many ticks the clock of each sleeper on a client is behind the server's.
    pub fn lags(&self, server: &App, client: &App) -> [f64; 2] {
        self.sleepers.map(|entity| {
            let (own, remote) =
                (machine(server, entity), machine(client, on_client(client, entity)));
            assert!(own.time_in_state_ms() > 5000, "a clock that began anew would pass");
            (f64::from(own.time_in_state_ms()) - f64::from(remote.time_in_state_ms())) / 15.625
        })
    }

    /// Holds a client that has caught up to the server. Only the `predicted` may have run a callback.
    pub fn check(&self, server: &App, client: &App, predicted: &[Entity]) {
        let announced = client.world().resource::<Announced>();
        for &entity in self.fighters.iter().chain(&self.sleepers) {
            let replica = client.world().entity(on_client(client, entity));
            let (expected, machine) =
                (mapped(machine(server, entity), client), machine(client, replica.id()));
            assert_eq!(*machine, expected);
            let active = machine.active().map(|(name, _)| name.to_owned()).collect::<BTreeSet<_>>();
            assert_eq!(announced.active[&replica.id()], active);
            assert_eq!(replica.contains::<Swinging>(), machine.is_in(Fighter::Swing));
            let is_from_file = machine.table_name().ends_with(".ron");
            assert_eq!(replica.contains::<Loud>(), is_from_file && machine.is_in(Fighter::Walk));
        }
        let holding =
            self.fighters.iter().filter(|&&it| machine(server, it).held_events().count() > 0);
        assert!(
            holding.count() >= 10 && announced.respawns > 20 && announced.entries > 10 * size().0
        );

        let called = |app: &App| app.world().resource::<Called>().0.lock().unwrap().clone();
        assert!(called(server).len() >= size().0);
        assert_eq!(called(client), predicted.iter().map(|&it| on_client(client, it)).collect());
    }
}

pub fn machine(app: &App, entity: Entity) -> &StateMachine<Fighter> {
    app.world().get(entity).unwrap()
}

pub fn on_client(client: &App, entity: Entity) -> Entity {
    client.world().resource::<ServerEntityMap>().to_client()[&entity]
}

/// A machine of the server, with the client's entities in its events.
pub fn mapped(machine: &StateMachine<Fighter>, client: &App) -> StateMachine<Fighter> {
    let mut machine = machine.clone();
    machine.map_entities(&mut client.world().resource::<ServerEntityMap>().to_client().clone());
    machine
}

/// Lets files load, which takes real time.
pub fn until(mut is_done: impl FnMut() -> bool) {
    let has_ended = (0..20_000).any(|_| {
        std::thread::sleep(Duration::from_millis(1));
        is_done()
    });
    assert!(has_ended, "it never came about");
}
