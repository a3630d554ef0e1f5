//! How long a machine can sleep.
//!
//! Asking may draw numbers and run timers, so the instance must be a copy.

use core::cell::Cell;

use super::{
    Full, Instance, Position,
    timers::{NEVER, Wait},
};
use crate::{
    definition::NONE,
    table::{Rule, Test, Trigger},
};

impl Instance<'_> {
    /// The milliseconds until an update would do something, if time alone can bring that about.
    /// The host sets `has_read_clock` when a function reads a clock.
    pub(crate) fn due_in_ms(
        &mut self,
        host: &mut Full<'_>,
        has_read_clock: &Cell<bool>,
    ) -> Option<u32> {
        let chart = self.chart();
        if !self.cursor.is_running() {
            return None;
        } else if self.cursor.deferred() != NONE {
            return Some(0);
        }
        let holds = self.program.extensions.holds;
        let mut due = holds.and_then(|holds| (holds.due_in_ms)(self, host)).unwrap_or(NEVER);
        if has_read_clock.take() {
            due = due.min(1);
        }
        if (0..chart.labels.len() as u8).any(|row| chart.has_update(row) && self.is_active(row)) {
            return Some(0);
        }
        for (index, rule) in chart.rules.iter().enumerate() {
            if self.is_tried(rule) {
                due = due.min(self.rule_due_in_ms(host, has_read_clock, index as u16, rule));
            }
        }
        (due != NEVER).then_some(due)
    }

    /// False if a state would hold the event that waits in the host, and the queue is full.
    pub(crate) fn has_room_for_event(&mut self, host: &mut Full<'_>) -> bool {
        self.program.extensions.holds.is_none_or(|holds| !(holds.would_refuse)(self, host))
    }

    /// Whether an update could find a use for a rule.
    fn is_tried(&self, rule: &Rule) -> bool {
        // A window can open for a held event, or be measured in ticks for one yet to come.
        (rule.trigger == Trigger::Event || (rule.trigger.recurs() && rule.has_effect(self)))
            && (rule.state == NONE || self.is_active(rule.state))
            && !self.is_finished()
    }

    fn rule_due_in_ms(
        &mut self,
        host: &mut Full<'_>,
        has_read_clock: &Cell<bool>,
        index: u16,
        rule: &Rule,
    ) -> u32 {
        self.state = rule.state;
        let delay_ms = match self.chart().clauses_of(rule).first().map(|clause| clause.test) {
            Some(Test::After(ms)) => ms,
            Some(Test::AfterRead(function)) => host.call(self, function),
            _ => 0,
        };
        let left_ms = delay_ms.saturating_sub(self.clock(rule.state)).min(NEVER - 1);
        let extensions = &self.program.extensions;
        let mut wait = match extensions.timers {
            Some(timers) => (timers.wait)(self, host, rule, left_ms),
            None => Wait::after(rule, left_ms),
        };
        if has_read_clock.take() {
            // Its length changes as time passes.
            wait.ms = wait.ms.min(1);
        }
        let is_due = !wait.must_pass
            || (self.passes(host, index, rule)
                && extensions.choices.is_none_or(|it| (it.prospects)(self, host, index).can_fire));
        match (is_due, has_read_clock.take()) {
            (true, _) => wait.ms,
            (false, true) => wait.ms.max(1),
            // A guard that says no waits for input, not for time.
            (false, false) => NEVER,
        }
    }
}
