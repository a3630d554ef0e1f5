//! What a chart file says that its table does not.

use detent_core::host::chart::Item;

use crate::{
    chart::{Chart, Claim},
    diagnostics::Span,
};

/// A chart's claims and assumptions, and where each of its states and rules is written. A `table!`
/// has no such places.
#[derive(Clone, Default)]
pub(crate) struct Written {
    pub(super) claims: Vec<Claim>,
    pub(super) states: Vec<Span>,
    pub(super) rules: Vec<Span>,
}

impl Written {
    pub(crate) fn of(chart: &Chart) -> Self {
        let mut written = Self { claims: chart.claims.clone(), ..Self::default() };
        let lowered = chart.lower(|_| None);
        for (item, origin) in lowered.items.iter().zip(&lowered.origins) {
            match item {
                Item::State { .. } => written.states.push(origin.span.clone()),
                Item::Rule(_) | Item::Hold(..) => written.rules.push(origin.span.clone()),
                _ => {}
            }
        }
        written
    }
}
