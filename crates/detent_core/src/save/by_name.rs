use alloc::{string::String, vec::Vec};

use super::snapshot::put;
use crate::{
    Error, ErrorKind, Memory,
    engine::{Cursor, Layout, NONE, Parts},
    pace::Pace,
    status::View,
};

/// Everything about where a machine is, with its table and states by name.
///
/// It survives states being added, reordered, renumbered and nested differently. With the `serde`
/// feature it works with any format, self-describing or not, and carries a format version.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
pub struct Save {
    version: Version,
    table: String,
    /// Outermost first. Empty if the machine is not running.
    active: Vec<Active>,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "serde::Deserialize::deserialize"))]
    previous: Option<String>,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "serde::Deserialize::deserialize"))]
    starts_in: Option<String>,
    #[cfg_attr(feature = "serde", serde(deserialize_with = "serde::Deserialize::deserialize"))]
    deferred: Option<String>,
    history: Vec<Remembered>,
    /// Oldest first.
    stack: Vec<String>,
    overflows: u8,
    paused: bool,
    speed_thousandths: u32,
    remainder_us: u16,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
struct Active {
    state: String,
    time_ms: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(
    feature = "serde",
    derive(serde::Serialize, serde::Deserialize),
    serde(deny_unknown_fields)
)]
struct Remembered {
    state: String,
    last: String,
}

/// The first field, so that a newer format is refused before its other fields are misread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Version;

#[cfg(feature = "serde")]
impl serde::Serialize for Version {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u32(1)
    }
}

#[cfg(feature = "serde")]
impl<'de> serde::Deserialize<'de> for Version {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match u32::deserialize(deserializer)? {
            1 => Ok(Self),
            other => Err(serde::de::Error::custom(format_args!(
                "this machine was saved in format version {other}, and this release reads version 1: load it with a newer release"
            ))),
        }
    }
}

/// What to do when a save needs a state that no longer exists.
#[derive(Clone, Copy, Debug)]
pub enum Missing {
    /// Give an error that names it.
    Refuse,
    /// Use this row in its place. If it was the current state, the host is to start there afresh.
    Use(u8),
    /// Stand on its nearest surviving ancestor, or nowhere, for
    /// [`enter_after_reload`](crate::engine::ops::enter_after_reload). Forget other uses of it.
    Reload,
}

impl Save {
    /// The name of the table, or of the named machine, that it was saved from.
    pub fn table_name(&self) -> &str {
        &self.table
    }

    /// The name of the current state. `None` if the machine was not running.
    pub fn current_name(&self) -> Option<&str> {
        self.active.last().map(|active| active.state.as_str())
    }

    /// A machine that is to start in the initial state of the table of this name.
    #[doc(hidden)]
    pub fn unstarted(table: &str) -> Self {
        let nowhere = View::new(Cursor::STOPPED, Layout::of(&crate::table::Shape::NAMED), None);
        Self {
            table: table.into(),
            starts_in: Some(String::new()),
            ..Self::of(&nowhere, Pace::NORMAL)
        }
    }

    /// Sets the state to start in, which counts only if it is not running.
    #[doc(hidden)]
    pub fn start_in(&mut self, state: &str) {
        self.starts_in = Some(state.into());
    }

    #[doc(hidden)]
    pub fn pace(&self) -> Pace {
        Pace { paused: self.paused, speed: self.speed_thousandths, remainder: self.remainder_us }
    }

    #[doc(hidden)]
    pub fn with_pace(self, Pace { paused, speed, remainder }: Pace) -> Self {
        Self { paused, speed_thousandths: speed, remainder_us: remainder, ..self }
    }

    #[doc(hidden)]
    pub fn of(view: &View<'_>, pace: Pace) -> Self {
        let View { cursor, layout, memory } = view;
        let name = |row| layout.name(row).map(String::from);
        let remembered = layout.shape.nodes.iter().filter_map(|node| {
            let last = name(*memory.history.get(usize::from(node.history_slot))?)?;
            Some(Remembered { state: node.name.into(), last })
        });
        Self {
            version: Version,
            table: layout.table_name().into(),
            active: view
                .active()
                .map(|(state, time_ms)| Active { state: state.into(), time_ms })
                .collect(),
            previous: name(cursor.previous()),
            starts_in: name(cursor.start()),
            deferred: name(cursor.deferred()),
            history: remembered.collect(),
            stack: memory.stack().filter_map(name).collect(),
            overflows: cursor.overflows,
            paused: pace.paused,
            speed_thousandths: pace.speed,
            remainder_us: pace.remainder,
        }
    }

    /// Makes `parts` what this says, and returns the pace. On an error, nothing changes.
    #[doc(hidden)]
    pub fn load(&self, parts: Parts<'_>, missing: Missing) -> Result<Pace, Error> {
        let layout = parts.layout;
        if self.table != layout.table_name() {
            return Err(Error::naming(ErrorKind::WrongTable, &self.table, []));
        }
        let needed = |name: &str| match (layout.row_named(name), missing) {
            (Some(row), _) | (None, Missing::Use(row)) => Ok(row),
            (None, Missing::Reload) => Ok(NONE),
            (None, Missing::Refuse) => Err(layout.unknown(name)),
        };

        let mut view = View::new(Cursor::STOPPED, layout, None);
        match (self.active.last(), missing) {
            (None, _) if !self.stack.is_empty() || !self.history.is_empty() => {
                return Err(ErrorKind::Corrupt.into());
            }
            (None, _) => {
                let start = match self.starts_in.as_deref() {
                    // Saved before its chart had loaded, when the initial state had no name yet.
                    Some("") if layout.row_named("").is_none() => Some(NONE),
                    name => name.map(needed).transpose()?,
                };
                let start = start.map(|row| if row == NONE { layout.shape.initial } else { row });
                view.cursor.set_start(start.unwrap_or(NONE));
            }
            (Some(leaf), _) if let Some(row) = layout.row_named(&leaf.state) => {
                self.stand_on(&mut view, leaf_below(layout, row));
            }
            (Some(_), Missing::Reload) => {
                let mut ancestors = self.active.iter().rev();
                if let Some(row) = ancestors.find_map(|active| layout.row_named(&active.state)) {
                    self.stand_on(&mut view, row);
                }
            }
            (Some(leaf), _) => view.cursor.set_start(needed(&leaf.state)?),
        }
        view.cursor.overflows = self.overflows;
        view.cursor.set_deferred(self.deferred.as_deref().map_or(Ok(NONE), needed)?);

        if view.cursor.is_running() {
            let mut stack: Vec<u8> =
                self.stack.iter().map(|name| needed(name)).collect::<Result<_, _>>()?;
            stack.retain(|&row| row != NONE);
            let too_many = stack.len().saturating_sub(layout.shape.stack.into());
            if too_many > 0 && matches!(missing, Missing::Refuse) {
                return Err(ErrorKind::StackFull.into());
            }
            view.memory
                .stack
                .iter_mut()
                .zip(&stack[too_many..])
                .for_each(|(place, row)| *place = *row);
            self.remember(&mut view.memory, layout);
        }
        put(&view, self.pace(), parts)
    }

    /// Makes `row` current, with the saved clocks. A state that has been added inside the saved
    /// one starts at 0, and one that has been added around it takes its child's time.
    fn stand_on(&self, view: &mut View<'_>, row: u8) {
        let layout = view.layout;
        let mut time_ms = 0;
        for state in layout.outwards(row) {
            let saved =
                self.active.iter().find(|active| Some(&*active.state) == layout.name(state));
            time_ms = saved.map_or(time_ms, |active| active.time_ms);
            if state == row {
                (view.cursor.current, view.cursor.time_ms) = (row, time_ms);
            }
            let node = layout.node(state);
            if node.initial != NONE {
                view.memory.clocks[usize::from(node.depth)] = time_ms;
            }
        }
        let previous = self.previous.as_deref().and_then(|name| layout.row_named(name));
        view.cursor.behind = previous.unwrap_or(NONE);
    }

    /// Fills in the history that still means something.
    fn remember(&self, memory: &mut Memory, layout: Layout<'_>) {
        for Remembered { state, last } in &self.history {
            if let (Some(state), Some(last)) = (layout.row_named(state), layout.row_named(last))
                && layout.contains(state, layout.node(last).parent)
                && let Some(slot) =
                    memory.history.get_mut(usize::from(layout.node(state).history_slot))
            {
                *slot = last;
            }
        }
    }
}

/// `row`, or the leaf that its initial children lead to if it has become a parent.
fn leaf_below(layout: Layout<'_>, mut row: u8) -> u8 {
    while layout.node(row).initial != NONE {
        row = layout.node(row).initial;
    }
    row
}
