//! The table of `link`, as it is.

use detent_core::Status;
use link::{Input, Light, Link, LinkMachine, Session, link_machine};

use crate::{Job, Manager};

/// The manager as a table.
pub struct WithDetent<'d>(LinkMachine, Session<'d>);

impl<'d> Manager<'d> for WithDetent<'d> {
    fn start(seed: u64, light: &'d mut dyn Light) -> Option<Self> {
        let (mut machine, mut session) = (link_machine(seed), Session::new(light));
        machine.start(&mut session).ok()?;
        Some(Self(machine, session))
    }

    fn update(&mut self, dt_ms: u32) {
        self.0.update(&mut self.1, dt_ms);
    }

    fn send(&mut self, input: Input) -> bool {
        self.0.send(&mut self.1, input)
    }

    fn due_in_ms(&mut self) -> Option<u32> {
        self.0.due_in_ms(&mut self.1)
    }

    fn job(&self) -> Job {
        match (self.0.current(), self.1.unsent()) {
            (Some(Link::Connecting), _) => Job::Connect,
            (Some(Link::Sending), Some(packet)) => Job::Send(packet),
            _ => Job::Rest,
        }
    }
}
