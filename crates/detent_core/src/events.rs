/// An enum of events. Declare one with [`events!`](crate::events), or use `()` for none.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an enum of events",
    note = "declare it inside `events! {{ ... }}`, or write `type Event = ();`"
)]
pub trait Events: Clone + core::fmt::Debug + Send + Sync + 'static {
    /// The variants' names, in written order.
    const NAMES: &'static [&'static str];

    /// Whether each variant carries data.
    #[doc(hidden)]
    const HAS_DATA: &'static [bool];

    /// The variant's position in [`NAMES`](Self::NAMES).
    #[doc(hidden)]
    fn kind(&self) -> u8;

    /// The variant at this position, if it carries no data.
    #[doc(hidden)]
    fn from_kind(kind: u8) -> Option<Self>;

    /// How its data is stored, if it has serde.
    #[doc(hidden)]
    fn codec() -> Option<crate::codec::Codec<Self>> {
        None
    }

    /// Replaces the ids that its data has, which in Bevy are entities.
    #[doc(hidden)]
    fn map_ids(&mut self, _map: &mut dyn FnMut(u64) -> u64) {}

    /// Whether the variant at this position carries data.
    #[doc(hidden)]
    fn has_data(kind: u8) -> bool {
        Self::HAS_DATA.get(usize::from(kind)) == Some(&true)
    }

    /// The variant's name.
    fn name(&self) -> &'static str {
        Self::NAMES.get(usize::from(self.kind())).unwrap_or(&"")
    }
}

/// Declares an enum of events, whose variants may carry data.
///
/// The enum derives `Clone` and `Debug`; add other derives as usual. Rules match the variant,
/// and guards and callbacks read its data with [`Ctx::event`](crate::Ctx::event). With serde's two
/// derives, saves and checkpoints keep that data.
///
/// ```
/// detent_core::events! {
///     pub enum Input { Jump(u32), Hit { damage: u8 }, Land }
/// }
/// ```
#[macro_export]
macro_rules! events {
    ($($enums:tt)*) => {
        $crate::host::macros::events! { ($crate) $($enums)* }
    };
}

impl Events for () {
    const NAMES: &'static [&'static str] = &[];
    const HAS_DATA: &'static [bool] = &[];

    fn kind(&self) -> u8 {
        u8::MAX
    }

    fn from_kind(_: u8) -> Option<Self> {
        None
    }
}
