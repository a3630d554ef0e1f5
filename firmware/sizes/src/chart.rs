//! A machine type that is a chart, and the programs that are made of it.

#![expect(missing_docs, reason = "the states and events mean nothing")]

pub use detent_core::prelude::*;
use detent_core::{MaybeRecorder, Memory};

states! { pub enum Nested { Outer, A, B, C, D, E, F } }
events! { pub enum Input { Go, Back } }

impl Fsm for Nested {
    type Data = Plain<u32>;
    type Event = Input;
}

pub fn chart_callback(count: &mut u32, _: &mut Ctx<Nested>) {
    *count += 1;
}

pub fn guard_callback(count: &u32, _: &Ctx<Nested>) -> bool {
    *count > 9
}

pub fn delay_callback(count: &u32, _: &Ctx<Nested>) -> u32 {
    *count
}

/// Declares a table that has nesting, history, a stack and each plain kind of rule, and these states.
#[macro_export]
macro_rules! chart {
    ($name:ident { $($states:tt)* }) => {
        detent_core::table! {
            static $name: Table<Nested> {
                stack 2;
                any { on Go => push C; }

                Outer {
                    initial A;
                    history deep;
                    A { enter chart_callback; after 500 ms => B, carry; }
                    B { update chart_callback; when guard_callback => A; }
                }
                C { on Back => pop; after delay_callback => Outer; }
                $($states)*
            }
        }
    };
}

/// Makes the program `chart`, with these states added to its table.
#[macro_export]
macro_rules! chart_program {
    ($($states:tt)*) => {
        use $crate::chart::*;

        $crate::chart!(TABLE { $($states)* });
        $crate::roots!(TABLE, <ChartCalls>::ALL);
    };
}

pub type Chart<R = ()> = Machine<Nested, Memory, R>;

/// The calls of [`FlatCalls`](crate::FlatCalls), and `send`.
#[expect(dead_code, reason = "the functions are linked and never called")]
pub struct ChartCalls<R = ()> {
    new: fn(&'static Table<Nested>) -> Chart,
    start: fn(&mut Chart<R>, &mut u32, Nested) -> bool,
    update: fn(&mut Chart<R>, &mut u32, u32),
    request: fn(&mut Chart<R>, &mut u32, Nested) -> bool,
    restart: fn(&mut Chart<R>, &mut u32),
    reset: fn(&mut Chart<R>),
    send: fn(&mut Chart<R>, &mut u32, Input) -> bool,
}

impl<R: MaybeRecorder> ChartCalls<R> {
    pub const ALL: Self = Self {
        new: Self::machine,
        start: Self::start,
        update: Chart::update,
        request: Self::request,
        restart: Chart::restart,
        reset: Chart::reset,
        send: Chart::send,
    };

    fn machine(table: &'static Table<Nested>) -> Chart {
        Machine::new(table).with_memory()
    }

    fn start(machine: &mut Chart<R>, data: &mut u32, state: Nested) -> bool {
        machine.start_in(data, state).is_ok()
    }

    fn request(machine: &mut Chart<R>, data: &mut u32, state: Nested) -> bool {
        machine.request(data, state).is_ok()
    }
}
