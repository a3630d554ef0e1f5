//! A real machine for a random chart, whose functions say what a test wants them to.

use std::{cell::RefCell, collections::VecDeque};

use detent_chart::{Answer, Call, Registry, Run, tools};
use detent_core::{
    Memory,
    host::{Cursor, Position, Trace, Tracer, View},
    prelude::*,
};

use crate::generate::LONGEST;

states! { pub enum Any { Unused } }

impl Fsm for Any {
    type Data = Plain<RefCell<Oracle>>;
    type Event = ();
}

pub type Real = Machine<Any, Memory<128>>;

pub fn new(table: &'static Table<Any>) -> Real {
    Machine::new(table).with_memory_of()
}

/// The answers of one call.
#[derive(Default)]
pub struct Oracle {
    /// Those to give, in order. With none, `counter` gives each combination in turn.
    script: Option<VecDeque<(String, u32)>>,
    counter: Vec<(usize, usize)>,
    asked: usize,
    /// What `a` and `b` have said since the last callback.
    said: [Option<bool>; 2],
    excludes: bool,
    has_strayed: bool,
}

impl Oracle {
    pub fn new(excludes: bool) -> RefCell<Self> {
        RefCell::new(Self { excludes, ..Self::default() })
    }

    /// Goes on to the next combination. False after the last.
    pub fn advance(&mut self) -> bool {
        (self.asked, self.said) = (0, [None; 2]);
        while self.counter.pop_if(|(digit, base)| *digit + 1 == *base).is_some() {}
        self.counter.last_mut().map(|(digit, _)| *digit += 1).is_some()
    }

    fn answer(&mut self, function: &str, options: &[u32]) -> u32 {
        if let Some(script) = &mut self.script {
            let next = script.pop_front().filter(|(name, _)| name == function);
            self.has_strayed |= next.is_none();
            return next.map_or(0, |(_, answer)| answer);
        }
        if self.asked == self.counter.len() {
            self.counter.push((0, options.len()));
        }
        self.asked += 1;
        options[self.counter[self.asked - 1].0]
    }

    fn guard(&mut self, at: usize) -> bool {
        let options: &[u32] = match self.said[at] {
            Some(true) => &[1],
            None if !(self.excludes && self.said[1 - at] == Some(true)) => &[0, 1],
            _ => &[0],
        };
        let answer = self.answer(["a", "b"][at], options);
        self.has_strayed |= !options.contains(&answer);
        *self.said[at].insert(answer == 1)
    }
}

/// The longest that `wait_once` gives, which is longer than any claim allows.
pub const LONGEST_READ: u32 = LONGEST + 2;

pub fn registry() -> Registry<Any> {
    Registry::<Any>::new()
        .callback("act", |oracle, _| oracle.get_mut().said = [None; 2])
        .guard("a", |oracle, _| oracle.borrow_mut().guard(0))
        .guard("b", |oracle, _| oracle.borrow_mut().guard(1))
        .delay("weight", |oracle, _| oracle.borrow_mut().answer("weight", &[0, 1]))
        .delay("hunger", |oracle, _| oracle.borrow_mut().answer("hunger", &[0, 1, 2, 4]))
        .delay("fear", |oracle, _| oracle.borrow_mut().answer("fear", &[0, 1, 2, 4]))
        .delay("wait", |oracle, _| oracle.borrow_mut().answer("wait", &[0, 1, 2, 3, 4, 6, 9, 1000]))
        .delay("wait_once", |oracle, _| {
            oracle.borrow_mut().answer("wait_once", &Vec::from_iter(0..=LONGEST_READ))
        })
}

pub fn call(machine: &mut Real, oracle: &mut RefCell<Oracle>, call: &Call) {
    match call {
        Call::Start => machine.start(oracle).unwrap(),
        Call::Send(event) => _ = machine.send_named(oracle, event).unwrap(),
        Call::Update(ms) => machine.update(oracle, *ms),
        Call::Request(state) => machine.request(oracle, state.as_str()).unwrap(),
        // A full stack refuses, and so does an empty one.
        Call::Push(state) => _ = machine.push(oracle, state.as_str()),
        Call::Pop => _ = machine.pop(oracle),
    }
}

pub fn active(machine: &Real) -> Vec<String> {
    let states = machine.table().states().map(|state| state.name());
    states.filter(|&state| machine.is_in(state)).map(String::from).collect()
}

/// The machine after each step, with a seed for which it asks and does just what the run says.
pub fn replay(table: &'static Table<Any>, run: &Run, excludes: bool) -> Option<Vec<Real>> {
    let with_seed = |seed| {
        let mut machine = new(table);
        machine.set_seed(seed);
        let step = |step: &detent_chart::Step| {
            let script = step.answers.iter().filter_map(|answer| match answer {
                Answer::Guard(name, said) => Some((name.clone(), u32::from(*said))),
                Answer::Number(name, number) => Some((name.clone(), *number)),
                Answer::Drawn(..) => None,
            });
            let mut oracle = Oracle::new(excludes);
            oracle.get_mut().script = Some(script.collect());
            call(&mut machine, &mut oracle, &step.call);
            let Oracle { script, has_strayed, .. } = oracle.into_inner();
            (!has_strayed && script?.is_empty() && active(&machine) == step.active)
                .then(|| machine.clone())
        };
        run.steps().iter().map(step).collect()
    };
    (0..2000).find_map(with_seed)
}

/// The active states after each step, as Studio plays a run: with no functions and no seed.
pub fn replay_exactly(table: &Table<Any>, run: &Run) -> Vec<Vec<String>> {
    struct Unheard;
    impl Tracer for Unheard {
        fn trace(&mut self, _: &View<'_>, _: Trace<'_>) {}
    }

    let (mut cursor, mut memory) = (Cursor::STOPPED, [0; 128]);
    let step = |step: &detent_chart::Step| {
        tools::replay(step, table.chart(), &mut cursor, &mut memory, &mut Unheard);
        let view = View::new(cursor, table.chart(), &memory);
        let states = table.states().zip(0..).filter(|&(_, row)| view.is_active(row));
        states.map(|(state, _)| state.name().into()).collect()
    };
    run.steps().iter().map(step).collect()
}
