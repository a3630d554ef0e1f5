//! Writing what a machine does as frames, while it does it.

use core::fmt;

use super::{
    messages::{self, description},
    recorder::{Entry, What},
    wire::{self, FRAME, Header, Message, PIECE},
};
use crate::{
    definition::NONE,
    engine::{Trace, Tracer, View},
    table::{Chart, StateKind},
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
pub const COUNT_MS: u32 = 1000;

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
    /// Where the last transition went.
    told_leaf: u8,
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
            told_leaf: NONE,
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
        for (index, part) in description(view, self.now_ms).enumerate().skip(next) {
            loop {
                self.undescribed = Some((index, at));
                let mut piece = [0; PIECE];
                let (message, has_more) = messages::fill(&view, part, at, &mut piece);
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

    fn record(&mut self, current: u8, what: What) {
        self.catch_up();
        match what {
            What::Transition(change, ..) => {
                self.told_leaf = change.to;
                self.send_counts();
                self.refusals = [None; COUNTED];
            }
            What::SaidNo(rule, None, clause) if self.count(current, rule, clause) => return,
            _ => {}
        }
        self.send_record(current, &what, 1);
    }

    fn send_record(&mut self, current: u8, what: &What, times: u16) {
        self.send(&messages::record(self.now_ms, current, what, times));
    }

    /// Sends a frame, or counts it as dropped.
    fn send(&mut self, message: &Message<'_>) {
        if !(self.send_clock() && self.try_send(message, 0)) {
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
        if let Some(Entry { current, what, .. }) = Entry::new(0, view, trace) {
            self.record(current, what);
        }
        // A transition names one leaf, and may enter one in each of several regions.
        let chart = view.chart;
        if let Trace::Moved(step) = trace
            && step.enter.to != self.told_leaf
            && step
                .enters(chart)
                .any(|row| chart.node(chart.parent(row)).kind == StateKind::Parallel)
        {
            self.send(&Message::Entered { at: messages::moment(self.now_ms, step.enter.to) });
        }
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
