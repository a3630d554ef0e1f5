//! An executor's time, in the milliseconds that a machine counts.

/// The time of an executor.
pub trait Clock {
    /// The microseconds since any fixed moment. They never go back.
    fn now_us(&self) -> u64;

    /// Ends once [`now_us`](Self::now_us) has reached `deadline_us`.
    fn sleep_until(&self, deadline_us: u64) -> impl Future<Output = ()>;
}

impl<C: Clock> Clock for &C {
    fn now_us(&self) -> u64 {
        C::now_us(self)
    }

    fn sleep_until(&self, deadline_us: u64) -> impl Future<Output = ()> {
        C::sleep_until(self, deadline_us)
    }
}

/// The whole milliseconds in `us`, which saturate, and whether there is a fraction besides.
///
/// It divides in two halves, since a division of 64 bits would link a kilobyte on a chip.
pub(super) fn whole_ms(us: u64) -> (u32, bool) {
    let us = us.min(u64::from(u32::MAX) * 1000);
    let high = (us >> 10) as u32;
    let low = (high % 1000) << 10 | us as u32 & 1023;
    (((high / 1000) << 10) + low / 1000, !low.is_multiple_of(1000))
}
