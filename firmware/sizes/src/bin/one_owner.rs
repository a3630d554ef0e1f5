//! One flat machine type, and a machine of it.

#![no_std]
#![no_main]

use detent_core::Machine;
use sizes::{FIRST_TABLE, First, FlatCalls, roots};

static MACHINE: Machine<First> = Machine::new(&FIRST_TABLE);

roots!(MACHINE, FlatCalls::<First, _>::ALL);
