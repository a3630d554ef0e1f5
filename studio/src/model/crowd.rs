//! The censuses of one table.

use std::collections::BTreeMap;

use detent_trace::studio::{Census, Counted, List, Listed, NONE, Search, What};

use super::{Entry, Happening};

/// The most machines that a census may name in one list.
const LISTED: usize = 100;
/// How often a board's machine is counted.
const PERIOD_MS: u64 = 250;

/// One census.
#[derive(Clone, Default)]
pub struct Tally {
    pub time_ms: u64,
    pub totals: Census,
    counts: BTreeMap<(Counted, u16), u64>,
    pub stuck: Vec<Listed>,
    pub flapping: Vec<Listed>,
}

impl Tally {
    pub const EMPTY: Self = Self {
        time_ms: 0,
        totals: Census { time_ms: 0, machines: 0, found: 0, stuck: 0, flapping: 0 },
        counts: BTreeMap::new(),
        stuck: Vec::new(),
        flapping: Vec::new(),
    };

    pub fn count(&self, counted: Counted, key: u16) -> u64 {
        self.counts.get(&(counted, key)).copied().unwrap_or(0)
    }

    pub fn counts(&self, counted: Counted) -> impl Iterator<Item = (u16, u64)> {
        self.counts.range((counted, 0)..=(counted, u16::MAX)).map(|(&(_, key), &it)| (key, it))
    }

    /// The rules that have fired and the transitions that code has asked for, in all.
    pub fn moves(&self) -> u64 {
        let all = self.counts(Counted::Fired).chain(self.counts(Counted::Asked));
        all.fold(0, |sum, (_, count)| sum.saturating_add(count))
    }

    fn bytes(&self) -> usize {
        let listed = self.stuck.iter().chain(&self.flapping).map(listed_bytes);
        2 * size_of::<Self>() + 256 + 40 * self.counts.len() + listed.sum::<usize>()
    }
}

fn listed_bytes(listed: &Listed) -> usize {
    2 * size_of::<Listed>() + listed.name.len() + listed.leaves.len()
}

#[derive(Default)]
pub struct Found {
    /// The best for each search.
    pub listed: Vec<Listed>,
    /// By search, how many match.
    totals: BTreeMap<Search, u32>,
}

#[derive(Default)]
pub struct Crowd {
    /// Oldest first.
    pub tallies: Vec<Tally>,
    /// What the searches of the last census found.
    pub found: Found,
    /// The census that is arriving.
    next: Tally,
    next_found: Found,
    kept_bytes: usize,
}

impl Crowd {
    pub fn bytes(&self) -> usize {
        let found = self.found.listed.iter().chain(&self.next_found.listed).map(listed_bytes);
        self.kept_bytes + self.next.bytes() + found.sum::<usize>()
    }

    /// The last census at or before `time_ms`.
    pub fn at(&self, time_ms: u64) -> Option<&Tally> {
        self.tallies[..self.tallies.partition_point(|it| it.time_ms <= time_ms)].last()
    }

    pub fn add_counts(&mut self, counted: Counted, counts: Vec<(u16, u64)>) {
        self.next.counts.extend(counts.into_iter().map(|(key, count)| ((counted, key), count)));
    }

    /// How many machines match a search. `None` until the game has answered it.
    pub fn matching(&self, search: &Search) -> Option<u32> {
        // A table with no machines is not searched again, and an earlier release names no search.
        let only = || self.tallies.last().map_or(0, |last| last.totals.found);
        let is_final = self.found.totals.is_empty() || self.found.listed.is_empty();
        self.found.totals.get(search).copied().or(is_final.then(only))
    }

    pub fn add_search(&mut self, search: Search, found: u32) {
        if self.next_found.totals.len() < Search::MOST {
            self.next_found.totals.insert(search, found);
        }
    }

    pub fn add_listed(&mut self, list: List, listed: Listed) {
        let (list, room) = match list {
            List::Found => (&mut self.next_found.listed, LISTED * Search::MOST),
            List::Stuck => (&mut self.next.stuck, LISTED),
            List::Flapping => (&mut self.next.flapping, LISTED),
        };
        if list.len() < room {
            list.push(listed);
        }
    }

    /// Completes the census that is arriving.
    pub fn end_census(&mut self, totals: Census) {
        self.found = std::mem::take(&mut self.next_found);
        let next = std::mem::take(&mut self.next);
        self.keep(Tally { time_ms: totals.time_ms.into(), totals, ..next }, 0);
    }

    /// Counts what a board's one machine has just done. A board sends no census.
    pub fn count_alone(&mut self, entry: &Entry) {
        let mut tally = self.tallies.last().cloned().unwrap_or_default();
        let mut add = |counted, key| *tally.counts.entry((counted, key)).or_default() += 1;
        match entry.happening {
            Happening::Record(_, What::Transition(_, Some(rule), _) | What::Stayed(rule, _)) => {
                add(Counted::Fired, rule);
            }
            Happening::Record(from, What::Transition(change, ..))
                if from != NONE && change.to != NONE =>
            {
                add(Counted::Asked, u16::from_be_bytes([from, change.to]));
            }
            _ => {}
        }
        self.keep_alone(tally, entry);
    }

    /// The same when only its configuration has changed.
    pub fn place_alone(&mut self, entry: &Entry) {
        self.keep_alone(self.tallies.last().cloned().unwrap_or_default(), entry);
    }

    fn keep_alone(&mut self, mut tally: Tally, entry: &Entry) {
        tally.counts.retain(|&(counted, _), _| counted != Counted::Present);
        tally.counts.extend(entry.config.leaves().map(|row| ((Counted::Present, row.into()), 1)));
        // Only whether a state has been reached is shown.
        let reached = entry.config.visits.iter().map(|it| ((Counted::Entered, it.row.into()), 1));
        tally.counts.extend(reached);
        (tally.time_ms, tally.totals.machines) = (entry.time_ms, 1);
        self.keep(tally, PERIOD_MS);
    }

    /// Adds a census. It replaces the last if that is of the same time, or of the same period.
    fn keep(&mut self, mut tally: Tally, period_ms: u64) {
        tally.time_ms = tally.time_ms.max(self.tallies.last().map_or(0, |last| last.time_ms));
        let period = |it: &Tally| it.time_ms / period_ms.max(1);
        let replaced = self.tallies.pop_if(|last| period(last) == period(&tally));
        self.kept_bytes = self.kept_bytes + tally.bytes() - replaced.map_or(0, |it| it.bytes());
        self.tallies.push(tally);
    }

    /// Drops every other census, but not the last. If it has no others, it drops all that it has.
    pub fn thin_out(&mut self) {
        if self.tallies.len() < 2 {
            return *self = Self::default();
        }
        let mut left = self.tallies.len();
        self.tallies.retain(|_| {
            left -= 1;
            left.is_multiple_of(2)
        });
        self.tallies.shrink_to_fit();
        self.kept_bytes = self.tallies.iter().map(Tally::bytes).sum();
    }
}
