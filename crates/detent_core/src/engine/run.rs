use core::cell::Cell;

use crate::{
    Cause, Error, ErrorKind,
    engine::{Cursor, Layout, Memory, NONE, memory::MemoryCells},
    status::View,
};

/// One call into a machine. The engine and the callbacks' context share it, hence the cells.
pub struct Run<'a> {
    pub(crate) cursor: &'a Cell<Cursor>,
    pub(crate) layout: Layout<'a>,
    pub(super) memory: Option<&'a MemoryCells<'a>>,
    pub(crate) dt_ms: Cell<u32>,
    /// The one slot for the next transition.
    pub(crate) goal: Cell<Option<Goal>>,
    /// The transition in flight.
    pub(crate) change: Cell<Option<Change>>,
    /// The state whose callback or rule runs, where that may not be the current one.
    pub(crate) focus: Cell<u8>,
    /// Transitions so far.
    pub(super) spent: Cell<u8>,
    /// The rule that declared the goal or the change, and the time that it carries over.
    pub(super) declared: Cell<Option<(u16, u32)>>,
}

impl<'a> Run<'a> {
    #[inline]
    pub(super) fn new(
        cursor: &'a Cell<Cursor>,
        layout: Layout<'a>,
        memory: Option<&'a MemoryCells<'a>>,
    ) -> Self {
        Self {
            cursor,
            layout,
            memory,
            dt_ms: Cell::new(0),
            goal: Cell::new(None),
            change: Cell::new(None),
            focus: Cell::new(NONE),
            spent: Cell::new(0),
            declared: Cell::new(None),
        }
    }

    /// Where the machine is at this moment.
    #[inline]
    pub fn view(&self) -> View<'a> {
        let memory = self.memory.map_or(Memory::EMPTY, MemoryCells::get);
        View { cursor: self.cursor.get(), layout: self.layout, memory }
    }

    /// The machine's states.
    #[inline]
    pub fn layout(&self) -> Layout<'a> {
        self.layout
    }

    /// The current state.
    #[inline]
    pub fn current(&self) -> u8 {
        self.cursor.get().current
    }

    /// The clock of an active state. That of [`NONE`] is the current state's.
    #[inline]
    pub(crate) fn clock(&self, row: u8) -> u32 {
        match self.memory {
            Some(memory) if row != self.current() && row != NONE => {
                let depth = usize::from(self.layout.node(row).depth);
                memory.clocks.get(depth).map_or(0, Cell::get)
            }
            _ => self.cursor.get().time_ms,
        }
    }

    #[inline]
    pub(crate) fn edit(&self, edit: impl FnOnce(&mut Cursor)) {
        let mut cursor = self.cursor.get();
        edit(&mut cursor);
        self.cursor.set(cursor);
    }
}

/// A transition that has been asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goal {
    pub(crate) row: u8,
    pub(crate) cause: Cause,
    pub(crate) reenter: bool,
}

impl Goal {
    #[inline]
    pub(crate) fn request(layout: Layout<'_>, row: u8, cause: Cause) -> Self {
        Self { row, cause, reenter: layout.is_named() }
    }

    #[inline]
    pub(crate) fn restart(cursor: Cursor) -> Self {
        Self { row: cursor.current, cause: Cause::Restart, reenter: true }
    }

    pub(crate) fn push(view: &View<'_>, row: u8) -> Result<Self, ErrorKind> {
        match usize::from(view.layout.shape.stack) {
            0 => Err(ErrorKind::NoStack),
            _ if !view.cursor.is_running() => Err(ErrorKind::NotRunning),
            depth if view.memory.stack().count() >= depth => Err(ErrorKind::StackFull),
            _ => Ok(Self { row, cause: Cause::Push, reenter: true }),
        }
    }

    pub(crate) fn pop(view: &View<'_>) -> Result<Self, ErrorKind> {
        match view.memory.stack().last() {
            Some(row) => Ok(Self { row, cause: Cause::Pop, reenter: true }),
            None if view.layout.shape.stack == 0 => Err(ErrorKind::NoStack),
            None => Err(ErrorKind::StackEmpty),
        }
    }

    /// A target that is already active does nothing, unless the goal re-enters it.
    #[inline]
    pub(crate) fn moves(self, layout: Layout<'_>, cursor: Cursor) -> bool {
        self.reenter || !layout.contains(self.row, cursor.current)
    }
}

/// A transition from one leaf to another. Either may be [`NONE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Change {
    /// The leaf left.
    pub from: u8,
    /// The leaf ahead.
    pub to: u8,
    /// Why.
    pub cause: Cause,
}

/// Which of a state's callbacks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hook {
    /// `enter`.
    Enter,
    /// `update`.
    Update,
    /// `exit`.
    Exit,
}

/// What a [`Watch`](crate::engine::Watch) is told.
#[derive(Clone, Copy, Debug)]
pub enum Note<'a> {
    /// A transition begins, declared by this rule if any.
    Transition(Change, Option<u16>),
    /// This state's `enter` is about to run.
    Entering(u8, Change),
    /// This state's `enter` has run.
    Entered(u8, Change),
    /// This state's `exit` has run.
    Exited(u8, Change),
    /// The guard of this rule said no.
    GuardRefused(u16),
    /// Something was refused.
    Refused(&'a Error),
}

/// What the engine needs from the typed side of a machine.
pub trait Host {
    /// Runs a state's callback, if it has one.
    fn call(&mut self, hook: Hook, row: u8);
    /// Asks a rule's guard.
    fn guard(&mut self, rule: u16) -> bool;
    /// Asks a rule for its delay.
    fn delay(&mut self, rule: u16) -> u32;
    /// Starts on the next waiting event, and gives its kind.
    fn open_event(&mut self) -> Option<u8>;
    /// Ends the handling of an event.
    fn close_event(&mut self);
    /// Reports a refusal, which ends the open event. `row` is the target of a transition that was dropped.
    fn refuse(&mut self, kind: ErrorKind, row: u8);
}
