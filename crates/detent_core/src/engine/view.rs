//! Reading where a machine is.

use core::fmt;

use super::{Cursor, Position, Slots};
#[cfg(feature = "alloc")]
use crate::table::Names;
use crate::{
    Error, ErrorKind, States,
    definition::NONE,
    limits::LEAVES,
    states::Key,
    table::{Chart, StateKind},
    text::OneLine,
};

/// Where a machine is, with the means to name it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    pub cursor: Cursor,
    pub chart: &'a Chart,
    pub memory: &'a [u8],
    /// The states of a named machine.
    #[cfg(feature = "alloc")]
    pub names: Option<&'a Names>,
}

/// # The active states
impl<'a> View<'a> {
    #[inline(always)]
    pub fn new(cursor: Cursor, chart: &'a Chart, memory: &'a [u8]) -> Self {
        Self {
            cursor,
            chart,
            memory,
            #[cfg(feature = "alloc")]
            names: None,
        }
    }

    /// A named machine whose events are `E`.
    #[cfg(feature = "alloc")]
    #[inline(always)]
    pub fn named<E: crate::Events>(cursor: Cursor, names: &'a Names, memory: &'a [u8]) -> Self {
        Self { cursor, chart: &super::Program::named::<E>().chart, memory, names: Some(names) }
    }

    /// Whether its chart uses chance, and it has been given no seed.
    #[inline]
    pub fn lacks_seed(&self) -> bool {
        self.chart.uses.random && super::random::state(self.memory) == 0
    }

    /// A machine of this chart that is not running.
    pub fn stopped(chart: &'a Chart) -> Self {
        Self::new(Cursor::STOPPED, chart, &[])
    }

    /// Whether an active state lacks its child, or one of its regions.
    pub fn is_incomplete(&self) -> bool {
        self.active_rows().any(|row| match self.chart.node(row) {
            node if node.kind == StateKind::Parallel => {
                !self.chart.regions(row).all(|it| self.is_active(it))
            }
            node => !node.is_leaf() && self.leaf_in(row) == row,
        })
    }

    /// Whether an active state has the tag with this id.
    pub(crate) fn has_tag(&self, id: u16) -> bool {
        self.chart.tagged(id).any(|row| self.is_active(row))
    }

    /// Whether the machine is in a state, or has a tag.
    #[inline]
    pub(crate) fn is_in<M: States>(&self, key: Key<'_, M>) -> bool {
        match (self.row(key), key) {
            (Some(row), _) => self.is_active(row),
            (None, Key::Name(name)) => {
                self.chart.all_tags().any(|(row, tag)| tag == name && self.is_active(row))
            }
            (None, Key::Variant(_)) => false,
        }
    }

    /// The active states in written order, so each parent is before its children.
    ///
    /// Unlike [`Position::next_active`], it allows for regions that a reload has added and
    /// that are yet to be entered.
    pub fn active_rows(self) -> impl Iterator<Item = u8> + use<'a> {
        let mut last = (0, NONE);
        core::iter::from_fn(move || self.next_active_row(&mut last))
    }

    /// Goes on from a lane and a row on the way down to its leaf.
    #[cfg_attr(optimize_for_size, inline(never))]
    #[cfg_attr(not(optimize_for_size), inline)]
    fn next_active_row(&self, (lane, row): &mut (u8, u8)) -> Option<u8> {
        while *lane < self.chart.root.lanes {
            *row = self.chart.child_towards(*row, self.leaf(*lane));
            if *row == NONE {
                *lane += 1;
            } else if self.chart.node(*row).lane == *lane {
                return Some(*row);
            }
        }
        None
    }

    /// The active leaves in written order.
    pub fn leaves(self) -> impl Iterator<Item = u8> + use<'a> {
        (0..self.chart.root.lanes).map(move |lane| self.leaf(lane)).filter(|&leaf| leaf != NONE)
    }

    /// The active leaves by lane, with [`NONE`] for a lane that has none.
    pub fn leaves_by_lane(self) -> [u8; LEAVES] {
        let mut leaves = [NONE; LEAVES];
        (0..self.chart.root.lanes).zip(&mut leaves).for_each(|(lane, it)| *it = self.leaf(lane));
        leaves
    }

    /// The active states' names and clocks, in written order.
    pub(crate) fn active(self) -> impl Iterator<Item = (&'a str, u32)> {
        self.active_rows().filter_map(move |row| Some((self.name(row)?, self.clock(row))))
    }

    /// The states that were pushed, oldest first.
    pub(crate) fn stack(self) -> impl Iterator<Item = u8> + use<'a> {
        (0..self.stack_depth()).map(move |at| self.memory.row(self.chart.memory.stack, at))
    }
}

/// # Names
impl<'a> View<'a> {
    /// The name that saves refer to.
    pub(crate) fn table_name(&self) -> &'a str {
        #[cfg(feature = "alloc")]
        if let Some(names) = self.names {
            return names.machine();
        }
        self.chart.name()
    }

    /// A row's name. `None` if there is no such row.
    #[inline]
    pub fn name(&self, row: u8) -> Option<&'a str> {
        #[cfg(feature = "alloc")]
        if let Some(names) = self.names {
            return names.get(row).map(|(name, _)| name);
        }
        self.chart.state_name(row)
    }

    /// The variant that a row stands for.
    #[inline]
    pub(crate) fn variant<M: States>(&self, row: u8) -> Option<M> {
        M::from_id(self.id(row)?)
    }

    /// The discriminant of that variant, or 255.
    #[inline]
    pub fn id(&self, row: u8) -> Option<u8> {
        #[cfg(feature = "alloc")]
        if let Some(names) = self.names {
            return Some(names.get(row)?.1);
        }
        Some(self.chart.labels.get(usize::from(row))?.id)
    }

    /// Whether it has a state or a tag of this name.
    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.row_named(name).is_some() || self.chart.all_tags().any(|(_, tag)| tag == name)
    }

    /// The row of a name.
    pub(crate) fn row_named(&self, name: &str) -> Option<u8> {
        #[cfg(feature = "alloc")]
        if let Some(names) = self.names {
            return names.row(name);
        }
        self.chart
            .texts
            .iter()
            .take(self.chart.labels.len())
            .position(|known| known == name)
            .map(|row| row as u8)
    }

    /// The row of a state.
    #[inline(always)]
    pub(crate) fn row<M: States>(&self, key: Key<'_, M>) -> Option<u8> {
        match key {
            #[cfg(feature = "alloc")]
            Key::Variant(state) if self.names.is_some() => self.row_named(state.name()),
            Key::Variant(state) => self.chart.row_of(state.id().into()),
            Key::Name(name) => self.row_named(name),
        }
    }

    /// The row of a state, or the error that says there is none.
    #[inline(always)]
    pub fn resolve<M: States>(&self, key: Key<'_, M>) -> Result<u8, Error> {
        match (self.row(key), key) {
            (Some(row), _) => Ok(row),
            (None, Key::Variant(state)) => Err(Error::about(ErrorKind::UnknownState, state.name())),
            (None, Key::Name(name)) => Err(self.unknown(name)),
        }
    }

    /// An error about the state in `row`.
    pub(crate) fn error_about(&self, kind: ErrorKind, row: u8) -> Error {
        #[cfg(feature = "alloc")]
        if self.names.is_some() {
            return Error::naming(kind, self.name(row).unwrap_or(""), []);
        }
        self.chart.texts.error(
            kind,
            if usize::from(row) < self.chart.labels.len() { row } else { return kind.into() },
        )
    }

    pub(crate) fn unknown(&self, name: &str) -> Error {
        Error::naming(ErrorKind::UnknownState, name, (0..NONE).map_while(|row| self.name(row)))
    }
}

impl<'a> Position<'a> for View<'a> {
    #[inline(always)]
    fn cursor(&self) -> &Cursor {
        &self.cursor
    }

    #[inline(always)]
    fn chart(&self) -> &'a Chart {
        self.chart
    }

    #[inline(always)]
    fn memory(&self) -> &[u8] {
        self.memory
    }
}

impl fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: ", OneLine(self.table_name()))?;
        if !self.cursor.is_running() {
            return f.write_str("not running");
        }
        let mut last = NONE;
        for row in self.active_rows() {
            f.write_str(match self.chart.parent(row) {
                NONE => "",
                parent if parent == last => " > ",
                _ => " | ",
            })?;
            write!(f, "{} ({} ms)", OneLine(self.name(row).unwrap_or("")), self.clock(row))?;
            last = row;
        }
        let previous = self.name(self.cursor.previous());
        previous.map_or(Ok(()), |name| write!(f, ", from {}", OneLine(name)))
    }
}
