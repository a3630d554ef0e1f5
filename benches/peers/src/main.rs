//! Times Detent beside a hand-written `match` and other crates, and beside itself with options on.
//!
//! With no arguments it runs everything. `only WORD...` runs the tables whose title has one of the
//! words. `profile CONTENDER BASE FRAMES` runs one crowd contender, for `perf` or callgrind.

mod features;
mod peers;
mod regions;
mod scaling;
#[path = "../../workloads/mod.rs"]
mod workloads;

use std::{alloc::System, collections::HashMap};

use bevy_detent::StateMachine;
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use workloads::{
    Contender, WARM_UP_FRAMES, assert_agree,
    crowd::{self, CALM, CHURN},
    dormant, race, skirmish,
};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const USUAL: usize = 100_000;
const MILLION: usize = 1_000_000;

/// Makes a contender from a number of entities and the crowd's base period.
type Entry = (&'static str, fn(usize, u32) -> Contender);

const MATCH: Entry = ("match", crowd::by_hand);
const DETENT: Entry = ("Detent", features::plain);
const TWO_THREADS: Entry = ("Detent, two threads", |count, base| crowd::detent(count, base, true));
const PEERS: [Entry; 6] = [
    MATCH,
    ("match with branches", crowd::by_hand_with_branches),
    DETENT,
    ("statig", peers::statig),
    ("bevy_fsm", peers::bevy_fsm),
    ("moonshine-behavior", peers::moonshine),
];
const OPTIONS: [Entry; 12] = [
    DETENT,
    ("messages", features::messages),
    ("observers", features::observers),
    ("state components", features::state_components),
    ("sparse state components", features::sparse_state_components),
    ("declared rules", features::rules),
    ("guards and choices", features::choices),
    ("three-level chart", features::chart),
    ("loaded chart", features::loaded_chart),
    ("named machine", features::named),
    ("EcsMut", features::writing),
    ("bevy_fsm", peers::bevy_fsm),
];
const REGIONS: [Entry; 2] =
    [("two flat machines", regions::two_machines), ("two regions", regions::two_regions)];
const SKIRMISH: [Entry; 3] = [
    ("match", |count, _| skirmish::by_hand(count)),
    ("Detent", |count, _| skirmish::detent(count, false)),
    ("Detent, two threads", |count, _| skirmish::detent(count, true)),
];
const DORMANT: [Entry; 2] =
    [("match", |count, _| dormant::by_hand(count)), ("Detent", |count, _| dormant::detent(count))];

/// Nanoseconds by contender.
type Times = HashMap<&'static str, f64>;

struct Report {
    only: Vec<String>,
}

impl Report {
    fn wants(&self, title: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|word| title.contains(word))
    }

    /// Runs and prints one table, with `count` entities for each contender.
    fn table(&self, title: &str, base: u32, count: usize, entries: &[Entry]) -> Option<Times> {
        let entries: Vec<_> = entries.iter().map(|&entry| (entry, count)).collect();
        self.sized_table(&format!("{title}, {count} entities"), base, &entries)
    }

    fn sized_table(&self, title: &str, base: u32, entries: &[(Entry, usize)]) -> Option<Times> {
        if !self.wants(title) {
            return None;
        }
        let (mut contenders, mut heaps) = (Vec::new(), Vec::new());
        for &((_, make), count) in entries {
            let heap = Region::new(HEAP);
            let mut contender = make(count, base);
            contender.run(WARM_UP_FRAMES);
            let (held, frames) = (heap.change(), Region::new(HEAP));
            contender.run(10);
            let bytes = (held.bytes_allocated - held.bytes_deallocated) / count;
            heaps.push((bytes, (frames.change().allocations + frames.change().reallocations) / 10));
            contenders.push(contender);
        }
        let largest = entries.iter().map(|&(_, count)| count).max().unwrap_or(1);
        let times = race(&mut contenders, 21, (MILLION / largest).clamp(5, 1000));
        contenders.chunk_by_mut(|a, b| a.entities == b.entities).for_each(assert_agree);

        println!("\n{title}");
        println!(
            "  {:<26}{:>16}{:>16}{:>19}",
            "", "ns/entity/frame", "bytes/entity", "allocations/frame"
        );
        for ((((name, _), _), ns), (bytes, allocations)) in entries.iter().zip(&times).zip(heaps) {
            println!("  {name:<26}{ns:>16.2}{bytes:>16}{allocations:>19}");
        }
        Some(entries.iter().map(|((name, _), _)| *name).zip(times).collect())
    }
}

fn compare(report: &Report) {
    let [(calm, options), (churn, _)] = [("calm", CALM), ("churn", CHURN)].map(|(name, base)| {
        report.table(&format!("crowd, {name}"), base, 10_000, &PEERS);
        let usual = report.table(&format!("crowd, {name}"), base, USUAL, &PEERS);
        report.table(&format!("crowd, {name}"), base, MILLION, &PEERS);
        (usual, report.table(&format!("options, {name}"), base, USUAL, &OPTIONS))
    });
    let regions = report.table("regions, calm", CALM, USUAL, &REGIONS);
    let [_, skirmish, threads] =
        [10_000, USUAL, MILLION].map(|count| report.table("skirmish", 0, count, &SKIRMISH));
    let [_, dormant, _] =
        [10_000, USUAL, MILLION].map(|count| report.table("dormant", 0, count, &DORMANT));
    report.table("few, calm", CALM, 100, &[DETENT, TWO_THREADS]);
    let sizes = [(("100,000", DETENT.1), USUAL), (("1,000,000", DETENT.1), MILLION)];
    let growth = report.sized_table("growth, calm", CALM, &sizes);

    let spawning = report.wants("scaling").then(|| {
        println!("\nscaling, ns each");
        let [bare, ours] = scaling::spawning(USUAL, &StateMachine::new(&crowd::RING));
        println!("  spawn {USUAL} and run a frame, no machine {bare:>8.1}");
        println!("  spawn {USUAL} and run a frame, Detent     {ours:>8.1}");
        for count in [16_000, 160_000] {
            let each = scaling::leaving_a_scope(count);
            println!("  leave a state with {count:>6} scoped entities {each:>8.1}");
        }
        for states in [4, 200] {
            println!(
                "  request in a table of {states:>3} states        {:>8.1}",
                scaling::request(states)
            );
        }
        Times::from([("bare", bare), ("Detent", ours)])
    });

    println!();
    let ratio = |name, times: &Option<Times>, ours, others: &[&str]| {
        let Some(times) = times else { return };
        let best = others.iter().map(|&other| times[other]).fold(f64::INFINITY, f64::min);
        println!("ratio {name} {:.3}", times[ours] / best);
    };
    ratio("calm_vs_best_peer", &calm, "Detent", &["bevy_fsm", "moonshine-behavior", "statig"]);
    ratio("churn_vs_best_plugin", &churn, "Detent", &["bevy_fsm", "moonshine-behavior"]);
    ratio("calm_vs_branching_match", &calm, "Detent", &["match with branches"]);
    ratio("skirmish_vs_match", &skirmish, "Detent", &["match"]);
    ratio("dormant_vs_match", &dormant, "Detent", &["match"]);
    ratio("rules_vs_callbacks", &options, "declared rules", &["Detent"]);
    ratio("choices_vs_callbacks", &options, "guards and choices", &["Detent"]);
    ratio("chart_vs_flat", &options, "loaded chart", &["Detent"]);
    ratio("regions_vs_two_machines", &regions, "two regions", &["two flat machines"]);
    ratio("spawn_vs_bare", &spawning, "Detent", &["bare"]);
    ratio("two_threads", &threads, "Detent, two threads", &["Detent"]);
    ratio("growth", &growth, "1,000,000", &["100,000"]);
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    workloads::use_two_threads();
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.as_slice() {
        [] => compare(&Report { only: Vec::new() }),
        [command, words @ ..] if command == "only" => compare(&Report { only: words.to_vec() }),
        [command, name, base, frames] if command == "profile" => {
            let entry =
                PEERS.iter().chain(&OPTIONS).chain(&REGIONS).find(|(known, _)| known == name);
            entry.ok_or("no such contender")?.1(USUAL, base.parse()?).run(frames.parse()?);
        }
        _ => return Err("usage: run [only WORD... | profile CONTENDER BASE FRAMES]".into()),
    }
    Ok(())
}
