//! Replays the recordings of flat tables on the 32-bit target, each on a `table!` of its own.

#![no_std]
#![no_main]

use core::fmt::{self, Debug, Write};

use detent_core::{States, prelude::*};
use semihosting::{println, process};

#[derive(Clone, Copy, Debug)]
enum Op {
    Start(Id),
    Request(Id),
    Update(u32),
    Restart,
    Reset,
}

struct Case {
    name: &'static str,
    table: &'static Table<Id>,
    /// What callbacks ask for: in which state and callback, from what time in state, and what.
    actions: &'static [(u8, &'static str, u32, Op)],
    ops: &'static [Op],
    /// A line for each callback, and one after each step.
    expected: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/cases.rs"));

impl Fsm for Id {
    type Data = Plain<Replay>;
    type Event = ();
}

struct Replay {
    case: &'static Case,
    step: usize,
    /// What is still to be written.
    expected: &'static str,
}

impl Write for Replay {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.expected = self.expected.strip_prefix(text).ok_or(fmt::Error)?;
        Ok(())
    }
}

impl Replay {
    fn check(&mut self, line: fmt::Arguments) {
        let expected = self.expected.lines().next().unwrap_or("nothing more");
        let agrees = writeln!(self, "{line}").is_ok();
        assert!(agrees, "{}, step {}: got `{line}`, not `{expected}`", self.case.name, self.step);
    }

    fn callback(&mut self, ctx: &mut Ctx<Id>, hook: &str, told: impl Debug) {
        let (state, time_ms) = (ctx.state().unwrap().id(), ctx.time_in_state_ms());
        self.check(format_args!("{hook} {state} {time_ms} {told:?}"));
        for &(owner, owner_hook, from_ms, op) in self.case.actions {
            if (owner, owner_hook) == (state, hook) && time_ms >= from_ms {
                match op {
                    Op::Request(state) => ctx.request(state),
                    Op::Restart => ctx.restart(),
                    _ => panic!("{}: a callback cannot ask for {op:?}", self.case.name),
                };
            }
        }
    }
}

fn enter(replay: &mut Replay, ctx: &mut Ctx<Id>) {
    replay.callback(ctx, "enter", ctx.from().map(Id::id));
}

fn update(replay: &mut Replay, ctx: &mut Ctx<Id>) {
    replay.callback(ctx, "update", ctx.dt_ms());
}

fn exit(replay: &mut Replay, ctx: &mut Ctx<Id>) {
    replay.callback(ctx, "exit", ctx.to().map(Id::id));
}

fn replay(case: &'static Case) {
    let mut machine = Machine::new(case.table);
    let mut replay = Replay { case, step: 0, expected: case.expected };
    for &op in case.ops {
        replay.step += 1;
        let mut accepted = None;
        match op {
            // The recordings do not say whether a start was accepted.
            Op::Start(state) => _ = machine.start_in(&mut replay, state),
            Op::Request(state) => accepted = Some(machine.request(&mut replay, state).is_ok()),
            Op::Update(dt_ms) => machine.update(&mut replay, dt_ms),
            Op::Restart => machine.restart(&mut replay),
            Op::Reset => machine.reset(),
        }
        let (current, previous) = (machine.current().map(Id::id), machine.previous().map(Id::id));
        let (time_ms, overflows) = (machine.time_in_state_ms(), machine.overflows());
        replay.check(format_args!("{accepted:?} {current:?} {previous:?} {time_ms} {overflows}"));
    }
}

/// Prints how many scenarios agree, or panics at the first that does not.
#[riscv_rt::entry]
fn main() -> ! {
    CASES.iter().for_each(replay);
    println!("{}", CASES.len());
    process::exit(0)
}
