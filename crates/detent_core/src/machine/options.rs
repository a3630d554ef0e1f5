//! The optional parts of a [`Machine`](crate::Machine). `()` stands for one that is absent.

use crate::{
    Recorder,
    engine::{Backlog, Tracer, View},
};

/// What a machine needs besides its current state, if its table nests states or has a stack,
/// timers that remember, random numbers or held events. The default of 68 bytes does for most.
///
/// See [`Machine::with_memory`](crate::Machine::with_memory).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
// A chip reads aligned bytes a word at a time.
#[repr(C, align(4))]
pub struct Memory<const BYTES: usize = 68> {
    bytes: [u8; BYTES],
    #[cfg(any(feature = "alloc", feature = "checkpoint"))]
    backlog: Backlog,
}

impl<const BYTES: usize> Memory<BYTES> {
    pub(super) const EMPTY: Self = Self {
        bytes: [0; BYTES],
        #[cfg(any(feature = "alloc", feature = "checkpoint"))]
        backlog: Backlog::EMPTY,
    };
}

/// Places for the data of `N` held events. See [`Machine::with_queue`](crate::Machine::with_queue).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Queue<E, const N: usize>(pub(super) [Option<E>; N]);

/// [`Memory`] or `()`: the bound for a function that takes a machine with or without it.
///
/// It is not meant to be implemented elsewhere.
pub trait MaybeMemory: Copy {
    #[doc(hidden)]
    fn bytes(&self) -> &[u8] {
        &[]
    }

    #[doc(hidden)]
    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut []
    }

    /// What a load has left to do, if there is a place for that.
    #[doc(hidden)]
    #[inline(always)]
    fn backlog(&self) -> Option<&Backlog> {
        None
    }

    #[doc(hidden)]
    #[inline(always)]
    fn backlog_mut(&mut self) -> Option<&mut Backlog> {
        None
    }
}

impl MaybeMemory for () {}

impl<const BYTES: usize> MaybeMemory for Memory<BYTES> {
    #[inline(always)]
    fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    #[inline(always)]
    fn bytes_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }

    #[cfg(any(feature = "alloc", feature = "checkpoint"))]
    #[inline(always)]
    fn backlog(&self) -> Option<&Backlog> {
        Some(&self.backlog)
    }

    #[cfg(any(feature = "alloc", feature = "checkpoint"))]
    #[inline(always)]
    fn backlog_mut(&mut self) -> Option<&mut Backlog> {
        Some(&mut self.backlog)
    }
}

/// A [`Recorder`], a hook, a live trace or `()`: the bound for a function that takes a machine with
/// any of them.
///
/// It is not meant to be implemented elsewhere.
pub trait MaybeRecorder {
    #[doc(hidden)]
    const IS_PRESENT: bool = true;

    #[doc(hidden)]
    fn tracer(&mut self) -> Option<&mut dyn Tracer>;

    /// A call is over, and has left the machine at `view`.
    #[doc(hidden)]
    #[inline(always)]
    fn end_call(&mut self, _view: &View<'_>) {}

    /// The machine has been put somewhere, with no transition.
    #[doc(hidden)]
    #[inline(always)]
    fn note_jump(&mut self) {}

    /// When it needs an update for its own sake.
    #[doc(hidden)]
    #[inline(always)]
    fn due_in_ms(&self) -> Option<u32> {
        None
    }
}

impl MaybeRecorder for () {
    const IS_PRESENT: bool = false;

    #[inline(always)]
    fn tracer(&mut self) -> Option<&mut dyn Tracer> {
        None
    }
}

impl<const N: usize> MaybeRecorder for Recorder<N> {
    fn tracer(&mut self) -> Option<&mut dyn Tracer> {
        Some(self)
    }
}

/// [`Queue`] or `()`: the bound for a function that takes a machine with or without one.
///
/// It is not meant to be implemented elsewhere.
pub trait MaybeQueue<E>: Clone {
    #[doc(hidden)]
    const EMPTY: Self;

    #[doc(hidden)]
    fn places(&self) -> &[Option<E>] {
        &[]
    }

    #[doc(hidden)]
    fn places_mut(&mut self) -> &mut [Option<E>] {
        &mut []
    }
}

impl<E> MaybeQueue<E> for () {
    const EMPTY: Self = ();
}

impl<E: Clone, const N: usize> MaybeQueue<E> for Queue<E, N> {
    const EMPTY: Self = Self([const { None }; N]);

    fn places(&self) -> &[Option<E>] {
        &self.0
    }

    fn places_mut(&mut self) -> &mut [Option<E>] {
        &mut self.0
    }
}
