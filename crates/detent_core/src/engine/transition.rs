//! Carrying out a transition: all the exits, then the actions, then the enters.

use super::{
    Change, DynHost, Full, Instance, Move, Pending, Position, Slots, Stage, Subject, Trace,
    host::tells,
    select::{Pick, Search, Verdict},
};
use crate::{
    Cause, ErrorKind,
    definition::{History, Hook, NONE},
    limits::{CHAIN, STEPS},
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
    /// Carries out `pick`, with those that `search` goes on to find in other regions. Returns
    /// whether that was accepted.
    pub(super) fn take<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        search: Search,
        pick: &Pick,
    ) -> bool {
        match self.extensions::<FULL>().regions {
            Some(regions) => regions(self, &mut host.full(), search, pick),
            None if FULL && cfg!(optimize_for_size) => self.take_apart(host, pick),
            None => self.take_alone(host, pick),
        }
    }

    /// On a chip, its locals would otherwise be on the stack beside those of regions.
    #[inline(never)]
    fn take_apart<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, pick: &Pick) -> bool {
        self.take_alone(host, pick)
    }

    /// [`take`](Self::take) with no regions.
    #[inline(always)]
    fn take_alone<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, pick: &Pick) -> bool {
        let pick = *pick;
        if let Some(accepted) =
            self.ends_early(host, &pick, pick.verdict == Verdict::Moves || self.acts::<FULL>(&pick))
        {
            return accepted;
        }
        let step = (pick.verdict == Verdict::Moves).then(|| {
            let kept = self.innermost_kept::<FULL>(&pick);
            self.plan_move(host, &pick, self.cursor.current, kept)
        });
        self.transition(host, &Some(self.planned(pick)), &step);
        true
    }

    /// Deals with picks that make no transition, and otherwise counts theirs. In the first case,
    /// returns whether they were accepted.
    #[inline(always)]
    pub(super) fn ends_early<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        first: &Pick,
        counts: bool,
    ) -> Option<bool> {
        match first.verdict {
            Verdict::Refused => return Some(false),
            Verdict::Holds => {
                let holds = self.extensions::<FULL>().holds;
                return Some(
                    holds.is_some_and(|holds| (holds.keep)(self, &mut host.full(), first.rule)),
                );
            }
            Verdict::Moves | Verdict::Stays => {}
        }
        if counts {
            let cause = self.chart().rule(first.rule).filter(|_| FULL).map(|rule| rule.cause);
            if self.event.is_some() || matches!(cause, Some(Cause::Always | Cause::Done)) {
                self.counts.chain = 0;
            }
            if usize::from(self.counts.chain) == CHAIN || usize::from(self.counts.steps) >= STEPS {
                self.overflow(host, first);
                return Some(true);
            }
            self.counts.chain += 1;
            self.counts.steps += 1;
        }
        None
    }

    #[inline(always)]
    pub(super) fn acts<const FULL: bool>(&self, pick: &Pick) -> bool {
        FULL && self.chart().rule(pick.rule).is_some_and(|rule| rule.acts)
    }

    /// Drops a pick that is past a limit. After a loop has been cut, that is every pick of the call.
    #[cold]
    fn overflow<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, pick: &Pick) {
        if let Some(event) = self.event {
            host.trace(self, Trace::Dropped(ErrorKind::EventDropped, Subject::Event(event)));
        }
        if !self.counts.has_looped() {
            self.cursor.count_overflow();
            self.counts.steps += u16::from(usize::from(self.counts.steps) == STEPS);
            let kind = if self.counts.has_looped() { ErrorKind::Loop } else { ErrorKind::Overflow };
            let target = if pick.verdict == Verdict::Moves {
                pick.pending.target
            } else {
                self.cursor.current
            };
            host.trace(self, Trace::Dropped(kind, Subject::State(target)));
        }
    }

    /// Enters what is missing below the active states. A request that waits goes on waiting.
    pub(super) fn enter_missing<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>) {
        let row = if self.cursor.is_running() { self.cursor.current } else { self.chart().initial };
        let earlier = self.pending.take();
        self.take(host, Search::ENDED, &Pick::requested(Pending::new(row, Cause::Reload)));
        self.pending = self.pending.or(earlier);
    }

    /// The move from the leaf `from`, where only one lane lies inside the state that is `kept`.
    #[inline(always)]
    pub(super) fn plan_move<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        pick: &Pick,
        from: u8,
        kept: u8,
    ) -> Timed {
        if !self.skips_memory() {
            self.use_stack(pick.pending.cause, from);
            self.record_history::<FULL>(from, kept);
        }
        let mut to = pick.pending.target;
        while to != NONE
            && let Some(below) = self.step_down(host, to)
        {
            to = below;
        }
        let change = Change { cause: pick.pending.cause, from, to };
        let step = Move {
            exit: change,
            enter: change,
            whole: Some(change),
            kept_behind: kept,
            kept_ahead: kept,
            rule: pick.rule,
            event: self.event.unwrap_or(NONE),
            is_joined: false,
        };
        (step, self.carried(pick))
    }

    /// A pick whose way down has just been decided.
    #[inline(always)]
    pub(super) fn planned(&self, pick: Pick) -> Planned {
        (pick, self.scratch.as_ref().map_or(0, |scratch| scratch.branch_count))
    }

    /// The innermost active state above the target. All that is active below it is exited, or if it
    /// is parallel, only the target's region.
    #[inline]
    pub(super) fn innermost_kept<const FULL: bool>(&self, pick: &Pick) -> u8 {
        let mut row = pick.pending.target;
        let can_reload = FULL || cfg!(any(feature = "alloc", feature = "checkpoint"));
        if can_reload && pick.pending.cause == Cause::Reload {
            return self.cursor.current;
        }
        loop {
            row = self.chart().parent(row);
            if row == NONE || self.position::<FULL>().is_active(row) {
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
    pub(super) fn record_history<const FULL: bool>(&mut self, mut row: u8, until: u8) {
        while row != until {
            let node = self.chart().node(row);
            for index in 0..node.remembered() {
                let leaf = self.position::<FULL>().leaf(node.lane.wrapping_add(index));
                if FULL && leaf == row {
                    // A failure has left it with no child, so it has nothing new to remember.
                    break;
                }
                self.memory.set_row(node.last_leaves, index, leaf);
            }
            row = node.parent;
        }
    }

    /// Where entering `row` leads next: by its history, or else by its `initial`. `None` for a leaf.
    #[inline]
    pub(super) fn step_down<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        row: u8,
    ) -> Option<u8> {
        let node = self.chart().node(row);
        let below = match self.memory.row(node.last_leaves, 0) {
            NONE if FULL && node.chooses_initial => {
                (self.extensions::<FULL>().choices?.initial)(self, &mut host.full(), row)
            }
            NONE => node.initial,
            last if node.history == Some(History::Deep) => last,
            last => self.chart().child_towards(row, last),
        };
        (below != NONE).then_some(below)
    }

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
