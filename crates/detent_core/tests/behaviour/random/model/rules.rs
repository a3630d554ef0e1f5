//! Which rules fire.

use detent_core::Cause;

use super::{Model, Timer};
use crate::random::design::{Branch, Guard, Hold, Rule, TABLE, Target, Time, Trigger, Unit};

#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Moves,
    Stays,
    Holds(Hold),
    /// The stack does not allow it.
    Refused,
}

impl Outcome {
    pub fn is_taken(self) -> bool {
        matches!(self, Self::Moves | Self::Stays)
    }
}

/// A rule that is to fire, or a request.
pub struct Pick {
    pub outcome: Outcome,
    pub target: usize,
    pub cause: Cause,
    /// The state whose rule it is.
    pub state: usize,
    pub actions: Vec<usize>,
    pub periods: u32,
    pub carried_ms: u32,
    /// It is of an `always` or a `done` rule.
    pub is_declared: bool,
}

impl Pick {
    pub fn asked(target: usize, cause: Cause) -> Self {
        let (outcome, actions) = (Outcome::Moves, Vec::new());
        Self {
            outcome,
            target,
            cause,
            state: TABLE,
            actions,
            periods: 1,
            carried_ms: 0,
            is_declared: false,
        }
    }

    pub fn uses_stack(&self) -> bool {
        matches!(self.cause, Cause::Push | Cause::Pop)
    }
}

impl Model {
    fn active_children(&self, state: usize) -> Vec<usize> {
        self.design.children(state).filter(|&child| self.is_active(child)).collect()
    }

    fn has_rules(&self) -> bool {
        self.current().is_some() && !self.is_done(TABLE, &self.active())
    }

    /// The picks for an event of this kind, or else those of the `always` rules.
    pub(super) fn innermost_first(&mut self, state: usize, kind: Option<usize>) -> Vec<Pick> {
        let children = self.active_children(state).into_iter();
        let picks: Vec<_> = children.flat_map(|child| self.innermost_first(child, kind)).collect();
        if !picks.is_empty() || !self.has_rules() {
            return picks;
        }
        let is_tried =
            |rule: &Rule| kind.map_or(rule.trigger == Trigger::Always, |kind| rule.is_on(kind));
        let holds = self.design.state(state).holds.filter(|it| Some(it.kind) == kind);
        let hold = holds
            .map(|hold| Pick { outcome: Outcome::Holds(hold), ..Pick::asked(state, Cause::Event) });
        Vec::from_iter(self.own_pick(state, is_tried).or(hold))
    }

    /// The picks of the polled rules.
    pub(super) fn outermost_first(&mut self, state: usize) -> Vec<Pick> {
        if !self.has_rules() {
            return Vec::new();
        }
        let children = self.active_children(state).into_iter();
        match self.own_pick(state, is_polled) {
            Some(pick) => vec![pick],
            None => children.flat_map(|child| self.outermost_first(child)).collect(),
        }
    }

    /// The first of a state's own rules that fires. Polled rules that stay run on the way, and a
    /// request of theirs ends the search.
    pub(super) fn own_pick(
        &mut self,
        state: usize,
        is_tried: impl Fn(&Rule) -> bool,
    ) -> Option<Pick> {
        let rules = self.design.state(state).rules.iter().enumerate();
        for (at, rule) in rules.filter(|(_, rule)| is_tried(rule)) {
            if self.turn.slot.is_some() || self.turn.failure.is_some() {
                break;
            }
            match self.try_rule(state, at, rule) {
                Some(pick) if is_polled(rule) && pick.outcome == Outcome::Stays => {
                    self.timer(state, at).has_fired = true;
                    let leaf = self.design.first_leaf(state, &self.active());
                    for action in pick.actions {
                        self.action(action, pick.periods, state, (leaf, leaf, pick.cause));
                    }
                }
                None => {}
                pick => return pick,
            }
        }
        None
    }

    fn try_rule(&mut self, state: usize, at: usize, rule: &Rule) -> Option<Pick> {
        let is_declared = matches!(rule.trigger, Trigger::Always | Trigger::Done);
        let mut pick = Pick { state, is_declared, ..Pick::asked(state, Cause::Timeout) };
        match rule.trigger {
            Trigger::Event(..) => pick.cause = Cause::Event,
            Trigger::Poll => pick.cause = Cause::Guard,
            Trigger::Always => pick.cause = Cause::Always,
            Trigger::Done => pick.cause = Cause::Done,
            Trigger::After(_) if self.timer(state, at).has_fired => return None,
            Trigger::After(time) => {
                let length = self.length(state, at, time);
                let overshoot = self.elapsed(state, time.unit()).checked_sub(length)?;
                pick.carried_ms = if rule.carry { overshoot } else { 0 };
            }
            Trigger::Every(time) => {
                let (period, timer) = (self.length(state, at, time).max(1), self.timer(state, at));
                (pick.periods, timer.since) = (timer.since / period, timer.since % period);
                (pick.periods > 0).then_some(())?;
            }
        }
        let is_open = |(unit, first, last)| (first..=last).contains(&self.elapsed(state, unit));
        let is_open = rule.during.is_none_or(is_open);
        if let Some((_, length)) = rule.lasts {
            if matches!(rule.branch.target, Target::Go(to) | Target::Push(to) if self.is_active(to) && !rule.reenter)
            {
                return None;
            }
            let passes = is_open && self.passes(rule.branch.guard.as_ref().unwrap());
            let lasted = &mut self.timer(state, at).lasted;
            let has_lasted = passes && lasted.is_some_and(|it| it >= length);
            *lasted = passes.then_some(if has_lasted { 0 } else { lasted.unwrap_or(0) });
            has_lasted.then_some(())?;
            self.reached.insert("guard that lasted");
        }
        is_open.then_some(())?;
        let target = self.follow(&rule.branch, &mut pick.actions)?;

        let recurs = is_polled(rule) || rule.trigger == Trigger::Always;
        let is_there = |to| self.is_active(to) && !rule.reenter;
        match *target {
            Target::Go(to) | Target::Push(to) if recurs && is_there(to) => return None,
            Target::Go(to) if !is_there(to) => pick.target = to,
            Target::Push(_) | Target::Pop => match self.on_the_stack(target) {
                Some(asked) => (pick.target, pick.cause) = (asked.target, asked.cause),
                None if recurs => return None,
                None => pick.outcome = Outcome::Refused,
            },
            _ => pick.outcome = Outcome::Stays,
        }
        Some(pick)
    }

    /// Where a branch leads if it can be taken. Its actions are then added to `actions`.
    fn follow<'d>(&mut self, branch: &'d Branch, actions: &mut Vec<usize>) -> Option<&'d Target> {
        branch.guard.as_ref().is_none_or(|guard| self.passes(guard)).then_some(())?;
        let mut later = Vec::new();
        let target = self.decide(&branch.target, &mut later)?;
        actions.extend(branch.action.into_iter().chain(later));
        Some(target)
    }

    /// What a target comes to, which is no choice.
    pub(super) fn decide<'d>(
        &mut self,
        target: &'d Target,
        actions: &mut Vec<usize>,
    ) -> Option<&'d Target> {
        match target {
            Target::Choose(branches) => branches.iter().find_map(|it| self.follow(it, actions)),
            Target::Random(branches) => {
                // Each branch that has weight draws once, for its share of the weights so far.
                let (mut drawn, mut total) = (None, 0);
                for (weight, branch) in branches {
                    let weight = weight.unwrap_or(2 * u32::from(self.turn.guards[0]));
                    total += weight;
                    if weight > 0 && self.draw(total) < weight {
                        drawn = Some(branch);
                    }
                }
                self.follow(drawn?, actions)
            }
            Target::Best(margin, branches) => {
                let score = |it: &&(Option<u32>, Branch)| {
                    it.0.unwrap_or(2 * u32::from(self.turn.guards[0]))
                };
                let highest = |is_active: bool| {
                    let some = branches
                        .iter()
                        .filter(|it| self.leads_to_an_active_state(&it.1.target) == is_active);
                    some.rev().max_by_key(score)
                };
                let (holder, rival) = (highest(true), highest(false));
                let beats =
                    |rival: &_| holder.is_none_or(|holder| score(rival) > score(&holder) + margin);
                let is_kept = holder.zip(rival).is_some_and(|(holder, rival)| {
                    score(&rival) > score(&holder) && !beats(&rival)
                });
                let winner = rival.filter(beats).or(holder).filter(|it| score(it) > 0);
                self.reached.extend(is_kept.then_some("kept by a margin"));
                self.follow(&winner?.1, actions)
            }
            _ => Some(target),
        }
    }

    fn leads_to_an_active_state(&self, target: &Target) -> bool {
        let does = |branch: &Branch| self.leads_to_an_active_state(&branch.target);
        match target {
            Target::Go(to) | Target::Push(to) => {
                self.is_active(*to) && !self.turn.is_choosing_initial
            }
            Target::Choose(branches) => branches.iter().any(does),
            Target::Random(branches) | Target::Best(_, branches) => {
                branches.iter().any(|it| does(&it.1))
            }
            Target::Stay | Target::Pop => false,
        }
    }

    /// The transition of a push or a pop, if the stack allows it.
    pub(super) fn on_the_stack(&self, target: &Target) -> Option<Pick> {
        let (stack, is_running) = (&self.place.stack, self.current().is_some());
        match *target {
            Target::Push(to) => (is_running && stack.len() < self.design.stack)
                .then(|| Pick::asked(to, Cause::Push)),
            _ => stack.last().map(|&to| Pick::asked(to, Cause::Pop)),
        }
    }

    fn passes(&self, guard: &Guard) -> bool {
        match guard {
            Guard::Flag(flag) => self.turn.guards[*flag],
            Guard::In(state) => self.is_active(*state),
            Guard::Tag(tag) => self.has_tag(*tag),
            Guard::Not(guard) => !self.passes(guard),
            Guard::And(left, right) => self.passes(left) && self.passes(right),
            Guard::Or(left, right) => self.passes(left) || self.passes(right),
        }
    }

    fn elapsed(&self, state: usize, unit: Unit) -> u32 {
        if unit == Unit::Ms { self.clock(state) } else { self.place.visits[&state].ticks }
    }

    fn timer(&mut self, state: usize, at: usize) -> &mut Timer {
        self.place.visits.get_mut(&state).unwrap().timers.entry(at).or_default()
    }

    fn length(&mut self, state: usize, at: usize, time: Time) -> u32 {
        match time {
            Time::Fixed(_, length) => length,
            Time::Read => self.turn.delay_ms,
            Time::Drawn(..) | Time::Once => self.timer(state, at).length,
        }
    }

    /// Sets the timers of a state whose `enter` has run.
    pub(super) fn begin_visit(&mut self, state: usize) {
        for (at, rule) in self.design.state(state).rules.iter().enumerate() {
            let keeps_its_beat = state == TABLE && matches!(rule.trigger, Trigger::Every(_));
            if keeps_its_beat && self.timer(state, at).has_begun {
                continue;
            }
            if let Trigger::After(time) | Trigger::Every(time) = rule.trigger {
                let length = match time {
                    Time::Drawn(_, start, end) => start + self.draw(end - start),
                    _ => self.turn.delay_ms.min(u32::MAX - 1),
                };
                let since = if keeps_its_beat { 0 } else { self.elapsed(state, time.unit()) };
                *self.timer(state, at) =
                    Timer { length, since, has_begun: true, ..Timer::default() };
            }
        }
    }
}

fn is_polled(rule: &Rule) -> bool {
    matches!(rule.trigger, Trigger::Poll | Trigger::After(_) | Trigger::Every(_))
}
