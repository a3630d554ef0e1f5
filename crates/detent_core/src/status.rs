use core::time::Duration;

use crate::{
    AsState, Ctx, Fsm, RuleInfo, StateInfo, States,
    engine::{Cursor, Layout, Memory, NONE},
    info::Outlook,
};

/// A copy of where a machine is, with the means to name it.
#[derive(Clone, Copy)]
pub struct View<'a> {
    /// The flat state.
    pub cursor: Cursor,
    /// The states and their names.
    pub layout: Layout<'a>,
    /// The nested state.
    pub memory: Memory,
}

impl<'a> View<'a> {
    /// A view of a machine's parts.
    #[inline]
    pub fn new(cursor: Cursor, layout: Layout<'a>, memory: Option<&Memory>) -> Self {
        Self { cursor, layout, memory: memory.copied().unwrap_or(Memory::EMPTY) }
    }

    /// Whether `row` is the current state or one of its ancestors.
    #[inline]
    pub fn is_active(&self, row: u8) -> bool {
        self.layout.contains(row, self.cursor.current)
    }

    /// The clock of an active state.
    #[inline]
    pub fn clock(&self, row: u8) -> u32 {
        if row == self.cursor.current {
            self.cursor.time_ms
        } else {
            self.memory.clock(self.layout.node(row).depth)
        }
    }

    fn outlook(self) -> Outlook<'a> {
        Outlook::new(self.layout, self.cursor.current)
    }

    /// The active states' names and clocks, outermost first.
    pub fn active(self) -> impl Iterator<Item = (&'a str, u32)> {
        let path = self.layout.path(NONE, self.cursor.current);
        path.filter_map(move |row| Some((self.layout.name(row)?, self.clock(row))))
    }
}

/// What can be read from every kind of machine, and from the [`Ctx`](crate::Ctx) of a callback.
pub trait Status<M: States> {
    #[doc(hidden)]
    fn view(&self) -> View<'_>;

    /// Whether the machine is in a state.
    #[inline]
    fn is_running(&self) -> bool {
        self.view().cursor.is_running()
    }

    /// The current state, which in a chart is the innermost active one.
    ///
    /// `None` if the machine is not running, or the state is not a variant of `M`.
    #[inline]
    fn current(&self) -> Option<M> {
        let view = self.view();
        view.layout.variant(view.cursor.current)
    }

    /// The name of the current state. `None` if the machine is not running.
    fn current_name(&self) -> Option<&str> {
        let view = self.view();
        view.layout.name(view.cursor.current)
    }

    /// The state that the last transition left, if it is a variant of `M`.
    #[inline]
    fn previous(&self) -> Option<M> {
        let view = self.view();
        view.layout.variant(view.cursor.previous())
    }

    /// The name of the state that the last transition left.
    fn previous_name(&self) -> Option<&str> {
        let view = self.view();
        view.layout.name(view.cursor.previous())
    }

    /// The name of the state that a deferred request waits to go to.
    fn deferred_name(&self) -> Option<&str> {
        let view = self.view();
        view.layout.name(view.cursor.deferred())
    }

    /// Whether `state` is the current state or one of its ancestors.
    ///
    /// For a name that the machine does not have, the answer is `false` and nothing is logged.
    #[inline]
    fn is_in(&self, state: impl AsState<M>) -> bool {
        let view = self.view();
        view.layout.row(state.key()).is_some_and(|row| view.is_active(row))
    }

    /// The milliseconds spent in the current state, which saturate after 49 days.
    ///
    /// In a callback or guard, it is the clock of the state that the callback or rule belongs to.
    #[inline]
    fn time_in_state_ms(&self) -> u32 {
        self.view().cursor.time_ms
    }

    /// [`time_in_state_ms`](Self::time_in_state_ms) as a `Duration`.
    #[inline]
    fn time_in_state(&self) -> Duration {
        Duration::from_millis(self.time_in_state_ms().into())
    }

    /// The milliseconds spent in `state`, which may be an ancestor. `None` if it is not active.
    fn time_in_ms(&self, state: impl AsState<M>) -> Option<u32> {
        let view = self.view();
        let row = view.layout.row(state.key())?;
        view.is_active(row).then(|| view.clock(row))
    }

    /// The active states, outermost first: the name of each and the milliseconds spent in it.
    fn active(&self) -> impl Iterator<Item = (&str, u32)> {
        self.view().active()
    }

    /// How many states have been pushed and not popped.
    fn stack_depth(&self) -> usize {
        self.view().memory.stack().count()
    }

    /// How many transitions were dropped for being the ninth in one call. It saturates at 255.
    #[inline]
    fn overflows(&self) -> u8 {
        self.view().cursor.overflows
    }

    /// The name of the table, or of the named machine. Saves refer to it.
    fn table_name(&self) -> &str {
        self.view().layout.table_name()
    }

    /// Every state in written order, with its rules and whether it is active.
    fn states(&self) -> impl Iterator<Item = StateInfo<'_>> {
        self.view().outlook().states()
    }

    /// The rules that hold in every state, in written order.
    fn any_rules(&self) -> impl Iterator<Item = RuleInfo<'_>> {
        self.view().outlook().rules(NONE)
    }

    /// A picture of the machine, with its active states lit.
    #[cfg(feature = "alloc")]
    fn diagram(&self) -> crate::Diagram<'_> {
        crate::Diagram::new(self.view().outlook())
    }
}

impl core::fmt::Debug for View<'_> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "{}: ", self.layout.table_name())?;
        if !self.cursor.is_running() {
            return f.write_str("not running");
        }
        for (level, (name, time_ms)) in self.active().enumerate() {
            write!(f, "{}{name} ({time_ms} ms)", if level == 0 { "" } else { " > " })?;
        }
        self.layout.name(self.cursor.previous()).map_or(Ok(()), |name| write!(f, ", from {name}"))
    }
}

impl<M: Fsm> core::fmt::Debug for Ctx<'_, '_, '_, '_, M> {
    fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        self.view().fmt(f)
    }
}
