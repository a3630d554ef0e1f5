//! A state as something that outlives its machine.

use super::View;
use crate::table::{Chart, SharedName};

/// A state's name, variant and tags, which cost nothing to keep.
#[derive(Clone)]
pub enum StateLabel {
    /// A row of a table.
    Table(&'static Chart, u8),
    /// A state of a named machine.
    Named(SharedName),
}

impl StateLabel {
    /// The state in `row`. `None` if there is no such row.
    #[inline]
    pub fn new(view: &View<'_>, row: u8) -> Option<Self> {
        match view.names {
            Some(names) => names.get(row).cloned().map(Self::Named),
            None => view.name(row).map(|_| Self::Table(view.chart, row)),
        }
    }

    /// The current state.
    pub fn current(view: &View<'_>) -> Option<Self> {
        Self::new(view, view.cursor.current)
    }

    /// The active states, each parent before its children.
    pub fn active<'a>(view: View<'a>) -> impl Iterator<Item = Self> + use<'a> {
        view.active_rows().filter_map(move |row| Self::new(&view, row))
    }

    /// Its name.
    #[inline]
    pub fn name(&self) -> &str {
        match self {
            Self::Table(chart, row) => chart.labels[usize::from(*row)].name,
            Self::Named(name) => &name.text,
        }
    }

    /// The discriminant of its variant, or 255.
    #[inline]
    pub fn id(&self) -> u8 {
        match self {
            Self::Table(chart, row) => chart.labels[usize::from(*row)].id,
            Self::Named(name) => name.id,
        }
    }

    /// Its own tags.
    #[inline]
    pub fn tags(&self) -> impl Iterator<Item = &'static str> + use<> {
        let (tags, row) = match *self {
            Self::Table(chart, row) => (chart.tags, row),
            Self::Named(_) => (&[][..], 0),
        };
        tags.iter().filter(move |tag| tag.row == row).map(|tag| tag.name)
    }

    /// Whether it is an ancestor of `inner`.
    pub fn is_around(&self, inner: &Self) -> bool {
        match (self, inner) {
            (Self::Table(chart, outer), Self::Table(same, inner)) => {
                core::ptr::eq(*chart, *same) && outer != inner && chart.contains(*outer, *inner)
            }
            _ => false,
        }
    }
}
