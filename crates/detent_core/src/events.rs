use crate::limits::EVENTS_WAITING;

/// An enum of events. Declare one with [`events!`](crate::events), or use `()` for none.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an enum of events",
    note = "declare it inside `events! {{ ... }}`, or write `type Event = ();`"
)]
pub trait Events: Clone + Send + Sync + 'static {
    /// The variants' names, in written order.
    const NAMES: &'static [&'static str];

    /// Where events wait during one call. It has no size for `()`.
    #[doc(hidden)]
    type Mailbox: Mailbox<Self>;

    /// The variant's position in [`NAMES`](Self::NAMES).
    #[doc(hidden)]
    fn kind(&self) -> u8;

    /// The variant's name.
    fn name(&self) -> &'static str {
        Self::NAMES.get(usize::from(self.kind())).unwrap_or(&"")
    }
}

/// Declares an enum of events, whose variants may carry data.
///
/// The enum derives `Clone` and `Debug`; add other derives as usual. Rules match the variant,
/// and guards and callbacks read its data with [`Ctx::event`](crate::Ctx::event).
///
/// ```
/// detent_core::events! {
///     pub enum Input { Jump(u32), Hit { damage: u8 }, Land }
/// }
/// ```
#[macro_export]
macro_rules! events {
    ($(
        $(#[$meta:meta])*
        $vis:vis enum $name:ident {
            $(
                $(#[$variant_meta:meta])*
                $variant:ident $(($($tuple:tt)*))? $({$($fields:tt)*})?
            ),+ $(,)?
        }
    )+) => {$(
        #[derive(Clone, Debug)]
        $(#[$meta])*
        $vis enum $name {
            $($(#[$variant_meta])* $variant $(($($tuple)*))? $({$($fields)*})?),+
        }

        const _: () = ::core::assert!(
            <$name as $crate::Events>::NAMES.len() <= 255,
            ::core::concat!("`", ::core::stringify!($name), "` has more than 255 events"),
        );

        impl $crate::Events for $name {
            const NAMES: &'static [&'static str] = &[$(::core::stringify!($variant)),+];
            type Mailbox = $crate::host::Queue<Self>;

            #[inline]
            fn kind(&self) -> u8 {
                #[allow(clippy::enum_variant_names, reason = "mirrors the user's names")]
                enum __Kind { $($variant),+ }
                match self { $(Self::$variant { .. } => __Kind::$variant as u8),+ }
            }
        }
    )+};
    ($($other:tt)*) => {
        ::core::compile_error!(
            "expected `enum Name { Event, Event(Data), ... }`, with no generics or discriminants. \
             For no events, write `type Event = ();`"
        );
    };
}

/// The events of one call: those that wait, and the one being handled.
pub trait Mailbox<E> {
    /// No events.
    fn empty() -> Self;
    /// Adds an event behind those that wait. False if there is no room.
    fn post(&mut self, event: E) -> bool;
    /// Makes the oldest waiting event the one being handled, and returns it.
    fn open_next(&mut self) -> Option<&E>;
    /// The event being handled.
    fn opened(&self) -> Option<&E>;
    /// Ends the handling of an event.
    fn close(&mut self);
}

/// The mailbox of every enum of events.
#[derive(Debug)]
pub struct Queue<E> {
    /// Oldest first, with the empty places at the end.
    waiting: [Option<E>; EVENTS_WAITING],
    opened: Option<E>,
}

impl<E> Mailbox<E> for Queue<E> {
    #[inline]
    fn empty() -> Self {
        Self { waiting: [const { None }; EVENTS_WAITING], opened: None }
    }

    fn post(&mut self, event: E) -> bool {
        let free = self.waiting.iter_mut().find(|place| place.is_none());
        free.map(|place| *place = Some(event)).is_some()
    }

    #[inline]
    fn open_next(&mut self) -> Option<&E> {
        let [oldest, ..] = &self.waiting;
        oldest.as_ref()?;
        let places = self.waiting.iter_mut().rev();
        self.opened = places.fold(None, |behind, place| core::mem::replace(place, behind));
        self.opened.as_ref()
    }

    #[inline]
    fn opened(&self) -> Option<&E> {
        self.opened.as_ref()
    }

    #[inline]
    fn close(&mut self) {
        self.opened = None;
    }
}

impl Events for () {
    const NAMES: &'static [&'static str] = &[];
    type Mailbox = ();

    fn kind(&self) -> u8 {
        0
    }
}

impl Mailbox<()> for () {
    #[inline]
    fn empty() {}

    #[inline]
    fn post(&mut self, (): ()) -> bool {
        false
    }

    #[inline]
    fn open_next(&mut self) -> Option<&()> {
        None
    }

    #[inline]
    fn opened(&self) -> Option<&()> {
        None
    }

    #[inline]
    fn close(&mut self) {}
}
