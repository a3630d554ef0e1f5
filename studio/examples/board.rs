//! Stands in for a board: runs a kettle in real time, and writes what its serial line would carry.
//!
//! `cargo run --example board > kettle.bin` makes a capture that Studio opens. Given a number of
//! seconds, it plays that long, as fast as it can.

use std::{
    io::{self, Write},
    thread,
    time::Duration,
};

use detent_core::prelude::*;

states! { enum Kettle { Idle, On, Heater, Heating, Resting, Lamp, Lit, Dark } }
events! { enum Button { Start, Menu } }

impl Fsm for Kettle {
    /// The temperature.
    type Data = Plain<u32>;
    type Event = Button;
}

table! {
    static KETTLE: Table<Kettle> {
        Idle { on Start => On; }
        On {
            parallel;
            when is_boiling => Idle;
            Heater {
                initial Heating;
                Heating { after 2000 ms => Resting; }
                Resting { after 1000 ms => Heating; }
            }
            Lamp { initial Lit; Lit { after 700 ms => Dark; } Dark { after 700 ms => Lit; } }
        }
    }
}

fn is_boiling(degrees: &u32, _: &Ctx<Kettle>) -> bool {
    *degrees >= 100
}

/// Ends when the reader does.
fn send(bytes: &[u8]) {
    let mut line = io::stdout();
    if line.write_all(bytes).and_then(|()| line.flush()).is_err() {
        std::process::exit(0);
    }
}

fn main() -> Result<(), detent_core::Error> {
    send(b"boot: kettle 1.0\r\n");
    let mut kettle = machine!(KETTLE).with_trace(0, send);
    kettle.start(&mut 20)?;
    let seconds = std::env::args().nth(1).and_then(|it| it.parse::<u32>().ok());
    for tick in 0..seconds.map_or(u32::MAX, |it| it.saturating_mul(50)) {
        // Every 20 seconds it is started, and boils.
        let (moment, degrees) = (tick % 1000, &mut (20 + tick % 1000 / 12));
        match moment {
            15 => _ = kettle.send(degrees, Button::Menu),
            30 => _ = kettle.send(degrees, Button::Start),
            _ => {}
        }
        kettle.update(degrees, 20);
        if seconds.is_none() {
            thread::sleep(Duration::from_millis(20));
        }
    }
    Ok(())
}
