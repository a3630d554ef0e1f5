//! The machines that are played with, and the book in which their callbacks keep count.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy_detent::{Snapshot, file::Registry, prelude::*};
use bevy_ecs::prelude::*;

use super::operations::operate_near;
use crate::bindings::soldier::{Holster, Order, Speed};

states! {
    pub enum Body { Walk, Stand, Crouch, Armed, Legs, Run, Creep, Eyes, Scan, Stare, Dead }
    pub enum Hand { Ready, Fire }
}

/// What `Body`'s callbacks need.
#[derive(Component, Clone)]
pub struct Boots;

/// Bound to `Armed`.
#[derive(Component, Clone)]
pub struct Ammo;

/// Bound to the tag "low".
#[derive(Component, Clone)]
#[component(storage = "SparseSet")]
pub struct Low;

/// Bound to a state of each machine type.
#[derive(Component, Clone, Debug, PartialEq)]
pub struct Noise(pub &'static str);

/// Each `enter` spawns one, scoped to its state.
#[derive(Component)]
pub struct Scoped(pub Entity, pub String);

/// Outer states come first.
pub const SPEEDS: [(Body, u32); 4] =
    [(Body::Walk, 1), (Body::Crouch, 2), (Body::Armed, 3), (Body::Run, 4)];

impl Fsm for Body {
    type Data = Ecs<&'static Boots, Res<'static, Book>>;
    type Event = Order;
}

impl Fsm for Hand {
    type Data = Ecs<(&'static Holster, Has<Ammo>), Res<'static, Book>>;
    type Event = ();
}

pub fn plugins() -> (FsmPlugin<Hand>, FsmPlugin<Body>) {
    let registry = Registry::<Body>::new()
        .callback("in", enter_body)
        .callback("out", exit_body)
        .callback("act", act);
    let body = FsmPlugin::default()
        .with_submachine::<Hand>(Body::Armed)
        .with_state_component(Body::Armed, Ammo)
        .with_state_component("low", Low)
        .with_state_component(Body::Stare, Noise("Stare"))
        .with_charts(registry)
        .with_table(&BODY);
    let body =
        SPEEDS.into_iter().fold(body, |it, (state, n)| it.with_state_component(state, Speed(n)));
    let hand =
        FsmPlugin::default().with_state_component(Hand::Fire, Noise("Fire")).with_table(&HAND);
    (hand, body)
}

table! {
    pub static BODY: Table<Body> {
        stack 2;
        Walk {
            initial Stand; history shallow; enter enter_body; exit exit_body; on Draw => Armed;
            Stand { enter enter_body; exit exit_body; update act; after 100 ms => Crouch; }
            Crouch { tag low; enter enter_body; exit exit_body; after 150 ms => Armed; }
        }
        Armed {
            parallel; enter enter_body; exit exit_body; on Halt => Walk; after 400 ms => Walk;
            Legs {
                initial Run; enter enter_body; exit exit_body;
                Run { enter enter_body; exit exit_body; update act; after 100 ms => Creep; }
                Creep { tag low; enter enter_body; exit exit_body; after 50 ms => Run; }
            }
            Eyes {
                initial Scan; enter enter_body; exit exit_body;
                Scan { enter enter_body; exit exit_body; after 100 ms => Stare; }
                Stare { enter enter_body; exit exit_body; on Shout => Scan; }
            }
        }
        Dead { enter enter_body; exit exit_body; after 100 ms => Walk; }
    }

    pub static HAND: Table<Hand> {
        Ready { enter enter_hand; exit exit_hand; update aim; after 100 ms => Fire; }
        Fire { enter enter_hand; exit exit_hand; update aim; after 50 ms => Ready; }
    }
}

/// The versions of one chart file. States come and go, and change their parents and tags.
pub const CHARTS: [&str; 2] = [
    r#"(version: 2, states: [
        (name: "Walk", initial: "Stand", enter: "in", exit: "out", rules: [(on: "Draw", to: "Armed")], states: [
            (name: "Stand", enter: "in", exit: "out", update: "act", rules: [(after: 100, to: "Crouch")]),
            (name: "Crouch", tags: ["low"], enter: "in", exit: "out", rules: [(after: 100, to: "Armed")]),
        ]),
        (name: "Armed", initial: "Run", enter: "in", exit: "out", rules: [(after: 300, to: "Walk")], states: [
            (name: "Run", enter: "in", exit: "out", update: "act"),
            (name: "Stare", enter: "in", exit: "out"),
        ]),
    ])"#,
    r#"(version: 2, states: [
        (name: "Stand", initial: "Walk", enter: "in", exit: "out", states: [
            (name: "Walk", tags: ["low"], enter: "in", exit: "out", update: "act", rules: [(after: 100, to: "Armed")]),
        ]),
        (name: "Armed", initial: "Creep", enter: "in", exit: "out", rules: [(on: "Halt", to: "Walk")], states: [
            (name: "Creep", enter: "in", exit: "out", rules: [(after: 200, to: "Run")]),
        ]),
        (name: "Run", enter: "in", exit: "out", update: "act", rules: [(after: 100, to: "Walk")]),
    ])"#,
];

/// What is known of one entity from its callbacks alone.
#[derive(Default)]
pub struct Ledger {
    /// The states that have been entered and not exited.
    pub active: BTreeSet<String>,
    /// Those of them that were entered since the last jump, and so have a scoped entity.
    pub entered: BTreeSet<String>,
    /// For how many more checks `active` is unknown, after a change that runs no callbacks.
    pub unknown_for: u32,
    /// It was changed in place after the update, and the next frame's is the first to see that.
    pub is_late: bool,
    /// A reset, or the `enter` of a new parent, may be waiting until the machine can run.
    pub may_wait: bool,
    /// A jump keeps the component that is there, and only clocks then say whose that is. Here they can
    /// mislead, since one machine may stand still while the other runs.
    pub has_jumped_with_noise: bool,
    pub snapshots: Vec<(Snapshot, Snapshot)>,
}

#[derive(Default)]
pub struct Pages {
    pub rng: fastrand::Rng,
    pub ledgers: BTreeMap<Entity, Ledger>,
    pub story: Vec<String>,
    /// For how many more checks machines may yet follow a reload.
    pub reloading_for: u32,
    pub reloads: usize,
    /// How many more operations observers and callbacks may make in this frame.
    answers_left: u32,
}

#[derive(Resource, Clone, Default)]
pub struct Book(Arc<Mutex<Pages>>);

impl Book {
    pub fn new(seed: u64) -> Self {
        Self(Arc::new(Mutex::new(Pages {
            rng: fastrand::Rng::with_seed(seed),
            ..Pages::default()
        })))
    }

    pub fn pages(&self) -> MutexGuard<'_, Pages> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn begin_frame(&self, frame: usize) {
        let mut pages = self.pages();
        pages.story.push(format!("frame {frame}"));
        pages.answers_left = 6;
    }

    pub fn roll(&self, sides: usize) -> usize {
        self.pages().rng.usize(..sides)
    }

    pub fn may_answer(&self) -> bool {
        let answers = self.roll(8) == 0 && self.pages().answers_left > 0;
        self.pages().answers_left -= u32::from(answers);
        answers
    }

    pub fn state(&self) -> Body {
        use Body::*;
        [Walk, Stand, Crouch, Armed, Armed, Run, Creep, Stare, Dead][self.roll(9)]
    }

    pub fn order(&self) -> Order {
        [Order::Draw, Order::Halt, Order::Shout(1)][self.roll(3)].clone()
    }

    fn cross(&self, entity: Entity, state: &str, enters: bool) {
        let mut pages = self.pages();
        pages.story.push(format!("    {entity} {}{state}", if enters { '+' } else { '-' }));
        let ledger = pages.ledgers.get_mut(&entity).unwrap();
        let balances = if enters {
            ledger.entered.insert(state.into());
            ledger.active.insert(state.into())
        } else {
            ledger.entered.remove(state);
            ledger.active.remove(state)
        };
        assert!(balances || ledger.unknown_for > 0, "{entity} crosses {state} twice the same way");
    }
}

fn enter_body(boots: &mut Me<Body>, ctx: &mut Ctx<Body>) {
    ctx.param.cross(ctx.entity(), ctx.state_name(), true);
    ctx.spawn_scoped(Scoped(ctx.entity(), ctx.state_name().into()));
    act(boots, ctx);
}

fn exit_body(boots: &mut Me<Body>, ctx: &mut Ctx<Body>) {
    ctx.param.cross(ctx.entity(), ctx.state_name(), false);
    act(boots, ctx);
}

fn act(_: &mut Me<Body>, ctx: &mut Ctx<Body>) {
    let (book, entity) = (Book::clone(ctx.param), ctx.entity());
    match book.may_answer().then(|| book.roll(6)) {
        None => {}
        Some(0) => _ = ctx.request(book.state()),
        Some(1) => _ = ctx.defer(book.state()),
        Some(2) => _ = ctx.send(book.order()),
        Some(_) => ctx.commands().queue(move |world: &mut World| operate_near(world, entity)),
    }
}

fn enter_hand(_: &mut Me<Hand>, ctx: &mut Ctx<Hand>) {
    ctx.param.cross(ctx.entity(), ctx.state_name(), true);
    ctx.spawn_scoped(Scoped(ctx.entity(), ctx.state_name().into()));
}

fn exit_hand(_: &mut Me<Hand>, ctx: &mut Ctx<Hand>) {
    ctx.param.cross(ctx.entity(), ctx.state_name(), false);
}

fn aim((_, has_ammo): &mut Me<Hand>, ctx: &mut Ctx<Hand>) {
    let entity = ctx.entity();
    assert!(*has_ammo || ctx.param.pages().ledgers[&entity].is_late, "{entity} aims outside Armed");
    if ctx.param.may_answer() {
        ctx.commands().queue(move |world: &mut World| operate_near(world, entity));
    }
}
