//! A push button and an LED, as three machines on plain inputs and outputs.
//!
//! ```text
//! pin -> Contact -Key-> Gesture -Press-> Mode -> LED
//! ```
//!
//! The ESP32-C3, QEMU and Bevy all run these same tables.

#![no_std]

mod contact;
mod gesture;
mod mode;
pub mod script;

use core::fmt;

pub use contact::{CONTACT, Contact, Switch};
use detent_core::{Error, Memory, Recorder, Recording, prelude::*};
pub use gesture::{GESTURE, Gesture, Key, Presses};
pub use mode::{Led, MODE, Mode, Press};

/// How many records each machine keeps.
pub const RECORDS: usize = 16;

/// The three machines and their data, wired together.
pub struct Lamp {
    contact: Machine<Contact, (), Recorder<RECORDS>>,
    gesture: Machine<Gesture, Memory, Recorder<RECORDS>>,
    mode: Machine<Mode, Memory, Recorder<RECORDS>>,
    switch: Switch,
    presses: Presses,
    led: Led,
}

impl Lamp {
    /// A lamp that blinks, with its button up.
    pub fn start() -> Result<Self, Error> {
        let mut lamp = Self {
            contact: Machine::new(&CONTACT).with_recorder(),
            gesture: Machine::new(&GESTURE).with_memory().with_recorder(),
            mode: Machine::new(&MODE).with_memory().with_recorder(),
            switch: Switch::default(),
            presses: Presses::default(),
            led: Led::default(),
        };
        lamp.contact.start(&mut lamp.switch)?;
        lamp.gesture.start(&mut lamp.presses)?;
        lamp.mode.start(&mut lamp.led)?;
        Ok(lamp)
    }

    /// Lets `dt_ms` pass, at the end of which the button is `down`.
    ///
    /// Events are passed on after the updates, so a press gets none of the sleep before it.
    pub fn step(&mut self, dt_ms: u32, down: bool) {
        self.switch.down = down;
        self.contact.update(&mut self.switch, dt_ms);
        self.gesture.update(&mut self.presses, dt_ms);
        self.mode.update(&mut self.led, dt_ms);
        if let Some(key) = self.switch.key.take() {
            self.gesture.send(&mut self.presses, key);
        }
        if let Some(press) = self.presses.press.take() {
            self.mode.send(&mut self.led, press);
        }
    }

    /// How long the device may sleep unless the button moves. `None` is for ever.
    pub fn due_in_ms(&mut self) -> Option<u32> {
        let due = [
            self.contact.due_in_ms(&mut self.switch),
            self.gesture.due_in_ms(&mut self.presses),
            self.mode.due_in_ms(&mut self.led),
        ];
        due.into_iter().flatten().min()
    }

    /// The three states and the LED.
    pub fn readout(&self) -> Readout {
        Readout {
            contact: self.contact.current(),
            gesture: self.gesture.current(),
            mode: self.mode.current(),
            lit: self.led.lit,
        }
    }

    /// What each machine did lately, from the pin to the LED.
    pub fn recordings(&self) -> [Recording<'_>; 3] {
        [self.contact.recording(), self.gesture.recording(), self.mode.recording()]
    }
}

/// Where a lamp is. It prints as one line of a log.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Readout {
    /// The state of the debouncer.
    pub contact: Option<Contact>,
    /// The state of the press detector.
    pub gesture: Option<Gesture>,
    /// The innermost state of the light.
    pub mode: Option<Mode>,
    /// Whether the LED is on.
    pub lit: bool,
}

impl fmt::Display for Readout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fn name(state: Option<impl detent_core::States>) -> &'static str {
            state.map_or("-", |state| state.name())
        }
        let (contact, gesture, mode) = (name(self.contact), name(self.gesture), name(self.mode));
        let led = if self.lit { "on" } else { "off" };
        write!(f, "{contact:<9} {gesture:<9} {mode:<7} LED {led}")
    }
}
