//! What only a board needs: its log, and a timeline that goes on through resets and unplugging.
//!
//! A board counts from 0 after each reset, and its log has no times. So Studio notes in its
//! recording when such things arrived, and reads a recording by those notes as it did the port.

use std::mem;

use detent_trace::{
    Need,
    studio::{Note, Piece, Received},
};

use super::{Crowd, Happening, Kind, Session, intake::Feed};
use crate::limits::LOG_LINES;

/// So many printable bytes at the end of noise are taken to be text.
const SHORTEST_TEXT: usize = 8;
/// The most of a line that is looked through for them.
const LONGEST_TEXT: usize = 4096;

pub struct LogLine {
    pub time_ms: u64,
    /// It counts the lines.
    pub serial: u64,
    pub text: String,
}

/// Where a port's bytes stand between two zeros.
#[derive(Default)]
pub(super) struct PortText {
    /// What has come since the last zero, or the last line of text.
    pending: Vec<u8>,
    /// Whether the last zero may have begun a frame.
    is_in_frame: bool,
}

impl PortText {
    fn trailing_text(&self) -> Option<String> {
        let is_text = |byte: &&u8| byte.is_ascii_graphic() || b" \t\r\n\x1b".contains(byte);
        let len = self.pending.iter().rev().take_while(is_text).count();
        let text = String::from_utf8_lossy(&self.pending[self.pending.len() - len..]);
        (len >= SHORTEST_TEXT).then(|| text.into())
    }
}

impl Session {
    /// Reads a port's next bytes, and gives each line of text as soon as it has ended.
    pub fn read_port(&mut self, bytes: &[u8]) -> bool {
        for part in bytes.split_inclusive(|&byte| byte == 0 || byte == b'\n') {
            let frames = self.intake.frames;
            if !self.read(part) {
                return false;
            }
            let PortText { pending, is_in_frame } = &mut self.port;
            if part.ends_with(&[0]) {
                *is_in_frame = self.intake.frames == frames;
                pending.clear();
                continue;
            }
            pending.extend(part);
            pending.drain(..pending.len().saturating_sub(LONGEST_TEXT));
            if part.ends_with(b"\n") && !*is_in_frame {
                self.flush();
            }
        }
        true
    }

    /// What there is to gain from asking the board for a description.
    pub fn need(&self) -> Need {
        Need::of(self.intake.feeds.values().map(|feed| &feed.board))
    }

    /// The port has been quiet, so text that has no end, as a panic may, will get none.
    pub fn settle_port(&mut self) {
        if !self.port.is_in_frame || self.port.trailing_text().is_some() {
            self.flush();
        }
        self.settle();
    }

    /// Takes what has come since the last zero. Text that has cut a frame short is still text.
    pub(super) fn flush(&mut self) {
        let text = mem::take(&mut self.port).trailing_text().unwrap_or_default();
        mem::take(&mut self.intake.splitter).finish(&mut |piece| match piece {
            Piece::Noise(1..) if self.kind != Kind::Board => self.damage.is_cut_short = true,
            Piece::Noise(len) => {
                self.take(Piece::Noise(len.saturating_sub(text.len())));
                text.lines().for_each(|line| self.add_log(line));
            }
            piece => self.take(piece),
        });
    }

    pub(super) fn add_log(&mut self, line: &str) {
        let text = anstream::adapter::strip_str(line).to_string();
        if text.trim().is_empty() {
            return;
        }
        let last = self.log.back().map_or((0, 0), |last| (last.time_ms, last.serial));
        let time_ms = self.arrival_ms(false).max(last.0);
        self.record(format!("{line}\n").as_bytes(), false);
        if self.log.len() == LOG_LINES {
            self.log.pop_front();
            self.damage.has_dropped_log = true;
        }
        self.log.push_back(LogLine { time_ms, serial: last.1 + 1, text });
    }

    /// The time at which what is being read arrived. A board's recording is told of it.
    pub(super) fn arrival_ms(&mut self, is_essential: bool) -> u64 {
        let time_ms = self.now_ms();
        if is_essential {
            self.noted_ms = time_ms;
        }
        if self.kind == Kind::Board {
            self.tape.add_time(time_ms, is_essential);
        }
        time_ms
    }

    /// Reads what Studio has noted in a recording.
    pub(super) fn take_own_note(&mut self, note: &Note) {
        if let Note::Frame { time_ms, .. } | Note::Ended { time_ms, .. } = *note {
            self.noted_ms = time_ms.into();
        }
        if let Note::Ended { .. } = note {
            self.disconnect();
        }
    }

    /// The port has closed, so nothing is known of the time since its last frames.
    pub(super) fn disconnect(&mut self) {
        self.stop_waiting();
        self.noted_ms = self.now_ms();
        if self.kind == Kind::Board {
            self.tape.add_end(self.noted_ms);
        }
        let mut feeds = mem::take(&mut self.intake.feeds);
        feeds.values_mut().for_each(|feed| feed.board.disconnect());
        feeds.iter().for_each(|(&id, feed)| self.lose_track(id, feed, Happening::Disconnected));
        self.intake.feeds = feeds;
    }

    /// Says that nothing is known of a machine since its source last told the time.
    pub(super) fn lose_track(&mut self, id: u32, feed: &Feed, happening: Happening) {
        self.history(feed, |it| it.forget(feed.heard_ms, happening));
        self.count_alone(id, feed, Crowd::place_alone);
    }

    /// A board has been reset, whether or not that was seen. The time at which that came is noted.
    pub(super) fn restart(&mut self, feed: &mut Feed, received: &Received) {
        let since_reset = received.news.time_ms().unwrap_or(0);
        let reset_ms = self.noted_ms.saturating_sub(since_reset).max(feed.heard_ms);
        self.history(feed, |it| it.restart(feed.heard_ms, reset_ms, received.has_missed_boot));
        self.damage.has_missed_reset |= received.has_missed_boot;
        feed.offset_ms = reset_ms;
        feed.heard_ms = reset_ms;
        feed.has_been_heard = false;
        feed.has_whole_description = feed.board.source.is_describing;
        feed.waiting.clear();
    }
}
