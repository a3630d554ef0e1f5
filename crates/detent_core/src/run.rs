//! Running a machine as one future: see [`Machine::run`](crate::Machine::run).
//!
//! It needs no allocator and no particular executor. The `embassy` feature adds Embassy's time and
//! channels.

mod driver;
#[cfg(feature = "embassy")]
mod embassy;
mod work;

#[cfg(feature = "embassy")]
pub use embassy::EmbassyClock;
pub use work::{Lent, StateWork, Work, work};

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

/// Where a machine's events come from. A closure such as `async || channel.receive().await` is one,
/// and `core::future::pending` is one that has none.
pub trait Inbox<E> {
    /// The next event. The future is polled until it ends, unless the run ends first.
    fn receive(&mut self) -> impl Future<Output = E>;

    /// Gets back an event that no rule took, and that no state could hold.
    fn not_taken(&mut self, _event: E) {}
}

impl<E, F: AsyncFnMut() -> E> Inbox<E> for F {
    fn receive(&mut self) -> impl Future<Output = E> {
        self()
    }
}
