//! Debouncing: a level counts once it has held still.

use detent_core::prelude::*;

use crate::Key;

const SETTLE_MS: u32 = 20;

/// What [`Contact`] works on.
#[derive(Debug, Default)]
pub struct Switch {
    /// Input: the level of the pin, bounces included.
    pub down: bool,
    /// Output: where the button has come to rest.
    pub key: Option<Key>,
}

states! {
    /// The debouncer.
    pub enum Contact {
        /// At rest, and up.
        Open,
        /// It has just gone down.
        Closing,
        /// At rest, and down.
        Closed,
        /// It has just gone up.
        Opening,
    }
}

impl Fsm for Contact {
    type Data = Plain<Switch>;
    type Event = ();
}

fn is_down(switch: &Switch, _: &Ctx<Contact>) -> bool {
    switch.down
}

table! {
    /// The table of [`Contact`].
    pub static CONTACT: Table<Contact> {
        Open { when is_down => Closing; }
        Closing {
            when !is_down => Open;
            after SETTLE_MS ms do |switch, _| switch.key = Some(Key::Down) => Closed;
        }
        Closed { when !is_down => Opening; }
        Opening {
            when is_down => Closed;
            after SETTLE_MS ms do |switch, _| switch.key = Some(Key::Up) => Open;
        }
    }
}
