//! A chart as a chip describes it: its names, states and rules, from which a reader makes the words.
//!
//! `docs/reference/firmware-formats.md` has the layout.

mod clause;
#[cfg(all(feature = "alloc", feature = "details"))]
mod read;

#[cfg(all(feature = "alloc", feature = "details"))]
pub use self::read::read;
use super::wire::{CAUSES, EFFECTS, Fields, HISTORIES, KINDS, TRIGGERS, code};
use crate::table::Chart;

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
        clauses.iter().for_each(|clause| out.numbers(&clause::numbers_of(&clause.test)));
    }
}
