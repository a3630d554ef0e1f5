//! An enum and a `match`.

use link::{CONNECT_MS, Input, Light, SEND_MS};

use crate::{Job, Manager, by_hand::Session};

#[derive(Clone, Copy, PartialEq)]
enum State {
    Connecting,
    BackingOff,
    Idle,
    Sending,
}

impl State {
    fn is_online(self) -> bool {
        matches!(self, Self::Idle | Self::Sending)
    }
}

/// The manager with no library.
pub struct WithMatch<'d>(State, Session<'d>);

impl WithMatch<'_> {
    fn go(&mut self, next: State) {
        let Self(state, session) = self;
        if state.is_online() != next.is_online() {
            session.light.set(next.is_online());
        }
        *state = next;
        match next {
            State::Connecting => session.left_ms = Some(CONNECT_MS),
            State::BackingOff => session.back_off(),
            State::Idle => session.left_ms = None,
            State::Sending => session.left_ms = Some(SEND_MS),
        }
    }
}

impl<'d> Manager<'d> for WithMatch<'d> {
    fn start(seed: u64, light: &'d mut dyn Light) -> Option<Self> {
        let mut manager = Self(State::Connecting, Session::new(seed, light));
        manager.go(State::Connecting);
        Some(manager)
    }

    fn update(&mut self, dt_ms: u32) {
        if self.1.pass(dt_ms) {
            self.go(if self.0 == State::BackingOff {
                State::Connecting
            } else {
                State::BackingOff
            });
        }
    }

    fn send(&mut self, input: Input) -> bool {
        let Self(state, session) = self;
        let next = match (*state, input) {
            (State::Idle, Input::Request(packet)) => {
                session.unsent = Some(packet);
                State::Sending
            }
            (_, Input::Request(packet)) => return session.hold(packet),
            (State::Connecting, Input::Done) if session.unsent.is_some() => State::Sending,
            (State::Connecting | State::Sending, Input::Done) => {
                if session.take_next() {
                    State::Sending
                } else {
                    State::Idle
                }
            }
            (State::Connecting, Input::Failed)
            | (State::Idle | State::Sending, Input::Lost | Input::Failed) => State::BackingOff,
            _ => return false,
        };
        self.go(next);
        true
    }

    fn due_in_ms(&mut self) -> Option<u32> {
        self.1.left_ms
    }

    fn job(&self) -> Job {
        match (self.0, self.1.unsent) {
            (State::Connecting, _) => Job::Connect,
            (State::Sending, Some(packet)) => Job::Send(packet),
            _ => Job::Rest,
        }
    }
}
