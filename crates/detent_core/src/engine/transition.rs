//! The transition routine.

use crate::{
    Cause, ErrorKind,
    engine::{Change, Goal, Hook, Host, NONE, Run},
    limits::CHAIN,
};

/// Runs the transition in the slot, and those that its callbacks ask for, until none is left.
#[inline(never)]
pub(super) fn settle(run: &Run<'_>, host: &mut dyn Host) {
    let chart = run.layout.chart();
    loop {
        let goal = match chart {
            Some(chart) => (chart.next_goal)(run, host),
            None => run.goal.take().filter(|goal| goal.reenter || goal.row != run.current()),
        };
        let Some(goal) = goal else { return };

        if usize::from(run.spent.get()) == CHAIN {
            run.edit(|cursor| cursor.overflows = cursor.overflows.saturating_add(1));
            return host.refuse(ErrorKind::Overflow, goal.row);
        }
        run.spent.set(run.spent.get() + 1);

        match chart {
            Some(chart) => (chart.cross)(run, host, goal),
            None => {
                let from = begin(run, goal, goal.row);
                if from != NONE {
                    host.call(Hook::Exit, from);
                }
                run.edit(|cursor| cursor.move_to(goal.row, 0));
                if goal.row != NONE {
                    host.call(Hook::Enter, goal.row);
                }
            }
        }
        if goal.row == NONE {
            // The machine was stopped: what `exit` asked for must not start it again.
            return;
        }
    }
}

/// Tells callbacks about the transition to the leaf `to`, and returns the leaf that it leaves.
#[inline]
pub(super) fn begin(run: &Run<'_>, goal: Goal, to: u8) -> u8 {
    let from = run.current();
    let starts = from == NONE && goal.cause != Cause::Reload;
    let cause = if starts { Cause::Start } else { goal.cause };
    run.change.set(Some(Change { from, to, cause }));
    from
}
