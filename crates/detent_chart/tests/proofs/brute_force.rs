//! Tries everything on real machines: each answer, each seed, and each number of milliseconds.
//! It shares no code with the checker.

use std::collections::HashMap;

use detent_chart::Call;
use detent_core::{
    host::{
        NONE, Position,
        chart::{Length, Unit},
        random,
        search::{Slots, Test},
    },
    prelude::*,
};

use crate::{
    generate::{Design, LONGEST},
    machine::{self, Any, LONGEST_READ, Oracle, Real},
};

/// Clocks are told apart up to this, and no update is longer.
const CAP: u32 = 2 * LONGEST + 2;
/// Enough to see each outcome of the few draws of one call.
const SEEDS: u64 = 60;

pub struct Point {
    pub machine: Real,
    /// How long the state of the `leaves` claim has been active.
    stay: u32,
    /// The fewest calls that lead here.
    pub depth: usize,
    pub next: Vec<usize>,
}

pub struct Space {
    pub points: Vec<Point>,
    known: HashMap<(Vec<u32>, u32), usize>,
    /// Whether an update has found that state active for too long.
    pub overstays: bool,
}

/// All that a machine's future depends on.
fn key(machine: &Real) -> Vec<u32> {
    let (view, mut key) = (machine.view(), Vec::new());
    let (chart, memory) = (view.chart, view.memory);
    for row in [NONE].into_iter().chain(view.active_rows()).filter(|_| machine.is_running()) {
        key.extend([row.into(), view.elapsed(row, Unit::Ticks).min(LONGEST + 1)]);
        for (index, rule) in chart.rules_of(row) {
            let carries = rule.carry || chart.branches(index).any(|(_, branch)| branch.carry);
            let clock = |most: u32| view.clock(row).min(if carries { CAP } else { most });
            for clause in chart.clauses_of(rule) {
                match clause.test {
                    Test::After(ms) => key.push(clock(ms)),
                    Test::Lasted(it) => key.push(memory.word(it.slot).min(it.length + 1)),
                    Test::AfterRead(_) => key.push(clock(0)),
                    Test::During(window) if window.unit == Unit::Ms => {
                        key.push(clock(window.last + 1));
                    }
                    Test::Timer(timer) => {
                        let (value, progress) =
                            (memory.word(timer.value), memory.word(timer.progress));
                        let length = match timer.length {
                            Length::Fixed(length) => length,
                            Length::Drawn(start, end) => random::scale(value, start, end),
                            Length::ReadOnce(_) => value.min(LONGEST_READ + 1),
                            Length::Read(_) => 1,
                        };
                        let rounds = progress.saturating_sub(CAP) / length.max(1);
                        key.extend([length, progress - rounds * length]);
                        key.extend(
                            (!timer.repeats && timer.unit == Unit::Ms).then(|| clock(length)),
                        );
                    }
                    _ => {}
                }
            }
        }
    }
    let histories = (0..chart.labels.len()).map(|row| chart.node(row as u8).last_leaves);
    let lasting = histories.fold(chart.memory.stack, u8::min);
    key.extend(memory[lasting.into()..chart.memory.size.into()].iter().map(|&it| u32::from(it)));
    key
}

/// The active states, and what their clocks are after `ms` more.
fn clocks(machine: &Real, ms: u32) -> Vec<(u8, u32)> {
    machine.view().active_rows().map(|row| (row, machine.view().clock(row) + ms)).collect()
}

/// Whether a guard's `for` has begun to count milliseconds.
fn has_begun_a_count(before: &Real, after: &Real) -> bool {
    let chart = before.view().chart;
    let mut counts = chart.rules.iter().filter_map(|rule| chart.lasting(rule));
    counts.any(|it| {
        it.unit == Unit::Ms
            && before.view().memory.word(it.slot) == 0
            && after.view().memory.word(it.slot) != 0
    })
}

impl Space {
    /// With `on_time`, updates come on time, and the `leaves` claim is judged. `None` if
    /// that takes more calls than it may make.
    pub fn new(
        table: &'static Table<Any>,
        design: &Design,
        on_time: bool,
        most_calls: usize,
    ) -> Option<Self> {
        let requests = || design.requested.iter().cloned().map(Call::Request);
        let starts: Vec<_> = requests().chain([Call::Start]).collect();
        let mut calls: Vec<_> = ["X", "Y", "Z"].map(|event| Call::Send(event.into())).into();
        calls.extend((0..=CAP).map(Call::Update).chain(requests()));
        if design.has_stack && !design.requested.is_empty() {
            calls.extend(design.requested.iter().cloned().map(Call::Push).chain([Call::Pop]));
        }
        let (watched, longest, in_ticks) = &design.leaves;
        let first = Point { machine: machine::new(table), stay: 0, depth: 0, next: Vec::new() };
        let mut space = Self { points: vec![first], known: HashMap::new(), overstays: false };
        let (mut at, mut made) = (0, 0);
        while at < space.points.len() && !space.overstays {
            // An update is on time if the machine could have rested at each millisecond before it.
            let mut is_on_time = true;
            for call in if at == 0 { &starts } else { &calls } {
                if on_time && matches!(call, Call::Update(1..)) && !std::mem::take(&mut is_on_time)
                {
                    continue;
                }
                let mut stay = space.points[at].stay;
                if let (Call::Update(ms), true) =
                    (call, on_time && space.points[at].machine.is_in(watched.as_str()))
                {
                    stay += if *in_ticks { 1 } else { *ms };
                    space.overstays |= stay > *longest;
                }
                for seed in 0..SEEDS {
                    let (mut oracle, mut has_drawn) = (Oracle::new(design.excludes), false);
                    loop {
                        let mut machine = space.points[at].machine.clone();
                        machine.set_seed(seed);
                        let unused = random::state(machine.view().memory);
                        machine::call(&mut machine, &mut oracle, call);
                        has_drawn |=
                            design.has_chance && random::state(machine.view().memory) != unused;
                        let stay = if machine.is_in(watched.as_str()) { stay } else { 0 };
                        if let &Call::Update(ms) = call {
                            is_on_time |= clocks(&machine, 0)
                                == clocks(&space.points[at].machine, ms)
                                && !has_begun_a_count(&space.points[at].machine, &machine);
                        }
                        space.add(at, machine, stay);
                        made += 1;
                        if made > most_calls {
                            return None;
                        } else if !oracle.get_mut().advance() {
                            break;
                        }
                    }
                    if !has_drawn {
                        break;
                    }
                }
            }
            at += 1;
        }
        Some(space)
    }

    fn add(&mut self, from: usize, machine: Real, stay: u32) {
        let depth = self.points[from].depth + 1;
        let to = *self.known.entry((key(&machine), stay)).or_insert_with(|| {
            self.points.push(Point { machine, stay, depth, next: Vec::new() });
            self.points.len() - 1
        });
        if !self.points[from].next.contains(&to) {
            self.points[from].next.push(to);
        }
    }

    /// The point that a machine is at.
    pub fn find(&self, machine: &Real) -> Option<usize> {
        self.known.get(&(key(machine), 0)).copied()
    }

    /// By point, whether it is a trap: a machine that has not finished can never be in `goal` again.
    pub fn traps(&self, goal: &str) -> Vec<bool> {
        let mut can: Vec<_> = self.points.iter().map(|point| point.machine.is_in(goal)).collect();
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for (at, point) in self.points.iter().enumerate().rev() {
                if !can[at] && point.next.iter().any(|&next| can[next]) {
                    can[at] = true;
                    has_grown = true;
                }
            }
        }
        let is_judged = |point: &Point| point.machine.is_running() && !point.machine.is_finished();
        self.points.iter().zip(can).map(|(point, can)| !can && is_judged(point)).collect()
    }
}
