//! What a page can ask for. `page/src/protocol.ts` has the same types.

use detent_trace::studio::{Limits, Order};
use serde::Deserialize;

use crate::{
    hub::Hub,
    model::{Entity, MachineId, Session, Spot},
    view::{Focus, Subject},
};

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Request {
    /// Show this from now on.
    Focus(Focus),
    /// Do something to the source that is shown.
    Command { command: Command },
}

#[derive(Deserialize)]
#[serde(tag = "do", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Command {
    Pause,
    Step,
    Resume,
    Send { machine: MachineId, event: String },
    Force { machine: MachineId, state: String },
    ToggleBreakpoint { chart: u32, spot: Spot, entity: Option<Entity> },
    RemoveBreakpoint { id: u32 },
    SetLimits { stuck_ms: u32, flaps: u16 },
    Close,
}

impl Request {
    /// Carries it out for a page that shows `focus`. The error is for the user.
    pub fn obey(self, hub: &Hub, focus: &mut Focus) -> Result<(), String> {
        match self {
            Self::Focus(new) => {
                let is_other = (new.source, &new.subject) != (focus.source, &focus.subject);
                *focus = new;
                focus
                    .source
                    .and_then(|id| hub.change(id, |session| turn_to(session, focus, is_other)));
                Ok(())
            }
            Self::Command { command } => {
                let id = focus.source.ok_or("No source is open.")?;
                if matches!(command, Command::Close) {
                    hub.lock().remove(id);
                }
                hub.change(id, |session| command.obey(session)).unwrap_or(Ok(()))
            }
        }
    }
}

/// Has a game send what a page needs.
fn turn_to(session: &mut Session, focus: &Focus, is_other_subject: bool) {
    session.search(&focus.search);
    if let Some(Subject::Machine(machine)) = focus.subject.as_ref().filter(|_| is_other_subject) {
        session.order_machine(machine, |table, entity| Order::Watch { table, entity });
    }
}

impl Command {
    fn obey(self, session: &mut Session) -> Result<(), String> {
        if session.control.orders.is_none() && !matches!(self, Self::RemoveBreakpoint { .. }) {
            return Err("That needs a game that is running.".into());
        }
        match self {
            Self::Pause => session.order(Order::Pause),
            Self::Step => session.order(Order::Step),
            Self::Resume => session.order(Order::Resume),
            Self::Send { machine, event } => {
                session.order_machine(&machine, |table, entity| Order::Send {
                    table,
                    entity,
                    event,
                });
            }
            Self::Force { machine, state } => {
                session.order_machine(&machine, |table, entity| Order::Request {
                    table,
                    entity,
                    state,
                });
            }
            Self::ToggleBreakpoint { chart, spot, entity } => {
                session.toggle_breakpoint(chart, spot, entity)?;
            }
            Self::RemoveBreakpoint { id } => session.remove_breakpoint(id),
            Self::SetLimits { stuck_ms, flaps } => session.set_limits(Limits { stuck_ms, flaps }),
            Self::Close => {}
        }
        Ok(())
    }
}
