//! A chart as a chip describes it: its names, states and rules, from which a reader makes the words.
//!
//! `docs/reference/firmware-formats.md` has the layout.

#[cfg(all(feature = "alloc", feature = "details"))]
mod read;

#[cfg(all(feature = "alloc", feature = "details"))]
pub use self::read::read;
use super::wire::{CAUSES, EFFECTS, Fields, HISTORIES, KINDS, TRIGGERS, code};
use crate::{
    definition::{Length, Unit},
    table::{Chart, Test},
};

/// The first codes of the clauses that have a length. Its kind is added.
const TIMER: u32 = 12;
const WEIGHT: u32 = 16;

/// Writes all of it. Indices that may be absent are written plus one, so that 0 is none.
pub(super) fn write(chart: &Chart, out: &mut Fields) {
    let optional = |index: u16| u32::from(index.wrapping_add(1));
    for texts in [&chart.texts, &chart.events] {
        out.number(texts.len() as u32);
        texts.iter().for_each(|text| out.text(text.as_bytes()));
    }
    let lens = [chart.labels.len(), chart.tags.len(), chart.rules.len()];
    out.numbers(&[
        chart.name.into(),
        chart.initial.into(),
        lens[0] as u32,
        lens[1] as u32,
        lens[2] as u32,
    ]);
    for (row, label) in chart.labels.iter().enumerate() {
        let node = chart.node(row as u8);
        out.bytes(&[
            node.parent,
            node.initial,
            code(&KINDS, node.kind),
            code(&HISTORIES, node.history),
        ]);
        out.number(optional(label.details.description_index()));
    }
    for tag in &*chart.tags {
        out.numbers(&[tag.row.into(), tag.name.into()]);
    }
    for rule in &*chart.rules {
        let clauses = chart.clauses_of(rule);
        out.bytes(&[
            rule.state,
            rule.target,
            code(&TRIGGERS, rule.trigger),
            code(&EFFECTS, rule.effect),
            code(&CAUSES, rule.cause),
            u8::from(rule.reenter) | u8::from(rule.carry) << 1 | u8::from(rule.repeats) << 2,
        ]);
        out.numbers(&[
            optional(rule.action),
            optional(rule.choice),
            rule.end.into(),
            clauses.len() as u32,
        ]);
        clauses.iter().for_each(|clause| out.numbers(&numbers_of(&clause.test)));
    }
}

/// A clause's code, two values, and whether they are ticks.
fn numbers_of(test: &Test) -> [u32; 4] {
    let with_length = |first_code, length, unit| {
        let (kind, first, second) = match length {
            Length::Fixed(length) => (0, length, 0),
            Length::Drawn(start, end) => (1, start, end),
            Length::Read(function) => (2, u32::from(function), 0),
            Length::ReadOnce(function) => (3, u32::from(function), 0),
        };
        [first_code + kind, first, second, u32::from(unit == Unit::Ticks)]
    };
    let (code, value) = match *test {
        Test::Timer(timer) => return with_length(TIMER, timer.length, timer.unit),
        Test::Weight(weight) => return with_length(WEIGHT, weight, Unit::Ms),
        Test::HoldFor(length, unit) => return [11, length, 0, u32::from(unit == Unit::Ticks)],
        Test::Lasted(it) => return [21, it.length, 0, u32::from(it.unit == Unit::Ticks)],
        Test::During(window) => {
            return [4, window.first, window.last, u32::from(window.unit == Unit::Ticks)];
        }
        Test::Event(kind) => (0, kind.into()),
        Test::Pattern(function) => (1, function.into()),
        Test::After(ms) => (2, ms),
        Test::AfterRead(function) => (3, function.into()),
        Test::Guard(function) => (5, function.into()),
        Test::In(row) => (6, row.into()),
        Test::HasTag(id) => (7, id.into()),
        Test::Not => (8, 0),
        Test::And => (9, 0),
        Test::Or => (10, 0),
        Test::Interrupt(_) => (20, 0),
        Test::Margin(margin) => (22, margin),
        Test::Latest => (23, 0),
    };
    [code, value, 0, 0]
}
