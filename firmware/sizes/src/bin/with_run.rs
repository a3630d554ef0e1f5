//! The program `chart`, with running it as a future that has work for one state.

#![no_std]
#![no_main]

use core::task::Context;

use detent_core::run::{SharedMachine, work};
use sizes::{
    chart::*,
    executor::{AnyClock, drive, unknown},
};

fn run(machine: Chart, data: &mut u32, cx: &mut Context) {
    let work = work(&[Nested::C], async |_, _| unknown::<Input>().await);
    drive(SharedMachine::new(machine, data, AnyClock).run(unknown::<Input>, work), cx);
}

sizes::chart!(TABLE {});
sizes::roots!(TABLE, <ChartCalls>::ALL, run as fn(_, _, _));
