//! The events of one call, and what else a function can reach beyond its own machine.

use core::cell::Cell;

use crate::{
    Error, ErrorKind, Events,
    engine::{Failure, HeldOp, HeldQueue, Tracer, View},
    limits::EVENTS_WAITING,
    table::Chart,
};
#[cfg(feature = "alloc")]
use {
    crate::{engine::HeldEvent, limits::QUEUE, table::Names},
    alloc::{boxed::Box, collections::VecDeque},
};

/// An event on its way to a machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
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

/// Wide enough for any place in the queue of held events.
#[cfg(feature = "alloc")]
type Place = u32;
#[cfg(not(feature = "alloc"))]
type Place = u8;

/// The event being handled, and a ring of those that wait. It is empty between calls.
#[derive(Debug)]
pub struct Mailbox<E, W: ?Sized = [Option<Posted<E>>; EVENTS_WAITING]> {
    pub(super) open: Option<Posted<E>>,
    /// The first failure of the transition in flight, and its event.
    pub(super) failure: Option<(Failure, Option<E>)>,
    /// What an owner with a heap adds.
    #[cfg(feature = "alloc")]
    pub growth: Option<Box<Growth<E>>>,
    /// One more than the place of the held event that is being offered, or 0.
    opened: Place,
    oldest: u8,
    len: u8,
    /// Its length is a power of two.
    waiting: W,
}

/// Room beyond a machine's own, which an owner lends it for a call.
#[cfg(feature = "alloc")]
#[derive(Debug)]
pub struct Growth<E> {
    /// The events that wait behind those of the ring.
    sent: VecDeque<Posted<E>>,
    /// The machine's held events that its memory has no room for.
    pub held: Spilled<E>,
    /// The state of its random numbers, if its table has no place for that.
    pub random: u64,
    /// Whether the owner has either of those two to take back.
    pub is_changed: bool,
    /// Is told of a name that a function asked about, and that the machine's own table lacks.
    pub(super) lacks_name: fn(&str),
}

/// Held events beyond those in a machine's memory, oldest first, with their data.
#[cfg(feature = "alloc")]
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the two go side by side")]
pub struct Spilled<E> {
    pub events: VecDeque<HeldEvent>,
    pub data: VecDeque<Option<E>>,
}

#[cfg(feature = "alloc")]
impl<E> Default for Spilled<E> {
    fn default() -> Self {
        Self { events: VecDeque::new(), data: VecDeque::new() }
    }
}

/// A mailbox with any number of places.
pub(crate) type AnyMailbox<E> = Mailbox<E, [Option<Posted<E>>]>;

impl<E, const N: usize> Mailbox<E, [Option<Posted<E>>; N]> {
    // As a constant it would be copied whole, with the bytes that mean nothing.
    #[inline(always)]
    fn empty() -> Self {
        Self {
            open: None,
            failure: None,
            #[cfg(feature = "alloc")]
            growth: None,
            opened: 0,
            oldest: 0,
            len: 0,
            waiting: const { [const { None }; N] },
        }
    }
}

impl<E> Default for Mailbox<E> {
    #[inline]
    fn default() -> Self {
        Self::empty()
    }
}

impl<E> Mailbox<E> {
    /// One whose queues grow as needed.
    #[cfg(feature = "alloc")]
    pub fn growing(lacks_name: fn(&str)) -> Self {
        let growth = Growth {
            sent: VecDeque::new(),
            held: Spilled::default(),
            random: 0,
            is_changed: false,
            lacks_name,
        };
        Self { growth: Some(Box::new(growth)), ..Self::empty() }
    }

    /// Whether no event waits, and no failure.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len == 0 && self.failure.is_none()
    }

    /// Drops all that waits, after a panic.
    #[cfg(feature = "alloc")]
    pub fn clear(&mut self) {
        *self = Self { growth: self.growth.take(), ..Self::empty() };
        if let Some(growth) = &mut self.growth {
            growth.sent.clear();
        }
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
            let mut mailbox = Mailbox::<E, [_; N]>::empty();
            call(&mut mailbox)
        }
        match places {
            ..=1 => sized::<E, R, 1>(call),
            2 => sized::<E, R, 2>(call),
            3..=4 => sized::<E, R, 4>(call),
            5..=8 => sized::<E, R, 8>(call),
            9..=32 => sized::<E, R, 32>(call),
            _ => sized::<E, R, 128>(call),
        }
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        #[cfg(feature = "alloc")]
        if let Some(growth) = &self.growth {
            return usize::from(self.len) + growth.sent.len();
        }
        self.len.into()
    }

    /// [`post`](Self::post) for a callback, which may leave `most` waiting unless the mailbox grows.
    #[inline]
    pub(super) fn send(&mut self, event: Posted<E>, most: usize) -> bool {
        #[cfg(feature = "alloc")]
        if let Some(growth) = &mut self.growth {
            if usize::from(self.len) < self.waiting.len() {
                return self.post(event);
            }
            let fits = growth.sent.len() + self.waiting.len() < QUEUE;
            growth.sent.extend(fits.then_some(event));
            return fits;
        }
        self.len() < most && self.post(event)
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
        #[cfg(feature = "alloc")]
        if let Some(next) = self.growth.as_mut().and_then(|growth| growth.sent.pop_front()) {
            self.post(next);
        }
        self.open.as_ref()
    }
}

impl<E: Events> AnyMailbox<E> {
    /// Whether the held event at this place is being offered.
    pub(super) fn is_opened(&self, at: usize) -> bool {
        self.opened as usize == at + 1
    }

    /// Ends the offer of a held event, and gives its place.
    pub(super) fn take_opened(&mut self) -> usize {
        (core::mem::take(&mut self.opened) as usize).wrapping_sub(1)
    }

    /// Moves an event's data between here and the `held` events, of which the memory has `places`.
    pub(super) fn move_held(&mut self, held: &mut [Option<E>], _places: u8, op: HeldOp) {
        let open = &mut self.open;
        #[cfg(feature = "alloc")]
        let mut spilled = self.growth.as_mut().map(|growth| &mut growth.held.data);
        #[cfg(feature = "alloc")]
        let places = usize::from(_places);
        match op {
            HeldOp::Keep(at) => {
                let data = open
                    .as_ref()
                    .and_then(Posted::variant)
                    .filter(|it| E::has_data(it.kind()))
                    .cloned();
                match held.get_mut(at) {
                    Some(place) => *place = data,
                    #[cfg(feature = "alloc")]
                    None if at >= places
                        && let Some(spilled) = spilled =>
                    {
                        spilled.push_back(data);
                    }
                    None => {}
                }
            }
            HeldOp::Open(at, kind) => {
                self.opened = at as Place + 1;
                let place = held.get(at);
                #[cfg(feature = "alloc")]
                let place = place.or_else(|| spilled.as_ref()?.get(at.checked_sub(places)?));
                *open = place
                    .and_then(Option::clone)
                    .map(Posted::Variant)
                    .or_else(|| Posted::from_kind(kind));
            }
            HeldOp::Remove(at) => {
                self.opened -= Place::from(at + 1 < self.opened as usize);
                #[cfg(feature = "alloc")]
                let next = spilled
                    .as_mut()
                    .and_then(|spilled| spilled.remove(at.saturating_sub(places))?);
                #[cfg(not(feature = "alloc"))]
                let next = None;
                held.iter_mut()
                    .skip(at)
                    .rev()
                    .fold(next, |behind, place| core::mem::replace(place, behind));
            }
        }
    }
}

/// Where the events that a function sends go, and word of what its machine does.
pub struct Outbox<'r, E> {
    pub(crate) mailbox: &'r mut AnyMailbox<E>,
    /// The data of the held events, by their place in the queue.
    pub(crate) held: &'r mut [Option<E>],
    pub(crate) tracer: Option<&'r mut dyn Tracer>,
    /// Whether the tracer also wants to know why the machine did not move.
    pub wants_reasons: bool,
    /// Is set when a function reads a clock, for a machine that is working out its sleep.
    pub(crate) has_read_clock: Option<&'r Cell<bool>>,
    /// The states of a named machine.
    #[cfg(feature = "alloc")]
    pub names: Option<&'r Names>,
}

impl<'r, E> Outbox<'r, E> {
    /// One whose tracer, if it has one, is told everything.
    #[inline(always)]
    pub fn new(mailbox: &'r mut AnyMailbox<E>, tracer: Option<&'r mut dyn Tracer>) -> Self {
        Self {
            mailbox,
            held: &mut [],
            wants_reasons: tracer.is_some(),
            has_read_clock: None,
            tracer,
            #[cfg(feature = "alloc")]
            names: None,
        }
    }

    /// The held events of the machine that has this `memory`.
    pub(super) fn held_queue<'q>(
        &'q mut self,
        chart: &'q Chart,
        memory: &'q mut [u8],
    ) -> HeldQueue<'q> {
        HeldQueue {
            chart,
            memory,
            #[cfg(feature = "alloc")]
            spilled: self.mailbox.growth.as_mut().map(|growth| &mut growth.held.events),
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
