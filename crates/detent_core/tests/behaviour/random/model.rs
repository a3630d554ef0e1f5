//! The rules of the manual once more, as plainly as possible, to compare the engine with.

use std::collections::{HashMap, VecDeque};

use detent_core::{Cause, History};

use super::{
    design::{Action, Ask, Call, Design, Event, Hook, Input, Rule, Step, Trigger},
    real::Seen,
};

#[derive(Clone, Copy)]
struct Goal {
    target: usize,
    cause: Cause,
    reenter: bool,
    carried_ms: u32,
    event: Option<Event>,
}

impl Goal {
    fn new(target: usize, cause: Cause) -> Self {
        let reenter = matches!(cause, Cause::Push | Cause::Pop | Cause::Restart);
        Self { target, cause, reenter, carried_ms: 0, event: None }
    }
}

/// What lasts between calls.
#[derive(Default)]
struct Place {
    /// With their clocks, outermost first.
    active: Vec<(usize, u32)>,
    previous: Option<usize>,
    deferred: Option<usize>,
    /// The active states at each state's last exit.
    history: HashMap<usize, Vec<usize>>,
    stack: Vec<usize>,
}

/// What lasts for one call.
#[derive(Default)]
struct Turn {
    guards: [bool; 2],
    delay_ms: u32,
    dt_ms: u32,
    slot: Option<Goal>,
    waiting: VecDeque<Event>,
    transitions: u32,
    change: Option<(Option<usize>, Option<usize>, Cause)>,
    event: Option<Event>,
    calls: Vec<Call>,
}

pub struct Model {
    design: &'static Design,
    place: Place,
    turn: Turn,
    overflows: u8,
}

impl Model {
    pub fn new(design: &'static Design) -> Self {
        Self { design, place: Place::default(), turn: Turn::default(), overflows: 0 }
    }

    pub fn play(&mut self, step: &Step) -> Seen {
        self.turn = Turn { guards: step.guards, delay_ms: step.delay_ms, ..Turn::default() };
        let running = self.leaf().is_some();
        let mut accepted = true;
        match step.input {
            Input::Start => {
                accepted = !running && self.ask(Ask::Request(self.design.initial));
            }
            Input::Ask(Ask::Send(event)) => accepted = running && self.offer(event),
            Input::Ask(Ask::Restart) | Input::Update(_) | Input::Stop if !running => {}
            Input::Ask(ask) => accepted = self.ask(ask),
            Input::Update(dt_ms) => self.update(dt_ms),
            Input::Stop => {
                self.turn.change = Some((self.leaf(), None, Cause::Stop));
                self.states().into_iter().rev().for_each(|state| self.call(Hook::Exit, state));
                (self.place, self.turn.slot) = (Place::default(), None);
            }
            Input::Reset => self.place = Place::default(),
        }
        self.settle();
        Seen {
            accepted,
            calls: std::mem::take(&mut self.turn.calls),
            active: self.place.active.clone(),
            previous: self.place.previous,
            deferred: self.place.deferred,
            stack_depth: self.place.stack.len(),
            overflows: self.overflows,
        }
    }

    fn states(&self) -> Vec<usize> {
        self.place.active.iter().map(|&(state, _)| state).collect()
    }

    fn leaf(&self) -> Option<usize> {
        self.states().pop()
    }

    fn clock(&self, state: usize) -> u32 {
        self.place.active.iter().find(|active| active.0 == state).unwrap().1
    }

    fn moves(&self, goal: &Goal) -> bool {
        goal.reenter || !self.states().contains(&goal.target)
    }

    /// The transition of an action, if the stack allows it.
    fn goal(&self, action: Action, cause: Cause) -> Option<Goal> {
        match action {
            Action::Go(target) => Some(Goal::new(target, cause)),
            Action::Push(target) => (self.leaf().is_some()
                && self.place.stack.len() < self.design.stack)
                .then_some(Goal::new(target, Cause::Push)),
            Action::Pop => self.place.stack.last().map(|&target| Goal::new(target, Cause::Pop)),
        }
    }

    fn ask(&mut self, ask: Ask) -> bool {
        let cause = self.turn.change.map(|(.., cause)| cause);
        let asked = if cause.is_some() { Cause::Chain } else { Cause::Request };
        let goal = match ask {
            Ask::Request(state) | Ask::Defer(state) | Ask::Push(state)
                if state == self.design.states.len() =>
            {
                None
            }
            Ask::Request(state) => self.goal(Action::Go(state), asked),
            Ask::Push(state) => self.goal(Action::Push(state), asked),
            Ask::Pop => self.goal(Action::Pop, asked),
            Ask::Restart if cause.is_some() => None,
            Ask::Restart => self.leaf().map(|leaf| Goal::new(leaf, Cause::Restart)),
            Ask::Defer(state) => {
                self.place.deferred = Some(state);
                return true;
            }
            Ask::Send(event) => {
                let fits = self.turn.waiting.len() < 8
                    && !self.design.is_plain()
                    && cause != Some(Cause::Stop);
                self.turn.waiting.extend(fits.then_some(event));
                return fits;
            }
        };
        self.turn.slot = goal.filter(|goal| self.moves(goal)).or(self.turn.slot);
        goal.is_some()
    }

    fn call(&mut self, hook: Hook, state: usize) {
        let Some(asks) = &self.design.states[state].callbacks[hook as usize] else { return };
        let (time_ms, current) = (self.clock(state), self.leaf().unwrap());
        let due = asks.iter().filter(|&&(from_ms, _)| time_ms >= from_ms);
        let answers = due.map(|&(_, ask)| self.ask(ask)).collect();
        let Turn { dt_ms, change, event, .. } = self.turn;
        self.turn.calls.push(Call { hook, state, time_ms, dt_ms, current, change, event, answers });
    }

    fn passes(&self, rule: &Rule) -> bool {
        rule.guard.is_none_or(|guard| self.turn.guards[guard])
    }

    fn rule_goal(&self, rule: &Rule, cause: Cause) -> Option<Goal> {
        let goal = self.goal(rule.action, cause)?;
        Some(Goal { reenter: goal.reenter || rule.reenter, ..goal })
    }

    fn offer(&mut self, event: Event) -> bool {
        let design = self.design;
        let own = self.states().into_iter().rev().flat_map(|state| &design.states[state].rules);
        let mut rules = own.chain(&design.any);
        let rule =
            rules.find(|rule| rule.trigger == Trigger::Event(event.kind) && self.passes(rule));
        let goal = rule.and_then(|rule| self.rule_goal(rule, Cause::Event));
        self.turn.slot = goal.map(|goal| Goal { event: Some(event), ..goal });
        goal.is_some()
    }

    fn update(&mut self, dt_ms: u32) {
        self.turn.dt_ms = dt_ms;
        self.turn.slot = self.place.deferred.take().map(|state| Goal::new(state, Cause::Deferred));
        self.settle();
        for (_, clock) in &mut self.place.active {
            *clock = clock.saturating_add(dt_ms);
        }
        for state in self.states() {
            self.call(Hook::Update, state);
            if self.turn.slot.is_some() {
                return;
            }
        }
        let design = self.design;
        let any = design.any.iter().map(|rule| (self.leaf().unwrap(), rule));
        let own = |state: usize| design.states[state].rules.iter().map(move |rule| (state, rule));
        let mut rules = any.chain(self.states().into_iter().flat_map(own));
        self.turn.slot = rules.find_map(|(state, rule)| self.poll(state, rule));
    }

    fn poll(&self, state: usize, rule: &Rule) -> Option<Goal> {
        let (wait_ms, cause) = match rule.trigger {
            Trigger::Event(_) => return None,
            Trigger::Guard => (0, Cause::Guard),
            Trigger::After(ms) => (ms, Cause::Timeout),
            Trigger::AfterDelay => (self.turn.delay_ms, Cause::Timeout),
        };
        let overshoot = self.clock(state).checked_sub(wait_ms)?;
        let active =
            matches!(rule.action, Action::Go(to) | Action::Push(to) if self.states().contains(&to));
        let goal = self.rule_goal(rule, cause).filter(|_| self.passes(rule))?;
        let carried_ms = if rule.carry { overshoot } else { 0 };
        (rule.reenter || !active).then_some(Goal { carried_ms, ..goal })
    }

    fn settle(&mut self) {
        loop {
            if let Some(goal) = self.turn.slot.take().filter(|goal| self.moves(goal)) {
                if self.turn.transitions == 8 {
                    self.overflows = self.overflows.saturating_add(1);
                    return;
                }
                self.turn.transitions += 1;
                self.transition(goal);
            } else if let Some(event) = self.turn.waiting.pop_front() {
                self.offer(event);
            } else {
                return;
            }
        }
    }

    fn transition(&mut self, goal: Goal) {
        let (from, old) = (self.leaf(), self.states());
        match goal.cause {
            Cause::Push => self.place.stack.extend(from),
            Cause::Pop => drop(self.place.stack.pop()),
            _ => {}
        }
        let around = self.design.path(goal.target);
        let kept =
            old.iter().zip(&around).take_while(|&(a, b)| a == b && *b != goal.target).count();
        for &state in &old[kept..] {
            self.place.history.insert(state, old.clone());
        }
        let to = self.leaf_below(goal.target);
        let cause = if from.is_none() { Cause::Start } else { goal.cause };
        (self.turn.change, self.turn.event) = (Some((from, Some(to), cause)), goal.event);

        old[kept..].iter().rev().for_each(|&state| self.call(Hook::Exit, state));
        let entered = self.design.path(to).split_off(kept);
        self.place.active.truncate(kept);
        self.place.active.extend(entered.iter().map(|&state| (state, goal.carried_ms)));
        self.place.previous = from;
        entered.into_iter().for_each(|state| self.call(Hook::Enter, state));
        (self.turn.change, self.turn.event) = (None, None);
    }

    fn leaf_below(&self, state: usize) -> usize {
        let design = &self.design.states[state];
        match (design.history, self.place.history.get(&state), design.initial) {
            (Some(History::Deep), Some(last), _) => *last.last().unwrap(),
            (Some(History::Shallow), Some(last), _) => {
                self.leaf_below(last[self.design.path(state).len()])
            }
            (.., Some(initial)) => self.leaf_below(initial),
            (.., None) => state,
        }
    }
}
