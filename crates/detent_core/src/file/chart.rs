//! A chart as it was written: by name, with positions.

use alloc::{string::String, vec::Vec};

use super::diagnostics::Span;
use crate::{
    History,
    table::{Action, After, Outline, RuleSpec, StateSpec},
};

/// A name, and where it stands.
#[derive(Clone, Debug, Default)]
pub(super) struct Name {
    pub(super) text: String,
    pub(super) span: Span,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Chart {
    pub(super) span: Span,
    pub(super) initial: Option<Name>,
    pub(super) stack: (usize, Span),
    pub(super) any: Vec<Rule>,
    /// In written order, each parent before its children.
    pub(super) states: Vec<State>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct State {
    pub(super) name: Name,
    /// Whether the name is made up, in place of one that has been reported.
    pub(super) stands_in: bool,
    pub(super) parent: Option<usize>,
    pub(super) initial: Option<Name>,
    pub(super) history: Option<(History, Span)>,
    pub(super) enter: Option<Name>,
    pub(super) update: Option<Name>,
    pub(super) exit: Option<Name>,
    /// Whether code asks for it, so that it needs no rule that leads to it.
    pub(super) requested: bool,
    pub(super) rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub(super) span: Span,
    pub(super) on: Option<Name>,
    pub(super) when: Option<Name>,
    pub(super) after: Option<Time>,
    pub(super) action: Action,
    /// `None` for a pop, and where a mistake has been reported.
    pub(super) target: Option<Name>,
    pub(super) reenter: bool,
    pub(super) carry: bool,
    /// Whether a part could not be read, so that what seems to be missing may not be.
    pub(super) flawed: bool,
}

#[derive(Clone, Debug)]
pub(super) enum Time {
    Ms(u32),
    Read(Name),
}

/// What an [`Outline`] borrows.
#[derive(PartialEq, Eq, Hash)]
pub(super) struct Specs<'a> {
    name: &'a str,
    initial: Option<&'a str>,
    stack: usize,
    pub(super) states: Vec<StateSpec<'a>>,
    pub(super) rules: Vec<RuleSpec<'a>>,
    any_rules: usize,
}

impl<'a> Specs<'a> {
    pub(super) fn outline(&self, events: &'a [&'a str]) -> Outline<'_, 'a> {
        let Self { name, initial, stack, ref states, ref rules, any_rules } = *self;
        Outline { name, initial, stack, states, rules, any_rules, events }
    }
}

impl Chart {
    /// The any-state rules, then those of each state.
    pub(super) fn rules(&self) -> impl Iterator<Item = &Rule> {
        self.any.iter().chain(self.states.iter().flat_map(|state| &state.rules))
    }

    pub(super) fn rules_mut(&mut self) -> impl Iterator<Item = &mut Rule> {
        self.any.iter_mut().chain(self.states.iter_mut().flat_map(|state| &mut state.rules))
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.states.iter().map(|state| state.name.text.as_str())
    }

    /// The chart without positions or functions. Every name goes through `keep`.
    pub(super) fn specs<'c, 'a>(
        &'c self,
        path: &'c str,
        keep: impl Fn(&'c str) -> &'a str,
    ) -> Specs<'a> {
        let text = |name: &'c Option<Name>| name.as_ref().map(|name| keep(&name.text));
        let states = self.states.iter().map(|state| StateSpec {
            parent: state.parent.map(|row| keep(&self.states[row].name.text)),
            initial: text(&state.initial),
            history: state.history.as_ref().map(|(history, _)| *history),
            has_update: state.update.is_some(),
            rules: state.rules.len(),
            ..StateSpec::new(crate::engine::NONE, keep(&state.name.text))
        });
        // A target that is missing has been reported. Any state stands in for it.
        let first = keep(self.names().next().unwrap_or(""));
        let rules = self.rules().map(|rule| RuleSpec {
            event: text(&rule.on),
            guard: text(&rule.when),
            after: rule.after.as_ref().map(|time| match time {
                Time::Ms(ms) => After::Ms(*ms),
                Time::Read(name) => After::Read(keep(&name.text)),
            }),
            reenter: rule.reenter,
            carry: rule.carry,
            ..RuleSpec::new(rule.action, text(&rule.target).unwrap_or(first))
        });
        Specs {
            name: keep(path),
            initial: Some(text(&self.initial).unwrap_or(first)),
            stack: self.stack.0,
            states: states.collect(),
            rules: rules.collect(),
            any_rules: self.any.len(),
        }
    }
}
