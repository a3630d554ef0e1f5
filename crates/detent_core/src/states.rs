use core::{fmt::Debug, hash::Hash};

/// An enum of states. Declare one with [`states!`](crate::states), which implements this.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an enum of states",
    note = "declare it inside `states! {{ ... }}`"
)]
pub trait States: Copy + Eq + Hash + Debug + Send + Sync + 'static {
    /// Every variant, in written order.
    const ALL: &'static [Self];

    /// The enum's name.
    #[doc(hidden)]
    const TYPE_NAME: &'static str;

    /// The enum's name with its module.
    #[doc(hidden)]
    const TYPE_PATH: &'static str;

    /// An array with one element for each variant.
    #[doc(hidden)]
    type PerState<T: Copy + Send + Sync + 'static>: AsRef<[T]> + AsMut<[T]> + Send + Sync;

    #[doc(hidden)]
    fn per_state<T: Copy + Send + Sync + 'static>(fill: T) -> Self::PerState<T>;

    /// The variant's discriminant, from 0 to 254.
    fn id(self) -> u8;

    /// The variant's name as written.
    fn name(self) -> &'static str;

    /// The variant with this discriminant.
    fn from_id(id: u8) -> Option<Self>;

    /// The variant with exactly this name.
    fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|state| state.name() == name)
    }
}

/// Declares an enum of states.
///
/// The enum derives `Clone`, `Copy`, `Debug`, `PartialEq`, `Eq` and `Hash`; add other derives as
/// usual. Discriminants are optional, may be sparse, and must lie in `0..=254`. The enum may be
/// empty, for machines whose states all come from a file or are added at run time.
///
/// ```
/// detent_core::states! {
///     /// What the door is doing.
///     pub enum Door { Closed, Open, Jammed = 99 }
/// }
/// ```
#[macro_export]
macro_rules! states {
    ($($enums:tt)*) => {
        $crate::host::macros::states! { ($crate) $($enums)* }
    };
}

/// A way to name a state of machine type `M`: a variant of the enum, or a name as text.
///
/// Text reaches the states that a chart file invents and those of a named machine.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not name a state of `{M}`",
    note = "pass a variant of `{M}`, or a state's name as a string"
)]
pub trait AsState<M> {
    #[doc(hidden)]
    fn key(&self) -> Key<'_, M>;
}

/// A state as the caller named it.
#[derive(Clone, Copy, Debug)]
pub enum Key<'a, M> {
    /// A variant of the enum.
    Variant(M),
    /// A name.
    Name(&'a str),
}

impl<'a, M: States> Key<'a, M> {
    /// The state's name.
    pub fn name(self) -> &'a str {
        match self {
            Self::Variant(state) => state.name(),
            Self::Name(name) => name,
        }
    }
}

impl<M: States> AsState<M> for M {
    #[inline]
    fn key(&self) -> Key<'_, M> {
        Key::Variant(*self)
    }
}

impl<M: States> AsState<M> for Key<'_, M> {
    #[inline]
    fn key(&self) -> Key<'_, M> {
        *self
    }
}

impl<M> AsState<M> for &str {
    #[inline]
    fn key(&self) -> Key<'_, M> {
        Key::Name(self)
    }
}

#[cfg(feature = "alloc")]
impl<M> AsState<M> for alloc::string::String {
    fn key(&self) -> Key<'_, M> {
        Key::Name(self)
    }
}

#[cfg(feature = "alloc")]
impl<M> AsState<M> for &alloc::string::String {
    fn key(&self) -> Key<'_, M> {
        Key::Name(self)
    }
}
