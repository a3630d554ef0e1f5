//! Writing what a machine does as frames, while it does it.

use core::fmt::{self, Write};

use super::{
    recorder::{Entry, What},
    wire::{self, CAUSES, FRAME, Header, Message, PIECE, REFUSALS, code},
    words::{Phrase, Words},
};
use crate::{
    Cause,
    definition::NONE,
    engine::{Trace, Tracer, View},
    table::{Chart, Effect, StateKind, Test},
};

/// Where the frames of a [`LiveTrace`] go.
///
/// A closure `FnMut(&[u8])` is a sink that always has room, such as a blocking write to a UART.
/// With the `embassy` feature, so is a reference to a `Pipe`, which never blocks.
pub trait TraceSink {
    /// How many bytes it can take now. A frame that does not fit is dropped, and counted.
    fn room(&self) -> usize;
    /// Takes one frame, which fits.
    fn write(&mut self, frame: &[u8]);
}

impl<F: FnMut(&[u8])> TraceSink for F {
    fn room(&self) -> usize {
        usize::MAX
    }

    fn write(&mut self, frame: &[u8]) {
        self(frame);
    }
}

/// The room that the description of the table leaves for records.
const KEPT_FREE: usize = 64;
/// How many polled guards have their refusals counted, and not sent one by one.
const COUNTED: usize = 8;
/// How often those counts are sent.
const COUNT_MS: u32 = 1000;

/// Sends each record of a machine to a [`TraceSink`], for `detent trace` to print. See
/// [`Machine::with_trace`](crate::Machine::with_trace).
#[derive(Clone, Copy)]
pub struct LiveTrace<W> {
    sink: W,
    chart: &'static Chart,
    /// That of the next frame.
    header: Header,
    now_ms: u32,
    /// The whole time that the reader was last told.
    told_ms: u32,
    /// Frames that there was no room for, of which the reader is yet to be told.
    dropped: u32,
    /// The part of the description that is next, and the place in its text.
    undescribed: Option<(usize, u16)>,
    refusals: [Option<Refusal>; COUNTED],
    counted_since_ms: u32,
}

/// A polled rule that has said no since the last transition.
#[derive(Clone, Copy)]
struct Refusal {
    current: u8,
    rule: u16,
    clause: u16,
    /// How often it has done so again, and the reader has not been told.
    times: u16,
}

impl<W> LiveTrace<W> {
    pub(crate) const fn new(chart: &'static Chart, source: u32, sink: W) -> Self {
        Self {
            sink,
            chart,
            header: Header { source, sequence: 0 },
            now_ms: 0,
            told_ms: 0,
            dropped: 0,
            undescribed: Some((0, 0)),
            refusals: [None; COUNTED],
            counted_since_ms: 0,
        }
    }
}

impl<W: TraceSink> LiveTrace<W> {
    /// Sends the description of the table again, for a reader that has joined late.
    pub fn describe(&mut self) {
        self.undescribed = Some((0, 0));
        self.catch_up();
    }

    /// Sends what waits, as far as the sink has room: the rest of the description, word of dropped
    /// frames, and the counts of repeated refusals. Updates do this by themselves.
    pub fn flush(&mut self) {
        self.catch_up();
        self.send_counts();
    }

    /// Sends a frame if the sink then still has `spare` bytes of room.
    fn try_send(&mut self, message: &Message<'_>, spare: usize) -> bool {
        let mut frame = [0; FRAME];
        let frame = wire::encode(self.header, message, &mut frame);
        let Some(frame) = frame.filter(|frame| frame.len() + spare <= self.sink.room()) else {
            return false;
        };
        self.sink.write(frame);
        self.header.sequence = self.header.sequence.wrapping_add(1);
        true
    }

    /// Tells the reader of dropped frames, and of the bits of the time that records leave out.
    /// False if that is still to do.
    fn send_clock(&mut self) -> bool {
        let Self { now_ms: time_ms, dropped, .. } = *self;
        let is_known = dropped == 0 && time_ms >> 24 == self.told_ms >> 24;
        let is_told = is_known || self.try_send(&Message::Clock { time_ms, dropped }, 0);
        if is_told {
            (self.told_ms, self.dropped) = (time_ms, 0);
        }
        is_told
    }

    fn catch_up(&mut self) {
        if self.dropped == 0 || self.send_clock() {
            self.send_description();
        }
    }

    fn send_description(&mut self) {
        let Some((next, mut at)) = self.undescribed else { return };
        let view = View::stopped(self.chart);
        for (index, part) in description(self.chart, self.now_ms).enumerate().skip(next) {
            loop {
                self.undescribed = Some((index, at));
                let mut piece = Piece { skip: at.into(), bytes: [0; PIECE], len: 0 };
                let (message, has_more) = match part {
                    Message::Text { phrase, .. } => {
                        let has_more = write!(piece, "{}", view.phrase(phrase)).is_err();
                        (Message::Text { phrase, at, piece: piece.as_bytes() }, has_more)
                    }
                    _ => (part, false),
                };
                if !self.try_send(&message, KEPT_FREE) {
                    return;
                }
                at = at.checked_add(PIECE as u16).filter(|_| has_more).unwrap_or(0);
                if at == 0 {
                    break;
                }
            }
        }
        self.undescribed = None;
    }

    fn send_record(&mut self, current: u8, what: &What, times: u16) {
        let ([time @ .., _], kind) =
            (self.now_ms.to_le_bytes(), |it: Option<u8>| it.unwrap_or(NONE));
        let at = (time, current);
        let message = match *what {
            What::Transition(change, None, _) => {
                Message::Moved { at, to: change.to, cause: code(&CAUSES, change.cause) }
            }
            What::Transition(change, Some(rule), event) => {
                Message::Fired { at, to: change.to, rule, event: kind(event) }
            }
            What::Stayed(rule, event) => Message::Stayed { at, rule, event: kind(event) },
            What::SaidNo(rule, event, clause) => {
                Message::SaidNo { at, rule, event: kind(event), clause, times }
            }
            What::Conflict(rule, event, winner) => {
                Message::Conflict { at, rule, event: kind(event), winner }
            }
            What::Held(event) => Message::Held { at, event },
            What::Expired(event) => Message::Expired { at, event },
            What::Refused(kind, ref about) => Message::Refused {
                at,
                kind: code(&REFUSALS, kind),
                about: about.as_str().as_bytes(),
            },
        };
        if !(self.send_clock() && self.try_send(&message, 0)) {
            self.header.sequence = self.header.sequence.wrapping_add(1);
            self.dropped = self.dropped.saturating_add(1);
        }
    }

    /// Counts a refusal that has been sent before. If it has not, it gives false, and the next is
    /// counted if there is a place for it.
    fn count(&mut self, current: u8, rule: u16, clause: u16) -> bool {
        for place in &mut self.refusals {
            match place {
                Some(it) if (it.current, it.rule, it.clause) == (current, rule, clause) => {
                    it.times = it.times.saturating_add(1);
                    return true;
                }
                Some(_) => {}
                None => {
                    *place = Some(Refusal { current, rule, clause, times: 0 });
                    break;
                }
            }
        }
        false
    }

    fn send_counts(&mut self) {
        let counts = self.refusals;
        self.refusals.iter_mut().flatten().for_each(|refusal| refusal.times = 0);
        self.counted_since_ms = self.now_ms;
        for it in counts.iter().flatten().filter(|it| it.times > 0) {
            self.send_record(it.current, &What::SaidNo(it.rule, None, it.clause), it.times);
        }
    }
}

impl<W: TraceSink> Tracer for LiveTrace<W> {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        let Some(Entry { current, what, .. }) = Entry::new(0, view, trace) else { return };
        self.catch_up();
        match what {
            What::Transition(..) => {
                self.send_counts();
                self.refusals = [None; COUNTED];
            }
            What::SaidNo(rule, None, clause) if self.count(current, rule, clause) => return,
            _ => {}
        }
        self.send_record(current, &what, 1);
    }

    fn advance(&mut self, dt_ms: u32) {
        self.now_ms = self.now_ms.wrapping_add(dt_ms);
        self.catch_up();
        if self.now_ms.wrapping_sub(self.counted_since_ms) >= COUNT_MS {
            self.send_counts();
        }
    }
}

impl<W> fmt::Debug for LiveTrace<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Header { source, sequence } = &self.header;
        let mut fields = f.debug_struct("LiveTrace");
        fields.field("source", source).field("sequence", sequence).finish_non_exhaustive()
    }
}

/// All that a reader needs to know of a table. The texts are yet to be filled in.
fn description(chart: &'static Chart, time_ms: u32) -> impl Iterator<Item = Message<'static>> {
    let text = |phrase| Message::Text { phrase, at: 0, piece: &[] };
    let states = (0..NONE).zip(chart.labels).flat_map(move |(row, _)| {
        let node = chart.node(row);
        let kind = code(&[StateKind::Ordinary, StateKind::Final, StateKind::Parallel], node.kind);
        [Message::State { row, parent: node.parent, kind }, text(Phrase::State(row))]
    });
    let events = (0..NONE).zip(chart.events).map(move |(kind, _)| text(Phrase::Event(kind)));
    let rules = (0..u16::MAX).zip(chart.rules).flat_map(move |(index, rule)| {
        let cause = match rule.effect {
            Effect::Push => Cause::Push,
            Effect::Pop => Cause::Pop,
            _ => rule.cause,
        };
        let (state, target, cause) = (rule.state, rule.target, code(&CAUSES, cause));
        let clauses = (rule.clauses.start..rule.clauses.end).zip(chart.clauses_of(rule));
        let can_refuse = clauses.filter(|(_, clause)| {
            use Test::{During, Guard, HasTag, In, Pattern};
            matches!(clause.test, Guard(_) | In(_) | HasTag(_) | Pattern(_) | During(_))
        });
        // A `random` with no weight blames that of its first branch.
        let first_branch = chart.branches(index).next().filter(|_| rule.effect == Effect::Random);
        let refusals = (can_refuse.map(|(clause, _)| clause))
            .chain(first_branch.map(|(_, branch)| branch.clauses.start))
            .map(move |clause| Phrase::Refusal(index, clause));
        // Only regions have conflicts, and only those name a destination alone.
        let destination = chart.uses.regions.then_some(Phrase::Destination(index));
        let phrases = [Phrase::Why(index, None)].into_iter().chain(destination).chain(refusals);
        [Message::Rule { index, state, target, cause }].into_iter().chain(phrases.map(text))
    });
    let hello = [Message::Hello { version: wire::VERSION, time_ms }, text(Phrase::Table)];
    hello.into_iter().chain(states).chain(events).chain(rules).chain([Message::Described])
}

/// One piece of a text. Writing fails if there is more after it.
struct Piece {
    skip: usize,
    bytes: [u8; PIECE],
    len: usize,
}

impl Piece {
    fn as_bytes(&self) -> &[u8] {
        self.bytes.get(..self.len).unwrap_or(&[])
    }
}

impl Write for Piece {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes().skip(self.skip) {
            *self.bytes.get_mut(self.len).ok_or(fmt::Error)? = byte;
            self.len += 1;
        }
        self.skip = self.skip.saturating_sub(text.len());
        Ok(())
    }
}
