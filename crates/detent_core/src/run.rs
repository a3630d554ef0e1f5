//! Running a machine as one future: see [`SharedMachine`] and [`Machine::run`](crate::Machine::run).
//!
//! It needs no allocator and no particular executor. The `embassy` feature adds Embassy's time and
//! channels.

mod clock;
mod driver;
#[cfg(feature = "embassy")]
mod embassy;
mod inbox;
mod round;
mod shared;
mod work;

pub use clock::Clock;
#[cfg(feature = "embassy")]
pub use embassy::EmbassyClock;
pub use inbox::{Inbox, Inboxes};
pub use shared::SharedMachine;
pub use work::{Lent, StateWork, Work, work};
