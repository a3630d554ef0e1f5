//! A table with kernels, to show that `check` would find them.

#![no_std]
#![no_main]

use detent_core::{Access, prelude::*};

/// Data that asks for kernels, as Bevy's does.
struct Crowd;

impl Access for Crowd {
    type Me<'w, 's> = u32;
    type Env<'a, 'w: 'a, 's: 'a> = ();

    const HAS_KERNELS: bool = true;
    type Selection<'b, 'w: 'b, 's: 'b, M: Fsm> = ();
    type Alone = ();
}

states! { enum Member { Only } }
impl Fsm for Member {
    type Data = Crowd;
    type Event = ();
}
table! { static TABLE: Table<Member> { Only { update |count, _| *count += 1; } } }

sizes::roots!(TABLE);
