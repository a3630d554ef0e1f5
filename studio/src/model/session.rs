//! One game, board or file.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::Instant,
};

use serde::Serialize;

use super::{
    Chart, Crowd, History, MachineId, control::Control, intake::Intake, manifests::Manifests,
    tape::Tape,
};
use crate::limits::{CENSUS_BYTES, HISTORY_BYTES, MACHINES};

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Game,
    Board,
    File,
}

pub struct Table {
    pub source: u32,
    pub chart: Arc<Chart>,
    pub crowd: Crowd,
    /// Whether it is a board's, which has one machine and sends no census.
    pub is_alone: bool,
}

/// What was wrong with the bytes, and what has not been kept.
#[derive(Default)]
pub struct Damage {
    pub lost_frames: u64,
    pub noise_bytes: u64,
    pub unknown_frames: u64,
    pub is_cut_short: bool,
    pub has_dropped_history: bool,
}

/// The last breakpoint that was met.
pub struct Hit {
    /// It counts the hits.
    pub serial: u64,
    pub machine: MachineId,
    pub breakpoint: u32,
    pub time_ms: u64,
}

pub struct Session {
    pub id: u32,
    pub kind: Kind,
    pub name: String,
    /// Whether more may come.
    pub is_open: bool,
    /// Why it cannot be read, or read any further.
    pub problem: Option<String>,
    pub damage: Damage,
    /// The text between frames.
    pub log: VecDeque<String>,

    /// The first and the last time that it has told. `None` before any.
    pub times_ms: Option<(u64, u64)>,
    /// When the last was told.
    pub heard_at: Instant,
    pub frame: Option<u64>,
    pub is_paused: bool,
    pub hit: Option<Hit>,

    /// Oldest first. Each version of a chart file is one.
    pub tables: Vec<Table>,
    pub machines: BTreeMap<MachineId, History>,
    pub manifests: Manifests,
    pub tape: Tape,
    pub control: Control,
    pub(super) intake: Intake,
}

impl Session {
    pub fn new(id: u32, kind: Kind, name: String) -> Self {
        Self {
            id,
            kind,
            name,
            is_open: true,
            problem: None,
            damage: Damage::default(),
            log: VecDeque::new(),
            times_ms: None,
            heard_at: Instant::now(),
            frame: None,
            is_paused: false,
            hit: None,
            tables: Vec::new(),
            machines: BTreeMap::new(),
            manifests: Manifests::default(),
            tape: Tape::default(),
            control: Control::default(),
            intake: Intake::default(),
        }
    }

    /// Whether its time runs though it says nothing: a board tells the time only with a record.
    pub fn runs_in_silence(&self) -> bool {
        self.kind == Kind::Board && self.is_open && self.times_ms.is_some()
    }

    pub fn now_ms(&self) -> u64 {
        let silence = if self.runs_in_silence() { self.heard_at.elapsed().as_millis() } else { 0 };
        self.times_ms.map_or(0, |(_, last)| last) + silence as u64
    }

    /// Of the versions of a table, the newest of those that had the most machines at `time_ms`.
    pub fn table(&self, type_name: &str, name: &str, time_ms: u64) -> Option<&Table> {
        let is_named = |it: &&Table| it.chart.type_name == type_name && it.chart.name == name;
        let machines = |it: &&Table| it.crowd.at(time_ms).map_or(0, |tally| tally.totals.machines);
        self.tables.iter().filter(is_named).max_by_key(machines)
    }

    /// Drops what is past the limits.
    pub(super) fn keep_within_limits(&mut self) {
        while self.machines.len() > MACHINES {
            let age = |it: &(&MachineId, &History)| (it.1.is_followed, it.1.last().time_ms);
            let Some((oldest, _)) = self.machines.iter().min_by_key(age) else { break };
            self.machines.remove(&oldest.clone());
            self.damage.has_dropped_history = true;
        }
        let mut bytes: usize = self.machines.values().map(|history| history.bytes).sum();
        while bytes > HISTORY_BYTES
            && let Some(longest) = self.machines.values_mut().max_by_key(|it| it.bytes)
            && longest.entries.len() > 1
        {
            bytes -= longest.bytes;
            longest.trim();
            bytes += longest.bytes;
            self.damage.has_dropped_history = true;
        }
        while self.tables.iter().map(|table| table.crowd.bytes()).sum::<usize>() > CENSUS_BYTES
            && let Some(largest) = self.tables.iter_mut().max_by_key(|it| it.crowd.bytes())
        {
            largest.crowd.thin_out();
        }
    }
}
