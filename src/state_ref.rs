use std::{fmt, marker::PhantomData, sync::Arc};

use detent_core::{
    AsState, States,
    host::{Chart, Key, NONE, Names, View},
};

/// What stands for the chart of every named machine.
pub(crate) static NAMED: Chart = Chart::named(&[]);

/// A state as something that outlives its machine, and costs next to nothing to keep.
///
/// Its row is as wide as leaves no padding, which makes it quicker to copy.
#[derive(Clone)]
#[repr(u32)]
pub(crate) enum Label {
    Static(u32, &'static Chart),
    Loaded(u32, Arc<Chart>),
    Named(u32, Names),
}

impl Label {
    /// A state of the machine at `view`, whose chart is `kept` if it is never freed.
    #[inline(always)]
    pub(crate) fn new(view: &View<'_>, kept: Option<&'static Chart>, row: u8) -> Self {
        match (kept, view.names, &view.chart.copy) {
            (Some(chart), ..) => Self::Static(row.into(), chart),
            (_, Some(names), _) => Self::Named(row.into(), names.clone()),
            (.., Some(chart)) => Self::Loaded(row.into(), chart.clone()),
            _ => unreachable!("a table is static, or has a copy of its chart"),
        }
    }

    /// Another state of the same machine.
    #[inline(always)]
    pub(crate) fn at(&self, row: u8) -> Self {
        match self {
            Self::Static(_, chart) => Self::Static(row.into(), chart),
            Self::Loaded(_, chart) => Self::Loaded(row.into(), chart.clone()),
            Self::Named(_, names) => Self::Named(row.into(), names.clone()),
        }
    }

    /// A machine that has its states, and is not running.
    #[inline(always)]
    pub(crate) fn view(&self) -> View<'_> {
        let names = if let Self::Named(_, names) = self { Some(names) } else { None };
        View { names, ..View::stopped(self.chart()) }
    }

    #[inline(always)]
    pub(crate) fn chart(&self) -> &Chart {
        match self {
            Self::Static(_, chart) => chart,
            Self::Loaded(_, chart) => chart,
            Self::Named(..) => &NAMED,
        }
    }

    #[inline(always)]
    pub(crate) fn row(&self) -> u8 {
        let (Self::Static(row, _) | Self::Loaded(row, _) | Self::Named(row, _)) = *self;
        row as u8
    }

    #[inline]
    pub(crate) fn name(&self) -> &str {
        self.view().name(self.row()).unwrap_or("")
    }

    /// The discriminant of its variant, or 255.
    #[inline]
    pub(crate) fn id(&self) -> u8 {
        self.view().id(self.row()).unwrap_or(NONE)
    }

    /// Its own tags.
    #[inline]
    pub(crate) fn tags(&self) -> impl Iterator<Item = &str> {
        self.chart().tags_of(self.row())
    }

    /// Whether this is its name, or was in an earlier version of the chart.
    pub(crate) fn is_called(&self, name: &str) -> bool {
        self.name() == name || self.chart().former_names(false).any(|it| it == (self.row(), name))
    }

    /// Whether this is its name, or one of its tags.
    pub(crate) fn answers_to(&self, name: &str) -> bool {
        self.is_called(name) || self.tags().any(|tag| tag == name)
    }
}

/// A state of machine type `M`, as events and messages tell of it.
///
/// It compares with a variant and with a name: `event.state == Guard::Chase`.
#[derive(Clone)]
pub struct StateRef<M> {
    label: Label,
    marker: PhantomData<fn() -> M>,
}

impl<M: States> StateRef<M> {
    /// The state in `row`, if there is one, of the machine that has `states`.
    #[inline(always)]
    pub(crate) fn at(states: &Label, row: u8) -> Option<Self> {
        (row != NONE).then(|| Self::of(states.at(row)))
    }

    #[inline]
    pub(crate) fn of(label: Label) -> Self {
        Self { label, marker: PhantomData }
    }

    /// The variant. `None` for a state that a chart file invented or that was added by name.
    #[inline]
    pub fn get(&self) -> Option<M> {
        M::from_id(self.label.id())
    }

    /// The name.
    #[inline]
    pub fn name(&self) -> &str {
        self.label.name()
    }

    /// Whether the state itself has this tag.
    pub fn has_tag(&self, tag: &str) -> bool {
        self.label.tags().any(|own| own == tag)
    }

    #[inline]
    pub(crate) fn is(&self, key: Key<'_, M>) -> bool {
        match key {
            Key::Variant(state) => self.label.id() == state.id(),
            Key::Name(name) => self.name() == name,
        }
    }
}

impl<M: States> AsState<M> for &StateRef<M> {
    fn key(&self) -> Key<'_, M> {
        self.get().map_or(Key::Name(self.name()), Key::Variant)
    }
}

impl<M: States, S: AsState<M>> PartialEq<S> for StateRef<M> {
    #[inline]
    fn eq(&self, other: &S) -> bool {
        self.is(other.key())
    }
}

impl<M: States> AsState<M> for StateRef<M> {
    fn key(&self) -> Key<'_, M> {
        self.get().map_or(Key::Name(self.name()), Key::Variant)
    }
}

impl<M: States> Eq for StateRef<M> {}

impl<M: States> fmt::Display for StateRef<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl<M: States> fmt::Debug for StateRef<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

/// A state as the caller named it, kept for later.
#[derive(Clone, Debug)]
pub(crate) enum OwnedKey<M> {
    Variant(M),
    Name(Box<str>),
}

impl<M: States> OwnedKey<M> {
    pub(crate) fn new(state: impl AsState<M>) -> Self {
        match state.key() {
            Key::Variant(state) => Self::Variant(state),
            Key::Name(name) => Self::Name(name.into()),
        }
    }

    #[inline]
    pub(crate) fn key(&self) -> Key<'_, M> {
        match self {
            Self::Variant(state) => Key::Variant(*state),
            Self::Name(name) => Key::Name(name),
        }
    }
}
