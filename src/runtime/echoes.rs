//! The bound on observers and commands that answer transitions with transitions.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use detent_core::limits::CHAIN;

/// Many turns in one round are a crowd acting on one entity, and fine. But turns that multiply
/// from round to round must end long before the last round allowed.
const TURNS: u32 = 1024;

/// Counts, while the queue of effects is applied, how often each entity's turns are answered with
/// further calls.
///
/// It counts by entity, so an alarm may spread through any number of them. It counts only what is
/// answered, so all of them may report to one.
#[derive(Default)]
pub(crate) struct Echoes {
    /// 0 while the queue is not being applied.
    round: u32,
    /// The entity whose effects are being applied, until they are answered.
    speaker: Option<Entity>,
    answered: EntityHashMap<Answered>,
}

#[derive(Default)]
struct Answered {
    last_round: u32,
    rounds: usize,
    /// After its first round.
    turns: u32,
}

impl Echoes {
    pub(super) fn is_counting(&self) -> bool {
        self.round > 0
    }

    pub(super) fn next_round(&mut self) {
        self.round += 1;
    }

    pub(super) fn end(&mut self) {
        (self.round, self.speaker) = (0, None);
        if !self.answered.is_empty() {
            self.answered.clear();
        }
    }

    /// Calls from now on are answers to a turn of `speaker`.
    pub(super) fn listen_to(&mut self, speaker: Option<Entity>) {
        self.speaker = speaker;
    }

    /// A call has been asked for.
    pub(crate) fn answer(&mut self) {
        if let Some(speaker) = self.speaker.take() {
            let answered = self.answered.entry(speaker).or_default();
            answered.rounds += usize::from(answered.last_round != self.round);
            answered.last_round = self.round;
            answered.turns += u32::from(answered.rounds > 1);
        }
    }

    /// Whether further calls to the entity are to be refused.
    pub(crate) fn is_endless(&self, entity: Entity) -> bool {
        self.answered.get(&entity).is_some_and(|it| it.rounds >= CHAIN || it.turns >= TURNS)
    }
}
