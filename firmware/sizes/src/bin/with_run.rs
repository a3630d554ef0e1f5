//! The program `chart`, with running it as a future that has work for one state.

#![no_std]
#![no_main]

use core::{
    future::poll_fn,
    hint::black_box,
    pin::pin,
    task::{Context, Poll},
};

use detent_core::run::{Clock, SharedMachine, work};
use sizes::chart::*;

/// Any value, at any time, as far as the optimiser knows.
fn unknown<T>() -> impl Future<Output = T> {
    poll_fn(|_| black_box(Poll::Pending))
}

struct AnyClock;

impl Clock for AnyClock {
    fn now_us(&self) -> u64 {
        black_box(0)
    }

    fn sleep_until(&self, deadline_us: u64) -> impl Future<Output = ()> {
        black_box(deadline_us);
        unknown()
    }
}

fn run(machine: Chart, data: &mut u32, cx: &mut Context) {
    let work = work(&[Nested::C], async |_, _| unknown::<Input>().await);
    let machine = SharedMachine::new(machine, data, AnyClock);
    let mut future = pin!(machine.run(unknown::<Input>, work));
    while future.as_mut().poll(cx).is_pending() && black_box(true) {}
}

sizes::chart!(TABLE {});
sizes::roots!(TABLE, <ChartCalls>::ALL, run as fn(_, _, _));
