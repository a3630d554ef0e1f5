//! Plays the connection manager's script on Embassy's executor, with a live trace on the serial port.
//!
//! The time is Embassy's mock driver, so that every run gives the same trace.

#![no_std]
#![no_main]
#![expect(missing_docs, reason = "Embassy's macro makes a public entry point")]

use core::fmt::Write;

use detent_core::{
    Checkpoint,
    prelude::*,
    run::{EmbassyClock, SharedMachine},
};
use embassy_executor::Spawner;
use embassy_futures::{select::select, yield_now};
use embassy_sync::{blocking_mutex::raw::CriticalSectionRawMutex, channel::Channel, pipe::Pipe};
use embassy_time::{Duration, Instant, MockDriver, Timer};
use link::{
    Input, Link, Session,
    script::{self, Probe, ScriptedRadio},
};
use ns16550a::Uart;
use semihosting::process;

/// The serial port of the `virt` board.
const UART: usize = 0x1000_0000;
/// More turns than the tasks need to deal with all that happens in one millisecond.
const TURNS_PER_MS: usize = 8;

type Inputs = Channel<CriticalSectionRawMutex, Input, 1>;

static NEWS: Inputs = Channel::new();
static REQUESTS: Inputs = Channel::new();
static TRACE: Pipe<CriticalSectionRawMutex, 256> = Pipe::new();

#[embassy_executor::main(entry = "riscv_rt::entry")]
async fn main(spawner: Spawner) {
    // A boot message, which the reader must tell from the frames.
    writeln!(Uart::new(UART), "booted").unwrap();
    spawner.spawn(pass_time().unwrap());
    spawner.spawn(post(&script::NEWS, &NEWS).unwrap());
    spawner.spawn(post(&script::REQUESTS, &REQUESTS).unwrap());
    spawner.spawn(send_trace().unwrap());

    let (mut delivered, mut is_lit) = (0, false);
    let mut light = Probe(|on| is_lit = on);
    let (clock, replies) = (EmbassyClock, &script::REPLIES);
    let mut radio = ScriptedRadio { clock, replies, delivered: |_| delivered += 1 };
    let machine = link::link_machine(script::SEED).with_trace(0, &TRACE);
    let link = SharedMachine::new(machine, Session::new(&mut light), clock);
    let run = link.run((&NEWS, &REQUESTS), link::radio_work(&mut radio));
    select(run, Timer::at(Instant::from_millis(script::END_MS))).await;

    // As before a reset, and after it.
    let (mut page, mut next) = ([0xFF; 128], link::link_machine(0));
    let idle_ms = link.read(|machine| {
        machine.checkpoint(1, b"mine", &mut page).unwrap();
        machine.time_in_state_ms()
    });
    next.load_checkpoint(&Checkpoint::read(&page).unwrap()).unwrap();
    assert!(next.is_in(Link::Idle) && Ok(next.time_in_state_ms()) == idle_ms);
    assert!(next.time_in_state_ms() > 0 && TRACE.is_empty());
    drop(link);
    assert!(delivered == script::REQUESTS.len() && is_lit);
    process::exit(0)
}

#[embassy_executor::task]
async fn pass_time() {
    loop {
        for _ in 0..TURNS_PER_MS {
            yield_now().await;
        }
        MockDriver::get().advance(Duration::from_millis(1));
    }
}

#[embassy_executor::task(pool_size = 2)]
async fn post(inputs: &'static [(u64, Input)], inbox: &'static Inputs) {
    for (ms, input) in inputs {
        Timer::at(Instant::from_millis(*ms)).await;
        inbox.send(input.clone()).await;
    }
}

#[embassy_executor::task]
async fn send_trace() {
    let (uart, mut byte) = (Uart::new(UART), [0]);
    loop {
        TRACE.read(&mut byte).await;
        while uart.put(byte[0]).is_none() {}
    }
}
