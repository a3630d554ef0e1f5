use core::cell::Cell;

use crate::{
    Cause, Error, ErrorKind,
    engine::{Cursor, Layout, Memory, NONE, cursor::CursorCells, memory::MemoryCells},
    status::View,
};

/// One call into a machine. The engine and the callbacks' context share it, hence the cells.
///
/// Most of it starts as zeros, which take the fewest instructions to store. The other fields lie
/// between those, since a longer stretch of zeros would become a call to `memset`.
#[repr(C)]
pub struct Run<'a> {
    pub(crate) dt_ms: Cell<u32>,
    /// The leaf that the transition in flight leaves.
    from: Cell<u8>,
    /// The transition in flight, with the leaf that it ends in as its row.
    pub(super) crossing: GoalCell,
    /// Whether this is an update whose time has yet to pass.
    pub(super) frame_waits: Cell<bool>,
    /// The one slot for the next transition.
    pub(crate) goal: GoalCell,
    /// In a chart, the state whose callback or rule runs.
    pub(super) focus: Cell<u8>,
    /// Transitions so far.
    pub(super) spent: Cell<u8>,
    pub(crate) cursor: CursorCells,
    pub(crate) layout: Layout<'a>,
    pub(super) memory: Option<&'a MemoryCells<'a>>,
    /// The rule that declared the goal or the crossing, and the time that it carries over.
    pub(super) declared: Cell<Option<(u16, u32)>>,
}

impl<'a> Run<'a> {
    #[inline(always)]
    pub(super) fn new(
        cursor: &Cursor,
        layout: Layout<'a>,
        memory: Option<&'a MemoryCells<'a>>,
    ) -> Self {
        Self {
            dt_ms: Cell::new(0),
            from: Cell::new(0),
            crossing: GoalCell::empty(),
            frame_waits: Cell::new(false),
            goal: GoalCell::empty(),
            focus: Cell::new(0),
            spent: Cell::new(0),
            cursor: CursorCells::new(cursor),
            layout,
            memory,
            declared: Cell::new(None),
        }
    }

    /// Tells callbacks about the transition to the leaf in `goal`, and returns the leaf it leaves.
    #[inline(always)]
    pub(super) fn begin(&self, goal: Goal) -> u8 {
        let from = self.current();
        self.from.set(from);
        self.crossing.set(Some(goal));
        from
    }

    /// The transition in flight.
    #[inline]
    pub(crate) fn change(&self) -> Option<Change> {
        let (goal, from) = (self.crossing.get()?, self.from.get());
        let starts = from == NONE && goal.cause != Cause::Reload;
        Some(Change { from, to: goal.row, cause: if starts { Cause::Start } else { goal.cause } })
    }

    /// The state whose callback or rule runs. For an any-state rule, the current one.
    #[inline]
    pub(crate) fn focus(&self) -> u8 {
        let focus = self.focus.get();
        if self.layout.shape.is_plain() || focus == NONE { self.current() } else { focus }
    }

    /// Whether the table needs a [`Memory`] that the machine does not have.
    #[inline]
    pub(super) fn lacks_memory(&self) -> bool {
        self.memory.is_none() && self.layout.shape.needs_memory()
    }

    /// Where the machine is at this moment.
    #[inline]
    pub fn view(&self) -> View<'a> {
        let memory = self.memory.map_or(Memory::EMPTY, MemoryCells::get);
        View { cursor: self.cursor.get(), layout: self.layout, memory }
    }

    /// The current state.
    #[inline(always)]
    pub fn current(&self) -> u8 {
        self.cursor.current.get()
    }

    /// The clock of an active state. That of [`NONE`] is the current state's.
    #[inline]
    pub(crate) fn clock(&self, row: u8) -> u32 {
        match self.memory {
            Some(memory) if row != self.current() && row != NONE => {
                let depth = usize::from(self.layout.node(row).depth);
                memory.clocks.get(depth).map_or(0, Cell::get)
            }
            _ => self.cursor.time_ms.get(),
        }
    }
}

/// A transition that has been asked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Goal {
    pub(crate) cause: Cause,
    pub(crate) row: u8,
}

impl Goal {
    #[inline(always)]
    pub(crate) fn new(row: u8, cause: Cause) -> Self {
        Self { cause, row }
    }

    pub(crate) fn push(view: &View<'_>, row: u8) -> Result<Self, ErrorKind> {
        match usize::from(view.layout.shape.stack) {
            0 => Err(ErrorKind::NoStack),
            _ if !view.cursor.is_running() => Err(ErrorKind::NotRunning),
            depth if view.memory.stack().count() >= depth => Err(ErrorKind::StackFull),
            _ => Ok(Self::new(row, Cause::Push)),
        }
    }

    pub(crate) fn pop(view: &View<'_>) -> Result<Self, ErrorKind> {
        match view.memory.stack().last() {
            Some(row) => Ok(Self::new(row, Cause::Pop)),
            None if view.layout.shape.stack == 0 => Err(ErrorKind::NoStack),
            None => Err(ErrorKind::StackEmpty),
        }
    }

    /// A request for an active state does nothing, except in a named machine. Other goals
    /// re-enter their target: a rule that does not is passed over before it makes one.
    #[inline]
    pub(crate) fn moves(self, layout: Layout<'_>, current: u8) -> bool {
        let requested = matches!(self.cause, Cause::Request | Cause::Deferred | Cause::Chain);
        !requested || layout.is_named() || !layout.contains(self.row, current)
    }
}

/// A `Cell<Option<Goal>>` in which every byte of an empty one is 0.
#[repr(C)]
pub(crate) struct GoalCell {
    row: Cell<u8>,
    cause: Cell<Option<Cause>>,
}

impl GoalCell {
    #[inline(always)]
    fn empty() -> Self {
        Self { cause: Cell::new(None), row: Cell::new(0) }
    }

    #[inline(always)]
    pub(super) fn get(&self) -> Option<Goal> {
        Some(Goal { cause: self.cause.get()?, row: self.row.get() })
    }

    #[inline(always)]
    pub(crate) fn set(&self, goal: Option<Goal>) {
        self.cause.set(goal.map(|goal| goal.cause));
        if let Some(goal) = goal {
            self.row.set(goal.row);
        }
    }

    #[inline(always)]
    pub(super) fn take(&self) -> Option<Goal> {
        let goal = self.get();
        self.set(None);
        goal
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

/// A question to one of a rule's functions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Probe {
    /// Does the guard of this rule pass? 1 if so, and otherwise 0.
    Guard(u16),
    /// How many milliseconds does this rule wait?
    Delay(u16),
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
    /// Runs a state's callback, if it has one. [`NONE`] has none.
    fn call(&mut self, hook: Hook, row: u8);
    /// Asks a rule's guard, or for its delay.
    fn probe(&mut self, probe: Probe) -> u32;
    /// Starts on the next waiting event, and gives its kind.
    fn open_event(&mut self) -> Option<u8>;
    /// Ends the handling of an event.
    fn close_event(&mut self);
    /// Reports a refusal, which ends the open event. `row` is the target of a transition that was dropped.
    fn refuse(&mut self, kind: ErrorKind, row: u8);
}
