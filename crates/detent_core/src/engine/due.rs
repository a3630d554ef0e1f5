//! How long a machine can sleep.

use super::{
    Full, HeldOp, Instance, Position,
    select::{Search, Verdict},
    timers::Wait,
};
use crate::{
    definition::NONE,
    table::{Rule, Test, Trigger},
};

impl Instance<'_> {
    /// The milliseconds until an update would do something, if time alone can bring that about.
    ///
    /// Asking may draw numbers and run timers, so the instance must be a copy.
    pub(crate) fn due_in_ms(&mut self, host: &mut Full<'_>) -> Option<u32> {
        let view = self.view();
        if !view.cursor.is_running() {
            return None;
        }
        if view.cursor.deferred() != NONE
            || view.active_rows().any(|row| view.chart.has_update(row))
        {
            return Some(0);
        }
        let mut due = if self.chart().uses.holds { self.held_due_in_ms(host) } else { None };
        let mut search = Search::new(self, Trigger::Poll);
        while let Some(state) = search.next {
            for (index, rule) in self.chart().rules_of(state) {
                due = sooner(due, self.rule_due_in_ms(host, index, rule));
            }
            search.step(self, state, false);
        }
        due
    }

    fn rule_due_in_ms(&mut self, host: &mut Full<'_>, index: u16, rule: &Rule) -> Option<u32> {
        let view = self.view();
        let is_tried = if rule.trigger.recurs() {
            rule.has_effect(&view)
        } else {
            // A window can open for a held event, or be measured in ticks for one yet to come.
            rule.trigger == Trigger::Event
        };
        if !is_tried {
            return None;
        }
        let (has_held, mut wait_ms) = (view.held().next().is_some(), 0);
        (self.state, self.change) = (rule.state, None);
        for clause in self.chart().clauses_of(rule) {
            match self.wait_for(host, &clause.test)? {
                // The periods that end before a window opens must be used up as they do.
                Wait::Ms(_) if rule.repeats && matches!(clause.test, Test::During(_)) => {}
                Wait::Ms(ms) => wait_ms = wait_ms.max(ms),
                Wait::Ticks => return Some(0),
            }
        }
        match rule.trigger {
            Trigger::Event => (has_held && wait_ms > 0).then_some(wait_ms),
            _ if wait_ms > 0 => Some(wait_ms),
            // Each try uses up a period.
            _ if rule.repeats => Some(0),
            // A rule whose time has come and whose guard says no waits for input, not for time.
            _ if !self.passes(host, index, rule) => None,
            _ => (self.program.extensions.choices)
                .is_none_or(|choices| (choices.prospects)(self, host, index).can_fire)
                .then_some(0),
        }
    }

    fn wait_for(&mut self, host: &mut Full<'_>, test: &Test) -> Option<Wait> {
        let delay_ms = match *test {
            Test::After(ms) => ms,
            Test::AfterRead(function) => host.call(self, function),
            Test::Timer(_) | Test::During(_) => {
                return (self.program.extensions.timers?.time_left)(self, host, test);
            }
            _ => 0,
        };
        Some(Wait::Ms(delay_ms.saturating_sub(self.clock(self.state))))
    }

    /// When the first held event expires, or 0 if an update would take or drop one.
    fn held_due_in_ms(&mut self, host: &mut Full<'_>) -> Option<u32> {
        let mut due = None;
        for at in 0..self.chart().memory.queue {
            let Some(event) = self.view().held().nth(at.into()) else { break };
            host.held(HeldOp::Open(at.into(), event.kind));
            self.event = Some(event.kind);
            let (mut search, mut is_held) = (Search::new(self, Trigger::Event), None);
            while let Some(pick) = self.next_pick(host, &mut search) {
                if pick.verdict != Verdict::Refused {
                    *is_held.get_or_insert(true) &= pick.verdict == Verdict::Holds;
                }
            }
            due = sooner(due, if is_held == Some(true) { event.left_ms } else { Some(0) });
        }
        self.event = None;
        host.close_event();
        due
    }
}

fn sooner(a: Option<u32>, b: Option<u32>) -> Option<u32> {
    a.into_iter().chain(b).min()
}
