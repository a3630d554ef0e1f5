//! What the driver, the work and the inboxes of one machine tell each other.
//!
//! The driver polls all of them in each *round*, and begins another after any call into the machine.
//! So what waits for the machine to change needs no waker.

use core::cell::Cell;

use crate::machine::Exits;

/// The state of the round under way.
#[derive(Default)]
pub struct Round {
    /// The states that have been exited, and whose work is yet to be dropped. They may be active again.
    pub(super) exits: Exits,
    /// Whether work is polled only so that it is dropped if its state has been exited.
    pub(super) is_cancelling: Cell<bool>,
    /// Whether the machine has been sent an event, or has tried its rules.
    pub(super) has_called: Cell<bool>,
    /// Whether any work is yet to end.
    pub(super) has_work: Cell<bool>,
    /// How many inboxes have nothing to give but an event that there is no room to hold.
    pub(super) blocked_inboxes: Cell<u8>,
}

/// A running machine whose events are `E`, as its work and its inboxes see it.
pub trait Running<E> {
    fn round(&self) -> &Round;

    /// The row of the variant with this id, if that is active.
    fn active_row(&self, id: u8) -> Option<u8>;

    /// Brings the clocks up to date for an event. No timeout fires.
    fn prepare_for_event(&self);

    /// False if a state would hold `event`, and the queue is full, or if the run is over.
    fn has_room_for(&self, event: &E) -> bool;

    /// Whether a rule takes `event`, or a state holds it.
    fn send(&self, event: E) -> bool;

    /// Tells the recorder of an event that will never be sent.
    fn note_dropped(&self, event: &E);

    /// Where the first or the second inbox keeps an event that it has received and cannot send yet.
    fn waiting(&self, is_second: bool) -> &Cell<Option<E>>;
}
