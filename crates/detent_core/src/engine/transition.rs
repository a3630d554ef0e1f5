//! Carrying out a transition: all the exits, then the actions, then the enters.

use super::{
    Change, DynHost, Full, Instance, Move, Position, Slots, Stage, Trace,
    host::tells,
    select::{Pick, Verdict},
};
use crate::{
    definition::{Hook, NONE},
    table::{Chart, StateKind},
};

/// A move, and where the clocks of the states that it enters start.
pub(super) type Timed = (Move, u32);

/// A pick, and how many of the scratch's branches belong to it and to those before it.
pub(super) type Planned = (Pick, u8);

/// Places of which some are filled: one, or one for each region. With one, no loop is compiled.
pub(super) trait OneOrMany<T> {
    fn all(&self) -> &[Option<T>];
    fn each(&self, visit: impl FnMut(u8, &T));
    fn each_in_reverse(&self, visit: impl FnMut(&T));
}

impl<T> OneOrMany<T> for Option<T> {
    #[inline(always)]
    fn all(&self) -> &[Self] {
        core::slice::from_ref(self)
    }

    #[inline(always)]
    fn each(&self, mut visit: impl FnMut(u8, &T)) {
        if let Some(one) = self {
            visit(0, one);
        }
    }

    #[inline(always)]
    fn each_in_reverse(&self, mut visit: impl FnMut(&T)) {
        self.each(
            #[inline(always)]
            |_, one| visit(one),
        );
    }
}

impl<T> OneOrMany<T> for [Option<T>] {
    fn all(&self) -> &Self {
        self
    }

    fn each(&self, mut visit: impl FnMut(u8, &T)) {
        for (at, place) in self.iter().enumerate() {
            if let Some(one) = place {
                visit(at as u8, one);
            }
        }
    }

    fn each_in_reverse(&self, visit: impl FnMut(&T)) {
        self.iter().rev().flatten().for_each(visit);
    }
}

impl Instance<'_> {
    /// Makes the transition that has been planned. `moves` is by lane.
    #[inline(always)]
    pub(super) fn transition<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        picks: &(impl OneOrMany<Planned> + ?Sized),
        moves: &(impl OneOrMany<Timed> + ?Sized),
    ) {
        if tells(FULL) {
            self.tell(&mut host.full(), picks, moves);
        }
        moves.each_in_reverse(
            #[inline(always)]
            |(step, _)| self.exit(host, step),
        );
        if FULL {
            self.run_all_actions(&mut host.full(), picks.all(), moves.all());
        }
        // Lanes share memory with those that they replace, so all are cleared before any is set.
        if !self.skips_memory() {
            moves.each(
                #[inline(always)]
                |_, (step, _)| self.end_visits::<FULL>(step),
            );
        }
        moves.each(
            #[inline(always)]
            |lane, (step, start_ms)| self.begin_visits(lane, step, *start_ms),
        );
        let mut has_moved = false;
        moves.each(
            #[inline(always)]
            |lane, (step, _)| {
                has_moved = true;
                self.enter(host, step, moves.all().get(usize::from(lane) + 1..).unwrap_or(&[]));
            },
        );
        // Only held events, and an owner with a heap, ask.
        if FULL || cfg!(feature = "alloc") {
            self.moves = self.moves.saturating_add(has_moved.into());
        }
        if FULL && has_moved {
            self.stage = Stage::Between;
            self.always_is_due = self.has_always::<FULL>();
            self.next_held = Some(0);
        }
    }

    /// Tells the host of each pick's moves, or that it stays.
    #[inline]
    fn tell(
        &self,
        host: &mut Full<'_>,
        picks: &(impl OneOrMany<Planned> + ?Sized),
        moves: &(impl OneOrMany<Timed> + ?Sized),
    ) {
        let mut is_joined = false;
        picks.each(
            #[inline(always)]
            |_, (pick, _)| {
                if pick.verdict != Verdict::Moves {
                    self.trace(host, Trace::Stayed(pick.rule, self.event));
                }
                moves.each(
                    #[inline(always)]
                    |_, (step, _)| {
                        if step.rule == pick.rule {
                            host.trace(self, Trace::Moved(&Move { is_joined, ..*step }));
                            is_joined = true;
                        }
                    },
                );
            },
        );
    }

    #[inline(always)]
    fn exit<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, step: &Move) {
        for row in step.exits(self.chart()) {
            self.prepare_callback::<FULL>(row, step.exit, Stage::Exit(row));
            host.call(self, Chart::callback(row, Hook::Exit));
        }
    }

    #[inline(always)]
    fn prepare_callback<const FULL: bool>(&mut self, row: u8, change: Change, stage: Stage) {
        self.state = row;
        self.change = Some(change);
        if FULL {
            self.stage = stage;
        }
    }

    #[inline]
    fn run_all_actions(
        &mut self,
        host: &mut Full<'_>,
        picks: &[Option<Planned>],
        moves: &[Option<Timed>],
    ) {
        if !self.chart().uses.actions {
            return;
        }
        if moves.iter().any(Option::is_some) {
            self.stage = Stage::Actions;
        }
        let mut branches_start = 0;
        for &(pick, branches_end) in picks.iter().flatten() {
            self.run_actions(host, &pick, moves, branches_start..branches_end);
            branches_start = branches_end;
        }
        if let Some(scratch) = &mut self.scratch {
            scratch.branch_count = 0;
        }
    }

    /// Runs the actions of a pick, and of the `initial` choices that it led to.
    #[inline(always)]
    fn run_actions<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        pick: &Pick,
        moves: &[Option<Timed>],
        branches: core::ops::Range<u8>,
    ) {
        self.state = self.chart().rule(pick.rule).map_or(NONE, |rule| rule.state);
        let cause = pick.pending.cause;
        let change = match moves.get(usize::from(self.chart().node(self.state).lane)) {
            Some(Some((step, _))) => Change { cause, ..step.exit },
            _ => self.staying(cause),
        };
        self.act(host, pick, change);
        if let Some(choices) = self.extensions::<FULL>().choices {
            (choices.act_initial)(self, &mut host.full(), branches);
        }
    }

    /// Runs a pick's actions, which are told of `change`.
    #[inline]
    pub(super) fn act<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        pick: &Pick,
        change: Change,
    ) {
        let repeats = self.chart().rule(pick.rule).is_some_and(|rule| rule.repeats);
        self.change = Some(change);
        self.periods = if repeats { pick.timer_value } else { 1 };
        self.act_outermost_first(host, pick.rule);
        self.periods = 1;
    }

    /// Runs the action of a rule, after those of the choices that it is a branch of.
    pub(super) fn act_outermost_first<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        index: u16,
    ) {
        if let Some(rule) = self.chart().rule(index).filter(|rule| rule.acts) {
            self.act_outermost_first(host, rule.choice);
            if !self.has_failed() {
                host.call(self, rule.action);
            }
        }
    }

    #[inline(always)]
    pub(super) fn end_visits<const FULL: bool>(&mut self, step: &Move) {
        self.set_clocks(step.exit.from, step.kept_behind, 0);
        if let Some(timers) = self.extensions::<FULL>().timers {
            (timers.end_visits)(self, step.exit.from, step.kept_behind);
        }
    }

    #[inline(always)]
    pub(super) fn begin_visits(&mut self, lane: u8, step: &Move, start_ms: u32) {
        match lane.checked_sub(1) {
            None => self.cursor.move_to(step.enter.to, start_ms),
            Some(index) => self.memory.set_row(self.chart().memory.leaves, index, step.enter.to),
        }
        if start_ms != 0 {
            self.set_clocks(step.enter.to, step.kept_ahead, start_ms);
        }
    }

    /// Sets the clocks from `row` outwards to `until`.
    #[inline]
    fn set_clocks(&mut self, mut row: u8, until: u8, time_ms: u32) {
        while row != until {
            let node = self.chart().node(row);
            self.memory.set_word(node.clock, time_ms);
            row = node.parent;
        }
    }

    /// After a failure, takes back `row` and the states inside it, which `step` was about to enter.
    #[inline(always)]
    pub(super) fn stop_short<const FULL: bool>(&mut self, step: &Move, row: u8) {
        let (chart, node) = (self.chart(), self.chart().node(row));
        self.set_clocks(step.enter.to, node.parent, 0);
        match node.lane.checked_sub(1).filter(|_| FULL) {
            None => self.cursor.current = node.parent,
            Some(index) => {
                let leaf =
                    if chart.node(node.parent).lane == node.lane { node.parent } else { NONE };
                self.memory.set_row(chart.memory.leaves, index, leaf);
            }
        }
    }

    /// Enters a lane's new states. `later` are the moves of the lanes after it.
    #[inline(always)]
    fn enter<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        step: &Move,
        later: &[Option<Timed>],
    ) {
        let (extensions, leaf) = (self.extensions::<FULL>(), step.enter.to);
        for row in step.enters(self.chart()) {
            if self.has_failed() {
                return self.stop_short::<FULL>(step, row);
            }
            self.prepare_callback::<FULL>(row, step.enter, Stage::Enter(row));
            host.call(self, Chart::callback(row, Hook::Enter));
            if let Some(timers) = extensions.timers {
                (timers.begin_visit)(self, &mut host.full(), row);
            }
        }
        if let Some(finals) = extensions.finals
            && self.chart().node(leaf).kind == StateKind::Final
        {
            (finals.entered)(self, &mut host.full(), leaf, later);
        }
    }
}
