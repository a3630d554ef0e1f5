//! The rules of the manual once more, as plainly as possible, to compare the engine with. It works
//! on sets of states and by recursion, where the engine has lanes, slots and loops.

mod rules;
mod transition;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use detent_core::Cause;

use self::rules::{Outcome, Pick};
use super::design::{
    Ask, Call, Design, Event, FAILURE, Hook, Input, SEED, Seen, Step, TABLE, Target, Trigger, Unit,
};

/// What lasts for one visit of a state.
#[derive(Default)]
struct Visit {
    clock: u32,
    ticks: u32,
    /// By the position of their rule.
    timers: HashMap<usize, Timer>,
}

#[derive(Default)]
struct Timer {
    /// What was drawn or read.
    length: u32,
    /// The time since the last period of an `every` rule.
    since: u32,
    has_fired: bool,
    has_begun: bool,
    /// For how long a guard with `for` has passed.
    lasted: Option<u32>,
}

/// What lasts between calls.
#[derive(Default)]
struct Place {
    /// Those of the active states, and that of the [`TABLE`], which ends with the first leaf's.
    visits: BTreeMap<usize, Visit>,
    previous: Option<usize>,
    deferred: Option<usize>,
    /// The active states at each state's last exit.
    history: HashMap<usize, BTreeSet<usize>>,
    stack: Vec<usize>,
    /// With the time that each has left.
    held: Vec<(Event, Option<(Unit, u32)>)>,
}

enum Waiting {
    Event(Event),
    Done(usize),
}

type Change = (Option<usize>, Option<usize>, Cause);

/// What lasts for one call.
#[derive(Default)]
struct Turn {
    guards: [bool; 2],
    delay_ms: u32,
    dt_ms: u32,
    slot: Option<Pick>,
    always_is_due: bool,
    next_held: Option<usize>,
    /// The place of the held event that is being offered.
    offered: Option<usize>,
    is_choosing_initial: bool,
    waiting: VecDeque<Waiting>,
    chain: u32,
    steps: u32,
    /// The state whose callback has failed.
    failure: Option<usize>,
    has_moved: bool,
    has_looped: bool,
    event: Option<Event>,
    calls: Vec<Call>,
}

pub struct Model {
    design: &'static Design,
    place: Place,
    turn: Turn,
    overflows: u8,
    random: u64,
    /// How many events it has accepted, and how many of those have been handled or found unwanted.
    accepted: usize,
    settled: usize,
    /// How many it has had to drop, or let expire.
    pub dropped: usize,
    /// Notices of one state have piled up in a loop. The engine has no room for all the repeats.
    pub has_piled_up: bool,
    /// The rare things that have happened.
    pub reached: BTreeSet<&'static str>,
}

const GAMMA: u64 = 0x9e37_79b9_7f4a_7c15;

/// The output of `SplitMix64`.
fn mix(z: u64) -> u64 {
    let z = (z ^ z >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let z = (z ^ z >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    z ^ z >> 31
}

impl Model {
    pub fn new(design: &'static Design) -> Self {
        let (place, turn, reached) = Default::default();
        Self {
            design,
            place,
            turn,
            overflows: 0,
            has_piled_up: false,
            accepted: 0,
            settled: 0,
            dropped: 0,
            random: mix(SEED.wrapping_add(GAMMA)),
            reached,
        }
    }

    pub fn play(&mut self, step: &Step) -> Seen {
        self.turn = Turn { guards: step.guards, delay_ms: step.delay_ms, ..Turn::default() };
        let running = self.current().is_some();
        let mut accepted = true;
        match step.input {
            Input::Start if running => accepted = false,
            Input::Start => self.turn.slot = Some(Pick::asked(TABLE, Cause::Start)),
            Input::Ask(Ask::Send(event)) => {
                self.accepted += 1;
                accepted = self.handle(event);
            }
            Input::Ask(Ask::Restart) | Input::Update(_) | Input::Stop if !running => {}
            Input::Ask(ask) => accepted = self.ask(TABLE, None, ask) == 1,
            Input::Update(dt_ms) => self.update(dt_ms),
            Input::Stop => self.stop(),
            Input::Reset => {
                self.settled += self.place.held.len();
                self.place = Place::default();
            }
        }
        self.settle();
        assert_eq!(
            self.accepted,
            self.settled + self.dropped + self.place.held.len(),
            "each event has one fate"
        );
        Seen {
            accepted,
            calls: std::mem::take(&mut self.turn.calls),
            active: self.in_order().into_iter().map(|state| (state, self.clock(state))).collect(),
            previous: self.place.previous,
            deferred: self.place.deferred,
            stack_depth: self.place.stack.len(),
            overflows: self.overflows,
            tags: [0, 1].map(|tag| self.has_tag(tag)),
            held: self.place.held.iter().map(|(event, _)| event.kind).collect(),
            is_finished: self.is_done(TABLE, &self.active()),
        }
    }

    fn active(&self) -> BTreeSet<usize> {
        self.place.visits.keys().copied().filter(|&state| state != TABLE).collect()
    }

    fn is_active(&self, state: usize) -> bool {
        self.place.visits.contains_key(&state)
    }

    fn in_order(&self) -> Vec<usize> {
        self.design.subtree(TABLE, &self.active())
    }

    fn stop(&mut self) {
        let old = self.active();
        for state in self.in_order().into_iter().rev() {
            let from = self.own_leaf(state, &old);
            self.callback(Hook::Exit, state, Some((from, None, Cause::Stop)));
        }
        self.dropped += self.place.held.len();
        (self.place, self.turn.slot, self.turn.failure) = (Place::default(), None, None);
        self.turn.has_moved = true;
    }

    /// Offers a failure to its state and outwards, and stops unless that moves the machine.
    fn recover(&mut self, state: usize) {
        (self.turn.slot, self.turn.event) = (None, Some(FAILURE));
        let mut states = self.design.path(state).into_iter().rev().chain([TABLE]);
        let pick = states.find_map(|state| self.own_pick(state, |rule| rule.is_on(FAILURE.kind)));
        let moves = pick.as_ref().is_some_and(|pick| pick.outcome == Outcome::Moves);
        self.turn.steps = self.turn.steps.min(999);
        self.fire(Vec::from_iter(pick));
        self.turn.event = None;
        if moves && self.turn.failure.is_none() && !self.design.is_complete(&self.active()) {
            self.reached.insert("regions entered after a failure");
            self.enter_missing();
        }
        if moves && self.turn.failure.is_none() {
            self.reached.insert("failure answered");
        } else {
            self.reached.insert(if moves {
                "failure in the answer"
            } else {
                "failure not answered"
            });
            self.turn.failure = None;
            self.turn.steps = self.turn.steps.min(999) + 1;
            self.stop();
        }
    }

    /// The first leaf or, after a failure, the state that stands in its place.
    fn current(&self) -> Option<usize> {
        let below = |&state: &usize| {
            let most = if self.design.state(state).is_parallel { 1 } else { usize::MAX };
            self.design.children(state).take(most).find(|&child| self.is_active(child))
        };
        std::iter::successors(below(&TABLE), below).last()
    }

    fn has_tag(&self, tag: usize) -> bool {
        self.active().iter().any(|&state| self.design.states[state].tag == Some(tag))
    }

    /// The any-state rules stand for the current state.
    fn or_current(&self, state: usize) -> Option<usize> {
        if state == TABLE { self.current() } else { Some(state) }
    }

    fn clock(&self, state: usize) -> u32 {
        self.or_current(state)
            .map_or(0, |state| self.place.visits.get(&state).map_or(0, |visit| visit.clock))
    }

    fn is_done(&self, state: usize, set: &BTreeSet<usize>) -> bool {
        let (design, mut children) = (self.design, self.design.children(state));
        if design.state(state).is_parallel {
            children.all(|region| self.is_done(region, set))
        } else {
            children.any(|child| design.states[child].is_final && set.contains(&child))
        }
    }

    /// A number below `end`.
    fn draw(&mut self, end: u32) -> u32 {
        self.random = self.random.wrapping_add(GAMMA);
        (((mix(self.random) >> 32) * u64::from(end)) >> 32) as u32
    }

    /// Asks for something in a callback of `state`, or from outside.
    fn ask(&mut self, state: usize, change: Option<Change>, ask: Ask) -> u32 {
        let asked = match self.current() {
            _ if change.is_some() => Cause::Chain,
            None => Cause::Start,
            Some(_) => Cause::Request,
        };
        let pick = match ask {
            Ask::Request(to) | Ask::Defer(to) | Ask::Push(to) if to == self.design.states.len() => {
                None
            }
            Ask::Request(to) if self.is_active(to) => return 1,
            Ask::Request(to) => Some(Pick::asked(to, asked)),
            Ask::Push(to) => self.on_the_stack(&Target::Push(to)),
            Ask::Pop => self.on_the_stack(&Target::Pop),
            Ask::Restart if change.is_some() => None,
            Ask::Restart => (self.design.first_leaf(state, &self.active()))
                .map(|leaf| Pick::asked(leaf, Cause::Restart)),
            Ask::Reenter(to) => self.is_active(to).then(|| Pick::asked(to, Cause::Restart)),
            Ask::Defer(to) => {
                self.place.deferred = Some(to);
                return 1;
            }
            Ask::Send(event) => {
                let events = self.turn.waiting.iter().filter(|it| matches!(it, Waiting::Event(_)));
                let fits = events.count() < 8
                    && !self.design.is_flat()
                    && !matches!(change, Some((.., Cause::Stop)));
                self.turn.waiting.extend(fits.then_some(Waiting::Event(event)));
                self.accepted += usize::from(fits);
                return fits.into();
            }
            Ask::Flip(guard) => {
                self.turn.guards[guard] ^= true;
                return 1;
            }
            Ask::DropHeld(kind) => {
                self.discard(kind);
                return 1;
            }
            Ask::Draw => return self.draw(1000),
            Ask::Fail => {
                if self.turn.failure.is_some() {
                    self.ask(state, change, Ask::Send(FAILURE));
                }
                self.turn.failure.get_or_insert(state);
                return 1;
            }
        };
        pick.map_or(0, |pick| {
            self.turn.slot = Some(pick);
            1
        })
    }

    /// Drops the held events of a kind, or all, but for one that is being offered.
    fn discard(&mut self, kind: Option<usize>) {
        for at in (0..self.place.held.len()).rev() {
            if self.turn.offered != Some(at)
                && kind.is_none_or(|it| it == self.place.held[at].0.kind)
            {
                self.place.held.remove(at);
                self.turn.offered.iter_mut().for_each(|it| *it -= usize::from(*it > at));
                self.reached.insert("held event discarded");
                self.dropped += 1;
            }
        }
    }

    fn callback(&mut self, hook: Hook, state: usize, change: Option<Change>) {
        if let Some(asks) = &self.design.states[state].callbacks[hook as usize] {
            let time_ms = self.clock(state);
            let due = asks.iter().filter(|&&(from_ms, _)| time_ms >= from_ms);
            self.call(hook, None, state, change, due.map(|&(_, ask)| ask));
        }
    }

    fn action(&mut self, number: usize, periods: u32, state: usize, change: Change) {
        if self.turn.failure.is_some() {
            return;
        }
        let asks = self.design.actions[number].iter().copied();
        self.call(Hook::Action, Some((number, periods)), state, Some(change), asks);
    }

    fn call(
        &mut self,
        hook: Hook,
        action: Option<(usize, u32)>,
        owner: usize,
        change: Option<Change>,
        asks: impl Iterator<Item = Ask>,
    ) {
        let answers = asks.map(|ask| self.ask(owner, change, ask)).collect();
        let (state, time_ms, current) = (self.or_current(owner), self.clock(owner), self.current());
        let Turn { dt_ms, event, .. } = self.turn;
        let call = Call { hook, action, state, time_ms, dt_ms, current, change, event, answers };
        self.turn.calls.push(call);
    }

    fn update(&mut self, dt_ms: u32) {
        self.turn.dt_ms = dt_ms;
        self.turn.slot = self.place.deferred.take().map(|to| Pick::asked(to, Cause::Deferred));
        self.settle();
        self.turn.has_moved = false;
        if self.current().is_none() {
            return;
        }
        self.let_time_pass(dt_ms);

        if self.design.states.iter().chain([&self.design.table]).any(|it| it.holds.is_some()) {
            self.turn.next_held = Some(0);
            self.settle();
        }
        if self.turn.has_moved || self.turn.has_looped {
            return;
        }
        for state in self.in_order() {
            self.callback(Hook::Update, state, None);
            if self.turn.slot.is_some() || self.turn.failure.is_some() {
                return;
            }
        }
        let mut picks = self.innermost_first(TABLE, None);
        if picks.is_empty() {
            picks = self.outermost_first(TABLE);
        }
        // The stack is used once: what an action has asked of it goes first.
        if self.turn.failure.is_none()
            && !(self.turn.slot.iter().any(Pick::uses_stack) && picks.iter().any(Pick::uses_stack))
        {
            self.fire(picks);
        }
    }

    fn let_time_pass(&mut self, dt_ms: u32) {
        let (active, passed) = (self.active(), |unit| if unit == Unit::Ms { dt_ms } else { 1 });
        for (&state, visit) in &mut self.place.visits {
            visit.clock = visit.clock.saturating_add(dt_ms);
            visit.ticks += 1;
            for (at, rule) in self.design.state(state).rules.iter().enumerate() {
                if let Trigger::Every(time) = rule.trigger {
                    let since = &mut visit.timers.entry(at).or_default().since;
                    *since = since.saturating_add(passed(time.unit()));
                }
                if let Some((unit, _)) = rule.lasts {
                    let is_there = matches!(rule.branch.target, Target::Go(to) | Target::Push(to) if active.contains(&to) && !rule.reenter);
                    let lasted = &mut visit.timers.entry(at).or_default().lasted;
                    *lasted =
                        lasted.filter(|_| !is_there).map(|it| it.saturating_add(passed(unit)));
                }
            }
        }
        self.place.held.retain_mut(|(_, left)| {
            *left = left.map(|(unit, left)| (unit, left.saturating_sub(passed(unit))));
            let has_expired = matches!(left, Some((_, 0)));
            self.reached.extend(has_expired.then_some("held event expired"));
            self.dropped += usize::from(has_expired);
            !has_expired
        });
    }

    /// Does all that waits, the most urgent first.
    fn settle(&mut self) {
        loop {
            if let Some(state) = self.turn.failure.take() {
                self.recover(state);
            } else if let Some(pick) = self.turn.slot.take() {
                let is_request =
                    matches!(pick.cause, Cause::Request | Cause::Chain | Cause::Deferred);
                if !(is_request && self.is_active(pick.target)) {
                    self.fire(vec![pick]);
                }
            } else if std::mem::take(&mut self.turn.always_is_due) {
                let picks = self.innermost_first(TABLE, None);
                self.fire(picks);
            } else if let Some(at) = self.turn.next_held.take()
                && at < self.place.held.len()
                && self.turn.steps < 1000
            {
                self.offer_again(at);
            } else {
                match self.turn.waiting.pop_front() {
                    Some(Waiting::Event(event)) => drop(self.handle(event)),
                    Some(Waiting::Done(state)) => self.tell_done(state),
                    None => return,
                }
            }
        }
    }

    /// Offers an event to the rules. Returns what came of it, if anything.
    fn offer(&mut self, event: Event) -> Option<Outcome> {
        self.turn.event = Some(event);
        let picks = self.innermost_first(TABLE, Some(event.kind));
        let outcomes = || picks.iter().map(|pick| pick.outcome);
        let outcome = (outcomes().find(|outcome| outcome.is_taken()))
            .or(outcomes().find(|outcome| matches!(outcome, Outcome::Holds(_))));
        let is_running = self.current().is_some();
        let is_dropped = !self.fire(picks) || !is_running;
        if !matches!(outcome, Some(Outcome::Holds(_))) {
            *(if is_dropped { &mut self.dropped } else { &mut self.settled }) += 1;
        }
        self.turn.event = None;
        outcome
    }

    fn handle(&mut self, event: Event) -> bool {
        let outcome = self.offer(event);
        self.turn.always_is_due = true;
        let Some(Outcome::Holds(hold)) = outcome else { return outcome.is_some() };
        if hold.is_latest {
            self.discard(Some(event.kind));
        }
        let fits = self.place.held.len() < self.design.queue;
        self.place.held.extend(fits.then_some((event, hold.limit)));
        self.reached.extend((!fits).then_some("queue full"));
        self.dropped += usize::from(!fits);
        fits
    }

    fn offer_again(&mut self, at: usize) {
        let event = self.place.held[at].0;
        self.turn.offered = Some(at);
        let outcome = self.offer(event);
        let at = self.turn.offered.take().unwrap();
        if let Some(Outcome::Holds(hold)) = outcome {
            let is_outdated = hold.is_latest
                && self.place.held[at + 1..].iter().any(|it| it.0.kind == event.kind);
            if is_outdated {
                self.place.held.remove(at);
                self.dropped += 1;
            }
            self.turn.next_held = Some(at + usize::from(!is_outdated));
            return;
        }
        self.reached.insert(if outcome.is_some() {
            "held event taken"
        } else {
            "held event dropped"
        });
        self.place.held.remove(at);
        self.turn.always_is_due |= outcome.is_some();
        self.turn.next_held.get_or_insert(at);
    }

    fn tell_done(&mut self, state: usize) {
        if self.is_done(state, &self.active()) {
            let pick = self.own_pick(state, |rule| rule.trigger == Trigger::Done);
            let joins = pick.is_some() && self.design.states[state].is_parallel;
            self.reached.extend(joins.then_some("join"));
            self.fire(Vec::from_iter(pick));
        } else {
            self.reached.insert("no longer done");
        }
        self.turn.always_is_due = true;
    }
}
