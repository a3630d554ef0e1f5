//! The tables that a machine type has run, and what has been counted of each.

use std::collections::{HashMap, HashSet};

use detent_core::{Cause, Events, Fsm, StateInfo, Status};
use detent_trace::studio::{
    Counted, Description, NONE, Note, Observation, Search, What, Writer, table_key,
};

use crate::machine::StateMachine;

/// The most tables of one type. Each edit of a chart file is one more, until its machines have gone.
const MOST: usize = 1024;
/// The counts that one frame has room for.
const COUNTS: usize = 256;

pub(super) struct Table {
    key: u64,
    pub(super) source: u32,
    pub(super) description: Description,
    /// By row, in lower case: the names and tags of the state and of those around it.
    pub(super) keywords: Vec<String>,
    pub(super) type_keyword: String,
    /// How many of its machines are watched.
    pub(super) watched: usize,
    /// Whether Studio has had its counts since it last had a machine or a transition.
    pub(super) is_told: bool,
    entered: Vec<u64>,
    fired: Vec<u64>,
    /// By the leaf left: the leaf entered, and how often code has asked for that.
    asked: Vec<Vec<(u8, u64)>>,
}

impl Table {
    fn new<M: Fsm>(key: u64, source: u32, machine: &StateMachine<M>) -> Self {
        let keywords = machine.states().map(|state| {
            let outwards = std::iter::successors(Some(state), StateInfo::parent);
            let words = outwards.flat_map(|it| it.tags().chain([it.name()]));
            words.collect::<Vec<_>>().join(" ").to_lowercase()
        });
        let keywords: Vec<_> = keywords.collect();
        Self {
            key,
            source,
            type_keyword: Search::type_keyword(M::TYPE_PATH),
            description: Description::new(
                source,
                &machine.view(),
                M::TYPE_PATH,
                M::Event::HAS_DATA,
            ),
            watched: 0,
            is_told: false,
            entered: vec![0; keywords.len()],
            fired: Vec::new(),
            asked: vec![Vec::new(); keywords.len()],
            keywords,
        }
    }

    #[inline(always)]
    pub(super) fn count(&mut self, observation: &Observation) {
        self.is_told = false;
        match *observation {
            Observation::Entered(row) => self.entered[usize::from(row)] += 1,
            Observation::Record(_, What::Transition(_, Some(rule), _) | What::Stayed(rule, _)) => {
                let rule = usize::from(rule);
                self.fired.resize(self.fired.len().max(rule + 1), 0);
                self.fired[rule] += 1;
            }
            Observation::Record(from, What::Transition(change, None, _))
                if from != NONE && change.to != NONE && change.cause != Cause::Reload =>
            {
                let asked = &mut self.asked[usize::from(from)];
                match asked.iter_mut().find(|(to, _)| *to == change.to) {
                    Some((_, count)) => *count += 1,
                    None => asked.push((change.to, 1)),
                }
            }
            _ => {}
        }
    }

    /// Writes its counts, with the machines that are `present` in each leaf.
    pub(super) fn write_counts(&self, writer: &mut Writer, present: &[u64]) {
        let numbered = |counts: &[u64]| (0..).zip(counts.iter().copied()).collect();
        let asked = (0..=u8::MAX).zip(&self.asked).flat_map(|(from, asked)| {
            asked.iter().map(move |&(to, count)| (u16::from_be_bytes([from, to]), count))
        });
        let all: [(_, Vec<_>); 4] = [
            (Counted::Present, numbered(present)),
            (Counted::Entered, numbered(&self.entered)),
            (Counted::Fired, numbered(&self.fired)),
            (Counted::Asked, asked.collect()),
        ];
        for (counted, mut counts) in all {
            counts.retain(|&(_, count)| count > 0);
            for part in counts.chunks(COUNTS) {
                writer.note(self.source, &Note::Counts(counted, part.to_vec()));
            }
        }
    }
}

#[derive(Default)]
pub(super) struct Tables {
    pub(super) all: Vec<Table>,
    /// By key, a place in `all`.
    places: HashMap<u64, usize>,
    /// The last of those that was asked for.
    last: Option<(u64, usize)>,
    /// How many of them Studio has been told of.
    pub(super) described: usize,
    /// Whether one has taken the last place, or has found none, since room was last made.
    pub(super) is_full: bool,
}

impl Tables {
    /// The place of the table that has this key, if it has been met.
    #[inline(always)]
    pub(super) fn find(&mut self, key: u64) -> Option<usize> {
        if self.last.is_none_or(|(last, _)| last != key) {
            self.last = Some((key, *self.places.get(&key)?));
        }
        self.last.map(|(_, place)| place)
    }

    /// The place of a machine's table, which may be new. `None` if it has no states yet.
    #[inline(always)]
    pub(super) fn meet<M: Fsm>(
        &mut self,
        machine: &StateMachine<M>,
        sources: &mut Sources,
    ) -> Option<usize> {
        let key = table_key(&machine.view());
        self.find(key).or_else(|| self.add(key, machine, sources))
    }

    #[cold]
    fn add<M: Fsm>(
        &mut self,
        key: u64,
        machine: &StateMachine<M>,
        sources: &mut Sources,
    ) -> Option<usize> {
        machine.states().next()?;
        self.is_full = self.all.len() + 1 >= MOST;
        if self.all.len() == MOST {
            return None;
        }
        self.places.insert(key, self.all.len());
        self.all.push(Table::new(key, sources.next(), machine));
        Some(self.all.len() - 1)
    }

    /// Forgets the tables whose keys are not `in_use`, and gives the sources of those that Studio
    /// was told of. `None` if there is still no room.
    pub(super) fn make_room(&mut self, in_use: &HashSet<u64>) -> Option<Vec<u32>> {
        let is_kept = |table: &Table| in_use.contains(&table.key) || table.watched > 0;
        let ended = self.all[..self.described].iter().filter(|it| !is_kept(it));
        let ended: Vec<_> = ended.map(|table| table.source).collect();
        self.all.retain(is_kept);
        self.places = self.all.iter().zip(0..).map(|(table, place)| (table.key, place)).collect();
        (self.described, self.last, self.is_full) = (self.described - ended.len(), None, false);
        (self.all.len() < MOST).then_some(ended)
    }

    pub(super) fn of_source(&mut self, source: u32) -> Option<&mut Table> {
        self.all.iter_mut().find(|table| table.source == source)
    }
}

/// Gives each table and each watched machine a number of its own.
#[derive(Default)]
pub(super) struct Sources(u32);

impl Sources {
    pub(super) fn next(&mut self) -> u32 {
        self.0 += 1;
        self.0
    }
}
