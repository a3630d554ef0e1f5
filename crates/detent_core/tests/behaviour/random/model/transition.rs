//! What the rules that fire do.

use std::collections::BTreeSet;

use detent_core::{Cause, History};

use super::{
    Model, Visit, Waiting,
    rules::{Outcome, Pick},
};
use crate::random::design::{Hook, TABLE, Target, Trigger};

type Set = BTreeSet<usize>;

/// A pick with the states that it exits and enters, and the actions of its `initial` choices.
struct Move {
    pick: Pick,
    exits: Set,
    enters: Set,
    initial_actions: Vec<usize>,
}

impl Model {
    /// Makes one transition of the picks that do not yield to an earlier one. False if a limit drops it.
    pub(super) fn fire(&mut self, picks: Vec<Pick>) -> bool {
        let mut moves: Vec<Move> = Vec::new();
        for pick in picks.into_iter().filter(|pick| pick.outcome.is_taken()) {
            let exits = self.exits(&pick);
            let wins = |earlier: &Move| {
                !earlier.exits.is_disjoint(&exits)
                    || (earlier.pick.uses_stack() && pick.uses_stack())
            };
            if moves.iter().any(wins) {
                self.reached.insert("conflict");
            } else {
                moves.push(Move { pick, exits, enters: Set::new(), initial_actions: Vec::new() });
            }
        }
        if moves.iter().all(|it| it.pick.outcome == Outcome::Stays && it.pick.actions.is_empty()) {
            return true;
        }
        if self.turn.event.is_some() || moves[0].pick.is_declared {
            self.turn.chain = 0;
        }
        if self.turn.chain == 8 || self.turn.steps >= 1000 {
            self.overflows = self.overflows.saturating_add((!self.turn.has_looped).into());
            self.turn.has_looped |= self.turn.steps >= 1000;
            self.reached.extend(self.turn.has_looped.then_some("loop"));
            return false;
        }
        self.turn.chain += 1;
        self.turn.steps += 1;
        for it in moves.iter_mut().filter(|it| it.pick.outcome == Outcome::Moves) {
            self.plan(it);
        }
        let timeouts = moves.iter().filter(|it| it.pick.cause == Cause::Timeout);
        self.reached.extend((timeouts.count() > 1).then_some("timeouts in several regions"));
        self.transition(&moves);
        true
    }

    /// Enters the regions and children that a failure has left out.
    pub(super) fn enter_missing(&mut self) {
        self.turn.steps = self.turn.steps.min(999) + 1;
        self.turn.chain = 1;
        let (pick, active) = (Pick::asked(TABLE, Cause::Reload), self.active());
        let mut it =
            Move { pick, exits: Set::new(), enters: Set::new(), initial_actions: Vec::new() };
        self.descend(self.in_order()[0], &active, &mut it);
        it.enters.retain(|state| !active.contains(state));
        self.transition(&[it]);
    }

    /// The target and what is inside it if it is active, and otherwise the states that cannot be
    /// active together with it.
    fn exits(&self, pick: &Pick) -> Set {
        let (design, path) = (self.design, self.design.path(pick.target));
        let must_go = |&state: &usize| {
            let own = design.path(state);
            let fork = own.iter().zip(&path).find(|(own, other)| own != other);
            match fork {
                Some((&own, _)) => !design.state(design.states[own].parent).is_parallel,
                None => own.contains(&pick.target),
            }
        };
        self.active()
            .into_iter()
            .filter(must_go)
            .filter(|_| pick.outcome == Outcome::Moves)
            .collect()
    }

    /// Uses the stack, records history, and finds the states to enter.
    fn plan(&mut self, it: &mut Move) {
        let (design, old) = (self.design, self.active());
        if it.pick.cause == Cause::Push {
            let leaves: Vec<_> = old.iter().filter(|&&state| design.is_leaf(state)).collect();
            let has_all = |state: &usize| leaves.iter().all(|&&it| design.path(it).contains(state));
            self.place.stack.extend(self.in_order().into_iter().rfind(has_all));
            self.reached.extend((leaves.len() > 1).then_some("push from several leaves"));
        } else if it.pick.cause == Cause::Pop {
            self.place.stack.pop();
        }
        let has_child = |state: &&usize| design.children(**state).any(|child| old.contains(&child));
        self.place
            .history
            .extend(it.exits.iter().filter(has_child).map(|&state| (state, old.clone())));
        let aims_elsewhere = it.pick.state != TABLE
            && !it.exits.contains(&it.pick.state)
            && !design.path(it.pick.target).contains(&it.pick.state);
        self.reached.extend(aims_elsewhere.then_some("rule aimed at another region"));

        let target = if it.pick.target == TABLE { self.initial(TABLE, it) } else { it.pick.target };
        let path = design.path(target);
        let top = path.iter().find(|state| !old.contains(state) || it.exits.contains(state));
        self.descend(*top.unwrap(), &path.iter().copied().collect(), it);
    }

    /// Enters `state`, and heads for the states of `wanted` that are inside it.
    fn descend(&mut self, state: usize, wanted: &Set, it: &mut Move) {
        it.enters.insert(state);
        let (design, own) = (self.design, &self.design.states[state]);
        if own.is_parallel || design.is_leaf(state) {
            return design.children(state).for_each(|region| self.descend(region, wanted, it));
        }
        let child_in = |set: &Set| design.children(state).find(|child| set.contains(child));
        let last = self.place.history.get(&state).cloned();
        match (child_in(wanted), own.history, last) {
            (Some(child), ..) => self.descend(child, wanted, it),
            (None, Some(History::Deep), Some(last)) => {
                self.descend(child_in(&last).unwrap(), &last, it);
            }
            (None, Some(History::Shallow), Some(last)) => {
                self.descend(child_in(&last).unwrap(), wanted, it);
            }
            _ => {
                let child = self.initial(state, it);
                self.descend(child, wanted, it);
            }
        }
    }

    fn initial(&mut self, state: usize, it: &mut Move) -> usize {
        let initial = self.design.state(state).initial.as_ref().unwrap();
        self.turn.is_choosing_initial = true;
        let target = self.decide(initial, &mut it.initial_actions);
        self.turn.is_choosing_initial = false;
        match target {
            Some(&Target::Go(child)) => child,
            other => panic!("an `initial` came to {other:?}"),
        }
    }

    /// The first leaf in the innermost region around `state` that `set` has, or else of all.
    pub(super) fn own_leaf(&self, state: usize, set: &Set) -> Option<usize> {
        let design = self.design;
        let is_region = |it: &usize| design.state(design.states[*it].parent).is_parallel;
        let region = design.path(state).into_iter().filter(is_region).rfind(|it| set.contains(it));
        design.first_leaf(region.unwrap_or(TABLE), set)
    }

    fn transition(&mut self, moves: &[Move]) {
        let (design, old, first_leaf) = (self.design, self.active(), self.current());
        let exiting = |state| moves.iter().find(|it| it.exits.contains(&state));
        let entering = |state| moves.iter().find(|it| it.enters.contains(&state));
        let mut settled: Set = old.iter().copied().filter(|&it| exiting(it).is_none()).collect();
        let new: Set = moves.iter().flat_map(|it| &it.enters).chain(&settled).copied().collect();
        let change = |model: &Self, state, it: &Move| {
            (model.own_leaf(state, &old), model.own_leaf(state, &new), it.pick.cause)
        };

        for state in self.in_order().into_iter().rev() {
            if let Some(it) = exiting(state) {
                self.callback(Hook::Exit, state, Some(change(self, state, it)));
            }
        }
        for it @ Move { pick, .. } in moves {
            let change = change(self, pick.state, it);
            pick.actions.iter().for_each(|&one| self.action(one, pick.periods, pick.state, change));
            it.initial_actions.iter().for_each(|&one| self.action(one, 1, TABLE, change));
        }

        let entered: Vec<_> = design
            .subtree(TABLE, &new)
            .into_iter()
            .filter_map(|it| Some((it, entering(it)?)))
            .collect();
        self.place.visits.retain(|&state, _| exiting(state).is_none());
        for &(state, it) in &entered {
            self.place
                .visits
                .insert(state, Visit { clock: it.pick.carried_ms, ..Visit::default() });
        }
        if first_leaf.is_none_or(|leaf| exiting(leaf).is_some()) || first_leaf != self.current() {
            self.place.previous = first_leaf;
            let visit = self.place.visits.entry(TABLE).or_default();
            visit.ticks = 0;
            visit.timers.retain(|&at, _| {
                matches!(design.table.rules[at].trigger, Trigger::Every(_) | Trigger::Poll)
            });
        }
        let mut left_out = Vec::new();
        for &(state, it) in &entered {
            if self.turn.failure.is_some() {
                left_out.push(state);
                continue;
            }
            self.callback(Hook::Enter, state, Some(change(self, state, it)));
            self.begin_visit(state);
            if self.current() == Some(state) {
                self.begin_visit(TABLE);
            }
            settled.insert(state);
            if design.states[state].is_final {
                self.post_done(design.states[state].parent, &settled);
            }
        }
        self.place.visits.retain(|state, _| !left_out.contains(state));
        if !entered.is_empty() {
            (self.turn.has_moved, self.turn.always_is_due, self.turn.next_held) =
                (true, true, Some(0));
        }
    }

    /// Posts the notice of `state`, and those of the parallel states that it completes.
    fn post_done(&mut self, state: usize, settled: &Set) {
        let own = self.design.state(state);
        if own.rules.iter().any(|rule| rule.trigger == Trigger::Done) {
            self.turn.waiting.push_back(Waiting::Done(state));
            self.has_piled_up |= self.turn.waiting.len() > 8 + self.design.states.len();
        }
        if self.design.state(own.parent).is_parallel && self.is_done(own.parent, settled) {
            self.post_done(own.parent, settled);
        }
    }
}
