//! An executor of which the optimiser knows nothing.

use core::{
    future::poll_fn,
    hint::black_box,
    pin::pin,
    task::{Context, Poll},
};

use detent_core::run::Clock;

/// Any value, at any time, as far as the optimiser knows.
pub fn unknown<T>() -> impl Future<Output = T> {
    poll_fn(|_| black_box(Poll::Pending))
}

/// Any time.
pub struct AnyClock;

impl Clock for AnyClock {
    fn now_us(&self) -> u64 {
        black_box(0)
    }

    fn sleep_until(&self, deadline_us: u64) -> impl Future<Output = ()> {
        black_box(deadline_us);
        unknown()
    }
}

/// Polls a future any number of times, and drops it.
#[inline(always)]
pub fn drive(future: impl Future, cx: &mut Context) {
    let mut future = pin!(future);
    while future.as_mut().poll(cx).is_pending() && black_box(true) {}
}
