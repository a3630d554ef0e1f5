//! Tables and calls as plain data. States are numbers, and one past the last is unknown.

use std::collections::BTreeSet;

use detent_core::{Cause, History};

/// The table as a whole: the parent of the top-level states, and the owner of the any-state rules.
pub const TABLE: usize = usize::MAX;
/// How many different actions a table can have.
pub const ACTIONS: usize = 6;
/// What callbacks fail with. Nothing else has its kind.
pub const FAILURE: Event = Event { kind: 3, data: 0 };

/// What every machine is seeded with.
pub const SEED: u64 = 7;

/// How much of the language a table uses. Each level takes another path through the engine.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub enum Level {
    /// States and callbacks.
    Flat,
    /// Also nesting, history, a stack, and `on`, `when` and `after` with a target.
    Basic,
    /// Everything but parallel states.
    Rich,
    Parallel,
}

#[derive(Clone, Debug)]
pub struct Design {
    pub level: Level,
    pub table: State,
    /// Each parent is before its children.
    pub states: Vec<State>,
    pub stack: usize,
    pub queue: usize,
    /// What each action asks for.
    pub actions: [Vec<Ask>; ACTIONS],
}

#[derive(Clone, Debug, Default)]
pub struct State {
    pub parent: usize,
    pub is_parallel: bool,
    pub is_final: bool,
    pub initial: Option<Target>,
    pub history: Option<History>,
    pub tag: Option<usize>,
    /// By [`Hook`]: what the callback asks for, each once the state's clock has reached a time.
    pub callbacks: [Option<Vec<(u32, Ask)>>; 3],
    pub rules: Vec<Rule>,
    pub holds: Option<Hold>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hold {
    pub kind: usize,
    pub limit: Option<(Unit, u32)>,
    pub is_latest: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Hook {
    Enter,
    Update,
    Exit,
    Action,
}

/// What a callback can ask for. All but the last four can be asked from outside too.
#[derive(Clone, Copy, Debug)]
pub enum Ask {
    Request(usize),
    Defer(usize),
    Push(usize),
    Pop,
    Restart,
    Reenter(usize),
    Send(Event),
    /// Changes what a guard says.
    Flip(usize),
    /// Draws a number below 1,000.
    Draw,
    /// Drops the held events of a kind, or all.
    DropHeld(Option<usize>),
    /// Fails with [`FAILURE`].
    Fail,
}

/// Only kind 0 carries data.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Event {
    pub kind: usize,
    pub data: u8,
}

#[derive(Clone, Debug)]
pub struct Rule {
    pub trigger: Trigger,
    pub during: Option<(Unit, u32, u32)>,
    /// The `for` of its guard.
    pub lasts: Option<(Unit, u32)>,
    pub branch: Branch,
    pub reenter: bool,
    pub carry: bool,
}

/// What a rule and a branch of a choice both have.
#[derive(Clone, Debug)]
pub struct Branch {
    pub guard: Option<Guard>,
    pub action: Option<usize>,
    pub target: Target,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Trigger {
    /// Either of two kinds of event, which may be the same.
    Event(usize, usize),
    /// None of the others.
    Poll,
    After(Time),
    Every(Time),
    Always,
    Done,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Unit {
    Ms,
    Ticks,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Time {
    Fixed(Unit, u32),
    Drawn(Unit, u32, u32),
    /// [`Step::delay_ms`], on each try.
    Read,
    /// [`Step::delay_ms`], as the visit begins.
    Once,
}

#[derive(Clone, Debug)]
pub enum Guard {
    /// One of [`Step::guards`].
    Flag(usize),
    In(usize),
    Tag(usize),
    Not(Box<Self>),
    And(Box<Self>, Box<Self>),
    Or(Box<Self>, Box<Self>),
}

#[derive(Clone, Debug)]
pub enum Target {
    Stay,
    Go(usize),
    Push(usize),
    Pop,
    Choose(Vec<Branch>),
    /// With no weight, a function gives 2 while the first guard says yes, and otherwise 0.
    Random(Vec<(Option<u32>, Branch)>),
    /// A margin, and scores that are as those weights.
    Best(u32, Vec<(Option<u32>, Branch)>),
}

/// A call from outside, and what guards and delays say as it begins.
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

/// A callback or an action that ran, with all that it was told.
#[derive(Debug, PartialEq)]
pub struct Call {
    pub hook: Hook,
    /// Which action, and the periods that it was told of.
    pub action: Option<(usize, u32)>,
    pub state: Option<usize>,
    pub time_ms: u32,
    pub dt_ms: u32,
    pub current: Option<usize>,
    /// From, to and why.
    pub change: Option<(Option<usize>, Option<usize>, Cause)>,
    pub event: Option<Event>,
    /// For each thing that it asked for, 1 if that was accepted, or the number drawn.
    pub answers: Vec<u32>,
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
    pub tags: [bool; 2],
    pub held: Vec<usize>,
    pub is_finished: bool,
}

impl Design {
    pub fn state(&self, state: usize) -> &State {
        self.states.get(state).unwrap_or(&self.table)
    }

    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        (0..self.states.len()).filter(move |&state| self.states[state].parent == parent)
    }

    pub fn is_leaf(&self, state: usize) -> bool {
        self.children(state).next().is_none()
    }

    /// The state's ancestors and itself, outermost first.
    pub fn path(&self, state: usize) -> Vec<usize> {
        if state == TABLE {
            return Vec::new();
        }
        let mut path = self.path(self.states[state].parent);
        path.push(state);
        path
    }

    /// `state` and those of `set` inside it, in written order. Nothing if `set` lacks it.
    pub fn subtree(&self, state: usize, set: &BTreeSet<usize>) -> Vec<usize> {
        let inside = self.children(state).flat_map(|child| self.subtree(child, set));
        match state {
            TABLE => inside.collect(),
            _ if set.contains(&state) => [state].into_iter().chain(inside).collect(),
            _ => Vec::new(),
        }
    }

    pub fn first_leaf(&self, state: usize, set: &BTreeSet<usize>) -> Option<usize> {
        self.subtree(state, set).into_iter().find(|&state| self.is_leaf(state))
    }

    /// Whether these states can be the active ones of a running machine.
    pub fn is_complete(&self, set: &BTreeSet<usize>) -> bool {
        let has_its_children = |state: usize| {
            let all = self.children(state).count();
            let expected = if self.state(state).is_parallel { all } else { all.min(1) };
            self.children(state).filter(|child| set.contains(child)).count() == expected
        };
        self.subtree(TABLE, set).len() == set.len()
            && set.iter().copied().chain([TABLE]).all(has_its_children)
    }

    /// Whether it has only states and callbacks, and so takes no events.
    pub fn is_flat(&self) -> bool {
        let is_bare = |state: &State| state.parent == TABLE && state.rules.is_empty();
        self.level < Level::Rich
            && self.stack == 0
            && self.states.iter().chain([&self.table]).all(is_bare)
    }

    /// Some of its callbacks and actions fail, and some of its states answer that.
    pub fn with_failures(&self, rng: &mut fastrand::Rng) -> Self {
        let (mut design, count) = (self.with_every_callback(), self.states.len());
        design
            .actions
            .iter_mut()
            .filter(|_| rng.u8(..5) == 0)
            .for_each(|asks| asks.insert(asks.len() / 2, Ask::Fail));
        for state in design.states.iter_mut().chain([&mut design.table]) {
            for asks in state.callbacks.iter_mut().flatten() {
                if rng.u8(..12) == 0 {
                    asks.insert(rng.usize(..=asks.len()), (rng.u32(..2) * 20, Ask::Fail));
                }
            }
            if !state.is_final && rng.bool() {
                let (guard, action) = (
                    rng.bool().then(|| Guard::Flag(rng.usize(..2))),
                    rng.bool().then(|| rng.usize(..ACTIONS)),
                );
                let target = if action.is_some() && rng.u8(..4) == 0 {
                    Target::Stay
                } else {
                    Target::Go(rng.usize(..count))
                };
                let trigger = Trigger::Event(FAILURE.kind, FAILURE.kind);
                state.rules.push(Rule {
                    trigger,
                    during: None,
                    lasts: None,
                    branch: Branch { guard, action, target },
                    reenter: rng.bool(),
                    carry: false,
                });
            }
        }
        design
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
        for (_, state) in design.states.iter_mut().enumerate().filter(|(at, _)| at % 7 != 5) {
            state.callbacks[Hook::Update as usize] = None;
        }
        design
    }
}

impl Rule {
    pub fn counts_ticks(&self) -> bool {
        let unit = match self.trigger {
            Trigger::After(time) | Trigger::Every(time) => time.unit(),
            _ => Unit::Ms,
        };
        unit == Unit::Ticks
            || matches!(self.during, Some((Unit::Ticks, ..)))
            || matches!(self.lasts, Some((Unit::Ticks, _)))
    }

    pub fn is_on(&self, kind: usize) -> bool {
        matches!(self.trigger, Trigger::Event(one, other) if kind == one || kind == other)
    }
}

impl Time {
    pub fn unit(self) -> Unit {
        match self {
            Self::Fixed(unit, _) | Self::Drawn(unit, ..) => unit,
            Self::Read | Self::Once => Unit::Ms,
        }
    }
}

impl From<Input> for Step {
    fn from(input: Input) -> Self {
        Self { input, guards: [false; 2], delay_ms: 0 }
    }
}
