/// Turns readings of a wrapping hardware counter into the milliseconds for
/// [`Machine::update`](crate::Machine::update), without drift.
///
/// `HZ` is the counter's rate and `BITS` its width. Read it at least once for each time that it
/// wraps, as [`sleep_ticks`](Self::sleep_ticks) ensures. Of a counter wider than 32 bits, pass the low 32.
///
/// ```
/// use detent_core::TickClock;
///
/// let mut clock = TickClock::<32_768, 24>::new(0xFF_FFF0);
/// assert_eq!(clock.dt_ms(0x00_0010), 0); // 32 ticks, across the wrap
/// assert_eq!(clock.dt_ms(0x00_0011), 1); // the fraction was kept
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TickClock<const HZ: u32, const BITS: u32 = 32> {
    last: u32,
    /// Time not yet passed on, in units of which `HZ` make a millisecond.
    remainder: u32,
}

impl<const HZ: u32, const BITS: u32> TickClock<HZ, BITS> {
    /// Starts from the counter's present reading.
    pub const fn new(now: u32) -> Self {
        const {
            assert!(HZ > 0, "a counter's rate must be above 0 Hz");
            assert!(BITS >= 1 && BITS <= 32, "a counter has 1 to 32 bits: pass the low 32");
        }
        Self { last: now, remainder: 0 }
    }

    /// The whole milliseconds since the last reading. The fraction counts towards the next.
    pub const fn dt_ms(&mut self, now: u32) -> u32 {
        let ticks = now.wrapping_sub(self.last) & (u32::MAX >> (32 - BITS));
        self.last = now;
        let total = ticks as u64 * 1000 + self.remainder as u64;
        self.remainder = (total % HZ as u64) as u32;
        let ms = total / HZ as u64;
        if ms > u32::MAX as u64 { u32::MAX } else { ms as u32 }
    }

    /// Forgets the fraction of a millisecond, so that the next one begins at the last reading.
    ///
    /// Call it when an input has moved the machine. The new state's `after N ms` then takes at least
    /// N ms, where otherwise it may take up to 1 ms less. Clocks that were already running lose that
    /// fraction, so leave it out for inputs that come many times in a second.
    pub const fn drop_fraction(&mut self) {
        self.remainder = 0;
    }

    /// The ticks to sleep from the last reading, for an answer of
    /// [`due_in_ms`](crate::Machine::due_in_ms).
    ///
    /// It is at most half of the counter's range, even for `None`, so that no wrap is missed. Waking
    /// early does no harm: update, and ask again.
    pub const fn sleep_ticks(&self, due_in_ms: Option<u32>) -> u32 {
        let longest = 1 << (BITS - 1);
        let Some(ms) = due_in_ms else { return longest };
        let ticks = (ms as u64 * HZ as u64).saturating_sub(self.remainder as u64).div_ceil(1000);
        if ticks > longest as u64 { longest } else { ticks as u32 }
    }
}
