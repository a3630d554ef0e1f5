//! One way through a call: the forks that it took, and what it did and asked of the clocks.

use detent_core::host::search::TimerSlots;
use smallvec::SmallVec;

use super::zone::{Bound, UNBOUNDED, Variable, ZERO, Zone};
pub(super) use crate::script::Input;

/// Something worth knowing that happened on a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) enum Mark {
    Entered(u8),
    /// This rule fired, or this branch was picked.
    Fired(u16),
    /// The claim with this index is broken.
    Broken(u16),
    /// The assumptions cannot all hold.
    Contradiction,
    /// This rule found the stack full.
    StackFull(u16),
    /// This rule is in a chain that goes on while the guards keep their answers.
    Endless(u16),
    /// These rules undo each other on every update.
    Trade(u16, u16),
    /// The history of this state led to a final state.
    ResumedDone(u8),
}

/// What a path does with time, and what happened on it. Many paths of many configurations are alike.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Action {
    pub(super) input: Input,
    /// The first variables are the clocks as the call finds them. This is the last that it added.
    pub(super) last: Variable,
    /// What must be true of the variables for the path to be taken.
    pub(super) bounds: Vec<Bound>,
    /// The variable that each clock is afterwards.
    pub(super) clocks: SmallVec<[Variable; 8]>,
    pub(super) marks: Vec<Mark>,
    /// Whether it stands for more than a machine can do, so that no run may show it.
    pub(super) is_loose: bool,
}

impl Action {
    /// The values of all its variables, if it can be taken from `zone`.
    pub(super) fn within(&self, zone: &Zone) -> Option<Zone> {
        if self.bounds.is_empty() {
            return Some(zone.clone());
        }
        zone.may_meet(&self.bounds)
            .then(|| zone.extended(self.last).meet(self.bounds.iter().copied()))?
    }

    /// `bound`, which is on the clocks afterwards, as one on its variables.
    pub(super) fn on_variables(&self, bound: Bound) -> Bound {
        let variable =
            |clock: Variable| clock.checked_sub(1).map_or(ZERO, |at| self.clocks[usize::from(at)]);
        Bound { left: variable(bound.left), right: variable(bound.right), ..bound }
    }
}

/// How long the time before an update can be.
#[derive(Clone, PartialEq)]
pub(super) struct Wait {
    pub(super) longest: i64,
    /// What is true of the clocks as it begins, and as it ends.
    pub(super) before: Vec<Bound>,
    pub(super) after: Vec<Bound>,
}

impl Wait {
    pub(super) const ANY: Self = Self::up_to(UNBOUNDED);

    pub(super) const fn up_to(longest: i64) -> Self {
        Self { longest, before: Vec::new(), after: Vec::new() }
    }

    pub(super) fn from(&self, zone: &Zone) -> Option<Zone> {
        let start = zone.clone().meet(self.before.iter().copied())?;
        start.later(self.longest).meet(self.after.iter().copied())
    }
}

/// `base + plus - minus`.
#[derive(Clone, Copy)]
pub(super) struct Sum {
    pub(super) base: u32,
    pub(super) plus: Variable,
    pub(super) minus: Variable,
}

impl From<u32> for Sum {
    fn from(base: u32) -> Self {
        Self { base, plus: ZERO, minus: ZERO }
    }
}

/// What a run tells of a path.
#[derive(Clone, Copy)]
pub(super) enum Note {
    Entered(u8),
    /// What this guard said.
    Said(u16, bool),
    /// What this function gave.
    Gave(u16, Sum),
    /// A `random` has drawn this branch.
    Drew(u16),
    /// The length of this timer of this state, for this visit.
    Length(u8, TimerSlots, Sum),
    /// That timer, whose length in ticks was left open, has run out.
    RanOut(u8, TimerSlots),
}

#[derive(Default)]
pub(super) struct Path {
    /// At each fork so far, the way that is taken, and how many there are.
    forks: Vec<(u32, u32)>,
    next_fork: usize,
    /// The least and the most that each variable can be, as far as this path has asked.
    ranges: Vec<(i64, i64)>,
    pub(super) action: Action,
    /// They are kept only for a run.
    pub(super) notes: Option<Vec<Note>>,
}

impl Path {
    /// Goes back to the first fork, with this many clocks.
    pub(super) fn begin(&mut self, input: Input, clocks: Variable) {
        let action = &mut self.action;
        action.input = input;
        action.last = clocks;
        action.is_loose = false;
        action.bounds.clear();
        action.clocks.clear();
        action.marks.clear();
        if let Some(notes) = &mut self.notes {
            notes.clear();
        }
        self.next_fork = 0;
        self.ranges.clear();
        self.ranges.push((0, 0));
        self.ranges.resize(usize::from(clocks) + 1, (0, UNBOUNDED));
    }

    /// Makes this the next path through the same call. False if there is none.
    pub(super) fn advance(&mut self) -> bool {
        while let Some((way, ways)) = self.forks.pop() {
            if way + 1 < ways {
                self.forks.push((way + 1, ways));
                return true;
            }
        }
        false
    }

    /// Which of these many ways it takes.
    pub(super) fn fork(&mut self, ways: u32) -> u32 {
        if self.next_fork == self.forks.len() {
            self.forks.push((0, ways));
        }
        self.next_fork += 1;
        self.forks[self.next_fork - 1].0
    }

    pub(super) fn either(&mut self) -> bool {
        self.fork(2) == 1
    }

    /// Whether a variable has reached `time`. If it may have or not, the path forks.
    pub(super) fn has_reached(&mut self, variable: Variable, time: impl Into<i64>) -> bool {
        let time = time.into();
        let (least, most) = self.ranges[usize::from(variable)];
        if least >= time || most < time {
            return least >= time;
        }
        let has_reached = self.either();
        let bound = Bound::at_least(variable, time);
        self.action.bounds.push(if has_reached { bound } else { bound.negated() });
        self.ranges[usize::from(variable)] =
            if has_reached { (time, most) } else { (least, time - 1) };
        has_reached
    }

    /// A new variable, which exceeds `base` by something from `least` to `most`.
    pub(super) fn offset(&mut self, base: Variable, least: i64, most: i64) -> Variable {
        self.action.last += 1;
        self.ranges.push((0, UNBOUNDED));
        self.action.bounds.extend(Bound::between(self.action.last, base, least, most));
        self.action.last
    }

    pub(super) fn mark(&mut self, mark: Mark) {
        if !self.action.marks.contains(&mark) {
            self.action.marks.push(mark);
        }
    }

    pub(super) fn note(&mut self, note: Note) {
        if let Some(notes) = &mut self.notes {
            notes.push(note);
        }
    }
}
