//! Where a thread keeps what its machines did, until all threads' are put in one order.

use std::{
    mem,
    ops::Range,
    sync::{Mutex, PoisonError},
};

use bevy_ecs::{entity::Entities, prelude::*, world::CommandQueue};
use detent_core::{
    Fsm, Record,
    host::{Layout, Note, Ring, Slot},
};

use crate::{StateRef, runtime::Effect};

/// Which of a transition's effects anything listens to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wanted {
    pub(crate) transitions: bool,
    pub(crate) states: bool,
}

pub(crate) struct Sink<M: Fsm> {
    /// What callbacks write their commands to.
    pub(super) queue: CommandQueue,
    pub(super) effects: Effects<M>,
    /// Each turn's entity and effects.
    turns: Vec<(Entity, Range<usize>)>,
    pub(crate) transitions: u64,
}

pub(super) struct Effects<M: Fsm> {
    list: Vec<Option<Effect<M>>>,
    /// How many belong to turns that have ended.
    done: usize,
    /// Queues that have been applied, kept for their memory.
    spare: Vec<CommandQueue>,
}

impl<M: Fsm> Default for Sink<M> {
    fn default() -> Self {
        let effects = Effects { list: Vec::new(), done: 0, spare: Vec::new() };
        Self { queue: CommandQueue::default(), effects, turns: Vec::new(), transitions: 0 }
    }
}

impl<M: Fsm> Sink<M> {
    #[inline]
    pub(super) fn end_turn(&mut self, entity: Entity) {
        if !self.queue.is_empty() || self.effects.list.len() != self.effects.done {
            self.keep_turn(entity);
        }
    }

    #[inline(never)]
    fn keep_turn(&mut self, entity: Entity) {
        self.effects.take_commands(&mut self.queue);
        let end = self.effects.list.len();
        self.turns.push((entity, mem::replace(&mut self.effects.done, end)..end));
    }
}

impl<M: Fsm> Effects<M> {
    #[inline]
    pub(super) fn push(&mut self, effect: Effect<M>) {
        self.list.push(Some(effect));
    }

    #[inline]
    fn take_commands(&mut self, queue: &mut CommandQueue) {
        if !queue.is_empty() {
            let full = mem::replace(queue, self.spare.pop().unwrap_or_default());
            self.push(Effect::Commands(full));
        }
    }
}

/// Turns what the core tells of one machine into effects and records.
pub(super) struct Listener<'a, M: Fsm> {
    pub(super) effects: &'a mut Effects<M>,
    pub(super) recorder: Option<&'a mut Ring<Vec<Slot>>>,
    pub(super) wanted: Wanted,
    pub(super) logs: bool,
}

impl<M: Fsm> Listener<'_, M> {
    /// Whether it has a use for anything but refusals.
    #[inline]
    pub(super) fn is_curious(&self) -> bool {
        self.wanted.transitions | self.wanted.states | self.logs | self.recorder.is_some()
    }

    #[inline]
    pub(super) fn hear(
        &mut self,
        queue: Option<&mut CommandQueue>,
        layout: Layout<'_>,
        current: u8,
        note: Note<'_>,
    ) {
        if let Some(recorder) = &mut self.recorder {
            recorder.note(layout, current, note);
        }
        let state = |row| StateRef::new(layout, row);
        match note {
            Note::Transition(change, rule) => {
                if self.logs {
                    self.effects
                        .push(Effect::Log(Record::transition(layout, change, rule).to_string()));
                }
                if self.wanted.transitions {
                    self.effects.push(Effect::Transition(
                        state(change.from),
                        state(change.to),
                        change.cause,
                    ));
                }
            }
            Note::Refused(error) => {
                self.effects.push(Effect::Refused(Box::new(error.clone()), state(current)))
            }
            Note::GuardRefused(_) => {}
            _ if !self.wanted.states => {}
            Note::Entering(..) | Note::Entered(..) | Note::Exited(..) => {
                // A callback's commands come before the news of its state.
                if let Some(queue) = queue {
                    self.effects.take_commands(queue);
                }
                self.effects.list.extend(
                    match note {
                        Note::Entered(row, change) => state(row)
                            .map(|it| Effect::Entered(it, state(change.from), change.cause)),
                        Note::Exited(row, change) => {
                            state(row).map(|it| Effect::Exited(it, state(change.to), change.cause))
                        }
                        _ => Some(Effect::Entering),
                    }
                    .map(Some),
                );
            }
        }
    }
}

/// The sinks that no thread holds now. They keep their memory from frame to frame.
pub(crate) struct Sinks<M: Fsm> {
    free: Mutex<Vec<Sink<M>>>,
    /// Each turn's place in storage, its sink, and its place there.
    order: Vec<(u64, u32, u32)>,
}

impl<M: Fsm> Default for Sinks<M> {
    fn default() -> Self {
        Self { free: Mutex::default(), order: Vec::new() }
    }
}

impl<M: Fsm> Sinks<M> {
    pub(crate) fn take(&self) -> Sink<M> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner).pop().unwrap_or_default()
    }

    pub(crate) fn give_back(&self, sink: Sink<M>) {
        self.free.lock().unwrap_or_else(PoisonError::into_inner).push(sink);
    }

    /// Empties every sink into `each`, and returns the number of transitions. The end of an
    /// entity's turn is `None`.
    ///
    /// Entities come in the order in which they are stored. That depends neither on threads nor
    /// on entity ids, which do vary when callbacks spawn in parallel.
    pub(crate) fn drain(
        &mut self,
        entities: &Entities,
        spare: &mut Vec<CommandQueue>,
        mut each: impl FnMut(Entity, Option<Effect<M>>),
    ) -> u64 {
        let sinks = self.free.get_mut().unwrap_or_else(PoisonError::into_inner);
        for (sink_at, sink) in (0..).zip(sinks.iter()) {
            self.order.extend((0..).zip(&sink.turns).map(|(turn_at, &(entity, _))| {
                let place = entities.get_spawned(entity).map_or(0, |at| {
                    (at.archetype_id.index() as u64) << 32 | at.archetype_row.index() as u64
                });
                (place, sink_at, turn_at)
            }));
        }
        self.order.sort_unstable_by_key(|&(place, ..)| place);

        for (_, sink_at, turn_at) in self.order.drain(..) {
            let Sink { turns, effects, .. } = &mut sinks[sink_at as usize];
            let (entity, range) = turns[turn_at as usize].clone();
            for effect in effects.list[range].iter_mut().map(Option::take) {
                if matches!(effect, Some(Effect::Commands(_))) {
                    effects.spare.extend(spare.pop());
                }
                each(entity, effect);
            }
            each(entity, None);
        }
        let emptied = sinks.iter_mut().map(|sink| {
            sink.turns.clear();
            sink.effects.list.clear();
            sink.effects.done = 0;
            mem::take(&mut sink.transitions)
        });
        emptied.sum()
    }
}
