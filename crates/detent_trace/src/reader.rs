//! Reading a live trace back into the recorder's words.

use std::{collections::BTreeMap, fmt, mem};

use detent_core::host::{
    OneLine,
    trace::{What, write_line},
};

use crate::{
    described::Described,
    frames::{Frame, Piece, STUDIO, Splitter},
    source::{News, Source},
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
            Self::Record { source, ref text } => line(source, format_args!("{text}")),
            Self::Lost { source, frames } => {
                line(source, format_args!("-- lost {frames} frame{}", plural(frames as usize)))
            }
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
/// It may join at any byte, and goes on after noise or log text. States, events and rules that the
/// source has not described are printed by number.
#[derive(Default)]
pub struct TraceReader {
    splitter: Splitter,
    sources: BTreeMap<u32, Source>,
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
        let (mut lines, mut splitter) = (Vec::new(), mem::take(&mut self.splitter));
        splitter.read(bytes, &mut |piece| self.take(piece, &mut lines));
        self.splitter = splitter;
        lines
    }

    /// Whether it has found any frame.
    pub fn has_frames(&self) -> bool {
        !self.sources.is_empty()
    }

    /// Gives all that still waits, at the end of a capture.
    pub fn finish(&mut self) -> Vec<TraceLine> {
        let mut lines = Vec::new();
        self.release_all(&mut lines);
        mem::take(&mut self.splitter).finish(&mut |piece| self.take(piece, &mut lines));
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
        let queue = self.queues.entry(source).or_default();
        if Source::may_change_table(frame) {
            queue.release(queue.0.len(), source, &self.sources, lines);
        }
        let own = self.sources.entry(source).or_default();
        let received = own.follow(frame);
        lines.extend(received.has_restarted.then_some(TraceLine::Restarted { source }));
        if received.lost > 0 {
            queue.0.push(Pending::Note(TraceLine::Lost { source, frames: received.lost }));
        }
        match received.news {
            News::Record { time_ms, current, what, times } => {
                let start = if self.lists_repeats { queue.0.len() } else { queue.final_count() };
                queue.add(start, time_ms, current, what, times);
            }
            News::Unknown => queue.0.push(Pending::Note(TraceLine::Unknown { source })),
            News::UnknownVersion(version) => {
                lines.push(TraceLine::UnknownVersion { source, version });
            }
            _ => {}
        }
        let count = match queue.0.len() {
            all @ MAX_PENDING.. => all,
            _ if own.is_describing => 0,
            all if self.lists_repeats => all,
            _ => queue.final_count(),
        };
        queue.release(count, source, &self.sources, lines);
    }

    fn release_all(&mut self, lines: &mut Vec<TraceLine>) {
        for (&source, queue) in &mut self.queues {
            queue.release(queue.0.len(), source, &self.sources, lines);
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
struct Queue(Vec<Pending>);

enum Pending {
    Record { time_ms: u32, current: u8, what: What, times: u16 },
    Note(TraceLine),
}

impl Queue {
    /// Adds a record, or counts it if it repeats one from `start` on.
    fn add(&mut self, start: usize, time_ms: u32, current: u8, what: What, times: u16) {
        for old in &mut self.0[start..] {
            if let Pending::Record { current: state, what: same, times: count, .. } = old
                && (*state, *same) == (current, what)
            {
                *count = count.saturating_add(times);
                return;
            }
        }
        self.0.push(Pending::Record { time_ms, current, what, times });
    }

    /// How many of those that wait can no longer be repeated: all up to the last transition or gap.
    fn final_count(&self) -> usize {
        let ends_repeats = |it: &Pending| {
            matches!(it, Pending::Note(_) | Pending::Record { what: What::Transition(..), .. })
        };
        self.0.iter().rposition(ends_repeats).map_or(0, |last| last + 1)
    }

    /// Gives the first `count`.
    fn release(
        &mut self,
        count: usize,
        source: u32,
        sources: &BTreeMap<u32, Source>,
        lines: &mut Vec<TraceLine>,
    ) {
        let (like, blank) = (sources.get(&source).and_then(|own| own.like), Described::default());
        let table = sources.get(&like.unwrap_or(source)).map_or(&blank, |it| &it.table);
        lines.extend(self.0.drain(..count).map(|waiting| match waiting {
            Pending::Note(line) => line,
            Pending::Record { time_ms, current, what, times } => {
                let sentence = table.sentence(current, what);
                let text = fmt::from_fn(|f| write_line(f, time_ms, times, &sentence)).to_string();
                TraceLine::Record { source, text }
            }
        }));
    }
}
