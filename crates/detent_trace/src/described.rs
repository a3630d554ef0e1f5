//! What a source has said of its table.

use std::{
    collections::BTreeMap,
    fmt::{self, Write},
};

use detent_core::{
    Cause, History,
    host::{
        View,
        trace::{
            Effect, NONE, Phrase, StateKind, Trigger, What, Words, describe, description,
            messages::Message,
            phrases,
            wire::{CAUSES, EFFECTS, HISTORIES, KINDS, TRIGGERS, known},
        },
    },
};

/// The most that the words of a chip's table may take. A few bytes can describe far more.
const WORDS_BYTES: usize = 16 << 20;

/// A table as a trace describes it. Any part may be missing or senseless.
#[derive(Clone, Default)]
pub struct Described {
    /// In UTF-8, unless a piece was lost.
    pub texts: BTreeMap<Phrase, Vec<u8>>,
    /// By row.
    pub states: BTreeMap<u8, DescribedState>,
    /// By the row of a parent, or 255 for the table: the child that it enters first, and its history.
    pub parents: BTreeMap<u8, (u8, Option<History>)>,
    /// By index.
    pub rules: BTreeMap<u16, DescribedRule>,
}

/// A state of a [`Described`] table.
#[derive(Clone, Copy)]
pub struct DescribedState {
    /// 255 at the top level.
    pub parent: u8,
    /// Whether it is final or parallel.
    pub kind: StateKind,
}

/// A rule of a [`Described`] table.
#[derive(Clone)]
pub struct DescribedRule {
    /// 255 for an any-state rule.
    pub state: u8,
    /// 255 if it has none.
    pub target: u8,
    /// What its transition tells callbacks.
    pub cause: Cause,
    /// When it is tried.
    pub trigger: Trigger,
    /// What it does.
    pub effect: Effect,
    /// The choice that it is a branch of.
    pub choice: Option<u16>,
    /// Its `after`, if that is a fixed time.
    pub after_ms: Option<u32>,
    /// Whether it enters its target even if that is active.
    pub reenters: bool,
    /// The events that it is for.
    pub events: Vec<u8>,
}

impl Described {
    /// The table that a chip has described in these bytes. `None` if this release cannot read them.
    pub(crate) fn of_chip(bytes: &[u8]) -> Option<Self> {
        let chart = description::read(bytes)?;
        let mut table = Self::default();
        let mut room = WORDS_BYTES;
        let view = View::stopped(&chart);
        for part in phrases::description(view, 0) {
            if let Message::Text { phrase, .. } = part {
                let mut text = String::new();
                write!(text, "{}", view.phrase(phrase)).ok()?;
                room = room.checked_sub(text.len())?;
                table.texts.insert(phrase, text.into());
            } else {
                table.learn(part)?;
            }
        }
        Some(table)
    }

    /// Takes in a part of a description. `None` if it has a code that this release does not know.
    pub(crate) fn learn(&mut self, message: Message<'_>) -> Option<()> {
        match message {
            Message::State { row, parent, kind } => {
                self.states.insert(row, DescribedState { parent, kind: known(&KINDS, kind)? });
            }
            Message::Parent { row, initial, history } => {
                self.parents.insert(row, (initial, known(&HISTORIES, history)?));
            }
            Message::Rule { index, state, target, cause } => {
                let rule = DescribedRule {
                    state,
                    target,
                    cause: known(&CAUSES, cause)?,
                    trigger: Trigger::Poll,
                    effect: Effect::Go,
                    choice: None,
                    after_ms: None,
                    reenters: false,
                    events: Vec::new(),
                };
                self.rules.insert(index, rule);
            }
            Message::Shape { rule, trigger, effect, choice, after_ms, reenters } => {
                let (trigger, effect) = (known(&TRIGGERS, trigger)?, known(&EFFECTS, effect)?);
                if let Some(it) = self.rules.get_mut(&rule) {
                    it.trigger = trigger;
                    it.effect = effect;
                    it.choice = choice;
                    it.after_ms = after_ms;
                    it.reenters = reenters;
                }
            }
            Message::Takes { rule, event } => {
                if let Some(rule) = self.rules.get_mut(&rule)
                    && !rule.events.contains(&event)
                {
                    rule.events.push(event);
                }
            }
            Message::Text { phrase, at: 0, piece } => _ = self.texts.insert(phrase, piece.into()),
            Message::Text { phrase, at, piece } => {
                if let Some(text) = self.texts.get_mut(&phrase)
                    && text.len() == usize::from(at)
                {
                    text.extend(piece);
                }
            }
            _ => {}
        }
        Some(())
    }

    /// A phrase, with a number in the place of what has not been described.
    pub fn text(&self, phrase: Phrase) -> impl fmt::Display {
        self.phrase(phrase)
    }

    /// Says in a recorder's words that `what` happened in the state `current`.
    pub fn sentence(&self, current: u8, mut what: What) -> impl fmt::Display {
        if let What::Transition(change, Some(rule), _) = &mut what {
            change.cause = self.rules.get(rule).map_or(change.cause, |rule| rule.cause);
        }
        fmt::from_fn(move |f| describe(f, self, current, what))
    }
}

impl Words for Described {
    fn write(&self, f: &mut fmt::Formatter<'_>, phrase: Phrase) -> fmt::Result {
        let key = if let Phrase::Why(rule, _) = phrase { Phrase::Why(rule, None) } else { phrase };
        let text = self.texts.get(&key).map(|bytes| String::from_utf8_lossy(bytes));
        match (phrase, text.as_deref()) {
            // A rule may be for several events, so its text has a gap for the one that came.
            (Phrase::Why(_, Some(kind)), Some(text))
                if let Some(rest) = text.strip_prefix("event ") =>
            {
                write!(f, "event {}{rest}", self.phrase(Phrase::Event(kind)))
            }
            (_, Some(text)) => f.write_str(text),
            (Phrase::State(number) | Phrase::Event(number), None) => write!(f, "#{number}"),
            (Phrase::Why(rule, _) | Phrase::Destination(rule) | Phrase::Label(rule), None) => {
                write!(f, "rule #{rule}")
            }
            (Phrase::Refusal(rule, _), None) => write!(f, "rule #{rule} said no"),
            (Phrase::Table | Phrase::Tag(..) | Phrase::About(_), None) => Ok(()),
        }
    }

    fn target(&self, rule: u16) -> u8 {
        self.rules.get(&rule).map_or(NONE, |rule| rule.target)
    }

    fn is_the_end(&self, row: u8) -> bool {
        self.states.get(&row).is_some_and(|it| it.parent == NONE && it.kind == StateKind::Final)
    }
}
