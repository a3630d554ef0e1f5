//! The frames and the log of a source as they came, so that they can be saved as a recording.

use std::collections::VecDeque;

use detent_trace::studio::{Note, STUDIO, Writer};

use crate::limits::TAPE_BYTES;

/// What is dropped at a time.
const REEL_BYTES: usize = TAPE_BYTES / 64;

#[derive(Default)]
pub struct Tape {
    /// The essential frames of the reels that have been dropped.
    preamble: Vec<u8>,
    reels: VecDeque<Reel>,
    /// Those of the reels.
    bytes: usize,
    pub has_dropped: bool,
}

#[derive(Default)]
struct Reel {
    all: Vec<u8>,
    essential: Vec<u8>,
}

impl Tape {
    /// Adds a frame. An essential one is needed to understand those after it.
    pub fn add(&mut self, frame: &[u8], is_essential: bool) {
        if self.reels.back().is_none_or(|reel| reel.all.len() >= REEL_BYTES) {
            self.reels.back_mut().into_iter().for_each(|full| full.all.shrink_to_fit());
            self.reels.push_back(Reel::default());
        }
        let Some(Reel { all, essential }) = self.reels.back_mut() else { return };
        for bytes in [Some(all), is_essential.then_some(essential)].into_iter().flatten() {
            bytes.push(0);
            bytes.extend(frame);
            bytes.push(0);
            self.bytes += frame.len() + 2;
        }
        while self.preamble.len() + self.bytes > TAPE_BYTES
            && let Some(oldest) = self.reels.pop_front()
        {
            self.has_dropped = true;
            self.bytes -= oldest.all.len() + oldest.essential.len();
            if self.preamble.len() < TAPE_BYTES / 2 {
                self.preamble.extend(oldest.essential);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.reels.is_empty()
    }

    pub fn add_time(&mut self, time_ms: u64, is_essential: bool) {
        self.add_note(&time_note(time_ms), is_essential);
    }

    pub fn add_end(&mut self, time_ms: u64) {
        if !self.is_empty() {
            self.add_note(&Note::Ended { time_ms: time_ms as u32, is_gone: false }, false);
        }
    }

    fn add_note(&mut self, note: &Note, is_essential: bool) {
        let frame = frame_of(note);
        self.add(&frame[1..frame.len() - 1], is_essential);
    }

    /// `end_ms` is the time that it lasts until, if that is later than its frames tell.
    pub fn recording(&self, end_ms: Option<u64>) -> Vec<u8> {
        let end = end_ms.map(|time_ms| frame_of(&time_note(time_ms))).unwrap_or_default();
        let reels = self.reels.iter().map(|reel| &reel.all[..]);
        [&self.preamble[..]].into_iter().chain(reels).chain([&end[..]]).collect::<Vec<_>>().concat()
    }
}

fn time_note(time_ms: u64) -> Note {
    Note::Frame { time_ms: time_ms as u32, number: 0, is_paused: false }
}

fn frame_of(note: &Note) -> Vec<u8> {
    let mut writer = Writer::default();
    writer.note(STUDIO, note);
    writer.take()
}
