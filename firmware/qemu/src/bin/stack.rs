//! Sends small events, while `check` follows the stack pointer through each `measured_send`.

#![no_std]
#![no_main]

use core::hint::black_box;

use detent_core::{Memory, Queue, prelude::*};
use semihosting::process;

states! { enum Door { Shut, Ajar, Opening, Open, Bolt, Alarm, Armed, Locked } }
events! { enum Input { Pull, Key(u16) } }

impl Fsm for Door {
    type Data = Plain<u32>;
    type Event = Input;
}

fn count(count: &mut u32, _: &mut Ctx<Door>) {
    *count += 1;
}

fn is_used(count: &u32, _: &Ctx<Door>) -> bool {
    *count > 0
}

table! {
    static BASIC: Table<Door> {
        Shut { exit count; on Pull when is_used => Ajar; on Key => Shut, reenter; }
        Ajar { initial Open; history shallow; enter count; Open { enter count; } }
    }

    static FULL: Table<Door> {
        any { hold Key; }

        Shut {
            enter count;
            exit count;
            on Pull when is_used && !in(Open) do count => choose { when is_used => Ajar; };
        }
        Ajar {
            initial Opening;
            history shallow;
            Opening { on Key(7) when is_used do count => Open; }
            Open { enter count; }
        }
    }

    static PARALLEL: Table<Door> {
        Shut { exit count; on Key => Ajar; }
        Ajar {
            parallel;
            done => Open;
            Bolt { initial Opening; Opening { final; } }
            Alarm {
                initial Armed;
                Armed { exit count; on Pull when is_used do count => Locked; }
                Locked { final; }
            }
        }
        Open { enter count; }
    }
}

type Measured = Machine<Door, Memory, (), Queue<Input, 8>>;

#[inline(never)]
fn measured_send(machine: &mut Measured, count: &mut u32, event: Input) -> bool {
    black_box(machine.send(count, event))
}

/// Opens each table's door with one measured event.
#[riscv_rt::entry]
fn main() -> ! {
    for table in [&BASIC, &FULL, &PARALLEL] {
        let (mut machine, mut count) =
            (Machine::new(black_box(table)).with_memory().with_queue(), 0);
        machine.start(&mut count).unwrap();
        assert!(machine.send(&mut count, black_box(Input::Key(7))));
        assert!(measured_send(black_box(&mut machine), &mut count, black_box(Input::Pull)));
        assert!(machine.is_in(Door::Open));
    }
    process::exit(0)
}
