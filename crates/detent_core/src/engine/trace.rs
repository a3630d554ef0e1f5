//! What a machine tells of itself as it runs.

use super::{Move, View};
use crate::{Error, ErrorKind};

/// Something that happened. States are rows, events are kinds, and rules and clauses are indices.
#[derive(Clone, Copy, Debug)]
pub enum Trace<'a> {
    /// A transition begins. The full engine always tells of this, and of what is dropped or refused.
    /// The rest are reasons, which it gives only if they are wanted.
    Moved(&'a Move),
    /// This rule fired, for this event if any, and nothing moved.
    Stayed(u16, Option<u8>),
    /// This rule did not fire, for this event if any, because of this clause.
    SaidNo(u16, Option<u8>, u16),
    /// This rule took this event if any, and was dropped for the second, of an earlier region.
    Conflict(u16, Option<u8>, u16),
    /// This branch of `best` has this score.
    Scored(u16, u32),
    /// This event is kept for later.
    Held(u8),
    /// This held event was dropped, because its time ran out.
    Expired(u8),
    /// This function has given the length of a timer.
    #[cfg(feature = "details")]
    Read(u16, u32),
    /// The engine refused or dropped something.
    Dropped(ErrorKind, Subject),
    /// A call was refused.
    Refused(&'a Error),
}

/// What was dropped.
#[derive(Clone, Copy, Debug)]
pub enum Subject {
    /// The transition to this state.
    State(u8),
    /// An event of this kind.
    Event(u8),
}

impl Trace<'_> {
    /// The error, if it tells of one.
    pub fn error(&self, view: &View<'_>) -> Option<Error> {
        match *self {
            Self::Refused(error) => Some(error.clone()),
            Self::Dropped(kind, Subject::Event(event)) => {
                Some(view.chart.events.error(kind, event))
            }
            Self::Dropped(kind, Subject::State(row)) => Some(view.error_about(kind, row)),
            _ => None,
        }
    }
}

/// Something that is told what a machine does, such as a recorder.
pub trait Tracer {
    /// Something happened, and the machine is now at `view`.
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>);

    /// An update of `dt_ms` begins.
    fn advance(&mut self, _dt_ms: u32) {}
}
