//! A small game that has one of everything. It has no system that repairs a loaded world.

use std::time::Duration;

use bevy::app::{App, TaskPoolPlugin};
use bevy::asset::{AssetPlugin, AssetServer};
use bevy::ecs::prelude::*;
use bevy::reflect::Reflect;
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use bevy_detent::{file::Registry, prelude::*};

states! {
    pub enum Guard { Idle, Alert, Attack }
    pub enum Sword { Raise, Strike }
}

impl Fsm for Guard {
    type Data = Ecs<&'static mut Calls>;
    type Event = ();
}

impl Fsm for Sword {
    type Data = Ecs;
    type Event = ();
}

/// The callbacks that have run.
#[derive(Component, Reflect, Default)]
#[reflect(Component)]
pub struct Calls(Vec<String>);

/// The state component of `Attack`.
#[derive(Component, Reflect, Clone, Debug, PartialEq)]
#[reflect(Component)]
pub struct Swing(pub u32);

/// The state component of `Idle`, which saves leave out.
#[derive(Component, Clone)]
pub struct Resting;

/// The scoped entity of `Attack`.
#[derive(Component, Reflect)]
#[reflect(Component)]
pub struct Hitbox;

table! {
    static FLAT: Table<Guard> {
        Idle { enter entered; exit exited; }
        Attack { enter entered; exit exited; after 200 ms => Idle; }
    }
    static NESTED: Table<Guard> {
        Idle { enter entered; exit exited; }
        Alert {
            initial Attack;
            after 200 ms => Idle;
            Attack { enter entered; exit exited; }
        }
    }
    static SWORD: Table<Sword> {
        Raise { after 150 ms => Strike; }
        Strike {}
    }
}

fn entered(calls: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
    calls.0.push(format!("enter {}", ctx.state_name()));
    if ctx.state() == Some(Guard::Attack) {
        ctx.spawn_scoped(Hitbox);
    }
}

fn exited(calls: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
    calls.0.push(format!("exit {}", ctx.state_name()));
}

#[derive(Clone)]
struct Object;

impl NamedState<Guard> for Object {
    fn enter(&mut self, calls: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
        entered(calls, ctx);
    }

    fn update(&mut self, _: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
        if ctx.is_in(Guard::Attack) && ctx.time_in_state_ms() >= 200 {
            ctx.request(Guard::Idle);
        }
    }

    fn exit(&mut self, calls: &mut Me<Guard>, ctx: &mut Ctx<Guard>) {
        exited(calls, ctx);
    }
}

fn named() -> StateMachine<Guard> {
    StateMachine::named("objects").with(Guard::Idle, Object).with(Guard::Attack, Object)
}

/// The kinds of machine. Each starts in `Idle`, and leaves `Attack` after 200 ms.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    Flat,
    Nested,
    Loaded,
    Named,
}

pub const KINDS: [Kind; 4] = [Kind::Flat, Kind::Nested, Kind::Loaded, Kind::Named];

pub struct Game(pub App);

impl Game {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(more: impl FnOnce(&mut App)) -> Self {
        let guards = FsmPlugin::default()
            .with_table(&FLAT)
            .with_table(&NESTED)
            .with_template(named())
            .with_charts(
                Registry::<Guard>::new().callback("entered", entered).callback("exited", exited),
            )
            .with_state_component(Guard::Idle, Resting)
            .with_state_component(Guard::Attack, Swing(0))
            .with_submachine::<Sword>(Guard::Attack);
        let mut app = App::new();
        app.add_plugins((TaskPoolPlugin::default(), TimePlugin, AssetPlugin::default()))
            .add_plugins((guards, FsmPlugin::default().with_table(&SWORD)))
            .register_type::<(Calls, Swing, Hitbox)>();
        more(&mut app);
        let mut game = Self(app);
        game.step(0);
        game
    }

    /// Spawns a guard, and waits until it is in `Idle`.
    pub fn guard(&mut self, kind: Kind) -> Entity {
        let machine = match kind {
            Kind::Flat => StateMachine::new(&FLAT),
            Kind::Nested => StateMachine::new(&NESTED),
            Kind::Named => named(),
            Kind::Loaded => StateMachine::from_chart(
                self.0.world().resource::<AssetServer>().load("guard.fsm.ron"),
            ),
        };
        let guard = (machine, StateMachine::new(&SWORD), Calls::default());
        let guard = self.0.world_mut().spawn((guard, RecordTransitions::default())).id();
        self.wait(|game| game.machine::<Guard>(guard).is_running());
        self.calls(guard);
        guard
    }

    pub fn step(&mut self, ms: u64) {
        let delta = TimeUpdateStrategy::ManualDuration(Duration::from_millis(ms));
        self.0.insert_resource(delta).update();
    }

    /// Runs frames in which no game time passes until `done`.
    #[track_caller]
    pub fn wait(&mut self, mut done: impl FnMut(&Self) -> bool) {
        for _ in 0..60_000 {
            if done(self) {
                return;
            }
            self.step(0);
            std::thread::sleep(Duration::from_millis(1));
        }
        panic!("it never happened");
    }

    pub fn machine<M: Fsm>(&self, guard: Entity) -> &StateMachine<M> {
        self.0.world().get(guard).unwrap()
    }

    pub fn all<C: Component>(&mut self) -> Vec<Entity> {
        self.0.world_mut().query_filtered::<Entity, With<C>>().iter(self.0.world()).collect()
    }

    /// The callbacks that have run since the last look.
    pub fn calls(&mut self, guard: Entity) -> String {
        std::mem::take(&mut self.0.world_mut().get_mut::<Calls>(guard).unwrap().0).join(", ")
    }
}
