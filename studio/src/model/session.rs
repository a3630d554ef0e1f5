//! One game, board or file.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::Arc,
    time::{Duration, Instant},
};

use serde::Serialize;

use super::{
    Chart, Crowd, Entity, History, MachineId,
    board::{LogLine, PortText},
    control::Control,
    intake::Intake,
    manifests::Manifests,
    tape::Tape,
};
use crate::limits::{CENSUS_BYTES, HISTORY_BYTES, MACHINES};

/// After this long with no frame, a game is said to be silent.
const SILENCE: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Game,
    Board,
    File,
    Simulation,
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
    pub has_dropped_log: bool,
    /// Whether a board has been reset while Studio was not listening.
    pub has_missed_reset: bool,
    /// A machine type of which a game does not tell all.
    pub has_too_many_tables: Option<String>,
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
    /// It counts those of its kind and name.
    pub number: u32,
    /// Whether more may come.
    pub is_open: bool,
    /// Why it cannot be read, or read any further.
    pub problem: Option<String>,
    pub damage: Damage,
    /// The text between frames.
    pub log: VecDeque<LogLine>,

    /// The first and the last time that it has told. `None` before any.
    pub times_ms: Option<(u64, u64)>,
    /// When the last was told.
    pub heard_at: Instant,
    /// The time that Studio has last noted of a board, which may be later.
    pub(super) noted_ms: u64,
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
    pub(super) port: PortText,
}

impl Session {
    pub fn new(id: u32, kind: Kind, name: String) -> Self {
        Self {
            id,
            kind,
            name,
            number: 1,
            is_open: true,
            problem: None,
            damage: Damage::default(),
            log: VecDeque::new(),
            times_ms: None,
            heard_at: Instant::now(),
            noted_ms: 0,
            frame: None,
            is_paused: false,
            hit: None,
            tables: Vec::new(),
            machines: BTreeMap::new(),
            manifests: Manifests::default(),
            tape: Tape::default(),
            control: Control::default(),
            intake: Intake::default(),
            port: PortText::default(),
        }
    }

    /// Whether its time runs though it says nothing: a board tells the time only with a record.
    pub fn runs_in_silence(&self) -> bool {
        self.kind == Kind::Board && self.is_open && self.times_ms.is_some()
    }

    pub fn is_silent(&self) -> bool {
        self.kind == Kind::Game && self.heard_at.elapsed() > SILENCE
    }

    pub fn now_ms(&self) -> u64 {
        let silence = if self.runs_in_silence() { self.heard_at.elapsed().as_millis() } else { 0 };
        (self.heard_until_ms() + silence as u64).max(self.noted_ms)
    }

    /// Until when it is known to have run. After a board's last frame, its states are only assumed.
    pub fn heard_until_ms(&self) -> u64 {
        self.times_ms.map_or(0, |(_, last)| last)
    }

    /// The machine of this type and name, if one is watched or has been found.
    pub fn named(&self, type_name: &str, name: &str) -> Option<Entity> {
        let watched =
            self.machines.iter().filter(|(id, it)| id.type_name == type_name && it.name == name);
        let watched = watched.max_by_key(|(_, it)| it.is_followed).map(|(id, _)| id.entity);
        let tables = self.tables.iter().filter(|it| it.chart.type_name == type_name);
        let found = tables.flat_map(|it| &it.crowd.found.listed).find(|it| it.name == name);
        watched.or(found.map(|it| Entity(it.entity))).filter(|_| !name.is_empty())
    }

    pub fn is_gone(&self, type_name: &str, entity: Entity) -> bool {
        let history = self.machines.get(&MachineId { type_name: type_name.into(), entity });
        history.is_some_and(History::is_gone)
    }

    /// What **Save recording** gives.
    pub fn recording(&self) -> Vec<u8> {
        self.tape.recording(self.runs_in_silence().then(|| self.now_ms()))
    }

    /// Adds a frame or a line of text to its recording, unless it is one.
    pub(super) fn record(&mut self, bytes: &[u8], is_essential: bool) {
        if self.kind != Kind::File {
            self.tape.add(bytes, is_essential);
        }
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
