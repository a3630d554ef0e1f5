/// Turns readings of a wrapping hardware counter into the milliseconds for
/// [`Machine::update`](crate::Machine::update), without drift.
///
/// `HZ` is the counter's rate and `BITS` its width. Read it at least once for each time that it
/// wraps. Of a counter wider than 32 bits, pass the low 32.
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
}
