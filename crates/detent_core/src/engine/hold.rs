//! Held events: kept by a state that cannot use them yet, and offered again.

use super::{
    Decision, Full, HeldEvent, HeldOp, HeldQueue, Instance, Position, Subject, Trace,
    select::{Search, Verdict},
};
use crate::{
    ErrorKind,
    definition::Unit,
    table::{Chart, Test, Trigger},
};

pub(super) struct Holds {
    /// Keeps the event being handled, as this rule says. False if there is no room.
    pub(super) keep: fn(&mut Instance<'_>, &mut Full<'_>, u16) -> bool,
    /// Offers the next held event again, if they are being offered and one is left.
    pub(super) offer_next: fn(&mut Instance<'_>, &mut Full<'_>) -> bool,
    /// Lets the update's time pass for them, and offers them. Says whether the machine moved.
    pub(super) update: fn(&mut Instance<'_>, &mut Full<'_>) -> bool,
    /// Drops them all, since the machine has stopped.
    pub(super) drop_all: fn(&mut Instance<'_>, &mut Full<'_>),
    /// 0 if an update would take or drop one. If the queue is full, when the first expires and makes room.
    pub(super) due_in_ms: fn(&mut Instance<'_>, &mut Full<'_>) -> Option<u32>,
    /// Whether the queue is full, and a state would hold the event that waits in the host.
    pub(super) would_refuse: fn(&mut Instance<'_>, &mut Full<'_>) -> bool,
}

/// Only a table that holds the `latest`, or for ticks, links the second.
pub(super) static HOLDS: Holds = holds::<false>();
pub(super) static HOLDS_WITH_BUFFERS: Holds = holds::<true>();

const fn holds<const BUFFERS: bool>() -> Holds {
    Holds {
        keep: keep::<BUFFERS>,
        offer_next: offer_next::<BUFFERS>,
        update: update::<BUFFERS>,
        drop_all: drop_all::<BUFFERS>,
        due_in_ms: due_in_ms::<BUFFERS>,
        would_refuse: would_refuse::<BUFFERS>,
    }
}

#[inline(always)]
fn queue<'a, const BUFFERS: bool>(
    instance: &'a mut Instance<'_>,
    _host: &'a mut Full<'_>,
) -> HeldQueue<'a, BUFFERS> {
    HeldQueue {
        chart: instance.chart(),
        memory: instance.memory,
        #[cfg(feature = "alloc")]
        spilled: _host.spilled(),
    }
}

fn remove<const BUFFERS: bool>(instance: &mut Instance<'_>, host: &mut Full<'_>, at: usize) {
    queue::<BUFFERS>(instance, host).remove(at);
    host.held(HeldOp::Remove(at));
}

fn keeps_latest(chart: &Chart, rule: u16) -> bool {
    let latest = |test: &Test| matches!(test, Test::Latest).then_some(());
    chart.rule(rule).and_then(|rule| chart.find_test(rule, latest)).is_some()
}

fn drop_all<const BUFFERS: bool>(instance: &mut Instance<'_>, host: &mut Full<'_>) {
    while let Some(event) = queue::<BUFFERS>(instance, host).get(0) {
        remove::<BUFFERS>(instance, host, 0);
        host.trace(instance, Trace::Dropped(ErrorKind::NotRunning, Subject::Event(event.kind)));
    }
}

fn keep<const BUFFERS: bool>(instance: &mut Instance<'_>, host: &mut Full<'_>, rule: u16) -> bool {
    let (chart, Some(kind)) = (instance.chart(), instance.event) else { return false };
    if BUFFERS && keeps_latest(chart, rule) {
        while let Some(oldest) = queue::<BUFFERS>(instance, host).find(kind, 0) {
            // One that is offered again is the oldest of its kind, and is let go if it is not the only one.
            if instance.is_releasing
                && queue::<BUFFERS>(instance, host).find(kind, oldest + 1).is_none()
            {
                break;
            }
            host.trace(instance, Trace::Dropped(ErrorKind::Discarded, Subject::Event(kind)));
            if instance.is_releasing {
                return false;
            }
            remove::<BUFFERS>(instance, host, oldest);
        }
    }
    if core::mem::take(&mut instance.is_releasing) {
        // It has its place, and the time that it was first given.
        return true;
    }
    let event = HeldEvent { kind, left: chart.rule(rule).and_then(|rule| chart.hold_limit(rule)) };
    let Some(at) = queue::<BUFFERS>(instance, host).push(event) else {
        host.trace(instance, Trace::Dropped(ErrorKind::QueueFull, Subject::Event(kind)));
        return false;
    };
    host.held(HeldOp::Keep(at));
    instance.trace(host, Trace::Held(kind));
    true
}

fn offer_next<const BUFFERS: bool>(instance: &mut Instance<'_>, host: &mut Full<'_>) -> bool {
    // With no step left in this call, they wait for the next and are not lost.
    let next = instance
        .next_held
        .take()
        .filter(|_| usize::from(instance.counts.steps) < crate::limits::STEPS);
    let Some((at, event)) =
        next.and_then(|at| Some((at, queue::<BUFFERS>(instance, host).get(at)?)))
    else {
        return false;
    };
    host.held(HeldOp::Open(at, event.kind));
    instance.is_releasing = true;
    let taken = instance.handle_event(host, event.kind);
    let at = host.opened_place(at);
    let is_released = core::mem::take(&mut instance.is_releasing);
    if is_released {
        remove::<BUFFERS>(instance, host, at);
        instance.always_is_due |= taken && instance.chart().uses.always;
    }
    // After a transition they are offered from the oldest again.
    instance.next_held.get_or_insert(if is_released { at } else { at + 1 });
    true
}

fn update<const BUFFERS: bool>(instance: &mut Instance<'_>, host: &mut Full<'_>) -> bool {
    let mut at = 0;
    while let Some(mut event) = queue::<BUFFERS>(instance, host).get(at) {
        let passed = |unit| if BUFFERS { instance.passed(unit) } else { instance.dt_ms };
        event.left = event.left.map(|(left, unit)| (left.saturating_sub(passed(unit)), unit));
        if matches!(event.left, Some((0, _)))
            || instance.decided(host, Decision::Expiry(at)) == Some(1)
        {
            remove::<BUFFERS>(instance, host, at);
            instance.trace(host, Trace::Expired(event.kind));
        } else {
            queue::<BUFFERS>(instance, host).set(at, event);
            at += 1;
        }
    }
    if instance.skips_rules {
        return false;
    }
    let before = core::mem::take(&mut instance.moves);
    instance.next_held = Some(0);
    instance.run_to_completion(host);
    let has_moved = instance.moves > 0;
    instance.moves = instance.moves.saturating_add(before);
    has_moved
}

fn due_in_ms<const BUFFERS: bool>(instance: &mut Instance<'_>, host: &mut Full<'_>) -> Option<u32> {
    let (mut at, mut first_expiry_ms) = (0, u32::MAX);
    while let Some(event) = queue::<BUFFERS>(instance, host).get(at) {
        host.held(HeldOp::Open(at, event.kind));
        // Only updates use up ticks.
        if (BUFFERS && event.left_in(Unit::Ticks).is_some())
            || holding_rule(instance, host, event.kind).is_none()
        {
            return Some(0);
        }
        first_expiry_ms = first_expiry_ms.min(event.left.map_or(u32::MAX, |(ms, _)| ms));
        at += 1;
    }
    let is_full = at == usize::from(instance.chart().memory.queue);
    (is_full && first_expiry_ms < u32::MAX).then_some(first_expiry_ms)
}

fn would_refuse<const BUFFERS: bool>(instance: &mut Instance<'_>, host: &mut Full<'_>) -> bool {
    let last = instance.chart().memory.queue.wrapping_sub(1);
    if queue::<BUFFERS>(instance, host).get(last.into()).is_some()
        && let Some(kind) = host.open_event()
        && let Some(rule) = holding_rule(instance, host, kind)
    {
        let replaces = BUFFERS && keeps_latest(instance.chart(), rule);
        return !(replaces && queue::<BUFFERS>(instance, host).find(kind, 0).is_some());
    }
    false
}

/// The rule that holds the event which the host has opened, if no rule takes that. It closes it.
fn holding_rule(instance: &mut Instance<'_>, host: &mut Full<'_>, kind: u8) -> Option<u16> {
    instance.event = Some(kind);
    let mut search = Search::new(&instance.position::<true>(), Trigger::Event);
    let (mut holder, mut is_taken) = (None, false);
    while let Some(pick) = instance.next_pick(host, &mut search) {
        match pick.verdict {
            Verdict::Holds => holder = holder.or(Some(pick.rule)),
            Verdict::Moves | Verdict::Stays => is_taken = true,
            Verdict::Refused => {}
        }
    }
    instance.event = None;
    host.close_event();
    holder.filter(|_| !is_taken)
}
