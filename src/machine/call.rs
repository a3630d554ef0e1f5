//! A call into a machine, as a value that can wait in a queue.

use detent_core::{Fsm, host::Key};

use crate::state_ref::OwnedKey;

/// `S` is how it names a state, and `N` an event: borrowed when it runs at once, and owned when it
/// waits.
#[derive(Clone)]
pub(crate) enum CallWith<M: Fsm, S, N> {
    /// In this state, or in the initial one.
    Start(Option<S>),
    Request(S),
    Send(M::Event),
    SendNamed(N),
    Restart,
    Reenter(S),
    Push(S),
    Pop,
    Stop,
    Reset,
}

pub(crate) type Call<M> = CallWith<M, OwnedKey<M>, Box<str>>;
pub(crate) type CallNow<'a, M> = CallWith<M, Key<'a, M>, &'a str>;

impl<M: Fsm> Call<M> {
    pub(crate) fn now(&self) -> CallNow<'_, M> {
        match self {
            Self::Start(state) => CallWith::Start(state.as_ref().map(OwnedKey::key)),
            Self::Request(state) => CallWith::Request(state.key()),
            Self::Send(event) => CallWith::Send(event.clone()),
            Self::SendNamed(name) => CallWith::SendNamed(name),
            Self::Restart => CallWith::Restart,
            Self::Reenter(state) => CallWith::Reenter(state.key()),
            Self::Push(state) => CallWith::Push(state.key()),
            Self::Pop => CallWith::Pop,
            Self::Stop => CallWith::Stop,
            Self::Reset => CallWith::Reset,
        }
    }
}
