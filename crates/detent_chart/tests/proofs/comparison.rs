//! The checker against brute force, on random charts.
//!
//! `PROOF_CHARTS`, `PROOF_SEED` and `PROOF_CALLS` set how many it tries, from which on, and after how
//! many calls brute force gives one up.

use std::collections::{BTreeMap, BTreeSet};

use detent_chart::{Call, Findings, Run};
use detent_core::prelude::*;

use crate::{
    brute_force::Space,
    generate::{Design, design},
    machine::{Real, active, registry, replay, replay_exactly},
};

/// Charts whose verdicts hang on a callback, a drawn time, an expiry and a `carry`, which few do.
const RARE: [u64; 4] = [147, 156, 372, 693];

/// `None` if the claim that begins with these words is not proved, and else its counterexample.
fn verdict<'f>(findings: &'f Findings, claim: &str) -> Option<Option<&'f Run>> {
    let finding =
        findings.iter().find(|it| it.message().starts_with(&format!("the claim `{claim}")));
    finding.map_or(Some(None), |finding| finding.run().map(Some))
}

/// How long the state of the `leaves` claim has been active when the last update of a run comes.
fn stay(design: &Design, run: &Run, machines: &[Real]) -> u32 {
    let (state, _, in_ticks) = &design.leaves;
    let steps = run.steps()[1..].iter().zip(machines).rev();
    let stays = steps.take_while(|(_, before)| before.is_in(state.as_str()));
    let length = |call: &Call| match *call {
        Call::Update(_) if *in_ticks => 1,
        Call::Update(ms) => ms,
        _ => 0,
    };
    stays.map(|(step, _)| length(&step.call)).sum()
}

/// Returns what was compared.
fn compare(seed: u64, most_calls: usize) -> Vec<&'static str> {
    let (design, mut seen) = (design(seed), Vec::new());
    let loaded = registry().load("random.fsm.ron", design.text.as_bytes());
    let loaded = loaded.unwrap_or_else(|errors| panic!("seed {seed}: {errors}\n{}", design.text));
    let (table, findings) = (loaded.leak(), loaded.claims().check());
    let context = format!("seed {seed}\n{}\n{findings}\n", design.text);
    if !findings.is_complete() {
        return vec!["too large for the checker"];
    }
    let replayed = |run: &Run| {
        let told: Vec<_> = run.steps().iter().map(|step| step.active.clone()).collect();
        assert_eq!(replay_exactly(table, run), told, "{context}");
        replay(table, run, design.excludes)
            .unwrap_or_else(|| panic!("no replay of\n{run}\n{context}"))
    };

    let (first, second, flag) = &design.never;
    let breaks = |it: &Real| it.is_in(first.as_str()) && it.is_in(second.as_str()) == *flag;
    let [never, leaves, can_reach] =
        ["never", "leaves", "can reach"].map(|it| verdict(&findings, it));
    if let Some(Some(run)) = never {
        assert!(breaks(replayed(run).last().unwrap()), "{context}");
    }
    if let Some(Some(run)) = leaves {
        assert!(stay(&design, run, &replayed(run)) > design.leaves.1, "{context}");
    }
    let trapped = can_reach.flatten().map(|run| replayed(run).pop().unwrap());

    let reachable = loaded.claims().reachable();
    let spaces = Space::new(table, &design, false, most_calls)
        .and_then(|all| Some((all, Space::new(table, &design, true, most_calls)?)));
    let Some((space, on_time)) = spaces else { return vec!["too large for brute force"] };
    let first_depth = |is_it: &dyn Fn(usize) -> bool| {
        (0..space.points.len()).find(|&at| is_it(at)).map(|at| space.points[at].depth)
    };
    let traps = space.traps(&design.can_reach);
    let (broken_at, trapped_at) =
        (first_depth(&|at| breaks(&space.points[at].machine)), first_depth(&|at| traps[at]));
    let length = |run: Option<&Run>| run.map(|run| run.steps().len());
    let Some(reachable) = reachable else {
        // Where the search overestimates, what it proves must still hold.
        assert!(never != Some(None) || broken_at.is_none(), "{context}");
        assert!(leaves != Some(None) || !on_time.overstays, "{context}");
        return vec!["overestimated"];
    };
    let found: BTreeSet<_> = space.points[1..].iter().map(|point| active(&point.machine)).collect();
    assert_eq!(reachable, found, "{context}");
    assert_eq!(never.map(length), Some(broken_at), "{context}");
    // The checker lets a tick take any time. Here an update is late if a tick would have moved the
    // machine sooner, so with ticks it may miss a run, which has been replayed above.
    if design.leaves.2 && !on_time.overstays && leaves.flatten().is_some() {
        return vec!["only the checker lets a tick be slow"];
    }
    assert_eq!(leaves.map(|run| run.is_some()), Some(on_time.overstays), "{context}");
    assert_eq!(can_reach.map(length), Some(trapped_at), "{context}");
    // A function may have given a length that brute force does not try.
    let point = trapped.and_then(|machine| space.find(&machine));
    assert!(point.is_none_or(|at| traps[at]), "{context}");

    seen.push(if broken_at.is_some() { "never fails" } else { "never holds" });
    seen.push(if on_time.overstays { "leaves fails" } else { "leaves holds" });
    seen.push(if trapped_at.is_some() { "can_reach fails" } else { "can_reach holds" });
    seen.push("the same");
    seen
}

#[test]
fn the_checker_agrees_with_brute_force_and_its_runs_replay() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let (first, charts) = (number("PROOF_SEED", 0), number("PROOF_CHARTS", 100));
    let most_calls = number("PROOF_CALLS", 20_000) as usize;
    let mut counts = BTreeMap::new();
    for outcome in (first..first + charts).chain(RARE).flat_map(|seed| compare(seed, most_calls)) {
        *counts.entry(outcome).or_insert(0) += 1;
    }
    println!("{counts:#?}");
    for claim in ["never", "leaves", "can_reach"] {
        for verdict in ["holds", "fails"] {
            assert!(counts[&*format!("{claim} {verdict}")] > charts / 10, "{counts:#?}");
        }
    }
    assert!(counts["the same"] > charts / 2, "{counts:#?}");
}
