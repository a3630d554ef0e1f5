//! The calls that can be made into a machine. Each is an [`Op`](super::Op), so that a program
//! links only those that it uses.

use crate::{
    Cause, ErrorKind,
    engine::{Goal, Hook, Host, NONE, Run, chart, transition::settle},
};

/// `None` if the call was accepted.
pub type Refusal = Option<ErrorKind>;

#[inline]
fn go(run: &Run<'_>, host: &mut dyn Host, goal: Goal) -> Refusal {
    run.goal.set(Some(goal));
    settle(run, host);
    None
}

/// Enters the row `arg`, unless the machine is running.
#[inline]
pub fn start(run: &Run<'_>, host: &mut dyn Host, arg: u32) -> Refusal {
    if run.current() != NONE {
        return Some(ErrorKind::AlreadyRunning);
    }
    request(run, host, arg)
}

/// Goes to the row `arg`.
#[inline]
pub fn request(run: &Run<'_>, host: &mut dyn Host, arg: u32) -> Refusal {
    go(run, host, Goal::request(run.layout, arg as u8, Cause::Request))
}

/// Exits the current state and enters it again.
#[inline]
pub fn restart(run: &Run<'_>, host: &mut dyn Host, _: u32) -> Refusal {
    if run.current() == NONE {
        return None;
    }
    go(run, host, Goal::restart(run.cursor.get()))
}

/// Exits every active state. The caller then resets the machine.
pub fn stop(run: &Run<'_>, host: &mut dyn Host, _: u32) -> Refusal {
    go(run, host, Goal { row: NONE, cause: Cause::Stop, reenter: true })
}

/// Lets `arg` milliseconds pass.
#[inline]
pub fn update(run: &Run<'_>, host: &mut dyn Host, arg: u32) -> Refusal {
    let cursor = run.cursor.get();
    if !cursor.is_running() {
        return None;
    }
    run.dt_ms.set(arg);
    if cursor.deferred() != NONE {
        run.edit(|cursor| cursor.set_deferred(NONE));
        go(run, host, Goal::request(run.layout, cursor.deferred(), Cause::Deferred));
        run.change.set(None);
    }
    run.edit(|cursor| cursor.advance(arg));
    match run.layout.chart() {
        Some(chart) => (chart.update)(run, host),
        None => host.call(Hook::Update, run.current()),
    }
    settle(run, host);
    None
}

/// Ends an update of `arg` milliseconds whose callback ran in [`Core::tick`](super::Core::tick).
#[inline]
pub fn resume(run: &Run<'_>, host: &mut dyn Host, (goal, dt_ms): (Goal, u32)) -> Refusal {
    run.dt_ms.set(dt_ms);
    go(run, host, goal)
}

/// Remembers the current state and goes to the row `arg`.
pub fn push(run: &Run<'_>, host: &mut dyn Host, arg: u32) -> Refusal {
    Goal::push(&run.view(), arg as u8).map_or_else(Some, |goal| go(run, host, goal))
}

/// Goes back to the state last pushed.
pub fn pop(run: &Run<'_>, host: &mut dyn Host, _: u32) -> Refusal {
    Goal::pop(&run.view()).map_or_else(Some, |goal| go(run, host, goal))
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
    go(run, host, Goal { row, cause: Cause::Reload, reenter: false })
}
