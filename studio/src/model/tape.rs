//! The frames of a source as they came, so that they can be saved as a recording.

use std::collections::VecDeque;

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
            self.bytes -= oldest.all.len() + oldest.essential.len();
            if self.preamble.len() < TAPE_BYTES / 2 {
                self.preamble.extend(oldest.essential);
            }
        }
    }

    pub fn recording(&self) -> Vec<u8> {
        let reels = self.reels.iter().map(|reel| &reel.all[..]);
        [&self.preamble[..]].into_iter().chain(reels).collect::<Vec<_>>().concat()
    }
}
