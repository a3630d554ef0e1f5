//! The bound on observers and commands that answer transitions with transitions.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use detent_core::limits::CHAIN;

/// Many answers in one round are a crowd acting on one entity, and fine. But answers that multiply
/// from round to round must end long before the last round allowed.
const ANSWERS: u32 = 1024;

/// Counts, while the queue of effects is applied, how often each entity is moved again.
///
/// It counts by entity, so an alarm may spread through any number of them.
#[derive(Default)]
pub(crate) struct Echoes {
    /// 0 while the queue is not being applied.
    round: u32,
    moved: EntityHashMap<Moved>,
}

#[derive(Default)]
struct Moved {
    last_round: u32,
    rounds: usize,
    answers: u32,
}

impl Echoes {
    pub(super) fn is_counting(&self) -> bool {
        self.round > 0
    }

    pub(super) fn next_round(&mut self) {
        self.round += 1;
    }

    pub(super) fn end(&mut self) {
        self.round = 0;
        self.moved.clear();
    }

    /// A call has moved the entity's machine.
    pub(crate) fn count(&mut self, entity: Entity) {
        // The first round holds what came from outside.
        if self.round > 1 {
            let moved = self.moved.entry(entity).or_default();
            moved.rounds += usize::from(moved.last_round != self.round);
            moved.last_round = self.round;
            moved.answers += u32::from(moved.rounds > 1);
        }
    }

    /// Whether further calls to the entity are to be refused.
    pub(crate) fn is_endless(&self, entity: Entity) -> bool {
        self.moved.get(&entity).is_some_and(|moved| {
            moved.answers >= ANSWERS || (moved.rounds >= CHAIN && moved.last_round != self.round)
        })
    }
}
