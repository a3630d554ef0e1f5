//! What the programs in `bin/` are made of.
//!
//! Each program is a list of functions and tables. The linker keeps what those reach and nothing
//! else, and the optimiser knows nothing of their callers, so all of `.text` is the cost of them.

#![no_std]

pub mod chart;
pub mod executor;

use detent_core::{ErrorKind, prelude::*};
#[cfg(feature = "alloc")]
use riscv as _;

/// Makes these values the roots of the program.
#[macro_export]
macro_rules! roots {
    ($($root:expr),+ $(,)?) => {
        #[allow(unsafe_code, reason = "the linker finds the roots by this name")]
        #[unsafe(no_mangle)]
        static ROOTS: &[&(dyn Sync + 'static)] = &[$(&$root),+];
    };
}

/// Makes a program of the calls of a connection manager. `RAM` is as large as one.
#[macro_export]
macro_rules! manager_program {
    ($manager:ty) => {
        use peers::Manager;

        static RAM: [u8; size_of::<$manager>()] = [0; _];

        $crate::roots!(
            RAM,
            <$manager>::start as fn(_, _) -> _,
            <$manager>::update as fn(_, _),
            <$manager>::send as fn(_, _) -> _,
            <$manager>::due_in_ms as fn(_) -> _,
            <$manager>::job as fn(_) -> _,
        );
    };
}

/// The calls of a flat machine, each as a function of its own.
#[expect(dead_code, reason = "the functions are linked and never called")]
pub struct FlatCalls<M: Fsm, T> {
    new: fn(&'static Table<M>) -> Machine<M>,
    start: fn(&mut Machine<M>, &mut T, M) -> Option<ErrorKind>,
    update: fn(&mut Machine<M>, &mut T, u32),
    request: fn(&mut Machine<M>, &mut T, M) -> Option<ErrorKind>,
    restart: fn(&mut Machine<M>, &mut T),
    reset: fn(&mut Machine<M>),
}

impl<M: Fsm<Data = Plain<T>>, T: 'static> FlatCalls<M, T> {
    /// All six.
    pub const ALL: Self = Self {
        new: Machine::new,
        start: Self::start,
        update: Machine::update,
        request: Self::request,
        restart: Machine::restart,
        reset: Machine::reset,
    };

    fn start(machine: &mut Machine<M>, data: &mut T, state: M) -> Option<ErrorKind> {
        machine.start_in(data, state).err().map(|error| error.kind())
    }

    fn request(machine: &mut Machine<M>, data: &mut T, state: M) -> Option<ErrorKind> {
        machine.request(data, state).err().map(|error| error.kind())
    }
}

states! {
    /// The first owner type.
    #[expect(missing_docs, reason = "the states mean nothing")]
    pub enum First { A, B, C, D }
    /// An owner type with other data, and more and sparser states.
    #[expect(missing_docs, reason = "the states mean nothing")]
    pub enum Second { A = 1, B = 3, C = 8, D = 9, E = 20 }
}

impl Fsm for First {
    type Data = Plain<u32>;
    type Event = ();
}

impl Fsm for Second {
    type Data = Plain<[u16; 3]>;
    type Event = ();
}

// `check` leaves callbacks out of the code sizes. It finds them as functions with `callback` in their
// name, and as the closures that `table!` inlines those in. So nothing else here may be a closure.
fn first_callback(count: &mut u32, _: &mut Ctx<First>) {
    *count += 1;
}

fn second_callback(counts: &mut [u16; 3], _: &mut Ctx<Second>) {
    counts[2] += 1;
}

table! {
    /// Four states with every callback.
    pub static FIRST_TABLE: Table<First> {
        A { enter first_callback; update first_callback; exit first_callback; }
        B { enter first_callback; update first_callback; exit first_callback; }
        C { enter first_callback; update first_callback; exit first_callback; }
        D { enter first_callback; update first_callback; exit first_callback; }
    }

    /// Five states with some.
    pub static SECOND_TABLE: Table<Second> {
        E { enter second_callback; }
        D { update second_callback; }
        C { exit second_callback; }
        B {}
        A {}
    }
}

/// A program must name an allocator once the core has its `alloc` feature.
#[cfg(feature = "alloc")]
#[global_allocator]
static HEAP: embedded_alloc::LlffHeap = embedded_alloc::LlffHeap::empty();

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
