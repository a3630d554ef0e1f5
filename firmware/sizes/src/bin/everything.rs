//! Three machine types, and every call that a machine has without `alloc`.

#![no_std]
#![no_main]

use core::{fmt::Write, hint::black_box};

use detent_core::{Ctx, Machine, Memory, Recorder, Snapshot, Status, TickClock};
use sizes::{
    CHART_TABLE, ChartCalls, FIRST_TABLE, First, FlatCalls, Input, Nested, SECOND_TABLE, Second,
    roots,
};

type Recorded = Machine<Nested, Memory, Recorder<8>>;

fn outside(machine: &mut Recorded, data: &mut u32, name: &str, out: &mut dyn Write) {
    let results = [
        machine.start(data),
        machine.start_in(data, name),
        machine.request(data, name),
        machine.defer(name),
        machine.push(data, name),
        machine.pop(data),
        Snapshot::from_bytes(name.as_bytes()).and_then(|snapshot| machine.restore(&snapshot)),
    ];
    for error in results.iter().filter_map(|result| result.as_ref().err()) {
        _ = write!(out, "{error}");
    }
    machine.update(data, black_box(1));
    machine.send(data, black_box(Input::Go));
    machine.restart(data);
    black_box((machine.due_in_ms(data), machine.snapshot().to_bytes()));
    read(machine, name);
    _ = write!(out, "{machine:?}{}", machine.recording());
    machine.stop(data);
}

fn inside(ctx: &mut Ctx<Nested>, name: &str) {
    black_box([ctx.request(name), ctx.defer(name), ctx.push(name), ctx.pop(), ctx.restart()]);
    black_box(ctx.send(black_box(Input::Go)));
    black_box((ctx.dt_ms(), ctx.cause(), ctx.from(), ctx.to(), ctx.state(), ctx.event()));
    black_box((ctx.from_name(), ctx.to_name(), ctx.state_name()));
    read(ctx, name);
}

fn read(status: &impl Status<Nested>, name: &str) {
    black_box((status.current(), status.previous(), status.is_in(name), status.time_in_ms(name)));
    black_box((status.current_name(), status.previous_name(), status.deferred_name()));
    black_box((status.time_in_state(), status.stack_depth(), status.overflows()));
    status.active().for_each(|state| _ = black_box(state));
}

roots!(
    FIRST_TABLE,
    FlatCalls::<First, _>::ALL,
    SECOND_TABLE,
    FlatCalls::<Second, _>::ALL,
    CHART_TABLE,
    ChartCalls::ALL,
    outside as fn(&mut Recorded, &mut u32, &str, &mut dyn Write),
    inside as fn(&mut Ctx<Nested>, &str),
    TickClock::dt_ms as fn(&mut TickClock<32_768, 24>, u32) -> u32,
);
