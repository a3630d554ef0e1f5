//! A long session at the button, the same on every platform, and the trace of what a lamp made of it.

use core::{fmt, iter};

use detent_core::Recording;

use crate::Readout;

const PRESSES: usize = 400;

/// A linear congruential generator.
struct Dice(u32);

impl Dice {
    fn between(&mut self, low: u32, high: u32) -> u32 {
        self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        low + (self.0 >> 8) % (high - low + 1)
    }
}

/// Whether the button is down, and for how many milliseconds: presses and pauses of every length
/// that matters, each of which starts with a bounce.
pub fn levels() -> impl Iterator<Item = (bool, u32)> {
    let mut dice = Dice(1);
    [false, true].into_iter().cycle().take(2 * PRESSES).flat_map(move |down| {
        let ms = match (down, dice.between(1, 20)) {
            (true, 1..=2) => dice.between(1, 25),
            (true, 3..=16) => dice.between(40, 400),
            (true, _) => dice.between(750, 1500),
            (false, 1..=6) => dice.between(40, 280),
            (false, 7..=19) => dice.between(300, 5000),
            (false, _) => dice.between(59_000, 70_000),
        };
        [(down, dice.between(1, 4)), (!down, dice.between(1, 4)), (down, ms)]
    })
}

/// The [`levels`] cut into uneven frames: the milliseconds of each, and whether the button is down
/// at its end. The first takes no time, as in Bevy.
pub fn frames() -> impl Iterator<Item = (u32, bool)> {
    let frames = levels().flat_map(|(down, mut left)| {
        let mut dice = Dice(left);
        iter::from_fn(move || {
            let dt_ms = dice.between(1, 60).min(left);
            left -= dt_ms;
            (dt_ms > 0).then_some((dt_ms, down))
        })
    });
    iter::once((0, false)).chain(frames)
}

/// Writes a line for each frame that changes the readout, and now and then the recordings.
#[derive(Default)]
pub struct Trace {
    frames: u32,
    now_ms: u32,
    last: Readout,
}

impl Trace {
    /// Writes what is due after a frame of `dt_ms`.
    pub fn frame(
        &mut self,
        out: &mut impl fmt::Write,
        dt_ms: u32,
        readout: Readout,
        recordings: [Recording<'_>; 3],
    ) -> fmt::Result {
        self.frames += 1;
        self.now_ms += dt_ms;
        if readout != self.last {
            self.last = readout;
            writeln!(out, "{:>7} ms  {readout}", self.now_ms)?;
        }
        if self.frames.is_multiple_of(500) {
            for (name, recording) in ["contact", "gesture", "mode"].into_iter().zip(recordings) {
                write!(out, "--- recorder of {name}\n{recording}")?;
            }
            writeln!(out, "---")?;
        }
        Ok(())
    }
}
