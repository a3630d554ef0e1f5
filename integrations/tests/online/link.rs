//! One direction of a bad connection. It counts time in ticks.

use std::collections::BTreeMap;

/// 150 ms, give or take 30.
pub const DELAY: std::ops::RangeInclusive<u32> = 8..=12;
const LOSS: f32 = 0.1;

pub struct Link<T> {
    rng: fastrand::Rng,
    now: u32,
    sent: usize,
    /// By when each arrives.
    under_way: BTreeMap<(u32, usize), T>,
    last_reliable: u32,
}

impl<T> Link<T> {
    pub fn new(seed: u64) -> Self {
        let rng = fastrand::Rng::with_seed(seed);
        Self { rng, now: 0, sent: 0, under_way: BTreeMap::new(), last_reliable: 0 }
    }

    /// A reliable message that is lost is sent again, and holds up those behind it.
    pub fn send(&mut self, message: T, is_reliable: bool) {
        let mut arrives = self.now + self.rng.u32(DELAY);
        while self.rng.f32() < LOSS {
            if !is_reliable {
                return;
            }
            arrives += 2 * DELAY.end();
        }
        if is_reliable {
            arrives = arrives.max(self.last_reliable);
            self.last_reliable = arrives;
        }
        self.sent += 1;
        self.under_way.insert((arrives, self.sent), message);
    }

    /// Lets a tick pass, and gives what has arrived.
    pub fn tick(&mut self) -> impl Iterator<Item = T> + use<T> {
        self.now += 1;
        let later = self.under_way.split_off(&(self.now + 1, 0));
        std::mem::replace(&mut self.under_way, later).into_values()
    }
}
