//! A chart as it was written: by name, with positions.

use std::{fmt, ops::Range};

use detent_core::{
    History,
    host::chart::{Condition, Hold, Hook, Item, Length, RuleKind, Target, Timer, Unit, Weight},
};

use crate::{arguments::Value, diagnostics::Span, names::NameSet};

/// A name or other text, and where it stands.
#[derive(Clone, Debug, Default)]
pub(crate) struct Name {
    pub(crate) text: String,
    pub(crate) span: Span,
    /// What it means, once it is known to name a registered function.
    pub(crate) call: Option<Box<Invocation>>,
    /// Of the state in an `in(...)`, its place in the text of the guard.
    pub(crate) in_guard: Option<Range<usize>>,
}

impl Name {
    pub(crate) fn new(text: String, span: Span) -> Self {
        Self { text, span, call: None, in_guard: None }
    }
}

/// A registered function, with its arguments.
#[derive(Clone, Debug)]
pub(crate) struct Invocation {
    pub(crate) function: String,
    pub(crate) values: Vec<Value>,
}

/// What a function is registered as.
#[derive(Clone, Copy, PartialEq)]
pub enum FunctionKind {
    /// For `enter`, `update`, `exit` and `do`.
    Callback,
    /// For `when`.
    Guard,
    /// A time, a weight or a score.
    Delay,
    /// For a state's `components`.
    Component,
}

impl FunctionKind {
    pub(crate) const ALL: [Self; 4] = [Self::Callback, Self::Guard, Self::Delay, Self::Component];
}

impl fmt::Display for FunctionKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(["callback", "guard", "delay", "component"][*self as usize])
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Chart {
    pub(crate) span: Span,
    pub(crate) stack: Option<(usize, Span)>,
    pub(crate) queue: Option<(usize, Span)>,
    pub(crate) seed: bool,
    /// The events that it declares.
    pub(crate) events: Vec<Name>,
    /// Events, each with a name that it had in an earlier version.
    pub(crate) former_events: Vec<(Name, Name)>,
    /// Its claims, and then its assumptions.
    pub(crate) claims: Vec<Claim>,
    /// The keys that are given as RON's `None`, which leaves them out.
    pub(crate) nones: Vec<(&'static str, Span)>,
    /// Its `initial`, and its any-state rules.
    pub(crate) body: Body,
    /// In written order, each parent before its children.
    pub(crate) states: Vec<State>,
}

/// What both a chart and a state can have.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    pub(crate) description: Option<String>,
    pub(crate) initial: Option<Name>,
    /// Its `initial` choice, if it has one, and then its rules.
    pub(crate) rules: Vec<Rule>,
    pub(crate) holds: Vec<Hold<Name>>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct State {
    pub(crate) name: Name,
    /// Whether the name is made up, in place of one that has been reported.
    pub(crate) is_placeholder: bool,
    /// Whether it comes from an included file.
    pub(crate) is_included: bool,
    pub(crate) parent: Option<usize>,
    /// The path of the file that has its contents, until they are in their place.
    pub(crate) include: Option<Name>,
    pub(crate) history: Option<(History, Span)>,
    pub(crate) is_final: Option<Span>,
    pub(crate) is_parallel: Option<Span>,
    pub(crate) tags: Vec<Name>,
    /// The names that it had in earlier versions.
    pub(crate) was: Vec<Name>,
    pub(crate) callbacks: [Vec<Name>; Hook::COUNT],
    pub(crate) components: Vec<Name>,
    /// Whether code asks for it, so that it needs no rule that leads to it.
    pub(crate) requested: Option<Span>,
    pub(crate) body: Body,
}

/// A rule, or a branch of a choice.
#[derive(Clone, Debug)]
pub(crate) struct Rule {
    pub(crate) span: Span,
    pub(crate) kind: RuleKind,
    pub(crate) description: Option<String>,
    pub(crate) on: Vec<Name>,
    /// Its `after` and its `every`, of which a correct rule has one at most.
    pub(crate) timers: Vec<(Timer<Name>, Span)>,
    /// Such as `during`. They name nothing, so they are kept as a definition has them.
    pub(crate) clock_conditions: Vec<(Item<'static>, Span)>,
    /// Each operator before its operands.
    pub(crate) guard: Vec<Condition<Name>>,
    /// How long the guard must have passed.
    pub(crate) lasts: Option<((u32, Unit), Span)>,
    pub(crate) margin: Option<(u32, Span)>,
    /// Its `weight` or its `score`.
    pub(crate) weight: Option<Weight<Name>>,
    pub(crate) actions: Vec<Name>,
    pub(crate) target: Target<Name>,
    pub(crate) branches: Vec<Self>,
    pub(crate) reenter: bool,
    pub(crate) carry: bool,
    /// Whether a part could not be read, so that what seems to be missing may not be.
    pub(crate) has_errors: bool,
}

/// Something that is said of a chart: to be proved, or to be relied on.
#[derive(Clone, Debug)]
pub(crate) struct Claim {
    pub(crate) span: Span,
    pub(crate) kind: ClaimKind,
    /// The condition, or the name of the state, as it was written.
    pub(crate) text: String,
    /// Each operator before its operands. For a claim about one state, that it is active.
    pub(crate) condition: Vec<Condition<Name>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ClaimKind {
    Never,
    Leaves(u32, Unit),
    CanReach,
    Assume,
}

impl Claim {
    /// One whose condition is yet to be taken apart.
    pub(crate) fn new(kind: ClaimKind, text: Name) -> Self {
        let condition = match kind {
            ClaimKind::Never | ClaimKind::Assume => Condition::Function,
            ClaimKind::Leaves(..) | ClaimKind::CanReach => Condition::In,
        };
        let span = text.span.clone();
        let written = text.text.clone();
        Self { span, kind, text: written, condition: vec![condition(text)] }
    }
}

fn state_of(condition: &mut Condition<Name>) -> Option<&mut Name> {
    if let Condition::In(name) = condition { Some(name) } else { None }
}

fn function_of(condition: &mut Condition<Name>) -> Option<&mut Name> {
    if let Condition::Function(name) = condition { Some(name) } else { None }
}

impl Rule {
    /// It and all the branches inside it.
    pub(crate) fn with_branches(&self) -> Vec<&Self> {
        [self].into_iter().chain(self.branches.iter().flat_map(Self::with_branches)).collect()
    }

    fn visit(&mut self, visit: &mut impl FnMut(&mut Self)) {
        visit(self);
        self.branches.iter_mut().for_each(|branch| branch.visit(visit));
    }
}

impl Chart {
    /// The chart's own, with no row, and then each state's.
    pub(crate) fn bodies(&self) -> impl Iterator<Item = (Option<usize>, &Body)> {
        let states = self.states.iter().enumerate().map(|(row, state)| (Some(row), &state.body));
        [(None, &self.body)].into_iter().chain(states)
    }

    pub(crate) fn bodies_mut(&mut self) -> impl Iterator<Item = &mut Body> {
        [&mut self.body].into_iter().chain(self.states.iter_mut().map(|state| &mut state.body))
    }

    /// Calls `visit` with every rule and branch.
    pub(crate) fn each_rule(&mut self, mut visit: impl FnMut(&mut Rule)) {
        self.bodies_mut().flat_map(|body| &mut body.rules).for_each(|rule| rule.visit(&mut visit));
    }

    /// Calls `visit` with every name of an event.
    pub(crate) fn each_event(&mut self, mut visit: impl FnMut(&mut Name)) {
        self.each_rule(|rule| rule.on.iter_mut().for_each(&mut visit));
        self.former_events.iter_mut().for_each(|(event, _)| visit(event));
        self.bodies_mut().flat_map(|body| &mut body.holds).for_each(|hold| visit(&mut hold.event));
    }

    /// Calls `visit` with every reference to a state, and whether that may mean a tag.
    pub(crate) fn each_reference(&mut self, mut visit: impl FnMut(&mut Name, bool)) {
        self.bodies_mut().flat_map(|body| &mut body.initial).for_each(|name| visit(name, false));
        self.each_rule(|rule| {
            if let Target::State(name) | Target::Push(name) = &mut rule.target {
                visit(name, false);
            }
            rule.guard.iter_mut().filter_map(state_of).for_each(|name| visit(name, true));
        });
        let conditions = self.claims.iter_mut().flat_map(|claim| &mut claim.condition);
        conditions.filter_map(state_of).for_each(|name| visit(name, true));
    }

    /// Spells each reference as the state or tag that it means. In a part, the names of states get
    /// a `prefix`, and all other references are left for the chart around it.
    pub(crate) fn resolve_references(&mut self, prefix: Option<&str>) {
        let tags = self.states.iter().flat_map(|state| &state.tags).map(|tag| tag.text.as_str());
        let names: Vec<String> = self.names().chain(tags).map(String::from).collect();
        let count = self.states.len();
        let [states, states_and_tags] =
            [&names[..count], &names].map(|it| NameSet::new(it.iter().map(String::as_str)));
        self.each_reference(|name, may_be_tag| {
            let known = if may_be_tag { &states_and_tags } else { &states };
            if let Some(at) = known.find(&name.text).filter(|&at| at < count || prefix.is_none()) {
                name.text = format!("{}{}", prefix.unwrap_or(""), names[at]);
            }
        });
    }

    /// Calls `visit` with every name of a function.
    pub(crate) fn each_function(&mut self, mut visit: impl FnMut(FunctionKind, &mut Name)) {
        let lists = self.states.iter_mut().flat_map(|state| &mut state.callbacks);
        lists.flatten().for_each(|name| visit(FunctionKind::Callback, name));
        let components = self.states.iter_mut().flat_map(|state| &mut state.components);
        components.for_each(|name| visit(FunctionKind::Component, name));
        self.each_rule(|rule| {
            for (timer, _) in &mut rule.timers {
                if let Length::Read(name) | Length::ReadOnce(name) = &mut timer.length {
                    visit(FunctionKind::Delay, name);
                }
            }
            let guards = rule.guard.iter_mut().filter_map(function_of);
            guards.for_each(|name| visit(FunctionKind::Guard, name));
            if let Some(Weight::Read(name)) = &mut rule.weight {
                visit(FunctionKind::Delay, name);
            }
            rule.actions.iter_mut().for_each(|name| visit(FunctionKind::Callback, name));
        });
        let assumed = self.claims.iter_mut().filter(|claim| claim.kind == ClaimKind::Assume);
        let guards = assumed.flat_map(|it| &mut it.condition).filter_map(function_of);
        guards.for_each(|name| visit(FunctionKind::Guard, name));
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        self.states.iter().map(|state| state.name.text.as_str())
    }

    pub(crate) fn row_of(&self, name: &Name) -> Option<usize> {
        self.names().position(|known| known == name.text)
    }

    pub(crate) fn children(&self, row: usize) -> impl Iterator<Item = usize> {
        (row + 1..self.states.len()).filter(move |&child| self.states[child].parent == Some(row))
    }
}
