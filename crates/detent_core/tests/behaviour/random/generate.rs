//! Random designs and steps.

use detent_core::History;
use fastrand::Rng;

use super::design::{
    ACTIONS, Ask, Branch, Design, Event, Guard, Hold, Input, Level, Rule, State, Step, TABLE,
    Target, Time, Trigger, Unit,
};

fn chance(rng: &mut Rng, percent: u8) -> bool {
    rng.u8(..100) < percent
}

fn ms(rng: &mut Rng) -> u32 {
    match rng.u8(..60) {
        0 => u32::MAX,
        1 => u32::MAX - rng.u32(..60),
        _ => rng.u32(..6) * 10,
    }
}

/// A unit, and two numbers of it of which the second is larger.
fn range(rng: &mut Rng) -> (Unit, u32, u32) {
    let (unit, most) = if chance(rng, 35) { (Unit::Ticks, 4) } else { (Unit::Ms, 50) };
    let first = rng.u32(1..most);
    (unit, first, first + rng.u32(1..most))
}

impl Design {
    pub fn random(rng: &mut Rng) -> Self {
        use Level::*;
        let level = rng.choice([Flat, Basic, Basic, Rich, Rich, Parallel, Parallel, Parallel]);
        let level = level.unwrap();
        let blank = State { parent: TABLE, ..State::default() };
        let mut design = Self {
            level,
            states: vec![blank.clone(); rng.usize(if level == Parallel { 6 } else { 1 }..=14)],
            table: blank,
            stack: if level == Flat { 0 } else { rng.choice([0, 0, 1, 2, 8]).unwrap() },
            queue: rng.choice([1, 3, 8]).unwrap(),
            actions: Default::default(),
        };
        if level == Parallel || (level > Flat && chance(rng, 67)) {
            design.nest(rng);
        }
        if level >= Rich {
            design.mark(rng);
        }
        // The more callbacks ask for, the less a rule gets to do.
        let (asking, most) = (rng.choice([0, 10, 25, 50]).unwrap(), rng.usize(1..=3));
        let asks = |rng: &mut Rng, design: &Self| -> Vec<Ask> {
            let count = if chance(rng, asking) { rng.usize(..=most) } else { 0 };
            (0..count).map(|_| Ask::in_a_callback(rng, design)).collect()
        };
        design.actions = [(); ACTIONS].map(|()| [asks(rng, &design), asks(rng, &design)].concat());
        for number in 0..design.states.len() {
            let callbacks = [(); 3].map(|()| {
                let asks = asks(rng, &design).into_iter().map(|ask| (rng.u32(..3) / 2 * 20, ask));
                Some(asks.collect()).filter(|_| chance(rng, 70))
            });
            design.states[number] = State { callbacks, ..design.with_rules(rng, number) };
        }
        design.table = design.with_rules(rng, TABLE);
        design
    }

    fn nest(&mut self, rng: &mut Rng) {
        let steepness = rng.choice([0, 20, 50, 90]).unwrap();
        for state in 1..self.states.len() {
            let parent = if chance(rng, steepness) { state - 1 } else { rng.usize(..state) };
            if chance(rng, 85) && self.path(parent).len() < 8 {
                self.states[state].parent = parent;
            }
        }
    }

    /// Makes some states parallel or final, and tags some.
    fn mark(&mut self, rng: &mut Rng) {
        for number in 0..self.states.len() {
            let (is_leaf, parent) = (self.is_leaf(number), self.states[number].parent);
            let can_be_final = is_leaf && !self.state(parent).is_parallel;
            let parallel = if self.state(parent).is_parallel { 20 } else { 60 };
            let state = &mut self.states[number];
            state.is_parallel = self.level == Level::Parallel && !is_leaf && chance(rng, parallel);
            state.is_final = can_be_final && chance(rng, if parent == TABLE { 8 } else { 35 });
            state.tag = chance(rng, 25).then(|| rng.usize(..2));
        }
    }

    fn with_rules(&self, rng: &mut Rng, number: usize) -> State {
        let (mut state, is_rich) = (self.state(number).clone(), self.level >= Level::Rich);
        if number == TABLE {
            state.initial = Some(self.initial(rng, &Vec::from_iter(0..self.states.len())));
        } else if !self.is_leaf(number) && !state.is_parallel {
            state.initial = Some(self.initial(rng, &Vec::from_iter(self.children(number))));
            state.history =
                rng.choice([None, Some(History::Shallow), Some(History::Deep)]).unwrap();
        }
        if self.level > Level::Flat && !state.is_final {
            let most = if is_rich && !self.is_leaf(number) || number == TABLE { 2 } else { 3 };
            state.rules = (0..rng.usize(..=most)).map(|_| self.rule(rng, number)).collect();
            state.holds = (is_rich && chance(rng, 20)).then(|| {
                let limits = [
                    None,
                    None,
                    Some((Unit::Ms, rng.u32(1..90))),
                    Some((Unit::Ticks, rng.u32(1..5))),
                ];
                Hold {
                    kind: rng.usize(..3),
                    limit: rng.choice(limits).unwrap(),
                    is_latest: chance(rng, 35),
                }
            });
        }
        state
    }

    fn initial(&self, rng: &mut Rng, among: &[usize]) -> Target {
        let go = |rng: &mut Rng| Target::Go(*rng.choice(among).unwrap());
        let branch =
            |rng: &mut Rng, guard| Branch { guard, action: self.action(rng), target: go(rng) };
        match rng.u8(..8) {
            0 if self.level >= Level::Rich => {
                let guard = self.guard(rng);
                Target::Choose(vec![branch(rng, Some(guard)), branch(rng, None)])
            }
            1 if self.level >= Level::Rich => {
                Target::Random([None, Some(1)].map(|weight| (weight, branch(rng, None))).into())
            }
            2 if self.level >= Level::Rich => {
                Target::Best(0, [None, Some(1)].map(|score| (score, branch(rng, None))).into())
            }
            _ => go(rng),
        }
    }

    fn rule(&self, rng: &mut Rng, state: usize) -> Rule {
        let is_rich = self.level >= Level::Rich;
        let (kind, (unit, least, most)) = (rng.usize(..3), range(rng));
        let time =
            rng.choice([Time::Fixed(unit, least), Time::Drawn(unit, least, most), Time::Once]);
        let time = time.unwrap();
        let trigger = match rng.u8(..if is_rich { 22 } else { 10 }) {
            0..5 => Trigger::Event(kind, kind),
            5 | 20 | 21 => Trigger::Poll,
            6 => Trigger::After(Time::Read),
            7..10 => Trigger::After(Time::Fixed(Unit::Ms, ms(rng))),
            10 | 11 => Trigger::After(time),
            12 | 13 => Trigger::Every(if chance(rng, 20) { Time::Read } else { time }),
            14 => Trigger::Always,
            15.. if state != TABLE && !self.is_leaf(state) => Trigger::Done,
            _ => Trigger::Event(kind, rng.usize(..3)),
        };
        let needs_guard = matches!(trigger, Trigger::Poll | Trigger::Always);
        let has_guard = needs_guard || chance(rng, 30);
        Rule {
            trigger,
            during: (is_rich && chance(rng, 15)).then(|| range(rng)),
            lasts: (is_rich && trigger == Trigger::Poll && chance(rng, 60))
                .then_some((unit, least)),
            branch: self.branch(rng, state, has_guard, trigger != Trigger::Always, 0),
            reenter: chance(rng, if trigger == Trigger::Always { 5 } else { 25 }),
            carry: matches!(trigger, Trigger::After(time) if time.unit() == Unit::Ms) && rng.bool(),
        }
    }

    fn branch(
        &self,
        rng: &mut Rng,
        state: usize,
        has_guard: bool,
        can_stay: bool,
        depth: u8,
    ) -> Branch {
        let is_rich = self.level >= Level::Rich;
        // Most rules in a region lead to a sibling, so that several regions can move at once.
        let siblings = Vec::from_iter(self.children(self.state(state).parent));
        let near = rng.choice(siblings).filter(|_| is_rich && chance(rng, 60));
        let to = near.unwrap_or_else(|| rng.usize(..self.states.len()));
        let inner =
            |rng: &mut Rng, has_guard| self.branch(rng, state, has_guard, can_stay, depth + 1);
        let target = match rng.u8(..12) {
            0 | 1 if self.stack > 0 => Target::Push(to),
            2 | 3 if self.stack > 0 => Target::Pop,
            4 | 5 if is_rich && can_stay => Target::Stay,
            6 if is_rich && depth < 2 => {
                Target::Choose([true, rng.bool()].map(|has_guard| inner(rng, has_guard)).into())
            }
            7 if is_rich && depth < 2 => {
                let weights = [None, Some(rng.u32(..3)), Some(rng.u32(..2))];
                Target::Random(weights.map(|weight| (weight, inner(rng, false))).into())
            }
            8 if is_rich && depth < 2 => {
                let scores = [Some(rng.u32(..3)), None, Some(rng.u32(..4))];
                Target::Best(rng.u32(..3), scores.map(|score| (score, inner(rng, false))).into())
            }
            _ => Target::Go(to),
        };
        let stays = matches!(target, Target::Stay);
        Branch {
            guard: has_guard.then(|| self.guard(rng)),
            action: self.action(rng).or(stays.then(|| rng.usize(..ACTIONS))),
            target,
        }
    }

    fn action(&self, rng: &mut Rng) -> Option<usize> {
        (self.level >= Level::Rich && chance(rng, 40)).then(|| rng.usize(..ACTIONS))
    }

    fn guard(&self, rng: &mut Rng) -> Guard {
        let state = rng.usize(..self.states.len());
        match rng.u8(..10) {
            _ if self.level < Level::Rich => Guard::Flag(rng.usize(..2)),
            0 => Guard::Not(self.guard(rng).into()),
            1 => Guard::And(self.guard(rng).into(), self.guard(rng).into()),
            2 => Guard::Or(self.guard(rng).into(), self.guard(rng).into()),
            3 | 4 => self.states[state].tag.map_or(Guard::In(state), Guard::Tag),
            _ => Guard::Flag(rng.usize(..2)),
        }
    }
}

impl Ask {
    fn random(rng: &mut Rng, design: &Design) -> Self {
        let (state, kind) = (rng.usize(..=design.states.len()), rng.usize(..3));
        match rng.u8(..if design.level >= Level::Rich { 20 } else { 13 }) {
            0..4 => Self::Request(state),
            4 => Self::Defer(state),
            5 | 6 => Self::Push(state),
            7 => Self::Pop,
            8 => Self::Restart,
            9 => Self::Reenter(state),
            _ => Self::Send(Event { kind, data: if kind == 0 { rng.u8(..) } else { 0 } }),
        }
    }

    fn in_a_callback(rng: &mut Rng, design: &Design) -> Self {
        match rng.u8(..8) {
            0 => Self::Flip(rng.usize(..2)),
            1 if design.level >= Level::Rich => Self::Draw,
            2 if design.level >= Level::Rich => Self::DropHeld(rng.bool().then(|| rng.usize(..3))),
            _ => Self::random(rng, design),
        }
    }
}

impl Step {
    pub fn random(rng: &mut Rng, design: &Design) -> Self {
        let input = match rng.u8(..80) {
            0 => Input::Stop,
            1 => Input::Reset,
            2..8 => Input::Start,
            8..44 => Input::Update(ms(rng).saturating_add(rng.u32(..3))),
            _ => Input::Ask(Ask::random(rng, design)),
        };
        Self { input, guards: [chance(rng, 30), chance(rng, 60)], delay_ms: ms(rng) }
    }
}
