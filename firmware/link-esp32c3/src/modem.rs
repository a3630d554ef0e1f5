//! A stand-in for your radio: it writes a line to a serial port, and waits for `y` or `n`. So a
//! terminal can play the network.

use embedded_io_async::{Read, ReadReady, Write};
use link::{Packet, Radio};

pub struct Modem<U>(pub U);

/// The port failed, or the answer was no.
pub struct Failure;

impl<U: Read + ReadReady + Write> Modem<U> {
    async fn ask(&mut self, line: &[&[u8]]) -> Result<bool, U::Error> {
        let mut byte = [0];
        // What has come by now answers a call that was dropped.
        while self.0.read_ready()? && self.0.read(&mut byte).await? > 0 {}
        for part in line {
            self.0.write_all(part).await?;
        }
        while self.0.read(&mut byte).await? > 0 {
            if let [answer @ (b'y' | b'n')] = byte {
                return Ok(answer == b'y');
            }
        }
        Ok(false)
    }

    async fn command(&mut self, line: &[&[u8]]) -> Result<(), Failure> {
        self.ask(line).await.is_ok_and(|is_yes| is_yes).then_some(()).ok_or(Failure)
    }
}

impl<U: Read + ReadReady + Write> Radio for Modem<U> {
    type Error = Failure;

    async fn connect(&mut self) -> Result<(), Failure> {
        self.command(&[b"connect?\r\n"]).await
    }

    async fn send(&mut self, packet: Packet) -> Result<(), Failure> {
        let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
        let hex = packet.map(|byte| [digit(byte >> 4), digit(byte & 15)]);
        self.command(&[b"send ", hex.as_flattened(), b"?\r\n"]).await
    }
}
