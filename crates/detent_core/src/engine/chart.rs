//! Nesting, history, the stack and declared transitions.

use core::cell::Cell;

use crate::{
    Cause, ErrorKind, History,
    engine::{
        Goal, Hook, Host, Layout, NONE, Probe, Run,
        ops::Refusal,
        transition::{Steps, settle},
    },
    table::{Action, After, Rule},
};

/// The [`Settle`](super::Settle) of a chart or a named machine.
#[inline(never)]
pub(crate) fn settle_chart(run: &Run<'_>, host: &mut dyn Host) -> Refusal {
    if run.lacks_memory() {
        return Some(ErrorKind::NeedsMemory);
    }
    settle::<Chart>(run, host);
    None
}

struct Chart;

impl Steps for Chart {
    fn next_goal(run: &Run<'_>, host: &mut dyn Host) -> Option<Goal> {
        next_goal(run, host)
    }

    fn cross(run: &Run<'_>, host: &mut dyn Host, goal: Goal) {
        cross(run, host, goal);
    }

    fn update(run: &Run<'_>, host: &mut dyn Host) {
        update(run, host);
    }
}

/// The next transition of this call: the one in the slot or, when the chain has ended, that of
/// the next event.
fn next_goal(run: &Run<'_>, host: &mut dyn Host) -> Option<Goal> {
    if run.crossing.get().is_some_and(|goal| goal.cause == Cause::Stop) {
        // What `exit` asked for must not start the machine again.
        return None;
    }
    loop {
        let goal = run.goal.take().filter(|goal| goal.moves(run.layout, run.current()));
        if goal.is_some() {
            return goal;
        }
        run.declared.set(None);
        host.close_event();
        let event = host.open_event()?;
        try_event(run, host, event);
    }
}

/// One transition: out of the states that do not contain the target, and into those that do.
fn cross(run: &Run<'_>, host: &mut dyn Host, goal: Goal) {
    let layout = run.layout;
    let from = run.current();
    let mut around = layout.outwards(layout.node(goal.row).parent);
    let stays = around.find(|&row| layout.contains(row, from)).unwrap_or(NONE);
    let exited = || layout.outwards(from).take_while(|&row| row != stays);

    if let Some(memory) = run.memory {
        match goal.cause {
            Cause::Push => memory.push(from),
            Cause::Pop => memory.pop(),
            _ => {}
        }
        // Before the way down is chosen, since a re-entered state follows its own history.
        exited().filter_map(|row| history(run, row)).for_each(|last| last.set(from));
    }
    let to = leaf_below(run, goal.row);
    run.begin(Goal::new(to, goal.cause));

    for row in exited() {
        run.focus.set(row);
        host.call(Hook::Exit, row);
    }

    let time_ms = run.declared.get().map_or(0, |(_, carried)| carried);
    if let Some(memory) = run.memory {
        let level = |row| if row == NONE { 0 } else { usize::from(layout.node(row).depth) + 1 };
        for (depth, clock) in memory.clocks.iter().enumerate().skip(level(stays)) {
            clock.set(if depth + 1 < level(to) { time_ms } else { 0 });
        }
    }
    run.cursor.move_to(to, time_ms);

    for row in layout.path(stays, to) {
        run.focus.set(row);
        host.call(Hook::Enter, row);
    }
    run.declared.set(None);
    host.close_event();
}

/// Where a state with history keeps the leaf that it was last in.
fn history<'a>(run: &Run<'a>, row: u8) -> Option<&'a Cell<u8>> {
    run.memory?.history.get(usize::from(run.layout.node(row).history_slot))
}

/// The leaf that entering `row` ends in.
fn leaf_below(run: &Run<'_>, mut row: u8) -> u8 {
    loop {
        let node = run.layout.node(row);
        let last = history(run, row).map_or(NONE, Cell::get);
        let remembered = match node.history {
            Some(History::Deep) => run.layout.path(row, last).last(),
            Some(History::Shallow) => run.layout.path(row, last).next(),
            None => None,
        };
        match remembered.unwrap_or(node.initial) {
            NONE => return row,
            below => row = below,
        }
    }
}

/// The rest of an update, once the current state's clock has advanced.
fn update(run: &Run<'_>, host: &mut dyn Host) {
    let leaf = run.current();
    if let Some(memory) = run.memory {
        memory.advance(run.layout.node(leaf).depth, run.dt_ms.get());
    }
    walk_agenda(run.layout, leaf, |row, rule| {
        run.focus.set(row);
        match rule {
            None => host.call(Hook::Update, row),
            Some((index, rule)) => {
                _ = poll(run, run.clock(row), index, rule, |probe| host.probe(probe));
            }
        }
        run.goal.get().is_some()
    });
}

/// Goes through what an update does while `leaf` is current, until `step` says that it has led to
/// a transition. First come the `update` callbacks, outermost first. Then come the `when` and
/// `after` rules: the any-state ones, and from outermost to leaf, so that interrupts win.
#[inline(always)]
pub(super) fn walk_agenda(
    layout: Layout<'_>,
    leaf: u8,
    mut step: impl FnMut(u8, Option<(u16, &'static Rule)>) -> bool,
) {
    let path = layout.path(NONE, leaf);
    for row in path.clone().filter(|&row| layout.node(row).has_update) {
        if step(row, None) {
            return;
        }
    }
    for row in [NONE].into_iter().chain(path) {
        for rule in layout.rules(row).filter(|(_, rule)| is_polled(layout, leaf, rule)) {
            if step(row, Some(rule)) {
                return;
            }
        }
    }
}

/// Tries a rule of the agenda, whose state's clock is at `time_ms`. If it fires, its transition
/// goes in the slot and the answer is true.
#[inline(always)]
pub(super) fn poll(
    run: &Run<'_>,
    time_ms: u32,
    index: u16,
    rule: &Rule,
    mut ask: impl FnMut(Probe) -> u32,
) -> bool {
    let Some(overshoot) = time_ms.checked_sub(delay(&mut ask, index, rule)) else { return false };
    passes(ask, index, rule) && fire(run, index, rule, overshoot)
}

fn fire(run: &Run<'_>, index: u16, rule: &Rule, overshoot: u32) -> bool {
    let cause = if rule.after.is_some() { Cause::Timeout } else { Cause::Guard };
    let Ok(goal) = declared_goal(run, rule, cause) else { return false };
    run.goal.set(Some(goal));
    run.declared.set(Some((index, if rule.carry { overshoot } else { 0 })));
    true
}

/// The transition that a rule declares, or why the stack does not allow it.
#[inline]
fn declared_goal(run: &Run<'_>, rule: &Rule, cause: Cause) -> Result<Goal, ErrorKind> {
    match rule.action {
        Action::Go => Ok(Goal::new(rule.target, cause)),
        Action::Push => Goal::push(&run.view(), rule.target),
        Action::Pop => Goal::pop(&run.view()),
    }
}

/// Whether a rule leaves the machine where it is, since its target is active.
#[inline]
fn stays(layout: Layout<'_>, leaf: u8, rule: &Rule) -> bool {
    !rule.reenter && layout.contains(rule.target, leaf)
}

/// Whether it is a `when` or `after` rule that is not to be passed over.
#[inline]
fn is_polled(layout: Layout<'_>, leaf: u8, rule: &Rule) -> bool {
    rule.event == NONE && !stays(layout, leaf, rule)
}

#[inline(always)]
fn passes(ask: impl FnOnce(Probe) -> u32, index: u16, rule: &Rule) -> bool {
    rule.guard.is_none() || ask(Probe::Guard(index)) != 0
}

#[inline(always)]
fn delay(ask: impl FnOnce(Probe) -> u32, index: u16, rule: &Rule) -> u32 {
    match rule.after {
        None => 0,
        Some(After::Ms(ms)) => ms,
        Some(After::Read(_)) => ask(Probe::Delay(index)),
    }
}

/// Puts the transition of the first rule that takes the open event in the slot. False if none does.
pub(super) fn try_event(run: &Run<'_>, host: &mut dyn Host, event: u8) -> bool {
    let leaf = run.current();
    if leaf == NONE {
        host.refuse(ErrorKind::NotRunning, NONE);
        return false;
    }
    run.crossing.set(None);
    for row in run.layout.outwards(leaf).chain([NONE]) {
        run.focus.set(row);
        for (index, rule) in run.layout.rules(row) {
            if rule.event != event || !passes(|probe| host.probe(probe), index, rule) {
                continue;
            }
            let goal = declared_goal(run, rule, Cause::Event);
            run.goal.set(
                goal.ok().filter(|_| rule.action != Action::Go || !stays(run.layout, leaf, rule)),
            );
            run.declared.set(Some((index, 0)));
            return goal.map_err(|kind| host.refuse(kind, NONE)).is_ok();
        }
    }
    host.refuse(ErrorKind::NoRule, NONE);
    false
}

/// The milliseconds until an update would do something, if time alone can bring that about.
pub(super) fn due(run: &Run<'_>, host: &mut dyn Host) -> Option<u32> {
    let (layout, cursor) = (run.layout, run.cursor.get());
    if !cursor.is_running() {
        return None;
    }
    let active = || layout.outwards(cursor.current);
    if cursor.deferred() != NONE || active().any(|row| layout.node(row).has_update) {
        return Some(0);
    }
    let rules =
        active().chain([NONE]).flat_map(|row| layout.rules(row).map(move |rule| (row, rule)));
    rules
        .filter(|&(_, (_, rule))| is_polled(layout, cursor.current, rule))
        .filter(|&(_, (_, rule))| declared_goal(run, rule, Cause::Timeout).is_ok())
        .filter_map(|(row, (index, rule))| {
            run.focus.set(row);
            let left = delay(|probe| host.probe(probe), index, rule).saturating_sub(run.clock(row));
            // A rule whose time has come and whose guard says no waits for input, not for time.
            (left > 0 || passes(|probe| host.probe(probe), index, rule)).then_some(left)
        })
        .min()
}
