//! A chart with a machine type's functions.

#[cfg(feature = "alloc")]
use alloc::vec::Vec;
use core::fmt;

#[cfg(feature = "alloc")]
use super::OwnedFunction;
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
///
/// ```
/// # use detent_core::prelude::*;
/// states! { enum Blink { Off, On } }
/// impl Fsm for Blink { type Data = Plain<()>; type Event = (); }
/// table! { static BLINK: Table<Blink> { Off { after 500 ms => On; } On { after 500 ms => Off; } } }
///
/// let (mut left, mut right) = (machine!(BLINK), machine!(BLINK));
/// left.start(&mut ()).unwrap();
/// right.start_in(&mut (), Blink::On).unwrap();
/// assert_ne!(left.current(), right.current());
/// ```
#[repr(C)]
pub struct Table<M: Fsm> {
    // What the shortcut reads comes first, since a chip has shorter instructions for small offsets.
    pub(crate) functions: &'static [Function<'static, M>],
    pub(crate) shortcut: Shortcut<M>,
    pub(crate) program: Program,
    /// It is reached through the table, so that only programs which hold events link it.
    pub(super) move_held: Option<MoveHeld<M::Event>>,
    #[cfg(feature = "checkpoint")]
    pub(crate) checkpoint_parts: crate::save::Parts<M::Event>,
    /// The functions, if it was made at run time.
    #[cfg(feature = "alloc")]
    owned: Vec<OwnedFunction<M>>,
    /// What `detent_chart` keeps with a table that it made: the file's claims.
    #[cfg(feature = "alloc")]
    #[doc(hidden)]
    pub attachment: Option<alloc::boxed::Box<dyn core::any::Any + Send + Sync>>,
}

type MoveHeld<E> = fn(&mut AnyMailbox<E>, &mut [Option<E>], u8, HeldOp);

impl<M: Fsm> Table<M> {
    pub(super) const fn new(
        chart: Chart,
        functions: &'static [Function<'static, M>],
        shortcut: Shortcut<M>,
    ) -> Self {
        let move_held: Option<MoveHeld<M::Event>> =
            if chart.uses.holds { Some(AnyMailbox::move_held) } else { None };
        #[cfg(feature = "checkpoint")]
        let checkpoint_parts = crate::save::Parts::of(&chart);
        let program = Program::new(chart, shortcut.is_flat);
        Self {
            functions,
            shortcut,
            program,
            move_held,
            #[cfg(feature = "checkpoint")]
            checkpoint_parts,
            #[cfg(feature = "alloc")]
            owned: Vec::new(),
            #[cfg(feature = "alloc")]
            attachment: None,
        }
    }

    /// The name that saves refer to: that of the `static`, unless the table gives another.
    pub const fn name(&self) -> &str {
        self.program.chart.name()
    }

    /// The bytes of [`Memory`](crate::Memory) that a [`Machine`](crate::Machine) needs to run it.
    pub const fn memory_bytes(&self) -> usize {
        self.program.chart.memory.size as usize
    }

    /// The places that a [`Machine`](crate::Machine)'s [`Queue`](crate::Queue) needs to run it: none, unless
    /// it holds events that carry data.
    pub const fn queue_places(&self) -> usize {
        self.program.chart.memory.held_data as usize
    }

    /// Its doc comment or `description`. Only the `details` feature keeps those.
    pub fn description(&self) -> Option<&str> {
        self.chart().details.description(self.chart())
    }

    /// The states in written order. None of them [is active](StateInfo::is_active): for that, ask
    /// a machine with [`Status::states`](crate::Status::states).
    pub fn states(&self) -> impl Iterator<Item = StateInfo<'_>> {
        StateInfo::all(View::stopped(self.chart()))
    }

    /// The rules that hold in every state, in written order.
    pub fn any_rules(&self) -> impl Iterator<Item = RuleInfo<'_>> {
        RuleInfo::all(View::stopped(self.chart()), NONE)
    }

    /// The choice that decides which state it starts in, if one does.
    pub fn initial_choice(&self) -> Option<RuleInfo<'_>> {
        RuleInfo::initial_choice(View::stopped(self.chart()), NONE)
    }

    /// A picture of the table. [`Status::diagram`](crate::Status::diagram) gives one of a machine,
    /// with its active states lit.
    #[cfg(feature = "alloc")]
    pub fn diagram(&self) -> crate::Diagram<'_> {
        crate::Diagram::new(View::stopped(self.chart()))
    }

    /// One of its functions.
    #[doc(hidden)]
    #[inline]
    pub fn function(&self, index: u16) -> Function<'_, M> {
        match self.functions.get(usize::from(index)) {
            Some(function) => *function,
            #[cfg(feature = "alloc")]
            None if let Some(function) = self.owned.get(usize::from(index)) => function.borrow(),
            None => Function::Absent,
        }
    }

    /// All of it but its functions.
    #[doc(hidden)]
    #[inline(always)]
    pub const fn chart(&self) -> &Chart {
        &self.program.chart
    }

    /// See [`Chart::set_components`].
    #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
    #[doc(hidden)]
    pub fn set_components(&mut self, components: Vec<crate::table::StateComponent>) {
        self.program.chart.set_components(components);
    }

    /// A table that owns its parts. `functions` has an entry for each item of `definition`.
    #[cfg(feature = "alloc")]
    #[doc(hidden)]
    pub fn compile<'a>(
        definition: crate::definition::Definition<'_, 'a>,
        mut functions: Vec<OwnedFunction<M>>,
    ) -> Result<Self, crate::definition::Fault<'a>> {
        let (chart, items) = crate::table::owned_chart(definition)?;
        let function = |item: u16| functions.get_mut(usize::from(item)).map(core::mem::take);
        let owned = items.into_iter().map(function).map(Option::unwrap_or_default).collect();
        let shortcut = Shortcut::built(&chart, None);
        Ok(Self { owned, ..Self::new(chart, &[], shortcut) })
    }

    /// Keeps a built table for good. If its functions own nothing, it can then take the flat shortcut.
    #[cfg(feature = "alloc")]
    pub(super) fn leak(mut self) -> &'static Self {
        let plain = |function: &OwnedFunction<M>| match function {
            OwnedFunction::Plain(function) => Some(*function),
            OwnedFunction::Boxed(_) => None,
        };
        if let Some(functions) = self.owned.iter().map(plain).collect::<Option<Vec<_>>>() {
            let (chart, functions) = (self.program.chart, &*functions.leak());
            let shortcut = Shortcut::built(&chart, Some(functions));
            self = Self::new(chart, functions, shortcut);
        }
        alloc::boxed::Box::leak(alloc::boxed::Box::new(self))
    }
}

impl<M: Fsm> fmt::Debug for Table<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Table<{}> {:?} ", M::TYPE_NAME, self.name())?;
        f.debug_list().entries(self.states().map(|state| state.name())).finish()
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

#[cfg(all(test, feature = "alloc"))]
mod tests {
    use crate::{Fsm, Plain, StateDef, Table};

    crate::states! { enum Lamp { Off, On } }

    impl Fsm for Lamp {
        type Data = Plain<u32>;
        type Event = ();
    }

    #[test]
    fn a_built_table_takes_the_shortcut_unless_it_has_a_rule() {
        let is_flat = |on: StateDef<Lamp>| {
            let off = StateDef::new(Lamp::Off).enter(|count, _| *count += 1);
            Table::builder("LAMP").state(off).state(on).build().unwrap().shortcut.is_flat
        };
        assert!(is_flat(StateDef::new(Lamp::On)));
        assert!(!is_flat(StateDef::new(Lamp::On).rule(crate::RuleDef::to(Lamp::Off).after_ms(5))));
    }
}
