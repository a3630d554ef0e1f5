//! Writing what a machine does as frames, while it does it, for a reader that may join at any time.

use core::fmt;

use super::{
    description,
    recorder::{Entry, What},
    refusals::{COUNT_MS, Refusals},
    wire::{self, FRAME, Fields, Kind, PIECE},
};
use crate::{
    definition::NONE,
    engine::{Position, Trace, Tracer, View},
    table::Chart,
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

/// The byte with which a reader asks for a description: ASCII's "enquiry". When it comes, call
/// [`LiveTrace::describe`].
pub const TRACE_REQUEST: u8 = 5;

/// How often a trace that cannot be asked describes its machine again.
pub const REPEAT_MS: u32 = 8000;
/// The room that a description leaves for records.
const KEPT_FREE: usize = 64;
/// A repeated description gets one frame in this time, so that a sink which blocks delays no update for
/// long. It is also the shortest wait for room.
const PIECE_MS: u32 = 8;

/// Sends each record of a machine to a [`TraceSink`], for `detent trace` to print. See
/// [`Machine::with_trace`](crate::Machine::with_trace).
#[derive(Clone, Copy)]
// What is read most comes first, since a chip has shorter instructions for small offsets.
#[repr(C)]
pub struct LiveTrace<W> {
    now_ms: u64,
    /// How many records it has made, whether or not there was room for them.
    records: u32,
    /// The bits above the low 24 of the time: as the reader was last told, and at the last record.
    told_epoch: u32,
    record_epoch: u32,
    /// The hash and the length of the description. The length is 0 until they are known.
    table: u32,
    table_len: usize,
    /// Where the next piece of the description begins, and how many bytes are yet to go. It wraps round.
    piece_at: usize,
    undescribed: usize,
    /// How many pieces may go now.
    allowance: u32,
    /// The time since the last description, since the last counts, and since something that waits last went.
    described_ms: u32,
    counted_ms: u32,
    stalled_ms: u32,
    source: u32,
    chart: &'static Chart,
    /// The reader must be told the time and the count of records before any other frame.
    owes_hello: bool,
    /// If it is to be told the active states, how many of them it has been.
    active_told: Option<u8>,
    /// No record tells how the machine came to them.
    has_jumped: bool,
    /// Where the last transition went.
    told_leaf: u8,
    repeats: bool,
    refusals: Refusals,
    sink: W,
}

impl<W> LiveTrace<W> {
    pub(crate) const fn new(chart: &'static Chart, source: u32, sink: W, repeats: bool) -> Self {
        Self {
            now_ms: 0,
            records: 0,
            told_epoch: 0,
            record_epoch: 0,
            table: 0,
            table_len: 0,
            piece_at: 0,
            undescribed: 0,
            allowance: 0,
            described_ms: 0,
            counted_ms: 0,
            stalled_ms: 0,
            source,
            chart,
            owes_hello: true,
            active_told: Some(0),
            has_jumped: false,
            told_leaf: NONE,
            repeats,
            refusals: Refusals::NONE,
            sink,
        }
    }
}

impl<W: TraceSink> LiveTrace<W> {
    /// Sends the time and the description of the table again, for a reader that has joined late. The
    /// active states follow at the end of the machine's next call.
    pub fn describe(&mut self) {
        self.begin_description();
        self.allowance = u32::MAX;
        self.stalled_ms = 0;
        self.send_description();
    }

    /// Sends what waits, as far as the sink has room: the rest of the description, word of dropped
    /// frames, and the counts of repeated refusals. Updates do this by themselves.
    pub fn flush(&mut self) {
        self.allowance = u32::MAX;
        self.send_description();
        self.send_counts();
    }

    /// When it needs an update. While the sink has no room, each wait is as long as all before it.
    pub(crate) fn due_in_ms(&self) -> Option<u32> {
        let repeat_ms = REPEAT_MS.saturating_sub(self.described_ms);
        match (self.is_waiting() && self.stalled_ms < REPEAT_MS, self.repeats) {
            (true, true) => Some(self.stalled_ms.max(PIECE_MS).min(repeat_ms)),
            (true, false) => Some(self.stalled_ms.max(PIECE_MS)),
            (false, repeats) => repeats.then_some(repeat_ms),
        }
    }

    /// The machine has been put somewhere, with no transition.
    pub(crate) fn note_jump(&mut self) {
        self.send_counts();
        self.refusals.clear();
        self.active_told = Some(0);
        self.has_jumped = true;
    }

    /// Sends what waits, at the end of a call that has left the machine at `view`.
    #[inline(never)]
    pub(crate) fn end_call(&mut self, view: &View<'_>) {
        if self.send_hello(KEPT_FREE) {
            self.send_active_states(view);
            self.send_description();
        }
        if !self.is_waiting() {
            self.stalled_ms = 0;
        }
    }

    fn is_waiting(&self) -> bool {
        self.owes_hello || self.active_told.is_some() || self.undescribed > 0
    }

    fn epoch(&self) -> u32 {
        (self.now_ms >> 24) as u32
    }

    fn begin_description(&mut self) {
        self.owes_hello = true;
        self.active_told.get_or_insert(0);
        self.undescribed = self.table_len;
        self.described_ms = 0;
    }

    /// The sequence numbers of other firmware begin elsewhere, so that a reader sees a gap.
    #[inline(never)]
    fn header(&self) -> Fields {
        Fields::new(self.source, self.table.wrapping_add(self.records) as u16)
    }

    /// Sends a frame if the sink then still has `spare` bytes of room.
    fn try_send(&mut self, fields: &Fields, spare: usize) -> bool {
        let mut frame = [0; FRAME];
        match wire::encode(fields.as_bytes(), &mut frame) {
            Some(frame) if frame.len() + spare <= self.sink.room() => self.sink.write(frame),
            _ => return false,
        }
        self.stalled_ms = 0;
        true
    }

    /// Tells the reader of the table's hash, of dropped records, and of the bits of the time that records
    /// leave out, if it must know. False if that is still to do.
    fn send_hello(&mut self, spare: usize) -> bool {
        if self.table_len == 0 {
            let mut whole = self.header();
            whole.keep_piece(0);
            description::write(self.chart, &mut whole);
            self.table = whole.hash.0;
            self.table_len = whole.written;
            self.undescribed = whole.written;
            self.allowance = u32::MAX;
        }
        if self.owes_hello {
            let mut hello = self.header();
            hello.numbers(&[
                Kind::Hello as u32,
                wire::VERSION.into(),
                self.now_ms as u32,
                (self.now_ms >> 32) as u32,
                self.record_epoch,
                self.records,
                self.table,
                self.table_len as u32,
            ]);
            self.owes_hello = !self.try_send(&hello, spare);
            self.told_epoch = self.epoch();
        }
        !self.owes_hello
    }

    fn send_description(&mut self) {
        while self.send_hello(KEPT_FREE) && self.undescribed > 0 && self.allowance > 0 {
            let mut piece = self.header();
            piece.numbers(&[Kind::Piece as u32, self.piece_at as u32]);
            piece.keep_piece(self.piece_at);
            description::write(self.chart, &mut piece);
            if !self.try_send(&piece, KEPT_FREE) {
                return;
            }
            let len = PIECE.min(self.table_len - self.piece_at);
            self.piece_at =
                if self.piece_at + len == self.table_len { 0 } else { self.piece_at + len };
            self.undescribed = self.undescribed.saturating_sub(len);
            self.allowance -= 1;
        }
    }

    /// Sends each with its clock, and then word that those were all.
    fn send_active_states(&mut self, view: &View<'_>) {
        let mut index = 0;
        for row in 0..=NONE {
            let Some(told) = self.active_told else { return };
            if row != NONE && !(usize::from(row) < view.chart.labels.len() && view.is_active(row)) {
                continue;
            }
            if index == told {
                let mut active = self.header();
                active.moment(Kind::Active, self.now_ms as u32, row);
                active.numbers(&[
                    index.into(),
                    if row == NONE { self.has_jumped.into() } else { view.clock(row) },
                ]);
                if !self.try_send(&active, KEPT_FREE) {
                    return;
                }
                self.active_told = Some(told.wrapping_add(1));
            }
            index = index.wrapping_add(1);
        }
        self.active_told = None;
        self.has_jumped = false;
    }

    /// Sends a record, or word that a visit of `row` begins if there is none. It may be dropped.
    fn send_record(&mut self, row: u8, what: Option<&What>, times: u16) {
        if self.records == 0 {
            // The first callback may never return.
            self.send_description();
        }
        let is_sent = self.send_hello(0) && {
            let mut record = self.header();
            match what {
                Some(what) => record.record(self.now_ms as u32, row, what, times),
                None => record.moment(Kind::Entered, self.now_ms as u32, row),
            }
            self.try_send(&record, 0)
        };
        if is_sent {
            self.record_epoch = self.told_epoch;
        } else {
            self.owes_hello = true;
            self.active_told = Some(0);
        }
        self.records = self.records.wrapping_add(1);
    }

    fn send_counts(&mut self) {
        self.counted_ms = 0;
        while let Some((current, what, times)) = self.refusals.take_count() {
            self.send_record(current, Some(&what), times);
        }
    }
}

impl<W: TraceSink> Tracer for LiveTrace<W> {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        if let Some(Entry { current, what, .. }) = &Entry::new(0, view, trace) {
            match *what {
                What::Transition(change, ..) => {
                    self.told_leaf = change.to;
                    self.send_counts();
                    self.refusals.clear();
                    self.active_told = self.active_told.and(Some(0));
                }
                _ if self.refusals.count(*current, what) => return,
                _ => {}
            }
            self.send_record(*current, Some(what), 1);
        }
        // A transition names one leaf, and may enter one in each of several regions.
        if let Trace::Moved(step) = trace
            && ![self.told_leaf, NONE].contains(&step.enter.to)
            && !step.is_late_entry()
        {
            self.send_record(step.enter.to, None, 1);
        }
    }

    fn advance(&mut self, dt_ms: u32) {
        self.now_ms = self.now_ms.wrapping_add(dt_ms.into());
        for time_ms in [&mut self.described_ms, &mut self.counted_ms, &mut self.stalled_ms] {
            *time_ms = time_ms.saturating_add(dt_ms);
        }
        self.owes_hello |= self.epoch() != self.told_epoch;
        // A long sleep may be told in two updates.
        self.allowance = (self.allowance / 2).max(1 + dt_ms / PIECE_MS);
        if self.repeats && self.described_ms >= REPEAT_MS {
            self.begin_description();
        }
        if self.counted_ms >= COUNT_MS {
            self.send_counts();
        }
    }
}

impl<W> fmt::Debug for LiveTrace<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("LiveTrace");
        fields.field("source", &self.source).field("records", &self.records).finish_non_exhaustive()
    }
}
