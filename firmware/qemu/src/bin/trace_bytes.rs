//! Prints the most bytes that a live trace writes for one transition, of whatever cause.

#![no_std]
#![no_main]

use core::cell::Cell;

use detent_core::prelude::*;
use lamp::{Led, MODE, Mode, Press};
use semihosting::{println, process};

/// Prints the figure.
#[riscv_rt::entry]
fn main() -> ! {
    let (bytes, led) = (Cell::new(0), &mut Led::default());
    let count = |frame: &[u8]| bytes.update(|bytes| bytes + frame.len());
    let mut machine = Machine::new(&MODE).with_memory().with_trace(0, count);
    // This also sends the description of the table, which is not counted.
    machine.start(led).unwrap();

    let mut most = 0;
    for _ in 0..1000 {
        for step in 0..4 {
            let before = machine.current();
            bytes.set(0);
            match step {
                0 => machine.update(led, 500),
                1 => assert!(machine.send(led, Press::Short)),
                2 => assert!(machine.send(led, Press::Long)),
                _ => machine.request(led, Mode::Lit).unwrap(),
            }
            assert!(machine.current() != before && bytes.get() > 0);
            most = most.max(bytes.get());
        }
    }
    println!("{most}");
    process::exit(0)
}
