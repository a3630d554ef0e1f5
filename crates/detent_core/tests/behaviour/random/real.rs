//! A [`Design`] on the real engine.

use detent_core::{
    Memory, Recorder, RuleDef, StateDef, States, TableBuilder, host::Key, prelude::*,
};
use fastrand::Rng;

use super::design::{Action, Ask, Call, Design, Event, Hook, Input, Rule, Step, Trigger};

// The states of a design that are past these exist by name only.
states! { pub enum Id { S0 = 200, S1 = 3, S2, S3, S4 = 254, S5 = 0, S6, S7 = 90, S8, S9 } }
events! { pub enum Signal { E0(u8), E1(u8), E2(u8) } }

impl Fsm for Id {
    type Data = Plain<World>;
    type Event = Signal;
}

const NAMES: [&str; 15] =
    ["S0", "S1", "S2", "S3", "S4", "S5", "S6", "S7", "S8", "S9", "S10", "S11", "S12", "S13", "S14"];

fn number(name: &str) -> usize {
    NAMES.iter().position(|&known| known == name).unwrap()
}

/// A state as a variant where there is one, since variants and names take different paths.
fn key(state: usize) -> Key<'static, Id> {
    Id::from_name(NAMES[state]).map_or(Key::Name(NAMES[state]), Key::Variant)
}

fn signal(Event { kind, data }: Event) -> Signal {
    [Signal::E0, Signal::E1, Signal::E2][kind](data)
}

pub struct World {
    design: &'static Design,
    step: Step,
    calls: Vec<Call>,
}

impl World {
    pub fn new(design: &'static Design) -> Self {
        Self { design, step: Input::Start.into(), calls: Vec::new() }
    }
}

/// All that can be seen of one step.
#[derive(Debug, PartialEq)]
pub struct Seen {
    pub accepted: bool,
    pub calls: Vec<Call>,
    pub active: Vec<(usize, u32)>,
    pub previous: Option<usize>,
    pub deferred: Option<usize>,
    pub stack_depth: usize,
    pub overflows: u8,
}

/// The design as a table, with its rows in a random order.
pub fn table(design: &Design, rng: &mut Rng) -> &'static Table<Id> {
    let mut rows: Vec<_> = (0..design.states.len()).map(|number| state(design, number)).collect();
    rng.shuffle(&mut rows);
    let table = Table::builder("random").initial(NAMES[design.initial]).stack(design.stack);
    let table = design.any.iter().map(rule).fold(table, TableBuilder::any);
    rows.into_iter().fold(table, TableBuilder::state).build().unwrap()
}

fn state(design: &Design, number: usize) -> StateDef<Id> {
    let state = &design.states[number];
    let mut def = StateDef::<Id>::new(NAMES[number]);
    def = state.parent.iter().fold(def, |def, &parent| def.parent(NAMES[parent]));
    def = state.initial.iter().fold(def, |def, &child| def.initial(NAMES[child]));
    def = state.history.into_iter().fold(def, StateDef::history);
    let [enter, update, exit] = &state.callbacks;
    def = enter.iter().fold(def, |def, _| def.enter(|world, ctx| call(Hook::Enter, world, ctx)));
    def = update.iter().fold(def, |def, _| def.update(|world, ctx| call(Hook::Update, world, ctx)));
    def = exit.iter().fold(def, |def, _| def.exit(|world, ctx| call(Hook::Exit, world, ctx)));
    state.rules.iter().map(rule).fold(def, StateDef::rule)
}

fn rule(rule: &Rule) -> RuleDef<Id> {
    let def: RuleDef<Id> = match rule.action {
        Action::Go(target) => RuleDef::to(NAMES[target]),
        Action::Push(target) => RuleDef::push(NAMES[target]),
        Action::Pop => RuleDef::pop(),
    };
    let def = match rule.trigger {
        Trigger::Event(kind) => def.on(["E0", "E1", "E2"][kind]),
        Trigger::Guard => def,
        Trigger::After(ms) => def.after_ms(ms),
        Trigger::AfterDelay => def.after("delay", |world, _| world.step.delay_ms),
    };
    let def = match rule.guard {
        None => def,
        Some(0) => def.when("first", |world, _| world.step.guards[0]),
        Some(_) => def.when("second", |world, _| world.step.guards[1]),
    };
    let def = if rule.reenter { def.reenter() } else { def };
    if rule.carry { def.carry() } else { def }
}

fn call(hook: Hook, world: &mut World, ctx: &mut Ctx<Id>) {
    let (state, time_ms) = (number(ctx.state_name()), ctx.time_in_state_ms());
    let asks = world.design.states[state].callbacks[hook as usize].iter().flatten();
    let answers = asks.filter(|&&(from_ms, _)| time_ms >= from_ms).map(|&(_, ask)| match ask {
        Ask::Request(state) => ctx.request(key(state)),
        Ask::Defer(state) => ctx.defer(key(state)),
        Ask::Push(state) => ctx.push(key(state)),
        Ask::Pop => ctx.pop(),
        Ask::Restart => ctx.restart(),
        Ask::Send(event) => ctx.send(signal(event)),
    });
    let answers = answers.map(|answer| answer.is_ok()).collect();
    let (from, to) = (ctx.from_name().map(number), ctx.to_name().map(number));
    world.calls.push(Call {
        hook,
        state,
        time_ms,
        dt_ms: ctx.dt_ms(),
        current: number(ctx.current_name().unwrap()),
        change: ctx.cause().map(|cause| (from, to, cause)),
        event: ctx.event().map(|signal| match *signal {
            Signal::E0(data) => Event { kind: 0, data },
            Signal::E1(data) => Event { kind: 1, data },
            Signal::E2(data) => Event { kind: 2, data },
        }),
        answers,
    });
}

pub trait Real {
    fn play(&mut self, world: &mut World, step: &Step) -> Seen;
}

macro_rules! real {
    ($($machine:ty),*) => {$(
        impl Real for $machine {
            fn play(&mut self, world: &mut World, step: &Step) -> Seen {
                world.step = *step;
                let mut accepted = true;
                match step.input {
                    Input::Start => accepted = self.start(world).is_ok(),
                    Input::Ask(Ask::Request(to)) => accepted = self.request(world, key(to)).is_ok(),
                    Input::Ask(Ask::Defer(to)) => accepted = self.defer(key(to)).is_ok(),
                    Input::Ask(Ask::Push(to)) => accepted = self.push(world, key(to)).is_ok(),
                    Input::Ask(Ask::Pop) => accepted = self.pop(world).is_ok(),
                    Input::Ask(Ask::Send(event)) => accepted = self.send(world, signal(event)),
                    Input::Ask(Ask::Restart) => self.restart(world),
                    Input::Update(dt_ms) => self.update(world, dt_ms),
                    Input::Stop => self.stop(world),
                    Input::Reset => self.reset(),
                }
                Seen {
                    accepted,
                    calls: std::mem::take(&mut world.calls),
                    active: self.active().map(|(name, ms)| (number(name), ms)).collect(),
                    previous: self.previous_name().map(number),
                    deferred: self.deferred_name().map(number),
                    stack_depth: self.stack_depth(),
                    overflows: self.overflows(),
                }
            }
        }
    )*};
}

real!(Machine<Id>, Machine<Id, Memory>, Machine<Id, Memory, Recorder<4>>);
