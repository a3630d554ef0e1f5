/// A machine's own pause and speed. Hosts apply it to the time that they pass on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pace {
    /// A paused machine gets no updates.
    pub paused: bool,
    /// What is left of a pause that ends by itself, or 0.
    pub pause_left_ms: u32,
    /// In thousandths of normal speed.
    pub speed: u32,
    /// Thousandths of a millisecond that have not been passed on yet.
    pub remainder: u16,
}

impl Pace {
    /// Normal speed.
    pub const UNIT: u32 = 1000;

    /// Running at normal speed.
    pub const NORMAL: Self =
        Self { paused: false, pause_left_ms: 0, speed: Self::UNIT, remainder: 0 };

    /// Pauses for `ms`, unless a longer pause is under way.
    pub fn pause_for(&mut self, ms: u32) {
        if ms > self.pause_left_ms && (self.pause_left_ms > 0 || !self.paused) {
            (self.paused, self.pause_left_ms) = (true, ms);
        }
    }

    /// Counts an update that a pause has cost. True if that ends the pause.
    pub fn sit_out(&mut self, dt_ms: u32) -> bool {
        let ends = self.pause_left_ms > 0 && dt_ms >= self.pause_left_ms;
        self.pause_left_ms = self.pause_left_ms.saturating_sub(dt_ms);
        self.paused &= !ends;
        ends
    }

    /// The milliseconds that the machine lives through while `dt_ms` pass. No fraction is lost.
    #[inline]
    pub fn scale(&mut self, dt_ms: u32) -> u32 {
        if self.speed == Self::UNIT {
            return dt_ms;
        }
        let total = u64::from(dt_ms) * u64::from(self.speed) + u64::from(self.remainder);
        self.remainder = (total % u64::from(Self::UNIT)) as u16;
        u32::try_from(total / u64::from(Self::UNIT)).unwrap_or(u32::MAX)
    }
}
