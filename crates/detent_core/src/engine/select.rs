//! Finding the rule that fires.

use super::{Decision, DynHost, Instance, Pending, Position, Subject, Trace};
use crate::{
    Cause,
    definition::NONE,
    table::{Effect, NO_INDEX, Rule, Test, Trigger},
};

/// A walk over the states whose rules of one kind are to be tried.
///
/// Polled rules are tried outermost first, so that interrupts win. The others are tried innermost
/// first, so that the most specific wins. Either way the any-state rules are the outermost, and
/// once a state has picked a rule, the states around it and inside it pick none.
#[derive(Clone, Copy)]
pub(super) struct Search {
    pub(super) trigger: Trigger,
    pub(super) next: Option<u8>,
    /// The state that picked last.
    picker: Option<u8>,
}

impl Search {
    pub(super) const ENDED: Self = Self { trigger: Trigger::Event, next: None, picker: None };

    #[inline]
    pub(super) fn new<'v>(view: &impl Position<'v>, trigger: Trigger) -> Self {
        let first = if trigger == Trigger::Poll { NONE } else { view.cursor().current };
        let has_rules = view.cursor().is_running() && !view.is_finished();
        Self { trigger, next: has_rules.then_some(first), picker: None }
    }

    /// One that has come to `state`, with nothing picked so far.
    #[inline]
    pub(super) fn at(trigger: Trigger, state: u8) -> Self {
        Self { trigger, next: Some(state), picker: None }
    }

    /// Goes on from `state`.
    #[inline]
    pub(super) fn step<'v, P: Position<'v>>(&mut self, view: &P, state: u8, has_picked: bool) {
        let node = view.chart().node(state);
        self.next = match self.trigger {
            Trigger::Poll if has_picked => view.next_active_beside(state),
            Trigger::Poll => view.next_active(state),
            _ if state == NONE || self.trigger == Trigger::Done => None,
            _ if P::IS_FULL && node.next_region != NONE => Some(view.leaf_in(node.next_region)),
            _ => Some(node.parent),
        };
        if has_picked {
            self.picker = Some(state);
        }
    }
}

/// What a rule that was picked, or a request, comes to.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Moves,
    /// Only its actions run.
    Stays,
    /// It keeps the event for later.
    Holds,
    /// The stack does not allow it.
    Refused,
}

/// A rule that is to fire, or a request.
#[derive(Clone, Copy)]
pub(super) struct Pick {
    /// What its timer found.
    pub(super) timer_value: u32,
    /// The rule, or the branch that its choice took. [`NO_INDEX`] for a request.
    pub(super) rule: u16,
    pub(super) pending: Pending,
    pub(super) verdict: Verdict,
}

impl Pick {
    #[inline(always)]
    pub(super) const fn requested(pending: Pending) -> Self {
        Self { timer_value: 0, rule: NO_INDEX, pending, verdict: Verdict::Moves }
    }
}

impl Rule {
    /// Whether its target is active, and it does not say to enter that again.
    #[inline]
    pub(super) fn is_at_target<'v>(&self, view: &impl Position<'v>) -> bool {
        self.target != NONE && !self.reenter && view.is_active(self.target)
    }

    /// Whether a rule that recurs need not be tried. An `every` rule always is, since the periods
    /// that end while its target is active must not pile up.
    #[inline]
    pub(super) fn is_passed_over<'v, P: Position<'v>>(&self, view: &P) -> bool {
        self.is_at_target(view) && !(P::IS_FULL && self.repeats)
    }

    /// Whether a rule that recurs, and is no choice, fires if its clauses pass.
    pub(super) fn has_effect<'v>(&self, view: &impl Position<'v>) -> bool {
        let is_allowed = match self.effect {
            Effect::Push => view.stack_depth() < view.chart().stack,
            Effect::Pop => view.stack_depth() > 0,
            _ => true,
        };
        is_allowed && !self.is_at_target(view)
    }
}

impl Trigger {
    /// Whether such rules are tried over and over, so that one whose target is active must be
    /// passed over.
    #[inline]
    pub(super) fn recurs(self) -> bool {
        matches!(self, Self::Poll | Self::Always)
    }
}

impl<'a> Instance<'a> {
    /// Carries out what `search` finds. `None` if it finds nothing, and otherwise whether that was
    /// accepted.
    #[cfg_attr(optimize_for_size, inline(always))]
    #[cfg_attr(not(optimize_for_size), inline)]
    pub(super) fn offer<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        mut search: Search,
    ) -> Option<bool> {
        let pick = self.next_pick(host, &mut search);
        Some(self.take(host, search, pick.as_ref()?))
    }

    /// The next rule that `search` picks. A chart with no regions has one at most.
    pub(super) fn next_pick<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        search: &mut Search,
    ) -> Option<Pick> {
        // The action of a polled rule that stays may make a request, which ends the update.
        while let (Some(state), None) = (search.next, self.pending) {
            let is_around_picker = FULL
                && search
                    .picker
                    .is_some_and(|picker| state == NONE || self.chart().contains(state, picker));
            let pick =
                if is_around_picker { None } else { self.pick_in(host, state, search.trigger) };
            if !FULL && pick.is_some() {
                return pick;
            }
            search.step(&self.position::<FULL>(), state, pick.is_some());
            if pick.is_some() {
                return pick;
            }
        }
        None
    }

    /// The first of a state's own rules that fires. Polled rules that stay are run on the way.
    #[inline]
    pub(super) fn pick_in<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        state: u8,
        trigger: Trigger,
    ) -> Option<Pick> {
        for (index, rule) in self.chart().rules_of(state).filter(|(_, it)| it.trigger == trigger) {
            match self.consider(host, index, rule) {
                Some(pick)
                    if FULL && pick.verdict == Verdict::Stays && trigger == Trigger::Poll =>
                {
                    self.stay(host, index, &pick);
                    if self.pending.is_some() {
                        break;
                    }
                }
                None => {}
                pick => return pick,
            }
        }
        None
    }

    /// What a rule would do now, if anything.
    #[inline]
    pub(super) fn consider<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        mut index: u16,
        mut rule: &'a Rule,
    ) -> Option<Pick> {
        let recurs = rule.trigger.recurs();
        self.state = rule.state;
        self.change = None;
        if (recurs && rule.is_passed_over(&self.position::<FULL>()))
            || !if FULL {
                self.passes(host, index, rule)
            } else {
                self.run_clauses(host, index, rule)
            }
        {
            return None;
        }
        if FULL && rule.effect.choice().is_some() {
            index = (self.extensions::<FULL>().choices?.decide)(self, &mut host.full(), index)?;
            rule = self.chart().rule(index)?;
        }

        // In the basic engine, a rule that recurs has been passed over already if it is.
        let is_at_target = (FULL || !recurs) && rule.is_at_target(&self.position::<FULL>());
        let go = Pending::new(rule.target, rule.cause);
        let (pending, verdict) = match rule.effect {
            _ if recurs && is_at_target => return None,
            Effect::Go if !is_at_target => (Ok(go), Verdict::Moves),
            Effect::Push => (self.push(rule.target), Verdict::Moves),
            Effect::Pop => (self.pop(), Verdict::Moves),
            Effect::Hold => (Ok(go), Verdict::Holds),
            _ => (Ok(go), Verdict::Stays),
        };
        let pick = Pick { timer_value: self.timer_value, rule: index, pending: go, verdict };
        match pending {
            Ok(pending) => Some(Pick { pending, ..pick }),
            Err(_) if recurs => None,
            Err(kind) => {
                host.trace(self, Trace::Dropped(kind, Subject::Event(self.event.unwrap_or(NONE))));
                Some(Pick { verdict: Verdict::Refused, ..pick })
            }
        }
    }

    /// Runs a rule's clauses.
    pub(super) fn passes<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        index: u16,
        rule: &Rule,
    ) -> bool {
        self.run_clauses(host, index, rule)
    }

    /// The basic engine has this inlined, which saves it a stack frame.
    #[inline(always)]
    fn run_clauses<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        index: u16,
        rule: &Rule,
    ) -> bool {
        #[cfg(feature = "alloc")]
        if let [Some(known), next] = self.known {
            if known == index {
                self.known = [next, None];
            }
            return (index..rule.end).contains(&known);
        }
        let (mut at, mut blamed) = (rule.clauses.start, None);
        while at < rule.clauses.end
            && let Some(clause) = self.chart().clauses.get(usize::from(at))
        {
            if self.is_traced::<FULL>() && clause.test.is_worth_telling(self.event.is_some()) {
                blamed = Some(at);
            }
            let is_true = match self.decided(host, Decision::Clause(index, &clause.test)) {
                Some(answer) => answer != 0,
                None => self.test(host, &clause.test),
            };
            at = if is_true { clause.if_true } else { clause.if_false };
        }
        if let (NO_INDEX, Some(clause)) = (at, blamed) {
            self.has_said_no = true;
            host.trace(self, Trace::SaidNo(index, self.event, clause));
        }
        if at != NO_INDEX {
            self.decided(host, Decision::Passed(index));
        }
        at != NO_INDEX
    }

    /// Asks one clause of a rule of [`state`](Self::state). The timers answer all that are not named here.
    #[inline]
    pub(crate) fn test<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        test: &Test,
    ) -> bool {
        let extensions = self.extensions::<FULL>();
        let delay_ms = match *test {
            Test::Event(kind) => return self.event == Some(kind),
            Test::Guard(function) | Test::Pattern(function) => {
                return host.call(self, function) != 0;
            }
            Test::After(ms) => ms,
            Test::AfterRead(function) => self.read_length(host, function),
            Test::In(_) | Test::HasTag(_) => {
                return extensions.is_in.is_some_and(|is_in| is_in(&self.view(), test));
            }
            Test::Not
            | Test::And
            | Test::Or
            | Test::Weight(_)
            | Test::Margin(_)
            | Test::HoldFor(..)
            | Test::Latest => return true,
            _ => {
                return extensions
                    .timers
                    .is_some_and(|timers| (timers.test)(self, &mut host.full(), test));
            }
        };
        self.has_reached(self.clock(self.state), delay_ms)
    }

    /// Asks a function how long a timer runs.
    #[inline(always)]
    pub(super) fn read_length<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        function: u16,
    ) -> u32 {
        let length = host.call(self, function);
        #[cfg(feature = "details")]
        self.trace(host, Trace::Read(function, length));
        length
    }

    /// Whether an `after` of this `length` has run out by `now`.
    #[inline]
    pub(super) fn has_reached(&mut self, now: u32, length: u32) -> bool {
        now.checked_sub(length).inspect(|&overshoot| self.timer_value = overshoot).is_some()
    }

    /// Runs the polled rule `index`, whose `pick` stays. It does not count as a transition.
    fn stay<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, index: u16, pick: &Pick) {
        if let Some(timers) = self.extensions::<FULL>().timers {
            (timers.spend)(self, index);
        }
        self.trace(host, Trace::Stayed(pick.rule, None));
        self.act(host, pick, self.staying(pick.pending.cause));
    }

    /// What the actions of a rule of [`state`](Self::state) are told if its region does not move.
    #[inline]
    pub(super) fn staying(&self, cause: Cause) -> super::Change {
        let leaf = self.leaf_in(self.state);
        super::Change { cause, from: leaf, to: leaf }
    }
}
