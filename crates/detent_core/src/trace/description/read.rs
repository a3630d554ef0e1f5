//! Reading a chip's description, which may be senseless, back into a chart that can be put into words.

use alloc::{boxed::Box, vec::Vec};

use serde::Deserialize;

use super::clause::from_numbers;
use crate::{
    limits::{CHOICE_DEPTH, RULES},
    table::{
        Array::Owned, Chart, Clause, Label, NO_INDEX, Node, Rule, Span, StateKind, Tag, Texts,
    },
    trace::wire::{CAUSES, EFFECTS, HISTORIES, KINDS, TRIGGERS, known},
};

/// More clauses than a rule can have. Words are made of them recursively.
const CLAUSES: u16 = 1024;
/// The bytes of a text that are kept.
const TEXT: usize = 4096;

/// The chart that `bytes` describe. It cannot be run. `None` if they describe none.
pub fn read(mut bytes: &[u8]) -> Option<Chart> {
    let bytes = &mut bytes;
    let mut chart = Chart::named(&[]);
    chart.texts = texts(bytes)?;
    chart.events = texts(bytes)?;
    let (name, initial, states, tags, rules): (u16, u16, u16, u16, u16) = take(bytes)?;
    chart.name = name;
    chart.initial = initial.try_into().ok()?;

    let (mut labels, mut nodes) = (Vec::new(), Vec::new());
    for _ in 0..u8::try_from(states).ok()? {
        let mut label = Label::BLANK;
        let mut node = Node::ALONE;
        let (parent, initial, kind, history, description) = take(bytes)?;
        node.parent = parent;
        node.initial = initial;
        node.kind = known(&KINDS, kind)?;
        node.history = known(&HISTORIES, history)?;
        label.details.set(None, optional(description));
        chart.uses.regions |= node.kind == StateKind::Parallel;
        labels.push(label);
        nodes.push(node);
    }
    chart.labels = Owned(labels);
    chart.nodes = Owned(nodes);

    let tag = |_| {
        let (row, name): (u16, u16) = take(bytes)?;
        Some(Tag { name, id: 0, row: row.try_into().ok()? })
    };
    chart.tags = Owned((0..tags).map(tag).collect::<Option<_>>()?);

    let mut all = Vec::<Rule>::new();
    let mut clauses = Vec::new();
    for index in 0..rules {
        let rule = rule(bytes, &mut clauses)?;
        let choices = core::iter::successors(all.get(usize::from(rule.choice)), |it| {
            all.get(usize::from(it.choice))
        });
        let is_sound = (rule.choice == NO_INDEX || rule.choice < index)
            && choices.count() <= CHOICE_DEPTH
            && (index + 1..=rules).contains(&rule.end)
            && all.len() < RULES;
        all.push(is_sound.then_some(rule)?);
    }
    chart.rules = Owned(all);
    chart.clauses = Owned(clauses);
    Some(chart)
}

fn take<'a, T: Deserialize<'a>>(bytes: &mut &'a [u8]) -> Option<T> {
    let (value, rest) = postcard::take_from_bytes(bytes).ok()?;
    *bytes = rest;
    Some(value)
}

fn optional(index: u16) -> u16 {
    index.wrapping_sub(1)
}

fn texts(bytes: &mut &[u8]) -> Option<Texts> {
    let count: u16 = take(bytes)?;
    let text = |_| take(bytes).map(|text: &str| Box::from(&text[..text.floor_char_boundary(TEXT)]));
    Some(Texts::Owned((0..count).map(text).collect::<Option<_>>()?))
}

fn rule(bytes: &mut &[u8], clauses: &mut Vec<Clause>) -> Option<Rule> {
    let [state, target, trigger, effect, cause, flags]: [u8; 6] = take(bytes)?;
    let [action, choice, end, count]: [u16; 4] = take(bytes)?;
    let start = u16::try_from(clauses.len()).ok()?;
    let repeats = flags & 4 != 0;
    for _ in 0..Some(count).filter(|&count| count <= CLAUSES)? {
        let mut clause = Clause::BLANK;
        clause.test = from_numbers(take(bytes)?, repeats)?;
        clauses.push(clause);
    }
    Some(Rule {
        clauses: Span { start, end: start.checked_add(count).filter(|&end| end < u16::MAX)? },
        action: optional(action),
        choice: optional(choice),
        end,
        trigger: known(&TRIGGERS, trigger)?,
        effect: known(&EFFECTS, effect)?,
        cause: known(&CAUSES, cause)?,
        state,
        target,
        reenter: flags & 1 != 0,
        carry: flags & 2 != 0,
        repeats,
        ..Rule::BLANK
    })
}
