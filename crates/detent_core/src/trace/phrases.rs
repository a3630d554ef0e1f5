//! A table as messages in words, which is how a game tells Studio of one.

use core::fmt::{self, Write};

use super::{
    messages::{GAME_VERSION, Message},
    wire::{CAUSES, EFFECTS, HISTORIES, KINDS, PIECE, TRIGGERS, code},
    words::{Phrase, Words},
};
use crate::{
    Cause, StateInfo,
    definition::{Length, NONE, Unit},
    engine::View,
    table::{Chart, Effect, NO_INDEX, Rule, Test, TimerSlots},
};

/// All that a reader needs to know of a table. The texts are yet to be [filled](fill) in.
pub fn description(view: View<'_>, time_ms: u32) -> impl Iterator<Item = Message<'static>> {
    let chart = view.chart;
    let states = StateInfo::all(view).flat_map(move |state| {
        let row = state.row;
        let node = chart.node(state.row);
        let initial = node.initial;
        let history = code(&HISTORIES, node.history);
        [
            Some(Message::State { row, parent: node.parent, kind: code(&KINDS, node.kind) }),
            Some(text(Phrase::State(row))),
            (!chart.is_flat && !node.is_leaf()).then_some(Message::Parent {
                row,
                initial,
                history,
            }),
            state.description().map(|_| text(Phrase::About(row))),
        ]
    });
    let tags = (0..u16::MAX).zip(&*chart.tags).map(|(at, tag)| text(Phrase::Tag(tag.row, at)));
    let events = (0..NONE).zip(chart.events.iter()).map(|(kind, _)| text(Phrase::Event(kind)));
    let rules = (0..u16::MAX).zip(&*chart.rules).flat_map(move |(at, it)| rule(chart, at, it));
    let hello = [
        Message::Hello { version: GAME_VERSION, time_ms },
        text(Phrase::Table),
        Message::Parent { row: NONE, initial: chart.initial, history: 0 },
    ];
    let parts = hello.into_iter().chain(states.flatten()).chain(tags).chain(events).chain(rules);
    parts.chain([Message::Described])
}

fn text(phrase: Phrase) -> Message<'static> {
    Message::Text { phrase, at: 0, piece: &[] }
}

fn rule<'a>(
    chart: &'a Chart,
    index: u16,
    rule: &'a Rule,
) -> impl Iterator<Item = Message<'static>> {
    let cause = match rule.effect {
        Effect::Push => Cause::Push,
        Effect::Pop => Cause::Pop,
        _ => rule.cause,
    };
    let tests = || chart.clauses_of(rule).iter().map(|clause| clause.test);
    let after_ms = tests().find_map(|test| match test {
        Test::After(ms) => Some(ms),
        Test::Timer(TimerSlots { length: Length::Fixed(ms), unit: Unit::Ms, .. }) => {
            Some(ms).filter(|_| !rule.repeats)
        }
        _ => None,
    });
    let facts = [
        Message::Rule {
            index,
            state: rule.state,
            target: rule.target,
            cause: code(&CAUSES, cause),
        },
        Message::Shape {
            rule: index,
            trigger: code(&TRIGGERS, rule.trigger),
            effect: code(&EFFECTS, rule.effect),
            choice: Some(rule.choice).filter(|&choice| choice != NO_INDEX),
            after_ms,
            reenters: rule.reenter,
        },
    ];
    let events = tests().filter_map(move |test| match test {
        Test::Event(event) => Some(Message::Takes { rule: index, event }),
        _ => None,
    });

    let can_refuse =
        (rule.clauses.start..).zip(tests()).filter(|(_, it)| it.is_worth_telling(true));
    // A choice in which no weight or score counts blames that of its first branch.
    let first_branch = chart
        .branches(index)
        .next()
        .filter(|_| matches!(rule.effect, Effect::Random | Effect::Best));
    let refusals = (can_refuse.map(|(clause, _)| clause))
        .chain(first_branch.map(|(_, branch)| branch.clauses.end.wrapping_sub(1)))
        .map(move |clause| Phrase::Refusal(index, clause));
    // Only conflicts and scores name a destination alone.
    let has_score = chart.rule(rule.choice).is_some_and(|choice| choice.effect == Effect::Best);
    let destination = (chart.uses.regions || has_score).then_some(Phrase::Destination(index));
    let phrases = [Phrase::Why(index, None), Phrase::Label(index)];
    let phrases = phrases.into_iter().chain(destination).chain(refusals);
    facts.into_iter().chain(events).chain(phrases.map(text))
}

/// A part of a description as it is sent: of a text, the piece from byte `at` on. The `bool` is
/// whether another piece follows.
pub fn fill<'a>(
    view: &View<'_>,
    part: Message<'a>,
    at: u16,
    bytes: &'a mut [u8; PIECE],
) -> (Message<'a>, bool) {
    let Message::Text { phrase, .. } = part else { return (part, false) };
    let mut piece = Piece { skip: at.into(), bytes, len: 0 };
    let has_more = write!(piece, "{}", view.phrase(phrase)).is_err();
    let Piece { bytes, len, .. } = piece;
    (Message::Text { phrase, at, piece: bytes.get(..len).unwrap_or(&[]) }, has_more)
}

/// One piece of a text. Writing fails if there is more after it.
struct Piece<'a> {
    skip: usize,
    bytes: &'a mut [u8; PIECE],
    len: usize,
}

impl Write for Piece<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for byte in text.bytes().skip(self.skip) {
            *self.bytes.get_mut(self.len).ok_or(fmt::Error)? = byte;
            self.len += 1;
        }
        self.skip = self.skip.saturating_sub(text.len());
        Ok(())
    }
}
