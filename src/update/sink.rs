//! Where a thread keeps what its machines did, until all threads' are put in one order.

use std::{
    mem,
    ops::Range,
    sync::{Mutex, PoisonError},
};

use bevy_ecs::{entity::Entities, prelude::*, world::CommandQueue};
use detent_core::{Fsm, host::Agenda};

use crate::{StateMachine, runtime::Effect};

pub(crate) struct Sink<M: Fsm> {
    /// What callbacks write their commands to.
    pub(super) queue: CommandQueue,
    pub(super) effects: Effects<M>,
    pub(super) agenda: Agenda<M>,
    /// The machines of a dormant crowd that have work this frame, by place and by entity.
    pub(super) due: (Vec<usize>, Vec<Entity>),
}

pub(super) struct Effects<M: Fsm> {
    list: Vec<Option<Effect<M>>>,
    /// How many belong to turns that have ended.
    done: usize,
    /// Each turn's entity and effects.
    turns: Vec<(Entity, Range<usize>)>,
    /// Queues that have been applied, kept for their memory.
    spare: Vec<CommandQueue>,
    transitions: u64,
}

impl<M: Fsm> Default for Sink<M> {
    fn default() -> Self {
        let effects = Effects {
            list: Vec::new(),
            done: 0,
            turns: Vec::new(),
            spare: Vec::new(),
            transitions: 0,
        };
        Self {
            queue: CommandQueue::default(),
            effects,
            agenda: Agenda::default(),
            due: Default::default(),
        }
    }
}

impl<M: Fsm> Effects<M> {
    #[inline(always)]
    pub(super) fn push(&mut self, effect: Effect<M>) {
        self.list.push(Some(effect));
    }

    /// The machine has made this many transitions.
    #[inline(always)]
    pub(super) fn count(&mut self, transitions: u8, machine: &mut Mut<StateMachine<M>>) {
        if transitions > 0 {
            machine.set_changed();
            self.transitions += u64::from(transitions);
        }
    }

    #[inline(always)]
    pub(super) fn end_turn(&mut self, entity: Entity, queue: Option<&mut CommandQueue>) {
        self.take_commands(queue);
        let end = self.list.len();
        if end != self.done {
            self.turns.push((entity, mem::replace(&mut self.done, end)..end));
        }
    }

    #[inline(always)]
    pub(super) fn take_commands(&mut self, queue: Option<&mut CommandQueue>) {
        if let Some(queue) = queue.filter(|queue| !queue.is_empty()) {
            self.swap_queue(queue);
        }
    }

    #[inline(never)]
    fn swap_queue(&mut self, queue: &mut CommandQueue) {
        let full = mem::replace(queue, self.spare.pop().unwrap_or_default());
        self.push(Effect::Commands(full));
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

    /// How many effects they hold.
    pub(crate) fn len(&mut self) -> usize {
        let sinks = self.free.get_mut().unwrap_or_else(PoisonError::into_inner);
        sinks.iter().map(|sink| sink.effects.list.len()).sum()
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
            self.order.extend((0..).zip(&sink.effects.turns).map(|(turn_at, &(entity, _))| {
                let place = entities.get_spawned(entity).map_or(0, |at| {
                    (at.archetype_id.index() as u64) << 32 | at.archetype_row.index() as u64
                });
                (place, sink_at, turn_at)
            }));
        }
        self.order.sort_unstable_by_key(|&(place, ..)| place);

        for (_, sink_at, turn_at) in self.order.drain(..) {
            let effects = &mut sinks[sink_at as usize].effects;
            let (entity, range) = effects.turns[turn_at as usize].clone();
            for effect in effects.list[range].iter_mut().map(Option::take) {
                if matches!(effect, Some(Effect::Commands(_))) {
                    effects.spare.extend(spare.pop());
                }
                each(entity, effect);
            }
            each(entity, None);
        }
        let emptied = sinks.iter_mut().map(|sink| {
            sink.effects.turns.clear();
            sink.effects.list.clear();
            sink.effects.done = 0;
            mem::take(&mut sink.effects.transitions)
        });
        emptied.sum()
    }
}
