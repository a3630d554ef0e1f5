//! What the engine needs from the typed side of a machine, and the forms in which it is compiled.

use core::ops::{Deref, DerefMut};

use super::{Failure, Instance, Trace};

/// A machine's functions and events, and whoever listens to it.
pub trait Host {
    /// Runs a function, if the table has it, and returns its answer: a number, or 1 for yes.
    fn call(&mut self, instance: &mut Instance<'_>, function: u16) -> u32;
    /// Makes the oldest waiting event the one being handled, and gives its kind.
    fn open_event(&mut self) -> Option<u8>;
    /// Makes the event of a failure the one being handled.
    fn open_failure(&mut self) -> Option<Failure> {
        None
    }

    /// Ends the handling of an event.
    fn close_event(&mut self);
    /// How many events wait.
    fn waiting_events(&self) -> u16;
    /// Moves the data of held events.
    fn held(&mut self, op: HeldOp);
    /// Where the held event now is that was opened at `at`. A callback may have dropped some before it.
    fn opened_place(&mut self, at: usize) -> usize {
        at
    }

    /// The held events that the machine's memory has no room for, if it can have any.
    #[cfg(feature = "alloc")]
    fn spilled(&mut self) -> Option<&mut alloc::collections::VecDeque<super::HeldEvent>> {
        None
    }
    fn trace(&mut self, instance: &Instance<'_>, trace: Trace<'_>);
    /// Decides in the engine's place.
    #[cfg(feature = "alloc")]
    fn decide(&mut self, _: &mut Instance<'_>, _: super::Decision<'_>) -> Option<u32> {
        None
    }
}

/// What to do with the data at a place in the queue of held events.
#[derive(Clone, Copy)]
pub enum HeldOp {
    /// Keep that of the event being handled there.
    Keep(usize),
    /// Make the event there, which is of this kind, the one being handled.
    Open(usize, u8),
    /// Drop it, and move the later ones up.
    Remove(usize),
}

/// A host, and the form of the engine that is compiled for it. The source is one.
///
/// Unless `FULL`, the compiler leaves out every look for an extension, and the host is [told](tells) nothing.
/// That is the basic form, which keeps firmware small.
pub(crate) struct DynHost<'h, const FULL: bool>(pub(crate) &'h mut dyn Host);

/// Whether a form of the engine tells its host what it does. With the `trace` feature the basic one does
/// too, which takes far less flash than linking the full one beside it.
pub(super) const fn tells(is_full: bool) -> bool {
    is_full || cfg!(feature = "trace")
}

/// A host as the extensions take it.
pub(crate) type Full<'h> = DynHost<'h, true>;

impl<const FULL: bool> DynHost<'_, FULL> {
    #[inline(always)]
    pub(super) fn full(&mut self) -> Full<'_> {
        DynHost(self.0)
    }

    #[inline(always)]
    pub(super) fn trace(&mut self, instance: &Instance<'_>, trace: Trace<'_>) {
        if tells(FULL) {
            self.0.trace(instance, trace);
        }
    }
}

impl<'h, const FULL: bool> Deref for DynHost<'h, FULL> {
    type Target = dyn Host + 'h;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        self.0
    }
}

impl<const FULL: bool> DerefMut for DynHost<'_, FULL> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.0
    }
}
