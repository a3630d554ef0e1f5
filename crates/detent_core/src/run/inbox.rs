//! Taking events from their senders no faster than the machine can hold them.

use core::{
    cell::Cell,
    convert::Infallible,
    future::poll_fn,
    mem,
    pin::pin,
    task::{Context, Poll},
};

use super::round::Running;

/// Where a machine's events come from.
///
/// A closure such as `async || receiver.recv().await` is one, and `core::future::pending` is one that
/// has none. With the `embassy` feature, so is a reference to a channel, and each of its receivers.
/// `Kind` only keeps those apart: leave it out.
pub trait Inbox<E, Kind = ()> {
    /// Whether a later event never goes before an earlier one.
    #[doc(hidden)]
    const KEEPS_ORDER: bool = true;

    /// The next event. The future is polled until it ends, unless the run ends first.
    fn receive(&mut self) -> impl Future<Output = E>;

    /// A copy of the next event, if the inbox can show that without giving it up. An event that the
    /// machine has no room to hold then stays here. Otherwise it waits in the
    /// [`SharedMachine`](super::SharedMachine).
    fn poll_peek(&mut self, _cx: &mut Context<'_>) -> Option<Poll<E>> {
        None
    }

    /// Gets back an event that no rule took, and that no state holds.
    fn not_taken(&mut self, _event: E) {}
}

/// The `Kind` of a closure.
#[derive(Debug)]
pub struct Closure;

impl<E, F: AsyncFnMut() -> E> Inbox<E, Closure> for F {
    fn receive(&mut self) -> impl Future<Output = E> {
        self()
    }
}

/// An [`Inbox`], or a pair of them. An event that waits for room holds up only its own inbox.
///
/// It is not meant to be implemented elsewhere.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an inbox of `{E}`, or a pair of them",
    note = "pass an async closure that gives the next event or, with the `embassy` feature, `&CHANNEL` or a receiver"
)]
pub trait Inboxes<E, Kind> {
    #[doc(hidden)]
    const COUNT: u8;

    #[doc(hidden)]
    fn serve(&mut self, machine: &impl Running<E>) -> impl Future<Output = Infallible>;
}

impl<E: Clone + 'static, K, I: Inbox<E, K>> Inboxes<E, (K,)> for I {
    const COUNT: u8 = 1;

    fn serve(&mut self, machine: &impl Running<E>) -> impl Future<Output = Infallible> {
        serve(self, machine, machine.waiting(false))
    }
}

impl<E: Clone, J, K, A: Inbox<E, J>, B: Inbox<E, K>> Inboxes<E, (J, K)> for (A, B) {
    const COUNT: u8 = 2;

    async fn serve(&mut self, machine: &impl Running<E>) -> Infallible {
        let mut first = pin!(serve(&mut self.0, machine, machine.waiting(false)));
        let mut second = pin!(serve(&mut self.1, machine, machine.waiting(true)));
        poll_fn(|cx| {
            _ = first.as_mut().poll(cx);
            second.as_mut().poll(cx)
        })
        .await
    }
}

/// Sends the events of `inbox`, one in each round. It can be dropped at any `await`, and loses none.
async fn serve<E: Clone, K, I: Inbox<E, K>>(
    inbox: &mut I,
    machine: &impl Running<E>,
    waiting: &Cell<Option<E>>,
) -> Infallible {
    let has_room_for = |event: &E, blocks: bool| {
        machine.prepare_for_event();
        let has_room = machine.has_room_for(event);
        machine.round().blocked_inboxes.update(|count| count + u8::from(blocks && !has_room));
        has_room
    };
    loop {
        let Some(event) = waiting.take() else {
            poll_fn(|cx| match inbox.poll_peek(cx) {
                Some(Poll::Pending) => Poll::Pending,
                Some(Poll::Ready(next)) if !has_room_for(&next, I::KEEPS_ORDER) => Poll::Pending,
                _ => Poll::Ready(()),
            })
            .await;
            waiting.set(Some(inbox.receive().await));
            continue;
        };
        if !has_room_for(&event, true) {
            waiting.set(Some(event));
        } else if !machine.send(event.clone()) {
            inbox.not_taken(event);
        }
        let mut is_next_round = false;
        poll_fn(|_| {
            if mem::replace(&mut is_next_round, true) { Poll::Ready(()) } else { Poll::Pending }
        })
        .await;
    }
}
