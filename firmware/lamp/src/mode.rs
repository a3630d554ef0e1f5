//! What the LED does.

use detent_core::prelude::*;

/// What [`Mode`] works on.
#[derive(Debug, Default)]
pub struct Led {
    /// Output: the level of the pin.
    pub lit: bool,
}

events! {
    /// What the user has done.
    pub enum Press {
        /// Goes to the next mode, or wakes the lamp in the mode that it had.
        Short,
        /// Goes to the steady light.
        Double,
        /// Puts the lamp to sleep.
        Long,
        /// A minute without a press, which also puts it to sleep.
        Nothing,
    }
}

states! {
    /// The light.
    pub enum Mode {
        /// In one of the three modes.
        Awake,
        /// Half a second on, and half a second off.
        Blinking,
        /// The first half of a blink.
        Lit,
        /// The second half of a blink.
        Dark,
        /// A flash every two seconds.
        Beacon,
        /// The beacon's flash.
        Flash,
        /// The time between flashes.
        Pause,
        /// Always on.
        Steady,
        /// Off, with nothing due.
        Asleep,
    }
}

impl Fsm for Mode {
    type Data = Plain<Led>;
    type Event = Press;
}

fn light(led: &mut Led, _: &mut Ctx<Mode>) {
    led.lit = true;
}

fn darken(led: &mut Led, _: &mut Ctx<Mode>) {
    led.lit = false;
}

table! {
    /// The table of [`Mode`].
    pub static MODE: Table<Mode> {
        any { on Double => Steady; }

        Awake {
            initial Blinking;
            history shallow;
            on Long | Nothing => Asleep;

            Blinking {
                initial Lit;
                on Short => Beacon;

                Lit { enter light; after 500 ms => Dark, carry; }
                Dark { enter darken; after 500 ms => Lit, carry; }
            }
            Beacon {
                initial Flash;
                on Short => Steady;

                Flash { enter light; after 50 ms => Pause, carry; }
                Pause { enter darken; after 1950 ms => Flash, carry; }
            }
            Steady { enter light; on Short => Blinking; }
        }
        Asleep { enter darken; on Short => Awake; }
    }
}
