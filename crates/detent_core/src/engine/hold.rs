//! Held events: kept by a state that cannot use them yet, and offered again.

use super::{
    Decision, Full, HeldOp, Instance, Position, Slots, Subject, Trace, View,
    select::{Search, Verdict},
};
use crate::{
    ErrorKind,
    definition::NONE,
    table::{Chart, NO_SLOT, Test, Trigger},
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

pub(super) static HOLDS: Holds =
    Holds { keep, offer_next, update, drop_all, due_in_ms, would_refuse };

/// An event in the queue.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct HeldEvent {
    pub kind: u8,
    /// How long it may still wait, if it is held for a time.
    pub(crate) left_ms: Option<u32>,
}

impl<'a> View<'a> {
    /// The held events that are in its memory, oldest first.
    pub fn held(self) -> impl Iterator<Item = HeldEvent> + use<'a> {
        (0..self.chart.memory.queue).map_while(move |at| self.held_at(at))
    }

    fn held_at(&self, at: u8) -> Option<HeldEvent> {
        let kind = self.memory.row(self.chart.memory.held, at);
        let left_ms = Some(self.memory.word(time_slot(self.chart, at))).filter(|&ms| ms > 0);
        (at < self.chart.memory.queue && kind != NONE).then_some(HeldEvent { kind, left_ms })
    }
}

fn time_slot(chart: &Chart, at: u8) -> u8 {
    match chart.memory.held_ms {
        NO_SLOT => NO_SLOT,
        first => first.saturating_add(at.saturating_mul(4)),
    }
}

/// The queue in a machine's memory, to change.
pub(crate) struct HeldQueue<'a> {
    pub(crate) chart: &'a Chart,
    pub(crate) memory: &'a mut [u8],
}

impl HeldQueue<'_> {
    pub(crate) fn get(&self, at: u8) -> Option<HeldEvent> {
        View::new(super::Cursor::STOPPED, self.chart, self.memory).held_at(at)
    }

    fn set(&mut self, at: u8, event: Option<HeldEvent>) {
        self.memory.set_row(self.chart.memory.held, at, event.map_or(NONE, |event| event.kind));
        let left_ms = event.and_then(|event| event.left_ms);
        self.memory.set_word(time_slot(self.chart, at), left_ms.unwrap_or(0));
    }

    /// Adds an event at the back, and returns its place. `None` if the queue is full.
    pub(crate) fn push(&mut self, event: HeldEvent) -> Option<u8> {
        let at = (0..self.chart.memory.queue).find(|&at| self.get(at).is_none())?;
        self.set(at, Some(event));
        Some(at)
    }

    fn remove(&mut self, at: u8) {
        for at in at..self.chart.memory.queue {
            self.set(at, self.get(at + 1));
        }
    }
}

fn queue<'a>(instance: &'a mut Instance<'_>) -> HeldQueue<'a> {
    HeldQueue { chart: instance.chart(), memory: instance.memory }
}

fn get(instance: &mut Instance<'_>, _host: &mut Full<'_>, at: usize) -> Option<HeldEvent> {
    match at.checked_sub(instance.chart().memory.queue.into()) {
        None => queue(instance).get(at as u8),
        #[cfg(feature = "alloc")]
        Some(beyond) => _host.spilled()?.get(beyond).copied(),
        #[cfg(not(feature = "alloc"))]
        Some(_) => None,
    }
}

fn push(instance: &mut Instance<'_>, _host: &mut Full<'_>, event: HeldEvent) -> Option<usize> {
    let at = queue(instance).push(event).map(usize::from);
    #[cfg(feature = "alloc")]
    if at.is_none() && instance.chart().memory.queue_grows {
        let spilled = _host.spilled()?;
        let at = usize::from(instance.chart().memory.queue) + spilled.len();
        return (at < crate::limits::QUEUE).then(|| {
            spilled.push_back(event);
            at
        });
    }
    at
}

fn remove(instance: &mut Instance<'_>, host: &mut Full<'_>, at: usize) {
    let places = usize::from(instance.chart().memory.queue);
    queue(instance).remove(at.min(places) as u8);
    #[cfg(feature = "alloc")]
    if let Some(event) =
        host.spilled().and_then(|spilled| spilled.remove(at.saturating_sub(places)))
        && at < places
    {
        queue(instance).push(event);
    }
    host.held(HeldOp::Remove(at));
}

fn drop_all(instance: &mut Instance<'_>, host: &mut Full<'_>) {
    while let Some(event) = get(instance, host, 0) {
        remove(instance, host, 0);
        host.trace(instance, Trace::Dropped(ErrorKind::NotRunning, Subject::Event(event.kind)));
    }
}

fn keep(instance: &mut Instance<'_>, host: &mut Full<'_>, rule: u16) -> bool {
    let (chart, Some(kind)) = (instance.chart(), instance.event) else { return false };
    if core::mem::take(&mut instance.is_releasing) {
        // It has its place, and the time that it was first given.
        return true;
    }
    let left_ms = match chart.rule(rule).and_then(|rule| chart.clauses_of(rule).last()) {
        Some(clause) if let Test::HoldFor(ms) = clause.test => Some(ms),
        _ => None,
    };
    let Some(at) = push(instance, host, HeldEvent { kind, left_ms }) else {
        host.trace(instance, Trace::Dropped(ErrorKind::QueueFull, Subject::Event(kind)));
        return false;
    };
    host.held(HeldOp::Keep(at));
    instance.trace(host, Trace::Held(kind));
    true
}

fn offer_next(instance: &mut Instance<'_>, host: &mut Full<'_>) -> bool {
    // With no step left in this call, they wait for the next and are not lost.
    let next = instance
        .next_held
        .take()
        .filter(|_| usize::from(instance.counts.steps) < crate::limits::STEPS);
    let Some((at, event)) = next.and_then(|at| Some((at, get(instance, host, at)?))) else {
        return false;
    };
    host.held(HeldOp::Open(at, event.kind));
    instance.is_releasing = true;
    let taken = instance.handle_event(host, event.kind);
    let is_released = core::mem::take(&mut instance.is_releasing);
    if is_released {
        remove(instance, host, at);
        instance.always_is_due |= taken && instance.chart().uses.always;
    }
    // After a transition they are offered from the oldest again.
    instance.next_held.get_or_insert(if is_released { at } else { at + 1 });
    true
}

fn update(instance: &mut Instance<'_>, host: &mut Full<'_>) -> bool {
    let (mut at, dt_ms) = (0, instance.dt_ms);
    while let Some(mut event) = get(instance, host, at) {
        event.left_ms = event.left_ms.map(|ms| ms.saturating_sub(dt_ms));
        if event.left_ms == Some(0) || instance.decided(host, Decision::Expiry(at)) == Some(1) {
            remove(instance, host, at);
            instance.trace(host, Trace::Expired(event.kind));
            continue;
        }
        match at.checked_sub(instance.chart().memory.queue.into()) {
            #[cfg(feature = "alloc")]
            Some(beyond) if let Some(spilled) = host.spilled() => spilled[beyond] = event,
            _ => queue(instance).set(at as u8, Some(event)),
        }
        at += 1;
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

fn due_in_ms(instance: &mut Instance<'_>, host: &mut Full<'_>) -> Option<u32> {
    let mut first_expiry_ms = u32::MAX;
    for at in 0..instance.chart().memory.queue {
        let event = queue(instance).get(at)?;
        host.held(HeldOp::Open(at.into(), event.kind));
        if !would_hold(instance, host, event.kind) {
            return Some(0);
        }
        first_expiry_ms = first_expiry_ms.min(event.left_ms.unwrap_or(u32::MAX));
    }
    (first_expiry_ms < u32::MAX).then_some(first_expiry_ms)
}

fn would_refuse(instance: &mut Instance<'_>, host: &mut Full<'_>) -> bool {
    let last = instance.chart().memory.queue.wrapping_sub(1);
    queue(instance).get(last).is_some()
        && host.open_event().is_some_and(|kind| would_hold(instance, host, kind))
}

/// Whether a state holds the event that the host has opened, and no rule takes it. It closes that.
fn would_hold(instance: &mut Instance<'_>, host: &mut Full<'_>, kind: u8) -> bool {
    instance.event = Some(kind);
    let mut search = Search::new(&instance.position::<true>(), Trigger::Event);
    let mut is_held = None;
    while let Some(pick) = instance.next_pick(host, &mut search) {
        if pick.verdict != Verdict::Refused {
            *is_held.get_or_insert(true) &= pick.verdict == Verdict::Holds;
        }
    }
    instance.event = None;
    host.close_event();
    is_held == Some(true)
}
