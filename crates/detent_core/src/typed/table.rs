//! A chart with a machine type's functions.

use core::fmt;

use super::{AnyMailbox, Fsm, Function, flat::Shortcut};
use crate::{
    RuleInfo, StateInfo,
    definition::NONE,
    engine::{Cursor, HeldOp, Program, View},
    table::Chart,
};

/// The states of a machine, with their callbacks and rules. Machines point at it and never copy it.
///
/// Write one with [`table!`](crate::table!), which checks it at compile time and puts it in
/// read-only memory.
#[repr(C)]
pub struct Table<M: Fsm> {
    // What the shortcut reads comes first, since a chip has shorter instructions for small offsets.
    pub(crate) functions: &'static [Function<M>],
    pub(crate) shortcut: Shortcut<M>,
    pub(crate) program: Program,
    /// It is reached through the table, so that only programs which hold events link it.
    pub(super) move_held: Option<MoveHeld<M::Event>>,
}

type MoveHeld<E> = fn(&mut AnyMailbox<E>, &mut [Option<E>], HeldOp);

impl<M: Fsm> Table<M> {
    pub(super) const fn new(
        chart: Chart,
        functions: &'static [Function<M>],
        shortcut: Shortcut<M>,
    ) -> Self {
        let move_held: Option<MoveHeld<M::Event>> =
            if chart.uses.holds { Some(AnyMailbox::move_held) } else { None };
        let program = Program::new(chart, shortcut.is_flat);
        Self { functions, shortcut, program, move_held }
    }

    /// The name that saves refer to: that of the `static`, unless the table gives another.
    pub const fn name(&self) -> &'static str {
        self.program.chart.name
    }

    /// The bytes of [`Memory`](crate::Memory) that a [`Machine`](crate::Machine) needs to run it.
    pub const fn memory_bytes(&self) -> usize {
        self.program.chart.memory.size as usize
    }

    /// Its doc comment or `description`. Only the `details` feature keeps those.
    pub fn description(&self) -> Option<&'static str> {
        self.program.chart.details.description()
    }

    /// The states in written order. None of them [is active](StateInfo::is_active): for that, ask
    /// a machine with [`Status::states`](crate::Status::states).
    pub fn states(&'static self) -> impl Iterator<Item = StateInfo<'static>> + use<M> {
        StateInfo::all(View::stopped(self.chart()))
    }

    /// The rules that hold in every state, in written order.
    pub fn any_rules(&'static self) -> impl Iterator<Item = RuleInfo<'static>> + use<M> {
        RuleInfo::all(View::stopped(self.chart()), NONE)
    }

    /// The choice that decides which state it starts in, if one does.
    pub fn initial_choice(&'static self) -> Option<RuleInfo<'static>> {
        RuleInfo::initial_choice(View::stopped(self.chart()), NONE)
    }

    /// A picture of the table. [`Status::diagram`](crate::Status::diagram) gives one of a machine,
    /// with its active states lit.
    #[cfg(feature = "alloc")]
    pub fn diagram(&'static self) -> crate::Diagram<'static> {
        crate::Diagram::new(View::stopped(self.chart()))
    }

    /// One of its functions.
    #[doc(hidden)]
    #[inline]
    pub fn function(&self, index: u16) -> Option<&Function<M>> {
        self.functions.get(usize::from(index))
    }

    /// All of it but its functions.
    #[doc(hidden)]
    #[inline(always)]
    pub fn chart(&'static self) -> &'static Chart {
        &self.program.chart
    }

    /// A table that is never freed. `functions` has an entry for each item of `definition`.
    #[cfg(feature = "alloc")]
    #[doc(hidden)]
    pub fn leak(
        definition: crate::definition::Definition<'_, 'static>,
        functions: &[Function<M>],
    ) -> Result<&'static Self, crate::definition::Fault<'static>> {
        use alloc::{boxed::Box, vec::Vec};

        let (chart, items) = crate::table::leak(definition)?;
        let function =
            |item: u16| functions.get(usize::from(item)).copied().unwrap_or(Function::Absent);
        let functions = items.into_iter().map(function).collect::<Vec<_>>().leak();
        let shortcut = Shortcut::at_run_time(&chart, functions);
        Ok(Box::leak(Box::new(Self::new(chart, functions, shortcut))))
    }
}

impl<M: Fsm> fmt::Debug for Table<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table<{}> {:?} ", M::TYPE_NAME, self.name())?;
        f.debug_list().entries(self.program.chart.labels.iter().map(|label| label.name)).finish()
    }
}

/// A cursor with its table: all that a flat machine is.
#[repr(C)]
pub(crate) struct Core<M: Fsm> {
    pub(crate) cursor: Cursor,
    pub(crate) table: &'static Table<M>,
}

impl<M: Fsm> Core<M> {
    #[inline(always)]
    pub(crate) fn view(&self) -> View<'static> {
        View::new(self.cursor, self.table.chart(), &[])
    }
}

impl<M: Fsm> Clone for Core<M> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M: Fsm> Copy for Core<M> {}
