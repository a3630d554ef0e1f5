//! The limit on observers and commands that answer transitions with transitions.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use detent_core::limits::CHAIN;
use smallvec::SmallVec;

/// Many turns in one round are a crowd acting on one entity, and fine. But turns that multiply
/// from round to round must end long before the last round allowed.
const TURNS: u32 = 1024;

/// Counts, while the queue is applied, how often each entity's turns are answered with further calls.
///
/// It counts by entity, so an alarm may spread through any number of them. It counts only what is
/// answered, so all of them may report to one.
#[derive(Default)]
pub(crate) struct Feedback {
    speaker: Option<Speaker>,
    answered: EntityHashMap<Answered>,
}

/// The turn whose effects are being applied.
#[derive(Clone, Copy)]
pub(super) struct Speaker {
    entity: Entity,
    round: u32,
    is_answered: bool,
}

#[derive(Default)]
struct Answered {
    /// The rounds, on the way to the present one, in which a turn of the entity was answered.
    rounds: SmallVec<[u32; CHAIN]>,
    /// Its answered turns after the first of those rounds.
    turns: u32,
}

impl Feedback {
    /// The round of a turn that is made now.
    pub(super) fn round(&self) -> u32 {
        self.speaker.map_or(0, |speaker| speaker.round + 1)
    }

    /// Calls from now on are answers to this turn. Returns what [`Self::listen_again`] needs.
    pub(super) fn listen_to(&mut self, entity: Entity, round: u32) -> Option<Speaker> {
        self.speaker.replace(Speaker { entity, round, is_answered: false })
    }

    pub(super) fn listen_again(&mut self, outer: Option<Speaker>) {
        self.speaker = outer;
    }

    /// The queue is empty.
    pub(super) fn forget(&mut self) {
        if !self.answered.is_empty() {
            self.answered.clear();
        }
    }

    /// Counts a call to `entity`, and says whether it may be made.
    pub(crate) fn allows_call_to(&mut self, entity: Entity) -> bool {
        let Some(speaker) = &mut self.speaker else { return true };
        let round = speaker.round;
        if !std::mem::replace(&mut speaker.is_answered, true) {
            let answered = self.answered.entry(speaker.entity).or_default();
            answered.rounds.retain(|earlier| *earlier < round);
            answered.rounds.push(round);
            answered.turns += u32::from(answered.rounds.len() > 1);
        }
        self.answered.get(&entity).is_none_or(|answered| {
            answered.turns < TURNS
                && answered.rounds.iter().filter(|&&it| it <= round).count() < CHAIN
        })
    }
}
