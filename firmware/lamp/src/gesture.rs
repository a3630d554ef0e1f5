//! Telling short, double and long presses apart, and noticing when there are none.

use detent_core::prelude::*;

use crate::Press;

const LONG_MS: u32 = 800;
const DOUBLE_GAP_MS: u32 = 250;
const IDLE_MS: u32 = 60_000;

/// What [`Gesture`] works on.
#[derive(Debug, Default)]
pub struct Presses {
    /// Output: what the user has done.
    pub press: Option<Press>,
}

events! {
    /// The debounced button.
    pub enum Key {
        /// It is down.
        Down,
        /// It is up.
        Up,
    }
}

states! {
    /// The press detector.
    pub enum Gesture {
        /// The button is up.
        Ready,
        /// It is down for the first time.
        Pressed,
        /// It is up again, and a second press may follow.
        Released,
        /// It is still down after a long press or the second of a double one.
        Held,
    }
}

impl Fsm for Gesture {
    type Data = Plain<Presses>;
    type Event = Key;
}

table! {
    /// The table of [`Gesture`].
    pub static GESTURE: Table<Gesture> {
        Ready {
            on Down => Pressed;
            after IDLE_MS ms do |out, _| out.press = Some(Press::Nothing);
        }
        Pressed {
            on Up => Released;
            after LONG_MS ms do |out, _| out.press = Some(Press::Long) => Held;
        }
        Released {
            on Down do |out, _| out.press = Some(Press::Double) => Held;
            after DOUBLE_GAP_MS ms do |out, _| out.press = Some(Press::Short) => Ready;
        }
        Held { on Up => Ready; }
    }
}
