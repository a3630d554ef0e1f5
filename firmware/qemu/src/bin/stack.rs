//! Sends small events, while `check` follows the stack pointer through each `measured_send`.

#![no_std]
#![no_main]

use core::hint::black_box;

use detent_core::{Memory, Queue, prelude::*};
use semihosting::process;

states! { enum Door { Shut, Ajar, Opening, Open, Locked } }
events! { enum Input { Pull, Opened, Key(u16) } }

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
        Shut { enter count; exit count; on Pull when is_used => Ajar; }
        Ajar {
            initial Opening;
            history shallow;
            on Key => Locked;
            Opening { enter |_, ctx| _ = ctx.send(Input::Opened); on Opened => Open; }
            Open { enter count; }
        }
        Locked {}
    }

    static FULL: Table<Door> {
        any { hold Key; }

        Shut {
            enter count;
            exit count;
            on Pull when is_used && !in(Locked) do count => choose { when is_used => Ajar; };
        }
        Ajar {
            initial Opening;
            history shallow;
            Opening { enter |_, ctx| _ = ctx.send(Input::Opened); on Opened => Open; }
            Open { on Key(7) do count => Locked; }
        }
        Locked {}
    }
}

type Measured = Machine<Door, Memory, (), Queue<Input, 8>>;

#[inline(never)]
fn measured_send(machine: &mut Measured, count: &mut u32, event: Input) -> bool {
    black_box(machine.send(count, event))
}

/// Takes each table from `Shut` to `Locked`.
#[riscv_rt::entry]
fn main() -> ! {
    for (table, events) in
        [(&BASIC, [Input::Pull, Input::Key(7)]), (&FULL, [Input::Key(7), Input::Pull])]
    {
        let (mut machine, mut count) =
            (Machine::new(black_box(table)).with_memory().with_queue(), 0);
        machine.start(&mut count).unwrap();
        for event in events {
            assert!(measured_send(black_box(&mut machine), &mut count, black_box(event)));
        }
        assert!(machine.is_in(Door::Locked));
    }
    process::exit(0)
}
