//! Tables built at run time.

use alloc::{boxed::Box, vec::Vec};
use core::fmt;

use super::{Callback, Fsm, OwnedFunction, RuleDef, Table};
use crate::{
    AsState, Events, States,
    definition::{
        Definition, Fault, History, Hold, Hook, Item, NONE, RuleKind, TableErrorKind, Unit,
    },
    states::Key,
};

impl<M: Fsm> Table<M> {
    /// Starts a table that is put together at run time. `name` is what saves refer to.
    ///
    /// It can say all that [`table!`](crate::table!) can but patterns and parts, and passes the same checks.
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
        TableBuilder { name, settings: [None; 3], table: Body::new(), states: Vec::new() }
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

/// The items of a definition, each with its function.
pub(super) struct Items<M: Fsm>(Vec<Item<'static>>, Vec<OwnedFunction<M>>);

impl<M: Fsm> Items<M> {
    pub(super) fn push(&mut self, item: Item<'static>, function: OwnedFunction<M>) {
        self.0.push(item);
        self.1.push(function);
    }

    pub(super) fn extend(&mut self, items: impl IntoIterator<Item = Item<'static>>) {
        items.into_iter().for_each(|item| self.push(item, OwnedFunction::default()));
    }
}

enum Initial<M: Fsm> {
    State(&'static str),
    Choice(Box<RuleDef<M>>),
}

/// What both a table and a state can have.
struct Body<M: Fsm> {
    initial: Option<Initial<M>>,
    /// Descriptions, tags, holds and flags.
    simple: Vec<Item<'static>>,
    rules: Vec<RuleDef<M>>,
}

impl<M: Fsm> Body<M> {
    const fn new() -> Self {
        Self { initial: None, simple: Vec::new(), rules: Vec::new() }
    }

    fn write(self, items: &mut Items<M>) {
        items.extend(self.simple);
        match self.initial {
            Some(Initial::State(child)) => items.extend([Item::Initial(child)]),
            Some(Initial::Choice(choice)) => choice.write(items, Some(RuleKind::Initial)),
            None => {}
        }
        self.rules.into_iter().for_each(|rule| rule.write(items, None));
    }
}

/// A table under construction. See [`Table::builder`].
#[must_use]
pub struct TableBuilder<M: Fsm> {
    name: &'static str,
    /// The stack, the queue and the seed.
    settings: [Option<Item<'static>>; 3],
    table: Body<M>,
    states: Vec<StateDef<M>>,
}

impl<M: Fsm> TableBuilder<M> {
    /// Sets the state to start in. The default is the first.
    pub fn initial(mut self, state: impl StaticState<M>) -> Self {
        self.table.initial = Some(Initial::State(state.static_key().name()));
        self
    }

    /// Has a choice, such as [`RuleDef::choose`], decide the state to start in.
    pub fn initial_choice(mut self, choice: RuleDef<M>) -> Self {
        self.table.initial = Some(Initial::Choice(Box::new(choice)));
        self
    }

    /// Sets the depth of the stack for push and pop, 8 at most.
    pub fn stack(mut self, depth: usize) -> Self {
        self.settings[0] = Some(Item::Stack(depth));
        self
    }

    /// Sets how many events can be held. Without it, the queue grows in Bevy, and has 8 places on the core.
    pub fn queue(mut self, places: usize) -> Self {
        self.settings[1] = Some(Item::Queue(places));
        self
    }

    /// Lets callbacks draw [random numbers](crate::Ctx::random).
    pub fn seed(mut self) -> Self {
        self.settings[2] = Some(Item::Seed);
        self
    }

    /// Adds a rule that holds in every state.
    pub fn any(mut self, rule: RuleDef<M>) -> Self {
        self.table.rules.push(rule);
        self
    }

    /// Keeps this event for later, in every state, if no rule takes it.
    pub fn hold(mut self, event: impl Into<HoldDef>) -> Self {
        self.table.simple.push(Item::Hold(event.into().0));
        self
    }

    /// [`hold`](Self::hold), but only for `ms`.
    pub fn hold_for(self, event: &'static str, ms: u32) -> Self {
        self.hold(HoldDef::new(event).for_ms(ms))
    }

    /// Describes it, for people.
    pub fn description(mut self, text: &'static str) -> Self {
        self.table.simple.push(Item::Description(text));
        self
    }

    /// Gives a name that `event` had in an earlier version, so that saves from then load.
    pub fn event_was(mut self, event: &'static str, name: &'static str) -> Self {
        self.table.simple.push(Item::EventWas(event, name));
        self
    }

    /// Adds a state.
    pub fn state(mut self, state: StateDef<M>) -> Self {
        self.states.push(state);
        self
    }

    /// Checks the table, and keeps it for good, as a [`Machine`](crate::Machine) needs.
    pub fn build(self) -> Result<&'static Table<M>, TableError> {
        self.build_owned().map(Table::leak)
    }

    /// The same for a table that is to be freed. Bevy's `StateMachine::new` takes it in an `Arc`.
    pub fn build_owned(self) -> Result<Table<M>, TableError> {
        let mut items = Items(Vec::new(), Vec::new());
        items.extend(self.settings.into_iter().flatten());
        self.table.write(&mut items);
        self.states.into_iter().for_each(|state| state.write(&mut items));
        let definition = Definition {
            name: self.name,
            events: M::Event::NAMES,
            event_has_data: M::Event::HAS_DATA,
            items: &items.0,
        };
        Table::compile(definition, items.1).map_err(TableError)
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

/// A state for a [`TableBuilder`]. Its methods are the lines of a state in [`table!`](crate::table!).
#[must_use]
pub struct StateDef<M: Fsm> {
    name: &'static str,
    parent: Option<&'static str>,
    history: Option<History>,
    callbacks: [Vec<OwnedFunction<M>>; Hook::COUNT],
    body: Body<M>,
}

impl<M: Fsm> StateDef<M> {
    /// A variant of `M`, or a name. A name that no variant has makes a state of its own.
    ///
    /// A name does not tell the compiler the machine type, so before a callback write
    /// `StateDef::<Light>::new("Amber")`. The same goes for a [`RuleDef`] with a guard or a delay.
    pub fn new(state: impl StaticState<M>) -> Self {
        let name = state.static_key().name();
        Self { name, parent: None, history: None, callbacks: Default::default(), body: Body::new() }
    }

    /// Sets the `enter` callback.
    pub fn enter(self, callback: Callback<M>) -> Self {
        self.callbacks(Hook::Enter, &[callback])
    }

    /// Sets the `update` callback.
    pub fn update(self, callback: Callback<M>) -> Self {
        self.callbacks(Hook::Update, &[callback])
    }

    /// Sets the `exit` callback.
    pub fn exit(self, callback: Callback<M>) -> Self {
        self.callbacks(Hook::Exit, &[callback])
    }

    /// Sets a list of `enter` callbacks.
    pub fn enter_all(self, callbacks: &[Callback<M>]) -> Self {
        self.callbacks(Hook::Enter, callbacks)
    }

    /// Sets a list of `update` callbacks, which stops at one that makes a request.
    pub fn update_all(self, callbacks: &[Callback<M>]) -> Self {
        self.callbacks(Hook::Update, callbacks)
    }

    /// Sets a list of `exit` callbacks.
    pub fn exit_all(self, callbacks: &[Callback<M>]) -> Self {
        self.callbacks(Hook::Exit, callbacks)
    }

    /// Nests it in another state.
    pub fn parent(mut self, parent: impl StaticState<M>) -> Self {
        self.parent = Some(parent.static_key().name());
        self
    }

    /// Sets the child to enter first.
    pub fn initial(mut self, child: impl StaticState<M>) -> Self {
        self.body.initial = Some(Initial::State(child.static_key().name()));
        self
    }

    /// Has a choice, such as [`RuleDef::choose`], decide the child to enter first.
    pub fn initial_choice(mut self, choice: RuleDef<M>) -> Self {
        self.body.initial = Some(Initial::Choice(Box::new(choice)));
        self
    }

    /// Makes it go back to where it was last.
    pub fn history(mut self, history: History) -> Self {
        self.history = Some(history);
        self
    }

    /// Makes all its children active at once.
    pub fn parallel(self) -> Self {
        self.with(Item::Parallel)
    }

    /// Makes it final: its parent is done while it is active.
    pub fn final_state(self) -> Self {
        self.with(Item::Final)
    }

    /// Tells the checker that code asks for it, so that it needs no rule that leads to it.
    pub fn requested(self) -> Self {
        self.with(Item::Requested)
    }

    /// Gives it a name that it shares with other states.
    pub fn tag(self, tag: &'static str) -> Self {
        self.with(Item::Tag(tag))
    }

    /// Gives a name that it had in an earlier version, so that saves from then load.
    pub fn was(self, name: &'static str) -> Self {
        self.with(Item::Was(name))
    }

    /// Keeps this event for a later state, if none of its own rules takes it.
    pub fn hold(self, event: impl Into<HoldDef>) -> Self {
        self.with(Item::Hold(event.into().0))
    }

    /// [`hold`](Self::hold), but only for `ms`.
    pub fn hold_for(self, event: &'static str, ms: u32) -> Self {
        self.hold(HoldDef::new(event).for_ms(ms))
    }

    /// Describes it, for people.
    pub fn description(self, text: &'static str) -> Self {
        self.with(Item::Description(text))
    }

    /// Adds a rule, behind those that it has.
    pub fn rule(mut self, rule: RuleDef<M>) -> Self {
        self.body.rules.push(rule);
        self
    }

    fn with(mut self, item: Item<'static>) -> Self {
        self.body.simple.push(item);
        self
    }

    fn callbacks(mut self, hook: Hook, callbacks: &[Callback<M>]) -> Self {
        self.callbacks[hook as usize] =
            callbacks.iter().map(|&it| OwnedFunction::callback(it)).collect();
        self
    }

    fn write(self, items: &mut Items<M>) {
        let Self { name, parent, .. } = self;
        items.extend([Item::State { id: M::from_name(name).map_or(NONE, M::id), name, parent }]);
        items.extend(self.history.map(Item::History));
        for (hook, list) in Hook::ALL.into_iter().zip(self.callbacks) {
            if !list.is_empty() {
                items.push(Item::Callback(hook, ""), OwnedFunction::list(list, Some(hook)));
            }
        }
        self.body.write(items);
    }
}

impl<M: Fsm> fmt::Debug for StateDef<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StateDef")
            .field("name", &self.name)
            .field("rules", &self.body.rules)
            .finish_non_exhaustive()
    }
}

/// How [`StateDef::hold`] keeps an event. A plain name stands for one with no limit.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct HoldDef(Hold<&'static str>);

impl HoldDef {
    /// Keeps each event of this name.
    pub fn new(event: &'static str) -> Self {
        Self(Hold { event, limit: None, is_latest: false })
    }

    /// Keeps only the newest.
    pub fn latest(self) -> Self {
        Self(Hold { is_latest: true, ..self.0 })
    }

    /// Keeps it only for `ms`.
    pub fn for_ms(self, ms: u32) -> Self {
        Self(Hold { limit: Some((ms, Unit::Ms)), ..self.0 })
    }

    /// Keeps it only for this many updates.
    pub fn for_ticks(self, ticks: u32) -> Self {
        Self(Hold { limit: Some((ticks, Unit::Ticks)), ..self.0 })
    }
}

impl From<&'static str> for HoldDef {
    fn from(event: &'static str) -> Self {
        Self::new(event)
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
        (self.0.row != NONE).then_some(self.0.subject)
    }
}

impl fmt::Display for TableError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl core::error::Error for TableError {}
