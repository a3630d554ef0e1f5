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
        /// It has not been touched for a minute.
        Idle,
    }
}

impl Fsm for Gesture {
    type Data = Plain<Presses>;
    type Event = Key;
}

fn report_short(presses: &mut Presses, ctx: &mut Ctx<Gesture>) {
    if ctx.from() == Some(Gesture::Released) {
        presses.press = Some(Press::Short);
    }
}

fn report_long_or_double(presses: &mut Presses, ctx: &mut Ctx<Gesture>) {
    let long = ctx.cause() == Some(Cause::Timeout);
    presses.press = Some(if long { Press::Long } else { Press::Double });
}

table! {
    /// The table of [`Gesture`].
    pub static GESTURE: Table<Gesture> {
        Ready {
            enter report_short;
            on Down => Pressed;
            after IDLE_MS ms => Idle;
        }
        Pressed {
            on Up => Released;
            after LONG_MS ms => Held;
        }
        Released {
            on Down => Held;
            after DOUBLE_GAP_MS ms => Ready;
        }
        Held {
            enter report_long_or_double;
            on Up => Ready;
        }
        Idle {
            enter |presses, _| presses.press = Some(Press::Nothing);
            on Down => Pressed;
        }
    }
}
