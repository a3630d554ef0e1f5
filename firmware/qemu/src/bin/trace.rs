//! Plays the script through the lamp, and prints its trace and its recorders.

#![no_std]
#![no_main]

use core::fmt;

use detent_core::TickClock;
use lamp::{
    Lamp,
    script::{self, Trace},
};
use semihosting::{
    io::{self, Stdout, Write},
    process,
};

/// The time reaches the lamp as on a device: through a watch crystal's counter, which wraps.
const HZ: u32 = 32_768;
const BITS: u32 = 24;

struct Console(Stdout);

impl fmt::Write for Console {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.write_all(text.as_bytes()).map_err(|_| fmt::Error)
    }
}

/// Runs the script.
#[riscv_rt::entry]
fn main() -> ! {
    let mut console = Console(io::stdout().unwrap());
    let (mut lamp, mut trace) = (Lamp::start().unwrap(), Trace::default());
    let (mut clock, mut now_ms) = (TickClock::<HZ, BITS>::new(0), 0);
    for (frame_ms, down) in script::frames() {
        now_ms += u64::from(frame_ms);
        let counter = (now_ms * u64::from(HZ)).div_ceil(1000) % (1 << BITS);
        let dt_ms = clock.dt_ms(counter as u32);
        lamp.step(dt_ms, down);
        trace.frame(&mut console, dt_ms, lamp.readout(), lamp.recordings()).unwrap();
    }
    process::exit(0)
}
