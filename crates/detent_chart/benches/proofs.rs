//! How long the checker takes: `cargo bench -p detent_chart`. It fails past the figures that the
//! manual promises. An argument picks the cases whose names have it.

use std::{
    fs,
    process::ExitCode,
    time::{Duration, Instant},
};

use detent_chart::{Files, Findings};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");
const SHIPPED: [&str; 8] = [
    "assets/enemies/archer.fsm.ron",
    "assets/enemies/troll.fsm.ron",
    "assets/enemies/wolf.fsm.ron",
    "assets/lighthouse.fsm.ron",
    "assets/miner.fsm.json",
    "assets/stealth_guard.fsm.ron",
    "examples/studio/knight.fsm.ron",
    "firmware/kettle/kettle.fsm.ron",
];

/// Regions that are each a ring of states. `rule` has `#` for the number of the region.
fn rings(sizes: &[usize], rule: &str) -> Files {
    let regions = sizes.iter().enumerate().map(|(region, &size)| {
        let rule = rule.replace('#', &region.to_string());
        let state = |at| {
            format!("(name: R{region}S{at}, rules: [({rule}, to: R{region}S{})]),", (at + 1) % size)
        };
        let states: String = (0..size).map(state).collect();
        format!("(name: R{region}, initial: R{region}S0, states: [{states}]),")
    });
    let text = format!(
        "(claims: [(never: \"in(R0S0) && in(R0S1)\"), (can_reach: R1S1)],
          states: [(name: All, parallel: true, states: [{}])])",
        regions.collect::<String>()
    );
    Files::new("rings.fsm.ron", text.as_bytes())
}

/// A lamp that blinks and counts for as long as `wait`.
fn blinking(wait: &str) -> Files {
    let text = format!(
        "(claims: [(leaves: On, within: {wait:?}), (can_reach: Off)], states: [
            (name: Off, rules: [(on: Press, to: On)]),
            (name: On, initial: Lit, rules: [(every: 7, do: count), (after: {wait:?}, to: Off)], states: [
                (name: Lit, rules: [(after: 5, to: Dark, carry: true)]),
                (name: Dark, rules: [(after: 5, to: Lit, carry: true)]),
            ]),
        ])"
    );
    Files::new("blinking.fsm.ron", text.as_bytes())
}

/// The most memory that this process has had, in MB, where the system tells.
fn peak_mb() -> Option<u64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let line = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    Some(line.split_whitespace().next()?.parse::<u64>().ok()? * 1024 / 1_000_000)
}

fn main() -> ExitCode {
    let shipped = SHIPPED.map(|path| (path, Files::open(format!("{ROOT}/{path}"), ROOT).unwrap()));
    let waits = [("a wait of 500 ms", blinking("500 ms")), ("a wait of 10 h", blinking("10 h"))];
    let mut largest = [15; 16];
    largest[..2].fill(14);
    let (is_clean, is_refused): (fn(&Findings) -> bool, fn(&Findings) -> bool) =
        (Findings::is_empty, |findings| findings.to_string().contains("is not proved"));
    let small = shipped.into_iter().chain(waits).map(|(name, files)| (name, files, 100, is_clean));
    let large = [
        ("a million configurations", rings(&[10; 6], "on: E#"), 10_000, is_clean),
        ("255 states in 16 regions, by events", rings(&largest, "on: E#"), 15_000, is_refused),
        ("255 states in 16 regions, by guards", rings(&largest, "when: g#"), 15_000, is_refused),
        ("255 states in 16 regions, by times", rings(&largest, "after: 1#1"), 15_000, is_refused),
    ];

    let wanted = std::env::args().skip(1).find(|it| !it.starts_with('-')).unwrap_or_default();
    let mut is_good = true;
    println!("{:38} {:>14} {:>13} {:>10} {:>8}", "", "configurations", "work", "ms", "peak MB");
    for (name, files, most_ms, is_right) in small.chain(large).filter(|it| it.0.contains(&wanted)) {
        let start = Instant::now();
        let findings = files.check().unwrap().claims().check();
        let (time, mb) = (start.elapsed(), peak_mb().unwrap_or(0));
        let (found, work, ms) =
            (findings.configurations(), findings.work(), time.as_secs_f64() * 1e3);
        println!("{name:38} {found:14} {work:13} {ms:10.1} {mb:8}");
        if time > Duration::from_millis(most_ms) || mb > 1000 || !is_right(&findings) {
            println!("FAILED: it may take {most_ms} ms and 1 GB\n{findings}");
            is_good = false;
        }
    }
    if is_good { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
