//! The events of one call, and what else a function can reach beyond its own machine.

#[cfg(feature = "alloc")]
use crate::table::Names;
use crate::{
    Error, ErrorKind, Events,
    engine::{HeldOp, Tracer, View},
    limits::EVENTS_WAITING,
};

/// An event on its way to a machine.
#[derive(Clone, Debug)]
pub enum Posted<E> {
    /// A variant of the machine type's events.
    Variant(E),
    /// One of a chart file's own events, by kind.
    #[cfg(feature = "alloc")]
    Own(u8),
}

impl<E: Events> Posted<E> {
    /// The event of this kind, if that needs no data.
    #[inline]
    pub fn from_kind(kind: u8) -> Option<Self> {
        #[cfg(feature = "alloc")]
        if usize::from(kind) >= E::NAMES.len() {
            return Some(Self::Own(kind));
        }
        E::from_kind(kind).map(Self::Variant)
    }

    /// The event of this name, if that needs no data.
    pub(crate) fn named(view: &View<'_>, name: &str) -> Result<Self, Error> {
        let kind = view.chart.events.iter().position(|known| known == name);
        kind.and_then(|kind| Self::from_kind(kind as u8)).ok_or_else(|| Self::unknown(view, name))
    }

    fn unknown(view: &View<'_>, name: &str) -> Error {
        let others = view.chart.events.iter().filter(|known| *known != name);
        Error::naming(ErrorKind::UnknownEvent, name, others)
    }

    /// Its place among the chart's events.
    #[inline]
    pub fn kind(&self) -> u8 {
        match self {
            Self::Variant(event) => event.kind(),
            #[cfg(feature = "alloc")]
            Self::Own(kind) => *kind,
        }
    }

    /// The event, if it is a variant.
    #[inline]
    pub fn variant(&self) -> Option<&E> {
        match self {
            Self::Variant(event) => Some(event),
            #[cfg(feature = "alloc")]
            Self::Own(_) => None,
        }
    }
}

/// The event being handled, and a ring of those that wait. It is empty between calls.
#[derive(Debug)]
pub struct Mailbox<E, W: ?Sized = [Option<Posted<E>>; EVENTS_WAITING]> {
    pub(super) open: Option<Posted<E>>,
    oldest: u8,
    len: u8,
    /// Its length is a power of two.
    waiting: W,
}

/// A mailbox with any number of places.
pub(crate) type AnyMailbox<E> = Mailbox<E, [Option<Posted<E>>]>;

impl<E> Default for Mailbox<E> {
    #[inline]
    fn default() -> Self {
        Self { open: None, oldest: 0, len: 0, waiting: [const { None }; EVENTS_WAITING] }
    }
}

impl<E> Mailbox<E> {
    /// Whether no event waits.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }
}

impl<E> AnyMailbox<E> {
    /// Lends `call` an empty mailbox on the stack, which is no larger than `places` need. There is
    /// always one, for the event from outside.
    #[inline(always)]
    pub(crate) fn with<R>(places: usize, call: impl FnOnce(&mut Self) -> R) -> R {
        // Each size has a function of its own, so that a debug build reserves only the one in use.
        #[cfg_attr(not(debug_assertions), inline(always))]
        fn sized<E, R, const N: usize>(call: impl FnOnce(&mut AnyMailbox<E>) -> R) -> R {
            let mut mailbox =
                const { Mailbox { open: None, oldest: 0, len: 0, waiting: [const { None }; N] } };
            call(&mut mailbox)
        }
        match places {
            ..=1 => sized::<E, R, 1>(call),
            2 => sized::<E, R, 2>(call),
            3..=4 => sized::<E, R, 4>(call),
            _ => sized::<E, R, EVENTS_WAITING>(call),
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> u8 {
        self.len
    }

    #[inline(always)]
    fn place(&mut self, at: u8) -> Option<&mut Option<Posted<E>>> {
        self.waiting.get_mut(usize::from(at) & self.waiting.len().wrapping_sub(1))
    }

    /// Adds an event behind those that wait. False if there is no room.
    #[inline]
    pub(crate) fn post(&mut self, event: Posted<E>) -> bool {
        let Some(place @ None) = self.place(self.oldest.wrapping_add(self.len)) else {
            return false;
        };
        *place = Some(event);
        self.len += 1;
        true
    }

    /// Makes the oldest waiting event the one being handled.
    #[inline]
    pub(super) fn open_next(&mut self) -> Option<&Posted<E>> {
        self.len = self.len.checked_sub(1)?;
        self.open = self.place(self.oldest)?.take();
        self.oldest = self.oldest.wrapping_add(1);
        self.open.as_ref()
    }
}

impl<E: Events> AnyMailbox<E> {
    /// Moves an event's data between here and the places of the `held` events.
    pub(super) fn move_held(&mut self, held: &mut [Option<E>], op: HeldOp) {
        let open = &mut self.open;
        match op {
            HeldOp::Keep(at) => {
                if let Some(place) = held.get_mut(usize::from(at)) {
                    *place = open.as_ref().and_then(Posted::variant).cloned();
                }
            }
            HeldOp::Open(at, kind) => {
                let with_data = held.get(usize::from(at)).and_then(Option::clone);
                *open = with_data.map(Posted::Variant).or_else(|| Posted::from_kind(kind));
            }
            HeldOp::Remove(at) => {
                let later = held.iter_mut().skip(at.into()).rev();
                later.fold(None, |behind, place| core::mem::replace(place, behind));
            }
        }
    }
}

/// Where the events that a function sends go, and word of what its machine does.
pub struct Outbox<'r, E> {
    pub(crate) mailbox: &'r mut AnyMailbox<E>,
    pub(crate) tracer: Option<&'r mut dyn Tracer>,
    /// Whether the tracer also wants to know why the machine did not move.
    pub wants_reasons: bool,
    /// The states of a named machine.
    #[cfg(feature = "alloc")]
    pub(crate) names: Option<&'r Names>,
}

impl<'r, E> Outbox<'r, E> {
    /// One whose tracer, if it has one, is told everything.
    #[inline(always)]
    pub fn new(mailbox: &'r mut AnyMailbox<E>, tracer: Option<&'r mut dyn Tracer>) -> Self {
        Self {
            mailbox,
            wants_reasons: tracer.is_some(),
            tracer,
            #[cfg(feature = "alloc")]
            names: None,
        }
    }

    /// `view`, with the names of a named machine's states.
    #[inline(always)]
    pub(crate) fn view<'v>(&self, view: View<'v>) -> View<'v>
    where
        'r: 'v,
    {
        View {
            #[cfg(feature = "alloc")]
            names: self.names,
            ..view
        }
    }
}
