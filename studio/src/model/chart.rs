//! A table as the page draws it. Whatever a trace has said, this is a tree, and its references hold.

use std::{
    iter::successors,
    sync::atomic::{AtomicU32, Ordering::Relaxed},
};

use detent_core::{
    History,
    limits::{CHOICE_DEPTH, DEPTH, RULES},
};
use detent_trace::studio::{Described, DescribedRule, Effect, NONE, Phrase, StateKind, Trigger};
use serde::Serialize;

/// States are named by row, rules by index and events by kind.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Chart {
    /// No other chart has it.
    pub id: u32,
    /// The path of the machine type, or the number of a board's source.
    #[serde(rename = "type")]
    pub type_name: String,
    pub name: String,
    pub initial: Option<u8>,
    pub states: Vec<State>,
    pub rules: Vec<Rule>,
    pub events: Vec<Event>,
    /// For the sentences of a recorder.
    #[serde(skip)]
    pub words: Described,
}

#[derive(PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct State {
    pub name: String,
    pub parent: Option<u8>,
    pub is_final: bool,
    pub is_parallel: bool,
    pub initial: Option<u8>,
    #[cfg_attr(test, ts(type = r#""shallow" | "deep" | null"#))]
    pub history: Option<&'static str>,
    pub tags: Vec<String>,
    pub about: String,
}

#[derive(PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    /// `None` for an any-state rule.
    pub state: Option<u8>,
    pub target: Option<u8>,
    #[serde(with = "TriggerName")]
    #[cfg_attr(test, ts(as = "TriggerName"))]
    pub trigger: Trigger,
    #[serde(with = "EffectName")]
    #[cfg_attr(test, ts(as = "EffectName"))]
    pub effect: Effect,
    /// The choice that it is a branch of, which comes before it.
    pub choice: Option<u16>,
    pub label: String,
    pub events: Vec<u8>,
    #[serde(skip)]
    pub after_ms: Option<u32>,
    #[serde(skip)]
    pub reenters: bool,
}

#[derive(PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(rename_all = "camelCase")]
pub struct Event {
    pub name: String,
    /// If so, Studio cannot send it.
    pub has_data: bool,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(remote = "Trigger", rename_all = "lowercase")]
enum TriggerName {
    Event,
    Poll,
    Always,
    Done,
    Initial,
    Branch,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
#[serde(remote = "Effect", rename_all = "lowercase")]
enum EffectName {
    Stay,
    Go,
    Push,
    Pop,
    Choose,
    Random,
    Best,
    Hold,
}

impl Chart {
    pub fn new(words: Described, type_name: String, events_with_data: &[u8]) -> Self {
        static IDS: AtomicU32 = AtomicU32::new(1);
        let text = |phrase| words.text(phrase).to_string();
        let count = words.states.range(..NONE).next_back().map_or(0, |(&last, _)| last + 1);
        let parents = parents(&words, count);
        let initial_of = |row: Option<u8>| {
            let &(child, _) = words.parents.get(&row.unwrap_or(NONE))?;
            (parents.get(usize::from(child)) == Some(&row)).then_some(child)
        };
        let state = |row: u8| {
            let kind = words.states.get(&row).map(|state| state.kind);
            let tags = words.texts.range(Phrase::Tag(row, 0)..=Phrase::Tag(row, u16::MAX));
            let history = words.parents.get(&row).and_then(|&(_, history)| history);
            State {
                name: text(Phrase::State(row)),
                parent: parents[usize::from(row)],
                is_final: kind == Some(StateKind::Final),
                is_parallel: kind == Some(StateKind::Parallel),
                initial: initial_of(Some(row)),
                history: history.map(|it| if it == History::Deep { "deep" } else { "shallow" }),
                tags: tags.map(|(&tag, _)| text(tag)).collect(),
                about: text(Phrase::About(row)),
            }
        };
        let rules = words.rules.range(..RULES as u16).next_back().map_or(0, |(&last, _)| last + 1);
        let rule =
            |index| Rule::new(index, words.rules.get(&index), text(Phrase::Label(index)), count);
        let events = (0..NONE).take_while(|&kind| words.texts.contains_key(&Phrase::Event(kind)));
        let event = |kind| Event {
            name: text(Phrase::Event(kind)),
            has_data: events_with_data.contains(&kind),
        };
        Self {
            id: IDS.fetch_add(1, Relaxed),
            type_name,
            name: text(Phrase::Table),
            initial: initial_of(None),
            states: (0..count).map(state).collect(),
            rules: (0..rules).map(rule).collect(),
            events: events.map(event).collect(),
            words,
        }
    }

    /// Whether it differs from `other` only by its id.
    pub fn is_like(&self, other: &Self) -> bool {
        (&self.states, &self.rules, &self.events, self.initial, &self.words.texts)
            == (&other.states, &other.rules, &other.events, other.initial, &other.words.texts)
    }

    pub fn state(&self, row: u8) -> Option<&State> {
        self.states.get(usize::from(row))
    }

    pub fn rule(&self, index: u16) -> Option<&Rule> {
        self.rules.get(usize::from(index))
    }

    pub fn name_of(&self, row: u8) -> &str {
        self.state(row).map_or("?", |state| &state.name)
    }

    pub fn event_name(&self, kind: u8) -> &str {
        self.events.get(usize::from(kind)).map_or("?", |event| &event.name)
    }

    pub fn row_named(&self, name: &str) -> Option<u8> {
        self.rows().find(|&row| self.name_of(row) == name)
    }

    pub fn rows(&self) -> impl Iterator<Item = u8> + use<> {
        0..self.states.len() as u8
    }

    pub fn parent(&self, row: u8) -> Option<u8> {
        self.state(row)?.parent
    }

    /// A state and those around it. Empty if there is no such state.
    pub fn outwards(&self, row: u8) -> impl Iterator<Item = u8> {
        successors(self.state(row).map(|_| row), |&row| self.parent(row))
    }

    /// Whether `inner` is `outer` or lies in it. `None` is the table as a whole.
    pub fn contains(&self, outer: Option<u8>, inner: Option<u8>) -> bool {
        outer.is_none()
            || inner.is_some_and(|inner| self.outwards(inner).any(|it| Some(it) == outer))
    }

    pub fn indexed_rules(&self) -> impl Iterator<Item = (u16, &Rule)> {
        (0..).zip(&self.rules)
    }

    /// A rule, and the choices that it is a branch of.
    pub fn choices(&self, index: u16) -> impl Iterator<Item = u16> {
        successors(Some(index), |&index| self.rule(index)?.choice).take(CHOICE_DEPTH + 1)
    }

    /// The rule that `index` is, or is a branch of.
    pub fn root(&self, index: u16) -> u16 {
        self.choices(index).last().unwrap_or(index)
    }

    /// A rule much as `table!` has it: `on Hit → Stunned`.
    pub fn line(&self, index: u16) -> String {
        let Some(rule) = self.rule(index) else { return format!("rule #{index}") };
        let goal = match (rule.target, rule.effect) {
            (Some(row), _) => self.name_of(row),
            (_, Effect::Pop) => "pop",
            (_, effect) if let Some(choice) = effect.choice() => choice,
            _ => return rule.label.clone(),
        };
        format!("{} → {goal}", rule.label).trim_start().into()
    }
}

/// By row. A state whose parents do not soon come to an end is put at the top level.
fn parents(words: &Described, count: u8) -> Vec<Option<u8>> {
    let parent = |row: &u8| Some(words.states.get(row)?.parent).filter(|&parent| parent < count);
    let has_root = |row: u8| successors(Some(row), parent).nth(DEPTH).is_none();
    (0..count).map(|row| parent(&row).filter(|_| has_root(row))).collect()
}

impl Rule {
    fn new(index: u16, described: Option<&DescribedRule>, label: String, states: u8) -> Self {
        let row = |row: u8| (row < states).then_some(row);
        Self {
            state: described.and_then(|it| row(it.state)),
            target: described.and_then(|it| row(it.target)),
            // One whose frame was lost is a branch of nothing, and so is not shown.
            trigger: described.map_or(Trigger::Branch, |it| it.trigger),
            effect: described.map_or(Effect::Stay, |it| it.effect),
            choice: described.and_then(|it| it.choice).filter(|&choice| choice < index),
            label,
            events: described.map(|it| it.events.clone()).unwrap_or_default(),
            after_ms: described.and_then(|it| it.after_ms),
            reenters: described.is_some_and(|it| it.reenters),
        }
    }

    pub fn is_choice(&self) -> bool {
        self.effect.choice().is_some()
    }

    /// Whether it is tried on every update.
    pub fn recurs(&self) -> bool {
        matches!(self.trigger, Trigger::Poll | Trigger::Always)
    }
}
