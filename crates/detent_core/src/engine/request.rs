//! What code can ask of a machine, and when that is refused. It is the same from outside and from
//! a callback.

use super::{Position, View};
use crate::{Cause, Error, ErrorKind, States, definition::NONE, states::Key, table::StateKind};

/// A transition that has been asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Pending {
    pub cause: Cause,
    pub(crate) target: u8,
}

impl Pending {
    pub(crate) const STOP: Self = Self::new(NONE, Cause::Stop);

    /// It takes the slot from a failure until that is dealt with.
    pub(crate) const FAILED: Self = Self::new(0, Cause::Stop);

    #[inline(always)]
    pub const fn new(target: u8, cause: Cause) -> Self {
        Self { cause, target }
    }

    /// Whether it stands for a callback's failure, and not for a transition.
    #[inline(always)]
    pub(crate) fn is_failure(self) -> bool {
        self.cause == Cause::Stop && self.target != NONE
    }

    /// Whether its target is left alone if that is active. Other transitions re-enter it.
    #[inline(always)]
    pub(crate) fn is_request(self) -> bool {
        matches!(self.cause, Cause::Request | Cause::Deferred | Cause::Chain)
    }

    /// A request for an active state does nothing, except in a named machine.
    #[inline]
    pub(crate) fn moves<'v>(self, machine: &impl Position<'v>) -> bool {
        let is_named = cfg!(feature = "alloc") && machine.chart().is_named;
        !self.is_request() || !machine.is_active(self.target) || is_named
    }
}

impl View<'_> {
    #[inline(always)]
    pub(crate) fn start(&self, row: u8) -> Result<Pending, ErrorKind> {
        if self.cursor.is_running() {
            return Err(ErrorKind::AlreadyRunning);
        }
        Ok(Pending::new(row, Cause::Start))
    }

    /// A request from outside, which starts a machine that is not running.
    #[inline(always)]
    pub fn request(&self, row: u8) -> Pending {
        Pending::new(row, if self.cursor.is_running() { Cause::Request } else { Cause::Start })
    }

    /// Exits an active state and enters it again.
    #[inline]
    pub(crate) fn reenter<M: States>(&self, state: Key<'_, M>) -> Result<Pending, Error> {
        match self.resolve(state)? {
            row if self.is_active(row) => Ok(Pending::new(row, Cause::Restart)),
            row => Err(self.error_about(ErrorKind::NotActive, row)),
        }
    }

    /// What a push remembers: the innermost state that contains every active leaf.
    pub(super) fn around_the_leaves(&self) -> u8 {
        let is_fork = |&row: &u8| {
            let node = self.chart.node(row);
            node.kind == StateKind::Parallel && self.chart.node(node.initial).next_region != NONE
        };
        self.chart
            .outwards(self.cursor.current)
            .filter(is_fork)
            .last()
            .unwrap_or(self.cursor.current)
    }
}
