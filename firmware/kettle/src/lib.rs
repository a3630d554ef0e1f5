//! A kettle whose table is `kettle.fsm.ron`. The chip gets no parser and needs no heap.

#![no_std]

use detent_core::prelude::*;

// The enum `Kettle` and the table `KETTLE`.
include!(concat!(env!("OUT_DIR"), "/kettle.rs"));

events! {
    /// The events that the chart names.
    pub enum Input {
        /// The button.
        Press,
    }
}

/// What [`Kettle`] works on.
#[derive(Debug, Default)]
pub struct Water {
    /// Input: the thermometer.
    pub celsius: u8,
    /// Output: the element.
    pub is_heated: bool,
}

impl Fsm for Kettle {
    type Data = Plain<Water>;
    type Event = Input;
}

fn heat(water: &mut Water, _: &mut Ctx<Kettle>, on: bool) {
    water.is_heated = on;
}

fn above(water: &Water, _: &Ctx<Kettle>, celsius: u8) -> bool {
    water.celsius > celsius
}
