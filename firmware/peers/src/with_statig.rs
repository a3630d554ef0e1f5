//! statig's states, with its superstate and its entry and exit actions.

use link::{CONNECT_MS, Input, Light, SEND_MS};
use statig::{blocking::InitializedStateMachine, prelude::*};

use crate::{Job, Manager, by_hand::Session};

/// The manager with statig.
pub struct WithStatig<'d>(InitializedStateMachine<Handlers>, Context<'d>);

enum Event {
    Input(Input),
    Timeout,
}

struct Context<'d> {
    session: Session<'d>,
    is_taken: bool,
}

struct Handlers;

#[state_machine(initial = "State::connecting()")]
impl Handlers {
    #[state(superstate = "any", entry_action = "enter_connecting")]
    fn connecting(context: &mut Context<'_>, event: &Event) -> Outcome<State> {
        match event {
            Event::Input(Input::Done)
                if context.session.unsent.is_some() || context.session.take_next() =>
            {
                Transition(State::sending())
            }
            Event::Input(Input::Done) => Transition(State::idle()),
            Event::Input(Input::Failed) | Event::Timeout => Transition(State::backing_off()),
            Event::Input(_) => Super,
        }
    }

    #[state(superstate = "any", entry_action = "enter_backing_off")]
    fn backing_off(event: &Event) -> Outcome<State> {
        if let Event::Timeout = event { Transition(State::connecting()) } else { Super }
    }

    #[state(superstate = "online", entry_action = "enter_idle")]
    fn idle(context: &mut Context<'_>, event: &Event) -> Outcome<State> {
        let &Event::Input(Input::Request(packet)) = event else { return Super };
        context.session.unsent = Some(packet);
        Transition(State::sending())
    }

    #[state(superstate = "online", entry_action = "enter_sending")]
    fn sending(context: &mut Context<'_>, event: &Event) -> Outcome<State> {
        match event {
            Event::Input(Input::Done) if context.session.take_next() => {
                Transition(State::sending())
            }
            Event::Input(Input::Done) => Transition(State::idle()),
            Event::Timeout => Transition(State::backing_off()),
            Event::Input(_) => Super,
        }
    }

    #[superstate(superstate = "any", entry_action = "enter_online", exit_action = "exit_online")]
    fn online(event: &Event) -> Outcome<State> {
        if let Event::Input(Input::Lost | Input::Failed) = event {
            Transition(State::backing_off())
        } else {
            Super
        }
    }

    #[superstate]
    fn any(context: &mut Context<'_>, event: &Event) -> Outcome<State> {
        context.is_taken =
            matches!(event, &Event::Input(Input::Request(packet)) if context.session.hold(packet));
        Handled
    }

    #[action]
    fn enter_connecting(context: &mut Context<'_>) {
        context.session.left_ms = Some(CONNECT_MS);
    }

    #[action]
    fn enter_backing_off(context: &mut Context<'_>) {
        context.session.back_off();
    }

    #[action]
    fn enter_idle(context: &mut Context<'_>) {
        context.session.left_ms = None;
    }

    #[action]
    fn enter_sending(context: &mut Context<'_>) {
        context.session.left_ms = Some(SEND_MS);
    }

    #[action]
    fn enter_online(context: &mut Context<'_>) {
        context.session.light.set(true);
    }

    #[action]
    fn exit_online(context: &mut Context<'_>) {
        context.session.light.set(false);
    }
}

impl<'d> Manager<'d> for WithStatig<'d> {
    fn start(seed: u64, light: &'d mut dyn Light) -> Option<Self> {
        let mut context = Context { session: Session::new(seed, light), is_taken: true };
        Some(Self(Handlers.uninitialized_state_machine().init_with_context(&mut context), context))
    }

    fn update(&mut self, dt_ms: u32) {
        if self.1.session.pass(dt_ms) {
            self.0.handle_with_context(&Event::Timeout, &mut self.1);
        }
    }

    fn send(&mut self, input: Input) -> bool {
        self.1.is_taken = true;
        self.0.handle_with_context(&Event::Input(input), &mut self.1);
        self.1.is_taken
    }

    fn due_in_ms(&mut self) -> Option<u32> {
        self.1.session.left_ms
    }

    fn job(&self) -> Job {
        match (self.0.state(), self.1.session.unsent) {
            (State::Connecting {}, _) => Job::Connect,
            (State::Sending {}, Some(packet)) => Job::Send(packet),
            _ => Job::Rest,
        }
    }
}
