//! Embassy's time, channels and pipes.

use embassy_sync::{blocking_mutex::raw::RawMutex, channel::Channel};
use embassy_time::{Duration, Instant, Timer};

use super::{Clock, Work};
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
    /// [`run`](Self::run) on Embassy's time, with the events of a channel.
    ///
    /// An interrupt handler posts one with `try_send`. The callbacks run later, in this task. An
    /// event that no rule takes is dropped, which a recorder or a trace shows.
    pub fn run_embassy<const N: usize>(
        &mut self,
        data: &mut Me<'d, 'd, M>,
        events: &Channel<impl RawMutex, M::Event, N>,
        work: impl Work<M, Me<'d, 'd, M>>,
    ) -> impl Future<Output = Result<(), Error>> {
        self.run(data, EmbassyClock, async || events.receive().await, work)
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
