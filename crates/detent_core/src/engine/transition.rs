//! Carrying out a transition: all the exits, then the actions, then the enters.

use super::{
    Change, Engine, Instance, Position, Slots, Subject, Trace,
    select::{Pick, Search, Verdict},
};
use crate::{
    Cause, ErrorKind,
    definition::{History, Hook, NONE},
    limits::CHAIN,
    table::{Chart, NO_INDEX, StateKind},
};

/// What a transition does in one lane.
#[derive(Clone, Copy)]
pub(super) struct Move {
    /// What `exit` callbacks are told. Its `from` is the lane's old leaf, or [`NONE`].
    pub(super) exit: Change,
    /// The innermost state above the old leaf that this lane does not exit.
    pub(super) exit_until: u8,
    /// What `enter` callbacks are told. Its `to` is the lane's new leaf, or [`NONE`].
    pub(super) enter: Change,
    /// The innermost state above the new leaf that this lane does not enter.
    pub(super) enter_below: u8,
    /// Where the clocks of the entered states start.
    pub(super) start_ms: u32,
}

/// What a transition does for one pick.
#[derive(Clone, Copy)]
pub(super) struct Route {
    /// The change that the tracer is told of. `None` if the pick does not move.
    pub(super) change: Option<Change>,
    /// How many of the scratch's branches belong to this pick and those before it.
    pub(super) branches_end: u8,
}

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
        (0..=u8::MAX).zip(self).for_each(|(at, place)| place.each(|_, one| visit(at, one)));
    }

    fn each_in_reverse(&self, visit: impl FnMut(&T)) {
        self.iter().rev().flatten().for_each(visit);
    }
}

impl Instance<'_> {
    /// Carries out `pick`, with those that `search` goes on to find in other regions. Returns
    /// whether that was accepted.
    pub(super) fn take<H: Engine>(&mut self, host: &mut H, search: Search, pick: &Pick) -> bool {
        self.take_inlined(host, search, *pick)
    }

    #[inline(always)]
    pub(super) fn take_inlined<H: Engine>(
        &mut self,
        host: &mut H,
        search: Search,
        pick: Pick,
    ) -> bool {
        if let Some(regions) = self.extensions::<H>().regions {
            return regions(self, &mut host.full(), (search, pick));
        }
        if let Some(accepted) =
            self.ends_early(host, &pick, pick.verdict == Verdict::Moves || self.acts::<H>(&pick))
        {
            return accepted;
        }
        let step = (pick.verdict == Verdict::Moves).then(|| self.plan_move(host, &pick));
        let route = self.route(step.map(|step| step.enter));
        self.transition(host, &Some((pick, route)), &step);
        true
    }

    /// Deals with picks that make no transition, and otherwise counts theirs. In the first case,
    /// returns whether they were accepted.
    #[inline(always)]
    pub(super) fn ends_early<H: Engine>(
        &mut self,
        host: &mut H,
        first: &Pick,
        counts: bool,
    ) -> Option<bool> {
        match first.verdict {
            Verdict::Refused => return Some(false),
            Verdict::Holds => {
                let holds = self.extensions::<H>().holds;
                return Some(
                    holds.is_some_and(|holds| (holds.keep)(self, &mut host.full(), first.rule)),
                );
            }
            Verdict::Moves | Verdict::Stays => {}
        }
        if counts {
            if usize::from(self.transitions) == CHAIN {
                self.overflow(host, first);
                return Some(true);
            }
            self.transitions += 1;
        }
        None
    }

    #[inline(always)]
    pub(super) fn acts<H: Engine>(&self, pick: &Pick) -> bool {
        H::IS_FULL && self.chart().rule(pick.rule).is_some_and(|rule| rule.acts)
    }

    #[cold]
    fn overflow<H: Engine>(&mut self, host: &mut H, pick: &Pick) {
        self.cursor.count_overflow();
        (self.has_overflowed, self.pending) = (true, None);
        let target =
            if pick.verdict == Verdict::Moves { pick.pending.target } else { self.cursor.current };
        if let Some(event) = self.event {
            host.trace(self, Trace::Dropped(ErrorKind::EventDropped, Subject::Event(event)));
        }
        host.trace(self, Trace::Dropped(ErrorKind::Overflow, Subject::State(target)));
    }

    /// The move of a chart that has one lane.
    #[inline(always)]
    fn plan_move<H: Engine>(&mut self, host: &mut H, pick: &Pick) -> Move {
        let (from, kept) = (self.cursor.current, self.innermost_kept::<H>(pick));
        if !self.memory.is_empty() {
            self.use_stack(pick.pending.cause, from);
            self.record_history::<H>(from, kept);
        }
        let mut to = pick.pending.target;
        while to != NONE
            && (H::IS_FULL || self.may_nest())
            && let Some(below) = self.step_down(host, to)
        {
            to = below;
        }
        let change = Change { cause: pick.pending.cause, from, to };
        Move {
            exit: change,
            exit_until: kept,
            enter: change,
            enter_below: kept,
            start_ms: self.carried(pick),
        }
    }

    #[inline(always)]
    pub(super) fn route(&self, change: Option<Change>) -> Route {
        Route {
            change,
            branches_end: self.scratch.as_ref().map_or(0, |scratch| scratch.branch_count),
        }
    }

    /// The innermost active state above the target. All that is active below it is exited, or if it
    /// is parallel, only the target's region.
    #[inline]
    pub(super) fn innermost_kept<H: Engine>(&self, pick: &Pick) -> u8 {
        let mut row = pick.pending.target;
        if pick.pending.cause == Cause::Reload {
            return self.cursor.current;
        }
        loop {
            row = self.parent(row);
            if row == NONE || self.position::<H>().is_active(row) {
                return row;
            }
        }
    }

    #[inline]
    pub(super) fn carried(&self, pick: &Pick) -> u32 {
        if self.chart().rule(pick.rule).is_some_and(|rule| rule.carry) {
            pick.timer_value
        } else {
            0
        }
    }

    /// Pushes `place`, or pops, if that is the cause.
    #[inline]
    pub(super) fn use_stack(&mut self, cause: Cause, place: u8) {
        if matches!(cause, Cause::Push | Cause::Pop) {
            let depth = self.stack_depth();
            let (index, row) =
                if cause == Cause::Push { (depth, place) } else { (depth.wrapping_sub(1), NONE) };
            self.memory.set_row(self.chart().memory.stack, index, row);
        }
    }

    /// Has the states from `row` outwards to `until` remember their leaves. It comes before the way
    /// down is chosen, since a re-entered state follows its own history.
    #[inline]
    pub(super) fn record_history<H: Engine>(&mut self, mut row: u8, until: u8) {
        while row != until {
            let node = self.chart().node(row);
            for index in 0..node.remembered() {
                let leaf = self.position::<H>().leaf(node.lane.wrapping_add(index));
                self.memory.set_row(node.last_leaves, index, leaf);
            }
            row = node.parent;
        }
    }

    /// Where entering `row` leads next: by its history, or else by its `initial`. `None` for a leaf.
    #[inline]
    pub(super) fn step_down<H: Engine>(&mut self, host: &mut H, row: u8) -> Option<u8> {
        let node = self.chart().node(row);
        let below = match self.memory.row(node.last_leaves, 0) {
            NONE if H::IS_FULL && node.chooses_initial => {
                (self.extensions::<H>().choices?.initial)(self, &mut host.full(), row)
            }
            NONE => node.initial,
            last if node.history == Some(History::Deep) => last,
            last => self.chart().child_towards(row, last),
        };
        (below != NONE).then_some(below)
    }

    /// Makes the transition that has been planned. `moves` is by lane.
    #[inline(always)]
    pub(super) fn transition<H: Engine>(
        &mut self,
        host: &mut H,
        picks: &(impl OneOrMany<(Pick, Route)> + ?Sized),
        moves: &(impl OneOrMany<Move> + ?Sized),
    ) {
        if self.is_traced::<H>() {
            picks.each(|_, (pick, route)| {
                let rule = Some(pick.rule).filter(|&rule| rule != NO_INDEX);
                let stayed = Trace::Stayed(pick.rule, self.event);
                host.trace(
                    self,
                    route
                        .change
                        .map_or(stayed, |change| Trace::Transition(change, rule, self.event)),
                );
            });
        }
        moves.each_in_reverse(
            #[inline(always)]
            |step| self.exit(host, step),
        );
        if H::IS_FULL {
            let mut branches_start = 0;
            picks.each(|_, (pick, route)| {
                self.run_actions(host, pick, moves.all(), branches_start..route.branches_end);
                branches_start = route.branches_end;
            });
            if let Some(scratch) = &mut self.scratch {
                scratch.branch_count = 0;
            }
        }
        // Lanes share memory with those that they replace, so all are cleared before any is set.
        if !self.memory.is_empty() {
            moves.each(
                #[inline(always)]
                |_, step| self.end_visits::<H>(step),
            );
        }
        moves.each(
            #[inline(always)]
            |lane, step| self.begin_visits(lane, step),
        );
        let mut has_moved = false;
        moves.each(
            #[inline(always)]
            |lane, step| {
                has_moved = true;
                self.enter(host, step, moves.all().get(usize::from(lane) + 1..).unwrap_or(&[]));
            },
        );
        self.moves += u8::from(has_moved);
        if H::IS_FULL && has_moved {
            (self.always_is_due, self.next_held) = (self.has_always::<H>(), Some(0));
        }
    }

    #[inline(always)]
    fn exit<H: Engine>(&mut self, host: &mut H, step: &Move) {
        let mut row = step.exit.from;
        while row != step.exit_until {
            (self.state, self.change) = (row, Some(step.exit));
            host.call(self, Chart::callback(row, Hook::Exit));
            self.trace(host, Trace::Exited(row, step.exit));
            row = self.parent(row);
        }
    }

    /// Runs the actions of a pick, and of the `initial` choices that it led to.
    #[inline(always)]
    fn run_actions<H: Engine>(
        &mut self,
        host: &mut H,
        pick: &Pick,
        moves: &[Option<Move>],
        branches: core::ops::Range<u8>,
    ) {
        self.state = self.chart().rule(pick.rule).map_or(NONE, |rule| rule.state);
        let cause = pick.pending.cause;
        let change = match moves.get(usize::from(self.chart().node(self.state).lane)) {
            Some(Some(step)) => Change { cause, ..step.exit },
            _ => self.staying(cause),
        };
        self.act(host, pick, change);
        if let Some(choices) = self.extensions::<H>().choices {
            (choices.act_initial)(self, &mut host.full(), branches);
        }
    }

    /// Runs a pick's actions, which are told of `change`.
    #[inline]
    pub(super) fn act<H: Engine>(&mut self, host: &mut H, pick: &Pick, change: Change) {
        let repeats = self.chart().rule(pick.rule).is_some_and(|rule| rule.repeats);
        (self.change, self.periods) = (Some(change), if repeats { pick.timer_value } else { 1 });
        self.act_outermost_first(host, pick.rule);
        self.periods = 1;
    }

    /// Runs the action of a rule, after those of the choices that it is a branch of.
    pub(super) fn act_outermost_first<H: Engine>(&mut self, host: &mut H, index: u16) {
        if let Some(rule) = self.chart().rule(index).filter(|rule| rule.acts) {
            self.act_outermost_first(host, rule.choice);
            host.call(self, rule.action);
        }
    }

    #[inline(always)]
    fn end_visits<H: Engine>(&mut self, step: &Move) {
        self.set_clocks(step.exit.from, step.exit_until, 0);
        if let Some(timers) = self.extensions::<H>().timers {
            (timers.end_visits)(self, step.exit.from, step.exit_until);
        }
    }

    #[inline(always)]
    fn begin_visits(&mut self, lane: u8, step: &Move) {
        match lane.checked_sub(1) {
            None => self.cursor.move_to(step.enter.to, step.start_ms),
            Some(index) => self.memory.set_row(self.chart().memory.leaves, index, step.enter.to),
        }
        if step.start_ms != 0 {
            self.set_clocks(step.enter.to, step.enter_below, step.start_ms);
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

    /// Enters a lane's new states. `later` are the moves of the lanes after it.
    #[inline(always)]
    fn enter<H: Engine>(&mut self, host: &mut H, step: &Move, later: &[Option<Move>]) {
        let (extensions, leaf, mut row) = (self.extensions::<H>(), step.enter.to, step.enter_below);
        while row != leaf {
            row = if self.may_nest() { self.chart().child_towards(row, leaf) } else { leaf };
            (self.state, self.change) = (row, Some(step.enter));
            self.trace(host, Trace::Entering(row, step.enter));
            host.call(self, Chart::callback(row, Hook::Enter));
            self.trace(host, Trace::Entered(row, step.enter));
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
