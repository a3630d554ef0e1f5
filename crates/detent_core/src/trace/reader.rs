//! Reading a live trace back into the recorder's words.

use alloc::{
    collections::BTreeMap,
    string::{String, ToString},
    vec::Vec,
};
use core::fmt;

use super::{
    recorder::{Short, What},
    wire::{self, CAUSES, FRAME, Header, Message, Moment, REFUSALS},
    words::{Phrase, Words, describe, write_line},
};
use crate::{Cause, definition::NONE, engine::Change, text::OneLine};

/// The records of one source that may wait, for its description or to be counted.
const WAITING: usize = 256;
/// The bytes between two zeros that are kept. More are passed on in parts.
const BETWEEN: usize = 4096;

/// Something that a [`TraceReader`] has found. It prints as one line.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[expect(missing_docs, reason = "`source` is the number given to `with_trace`")]
pub enum TraceLine {
    /// A record, in the words of a [`Recording`](crate::Recording).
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

/// Turns the bytes of a [`LiveTrace`](crate::LiveTrace) into lines, as `detent trace` does.
///
/// It may join at any byte, and goes on after noise or log text. States, events and rules that the
/// source has not described are printed by number.
#[derive(Default)]
pub struct TraceReader {
    /// What has come since the last zero.
    between: Vec<u8>,
    sources: BTreeMap<u32, Source>,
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
        for &byte in bytes {
            if byte != 0 {
                self.between.push(byte);
            }
            if byte == 0 || self.between.len() == BETWEEN {
                self.read_between(&mut lines);
            }
        }
        lines
    }

    /// Whether it has found any frame.
    pub fn has_frames(&self) -> bool {
        !self.sources.is_empty()
    }

    /// Gives all that still waits, at the end of a capture.
    pub fn finish(&mut self) -> Vec<TraceLine> {
        let mut lines = Vec::new();
        self.sources.values_mut().for_each(|source| source.release(&mut lines));
        self.read_between(&mut lines);
        self.sources.values_mut().for_each(|source| source.release(&mut lines));
        lines
    }

    fn read_between(&mut self, lines: &mut Vec<TraceLine>) {
        if let Some((header, message)) = wire::decode(&self.between, &mut [0; FRAME]) {
            let id = header.source;
            let source =
                self.sources.entry(id).or_insert_with(|| Source { id, ..Source::default() });
            source.read(header, message, self.lists_repeats, lines);
        } else {
            let is_text =
                |text: &&str| text.chars().all(|c| !c.is_control() || "\t\r\n\x1b".contains(c));
            match str::from_utf8(&self.between).ok().filter(is_text) {
                Some(text) => lines.extend(text.lines().map(|line| TraceLine::Log(line.into()))),
                None => lines.push(TraceLine::Noise(self.between.len())),
            }
        }
        self.between.clear();
    }
}

impl fmt::Debug for TraceReader {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TraceReader").field("sources", &self.sources.keys()).finish_non_exhaustive()
    }
}

/// One machine's trace.
#[derive(Default)]
struct Source {
    id: u32,
    /// That of the frame which should come next.
    sequence: u16,
    told_ms: u32,
    has_unknown_version: bool,
    is_describing: bool,
    table: Described,
    waiting: Vec<Waiting>,
}

enum Waiting {
    Record { time_ms: u32, current: u8, what: What, times: u16 },
    Note(TraceLine),
}

impl Source {
    fn read(
        &mut self,
        header: Header,
        message: Option<Message<'_>>,
        lists_repeats: bool,
        lines: &mut Vec<TraceLine>,
    ) {
        let source = self.id;
        if let Some(Message::Hello { version, .. }) = message {
            self.release(lines);
            if header.sequence == 0 && self.sequence != 0 {
                *self = Self { id: source, ..Self::default() };
                lines.push(TraceLine::Restarted { source });
            }
            self.has_unknown_version = version != wire::VERSION;
            lines.extend(
                self.has_unknown_version.then_some(TraceLine::UnknownVersion { source, version }),
            );
        }
        let mut frames = u32::from(header.sequence.wrapping_sub(self.sequence));
        self.sequence = header.sequence.wrapping_add(1);
        if self.has_unknown_version {
            return;
        }
        if let Some(Message::Clock { dropped, .. }) = message {
            // The sequence numbers may have wrapped.
            frames = frames.max(dropped);
        }
        if frames > 0 {
            self.waiting.push(Waiting::Note(TraceLine::Lost { source, frames }));
        }
        if message.and_then(|message| self.take(message, lists_repeats)).is_none() {
            self.waiting.push(Waiting::Note(TraceLine::Unknown { source }));
        }
        if self.waiting.len() >= WAITING || (lists_repeats && !self.is_describing) {
            self.release(lines);
        } else if !self.is_describing {
            self.release_first(self.final_count(), lines);
        }
    }

    /// `None` if it has a code that this release does not know.
    fn take(&mut self, message: Message<'_>, lists_repeats: bool) -> Option<()> {
        let cause = |code: u8| CAUSES.get(usize::from(code)).copied();
        let kind = |event: u8| (event != NONE).then_some(event);
        let (at, what, times) = match message {
            Message::Moved { at, to, cause: code } => (
                at,
                What::Transition(Change { from: at.1, to, cause: cause(code)? }, None, None),
                1,
            ),
            // Its cause is the rule's, which may be described later.
            Message::Fired { at, to, rule, event } => {
                let change = Change { from: at.1, to, cause: Cause::Event };
                (at, What::Transition(change, Some(rule), kind(event)), 1)
            }
            Message::Stayed { at, rule, event } => (at, What::Stayed(rule, kind(event)), 1),
            Message::SaidNo { at, rule, event, clause, times } => {
                (at, What::SaidNo(rule, kind(event), clause), times)
            }
            Message::Conflict { at, rule, event, winner } => {
                (at, What::Conflict(rule, kind(event), winner), 1)
            }
            Message::Held { at, event } => (at, What::Held(event), 1),
            Message::Expired { at, event } => (at, What::Expired(event), 1),
            Message::Refused { at, kind, about } => {
                let about = Short::new(&String::from_utf8_lossy(about));
                (at, What::Refused(*REFUSALS.get(usize::from(kind))?, about), 1)
            }
            _ => return self.learn(message),
        };
        self.add(at, what, times, lists_repeats);
        Some(())
    }

    fn learn(&mut self, message: Message<'_>) -> Option<()> {
        match message {
            Message::Hello { time_ms, .. } => (self.told_ms, self.is_describing) = (time_ms, true),
            Message::Described => self.is_describing = false,
            Message::Clock { time_ms, .. } => self.told_ms = time_ms,
            Message::State { row, parent, kind } => {
                self.table.is_the_end.insert(row, parent == NONE && kind == 1);
            }
            Message::Rule { index, target, cause, .. } => {
                self.table.rules.insert(index, (target, *CAUSES.get(usize::from(cause))?));
            }
            Message::Text { phrase, at: 0, piece } => {
                self.table.texts.insert(phrase, piece.into());
            }
            Message::Text { phrase, at, piece } => {
                let text = self.table.texts.get_mut(&phrase);
                text.filter(|text| text.len() == usize::from(at))
                    .into_iter()
                    .for_each(|it| it.extend(piece));
            }
            _ => {}
        }
        Some(())
    }

    fn add(&mut self, ([low, middle, high], current): Moment, what: What, times: u16, lists: bool) {
        let start = if lists { self.waiting.len() } else { self.final_count() };
        for old in &mut self.waiting[start..] {
            if let Waiting::Record { current: state, what: same, times: count, .. } = old
                && (*state, *same) == (current, what)
            {
                *count = count.saturating_add(times);
                return;
            }
        }
        let time_ms = u32::from_le_bytes([low, middle, high, (self.told_ms >> 24) as u8]);
        self.waiting.push(Waiting::Record { time_ms, current, what, times });
    }

    /// How many of those that wait can no longer be repeated: all up to the last transition or gap.
    fn final_count(&self) -> usize {
        let ends_repeats = |it: &Waiting| {
            matches!(it, Waiting::Note(_) | Waiting::Record { what: What::Transition(..), .. })
        };
        self.waiting.iter().rposition(ends_repeats).map_or(0, |last| last + 1)
    }

    fn release(&mut self, lines: &mut Vec<TraceLine>) {
        self.release_first(self.waiting.len(), lines);
    }

    fn release_first(&mut self, count: usize, lines: &mut Vec<TraceLine>) {
        let (source, table) = (self.id, &self.table);
        lines.extend(self.waiting.drain(..count).map(|waiting| match waiting {
            Waiting::Note(line) => line,
            Waiting::Record { time_ms, current, mut what, times } => {
                if let What::Transition(change, Some(rule), _) = &mut what {
                    change.cause = table.rules.get(rule).map_or(change.cause, |rule| rule.1);
                }
                let sentence = fmt::from_fn(|f| describe(f, table, current, what));
                let text = fmt::from_fn(|f| write_line(f, time_ms, times, &sentence)).to_string();
                TraceLine::Record { source, text }
            }
        }));
    }
}

/// What a source has said of its table.
#[derive(Default)]
struct Described {
    texts: BTreeMap<Phrase, Vec<u8>>,
    is_the_end: BTreeMap<u8, bool>,
    /// The target and the cause of each.
    rules: BTreeMap<u16, (u8, Cause)>,
}

impl Words for Described {
    fn write(&self, f: &mut fmt::Formatter<'_>, phrase: Phrase) -> fmt::Result {
        let key = if let Phrase::Why(rule, _) = phrase { Phrase::Why(rule, None) } else { phrase };
        let text = self.texts.get(&key).map(|bytes| String::from_utf8_lossy(bytes));
        match (phrase, text.as_deref()) {
            // A rule may be for several events, so its text has a gap for the one that came.
            (Phrase::Why(_, Some(kind)), Some(text))
                if let Some(rest) = text.strip_prefix("event ") =>
            {
                write!(f, "event {}{rest}", self.phrase(Phrase::Event(kind)))
            }
            (_, Some(text)) => f.write_str(text),
            (Phrase::State(number) | Phrase::Event(number), None) => write!(f, "#{number}"),
            (Phrase::Why(rule, _) | Phrase::Destination(rule), None) => write!(f, "rule #{rule}"),
            (Phrase::Refusal(rule, _), None) => write!(f, "rule #{rule} said no"),
            (Phrase::Table, None) => Ok(()),
        }
    }

    fn target(&self, rule: u16) -> u8 {
        self.rules.get(&rule).map_or(NONE, |rule| rule.0)
    }

    fn is_the_end(&self, row: u8) -> bool {
        self.is_the_end.get(&row) == Some(&true)
    }
}
