//! Tracing one machine of a game in full.

use std::collections::BTreeMap;

use detent_core::host::{
    Trace, View,
    trace::{COUNT_MS, Entry, NONE, What, wire::Kind},
};

use super::{notes::Note, position::Position, writer::Writer};

/// What Studio wants of a [`Trace`], as a value that can wait for the end of the frame.
#[derive(Clone, Copy)]
pub enum Observation {
    /// This happened in this state.
    Record(u8, What),
    /// A visit of this state began.
    Entered(u8),
    /// This function gave this length of a timer.
    Read(u16, u32),
}

impl Observation {
    /// Gives `visit` all that Studio wants of `trace`.
    #[inline]
    pub fn each(view: &View<'_>, trace: Trace<'_>, mut visit: impl FnMut(Self)) {
        if let Some(entry) = Entry::new(0, view, trace) {
            visit(Self::Record(entry.current, entry.what));
        }
        match trace {
            Trace::Moved(step) => step.enters(view.chart).map(Self::Entered).for_each(visit),
            Trace::Read(function, length) => visit(Self::Read(function, length)),
            _ => {}
        }
    }
}

/// A number that machines share if their rows mean the same: those of one table, and named machines
/// that have the same states.
#[inline]
pub fn table_key(view: &View<'_>) -> u64 {
    if view.names.is_none() {
        return view.chart.key() as u64;
    }
    let names = (0..NONE).map_while(|row| view.name(row));
    let bytes = names.flat_map(|name| name.bytes().chain([u8::MAX]));
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

/// The source of one machine.
pub struct Monitor {
    source: u32,
    /// The source of its table.
    table: u32,
    name: String,
    entity: u64,
    /// The polled rules that have said no since the last transition.
    refusals: Vec<Refusal>,
    counted_since_ms: u32,
    /// By function, the last length that it gave.
    lengths: BTreeMap<u16, u32>,
    /// By branch, the score that the reader was last told since the last transition.
    scores: BTreeMap<u16, [u8; 4]>,
    /// What the reader was last told, unless something has happened since.
    told: Option<Position>,
}

struct Refusal {
    current: u8,
    rule: u16,
    clause: u16,
    /// How often it has done so again, and the reader has not been told.
    times: u16,
}

impl Monitor {
    /// Begins the `source` of a machine that runs the table of source `table`.
    pub fn new(
        writer: &mut Writer,
        time_ms: u32,
        (source, table): (u32, u32),
        entity: u64,
        name: &str,
    ) -> Self {
        writer.like(source, table, time_ms);
        writer.note(source, &Note::Machine { entity, name: name.into() });
        let name = name.into();
        let refusals = Vec::new();
        let lengths = BTreeMap::new();
        Self {
            source,
            table,
            name,
            entity,
            refusals,
            counted_since_ms: time_ms,
            lengths,
            scores: BTreeMap::new(),
            told: None,
        }
    }

    /// Its number.
    pub fn source(&self) -> u32 {
        self.source
    }

    /// The source of the table that it runs.
    pub fn table(&self) -> u32 {
        self.table
    }

    /// Says so if it now runs another table, as after a reload.
    pub fn set_table(&mut self, writer: &mut Writer, time_ms: u32, table: u32) {
        if table != self.table {
            self.forget_refusals(writer, time_ms);
            self.table = table;
            self.told = None;
            self.lengths = BTreeMap::new();
            writer.like(self.source, table, time_ms);
        }
    }

    /// Says so if it now has another name.
    pub fn set_name(&mut self, writer: &mut Writer, name: &str) {
        if name != self.name && !writer.is_full {
            self.name = name.into();
            writer.note(self.source, &Note::Machine { entity: self.entity, name: name.into() });
        }
    }

    /// Tells of something that it did. A polled rule that says no again is only counted, and a score is
    /// told when it changes.
    pub fn see(&mut self, writer: &mut Writer, time_ms: u32, observation: Observation) {
        let (current, what) = match observation {
            Observation::Read(function, length) => {
                self.lengths.insert(function, length);
                return;
            }
            Observation::Entered(row) => {
                return writer
                    .record(self.source, time_ms, |out| out.moment(Kind::Entered, time_ms, row));
            }
            Observation::Record(current, what) => (current, what),
        };
        match what {
            What::Transition(..) => {
                self.forget_refusals(writer, time_ms);
                self.told = None;
            }
            What::SaidNo(rule, None, clause) => {
                match self.refusals.iter_mut().find(|it| it.rule == rule) {
                    Some(it) if it.clause == clause => {
                        return it.times = it.times.saturating_add(1);
                    }
                    Some(_) => self.forget_refusals(writer, time_ms),
                    None => {}
                }
                if !writer.is_full {
                    self.refusals.push(Refusal { current, rule, clause, times: 0 });
                }
            }
            What::Scored(branch, score)
                if !writer.is_full && self.scores.insert(branch, score) == Some(score) =>
            {
                return;
            }
            What::Stayed(rule, _) if self.refusals.iter().any(|it| it.rule == rule) => {
                self.forget_refusals(writer, time_ms);
            }
            _ => {}
        }
        writer.record(self.source, time_ms, |out| out.record(time_ms, current, &what, 1));
    }

    /// Tells where it now is, unless the reader can work that out. `speed` is as in [`Position`].
    pub fn end_frame(&mut self, writer: &mut Writer, time_ms: u32, view: &View<'_>, speed: u32) {
        if time_ms.wrapping_sub(self.counted_since_ms) >= COUNT_MS {
            self.send_counts(writer, time_ms);
        }
        let now = Position::new(view, time_ms, speed, |it| self.lengths.get(&it).copied());
        if !self.told.as_ref().is_some_and(|told| now.follows_from(told)) {
            let is_told = writer.offer(self.source, time_ms, &Note::Position(now.clone()));
            self.told = is_told.then_some(now);
        }
    }

    /// Ends its source.
    pub fn end(mut self, writer: &mut Writer, time_ms: u32, is_gone: bool) {
        self.send_counts(writer, time_ms);
        writer.end(self.source, time_ms, is_gone);
    }

    fn forget_refusals(&mut self, writer: &mut Writer, time_ms: u32) {
        self.send_counts(writer, time_ms);
        self.refusals.clear();
        self.scores.clear();
    }

    fn send_counts(&mut self, writer: &mut Writer, time_ms: u32) {
        self.counted_since_ms = time_ms;
        for it in self.refusals.iter_mut().filter(|it| it.times > 0) {
            let what = What::SaidNo(it.rule, None, it.clause);
            let times = it.times;
            writer
                .record(self.source, time_ms, |out| out.record(time_ms, it.current, &what, times));
            it.times = 0;
        }
    }
}
