//! Held events: kept by a state that cannot use them yet, and offered again.

use super::{Full, HeldOp, Instance, Position, Slots, Subject, Trace, View};
use crate::{
    ErrorKind,
    definition::NONE,
    limits::CHAIN,
    table::{Chart, NO_SLOT, Test},
};

pub(super) struct Holds {
    /// Keeps the event being handled, as this rule says. False if there is no room.
    pub(super) keep: fn(&mut Instance<'_>, &mut Full<'_>, u16) -> bool,
    /// Offers the next held event again, if they are being offered and one is left.
    pub(super) offer_next: fn(&mut Instance<'_>, &mut Full<'_>) -> bool,
    /// Lets the update's time pass for them, and offers them. Says whether the machine moved.
    pub(super) update: fn(&mut Instance<'_>, &mut Full<'_>) -> bool,
}

pub(super) static HOLDS: Holds = Holds { keep, offer_next, update };

/// An event in the queue.
#[derive(Clone, Copy)]
pub struct HeldEvent {
    pub kind: u8,
    /// How long it may still wait, if it is held for a time.
    pub(crate) left_ms: Option<u32>,
}

impl<'a> View<'a> {
    /// The held events, oldest first.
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

    pub(crate) fn remove(&mut self, at: u8) {
        for at in at..self.chart.memory.queue {
            self.set(at, self.get(at + 1));
        }
    }
}

fn queue<'a>(instance: &'a mut Instance<'_>) -> HeldQueue<'a> {
    HeldQueue { chart: instance.chart(), memory: instance.memory }
}

fn remove(instance: &mut Instance<'_>, host: &mut Full<'_>, at: u8) {
    queue(instance).remove(at);
    host.held(HeldOp::Remove(at));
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
    let Some(at) = queue(instance).push(HeldEvent { kind, left_ms }) else {
        host.trace(instance, Trace::Dropped(ErrorKind::QueueFull, Subject::Event(kind)));
        return false;
    };
    host.held(HeldOp::Keep(at));
    instance.trace(host, Trace::Held(kind));
    true
}

fn offer_next(instance: &mut Instance<'_>, host: &mut Full<'_>) -> bool {
    // With no transition left in this call, they wait for the next and are not lost.
    let next = instance.next_held.take().filter(|_| usize::from(instance.transitions) < CHAIN);
    let Some((at, event)) = next.and_then(|at| Some((at, queue(instance).get(at)?))) else {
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
    let mut at = 0;
    while let Some(mut event) = queue(instance).get(at) {
        event.left_ms = event.left_ms.map(|ms| ms.saturating_sub(instance.dt_ms));
        if event.left_ms == Some(0) {
            remove(instance, host, at);
            instance.trace(host, Trace::Expired(event.kind));
        } else {
            queue(instance).set(at, Some(event));
            at += 1;
        }
    }
    let moves = instance.moves;
    instance.next_held = Some(0);
    instance.run_to_completion(host);
    instance.has_overflowed = false;
    instance.moves != moves
}
