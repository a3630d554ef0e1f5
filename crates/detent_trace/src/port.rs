//! A board's serial port, on which a reader listens and asks.

use std::{
    io::{self, ErrorKind},
    path::Path,
    time::{Duration, Instant},
};

use detent_core::{TRACE_REQUEST, host::trace::REPEAT_MS};
use serial2::{SerialPort, Settings};

use crate::Need;

/// The longest that a read waits.
const PATIENCE: Duration = Duration::from_millis(700);
/// How often a reader asks while it lacks a description.
const RETRY: Duration = Duration::from_secs(2);
/// A board that repeats itself is never silent for so long.
const SILENCE: Duration = Duration::from_millis(REPEAT_MS as u64 + 500);
/// How often it asks in any case, so that any long part of a capture can be read by itself.
const REFRESH: Duration = Duration::from_secs(60);
/// Any board that will describe itself has done so in this time.
const LONGEST_WAIT: Duration = Duration::from_secs(12);

/// A serial port that carries a trace.
#[derive(Debug)]
pub struct Port {
    port: SerialPort,
    can_ask: bool,
    asked_at: Option<Instant>,
    heard_at: Instant,
    /// Since when a description has been needed.
    needed_at: Instant,
}

impl Port {
    /// Opens it in raw mode, at `baud` or else at the rate that it has.
    ///
    /// DTR and RTS are left alone. The system makes them equal, and Espressif's boards take any difference
    /// for a reset or a call for the bootloader.
    pub fn open(path: &Path, baud: Option<u32>) -> io::Result<Self> {
        let mut port = SerialPort::open(path, |mut settings: Settings| {
            settings.set_raw();
            baud.map_or(Ok(()), |baud| settings.set_baud_rate(baud))?;
            Ok(settings)
        })?;
        port.set_read_timeout(PATIENCE)?;
        port.set_write_timeout(Duration::from_millis(50))?;
        Ok(Self {
            port,
            can_ask: true,
            asked_at: None,
            heard_at: Instant::now(),
            needed_at: Instant::now(),
        })
    }

    /// Whether a description is so long overdue that records should not wait for it. The wait then begins
    /// again.
    pub fn has_waited_in_vain(&mut self) -> bool {
        let is_overdue = self.needed_at.elapsed() >= LONGEST_WAIT;
        if is_overdue {
            self.needed_at = Instant::now();
        }
        is_overdue
    }

    /// Has it never ask.
    #[must_use]
    pub fn listening_only(mut self) -> Self {
        self.can_ask = false;
        self
    }

    /// Asks for a description if `need` calls for that, and reads what comes within 0.7 seconds. That may be
    /// nothing.
    pub fn read(&mut self, need: Need, bytes: &mut [u8]) -> io::Result<usize> {
        let has_waited = |time| self.asked_at.is_none_or(|at| at.elapsed() >= time);
        let asks = match need {
            Need::None => false,
            Need::Confirmation => {
                has_waited(if self.heard_at.elapsed() >= SILENCE { SILENCE } else { REFRESH })
            }
            Need::Description => has_waited(RETRY),
        };
        if need != Need::Description {
            self.needed_at = Instant::now();
        }
        if asks && self.can_ask {
            self.asked_at = Some(Instant::now());
            // A board need not listen, and then its port may take nothing.
            _ = self.port.write(&[TRACE_REQUEST]);
        }
        match self.port.read(bytes) {
            Ok(0) => Err(io::Error::other("it has been closed")),
            Ok(len) => {
                self.heard_at = Instant::now();
                Ok(len)
            }
            Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {
                Ok(0)
            }
            Err(error) => Err(error),
        }
    }
}

/// Closing would wait for a request that the board never takes.
impl Drop for Port {
    fn drop(&mut self) {
        _ = self.port.discard_output_buffer();
    }
}
