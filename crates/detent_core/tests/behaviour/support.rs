//! One machine type for most tests, whose callbacks write down that they ran.

pub use State::*;
pub use detent_core::{Error, ErrorKind, Memory, prelude::*};

states! {
    /// The ids are sparse and out of order. No table has `Absent`.
    pub enum State {
        A = 7, B = 254, C = 0, D = 100, A1, A2, B1, B2, X, Y, Absent
    }
}

events! {
    pub enum Input { Go, Back, Jump(u32), Hit { damage: u8 } }
}

impl Fsm for State {
    type Data = Plain<Log>;
    type Event = Input;
}

type Reaction = fn(&mut Log, &mut Ctx<State>);

/// The calls so far, and what some of them are to do.
#[derive(Clone, Default)]
pub struct Log {
    calls: Vec<String>,
    reactions: Vec<(&'static str, Reaction)>,
    /// What the guard [`ready`] says.
    pub ready: bool,
    /// What the delay [`patience`] says.
    pub patience_ms: u32,
}

impl Log {
    /// Runs `reaction` inside each call such as `"enter A"`.
    pub fn on(&mut self, call: &'static str, reaction: Reaction) {
        self.reactions.push((call, reaction));
    }

    /// Makes each call such as `"enter A"` note all that it is told.
    pub fn detail(&mut self, call: &'static str) {
        self.on(call, |log, ctx| {
            let [from, to] = [ctx.from_name(), ctx.to_name()].map(|name| name.unwrap_or("-"));
            let cause = ctx.cause().map_or("-", Cause::as_str);
            let (current, time) = (ctx.current_name().unwrap(), ctx.time_in_state_ms());
            log.note(format!("[{from}>{to} {cause} in {current} at {time} dt {}]", ctx.dt_ms()));
        });
    }

    pub fn note(&mut self, text: impl ToString) {
        self.calls.push(text.to_string());
    }

    /// Notes the answer that a callback got.
    pub fn answer(&mut self, answer: detent_core::Answer) {
        self.note(if answer.is_ok() {
            "ok".into()
        } else {
            format!("{:?}", kind(answer.result()))
        });
    }

    /// The calls since the last time, with commas between.
    pub fn take(&mut self) -> String {
        std::mem::take(&mut self.calls).join(", ")
    }

    fn called(&mut self, hook: &str, ctx: &mut Ctx<State>) {
        let call = format!("{hook} {}", ctx.state_name());
        self.note(&call);
        for (_, reaction) in self.reactions.clone().iter().filter(|(on, _)| *on == call) {
            reaction(self, ctx);
        }
    }
}

pub fn enter(log: &mut Log, ctx: &mut Ctx<State>) {
    log.called("enter", ctx);
}

pub fn update(log: &mut Log, ctx: &mut Ctx<State>) {
    log.called("update", ctx);
}

pub fn exit(log: &mut Log, ctx: &mut Ctx<State>) {
    log.called("exit", ctx);
}

/// An action.
pub fn first(log: &mut Log, ctx: &mut Ctx<State>) {
    log.called("first", ctx);
}

/// Another action.
pub fn second(log: &mut Log, ctx: &mut Ctx<State>) {
    log.called("second", ctx);
}

pub fn ready(log: &Log, _: &Ctx<State>) -> bool {
    log.ready
}

pub fn patience(log: &Log, _: &Ctx<State>) -> u32 {
    log.patience_ms
}

#[track_caller]
pub fn kind<T: std::fmt::Debug>(result: Result<T, Error>) -> ErrorKind {
    result.unwrap_err().kind()
}

/// A reaction that asks the machine for things and ignores the answers.
macro_rules! asks {
    ($($call:ident($($arg:expr)?)),+) => { |_, ctx| { $(ctx.$call($($arg)?);)+ } };
}
pub(crate) use asks;

table! {
    pub static FLAT: Table<State> {
        A { enter enter; update update; exit exit; }
        B { enter enter; update update; exit exit; }
        C { enter enter; update update; exit exit; }
        D { enter enter; update update; exit exit; }
        X {}
    }

    pub static NESTED: Table<State> {
        stack 2;
        A {
            enter enter; update update; exit exit;
            initial A1;
            history deep;
            A1 { enter enter; update update; exit exit; }
            A2 {
                enter enter; update update; exit exit;
                initial X;
                X { enter enter; update update; exit exit; }
                Y { enter enter; update update; exit exit; }
            }
        }
        B {
            enter enter; update update; exit exit;
            initial B1;
            B1 { enter enter; update update; exit exit; }
            B2 { enter enter; update update; exit exit; }
        }
        C { enter enter; update update; exit exit; }
    }
}

/// A machine of [`FLAT`] that has entered `A`, and an empty log.
pub fn flat() -> (Machine<State>, Log) {
    let mut machine = Machine::new(&FLAT);
    machine.start(&mut Log::default()).unwrap();
    (machine, Log::default())
}

/// A machine with memory that has started, and an empty log.
pub fn started(table: &'static Table<State>) -> (Machine<State, Memory>, Log) {
    let mut machine = Machine::new(table).with_memory().with_seed(0);
    machine.start(&mut Log::default()).unwrap();
    (machine, Log::default())
}

/// The active states with their clocks, such as `A 30 > A1 10`.
pub fn clocks(machine: &impl Status<State>) -> String {
    let active: Vec<_> = machine.active().map(|(name, ms)| format!("{name} {ms}")).collect();
    active.join(" > ")
}

/// The active leaves, such as `A1 B2`.
pub fn leaves(machine: &impl Status<State>) -> String {
    machine.leaves().collect::<Vec<_>>().join(" ")
}

/// A state of a named machine that logs as the tables' states do.
#[cfg(feature = "alloc")]
#[derive(Clone, Default)]
pub struct Logged {
    pub visits: u32,
}

#[cfg(feature = "alloc")]
impl NamedState<State> for Logged {
    fn fields() -> Fields<Self> {
        Fields::transient()
    }

    fn enter(&mut self, log: &mut Log, ctx: &mut Ctx<State>) {
        self.visits += 1;
        enter(log, ctx);
    }

    fn update(&mut self, log: &mut Log, ctx: &mut Ctx<State>) {
        update(log, ctx);
    }

    fn exit(&mut self, log: &mut Log, ctx: &mut Ctx<State>) {
        exit(log, ctx);
    }
}

/// A named machine with `Idle`, `Chase` and `Attack` that has entered `Idle`, and an empty log.
#[cfg(feature = "alloc")]
pub fn named() -> (NamedMachine<State>, Log) {
    let mut machine = NamedMachine::new("enemy");
    for name in ["Idle", "Chase", "Attack"] {
        machine.add(name, Logged::default()).unwrap();
    }
    machine.start_in(&mut Log::default(), "Idle").unwrap();
    (machine, Log::default())
}

/// A file in the repository's `tests/golden`.
pub fn golden(name: &str) -> Vec<u8> {
    let path = format!("{}/../../tests/golden/{name}", env!("CARGO_MANIFEST_DIR"));
    std::fs::read(&path).unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// A machine of [`NESTED`] that uses every part of a snapshot. The golden files hold it.
pub fn busy() -> (Machine<State, Memory>, Log) {
    let (mut machine, mut log) = started(&NESTED);
    log.on("enter C", asks!(request(B)));
    log.on("enter B", asks!(request(C)));
    machine.request(&mut log, Y).unwrap();
    machine.request(&mut log, C).unwrap();
    let mut log = Log::default();
    machine.request(&mut log, C).unwrap();
    machine.push(&mut log, B1).unwrap();
    machine.update(&mut log, 70_000);
    machine.request(&mut log, B2).unwrap();
    machine.update(&mut log, 400);
    machine.defer(A).unwrap();
    (machine, Log::default())
}
