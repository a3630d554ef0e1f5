//! A state as the engine reads it.

use super::{Chart, NO_INDEX, Span};
use crate::definition::{History, Hook, NONE};

/// The place in memory of something that needs none.
pub const NO_SLOT: u8 = u8::MAX;

/// What only people and tools read, as indices of texts. Without the `details` feature it takes no room.
#[derive(Clone, Copy, Debug)]
pub struct Details([u16; Self::COUNT]);

impl Details {
    /// The name of each callback, and then the description.
    pub(super) const COUNT: usize = if cfg!(feature = "details") { Hook::COUNT + 1 } else { 0 };
    pub(crate) const NONE: Self = Self([NO_INDEX; _]);

    /// Sets the name of a callback, or with no hook the description.
    pub(crate) const fn set(&mut self, hook: Option<Hook>, text: u16) {
        self.0[if let Some(hook) = hook { hook as usize } else { Hook::COUNT }] = text;
    }

    pub(crate) fn description_index(&self) -> u16 {
        self.0.get(Hook::COUNT).copied().unwrap_or(NO_INDEX)
    }

    pub(crate) fn description<'c>(&self, chart: &'c Chart) -> Option<&'c str> {
        chart.texts.get(self.description_index().into()).filter(|text| !text.is_empty())
    }

    pub(crate) fn callback<'c>(&self, chart: &'c Chart, hook: Hook) -> Option<&'c str> {
        chart.texts.get((*self.0.get(hook as usize)?).into()).filter(|name| !name.is_empty())
    }
}

/// What every state has, in a flat table too.
#[derive(Clone, Copy, Debug)]
pub struct Label {
    /// The discriminant of its variant, or 255.
    pub id: u8,
    /// Code asks for it.
    pub is_requested: bool,
    pub(crate) has_update: bool,
    pub(crate) details: Details,
}

impl Label {
    pub(crate) const BLANK: Self =
        Self { id: NONE, is_requested: false, has_update: false, details: Details::NONE };
}

/// What a state is, besides a leaf or a parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StateKind {
    /// At most one child is active.
    Ordinary,
    /// Its parent is done while it is active.
    Final,
    /// All its children are active.
    Parallel,
}

/// A state's place in a chart.
///
/// Each leaf that can be active beside another has a *lane*. Lanes are numbered in written order,
/// and a chart with no parallel state has only lane 0.
#[derive(Clone, Copy, Debug)]
pub struct Node {
    pub(crate) rules: Span,
    pub kind: StateKind,
    pub parent: u8,
    /// The child that it enters if nothing says otherwise, or its first region. [`NONE`] for a leaf.
    pub initial: u8,
    /// Whether a choice among its rules says otherwise.
    pub chooses_initial: bool,
    /// If it is a region, the next one.
    pub(crate) next_region: u8,
    /// Its place when each parent is listed before its children, and how many follow inside it.
    pub(super) order: u8,
    pub(super) descendants: u8,
    /// The lanes of the leaves inside it.
    pub lane: u8,
    pub lanes: u8,
    pub history: Option<History>,

    // Places in memory.
    /// The leaves that it was last in, one for each of its lanes if its history is deep.
    pub last_leaves: u8,
    /// Its clock. That of a leaf in lane 0 is in the cursor.
    pub clock: u8,
    /// Its count of ticks.
    pub ticks: u8,
    /// All that lasts for one visit but the clock.
    pub(crate) visit: (u8, u8),
}

impl Node {
    /// A top-level leaf with no rules, as every state of a flat table or a named machine is.
    pub(crate) const ALONE: Self = Self {
        rules: Span::EMPTY,
        kind: StateKind::Ordinary,
        parent: NONE,
        initial: NONE,
        chooses_initial: false,
        next_region: NONE,
        order: u8::MAX,
        descendants: 0,
        lane: 0,
        lanes: 1,
        history: None,
        last_leaves: NO_SLOT,
        clock: NO_SLOT,
        ticks: NO_SLOT,
        visit: (0, 0),
    };

    pub const fn is_leaf(&self) -> bool {
        self.initial == NONE
    }

    /// How many leaves its history remembers.
    pub(crate) const fn remembered(&self) -> u8 {
        match self.history {
            None => 0,
            Some(History::Shallow) => 1,
            Some(History::Deep) => self.lanes,
        }
    }
}

/// One state's use of a tag.
#[derive(Clone, Copy, Debug)]
pub struct Tag {
    /// The index of its text.
    pub(crate) name: u16,
    /// The index of the first use of this name.
    pub(crate) id: u16,
    pub(crate) row: u8,
}

impl Tag {
    pub(crate) const BLANK: Self = Self { name: 0, id: 0, row: NONE };
}

/// What a state or an event was called in an earlier version of the chart.
#[derive(Clone, Copy, Debug)]
pub struct FormerName {
    /// The index of its text.
    pub(super) name: u16,
    /// The state's row, or the event's kind.
    pub(super) of: u8,
    pub(super) is_event: bool,
}

impl FormerName {
    pub(crate) const BLANK: Self = Self { name: 0, of: NONE, is_event: false };
}
