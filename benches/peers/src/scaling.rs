//! What grows with what: spawning, scoped entities, and a request in a small and a large table.

use std::{hint::black_box, time::Instant};

use bevy_app::App;
use bevy_detent::{Machine, StateDef, States, prelude::*};
use bevy_ecs::entity::Entity;

use crate::workloads::{self, crowd, median};

/// Nanoseconds for each entity to spawn `count` enemies and run their first frame, with no
/// machine and with `machine`.
pub fn spawning(count: usize, machine: &StateMachine<crowd::Ring>) -> [f64; 2] {
    let once = |machine: Option<&StateMachine<crowd::Ring>>| {
        let mut app = workloads::app();
        app.add_plugins(workloads::plugin::<crowd::Ring>(false)).update();
        let enemies = crowd::enemies(count, crowd::CALM, 0);
        let start = Instant::now();
        match machine {
            Some(machine) => {
                drop(app.world_mut().spawn_batch(enemies.map(|enemy| (enemy, machine.clone()))))
            }
            None => drop(app.world_mut().spawn_batch(enemies)),
        }
        app.update();
        start.elapsed().as_secs_f64() * 1e9 / count as f64
    };
    let (bare, ours) = (0..9).map(|_| (once(None), once(Some(machine)))).unzip();
    [median(bare), median(ours)]
}

states! { enum Scope { Parent, Child, Sibling } }

impl Fsm for Scope {
    type Data = Ecs<()>;
    type Event = ();
}

table! {
    static SCOPES: Table<Scope> {
        Parent { initial Child; Child {} Sibling {} }
    }
}

/// An app with one machine, its entity, and `count` entities scoped to each of `states`.
fn with_scoped(states: &[Scope], count: usize) -> (App, Entity) {
    let mut app = workloads::app();
    app.add_plugins(workloads::plugin::<Scope>(false));
    let owner = app.world_mut().spawn(StateMachine::new(&SCOPES)).id();
    app.update();
    for &state in states {
        drop(app.world_mut().spawn_batch(vec![DespawnOnStateExit::new(owner, state); count]));
    }
    (app, owner)
}

/// Nanoseconds for a transition between two children, for each number of entities that are scoped
/// to their parent.
pub fn moving_within_a_scope(counts: [usize; 2]) -> [f64; 2] {
    const MOVES: usize = 200;
    let mut runs = counts.map(|count| (with_scoped(&[Scope::Parent], count), count, Vec::new()));
    for _ in 0..21 {
        for ((app, owner), count, times) in &mut runs {
            app.update();
            let world = app.world_mut();
            let start = Instant::now();
            for state in [Scope::Sibling, Scope::Child].into_iter().cycle().take(MOVES) {
                world.entity_mut(*owner).request(state);
            }
            times.push(start.elapsed().as_secs_f64() * 1e9 / MOVES as f64);
            assert_eq!(world.query::<&DespawnOnStateExit>().iter(world).count(), *count);
        }
    }
    runs.map(|(_, _, times)| median(times))
}

/// Nanoseconds for each of a state's `count` scoped entities to leave that state, while as many
/// of its parent's, which were spawned later, stay.
pub fn leaving_a_scope(count: usize) -> f64 {
    let once = || {
        let (mut app, owner) = with_scoped(&[Scope::Child, Scope::Parent], count);
        let world = app.world_mut();
        let start = Instant::now();
        world.entity_mut(owner).request(Scope::Sibling);
        let elapsed = start.elapsed();
        assert_eq!(world.query::<&DespawnOnStateExit>().iter(world).count(), count);
        elapsed.as_secs_f64() * 1e9 / count as f64
    };
    median((0..9).map(|_| once()).collect())
}

states! { enum Ends { First, Last } }

impl Fsm for Ends {
    type Data = Plain<u32>;
    type Event = ();
}

/// Nanoseconds for a request between the first and the last row of a table of `states`.
pub fn request(states: usize) -> f64 {
    const REQUESTS: usize = 1_000_000;
    let counted =
        |state: StateDef<Ends>| state.enter(|count, _| *count += 1).exit(|count, _| *count += 1);
    let mut table = Table::builder("ends").state(counted(StateDef::new(Ends::First)));
    for filler in 2..states {
        table = table.state(StateDef::new(&*filler.to_string().leak()));
    }
    let table = table.state(counted(StateDef::new(Ends::Last))).build().unwrap();
    let (mut machine, mut count) = (Machine::new(table), 0);
    let mut once = || {
        let start = Instant::now();
        for &state in Ends::ALL.iter().cycle().take(REQUESTS) {
            black_box(&mut machine).request(&mut count, black_box(state)).unwrap();
        }
        start.elapsed().as_secs_f64() * 1e9 / REQUESTS as f64
    };
    median((0..9).map(|_| once()).collect())
}
