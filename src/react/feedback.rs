//! The limit on observers and commands that answer transitions with transitions.

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use detent_core::limits::CHAIN;
use smallvec::SmallVec;

/// Many calls in one round are a crowd acting on one entity, and fine. But calls that multiply
/// from round to round must end long before the last round allowed.
const CALLS: u32 = 1024;

/// Counts, while the queue is applied, how often each entity's transitions are answered with further calls.
///
/// It counts by entity, so an alarm may spread through any number of them. It counts only what is
/// answered, so all of them may report to one.
#[derive(Default)]
pub(crate) struct Feedback {
    origin: Option<Origin>,
    answered: EntityHashMap<Answered>,
}

/// The call whose effects are being applied.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    entity: Entity,
    round: u32,
    is_answered: bool,
}

#[derive(Default)]
struct Answered {
    /// The rounds, on the way to the present one, in which a call of the entity was answered.
    rounds: SmallVec<[u32; CHAIN]>,
    /// Its answered calls after the first of those rounds.
    calls: u32,
}

impl Feedback {
    /// The round of a call that is made now.
    #[inline]
    pub(crate) fn round(&self) -> u32 {
        self.origin.map_or(0, |origin| origin.round + 1)
    }

    /// Calls from now on are answers to this call. Returns what [`Self::leave`] needs.
    pub(super) fn enter(&mut self, entity: Entity, round: u32) -> Option<Origin> {
        self.origin.replace(Origin { entity, round, is_answered: false })
    }

    pub(super) fn leave(&mut self, outer: Option<Origin>) {
        self.origin = outer;
    }

    /// The queue is empty.
    pub(super) fn forget(&mut self) {
        if !self.answered.is_empty() {
            self.answered.clear();
        }
    }

    /// Counts a call to `entity`, and says whether it may be made.
    pub(crate) fn allows_call_to(&mut self, entity: Entity) -> bool {
        let Some(origin) = &mut self.origin else { return true };
        let round = origin.round;
        if !std::mem::replace(&mut origin.is_answered, true) {
            let answered = self.answered.entry(origin.entity).or_default();
            answered.rounds.retain(|earlier| *earlier < round);
            answered.rounds.push(round);
            answered.calls += u32::from(answered.rounds.len() > 1);
        }
        self.answered.get(&entity).is_none_or(|answered| {
            answered.calls < CALLS
                && answered.rounds.iter().filter(|&&it| it <= round).count() < CHAIN
        })
    }
}
