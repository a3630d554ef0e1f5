//! The transition routine. It knows nothing of a machine's types, so owners share one copy.

use crate::{
    Cause, ErrorKind,
    engine::{Goal, Hook, Host, Run, ops::Refusal},
    limits::CHAIN,
};

/// [`settle`] for one kind of table. It is reached through the table, so that a program links
/// only the kinds that it has.
pub(crate) type Settle = fn(&Run<'_>, &mut dyn Host) -> Refusal;

/// The steps in which a flat table and a chart differ.
pub(super) trait Steps {
    /// Takes the next transition of this call, if there is one that moves the machine.
    fn next_goal(run: &Run<'_>, host: &mut dyn Host) -> Option<Goal>;
    /// Makes one transition.
    fn cross(run: &Run<'_>, host: &mut dyn Host, goal: Goal);
    /// Does the rest of an update, once the current state's clock has advanced.
    fn update(run: &Run<'_>, host: &mut dyn Host);
}

/// Runs the transition in the slot, and those that its callbacks ask for, until none is left.
/// In an update, it then lets the time pass, and does the same with what that asks for.
#[inline(always)]
pub(super) fn settle<S: Steps>(run: &Run<'_>, host: &mut dyn Host) {
    loop {
        while let Some(goal) = S::next_goal(run, host) {
            if usize::from(run.spent.get()) == CHAIN {
                if let Some(count) = run.cursor.overflows.get().checked_add(1) {
                    run.cursor.overflows.set(count);
                }
                host.refuse(ErrorKind::Overflow, goal.row);
                break;
            }
            run.spent.set(run.spent.get() + 1);
            S::cross(run, host, goal);
        }
        if !run.frame_waits.get() {
            return;
        }
        run.frame_waits.set(false);
        run.crossing.set(None);
        run.cursor.time_ms.update(|time_ms| time_ms.saturating_add(run.dt_ms.get()));
        S::update(run, host);
    }
}

/// A table with only states and callbacks.
pub(super) struct Flat;

impl Flat {
    /// What [`Goal::moves`] comes to with no parents or rules: the causes from `Push` on re-enter.
    #[inline(always)]
    pub(super) fn moves(run: &Run<'_>, goal: Goal) -> bool {
        goal.row != run.current() || goal.cause as u8 >= Cause::Push as u8
    }
}

/// The [`Settle`] of a flat table.
#[inline(never)]
pub(crate) fn settle_flat(run: &Run<'_>, host: &mut dyn Host) -> Refusal {
    settle::<Flat>(run, host);
    None
}

impl Steps for Flat {
    #[inline(always)]
    fn next_goal(run: &Run<'_>, _: &mut dyn Host) -> Option<Goal> {
        run.goal.take().filter(|&goal| Self::moves(run, goal))
    }

    #[inline(always)]
    fn cross(run: &Run<'_>, host: &mut dyn Host, goal: Goal) {
        let from = run.begin(goal);
        host.call(Hook::Exit, from);
        run.cursor.move_to(goal.row, 0);
        host.call(Hook::Enter, goal.row);
    }

    #[inline(always)]
    fn update(run: &Run<'_>, host: &mut dyn Host) {
        host.call(Hook::Update, run.current());
    }
}
