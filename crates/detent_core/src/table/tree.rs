//! The const code behind [`table!`](crate::table): from the written tree to a [`Table`].

use super::{
    Probes, Table, Ticks,
    outline::{Action, After, History, Outline, RuleSpec, StateSpec, same},
    shape::{Node, Rule, Shape},
};
use crate::{
    Callback, Delay, Events, Fsm, Guard,
    engine::{Hook, NONE},
};

/// A state with its callbacks.
pub struct StateLine<M: Fsm> {
    pub(super) spec: StateSpec<'static>,
    pub(super) callbacks: [Option<Callback<M>>; 3],
}

#[expect(missing_docs, reason = "each is the keyword of the same name")]
impl<M: Fsm> StateLine<M> {
    pub const fn new(id: u8, name: &'static str) -> Self {
        Self { spec: StateSpec::new(id, name), callbacks: [None; 3] }
    }

    /// Stops the compiler with `message` if the line that starts with `keyword` was given already.
    pub const fn without(self, keyword: &str, message: &str) -> Self {
        let [enter, update, exit] = &self.callbacks;
        let given = (same(keyword, "enter") && enter.is_some())
            || (same(keyword, "update") && update.is_some())
            || (same(keyword, "exit") && exit.is_some())
            || (same(keyword, "initial") && self.spec.initial.is_some())
            || (same(keyword, "history") && self.spec.history.is_some());
        assert!(!given, "{}", message);
        self
    }

    pub const fn callback(mut self, hook: Hook, callback: Callback<M>) -> Self {
        self.callbacks[hook as usize] = Some(callback);
        self.spec.has_update |= matches!(hook, Hook::Update);
        self
    }

    pub const fn initial(mut self, child: &'static str) -> Self {
        self.spec.initial = Some(child);
        self
    }

    pub const fn history(mut self, history: History) -> Self {
        self.spec.history = Some(history);
        self
    }
}

/// A rule with its functions.
pub struct RuleLine<M: Fsm> {
    pub(super) spec: RuleSpec<'static>,
    pub(super) probes: Probes<M>,
}

#[expect(missing_docs, reason = "each is the keyword of the same name")]
impl<M: Fsm> RuleLine<M> {
    pub const fn new(action: Action, target: &'static str) -> Self {
        Self { spec: RuleSpec::new(action, target), probes: Probes::NONE }
    }

    pub const fn on(mut self, event: &'static str) -> Self {
        self.spec.event = Some(event);
        self
    }

    pub const fn when(mut self, name: &'static str, guard: Guard<M>) -> Self {
        self.spec.guard = Some(name);
        self.probes.guard = Some(guard);
        self
    }

    pub const fn after_ms(mut self, ms: u32) -> Self {
        self.spec.after = Some(After::Ms(ms));
        self
    }

    pub const fn after(mut self, name: &'static str, delay: Delay<M>) -> Self {
        self.spec.after = Some(After::Read(name));
        self.probes.delay = Some(delay);
        self
    }

    pub const fn reenter(mut self) -> Self {
        self.spec.reenter = true;
        self
    }

    pub const fn carry(mut self) -> Self {
        self.spec.carry = true;
        self
    }
}

/// A state with all that is written inside it.
pub struct Branch<M: Fsm> {
    /// The state.
    pub state: StateLine<M>,
    /// Its rules.
    pub rules: &'static [RuleLine<M>],
    /// Its children.
    pub children: &'static [Branch<M>],
}

/// A table as written.
pub struct Tree<M: Fsm> {
    /// The name that saves refer to.
    pub name: &'static str,
    /// The state to start in, if not the first.
    pub initial: Option<&'static str>,
    /// The depth of the stack.
    pub stack: usize,
    /// The any-state rules.
    pub any: &'static [RuleLine<M>],
    /// The top-level states.
    pub states: &'static [Branch<M>],
}

impl<M: Fsm> Tree<M> {
    /// How many states and how many rules it has.
    pub const fn count(&self) -> (usize, usize) {
        count(self.states, (0, self.any.len()))
    }
}

const fn count<M: Fsm>(mut branches: &[Branch<M>], mut sum: (usize, usize)) -> (usize, usize) {
    while let [branch, rest @ ..] = branches {
        sum = count(branch.children, (sum.0 + 1, sum.1 + branch.rules.len()));
        branches = rest;
    }
    sum
}

/// A [`Tree`] of `S` states and `R` rules as lists.
pub struct Flattened<M: Fsm, const S: usize, const R: usize> {
    tree: &'static Tree<M>,
    states: [StateSpec<'static>; S],
    callbacks: [[Option<Callback<M>>; 3]; S],
    rules: [RuleSpec<'static>; R],
    probes: [Probes<M>; R],
    filled: (usize, usize),
}

impl<M: Fsm, const S: usize, const R: usize> Flattened<M, S, R> {
    /// Lists the states in written order, each parent before its children.
    pub const fn new(tree: &'static Tree<M>) -> Self {
        let mut lists = Self {
            tree,
            states: [StateSpec::new(NONE, ""); S],
            callbacks: [[None; 3]; S],
            rules: [RuleSpec::new(Action::Go, ""); R],
            probes: [Probes::NONE; R],
            filled: (0, 0),
        };
        lists.add_rules(tree.any);
        lists.add_states(tree.states, None);
        lists
    }

    const fn add_states(&mut self, mut branches: &[Branch<M>], parent: Option<&'static str>) {
        while let [branch, rest @ ..] = branches {
            let spec = StateSpec { parent, rules: branch.rules.len(), ..branch.state.spec };
            self.states[self.filled.0] = spec;
            self.callbacks[self.filled.0] = branch.state.callbacks;
            self.filled.0 += 1;
            self.add_rules(branch.rules);
            self.add_states(branch.children, Some(spec.name));
            branches = rest;
        }
    }

    const fn add_rules(&mut self, mut rules: &[RuleLine<M>]) {
        while let [rule, rest @ ..] = rules {
            self.rules[self.filled.1] = rule.spec;
            self.probes[self.filled.1] = rule.probes;
            self.filled.1 += 1;
            rules = rest;
        }
    }

    /// The lists without their functions.
    pub const fn outline(&self) -> Outline<'_, 'static> {
        Outline {
            name: self.tree.name,
            initial: self.tree.initial,
            stack: self.tree.stack,
            states: &self.states,
            rules: &self.rules,
            any_rules: self.tree.any.len(),
            events: M::Event::NAMES,
        }
    }
}

/// What a [`Table`] with `I` ids points at.
pub struct Arrays<M: Fsm, const S: usize, const R: usize, const I: usize> {
    nodes: [Node; S],
    callbacks: [[Option<Callback<M>>; 3]; S],
    rules: [Rule; R],
    probes: [Probes<M>; R],
    index: [u8; I],
}

impl<M: Fsm, const S: usize, const R: usize, const I: usize> Arrays<M, S, R, I> {
    /// Checks the table. A mistake stops the compiler.
    pub const fn new(lists: &'static Flattened<M, S, R>) -> Self {
        let outline = lists.outline();
        if let Some(fault) = outline.faults().next_fault() {
            fault.fail();
        }
        let mut arrays = Self {
            nodes: [Node::ALONE; S],
            callbacks: lists.callbacks,
            rules: [Rule::BLANK; R],
            probes: lists.probes,
            index: [NONE; I],
        };
        outline.fill(&mut arrays.nodes, &mut arrays.rules, &mut arrays.index);
        arrays
    }

    /// The finished table, for an enum of `V` variants.
    pub const fn table<const V: usize>(&'static self, outline: &Outline<'_, 'static>) -> Table<M>
    where
        M: Fsm<PerState<Callback<M>> = [Callback<M>; V]>,
    {
        let shape = Shape::new(outline, &self.nodes, &self.rules, &self.index);
        let mut ticks = [Ticks::<M>::entry(&shape, None); V];
        let mut row = 0;
        while row < S {
            ticks[row] = Ticks::<M>::entry(&shape, self.callbacks[row][Hook::Update as usize]);
            row += 1;
        }
        let (callbacks, ask) = (self.callbacks.as_flattened(), super::ask(&shape));
        Table { shape, callbacks, probes: &self.probes, ask, ticks: Ticks::new(ticks) }
    }
}
