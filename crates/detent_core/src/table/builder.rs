//! Tables built at run time.

use alloc::{boxed::Box, vec::Vec};
use core::fmt;

use super::{
    Table, TableErrorKind, Ticks,
    check::Fault,
    outline::{Action, History, Outline},
    tree::{RuleLine, StateLine},
};
use crate::{
    AsState, Callback, Delay, Events, Fsm, Guard, States,
    engine::{Hook, NONE},
    states::Key,
};

impl<M: Fsm> Table<M> {
    /// Starts a table that is put together at run time. `name` is what saves refer to.
    ///
    /// It can say all that [`table!`](crate::table) can, and passes the same checks.
    ///
    /// ```
    /// use detent_core::{RuleDef, StateDef, prelude::*};
    ///
    /// states! { enum Light { Red, Green } }
    /// impl Fsm for Light {
    ///     type Data = Plain<()>;
    ///     type Event = ();
    /// }
    ///
    /// let table = Table::builder("crossing")
    ///     .state(StateDef::new(Light::Red).rule(RuleDef::to(Light::Green).after_ms(3000)))
    ///     .state(StateDef::new(Light::Green).rule(RuleDef::to("Amber").after_ms(5000)))
    ///     .state(StateDef::new("Amber").rule(RuleDef::to(Light::Red).after_ms(800)))
    ///     .build()?;
    /// let machine = Machine::new(table);
    /// # Ok::<(), detent_core::TableError>(())
    /// ```
    pub fn builder(name: &'static str) -> TableBuilder<M> {
        TableBuilder { name, initial: None, stack: 0, any: Vec::new(), states: Vec::new() }
    }
}

/// A variant of `M`, or a name that lives as long as the table.
pub trait StaticState<M>: AsState<M> {
    #[doc(hidden)]
    fn static_key(self) -> Key<'static, M>;
}

impl<M: States> StaticState<M> for M {
    fn static_key(self) -> Key<'static, M> {
        Key::Variant(self)
    }
}

impl<M> StaticState<M> for &'static str {
    fn static_key(self) -> Key<'static, M> {
        Key::Name(self)
    }
}

/// A table under construction. See [`Table::builder`].
#[must_use]
pub struct TableBuilder<M: Fsm> {
    name: &'static str,
    initial: Option<&'static str>,
    stack: usize,
    any: Vec<RuleDef<M>>,
    states: Vec<StateDef<M>>,
}

impl<M: Fsm> TableBuilder<M> {
    /// Sets the state to start in. The default is the first.
    pub fn initial(mut self, state: impl StaticState<M>) -> Self {
        self.initial = Some(state.static_key().name());
        self
    }

    /// Sets the depth of the stack for push and pop, 8 at most.
    pub fn stack(mut self, depth: usize) -> Self {
        self.stack = depth;
        self
    }

    /// Adds a rule that holds in every state.
    pub fn any(mut self, rule: RuleDef<M>) -> Self {
        self.any.push(rule);
        self
    }

    /// Adds a state.
    pub fn state(mut self, state: StateDef<M>) -> Self {
        self.states.push(state);
        self
    }

    /// Checks the table and finishes it. Its memory is never freed, so build each table once.
    pub fn build(self) -> Result<&'static Table<M>, TableError> {
        let all_rules = || self.any.iter().chain(self.states.iter().flat_map(|state| &state.rules));
        let states: Vec<_> = self.states.iter().map(|state| state.line.spec).collect();
        let rules: Vec<_> = all_rules().map(|rule| rule.0.spec).collect();
        let outline = Outline {
            name: self.name,
            initial: self.initial,
            stack: self.stack,
            states: &states,
            rules: &rules,
            any_rules: self.any.len(),
            events: M::Event::NAMES,
        };
        if let Some(fault) = outline.faults().next() {
            return Err(TableError(fault));
        }
        let shape = outline.leak_shape();

        let mut ticks = M::per_state(Ticks::<M>::entry(&shape, None));
        for (entry, state) in ticks.as_mut().iter_mut().zip(&self.states) {
            *entry = Ticks::<M>::entry(&shape, state.line.callbacks[Hook::Update as usize]);
        }
        let callbacks = self.states.iter().flat_map(|state| state.line.callbacks).collect();
        let probes = all_rules().map(|rule| rule.0.probes).collect();
        let (callbacks, probes) = (&*Vec::leak(callbacks), &*Vec::leak(probes));
        let ask = super::ask(&shape);
        Ok(Box::leak(Box::new(Table { shape, callbacks, probes, ask, ticks: Ticks::new(ticks) })))
    }
}

impl<M: Fsm> fmt::Debug for TableBuilder<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableBuilder")
            .field("name", &self.name)
            .field("states", &self.states)
            .finish_non_exhaustive()
    }
}

/// A state for a [`TableBuilder`]. Its methods are the lines of a state in [`table!`](crate::table).
#[must_use]
pub struct StateDef<M: Fsm> {
    line: StateLine<M>,
    rules: Vec<RuleDef<M>>,
}

impl<M: Fsm> StateDef<M> {
    /// A variant of `M`, or a name. A name that no variant has makes a state of its own.
    ///
    /// A name does not tell the compiler the machine type, so before a callback write
    /// `StateDef::<Light>::new("Amber")`. The same goes for a [`RuleDef`] with a guard or a delay.
    pub fn new(state: impl StaticState<M>) -> Self {
        let name = state.static_key().name();
        let id = M::from_name(name).map_or(NONE, M::id);
        Self { line: StateLine::new(id, name), rules: Vec::new() }
    }

    /// Sets the `enter` callback.
    pub fn enter(self, callback: Callback<M>) -> Self {
        Self { line: self.line.callback(Hook::Enter, callback), ..self }
    }

    /// Sets the `update` callback.
    pub fn update(self, callback: Callback<M>) -> Self {
        Self { line: self.line.callback(Hook::Update, callback), ..self }
    }

    /// Sets the `exit` callback.
    pub fn exit(self, callback: Callback<M>) -> Self {
        Self { line: self.line.callback(Hook::Exit, callback), ..self }
    }

    /// Nests it in another state.
    pub fn parent(mut self, parent: impl StaticState<M>) -> Self {
        self.line.spec.parent = Some(parent.static_key().name());
        self
    }

    /// Sets the child to enter first.
    pub fn initial(self, child: impl StaticState<M>) -> Self {
        Self { line: self.line.initial(child.static_key().name()), ..self }
    }

    /// Makes it go back to where it was last.
    pub fn history(self, history: History) -> Self {
        Self { line: self.line.history(history), ..self }
    }

    /// Adds a rule, behind those that it has.
    pub fn rule(mut self, rule: RuleDef<M>) -> Self {
        self.rules.push(rule);
        self.line.spec.rules += 1;
        self
    }
}

impl<M: Fsm> fmt::Debug for StateDef<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateDef")
            .field("name", &self.line.spec.name)
            .field("rules", &self.rules)
            .finish_non_exhaustive()
    }
}

/// A declared transition for a [`TableBuilder`]: where it goes, and then what triggers it.
#[must_use]
pub struct RuleDef<M: Fsm>(RuleLine<M>);

impl<M: Fsm> fmt::Debug for RuleDef<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("RuleDef").field(&self.0.spec).finish()
    }
}

impl<M: Fsm> RuleDef<M> {
    /// Goes to `target`.
    pub fn to(target: impl StaticState<M>) -> Self {
        Self(RuleLine::new(Action::Go, target.static_key().name()))
    }

    /// Pushes the current state and goes to `target`.
    pub fn push(target: impl StaticState<M>) -> Self {
        Self(RuleLine::new(Action::Push, target.static_key().name()))
    }

    /// Goes back to the state last pushed.
    pub fn pop() -> Self {
        Self(RuleLine::new(Action::Pop, ""))
    }

    /// When the variant of the event enum with this name is sent.
    pub fn on(self, event: &'static str) -> Self {
        Self(self.0.on(event))
    }

    /// Only if `guard` says yes. Diagrams and the recorder call it `name`.
    pub fn when(self, name: &'static str, guard: Guard<M>) -> Self {
        Self(self.0.when(name, guard))
    }

    /// Once the clock of the state that has the rule reaches `ms`.
    pub fn after_ms(self, ms: u32) -> Self {
        Self(self.0.after_ms(ms))
    }

    /// Once that clock reaches what `delay` returns. Diagrams and the recorder call it `name`.
    pub fn after(self, name: &'static str, delay: Delay<M>) -> Self {
        Self(self.0.after(name, delay))
    }

    /// A target that is already active is exited and entered.
    pub fn reenter(self) -> Self {
        Self(self.0.reenter())
    }

    /// The target starts at the time by which the rule's own was overshot.
    pub fn carry(self) -> Self {
        Self(self.0.carry())
    }
}

/// The first mistake in a table built at run time. It prints the state at fault and the cure.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TableError(Fault<'static>);

impl TableError {
    /// What is wrong.
    pub fn kind(&self) -> TableErrorKind {
        self.0.kind
    }

    /// The state at fault. `None` if it is the whole table, or an any-state rule.
    pub fn state(&self) -> Option<&'static str> {
        self.0.row.map(|_| self.0.subject)
    }
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl core::error::Error for TableError {}
