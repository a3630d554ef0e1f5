//! Counts the instructions of an update and of a transition, with callbacks and calling loop.
//!
//! The optimiser sees neither table, machine nor arguments, and three owner types share the
//! engine, so nothing is folded that real firmware would have to run.

#![no_std]
#![no_main]

use core::hint::black_box;

use detent_core::prelude::*;
use riscv::register::minstret;
use semihosting::{println, process};

/// A multiple of both tables' sizes, so that every state counts equally.
const CALLS: usize = 1000;

#[derive(Debug, Default, PartialEq)]
struct Counts {
    enters: usize,
    updates: usize,
    exits: usize,
}

/// A machine type, and a table in which every callback adds 1 to a counter.
macro_rules! counting {
    ($machine:ident, $table:ident: $($state:ident)+) => {
        states! { enum $machine { $($state),+ } }
        impl Fsm for $machine {
            type Data = Plain<Counts>;
            type Event = ();
        }
        table! {
            static $table: Table<$machine> {
                $($state {
                    enter |counts, _| counts.enters += 1;
                    update |counts, _| counts.updates += 1;
                    exit |counts, _| counts.exits += 1;
                })+
            }
        }
    };
}

counting!(Small, SMALL: S0 S1 S2 S3);
include!(concat!(env!("OUT_DIR"), "/large.rs"));

// An owner with other data, events and rules, so that the engine cannot be specialised.
states! { enum Door { Closed, Open } }
events! { enum Handle { Pull } }
impl Fsm for Door {
    type Data = Plain<bool>;
    type Event = Handle;
}
table! {
    static DOOR: Table<Door> {
        Closed { on Pull => Open; }
        Open { enter |opened, _| *opened = true; after 100 ms => Closed; }
    }
}

fn instructions(work: impl FnOnce()) -> usize {
    let before = minstret::read();
    work();
    minstret::read().wrapping_sub(before)
}

#[inline(never)]
fn updates<M>(machine: &mut Machine<M>, counts: &mut Counts, dt_ms: u32, calls: usize)
where
    M: Fsm<Data = Plain<Counts>>,
{
    for _ in 0..calls {
        machine.update(counts, dt_ms);
    }
}

#[inline(never)]
fn requests<M>(machine: &mut Machine<M>, counts: &mut Counts, targets: &[M]) -> bool
where
    M: Fsm<Data = Plain<Counts>>,
{
    targets.iter().all(|&target| machine.request(counts, target).is_ok())
}

fn measure<M: Fsm<Data = Plain<Counts>>>(table: &'static Table<M>, suffix: &str) {
    let (mut machine, mut counts) = (Machine::new(black_box(table)), Counts::default());
    let (machine, counts) = black_box((&mut machine, &mut counts));

    let mut updating = 0;
    for &state in M::ALL {
        machine.request(counts, state).unwrap();
        updating += instructions(|| updates(machine, counts, black_box(16), black_box(CALLS)));
    }
    let updates = CALLS * M::ALL.len();

    let targets: [M; CALLS] = core::array::from_fn(|call| M::ALL[call % M::ALL.len()]);
    let moving = instructions(|| assert!(requests(machine, counts, black_box(&targets))));

    let enters = M::ALL.len() + CALLS;
    assert_eq!(*counts, Counts { enters, updates, exits: enters - 1 });
    println!("update_instructions{suffix} {}", (updating + updates / 2) / updates);
    println!("transition_instructions{suffix} {}", (moving + CALLS / 2) / CALLS);
}

/// Prints the figures.
#[riscv_rt::entry]
fn main() -> ! {
    let (mut door, mut opened) = (Machine::new(black_box(&DOOR)), false);
    door.start(&mut opened).unwrap();
    door.send(&mut opened, Handle::Pull);
    door.update(&mut opened, black_box(100));
    assert!(opened && door.is_in(Door::Closed));

    measure(&SMALL, "");
    measure(&LARGE, "_200_states");
    process::exit(0)
}
