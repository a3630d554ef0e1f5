//! The connection manager of `link`, three times: with Detent, with statig and with a `match`.
//!
//! Each has the timeouts, the back-off with jitter, the held requests and the light, and says how long the
//! chip may sleep. `tests/same_job.rs` holds them to the same behaviour.

#![no_std]

mod by_hand;
mod with_detent;
mod with_match;
mod with_statig;

use link::{Input, Light, Packet};

pub use self::{with_detent::WithDetent, with_match::WithMatch, with_statig::WithStatig};

/// What the radio is to be doing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Job {
    /// Nothing.
    Rest,
    /// Joining the network.
    Connect,
    /// Sending this.
    Send(Packet),
}

/// What a main loop needs of a connection manager.
pub trait Manager<'d>: Sized {
    /// One that has begun to connect.
    fn start(seed: u64, light: &'d mut dyn Light) -> Option<Self>;
    /// Lets time pass.
    fn update(&mut self, dt_ms: u32);
    /// Whether the input was taken or held.
    fn send(&mut self, input: Input) -> bool;
    /// How long the chip may sleep.
    fn due_in_ms(&mut self) -> Option<u32>;
    /// What the radio is to be doing.
    fn job(&self) -> Job;
}
