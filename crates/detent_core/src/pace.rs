//! How real time becomes a machine's milliseconds.

use core::time::Duration;

/// A length of time, in 64,000ths of a millisecond. Whole microseconds are exact in that, and so is
/// Bevy's fixed step, and what is left of a millisecond fits in 16 bits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lapse(pub u64);

impl Lapse {
    /// The units in a millisecond.
    pub const PER_MS: u32 = 64_000;
    /// The units in a microsecond.
    pub(crate) const PER_US: u16 = 64;

    /// That of whole milliseconds.
    pub(crate) const fn from_ms(ms: u32) -> Self {
        Self(ms as u64 * Self::PER_MS as u64)
    }

    /// Its whole milliseconds, which saturate, and the units that are left over.
    #[inline]
    pub fn split(self) -> (u32, u16) {
        let per_ms = u64::from(Self::PER_MS);
        (u32::try_from(self.0 / per_ms).unwrap_or(u32::MAX), (self.0 % per_ms) as u16)
    }
}

impl From<Duration> for Lapse {
    fn from(time: Duration) -> Self {
        let units = (time.as_nanos() * u128::from(Self::PER_US) + 500) / 1000;
        Self(u64::try_from(units).unwrap_or(u64::MAX))
    }
}

/// A machine's own pause and speed, and its fraction of a millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pace {
    /// A paused machine gets no updates.
    pub paused: bool,
    /// What is left of a pause that ends by itself, or 0.
    pub pause_left: Lapse,
    /// The same in ticks. The pause ends when both have run out.
    pub pause_ticks: u32,
    /// In thousandths of normal speed.
    pub speed: u32,
    /// The units of a [`Lapse`] that have not made a millisecond yet.
    pub fraction: u16,
}

impl Pace {
    /// Normal speed.
    pub const UNIT: u32 = 1000;
    /// Running at normal speed.
    pub const NORMAL: Self = Self {
        paused: false,
        pause_left: Lapse(0),
        pause_ticks: 0,
        speed: Self::UNIT,
        fraction: 0,
    };

    /// Whether it is in a pause that ends by itself.
    pub(crate) fn pause_ends(&self) -> bool {
        self.pause_left.0 > 0 || self.pause_ticks > 0
    }

    /// It with no pause, or with one that has no end.
    pub fn with_paused(self, paused: bool) -> Self {
        Self { paused, pause_left: Lapse(0), pause_ticks: 0, ..self }
    }

    /// Pauses for `time` and for `ticks`, unless a longer pause is under way.
    pub fn pause_for(&mut self, time: Lapse, ticks: u32) {
        if self.pause_ends() || !self.paused {
            self.pause_left = self.pause_left.max(time.min(Lapse::from_ms(u32::MAX)));
            self.pause_ticks = self.pause_ticks.max(ticks);
            self.paused = self.pause_ends();
        }
    }

    /// Counts an update that a pause has cost. True if that ends the pause.
    pub fn sit_out(&mut self, time: Lapse) -> bool {
        let was_to_end = self.pause_ends();
        self.pause_left.0 = self.pause_left.0.saturating_sub(time.0);
        self.pause_ticks = self.pause_ticks.saturating_sub((time.0 > 0).into());
        let ends = was_to_end && !self.pause_ends();
        self.paused &= !ends;
        ends
    }

    /// The milliseconds that the machine lives through while `time` passes. The fraction is kept.
    pub fn scale(&mut self, time: Lapse) -> u32 {
        let own = time.0.saturating_mul(self.speed.into()) / u64::from(Self::UNIT);
        let (ms, fraction) = Lapse(own + u64::from(self.fraction)).split();
        self.fraction = fraction;
        ms
    }
}
