//! What a page can ask for.

use detent_trace::studio::{Limits, Order, Search};
use serde::Deserialize;

use crate::{
    files,
    hub::Hub,
    model::{Entity, MachineId, Session, Spot},
    view::{Focus, Subject},
};

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(tag = "kind", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Request {
    /// Show this from now on.
    Focus(Focus),
    /// The last view is on the screen.
    Drawn,
    Command {
        source: u32,
        command: Command,
    },
    /// The editor shows this from now on, and may ask for something. The answer has the same id.
    Edit {
        id: u32,
        focus: files::Focus,
        action: Option<files::Action>,
    },
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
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

/// Has a game send what a page needs, whose focus was `old`.
pub fn turn_to(hub: &Hub, page: u64, old: &Focus, new: &Focus) {
    let is_other = (new.source, &new.subject) != (old.source, &old.subject);
    let texts = [Some(&new.search), new.wanted.as_ref().map(|wanted| &wanted.name)];
    let searches: Vec<_> = texts.into_iter().flatten().map(|text| Search::new(text)).collect();
    hub.lock().search(page, new.source, &searches);
    let Some(source) = new.source else { return };
    hub.change(source, |session| {
        if let Some(Subject::Machine(machine)) = new.subject.as_ref().filter(|_| is_other) {
            session.order_machine(machine, |table, entity| Order::Watch { table, entity });
        }
    });
}

impl Command {
    /// The error is for the user.
    pub fn obey(self, hub: &Hub, source: u32) -> Result<(), String> {
        if matches!(self, Self::Close) {
            hub.lock().remove(source);
        }
        hub.change(source, |session| self.apply(session)).unwrap_or(Ok(()))
    }

    fn apply(self, session: &mut Session) -> Result<(), String> {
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
