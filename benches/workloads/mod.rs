//! The workloads, each by hand and with Detent, and the means to time them.
//! `cargo bench` uses this, and so do the comparison and the speed gate in `peers/`.

pub mod by_hand;
pub mod crowd;
pub mod dormant;
pub mod features;
pub mod regions;
pub mod skirmish;

use std::time::{Duration, Instant};

use bevy_app::App;
use bevy_ecs::prelude::*;
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_time::{TimePlugin, TimeUpdateStrategy};

pub const FRAME_MS: u32 = 16;
pub const WARM_UP_FRAMES: usize = 600;

/// Gives Bevy two threads, which it would not take by itself on two cores.
pub fn use_two_threads() {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(2).build());
}

/// An app whose frames take [`FRAME_MS`], and whose schedules run on the calling thread.
pub fn app() -> App {
    let mut app = App::new();
    app.add_plugins(TimePlugin).insert_resource(TimeUpdateStrategy::ManualDuration(
        Duration::from_millis(FRAME_MS.into()),
    ));
    // The first frame has no length.
    app.update();
    app
}

/// One implementation of a workload, with its entities spawned.
pub struct Contender {
    pub app: App,
    pub entities: usize,
    /// A hash of what the workload computed, which every implementation must agree on.
    pub checksum: fn(&mut World) -> u64,
}

impl Contender {
    pub fn new(mut app: App, entities: usize, checksum: fn(&mut World) -> u64) -> Self {
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(bevy_ecs::schedule::SingleThreadedExecutor::new());
        }
        Self { app, entities, checksum }
    }

    pub fn run(&mut self, frames: usize) {
        (0..frames).for_each(|_| self.app.update());
    }

    /// Nanoseconds for each entity and frame.
    fn time(&mut self, frames: usize) -> f64 {
        let start = Instant::now();
        self.run(frames);
        start.elapsed().as_secs_f64() * 1e9 / (frames * self.entities) as f64
    }
}

/// Times warmed-up contenders in turn, and gives each one's median in nanoseconds for each entity
/// and frame.
pub fn race(contenders: &mut [Contender], rounds: usize, frames: usize) -> Vec<f64> {
    let mut times = vec![Vec::new(); contenders.len()];
    for _ in 0..rounds {
        for (contender, times) in contenders.iter_mut().zip(&mut times) {
            // Brings its data back into the cache, which the others have used meanwhile.
            contender.run(2);
            times.push(contender.time(frames));
        }
    }
    times.into_iter().map(median).collect()
}

/// Stops the benchmark if the contenders did not compute the same thing.
pub fn assert_agree(contenders: &mut [Contender]) {
    let sums: Vec<u64> =
        contenders.iter_mut().map(|it| (it.checksum)(it.app.world_mut())).collect();
    assert!(sums.iter().all(|&sum| sum == sums[0]), "the checksums differ: {sums:x?}");
}

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// Spreads periods and states, so that the branch predictor cannot learn them.
pub fn splitmix64(index: u64) -> u64 {
    let mut z = index.wrapping_add(0x9e37_79b9_7f4a_7c15);
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

/// Hashes some words of every `C`, whatever the order of the entities.
fn checksum<C: Component, const N: usize>(world: &mut World, words: fn(&C) -> [u32; N]) -> u64 {
    let hash =
        |item| words(item).into_iter().fold(0, |sum, word| splitmix64(sum ^ u64::from(word)));
    world.query::<&C>().iter(world).map(hash).fold(0, u64::wrapping_add)
}

/// The plugin as a game would add it, on one thread or on all.
pub fn plugin<M: bevy_detent::EcsFsm>(parallel: bool) -> bevy_detent::FsmPlugin<M> {
    let plugin = bevy_detent::FsmPlugin::default();
    if parallel { plugin } else { plugin.serial() }
}
