//! Random tables and calls as plain data. States are numbers, and one past the last is unknown.

use detent_core::{Cause, History};
use fastrand::Rng;

#[derive(Clone, Debug)]
pub struct Design {
    pub states: Vec<State>,
    pub any: Vec<Rule>,
    pub initial: usize,
    pub stack: usize,
}

#[derive(Clone, Debug, Default)]
pub struct State {
    pub parent: Option<usize>,
    pub initial: Option<usize>,
    pub history: Option<History>,
    /// By [`Hook`]: what the callback asks for, each once the state's clock has reached a time.
    pub callbacks: [Option<Vec<(u32, Ask)>>; 3],
    pub rules: Vec<Rule>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hook {
    Enter,
    Update,
    Exit,
}

/// What can be asked from a callback and from outside.
#[derive(Clone, Copy, Debug)]
pub enum Ask {
    Request(usize),
    Defer(usize),
    Push(usize),
    Pop,
    Restart,
    Send(Event),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub kind: usize,
    pub data: u8,
}

#[derive(Clone, Copy, Debug)]
pub struct Rule {
    pub trigger: Trigger,
    pub guard: Option<usize>,
    pub action: Action,
    pub reenter: bool,
    pub carry: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trigger {
    Event(usize),
    /// The guard alone.
    Guard,
    After(u32),
    /// After [`Step::delay_ms`].
    AfterDelay,
}

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Go(usize),
    Push(usize),
    Pop,
}

/// A call from outside, and what guards and delays say during it.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub input: Input,
    pub guards: [bool; 2],
    pub delay_ms: u32,
}

#[derive(Clone, Copy, Debug)]
pub enum Input {
    Ask(Ask),
    Start,
    Update(u32),
    Stop,
    Reset,
}

/// A callback that ran, with all that it was told.
#[derive(Debug, PartialEq)]
pub struct Call {
    pub hook: Hook,
    pub state: usize,
    pub time_ms: u32,
    pub dt_ms: u32,
    pub current: usize,
    /// From, to and why.
    pub change: Option<(Option<usize>, Option<usize>, Cause)>,
    pub event: Option<Event>,
    /// Whether each thing that it asked for was accepted.
    pub answers: Vec<bool>,
}

fn chance(rng: &mut Rng, percent: u8) -> bool {
    rng.u8(..100) < percent
}

fn time(rng: &mut Rng) -> u32 {
    match rng.u8(..40) {
        0 => u32::MAX,
        1 => u32::MAX - rng.u32(..60),
        _ => rng.u32(..6) * 10,
    }
}

impl Design {
    /// A third are flat with callbacks only, and a third of the others are flat with rules.
    pub fn random(rng: &mut Rng) -> Self {
        let plain = chance(rng, 33);
        let nests = !plain && chance(rng, 67);
        let stack = if plain { 0 } else { rng.choice([0, 0, 1, 2, 8]).unwrap() };
        let states = vec![State::default(); rng.usize(1..=14)];
        let initial = rng.usize(..states.len());
        let mut design = Self { states, any: Vec::new(), initial, stack };
        if nests {
            design.nest(rng);
        }
        let most_asks = rng.usize(1..=3);
        for state in 0..design.states.len() {
            design.states[state].callbacks = [(); 3].map(|()| {
                let asks = if chance(rng, 50) { 0 } else { rng.usize(..=most_asks) };
                let asks = (0..asks).map(|_| (rng.u32(..3) / 2 * 20, Ask::random(rng, &design)));
                Some(asks.collect()).filter(|_| chance(rng, 70))
            });
            if !plain {
                design.states[state].rules = design.rules(rng, 3);
            }
        }
        if !plain {
            design.any = design.rules(rng, 2);
        }
        design
    }

    fn nest(&mut self, rng: &mut Rng) {
        let steepness = rng.choice([20, 50, 90]).unwrap();
        for state in 1..self.states.len() {
            let parent = if chance(rng, steepness) { state - 1 } else { rng.usize(..state) };
            if chance(rng, 85) && self.path(parent).len() < 8 {
                self.states[state].parent = Some(parent);
                let parent = &mut self.states[parent];
                if parent.initial.is_none() || rng.bool() {
                    parent.initial = Some(state);
                    parent.history =
                        rng.choice([None, Some(History::Shallow), Some(History::Deep)]).unwrap();
                }
            }
        }
    }

    fn rules(&self, rng: &mut Rng, most: usize) -> Vec<Rule> {
        (0..rng.usize(..=most)).map(|_| Rule::random(rng, self)).collect()
    }

    /// The state's ancestors and itself, outermost first.
    pub fn path(&self, state: usize) -> Vec<usize> {
        let mut path = self.states[state].parent.map_or(Vec::new(), |parent| self.path(parent));
        path.push(state);
        path
    }

    pub fn needs_memory(&self) -> bool {
        self.stack > 0 || self.states.iter().any(|state| state.parent.is_some())
    }

    pub fn is_plain(&self) -> bool {
        !self.needs_memory()
            && self.any.is_empty()
            && self.states.iter().all(|state| state.rules.is_empty())
    }

    pub fn with_every_callback(&self) -> Self {
        let mut design = self.clone();
        for callback in design.states.iter_mut().flat_map(|state| &mut state.callbacks) {
            callback.get_or_insert_default();
        }
        design
    }

    /// Every transition then shows, and most states wait for their rules.
    pub fn with_every_enter_and_few_updates(&self) -> Self {
        let mut design = self.with_every_callback();
        for (_, state) in design.states.iter_mut().enumerate().filter(|(at, _)| at % 5 != 3) {
            state.callbacks[Hook::Update as usize] = None;
        }
        design
    }
}

impl Rule {
    fn random(rng: &mut Rng, design: &Design) -> Self {
        let trigger = match rng.u8(..10) {
            0..5 => Trigger::Event(rng.usize(..3)),
            5 => Trigger::Guard,
            6 => Trigger::AfterDelay,
            _ => Trigger::After(time(rng)),
        };
        let target = rng.usize(..design.states.len());
        Self {
            trigger,
            guard: (trigger == Trigger::Guard || chance(rng, 30)).then(|| rng.usize(..2)),
            action: match rng.u8(..6) {
                0 if design.stack > 0 => Action::Push(target),
                1 if design.stack > 0 => Action::Pop,
                _ => Action::Go(target),
            },
            reenter: chance(rng, 25),
            carry: matches!(trigger, Trigger::After(_) | Trigger::AfterDelay) && rng.bool(),
        }
    }
}

impl Ask {
    fn random(rng: &mut Rng, design: &Design) -> Self {
        let state = rng.usize(..=design.states.len());
        match rng.u8(..12) {
            0..4 => Self::Request(state),
            4 => Self::Defer(state),
            5 | 6 => Self::Push(state),
            7 => Self::Pop,
            8 => Self::Restart,
            _ => Self::Send(Event { kind: rng.usize(..3), data: rng.u8(..) }),
        }
    }
}

impl Step {
    pub fn random(rng: &mut Rng, design: &Design) -> Self {
        let input = match rng.u8(..50) {
            0 => Input::Stop,
            1 => Input::Reset,
            2..6 => Input::Start,
            6..28 => Input::Update(time(rng).saturating_add(rng.u32(..3))),
            _ => Input::Ask(Ask::random(rng, design)),
        };
        Self { input, guards: [chance(rng, 30), chance(rng, 60)], delay_ms: time(rng) }
    }
}

impl From<Input> for Step {
    fn from(input: Input) -> Self {
        Self { input, guards: [false; 2], delay_ms: 0 }
    }
}
