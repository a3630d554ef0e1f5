//! The connection manager as one future, with two inboxes and its radio's work, and read meanwhile.

#![no_std]
#![no_main]

use core::{hint::black_box, task::Context};

use detent_core::{Status, run::SharedMachine};
use link::{Input, Light, Packet, Radio, Session};
use sizes::executor::{AnyClock, drive, unknown};

struct AnyRadio;

impl Radio for AnyRadio {
    type Error = ();

    fn connect(&mut self) -> impl Future<Output = Result<(), ()>> {
        unknown()
    }

    fn send(&mut self, packet: Packet) -> impl Future<Output = Result<(), ()>> {
        black_box(packet);
        unknown()
    }
}

fn run(seed: u64, light: &mut dyn Light, cx: &mut Context) {
    let link = SharedMachine::new(link::link_machine(seed), Session::new(light), AnyClock);
    drive(link.run((unknown::<Input>, unknown::<Input>), link::radio_work(&mut AnyRadio)), cx);
    _ = black_box((link.read(Status::current), link.read_data(Session::unsent)));
}

sizes::roots!(run as fn(_, _, _));
