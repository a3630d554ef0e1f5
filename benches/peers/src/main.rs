//! Times Detent beside a hand-written `match` and other crates, and beside itself with options on.
//!
//! With no arguments it runs everything. Otherwise:
//!
//! - `only WORD...` runs the tables whose title has one of the words.
//! - `ratios [NAME...]` runs only the contenders that those ratios need, or that any does. All but
//!   `growth` are taken at 100,000 entities, also `two_threads`, which is otherwise of 1,000,000.
//! - `check` compares the checksums of all contenders on a few entities. Its figures mean nothing.
//! - `profile CONTENDER BASE FRAMES` runs one crowd contender, for `perf` or callgrind.

mod peers;
mod ratios;
mod scaling;
#[path = "../../workloads/mod.rs"]
mod workloads;

use std::alloc::System;

use bevy_detent::StateMachine;
use ratios::{Figures, RATIOS, Ratio, Results};
use stats_alloc::{INSTRUMENTED_SYSTEM, Region, StatsAlloc};
use workloads::{
    Contender, WARM_UP_FRAMES, assert_agree, by_hand,
    crowd::{self, CALM, CHURN},
    dormant, features, race, regions, skirmish,
};

#[global_allocator]
static HEAP: &StatsAlloc<System> = &INSTRUMENTED_SYSTEM;

const USUAL: usize = 100_000;
const MILLION: usize = 1_000_000;
/// Enough for the update to take two threads.
const CHECKED: usize = 2_500;
/// Churn repeats itself every 48 frames, so this ends in the same phase as the whole warm-up.
const SHORT_CHURN_WARM_UP_FRAMES: usize = 48 + WARM_UP_FRAMES % 48;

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
const OPTIONS: [Entry; 20] = [
    DETENT,
    ("messages", features::messages),
    ("loaded chart, messages", features::chart_messages),
    ("messages by hand", by_hand::messages),
    ("observers", features::observers),
    ("observers by hand", by_hand::observers),
    ("state components", features::state_components),
    ("sparse state components", features::sparse_state_components),
    ("markers by hand", by_hand::markers),
    ("declared rules", features::rules),
    ("guards and choices", features::choices),
    ("sent events", features::sends),
    ("three-level chart", features::chart),
    ("loaded chart", features::loaded_chart),
    ("100 loaded charts", features::many_charts),
    ("named machine", features::named),
    ("boxed states by hand", by_hand::boxed_states),
    ("EcsMut", features::writing),
    ("ResMut by hand", by_hand::writing),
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

/// What to run.
enum Choice {
    /// The tables whose title has one of these words, or all of them.
    Tables(Vec<String>),
    Ratios(Vec<&'static Ratio>),
    Check,
}

struct Report {
    choice: Choice,
    results: Results,
}

impl Report {
    /// Whether to run `contender` in `table`, which is printed under `title`.
    fn wants(&self, table: &str, title: &str, contender: &str) -> bool {
        match &self.choice {
            Choice::Tables(words) => words.is_empty() || words.iter().any(|it| title.contains(it)),
            Choice::Ratios(ratios) => ratios.iter().any(|ratio| ratio.needs(table, contender)),
            Choice::Check => table != "growth, calm",
        }
    }

    /// Runs a table once for each of `counts`. Ratios are taken at [`USUAL`].
    fn tables(&mut self, table: &'static str, base: u32, counts: &[usize], entries: &[Entry]) {
        let counts = match self.choice {
            Choice::Tables(_) => counts,
            Choice::Ratios(_) => &[USUAL],
            Choice::Check => &[CHECKED],
        };
        for &count in counts {
            let entries: Vec<_> = entries.iter().map(|&entry| (entry, count)).collect();
            let rows = self.table(table, &format!("{table}, {count} entities"), base, &entries);
            if count == USUAL || count == CHECKED {
                self.results.add(table, &rows);
            }
            if table == "skirmish" && count == counts[counts.len() - 1] {
                self.results.add(ratios::LARGEST_SKIRMISH, &rows);
            }
        }
    }

    /// Runs and prints the wanted contenders of one table, each with its number of entities.
    fn table(
        &self,
        table: &str,
        title: &str,
        base: u32,
        entries: &[(Entry, usize)],
    ) -> Vec<(&'static str, Figures)> {
        let entries: Vec<_> =
            entries.iter().filter(|((name, _), _)| self.wants(table, title, name)).collect();
        let Some(largest) = entries.iter().map(|(_, count)| count).max() else { return Vec::new() };
        let warm_up = match self.choice {
            Choice::Ratios(_) | Choice::Check if base == CHURN => SHORT_CHURN_WARM_UP_FRAMES,
            _ => WARM_UP_FRAMES,
        };
        let (mut contenders, mut heaps) = (Vec::new(), Vec::new());
        for &&((_, make), count) in &entries {
            let heap = Region::new(HEAP);
            let mut contender = make(count, base);
            contender.run(warm_up);
            let (held, frames) = (heap.change(), Region::new(HEAP));
            contender.run(10);
            let bytes = (held.bytes_allocated - held.bytes_deallocated) as f64 / count as f64;
            heaps.push((bytes, (frames.change().allocations + frames.change().reallocations) / 10));
            contenders.push(contender);
        }
        let times = match self.choice {
            Choice::Check => race(&mut contenders, 1, 10),
            _ => race(&mut contenders, 21, (MILLION / largest).clamp(5, 1000)),
        };
        contenders.chunk_by_mut(|a, b| a.entities == b.entities).for_each(assert_agree);

        println!("\n{title}");
        println!(
            "  {:<26}{:>16}{:>16}{:>19}",
            "", "ns/entity/frame", "bytes/entity", "allocations/frame"
        );
        let mut rows = Vec::new();
        for ((&((name, _), _), ns), (bytes, allocations)) in
            entries.into_iter().zip(times).zip(heaps)
        {
            println!("  {name:<26}{ns:>16.2}{bytes:>16.0}{allocations:>19}");
            rows.push((name, Figures { ns, bytes }));
        }
        rows
    }

    fn scaling(&mut self) {
        let [spawning, scopes, rest] =
            ["Detent", "500 scoped", "the rest"].map(|row| self.wants("scaling", "scaling", row));
        if spawning || scopes || rest {
            println!("\nscaling, ns each");
        }
        let timed = |name, ns| (name, Figures { ns, bytes: 0.0 });
        if spawning {
            let [bare, ours] = scaling::spawning(USUAL, &StateMachine::new(&crowd::RING));
            println!("  spawn {USUAL} and run a frame, no machine {bare:>8.1}");
            println!("  spawn {USUAL} and run a frame, Detent     {ours:>8.1}");
            self.results.add("scaling", &[timed("bare", bare), timed("Detent", ours)]);
        }
        if scopes {
            let [few, many] = scaling::moving_within_a_scope([500, 5_000]);
            println!("  move under a parent with  500 scoped     {few:>8.1}");
            println!("  move under a parent with 5000 scoped     {many:>8.1}");
            self.results.add("scaling", &[timed("500 scoped", few), timed("5,000 scoped", many)]);
        }
        if rest {
            for count in [16_000, 160_000] {
                let each = scaling::leaving_a_scope(count);
                println!("  leave a state with {count:>6} scoped entities {each:>8.1}");
            }
            for states in [4, 200] {
                let each = scaling::request(states);
                println!("  request in a table of {states:>3} states        {each:>8.1}");
            }
        }
    }
}

fn compare(choice: Choice) {
    const SIZES: &[usize] = &[10_000, USUAL, MILLION];
    let mut report = Report { choice, results: Results::default() };
    report.tables("crowd, calm", CALM, SIZES, &PEERS);
    report.tables("options, calm", CALM, &[USUAL], &OPTIONS);
    report.tables("crowd, churn", CHURN, SIZES, &PEERS);
    report.tables("options, churn", CHURN, &[USUAL], &OPTIONS);
    report.tables("regions, calm", CALM, &[USUAL], &REGIONS);
    report.tables("skirmish", 0, SIZES, &SKIRMISH);
    report.tables("dormant", 0, SIZES, &DORMANT);
    report.tables("few, calm", CALM, &[100], &[DETENT, TWO_THREADS]);
    let sizes = [(("100,000", DETENT.1), USUAL), (("1,000,000", DETENT.1), MILLION)];
    let growth = report.table("growth, calm", "growth, calm", CALM, &sizes);
    report.results.add("growth, calm", &growth);
    report.scaling();

    println!();
    let ratios = match report.choice {
        Choice::Ratios(ratios) => ratios,
        _ => RATIOS.iter().collect(),
    };
    for ratio in ratios {
        if let Some(value) = ratio.of(&report.results) {
            println!("ratio {} {value:.3}", ratio.name);
        }
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    workloads::use_two_threads();
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.as_slice() {
        [] => compare(Choice::Tables(Vec::new())),
        [command, words @ ..] if command == "only" => compare(Choice::Tables(words.to_vec())),
        [command, names @ ..] if command == "ratios" => {
            compare(Choice::Ratios(ratios::named(names)?))
        }
        [command] if command == "check" => compare(Choice::Check),
        [command, name, base, frames] if command == "profile" => {
            let entry =
                PEERS.iter().chain(&OPTIONS).chain(&REGIONS).find(|(known, _)| known == name);
            entry.ok_or("no such contender")?.1(USUAL, base.parse()?).run(frames.parse()?);
        }
        _ => return Err(
            "usage: run [only WORD... | ratios [NAME...] | check | profile CONTENDER BASE FRAMES]"
                .into(),
        ),
    }
    Ok(())
}
