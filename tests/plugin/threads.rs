use std::{
    collections::HashSet,
    sync::{Condvar, Mutex},
    thread::{self, ThreadId},
    time::Duration,
};

use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::game::Game;

const CROWD: u32 = 50_000;

/// An entity's place in the order of spawning, and its own random numbers.
#[derive(Component)]
struct Ant {
    number: u32,
    rng: fastrand::Rng,
}

#[derive(Component)]
struct Big;

#[derive(Component)]
#[component(storage = "SparseSet")]
struct Flying;

#[derive(Component, Clone)]
struct Loaded;

#[derive(Component)]
struct Crumb;

/// The threads that have run a callback.
#[derive(Resource)]
struct Threads {
    seen: Mutex<HashSet<ThreadId>>,
    joined: Condvar,
    wanted: usize,
}

/// Every command and event, with the ant's number.
#[derive(Resource, Default, PartialEq)]
struct Story(Vec<(&'static str, u32)>);

states! { enum Job { Seek, Work, Carry, Rest } }

impl Fsm for Job {
    type Data = Ecs<&'static mut Ant, Res<'static, Threads>>;
    type Event = ();
}

table! {
    static FLAT: Table<Job> {
        Seek { enter meet; update wander; }
        Carry { enter pick_up; update wander; exit tell; }
        Rest { after 30 ms => Seek; }
    }
    static NESTED: Table<Job> {
        Work {
            initial Seek;
            after 50 ms => Rest;
            Seek { enter meet; update wander; }
            Carry { enter pick_up; exit tell; }
        }
        Rest { update wander; }
    }
}

/// Holds the first thread until another has come, so that a busy computer cannot run all on one.
fn meet(_: &mut Me<Job>, ctx: &mut Ctx<Job>) {
    let Threads { seen, joined, wanted } = &**ctx.param;
    let mut seen = seen.lock().unwrap();
    if seen.insert(thread::current().id()) {
        joined.notify_all();
        drop(joined.wait_timeout_while(seen, Duration::from_secs(60), |seen| seen.len() < *wanted));
    }
}

fn wander(ant: &mut Me<Job>, ctx: &mut Ctx<Job>) {
    match ant.rng.u8(..40) {
        0 => drop(ctx.request(Job::Seek)),
        1 | 2 => drop(ctx.request(Job::Carry)),
        3 => drop(ctx.defer(Job::Rest)),
        4 => tell(ant, ctx),
        _ => {}
    }
}

fn pick_up(ant: &mut Me<Job>, ctx: &mut Ctx<Job>) {
    ctx.spawn_scoped(Crumb);
    if ant.rng.u8(..10) == 0 {
        let entity = ctx.entity();
        ctx.commands().entity(entity).request(Job::Rest);
    }
}

fn tell(ant: &mut Me<Job>, ctx: &mut Ctx<Job>) {
    let number = ant.number;
    ctx.commands().queue(move |world: &mut World| {
        world.resource_mut::<Story>().0.push(("command", number));
    });
}

struct Outcome {
    threads: usize,
    states: Vec<bevy_detent::Snapshot>,
    messages: Vec<(u32, Option<Job>, Cause)>,
    story: Story,
}

fn run(plugin: FsmPlugin<Job>, wanted: usize) -> Outcome {
    let plugin = plugin;
    let mut game = Game::new(plugin.with_state_component(Job::Carry, Loaded));
    game.insert_resource(Threads { seen: Mutex::default(), joined: Condvar::new(), wanted })
        .init_resource::<Story>()
        .add_observer(|it: On<StateEntered<Job>>, ants: Query<&Ant>, mut story: ResMut<Story>| {
            story.0.push((it.state.get().map_or("", name), ants.get(it.entity).unwrap().number));
        });
    let spawn = |number: u32| {
        let table = if number.is_multiple_of(5) { &NESTED } else { &FLAT };
        let rng = fastrand::Rng::with_seed(number.into());
        let mut ant = game.world_mut().spawn((StateMachine::new(table), Ant { number, rng }));
        match number % 3 {
            0 => ant.insert(Big).id(),
            1 => ant.insert(Flying).id(),
            _ => ant.id(),
        }
    };
    let ants: Vec<_> = (0..CROWD).map(spawn).collect();

    let mut messages = Vec::new();
    for ms in [0, 17, 17, 17] {
        game.step(ms);
        for Transitioned { entity, to, cause, .. } in game.messages::<Job>() {
            let number = game.get::<Ant>(entity).unwrap().number;
            messages.push((number, to.and_then(|to| to.get()), cause));
        }
    }
    let threads = game.world().resource::<Threads>().seen.lock().unwrap().len();
    let states = ants.iter().map(|&ant| game.machine::<Job>(ant).snapshot()).collect();
    Outcome { threads, states, messages, story: game.world_mut().remove_resource().unwrap() }
}

fn name(job: Job) -> &'static str {
    bevy_detent::States::name(job)
}

#[test]
fn threads_give_the_same_states_messages_events_and_commands_as_one() {
    let serial = run(FsmPlugin::default().serial(), 1);
    let parallel = run(FsmPlugin::default(), 2);
    assert_eq!(serial.threads, 1);
    assert!(parallel.threads > 1);
    assert!(serial.messages.len() > CROWD as usize + 5000);
    assert!(serial.story.0.iter().filter(|(what, _)| *what == "command").count() > 3000);

    // Not `assert_eq`, which would print them.
    assert!(serial.states == parallel.states, "the states differ");
    assert!(serial.messages == parallel.messages, "the messages differ");
    assert!(serial.story == parallel.story, "the events or commands differ");
}
