//! The calls that every owner of a machine offers.

use super::{Fsm, Posted};
use crate::{
    Cause, Error, ErrorKind,
    definition::NONE,
    engine::{Op, Pending, Position, View},
    states::Key,
};

/// A call from outside. `S` is how it names a state.
#[derive(Clone, Debug)]
pub enum Command<S, E> {
    /// Starts in the initial state.
    Start,
    /// Starts in this state.
    StartIn(S),
    /// Starts where the cursor says, or else in the initial state.
    StartAsPlanned,
    /// Does what a load has left to do.
    #[cfg(any(feature = "alloc", feature = "checkpoint"))]
    CatchUp(crate::engine::Backlog),
    /// Goes to this state.
    Request(S),
    /// Re-enters the current state.
    Restart,
    /// Re-enters this active state.
    Reenter(S),
    /// Remembers the current state and goes to this one.
    Push(S),
    /// Goes back to the state last pushed.
    Pop,
    /// Exits every active state.
    Stop,
    /// Returns to not running, with no callback.
    Reset,
    /// Handles this event.
    Send(Posted<E>),
    /// Handles the event of this name.
    SendNamed(S),
    /// Lets these milliseconds pass.
    Update(u32),
    /// Goes on with an update that is made in parts.
    #[cfg(feature = "alloc")]
    Resume(crate::engine::Resume),
}

impl<S, E: Clone> Command<S, E> {
    /// The same call, with its state or event named in another way.
    pub fn map<'s, T>(&'s self, convert: impl FnOnce(&'s S) -> T) -> Command<T, E> {
        match self {
            Self::Start => Command::Start,
            Self::StartIn(state) => Command::StartIn(convert(state)),
            Self::StartAsPlanned => Command::StartAsPlanned,
            #[cfg(any(feature = "alloc", feature = "checkpoint"))]
            Self::CatchUp(backlog) => Command::CatchUp(*backlog),
            Self::Request(state) => Command::Request(convert(state)),
            Self::Restart => Command::Restart,
            Self::Reenter(state) => Command::Reenter(convert(state)),
            Self::Push(state) => Command::Push(convert(state)),
            Self::Pop => Command::Pop,
            Self::Stop => Command::Stop,
            Self::Reset => Command::Reset,
            Self::Send(event) => Command::Send(event.clone()),
            Self::SendNamed(name) => Command::SendNamed(convert(name)),
            Self::Update(dt_ms) => Command::Update(*dt_ms),
            #[cfg(feature = "alloc")]
            Self::Resume(resume) => Command::Resume(*resume),
        }
    }
}

impl<M: Fsm> Command<Key<'_, M>, M::Event> {
    /// What the engine is to do for it, if anything, or why it is refused. The machine has this many
    /// places for the data of held events.
    #[inline(always)]
    pub(crate) fn op(&self, view: &View<'_>, held_places: usize) -> Result<Option<Op>, Error> {
        if !matches!(self, Self::Update(_) | Self::Restart | Self::Stop | Self::Send(_)) {
            view.fits(held_places)?;
        }
        let (cursor, initial) = (view.cursor, view.chart.initial);
        let pending = match *self {
            Self::Update(dt_ms) => return Ok(Some(Op::Update(dt_ms))),
            Self::Send(_) | Self::SendNamed(_) => return Ok(Some(Op::Event)),
            #[cfg(feature = "alloc")]
            Self::Resume(resume) => return Ok(Some(Op::Resume(resume))),
            #[cfg(any(feature = "alloc", feature = "checkpoint"))]
            Self::CatchUp(backlog) => return Ok(Some(Op::CatchUp(backlog))),
            Self::Reset => return Ok(None),
            Self::Restart | Self::Stop if !cursor.is_running() => return Ok(None),
            Self::Restart => Pending::new(cursor.current, Cause::Restart),
            Self::Stop => Pending::STOP,
            Self::Start | Self::StartAsPlanned if view.name(0).is_none() => {
                return Err(ErrorKind::UnknownState.into());
            }
            Self::StartAsPlanned if cursor.start() != NONE => view.start(cursor.start())?,
            Self::Start | Self::StartAsPlanned => view.start(initial)?,
            Self::StartIn(state) => view.start(view.resolve(state)?)?,

            Self::Request(state) => view.request(view.resolve(state)?),
            Self::Reenter(state) => view.reenter(state)?,
            Self::Push(state) => view.push(view.resolve(state)?)?,
            Self::Pop => view.pop()?,
        };
        if pending.cause == Cause::Start && view.lacks_seed() {
            return Err(ErrorKind::NotSeeded.into());
        }
        Ok(Some(Op::Transition(pending)))
    }
}

impl View<'_> {
    /// Whether the machine has the memory that its chart needs, given its places for held events.
    #[inline]
    pub(crate) fn fits(&self, held_places: usize) -> Result<(), ErrorKind> {
        if self.memory.len() < self.chart.memory.size.into() {
            Err(ErrorKind::NeedsMemory)
        } else if held_places < self.chart.memory.held_data.into() {
            Err(ErrorKind::NeedsQueue)
        } else {
            Ok(())
        }
    }
}
