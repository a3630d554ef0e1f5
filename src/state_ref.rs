use std::{fmt, marker::PhantomData};

use detent_core::{
    AsState, States,
    host::{Key, StateLabel, View},
};

/// A state of machine type `M`, as events and messages tell of it.
///
/// It compares with a variant and with a name: `event.state == Guard::Chase`.
#[derive(Clone)]
pub struct StateRef<M> {
    pub(crate) label: StateLabel,
    marker: PhantomData<fn() -> M>,
}

impl<M: States> StateRef<M> {
    #[inline]
    pub(crate) fn new(view: &View<'_>, row: u8) -> Option<Self> {
        StateLabel::new(view, row).map(Self::of)
    }

    #[inline]
    pub(crate) fn of(label: StateLabel) -> Self {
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
