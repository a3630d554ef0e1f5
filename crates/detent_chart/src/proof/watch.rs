//! Checks claims on a real machine as it runs, which is where callbacks can break them.

use std::sync::Arc;

use detent_core::{
    Cause, Recording,
    host::{
        Chart, Position, View,
        chart::Unit,
        search::{Program, What},
    },
};

use super::{coverage::Coverage, formula::Formula};
use crate::chart::{Claim, ClaimKind};

/// Follows one machine for the test rig.
pub struct Watch {
    /// Each claim, and how long its state has been active if it is.
    claims: Vec<(Claim, Formula, Option<u32>)>,
    /// The active states and their clocks, as of the last step.
    clocks: Vec<(u8, u32)>,
    /// The time of the newest record that has been read.
    read_until: u32,
    coverage: Coverage,
}

impl Watch {
    pub(super) fn new(
        program: Arc<Program>,
        claims: impl Iterator<Item = (Claim, Formula)>,
    ) -> Self {
        let claims = claims.map(|(claim, formula)| (claim, formula, None)).collect();
        Self { claims, clocks: Vec::new(), read_until: 0, coverage: Coverage::new(program) }
    }

    /// Whether it is for this chart.
    pub fn is_of(&self, chart: &Chart) -> bool {
        self.coverage.is_of(chart)
    }

    /// What the machine has reached.
    pub fn coverage(&self) -> &Coverage {
        &self.coverage
    }

    /// Looks at the machine after a call or a frame, and says what is wrong.
    pub fn step(
        &mut self,
        view: View<'_>,
        recording: Option<Recording<'_>>,
        was_frame: bool,
    ) -> Result<(), String> {
        view.leaves().for_each(|leaf| self.coverage.add_leaf(leaf));
        let records = || recording.iter().flat_map(Recording::iter).rev();
        let newest = records().next().map_or(0, |record| record.time_ms());
        // The recorder's time goes back only if it has begun anew.
        let since =
            Some(std::mem::replace(&mut self.read_until, newest)).filter(|&it| it <= newest);
        for record in records().take_while(|record| Some(record.time_ms()) >= since) {
            let (entry, chart) = record.entry();
            if self.is_of(chart) {
                self.coverage.add(entry.what, entry.current);
                if !self.claims.is_empty() && is_undeclared(chart, entry.what) {
                    return Err(format!(
                        "code has asked for `{}`, so the claims are not proved of this machine: mark \
                         the state `requested`",
                        record.to().unwrap_or("")
                    ));
                }
            }
        }

        let clocks: Vec<_> = view.active_rows().map(|row| (row, view.clock(row))).collect();
        let passed = time_at_rest(&self.clocks, &clocks);
        self.clocks = clocks;
        for (claim, formula, stay) in &mut self.claims {
            let is_active = formula.holds(&view);
            let is_broken = match claim.kind {
                ClaimKind::Never => is_active && view.cursor.is_running(),
                ClaimKind::Leaves(longest, unit) => {
                    let added = match unit {
                        // A frame in which it moves may have come late, so that is not counted.
                        Unit::Ms => passed.unwrap_or(0),
                        Unit::Ticks => u32::from(was_frame && passed != Some(0)),
                    };
                    let so_far = stay.map(|so_far| so_far.saturating_add(added));
                    *stay = is_active.then_some(so_far.unwrap_or(0));
                    so_far > Some(longest)
                }
                ClaimKind::CanReach | ClaimKind::Assume => false,
            };
            if is_broken {
                return Err(format!("the claim `{claim}` is broken, in {view:?}"));
            }
        }
        Ok(())
    }
}

/// Whether it is a move by code to a state that is not `requested`. Only the leaf is recorded.
fn is_undeclared(chart: &Chart, what: What) -> bool {
    let What::Transition(change, None, _) = what else { return false };
    matches!(change.cause, Cause::Request | Cause::Deferred | Cause::Chain | Cause::Push)
        && !chart.outwards(change.to).any(|row| chart.labels[usize::from(row)].is_requested)
}

/// The time between two looks at a machine, if it has not moved.
fn time_at_rest(before: &[(u8, u32)], now: &[(u8, u32)]) -> Option<u32> {
    let passed = now.first()?.1.checked_sub(before.first()?.1)?;
    let later = before.iter().map(|&(row, clock)| (row, clock.saturating_add(passed)));
    later.eq(now.iter().copied()).then_some(passed)
}
