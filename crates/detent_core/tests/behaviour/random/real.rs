//! A [`Design`] on the real engine.

use detent_core::{
    Callback, GuardDef, HoldDef, MaybeMemory, MaybeQueue, MaybeRecorder, Memory, Queue, RuleDef,
    StateDef, States, TableBuilder, TableError, TimeDef, host::Key, limits::MEMORY, prelude::*,
};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

use super::design::{
    ACTIONS, Ask, Branch, Call, Design, Event, FAILURE, Guard, Hold, Hook, Input, Level, Rule,
    SEED, Seen, Step, TABLE, Target, Time, Trigger, Unit,
};

// The states of a design that are past these exist by name only.
states! { pub enum Id { S0 = 200, S1 = 3, S2, S3, S4 = 254, S5 = 0, S6, S7 = 90, S8, S9 } }
events! {
    #[derive(PartialEq, Serialize, Deserialize)] pub enum Signal { E0(u8), E1, E2, E3 }
}

impl Fsm for Id {
    type Data = Plain<World>;
    type Event = Signal;
}

const NAMES: [&str; 15] =
    ["S0", "S1", "S2", "S3", "S4", "S5", "S6", "S7", "S8", "S9", "S10", "S11", "S12", "S13", "S14"];
const EVENTS: [&str; 4] = ["E0", "E1", "E2", "E3"];
const TAGS: [&str; 2] = ["Busy", "Safe"];

/// The 3 of `S3` or `E3`.
pub fn number(name: &str) -> usize {
    name[1..].parse().unwrap()
}

/// A state as a variant where there is one, since variants and names take different paths.
pub fn key(state: usize) -> Key<'static, Id> {
    Id::from_name(NAMES[state]).map_or(Key::Name(NAMES[state]), Key::Variant)
}

pub fn signal(Event { kind, data }: Event) -> Signal {
    [Signal::E0(data), Signal::E1, Signal::E2, Signal::E3][kind].clone()
}

pub struct World {
    design: &'static Design,
    step: Step,
    pub calls: Vec<Call>,
}

impl World {
    pub fn new(design: &'static Design) -> Self {
        Self { design, step: Input::Start.into(), calls: Vec::new() }
    }

    /// Sets what guards and delays say.
    pub fn before(&mut self, step: &Step) -> &mut Self {
        self.step = *step;
        self
    }
}

/// A machine with room for any table.
pub type Roomy = Machine<Id, Memory<MEMORY>, (), Queue<Signal, 8>>;

pub fn roomy(design: &Design, rng: &mut Rng) -> Roomy {
    let mut machine = Machine::new(table(design, rng).unwrap()).with_memory_of().with_queue();
    machine.set_seed(SEED);
    machine
}

/// The design as a table. Its rows are in a random order, but for the regions of each state.
pub fn table(design: &Design, rng: &mut Rng) -> Result<&'static Table<Id>, TableError> {
    let mut rows = Vec::from_iter(0..design.states.len());
    rng.shuffle(&mut rows);
    for parallel in (0..rows.len()).filter(|&state| design.states[state].is_parallel) {
        let places = rows.iter_mut().filter(|row| design.states[**row].parent == parallel);
        places.zip(design.children(parallel)).for_each(|(place, region)| *place = region);
    }
    let table = Table::builder("random").stack(design.stack).queue(design.queue);
    let table = if design.level >= Level::Rich { table.seed() } else { table };
    let table = match design.table.initial.as_ref().unwrap() {
        Target::Go(state) => table.initial(NAMES[*state]),
        choice => table.initial_choice(target(choice)),
    };
    let table = design.table.holds.map(hold).into_iter().fold(table, TableBuilder::hold);
    let table = design.table.rules.iter().map(rule).fold(table, TableBuilder::any);
    rows.into_iter().map(|row| state(design, row)).fold(table, TableBuilder::state).build()
}

fn state(design: &Design, number: usize) -> StateDef<Id> {
    let state = &design.states[number];
    let mut def = StateDef::<Id>::new(NAMES[number]);
    def = if state.parent == TABLE { def } else { def.parent(NAMES[state.parent]) };
    def = if state.is_parallel { def.parallel() } else { def };
    def = if state.is_final { def.final_state() } else { def };
    def = match &state.initial {
        Some(Target::Go(child)) => def.initial(NAMES[*child]),
        Some(choice) => def.initial_choice(target(choice)),
        None => def,
    };
    def = state.holds.map(hold).into_iter().fold(def, StateDef::hold);
    def = state.history.into_iter().fold(def, StateDef::history);
    def = state.tag.map(|tag| TAGS[tag]).into_iter().fold(def, StateDef::tag);
    let [enter, update, exit] = &state.callbacks;
    def = enter.iter().fold(def, |def, _| def.enter(|me, ctx| callback(Hook::Enter, me, ctx)));
    def = update.iter().fold(def, |def, _| def.update(|me, ctx| callback(Hook::Update, me, ctx)));
    def = exit.iter().fold(def, |def, _| def.exit(|me, ctx| callback(Hook::Exit, me, ctx)));
    state.rules.iter().map(rule).fold(def, StateDef::rule)
}

fn hold(Hold { kind, limit, is_latest }: Hold) -> HoldDef {
    let def = match (HoldDef::new(EVENTS[kind]), limit) {
        (def, Some((Unit::Ms, ms))) => def.for_ms(ms),
        (def, Some((Unit::Ticks, ticks))) => def.for_ticks(ticks),
        (def, None) => def,
    };
    if is_latest { def.latest() } else { def }
}

fn rule(rule: &Rule) -> RuleDef<Id> {
    let def = branch(&rule.branch);
    let def = match rule.trigger {
        Trigger::Event(one, other) if one == other => def.on(EVENTS[one]),
        Trigger::Event(one, other) => def.on(EVENTS[one]).or_on(EVENTS[other]),
        Trigger::Poll => def,
        Trigger::After(length) => def.after_time(time(length)),
        Trigger::Every(length) => def.every(time(length)),
        Trigger::Always => def.always(),
        Trigger::Done => def.done(),
    };
    let def = match rule.during {
        Some((Unit::Ms, first, last)) => def.during_ms(first..last + 1),
        Some((Unit::Ticks, first, last)) => def.during_ticks(first..=last),
        None => def,
    };
    let def = match rule.lasts {
        Some((Unit::Ms, ms)) => def.for_ms(ms),
        Some((Unit::Ticks, ticks)) => def.for_ticks(ticks),
        None => def,
    };
    let def = if rule.reenter { def.reenter() } else { def };
    if rule.carry { def.carry() } else { def }
}

fn branch(branch: &Branch) -> RuleDef<Id> {
    const ALL: [Callback<Id>; ACTIONS] =
        [action::<0>, action::<1>, action::<2>, action::<3>, action::<4>, action::<5>];
    let def = branch.guard.iter().map(guard).fold(target(&branch.target), RuleDef::guard);
    branch.action.iter().fold(def, |def, &number| def.action(NAMES[number], ALL[number]))
}

fn target(target: &Target) -> RuleDef<Id> {
    match target {
        Target::Stay => RuleDef::stay(),
        Target::Go(state) => RuleDef::to(NAMES[*state]),
        Target::Push(state) => RuleDef::push(NAMES[*state]),
        Target::Pop => RuleDef::pop(),
        Target::Choose(branches) => RuleDef::choose(branches.iter().map(branch)),
        Target::Random(branches) => RuleDef::random(branches.iter().map(weighed)),
        Target::Best(margin, branches) => {
            RuleDef::best(branches.iter().map(weighed)).margin(*margin)
        }
    }
}

fn weighed((weight, it): &(Option<u32>, Branch)) -> RuleDef<Id> {
    let read = |world: &World, _: &Ctx<Id>| 2 * u32::from(world.step.guards[0]);
    weight.map_or_else(|| branch(it).weight_from("read", read), |fixed| branch(it).weight(fixed))
}

fn guard(it: &Guard) -> GuardDef<Id> {
    match it {
        Guard::Flag(0) => GuardDef::<Id>::new("first", |world, _| world.step.guards[0]),
        Guard::Flag(_) => GuardDef::<Id>::new("second", |world, _| world.step.guards[1]),
        Guard::In(state) => GuardDef::is_in(NAMES[*state]),
        Guard::Tag(tag) => GuardDef::is_in(TAGS[*tag]),
        Guard::Not(operand) => !guard(operand),
        Guard::And(left, right) => guard(left).and(guard(right)),
        Guard::Or(left, right) => guard(left).or(guard(right)),
    }
}

fn time(time: Time) -> TimeDef<Id> {
    match time {
        Time::Fixed(Unit::Ms, ms) => TimeDef::ms(ms),
        Time::Fixed(Unit::Ticks, ticks) => TimeDef::ticks(ticks),
        Time::Drawn(Unit::Ms, start, end) => TimeDef::random_ms(start..end),
        Time::Drawn(Unit::Ticks, start, end) => TimeDef::random_ticks(start..end),
        Time::Read => TimeDef::<Id>::read("delay", |world, _| world.step.delay_ms),
        Time::Once => TimeDef::<Id>::once("delay", |world, _| world.step.delay_ms),
    }
}

fn callback(hook: Hook, world: &mut World, ctx: &mut Ctx<Id>) {
    let (state, time_ms) = (number(ctx.state_name()), ctx.time_in_state_ms());
    let asks = world.design.states[state].callbacks[hook as usize].iter().flatten();
    let due = asks.filter(|&&(from_ms, _)| time_ms >= from_ms);
    call(hook, None, due.map(|&(_, ask)| ask), world, ctx);
}

fn action<const NUMBER: usize>(world: &mut World, ctx: &mut Ctx<Id>) {
    let asks = world.design.actions[NUMBER].iter().copied();
    call(Hook::Action, Some((NUMBER, ctx.periods())), asks, world, ctx);
}

fn call(
    hook: Hook,
    action: Option<(usize, u32)>,
    asks: impl Iterator<Item = Ask>,
    world: &mut World,
    ctx: &mut Ctx<Id>,
) {
    let answers = asks.map(|ask| {
        let answer = match ask {
            Ask::Request(state) => ctx.request(key(state)),
            Ask::Defer(state) => ctx.defer(key(state)),
            Ask::Push(state) => ctx.push(key(state)),
            Ask::Pop => ctx.pop(),
            Ask::Restart => ctx.restart(),
            Ask::Reenter(state) => ctx.reenter(key(state)),
            Ask::Send(event) => ctx.send(signal(event)),
            Ask::DropHeld(Some(kind)) => ctx.drop_held(EVENTS[kind]),
            Ask::DropHeld(None) => {
                ctx.drop_all_held();
                return 1;
            }
            Ask::Draw => return ctx.random(0..1000),
            Ask::Fail => {
                ctx.report(Err(Signal::E3));
                return 1;
            }
            Ask::Flip(guard) => {
                world.step.guards[guard] ^= true;
                return 1;
            }
        };
        answer.is_ok().into()
    });
    let answers = answers.collect();
    let (from, to) = (ctx.from_name().map(number), ctx.to_name().map(number));
    world.calls.push(Call {
        hook,
        action,
        state: Some(ctx.state_name()).filter(|name| !name.is_empty()).map(number),
        time_ms: ctx.time_in_state_ms(),
        dt_ms: ctx.dt_ms(),
        current: ctx.current_name().map(number),
        change: ctx.cause().map(|cause| (from, to, cause)),
        event: ctx.event().map(|signal| match *signal {
            Signal::E0(data) => Event { kind: 0, data },
            Signal::E1 => Event { kind: 1, data: 0 },
            Signal::E2 => Event { kind: 2, data: 0 },
            Signal::E3 => FAILURE,
        }),
        answers,
    });
}

pub trait Real {
    fn play(&mut self, world: &mut World, step: &Step) -> Seen;
}

impl<S: MaybeMemory, R: MaybeRecorder, Q: MaybeQueue<Signal>> Real for Machine<Id, S, R, Q> {
    fn play(&mut self, world: &mut World, step: &Step) -> Seen {
        world.before(step);
        let mut accepted = true;
        match step.input {
            Input::Start => accepted = self.start(world).is_ok(),
            Input::Ask(Ask::Request(to)) => accepted = self.request(world, key(to)).is_ok(),
            Input::Ask(Ask::Defer(to)) => accepted = self.defer(key(to)).is_ok(),
            Input::Ask(Ask::Push(to)) => accepted = self.push(world, key(to)).is_ok(),
            Input::Ask(Ask::Pop) => accepted = self.pop(world).is_ok(),
            Input::Ask(Ask::Reenter(to)) => accepted = self.reenter(world, key(to)).is_ok(),
            Input::Ask(Ask::Send(event)) => accepted = self.send(world, signal(event)),
            Input::Ask(Ask::Restart) => self.restart(world),
            Input::Ask(Ask::Flip(_) | Ask::Draw | Ask::DropHeld(_) | Ask::Fail) => {
                panic!("only a callback can do {step:?}")
            }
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
            tags: TAGS.map(|tag| self.is_in(tag)),
            held: self.held_events().map(number).collect(),
            is_finished: self.is_finished(),
        }
    }
}
