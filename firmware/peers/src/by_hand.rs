//! What a table gives, and the other two write by hand: a timer, random numbers and a queue.

use link::{FIRST_BACK_OFF_MS, HELD, LONGEST_BACK_OFF_MS, Light, Packet};

const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// `SplitMix64`, as Detent has it, so that all three wait equally long.
fn mix(mut z: u64) -> u64 {
    z = (z ^ (z >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ (z >> 31)
}

pub(crate) struct Session<'d> {
    pub(crate) light: &'d mut dyn Light,
    pub(crate) left_ms: Option<u32>,
    pub(crate) unsent: Option<Packet>,
    held: [Option<Packet>; HELD],
    ceiling_ms: u32,
    random: u64,
}

impl<'d> Session<'d> {
    pub(crate) fn new(seed: u64, light: &'d mut dyn Light) -> Self {
        let random = mix(seed.wrapping_add(GAMMA));
        Self {
            light,
            left_ms: None,
            unsent: None,
            held: [None; HELD],
            ceiling_ms: FIRST_BACK_OFF_MS,
            random,
        }
    }

    /// Whether the timer has run out.
    pub(crate) fn pass(&mut self, dt_ms: u32) -> bool {
        self.left_ms = self.left_ms.map(|ms| ms.saturating_sub(dt_ms));
        self.left_ms == Some(0)
    }

    pub(crate) fn back_off(&mut self) {
        self.random = self.random.wrapping_add(GAMMA);
        let least_ms = self.ceiling_ms / 2;
        let jitter_ms = ((mix(self.random) >> 32) * u64::from(self.ceiling_ms - least_ms)) >> 32;
        self.left_ms = Some(least_ms + jitter_ms as u32);
        self.ceiling_ms = (2 * self.ceiling_ms).min(LONGEST_BACK_OFF_MS);
    }

    /// False if the queue is full.
    pub(crate) fn hold(&mut self, packet: Packet) -> bool {
        self.held
            .iter_mut()
            .find(|place| place.is_none())
            .map(|place| *place = Some(packet))
            .is_some()
    }

    /// The link works, and nothing is being sent. Takes the next held packet, and says whether there was one.
    pub(crate) fn take_next(&mut self) -> bool {
        self.ceiling_ms = FIRST_BACK_OFF_MS;
        self.unsent = self
            .held
            .iter_mut()
            .rev()
            .fold(None, |behind, place| core::mem::replace(place, behind));
        self.unsent.is_some()
    }
}
