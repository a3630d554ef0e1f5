//! The calls that can be made into a machine. Each is an [`Op`](super::Op), so that a program
//! links only those that it uses.

use crate::{
    Cause, ErrorKind,
    engine::{
        Goal, Host, NONE, Run, chart,
        transition::{Flat, Steps},
    },
};

/// `None` if the call was accepted.
pub type Refusal = Option<ErrorKind>;

#[inline(always)]
fn settle(run: &Run<'_>, host: &mut dyn Host) -> Refusal {
    (run.layout.shape.settle)(run, host)
}

/// Makes the first transition of a call, and all that follow from it.
#[inline(always)]
fn go(run: &Run<'_>, host: &mut dyn Host, goal: Goal) -> Refusal {
    // Where flash is not scarce, a flat table's first step is inlined into the caller. There the
    // host's type is known, so the callbacks are reached with one indirect call in place of three.
    if !cfg!(optimize_for_size) && run.layout.shape.is_plain() && Flat::moves(run, goal) {
        run.spent.set(1);
        Flat::cross(run, host, goal);
        if run.goal.get().is_none() && !run.frame_waits.get() {
            return None;
        }
    } else {
        run.goal.set(Some(goal));
    }
    settle(run, host)
}

/// Makes one of the four calls that nearly every program makes, named by the cause that it gives:
/// start, request, restart, or for [`Cause::Deferred`] update.
///
/// `arg` is the milliseconds of an update, or else what `find` makes a row of.
#[inline(always)]
fn basic(
    run: &Run<'_>,
    host: &mut dyn Host,
    arg: u32,
    cause: Cause,
    find: impl FnOnce(u32) -> Option<u8>,
) -> Refusal {
    let mut row = run.current();
    if cause as u8 <= Cause::Request as u8 {
        if cause == Cause::Start && row != NONE {
            return Some(ErrorKind::AlreadyRunning);
        }
        let Some(found) = find(arg) else { return Some(ErrorKind::UnknownState) };
        row = found;
    } else if row == NONE {
        return None;
    } else if cause == Cause::Deferred {
        run.dt_ms.set(arg);
        run.frame_waits.set(true);
        row = run.cursor.replace_deferred(NONE);
        if row == NONE {
            return settle(run, host);
        }
    }
    go(run, host, Goal::new(row, cause))
}

/// A [`basic`] call whose state is the id of a variant. It lets each machine type get by with one
/// small function for all four.
#[cfg_attr(optimize_for_size, inline(never))]
#[cfg_attr(not(optimize_for_size), inline(always))]
pub(crate) fn by_id(run: &Run<'_>, host: &mut dyn Host, cause: Cause, arg: u32) -> Refusal {
    basic(run, host, arg, cause, |id| run.layout.shape.row_at(id as usize))
}

/// Enters the row `arg`, unless the machine is running.
#[inline(always)]
pub fn start(run: &Run<'_>, host: &mut dyn Host, arg: u32) -> Refusal {
    basic(run, host, arg, Cause::Start, |row| Some(row as u8))
}

/// Goes to the row `arg`.
#[inline(always)]
pub fn request(run: &Run<'_>, host: &mut dyn Host, arg: u32) -> Refusal {
    basic(run, host, arg, Cause::Request, |row| Some(row as u8))
}

/// Exits the current state and enters it again.
#[inline(always)]
pub fn restart(run: &Run<'_>, host: &mut dyn Host, arg: u32) -> Refusal {
    basic(run, host, arg, Cause::Restart, |row| Some(row as u8))
}

/// Exits every active state. The caller then resets the machine.
pub fn stop(run: &Run<'_>, host: &mut dyn Host, _: u32) -> Refusal {
    let goal = Goal::new(NONE, Cause::Stop);
    if run.layout.shape.is_plain() {
        // No chain follows: what `exit` asks for must not start the machine again.
        run.spent.set(1);
        Flat::cross(run, host, goal);
        return None;
    }
    run.goal.set(Some(goal));
    settle(run, host)
}

/// Lets `arg` milliseconds pass.
#[inline(always)]
pub fn update(run: &Run<'_>, host: &mut dyn Host, arg: u32) -> Refusal {
    basic(run, host, arg, Cause::Deferred, |row| Some(row as u8))
}

/// Ends an update of `arg` milliseconds whose callback ran in [`Core::tick`](super::Core::tick).
#[inline(always)]
pub(crate) fn resume(run: &Run<'_>, host: &mut dyn Host, (goal, dt_ms): (Goal, u32)) -> Refusal {
    run.dt_ms.set(dt_ms);
    go(run, host, goal)
}

/// Ends an update whose callbacks and rules ran in a [`Sweep`](super::Sweep).
#[cfg(feature = "alloc")]
#[inline(always)]
pub(super) fn finish(run: &Run<'_>, host: &mut dyn Host, (): ()) -> Refusal {
    match run.goal.take() {
        Some(goal) => go(run, host, goal),
        None => settle(run, host),
    }
}

/// Remembers the current state and goes to the row `arg`.
pub fn push(run: &Run<'_>, host: &mut dyn Host, arg: u32) -> Refusal {
    use_stack(run, host, Goal::push(&run.view(), arg as u8))
}

/// Goes back to the state last pushed.
pub fn pop(run: &Run<'_>, host: &mut dyn Host, _: u32) -> Refusal {
    use_stack(run, host, Goal::pop(&run.view()))
}

fn use_stack(run: &Run<'_>, host: &mut dyn Host, goal: Result<Goal, ErrorKind>) -> Refusal {
    match goal {
        _ if run.lacks_memory() => Some(ErrorKind::NeedsMemory),
        Ok(goal) => go(run, host, goal),
        Err(refusal) => Some(refusal),
    }
}

/// Handles the event that the host was given. True if a rule took it.
pub fn send(run: &Run<'_>, host: &mut dyn Host, _: u32) -> bool {
    let taken = host.open_event().is_some_and(|event| chart::try_event(run, host, event));
    settle(run, host);
    taken
}

/// The milliseconds until an update would do something, if time alone can bring that about.
pub fn due(run: &Run<'_>, host: &mut dyn Host, _: u32) -> Option<u32> {
    chart::due(run, host)
}

/// Enters the initial state below the current one, or the table's. A reload leaves a machine on a
/// parent, or nowhere, when its state is gone.
pub fn enter_after_reload(run: &Run<'_>, host: &mut dyn Host, _: u32) -> Refusal {
    let row = match run.current() {
        NONE => run.layout.shape.initial,
        parent => run.layout.node(parent).initial,
    };
    if row == NONE {
        return None;
    }
    go(run, host, Goal::new(row, Cause::Reload))
}
