//! `when guard for time`. The count belongs to the visit of the rule's state, but that of an any-state
//! rule goes on through transitions.

use super::{
    Full, Instance, Position, Slots,
    timers::{NEVER, TIMERS, Timers, Wait},
};
use crate::{
    definition::{NONE, Unit},
    table::{Chart, Lasting, NO_INDEX, Rule, Test},
};

pub(super) static TIMERS_WITH_LASTING: Timers = Timers { advance, test, wait, ..TIMERS };

impl Chart {
    /// The `for` of a rule's guard.
    pub fn lasting(&self, rule: &Rule) -> Option<Lasting> {
        self.find_test(rule, |test| if let Test::Lasted(it) = *test { Some(it) } else { None })
    }
}

fn advance(instance: &mut Instance<'_>) {
    (TIMERS.advance)(instance);
    let (chart, mut next) = (instance.chart(), Some(NONE));
    while let Some(row) = next {
        for (_, rule) in chart.rules_of(row) {
            match chart.lasting(rule).filter(|it| instance.memory.word(it.slot) != 0) {
                // Its guard is not asked now, so it has not passed on every update.
                Some(it) if rule.is_at_target(instance) => instance.memory.set_word(it.slot, 0),
                Some(it) => instance.memory.add(it.slot, instance.passed(it.unit)),
                None => {}
            }
        }
        next = instance.next_active(row);
    }
}

fn test(instance: &mut Instance<'_>, host: &mut Full<'_>, test: &Test) -> bool {
    match *test {
        Test::Interrupt(slot) => {
            instance.memory.set_word(slot, 0);
            false
        }
        Test::Lasted(Lasting { length, slot, .. }) => {
            let count = instance.memory.word(slot);
            let has_lasted = count > length.min(u32::MAX - 1);
            if has_lasted || count == 0 {
                instance.memory.set_word(slot, 1);
            }
            has_lasted
        }
        _ => (TIMERS.test)(instance, host, test),
    }
}

fn wait(instance: &mut Instance<'_>, host: &mut Full<'_>, rule: &Rule, wait_ms: u32) -> Wait {
    let wait = (TIMERS.wait)(instance, host, rule, wait_ms);
    let Some(Lasting { length, unit, slot }) =
        instance.chart().lasting(rule).filter(|_| wait.must_pass)
    else {
        return wait;
    };
    // The guard is asked as if it had lasted.
    let count = instance.memory.word(slot);
    instance.memory.set_word(slot, u32::MAX);
    Wait::exactly(match (instance.passes(host, NO_INDEX, rule), count) {
        (false, 0) => NEVER,
        (true, 1..) if unit == Unit::Ms => length.min(NEVER - 1).saturating_sub(count - 1),
        // An update is to begin the count, to end it, or to be one of its ticks.
        _ => 0,
    })
}
