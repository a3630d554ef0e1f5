//! A machine type that uses everything that a table can declare.

#![expect(missing_docs, reason = "the states and events mean nothing")]

use detent_core::{Memory, prelude::*};

states! { pub enum Nested { Outer, A, B, C } }
events! { pub enum Input { Go, Back } }

impl Fsm for Nested {
    type Data = Plain<u32>;
    type Event = Input;
}

fn chart_callback(count: &mut u32, _: &mut Ctx<Nested>) {
    *count += 1;
}

fn guard_callback(count: &u32, _: &Ctx<Nested>) -> bool {
    *count > 9
}

fn delay_callback(count: &u32, _: &Ctx<Nested>) -> u32 {
    *count
}

table! {
    pub static CHART_TABLE: Table<Nested> {
        stack 2;
        any { on Go => push C; }

        Outer {
            initial A;
            history deep;
            A { enter chart_callback; after 500 ms => B, carry; }
            B { update chart_callback; when guard_callback => A; }
        }
        C { on Back => pop; after delay_callback => Outer; }
    }
}

type Chart = Machine<Nested, Memory>;

/// The calls of [`FlatCalls`](crate::FlatCalls), and `send`.
#[expect(dead_code, reason = "the functions are linked and never called")]
pub struct ChartCalls {
    new: fn(&'static Table<Nested>) -> Chart,
    start: fn(&mut Chart, &mut u32, Nested) -> bool,
    update: fn(&mut Chart, &mut u32, u32),
    request: fn(&mut Chart, &mut u32, Nested) -> bool,
    restart: fn(&mut Chart, &mut u32),
    reset: fn(&mut Chart),
    send: fn(&mut Chart, &mut u32, Input) -> bool,
}

impl ChartCalls {
    pub const ALL: Self = Self {
        new: |table| Machine::new(table).with_memory(),
        start: |machine, data, state| machine.start_in(data, state).is_ok(),
        update: Chart::update,
        request: |machine, data, state| machine.request(data, state).is_ok(),
        restart: Chart::restart,
        reset: Chart::reset,
        send: Chart::send,
    };
}
