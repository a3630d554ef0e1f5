//! One run of a chip in version 2, from a reset on: its count of records, its time and its description.

use std::{collections::BTreeMap, mem, sync::Arc};

use detent_core::{
    Cause,
    host::{
        Fnv,
        trace::{
            NONE, What,
            messages::{Greeting, Message, Moment},
            wire::PIECE,
        },
    },
};

use crate::{
    described::Described,
    source::{News, Received, whole_time},
};

/// The records that may wait for a description.
pub(crate) const WAITING: usize = 4096;
/// The longest description that is read.
const DESCRIPTION_BYTES: u32 = 1 << 20;

pub(crate) struct Run {
    /// The hash of its description, and the length.
    table: (u32, u32),
    /// How many records it has made, as far as they have been accounted for.
    pub(crate) records: u32,
    /// The last time that it has told.
    pub(crate) time_ms: u64,
    /// By where they begin, until the description is whole.
    pieces: BTreeMap<u32, Vec<u8>>,
    words: Option<Arc<Described>>,
    /// Whether those have been given since the last word that there are none.
    has_given_words: bool,
    /// What waits for that.
    waiting: Vec<Received>,
    /// The active states that it has told of so far, each with its clock and the time of that.
    active: Vec<(u8, u32, u64)>,
    /// Whether the active states follow from what has been given.
    knows_states: bool,
}

impl Run {
    pub(crate) fn new(greeting: &Greeting) -> Self {
        Self {
            table: (greeting.table, greeting.table_len),
            records: 0,
            time_ms: 0,
            pieces: BTreeMap::new(),
            words: None,
            has_given_words: false,
            waiting: Vec::new(),
            active: Vec::new(),
            knows_states: false,
        }
    }

    /// Whether a greeting at this time can be of the same run.
    pub(crate) fn goes_on_with(&self, greeting: &Greeting, time_ms: u64) -> bool {
        self.table == (greeting.table, greeting.table_len)
            && greeting.records.wrapping_sub(self.records).cast_signed() >= 0
            && time_ms >= self.time_ms
    }

    /// Whether it has given the table and the active states.
    pub(crate) fn is_known(&self) -> bool {
        self.is_described() && self.knows_states
    }

    pub(crate) fn is_described(&self) -> bool {
        self.words.is_some()
    }

    /// Takes a frame that follows straight on from the last. False if it does not.
    pub(crate) fn take(
        &mut self,
        sequence: u16,
        message: Option<(Message<'_>, &[u8])>,
        out: &mut Vec<Received>,
    ) -> bool {
        if sequence != self.table.0.wrapping_add(self.records) as u16 {
            return false;
        }
        match message {
            Some((Message::Piece { .. }, _)) => {}
            Some((Message::Active { at, index, clock_ms }, _)) => {
                self.take_active(at, index, clock_ms, out);
            }
            _ => {
                let news = message.and_then(|(it, _)| News::of_record(it, self.time_ms));
                if news.as_ref().and_then(News::time_ms).is_some_and(|it| it < self.time_ms) {
                    return false;
                }
                self.take_record(self.records, news.unwrap_or(News::Unknown), out);
            }
        }
        true
    }

    /// Takes the record with this number, and says how many before it are missing.
    pub(crate) fn take_record(&mut self, number: u32, news: News, out: &mut Vec<Received>) {
        let is_start = matches!(news, News::Record { what: What::Transition(change, ..), current: NONE, .. } if change.cause != Cause::Reload);
        self.skip_to(number, news, out);
        self.records = number.wrapping_add(1);
        self.knows_states |= is_start;
    }

    /// Gives `news`, with word of the records that are missing before the one with this number.
    pub(crate) fn skip_to(&mut self, number: u32, news: News, out: &mut Vec<Received>) {
        let lost = number.wrapping_sub(mem::replace(&mut self.records, number));
        if lost > 0 {
            self.knows_states = false;
            self.active.clear();
        }
        self.time_ms = news.time_ms().unwrap_or(self.time_ms);
        self.give(Received { lost, ..news.into() }, out);
    }

    /// Gives what waits for the description, without that.
    pub(crate) fn release(&mut self, out: &mut Vec<Received>) {
        if !self.waiting.is_empty() {
            out.push(News::Undescribed.into());
            out.append(&mut self.waiting);
        }
    }

    fn give(&mut self, received: Received, out: &mut Vec<Received>) {
        self.waiting.push(received);
        self.give_waiting(out);
        if self.waiting.len() == WAITING {
            self.release(out);
        }
    }

    /// Records have been given with no table, and other than by this.
    pub(crate) fn note_undescribed(&mut self) {
        self.has_given_words = false;
    }

    fn give_waiting(&mut self, out: &mut Vec<Received>) {
        if let Some(words) = &self.words {
            if !mem::replace(&mut self.has_given_words, true) {
                out.push(News::Table(Arc::clone(words)).into());
            }
            out.append(&mut self.waiting);
        }
    }

    pub(crate) fn take_piece(&mut self, at: u32, bytes: &[u8], out: &mut Vec<Received>) {
        let (hash, len) = self.table;
        if self.is_described()
            || at >= len
            || len > DESCRIPTION_BYTES
            || !at.is_multiple_of(PIECE as u32)
        {
            return;
        }
        self.pieces.insert(at, bytes.iter().copied().take(PIECE).collect());
        if self.pieces.len() < (len as usize).div_ceil(PIECE) {
            return;
        }
        let whole: Vec<u8> = mem::take(&mut self.pieces).into_values().flatten().collect();
        if Fnv::EMPTY.add(&whole).0 == hash {
            let words = Described::of_chip(&whole);
            out.extend(words.is_none().then(|| News::Unknown.into()));
            self.words = Some(Arc::new(words.unwrap_or_default()));
            self.give_waiting(out);
        }
    }

    fn take_active(&mut self, at: Moment, index: u32, clock_ms: u32, out: &mut Vec<Received>) {
        let time_ms = whole_time(at, self.time_ms);
        if index == 0 {
            self.active.clear();
        }
        if index as usize != self.active.len() || index > NONE.into() {
            return;
        } else if at.1 != NONE {
            return self.active.push((at.1, clock_ms, time_ms));
        }
        let run_on = |(row, clock_ms, then_ms): (u8, u32, u64)| {
            let since_ms = time_ms.saturating_sub(then_ms).try_into().unwrap_or(u32::MAX);
            (row, clock_ms.saturating_add(since_ms))
        };
        let states = self.active.drain(..).map(run_on).collect();
        let is_news = !mem::replace(&mut self.knows_states, true) || clock_ms == 1;
        self.skip_to(self.records, News::Active { time_ms, states, is_news }, out);
    }
}
