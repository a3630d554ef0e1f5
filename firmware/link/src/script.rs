//! A bad quarter of a minute on a radio, which the tests and QEMU both play.

use core::{convert::Infallible, future::pending};

use detent_core::run::Clock;
use embedded_hal::digital::{ErrorType, OutputPin};

use crate::{Input, Packet, Radio};

/// The machine's seed.
pub const SEED: u64 = 7;
/// When it is over.
pub const END_MS: u64 = 15_000;

/// The requests, each with its millisecond. The fifth finds the queue full, and waits.
pub const REQUESTS: [(u64, Input); 6] = [
    (100, Input::Request(*b"one ")),
    (200, Input::Request(*b"two ")),
    (300, Input::Request(*b"3   ")),
    (400, Input::Request(*b"four")),
    (500, Input::Request(*b"five")),
    (13_100, Input::Request(*b"six ")),
];

/// What the radio's interrupt posts, and when.
pub const NEWS: [(u64, Input); 1] = [(13_000, Input::Lost)];

/// What the radio does with each call: no connection, a refusal, and later a lost packet.
pub const REPLIES: [Reply; 5] =
    [Reply::Never, Reply::Fail(300), Reply::Succeed(700), Reply::Succeed(40), Reply::Never];

/// How a call of a [`ScriptedRadio`] ends.
#[derive(Clone, Copy, Debug)]
pub enum Reply {
    /// Well, after this many milliseconds.
    Succeed(u64),
    /// With an error, after this many.
    Fail(u64),
    /// It does not.
    Never,
}

/// A radio that gives these replies in turn, and after them succeeds in 50 ms.
pub struct ScriptedRadio<'a, C, F> {
    /// What it waits on.
    pub clock: C,
    /// Those that are still to come.
    pub replies: &'a [Reply],
    /// Is given each packet that is acknowledged.
    pub delivered: F,
}

impl<C: Clock, F: FnMut(Packet)> Radio for ScriptedRadio<'_, C, F> {
    type Error = ();

    async fn connect(&mut self) -> Result<(), ()> {
        let (ms, result) = match self.replies.split_off_first().unwrap_or(&Reply::Succeed(50)) {
            Reply::Succeed(ms) => (ms, Ok(())),
            Reply::Fail(ms) => (ms, Err(())),
            Reply::Never => pending().await,
        };
        self.clock.sleep_until(self.clock.now_us() + 1000 * ms).await;
        result
    }

    async fn send(&mut self, packet: Packet) -> Result<(), ()> {
        self.connect().await.map(|()| (self.delivered)(packet))
    }
}

/// A pin that gives each level to a function.
pub struct Probe<F>(pub F);

impl<F> ErrorType for Probe<F> {
    type Error = Infallible;
}

impl<F: FnMut(bool)> OutputPin for Probe<F> {
    fn set_low(&mut self) -> Result<(), Infallible> {
        self.0(false);
        Ok(())
    }

    fn set_high(&mut self) -> Result<(), Infallible> {
        self.0(true);
        Ok(())
    }
}
