//! From a rule that fires to the move that it makes: the limits of a call, the state that is kept,
//! the stack, history and the way down.

use super::{
    Change, DynHost, Instance, Move, Pending, Position, Slots, Subject, Trace,
    select::{Pick, Search, Verdict},
    transition::{Planned, Timed},
};
use crate::{
    Cause, ErrorKind,
    definition::{History, NONE},
    limits::{CHAIN, STEPS},
};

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
}
