//! Four machine types, all of the chart language, and every call that a machine has without `alloc`.

#![no_std]
#![no_main]

use core::{fmt::Write, hint::black_box};

use detent_core::{Memory, Queue, Recorder, Snapshot, TickClock};
use sizes::{FIRST_TABLE, First, FlatCalls, SECOND_TABLE, Second, chart::*, roots};

sizes::chart!(CHART_TABLE {});

states! { enum Whole { Both, Left, Jab, Spent, Right, Rest, Stroll, Over } }
events! { enum Message { Tap, Byte(u8) } }

impl Fsm for Whole {
    type Data = Plain<u32>;
    type Event = Message;
}

fn count(count: &mut u32, _: &mut Ctx<Whole>) {
    *count += 1;
}

fn is_odd(count: &u32, _: &Ctx<Whole>) -> bool {
    count % 2 == 1
}

fn number(count: &u32, _: &Ctx<Whole>) -> u32 {
    *count
}

table! {
    static WHOLE_TABLE: Table<Whole> {
        stack 2;
        seed;
        any { hold Tap for 100 ms; }

        Both {
            parallel;
            enter count, count;
            hold Byte;
            every 1000 ms when is_odd do count;
            always when !is_odd && (in(Busy) || in(Stroll)) => Over;

            Left {
                initial choose { when is_odd do count => Jab; else => Spent; };
                history deep;
                done => Left, reenter;
                Jab { tag Busy; on Byte(0x7e) during 4..=9 ticks do count; after 12 ticks => Spent; }
                Spent { final; }
            }
            Right {
                initial Rest;
                Rest { after 1000..5000 ms => random { 3 => Stroll; number => Jab; }; }
                Stroll { after once number => Rest; on Tap | Byte => push Rest; }
            }
        }
        Over { final; }
    }
}

type Recorded =
    Machine<Whole, Memory<{ WHOLE_TABLE.memory_bytes() }>, Recorder<8>, Queue<Message, 8>>;

fn outside(machine: &mut Recorded, data: &mut u32, name: &str, out: &mut dyn Write) {
    let results = [
        machine.start(data),
        machine.start_in(data, name),
        machine.request(data, name),
        machine.defer(name),
        machine.push(data, name),
        machine.pop(data),
        machine.reenter(data, name),
        machine.send_named(data, name).map(drop),
        Snapshot::from_bytes(name.as_bytes()).and_then(|snapshot| machine.restore(&snapshot)),
    ];
    for error in results.iter().filter_map(|result| result.as_ref().err()) {
        _ = write!(out, "{error}");
    }
    machine.update(data, black_box(1));
    machine.send(data, black_box(Message::Byte(1)));
    machine.restart(data);
    machine.set_seed(black_box(1));
    _ = black_box(machine.snapshot().write_bytes(&mut [0; Snapshot::MAX_BYTES]));
    _ = black_box(machine.checked(|machine| machine.due_in_ms(data)));
    read(machine, name);
    _ = write!(out, "{machine:?}{}", machine.recording());
    machine.stop(data);
}

fn inside(ctx: &mut Ctx<Whole>, name: &str) {
    black_box([ctx.request(name), ctx.defer(name), ctx.push(name), ctx.pop(), ctx.restart()]);
    black_box(ctx.send(black_box(Message::Byte(1))));
    black_box((ctx.dt_ms(), ctx.cause(), ctx.from(), ctx.to(), ctx.state(), ctx.event()));
    black_box((ctx.from_name(), ctx.to_name(), ctx.state_name()));
    black_box((ctx.reenter(name), ctx.send_named(name), ctx.random(black_box(1..7))));
    black_box((ctx.event_name(), ctx.periods()));
    ctx.report(black_box(Err(Message::Tap)));
    read(ctx, name);
}

fn read(status: &impl Status<Whole>, name: &str) {
    black_box((status.current(), status.previous(), status.is_in(name), status.time_in_ms(name)));
    black_box((status.current_name(), status.previous_name(), status.deferred_name()));
    black_box((status.time_in_state(), status.stack_depth(), status.overflows()));
    black_box((status.is_finished(), status.leaves().last(), status.held_events().last()));
    status.active().for_each(|state| _ = black_box(state));
}

roots!(
    FIRST_TABLE,
    FlatCalls::<First, _>::ALL,
    SECOND_TABLE,
    FlatCalls::<Second, _>::ALL,
    CHART_TABLE,
    <ChartCalls>::ALL,
    WHOLE_TABLE,
    outside as fn(&mut Recorded, &mut u32, &str, &mut dyn Write),
    inside as fn(&mut Ctx<Whole>, &str),
    TickClock::dt_ms as fn(&mut TickClock<32_768, 24>, u32) -> u32,
);
