//! A chart as it was written: by name, with positions.

use alloc::{boxed::Box, string::String, vec::Vec};
use core::{fmt, ops::Range};

use super::{arguments::Value, diagnostics::Span};
use crate::{
    History,
    definition::{Hook, Length, RuleKind, Unit, Window},
};

/// A name or other text, and where it stands.
#[derive(Clone, Debug, Default)]
pub(super) struct Name {
    pub(super) text: String,
    pub(super) span: Span,
    /// What it means, once it is known to name a registered function.
    pub(super) call: Option<Box<Call>>,
    /// Of the state in an `in(...)`, its place in the text of the guard.
    pub(super) in_guard: Option<Range<usize>>,
}

impl Name {
    pub(super) fn new(text: String, span: Span) -> Self {
        Self { text, span, call: None, in_guard: None }
    }
}

/// A registered function, with its arguments.
#[derive(Clone, Debug)]
pub(super) struct Call {
    pub(super) function: String,
    pub(super) values: Vec<Value>,
}

/// What a function is registered as.
#[derive(Clone, Copy, PartialEq)]
pub enum FunctionKind {
    /// For `enter`, `update`, `exit` and `do`.
    Callback,
    /// For `when`.
    Guard,
    /// A time or a weight.
    Delay,
}

impl FunctionKind {
    pub(super) const ALL: [Self; 3] = [Self::Callback, Self::Guard, Self::Delay];
}

impl fmt::Display for FunctionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["callback", "guard", "delay"][*self as usize])
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Chart {
    pub(super) span: Span,
    /// Whether it says that it is in version 1, whose guards are only names.
    pub(super) is_version_1: bool,
    /// Whether it says that it is in version 2, or has a key that needs that.
    pub(super) is_version_2: bool,
    pub(super) stack: Option<(usize, Span)>,
    pub(super) queue: Option<(usize, Span)>,
    pub(super) seed: bool,
    /// The events that it declares.
    pub(super) events: Vec<Name>,
    /// The keys that are given as RON's `None`, which leaves them out.
    pub(super) nones: Vec<(&'static str, Span)>,
    /// Its `initial`, and its any-state rules.
    pub(super) body: Body,
    /// In written order, each parent before its children.
    pub(super) states: Vec<State>,
}

/// What both a chart and a state can have.
#[derive(Clone, Debug, Default)]
pub(super) struct Body {
    pub(super) description: Option<String>,
    pub(super) initial: Option<Name>,
    /// Its `initial` choice, if it has one, and then its rules.
    pub(super) rules: Vec<Rule>,
    pub(super) holds: Vec<(Name, Option<u32>)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub(super) name: Name,
    /// Whether the name is made up, in place of one that has been reported.
    pub(super) stands_in: bool,
    /// Whether it comes from an included file.
    pub(super) is_included: bool,
    pub(super) parent: Option<usize>,
    /// The path of the file that has its contents, until they are in their place.
    pub(super) include: Option<Name>,
    pub(super) history: Option<(History, Span)>,
    pub(super) is_final: Option<Span>,
    pub(super) is_parallel: Option<Span>,
    pub(super) tags: Vec<Name>,
    pub(super) callbacks: [Callbacks; Hook::COUNT],
    /// Whether code asks for it, so that it needs no rule that leads to it.
    pub(super) requested: bool,
    pub(super) body: Body,
}

/// A list of callbacks or actions.
#[derive(Clone, Debug, Default)]
pub(super) struct Callbacks {
    pub(super) names: Vec<Name>,
    /// They as one name. See [`Chart::join_callbacks`].
    pub(super) joined: String,
}

/// A rule, or a branch of a choice.
#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub(super) span: Span,
    pub(super) kind: RuleKind,
    pub(super) description: Option<String>,
    pub(super) on: Vec<Name>,
    /// Its `after` and its `every`, of which a correct rule has one at most.
    pub(super) timers: Vec<Timer>,
    pub(super) during: Option<(Window, Span)>,
    /// Each operator before its operands.
    pub(super) guard: Vec<Condition>,
    pub(super) weight: Option<Weight>,
    pub(super) actions: Callbacks,
    pub(super) target: Target,
    pub(super) branches: Vec<Self>,
    pub(super) reenter: bool,
    pub(super) carry: bool,
    /// Whether a part could not be read, so that what seems to be missing may not be.
    pub(super) flawed: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Target {
    Stay,
    State(Name),
    Push(Name),
    Pop,
    Choose,
    Random,
}

#[derive(Clone, Debug)]
pub(super) struct Timer {
    pub(super) length: Length<Name>,
    pub(super) unit: Unit,
    pub(super) repeats: bool,
    pub(super) span: Span,
}

#[derive(Clone, Debug)]
pub(super) enum Condition {
    Not,
    And,
    Or,
    Function(Name),
    In(Name),
}

#[derive(Clone, Debug)]
pub(super) enum Weight {
    Fixed(u32),
    Read(Name),
}

impl Target {
    pub(super) fn state(&self) -> Option<&Name> {
        if let Self::State(name) | Self::Push(name) = self { Some(name) } else { None }
    }
}

impl Rule {
    /// It and all the branches inside it.
    pub(super) fn with_branches(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.branches.iter().flat_map(Self::with_branches)).collect()
    }

    fn visit(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.branches.iter_mut().for_each(|branch| branch.visit(visit));
    }
}

impl Chart {
    /// The chart's own, with no row, and then each state's.
    pub(super) fn bodies(&self) -> impl Iterator<Item = (Option<usize>, &Body)> {
        let states = self.states.iter().enumerate().map(|(row, state)| (Some(row), &state.body));
        [(None, &self.body)].into_iter().chain(states)
    }

    pub(super) fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Body> {
        [&mut self.body].into_iter().chain(self.states.iter_mut().map(|state| &mut state.body))
    }

    /// Calls `visit` with every rule and branch.
    pub(super) fn each_rule(&mut self, mut visit: impl FnMut(&mut Rule)) {
        self.bodies_mut().flat_map(|body| &mut body.rules).for_each(|rule| rule.visit(&mut visit));
    }

    /// Calls `visit` with every name of an event.
    pub(super) fn each_event(&mut self, mut visit: impl FnMut(&mut Name)) {
        self.each_rule(|rule| rule.on.iter_mut().for_each(&mut visit));
        self.bodies_mut().flat_map(|body| &mut body.holds).for_each(|(event, _)| visit(event));
    }

    /// Calls `visit` with every reference to a state, and whether that may mean a tag.
    pub(super) fn each_reference(&mut self, mut visit: impl FnMut(&mut Name, bool)) {
        self.bodies_mut().flat_map(|body| &mut body.initial).for_each(|name| visit(name, false));
        self.each_rule(|rule| {
            if let Target::State(name) | Target::Push(name) = &mut rule.target {
                visit(name, false);
            }
            for condition in &mut rule.guard {
                if let Condition::In(name) = condition {
                    visit(name, true);
                }
            }
        });
    }

    /// Calls `visit` with every name of a function.
    pub(super) fn each_function(&mut self, mut visit: impl FnMut(FunctionKind, &mut Name)) {
        let lists = self.states.iter_mut().flat_map(|state| &mut state.callbacks);
        lists.flat_map(|list| &mut list.names).for_each(|name| visit(FunctionKind::Callback, name));
        self.each_rule(|rule| {
            for timer in &mut rule.timers {
                if let Length::Read(name) | Length::ReadOnce(name) = &mut timer.length {
                    visit(FunctionKind::Delay, name);
                }
            }
            for condition in &mut rule.guard {
                if let Condition::Function(name) = condition {
                    visit(FunctionKind::Guard, name);
                }
            }
            if let Some(Weight::Read(name)) = &mut rule.weight {
                visit(FunctionKind::Delay, name);
            }
            rule.actions.names.iter_mut().for_each(|name| visit(FunctionKind::Callback, name));
        });
    }

    /// Gives each list of callbacks its one name.
    pub(super) fn join_callbacks(&mut self) {
        let join = |list: &mut Callbacks| {
            list.joined =
                list.names.iter().map(|name| name.text.as_str()).collect::<Vec<_>>().join(", ");
        };
        self.states.iter_mut().flat_map(|state| &mut state.callbacks).for_each(join);
        self.each_rule(|rule| join(&mut rule.actions));
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.states.iter().map(|state| state.name.text.as_str())
    }

    pub(super) fn row_of(&self, name: &Name) -> Option<usize> {
        self.names().position(|known| known == name.text)
    }

    /// `row`, its parent, and so on outwards.
    pub(super) fn outwards(&self, row: usize) -> impl Iterator<Item = usize> {
        core::iter::successors(Some(row), |&row| self.states[row].parent)
    }

    pub(super) fn children(&self, row: usize) -> impl Iterator<Item = usize> {
        (row + 1..self.states.len()).filter(move |&child| self.states[child].parent == Some(row))
    }
}
