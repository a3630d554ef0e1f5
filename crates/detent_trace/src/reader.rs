//! Reading a live trace back into the recorder's words.

use std::{collections::BTreeMap, fmt, mem, sync::Arc};

use detent_core::host::{
    OneLine,
    trace::{Phrase, What, messages::Message, write_line},
};

use crate::{
    board::{Board, Need},
    described::Described,
    frames::{Frame, Piece, STUDIO, Splitter},
    source::{News, Received},
};

/// The records of one source that may wait, for its description or to be counted.
const MAX_PENDING: usize = 256;

/// Something that a [`TraceReader`] has found. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "`source` is the number given to `with_trace`")]
pub enum TraceLine {
    /// A record, in the words of a [`Recording`](detent_core::Recording).
    Record { source: u32, text: String },
    /// The active states and their clocks, where the records do not tell of them: after a gap, or a load.
    Active { source: u32, text: String },
    /// The records that follow have numbers for names, since no description of their table has come.
    Undescribed { source: u32 },
    /// This many frames are missing: dropped by the source, damaged, or sent before the reader joined.
    Lost { source: u32, frames: u32 },
    /// The source has begun afresh, as after a reset.
    Restarted { source: u32 },
    /// A frame that only a later release can read.
    Unknown { source: u32 },
    /// The source writes this version, which only a later release can read. Its frames are skipped.
    UnknownVersion { source: u32, version: u8 },
    /// A line of text between frames.
    Log(String),
    /// This many bytes that are neither a frame nor text.
    Noise(usize),
}

impl fmt::Display for TraceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        let mut line = |source: u32, text: fmt::Arguments<'_>| match source {
            0 => f.write_fmt(text),
            _ => write!(f, "[{source}] {text}"),
        };
        match *self {
            Self::Record { source, ref text } | Self::Active { source, ref text } => {
                line(source, format_args!("{text}"))
            }
            Self::Lost { source, frames } => {
                line(source, format_args!("-- lost {frames} frame{}", plural(frames as usize)))
            }
            Self::Undescribed { source } => line(
                source,
                format_args!(
                    "-- no description has come, so names are numbers and times may be short"
                ),
            ),
            Self::Restarted { source } => line(source, format_args!("-- restarted")),
            Self::Unknown { source } => {
                line(source, format_args!("-- a frame that only a newer release can read"))
            }
            Self::UnknownVersion { source, version } => line(
                source,
                format_args!("-- unknown trace version {version}: read it with a newer release"),
            ),
            Self::Log(ref text) => line(0, format_args!("| {}", OneLine(text))),
            Self::Noise(len) => line(0, format_args!("-- {len} byte{} of noise", plural(len))),
        }
    }
}

/// Turns the bytes of a [`LiveTrace`](detent_core::LiveTrace) into lines, as `detent trace` does.
///
/// It may join at any byte, and goes on after noise or log text. Records wait until their source has said
/// which table they are of.
#[derive(Default)]
pub struct TraceReader {
    splitter: Splitter,
    sources: BTreeMap<u32, Board>,
    /// By source.
    queues: BTreeMap<u32, Queue>,
    lists_repeats: bool,
}

impl TraceReader {
    /// A reader that counts repeats as the recorder does. So it gives all but a transition only once
    /// the next transition has come.
    pub fn new() -> Self {
        Self::default()
    }

    /// A reader that gives each record as soon as it has come.
    pub fn listing_repeats() -> Self {
        Self { lists_repeats: true, ..Self::default() }
    }

    /// Reads the next bytes, which may end anywhere.
    pub fn read(&mut self, bytes: &[u8]) -> Vec<TraceLine> {
        let mut lines = Vec::new();
        let mut splitter = mem::take(&mut self.splitter);
        splitter.read(bytes, &mut |piece| self.take(piece, &mut lines));
        self.splitter = splitter;
        lines
    }

    /// Whether it has found any frame.
    pub fn has_frames(&self) -> bool {
        !self.sources.is_empty()
    }

    /// What there is to gain from sending a [`TRACE_REQUEST`](detent_core::TRACE_REQUEST).
    pub fn need(&self) -> Need {
        Need::of(self.sources.values())
    }

    /// Gives all that still waits, at the end of a capture.
    pub fn finish(&mut self) -> Vec<TraceLine> {
        let mut lines = Vec::new();
        self.release_all(&mut lines);
        mem::take(&mut self.splitter).finish(&mut |piece| self.take(piece, &mut lines));
        lines.extend(self.stop_waiting());
        lines
    }

    /// Gives the records that wait for a description, with numbers for names.
    pub fn stop_waiting(&mut self) -> Vec<TraceLine> {
        let mut lines = Vec::new();
        for source in Vec::from_iter(self.sources.keys().copied()) {
            for received in self.sources.entry(source).or_default().finish() {
                self.take_news(source, received, &mut lines);
            }
        }
        self.release_all(&mut lines);
        lines
    }

    fn take(&mut self, piece: Piece<'_>, lines: &mut Vec<TraceLine>) {
        match piece {
            Piece::Frame(frame) if frame.source() == STUDIO && frame.is_note() => {}
            Piece::Frame(frame) => self.take_frame(&frame, lines),
            Piece::Log(line) => lines.push(TraceLine::Log(line.into())),
            Piece::Noise(len) => lines.push(TraceLine::Noise(len)),
        }
    }

    fn take_frame(&mut self, frame: &Frame<'_>, lines: &mut Vec<TraceLine>) {
        let source = frame.source();
        // In version 1 the table changes in place.
        if let Some(Message::Hello { version: 1, .. } | Message::Like { .. }) = frame.message() {
            self.queues.entry(source).or_default().release_all(source, &self.sources, lines);
        }
        for received in self.sources.entry(source).or_default().follow(frame) {
            self.take_news(source, received, lines);
        }
    }

    fn take_news(&mut self, source: u32, received: Received, lines: &mut Vec<TraceLine>) {
        let queue = self.queues.entry(source).or_default();
        if received.has_restarted
            || matches!(received.news, News::Table(_) | News::Undescribed | News::Describing)
                && queue.table.is_some()
        {
            queue.release_all(source, &self.sources, lines);
            queue.table = None;
        }
        lines.extend(received.has_restarted.then_some(TraceLine::Restarted { source }));
        if received.lost > 0 {
            queue.waiting.push(Pending::Note(TraceLine::Lost { source, frames: received.lost }));
        }
        match received.news {
            News::Record { time_ms, current, what, times } => {
                let start =
                    if self.lists_repeats { queue.waiting.len() } else { queue.final_count() };
                queue.add(start, time_ms, current, what, times);
            }
            News::Active { time_ms, states, is_news: true } => {
                queue.waiting.push(Pending::Active { time_ms, states });
            }
            News::Table(table) => queue.table = Some(table),
            News::Undescribed => {
                queue.table = Some(Arc::default());
                queue.waiting.push(Pending::Note(TraceLine::Undescribed { source }));
            }
            News::Unknown => queue.waiting.push(Pending::Note(TraceLine::Unknown { source })),
            News::UnknownVersion(version) => {
                lines.push(TraceLine::UnknownVersion { source, version });
            }
            _ => {}
        }
        let is_describing = self.sources.get(&source).is_some_and(|it| it.source.is_describing);
        let count = match queue.waiting.len() {
            all @ MAX_PENDING.. => all,
            _ if is_describing => 0,
            all if self.lists_repeats => all,
            _ => queue.final_count(),
        };
        queue.release(count, source, &self.sources, lines);
    }

    fn release_all(&mut self, lines: &mut Vec<TraceLine>) {
        for (&source, queue) in &mut self.queues {
            queue.release_all(source, &self.sources, lines);
        }
    }
}

impl fmt::Debug for TraceReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TraceReader").field("sources", &self.sources.keys()).finish_non_exhaustive()
    }
}

/// What one source has sent that has not been given yet.
#[derive(Default)]
struct Queue {
    waiting: Vec<Pending>,
    /// Its table, unless it describes that in version 1.
    table: Option<Arc<Described>>,
}

enum Pending {
    Record { time_ms: u64, current: u8, what: What, times: u16 },
    Active { time_ms: u64, states: Vec<(u8, u32)> },
    Note(TraceLine),
}

impl Queue {
    /// Adds a record, or counts it if it repeats one from `start` on.
    fn add(&mut self, start: usize, time_ms: u64, current: u8, what: What, times: u16) {
        for old in &mut self.waiting[start..] {
            if let Pending::Record { current: state, what: same, times: count, .. } = old
                && *state == current
                && same.is_repeated_by(what)
            {
                *same = what;
                *count = count.saturating_add(times);
                return;
            }
        }
        self.waiting.push(Pending::Record { time_ms, current, what, times });
    }

    /// How many of those that wait can no longer be repeated: all up to the last transition or gap.
    fn final_count(&self) -> usize {
        let ends_repeats = |it: &Pending| !matches!(it, Pending::Record { what, .. } if !matches!(what, What::Transition(..)));
        self.waiting.iter().rposition(ends_repeats).map_or(0, |last| last + 1)
    }

    fn release_all(
        &mut self,
        source: u32,
        sources: &BTreeMap<u32, Board>,
        lines: &mut Vec<TraceLine>,
    ) {
        self.release(self.waiting.len(), source, sources, lines);
    }

    /// Gives the first `count`.
    fn release(
        &mut self,
        count: usize,
        source: u32,
        sources: &BTreeMap<u32, Board>,
        lines: &mut Vec<TraceLine>,
    ) {
        let like = sources.get(&source).and_then(|own| own.source.like);
        let blank = Described::default();
        let old_table = sources.get(&like.unwrap_or(source)).map_or(&blank, |it| &it.source.table);
        let table = self.table.as_deref().unwrap_or(old_table);
        lines.extend(self.waiting.drain(..count).map(|waiting| match waiting {
            Pending::Note(line) => line,
            Pending::Record { time_ms, current, what, times } => TraceLine::Record {
                source,
                text: line(time_ms, times, table.sentence(current, what)),
            },
            Pending::Active { time_ms, states } => {
                TraceLine::Active { source, text: line(time_ms, 1, active_states(table, &states)) }
            }
        }));
    }
}

fn line(time_ms: u64, times: u16, sentence: impl fmt::Display) -> String {
    fmt::from_fn(|f| write_line(f, time_ms, times, &sentence)).to_string()
}

/// Such as `now in Online for 900 ms, Idle for 20 ms`.
fn active_states(table: &Described, states: &[(u8, u32)]) -> String {
    let state = |&(row, ms): &(u8, u32)| format!("{} for {ms} ms", table.text(Phrase::State(row)));
    match states.iter().map(state).collect::<Vec<_>>().join(", ") {
        list if list.is_empty() => "now not running".into(),
        list => format!("now in {list}"),
    }
}
