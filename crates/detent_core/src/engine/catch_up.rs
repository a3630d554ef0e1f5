//! What a machine has yet to do after it was loaded onto a chart that has changed.

#[cfg(any(feature = "alloc", feature = "checkpoint"))]
use super::{Change, DynHost, Instance, Move, Position, Stage, Trace};
#[cfg(any(feature = "alloc", feature = "checkpoint"))]
use crate::{
    Cause,
    definition::{Hook, NONE},
    table::{Chart, NO_INDEX},
};

/// The work that a load leaves for the machine's next call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
// A chip compares aligned bytes a word at a time.
#[repr(align(4))]
pub struct Backlog {
    /// The parents that are active, and whose `enter` has not run.
    pub(crate) unentered: Parents,
    /// Those that are done, and whose `done` rules have not been tried.
    pub(crate) untold: Parents,
    /// There are states to enter below the active ones, or with none active, from the initial state.
    pub(crate) is_incomplete: bool,
}

impl Backlog {
    /// No work.
    pub const EMPTY: Self =
        Self { unentered: Parents([0; 8]), untold: Parents([0; 8]), is_incomplete: false };
}

/// Some active parents. Each has a clock of its own, and a bit by the place of that.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Parents(pub(crate) [u8; 8]);

#[cfg(any(feature = "alloc", feature = "checkpoint"))]
impl Parents {
    fn place(chart: &Chart, row: u8) -> (usize, u8) {
        let word = chart.node(row).clock / 4;
        (usize::from(word / 8), 1 << (word % 8))
    }

    pub(crate) fn has(self, chart: &Chart, row: u8) -> bool {
        let (byte, bit) = Self::place(chart, row);
        self.0.get(byte).is_some_and(|bits| bits & bit != 0) && !chart.node(row).is_leaf()
    }

    pub(crate) fn add(&mut self, chart: &Chart, row: u8) {
        let (byte, bit) = Self::place(chart, row);
        if let Some(bits) = self.0.get_mut(byte).filter(|_| !chart.node(row).is_leaf()) {
            *bits |= bit;
        }
    }
}

#[cfg(any(feature = "alloc", feature = "checkpoint"))]
impl Instance<'_> {
    /// Does it, but for running what follows to completion.
    #[inline(never)]
    pub(super) fn catch_up<const FULL: bool>(
        &mut self,
        host: &mut DynHost<'_, FULL>,
        backlog: &Backlog,
    ) {
        let (chart, extensions) = (self.chart(), self.extensions::<FULL>());
        for at in 0..usize::from(NONE) {
            let Some(row) = self.view().active_rows().nth(at) else { break };
            if backlog.unentered.has(chart, row) && !self.has_failed() {
                self.enter_late(host, row);
            }
            if let Some(finals) = extensions.finals.filter(|_| backlog.untold.has(chart, row)) {
                (finals.post)(self, &mut host.full(), row);
            }
        }
        if backlog.is_incomplete && !self.has_failed() {
            self.enter_missing(host);
        }
        self.always_is_due = self.has_always::<FULL>();
    }

    /// Enters a parent whose children are active already.
    fn enter_late<const FULL: bool>(&mut self, host: &mut DynHost<'_, FULL>, row: u8) {
        let (leaf, parent) = (self.leaf_in(row), self.chart().parent(row));
        let change = Change { from: leaf, to: leaf, cause: Cause::Reload };
        let step = Move {
            exit: change,
            enter: Change { to: row, ..change },
            whole: None,
            kept_behind: leaf,
            kept_ahead: parent,
            rule: NO_INDEX,
            event: NONE,
            is_joined: false,
        };
        host.trace(self, Trace::Moved(&step));
        (self.state, self.change, self.stage) = (row, Some(change), Stage::Enter(row));
        host.call(self, Chart::callback(row, Hook::Enter));
        self.stage = Stage::Between;
        self.moves = self.moves.saturating_add(1);
    }
}
