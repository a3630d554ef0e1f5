//! What the engine needs from the typed side of a machine, and the forms in which it is compiled.

use super::{Instance, Trace};

/// A machine's functions and events, and whoever listens to it.
pub(crate) trait Host {
    /// Runs a function, if the table has it, and returns its answer: a number, or 1 for yes.
    fn call(&mut self, instance: &mut Instance<'_>, function: u16) -> u32;
    /// Makes the oldest waiting event the one being handled, and gives its kind.
    fn open_event(&mut self) -> Option<u8>;
    /// Ends the handling of an event.
    fn close_event(&mut self);
    /// How many events wait.
    fn waiting_events(&self) -> u8;
    /// Moves the data of held events.
    fn held(&mut self, op: HeldOp);
    fn trace(&mut self, instance: &Instance<'_>, trace: Trace<'_>);
}

/// What to do with the data at a place in the queue of held events.
#[derive(Clone, Copy)]
pub(crate) enum HeldOp {
    /// Keep that of the event being handled there.
    Keep(u8),
    /// Make the event there, which is of this kind, the one being handled.
    Open(u8, u8),
    /// Drop it, and move the later ones up.
    Remove(u8),
}

/// A host as the engine is compiled for it. The source is one, and these are its forms:
///
/// | Host | Has extensions and tracing | Used by |
/// |---|---|---|
/// | [`Basic`] | No | All machine types, for tables that need neither |
/// | [`Full`] | Yes | All machine types, for the rest |
/// | A machine type's own | No | A crowd's transitions, which it makes with no dynamic call |
pub(crate) trait Engine: Host {
    /// If not, the compiler leaves out every look for an extension, and all tracing but that of what
    /// is dropped.
    const IS_FULL: bool;

    /// It as the extensions take it.
    fn full(&mut self) -> Full<'_>;
}

/// Any host, for a machine that has no tracer, of a table that uses no extension.
pub(crate) type Basic<'h> = Shared<'h, false>;
/// Any host.
pub(crate) type Full<'h> = Shared<'h, true>;

pub(crate) struct Shared<'h, const IS_FULL: bool>(pub(crate) &'h mut dyn Host);

impl<const IS_FULL: bool> Engine for Shared<'_, IS_FULL> {
    const IS_FULL: bool = IS_FULL;

    #[inline(always)]
    fn full(&mut self) -> Full<'_> {
        Shared(self.0)
    }
}

impl<const IS_FULL: bool> Host for Shared<'_, IS_FULL> {
    #[inline]
    fn call(&mut self, instance: &mut Instance<'_>, function: u16) -> u32 {
        self.0.call(instance, function)
    }

    #[inline]
    fn open_event(&mut self) -> Option<u8> {
        self.0.open_event()
    }

    #[inline]
    fn close_event(&mut self) {
        self.0.close_event();
    }

    #[inline]
    fn waiting_events(&self) -> u8 {
        self.0.waiting_events()
    }

    #[inline]
    fn held(&mut self, op: HeldOp) {
        self.0.held(op);
    }

    #[inline(always)]
    fn trace(&mut self, instance: &Instance<'_>, trace: Trace<'_>) {
        if IS_FULL {
            self.0.trace(instance, trace);
        }
    }
}
