//! Prints the most bytes that a live trace writes for one transition, of whatever cause, and what
//! its repeats cost an idle connection manager.

#![no_std]
#![no_main]

use core::cell::Cell;

use detent_core::prelude::*;
use lamp::{Led, MODE, Mode, Press};
use link::{Input, Session, script::Probe};
use semihosting::{println, process};

/// Prints the figures.
#[riscv_rt::entry]
fn main() -> ! {
    let (bytes, led) = (Cell::new(0), &mut Led::default());
    let count = |frame: &[u8]| bytes.update(|bytes| bytes + frame.len());
    let mut machine = machine!(MODE).with_trace_on_request(0, count);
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
    println!("trace_bytes_per_transition {most}");

    let (mut light, mut link) = (Probe(|_| {}), link::link_machine(0).with_trace(0, count));
    let session = &mut Session::new(&mut light);
    link.start(session).unwrap();
    assert!(link.send(session, Input::Done));
    bytes.set(0);
    let (mut wakes, mut now_ms) = (0, 0);
    while now_ms < 3_600_000 {
        let sleep_ms = link.due_in_ms(session).unwrap();
        link.update(session, sleep_ms);
        now_ms += sleep_ms;
        wakes += 1;
    }
    println!("trace_wakes_per_idle_hour {wakes}");
    println!("trace_bytes_per_repeat {}", bytes.get().div_ceil(wakes));
    process::exit(0)
}
