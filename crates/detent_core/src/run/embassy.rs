//! Embassy's time, channels and pipes.

use core::task::{Context, Poll};

use embassy_sync::{
    blocking_mutex::raw::RawMutex,
    channel::{Channel, DynamicReceiver, Receiver, SendDynamicReceiver},
    priority_channel::{self, Kind, PriorityChannel},
};
use embassy_time::{Duration, Instant, Timer};

use super::{Clock, Inbox, Inboxes, Work};
use crate::{Error, Fsm, LocalData, Machine, MaybeMemory, MaybeQueue, MaybeRecorder, Me};

/// The time of `embassy_time`.
#[derive(Clone, Copy, Debug, Default)]
pub struct EmbassyClock;

impl Clock for EmbassyClock {
    fn now_us(&self) -> u64 {
        Instant::now().as_micros()
    }

    fn sleep_until(&self, deadline_us: u64) -> impl Future<Output = ()> {
        // A `Duration` rounds up to a tick, where an `Instant` would round down and wake too soon.
        Timer::at(Instant::from_ticks(Duration::from_micros(deadline_us).as_ticks()))
    }
}

impl<'d, M, S, R, Q> Machine<M, S, R, Q>
where
    M: Fsm<Data: LocalData>,
    S: MaybeMemory,
    R: MaybeRecorder,
    Q: MaybeQueue<M::Event>,
{
    /// [`run`](Self::run) on Embassy's time. `inbox` is a reference to a channel, a receiver, or a pair.
    ///
    /// An interrupt handler posts an event with `try_send`. The callbacks run later, in this task. An
    /// event that no rule takes is dropped, which a recorder or a trace shows.
    pub fn run_embassy<K>(
        self,
        data: &mut Me<'d, 'd, M>,
        inbox: impl Inboxes<M::Event, K>,
        work: impl Work<M, Me<'d, 'd, M>>,
    ) -> impl Future<Output = Result<(), Error>> {
        self.run(data, EmbassyClock, inbox, work)
    }
}

/// Makes an inbox of a channel or a receiver. Embassy has no trait for those.
macro_rules! inbox {
    ($($channel:ty, [$($generics:tt)*], keeps_order: $keeps_order:literal;)+) => {$(
        impl<$($generics)*> Inbox<E> for $channel {
            const KEEPS_ORDER: bool = $keeps_order;

            fn receive(&mut self) -> impl Future<Output = E> {
                core::future::poll_fn(|cx| self.poll_receive(cx))
            }

            fn poll_peek(&mut self, cx: &mut Context<'_>) -> Option<Poll<E>> {
                // This has the next event wake the task, even while the first one waits.
                _ = self.poll_ready_to_receive(cx);
                Some(self.try_peek().map_or(Poll::Pending, Poll::Ready))
            }
        }
    )+};
}

inbox! {
    &Channel<X, E, N>, [X: RawMutex, E: Clone, const N: usize], keeps_order: true;
    Receiver<'_, X, E, N>, [X: RawMutex, E: Clone, const N: usize], keeps_order: true;
    DynamicReceiver<'_, E>, [E: Clone], keeps_order: true;
    &PriorityChannel<X, E, K, N>, [X: RawMutex, E: Clone + Ord, K: Kind, const N: usize], keeps_order: false;
    priority_channel::Receiver<'_, X, E, K, N>, [X: RawMutex, E: Clone + Ord, K: Kind, const N: usize], keeps_order: false;
}

/// It alone cannot peek.
impl<E> Inbox<E> for SendDynamicReceiver<'_, E> {
    fn receive(&mut self) -> impl Future<Output = E> {
        Self::receive(self)
    }
}

#[cfg(feature = "trace")]
impl<X: RawMutex, const N: usize> crate::TraceSink for &embassy_sync::pipe::Pipe<X, N> {
    fn room(&self) -> usize {
        self.free_capacity()
    }

    fn write(&mut self, mut frame: &[u8]) {
        // A write ends where the pipe's ring does.
        while !frame.is_empty()
            && let Ok(written) = self.try_write(frame)
        {
            frame = frame.get(written..).unwrap_or(&[]);
        }
    }
}
