//! The record by which the engine tells of a transition, and the exits and enters that follow from it.

use crate::{Cause, definition::NONE, table::Chart};

/// A transition as one callback, or one rule, sees it: from one leaf to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Change {
    /// The leaf left, which is none on a start.
    pub from: u8,
    /// The leaf ahead, which is none on a stop.
    pub to: u8,
    /// Why.
    pub cause: Cause,
}

/// A transition, or with regions its part in one lane. States are rows.
///
/// Without regions, its three changes are the same, and so are its two kept states.
#[derive(Clone, Copy, Debug)]
pub struct Move {
    /// What `exit` callbacks are told. Its `from` is the lane's old leaf, or [`NONE`].
    pub exit: Change,
    /// What `enter` callbacks are told. Its `to` is the lane's new leaf, or [`NONE`].
    pub enter: Change,
    /// What its rule or request does as a whole, if this is the first lane that it moves.
    pub whole: Option<Change>,
    /// The innermost ancestor of the old leaf that it does not exit.
    pub kept_behind: u8,
    /// The innermost ancestor of the new leaf that it does not enter.
    pub kept_ahead: u8,
    /// The rule or branch that declares it, if one does.
    pub rule: u16,
    /// The kind of the event that it is for, or [`NONE`].
    pub event: u8,
    /// Whether it is part of the same transition as the move before it.
    pub is_joined: bool,
}

impl Move {
    /// The lane that it is in. A transition exits its lanes last first, and enters them in order.
    #[inline]
    pub fn lane(&self, chart: &Chart) -> u8 {
        chart.node(if self.enter.to == NONE { self.exit.from } else { self.enter.to }).lane
    }

    /// Whether it only enters a parent that a change of the chart has put around active states. Its
    /// `enter.to` is then that parent.
    #[inline]
    pub fn is_late_entry(&self) -> bool {
        self.enter.cause == Cause::Reload
            && self.kept_behind == self.exit.to
            && self.whole.is_none()
            && self.exit.to != NONE
    }

    /// Whether it enters a state at the top level.
    #[inline]
    pub fn enters_top(&self) -> bool {
        self.kept_ahead == NONE && self.enter.to != NONE && !self.is_late_entry()
    }

    /// The states that it exits, innermost first.
    #[inline(always)]
    pub fn exits<'c>(&self, chart: &'c Chart) -> impl Iterator<Item = u8> + use<'c> {
        let (mut row, kept) = (self.exit.from, self.kept_behind);
        core::iter::from_fn(move || {
            (row != kept).then(|| {
                let parent = chart.parent(row);
                core::mem::replace(&mut row, parent)
            })
        })
    }

    /// The states that it enters, outermost first.
    #[inline(always)]
    pub fn enters<'c>(&self, chart: &'c Chart) -> impl Iterator<Item = u8> + use<'c> {
        let (mut row, leaf) = (self.kept_ahead, self.enter.to);
        core::iter::from_fn(move || {
            (row != leaf).then(|| {
                row = chart.child_towards(row, leaf);
                row
            })
        })
    }
}

/// The part of a transition that a function runs in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// None: it is an `update`, a guard, or the action of a rule that stays.
    Between,
    /// The exit of this state.
    Exit(u8),
    /// The actions.
    Actions,
    /// The entry of this state.
    Enter(u8),
}
