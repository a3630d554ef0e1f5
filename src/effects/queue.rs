//! The turns whose effects wait to be applied: in order for all, or ahead of that for one entity.

use std::{mem, ops::Range};

use bevy_ecs::{entity::EntityHashMap, prelude::*};
use detent_core::Fsm;

use super::effect::Effect;

/// For so few waiting turns, a search is quicker than an index.
const FEW: usize = 8;

/// Sorts turns stably, by something of their entities.
pub(crate) type Order = fn(&World, &mut [Turn]);

pub(crate) struct Turn {
    pub(crate) entity: Entity,
    /// All of its effects.
    effects: Range<usize>,
    /// The first that has not been begun.
    next_effect: usize,
    /// How many answers lie between it and a call that answered nothing.
    pub(super) round: u32,
    /// The entity's next turn, if this one is in the index.
    next_turn: Option<usize>,
}

impl Turn {
    fn is_begun_to_the_end(&self) -> bool {
        self.next_effect == self.effects.end
    }
}

pub(super) struct Queue<M: Fsm> {
    effects: Vec<Effect<M>>,
    turns: Vec<Turn>,
    /// No turn before this has an effect left.
    head: usize,
    /// No drain has seen the turns from this on.
    unseen: usize,
    /// The turns of an update that are yet to be put in the user's order.
    unordered: Range<usize>,
    /// Each entity's first and last turn, of those before `indexed`. It is built only when asked.
    index: EntityHashMap<(usize, usize)>,
    indexed: usize,
}

impl<M: Fsm> Default for Queue<M> {
    fn default() -> Self {
        Self {
            effects: Vec::new(),
            turns: Vec::new(),
            head: 0,
            unseen: 0,
            unordered: 0..0,
            index: EntityHashMap::new(),
            indexed: 0,
        }
    }
}

impl<M: Fsm> Queue<M> {
    pub(super) fn is_empty(&self) -> bool {
        self.turns.is_empty()
    }

    pub(super) fn turn_count(&self) -> usize {
        self.turns.len()
    }

    pub(super) fn effect_count(&self) -> usize {
        self.effects.len()
    }

    pub(super) fn turn(&self, turn: usize) -> &Turn {
        &self.turns[turn]
    }

    /// Adds a turn, unless it has no effects.
    #[inline]
    pub(super) fn push(
        &mut self,
        entity: Entity,
        round: u32,
        effects: impl IntoIterator<Item = Effect<M>>,
    ) {
        let start = self.effects.len();
        self.effects.extend(effects);
        if self.effects.len() > start {
            let effects = start..self.effects.len();
            self.turns.push(Turn { entity, effects, next_effect: start, round, next_turn: None });
        }
    }

    /// Has the turns from `start` on put in order before any is applied.
    pub(super) fn mark_unordered(&mut self, start: usize) {
        self.unordered = start..self.turns.len();
    }

    pub(super) fn is_ordered(&self) -> bool {
        self.unordered.is_empty()
    }

    pub(super) fn put_in_order(&mut self, world: &World, order: Order) {
        order(world, &mut self.turns[mem::take(&mut self.unordered)]);
    }

    /// The first turn that has an effect left.
    pub(super) fn first(&mut self) -> Option<usize> {
        self.unseen = self.turns.len();
        while self.turns.get(self.head)?.is_begun_to_the_end() {
            self.head += 1;
        }
        Some(self.head)
    }

    /// The turns that have come since a drain last looked.
    pub(super) fn take_unseen(&mut self) -> Range<usize> {
        mem::replace(&mut self.unseen, self.turns.len())..self.turns.len()
    }

    /// The entity's first turn that has an effect left.
    pub(super) fn first_of(&mut self, entity: Entity) -> Option<usize> {
        let is_left = |turn: &Turn| turn.entity == entity && !turn.is_begun_to_the_end();
        if self.turns.len() - self.head <= FEW {
            return (self.head..self.turns.len()).find(|&at| is_left(&self.turns[at]));
        }
        for at in self.indexed.max(self.head)..self.turns.len() {
            let (_, last) = self.index.entry(self.turns[at].entity).or_insert((at, at));
            if *last != at {
                self.turns[mem::replace(last, at)].next_turn = Some(at);
            }
        }
        self.indexed = self.turns.len();
        let (first, _) = self.index.get_mut(&entity)?;
        while !is_left(&self.turns[*first]) {
            *first = self.turns[*first].next_turn?;
        }
        Some(*first)
    }

    /// Whether the bindings have yet to follow something that the entity's machine has done.
    pub(super) fn has_transitions_of(&mut self, entity: Entity) -> bool {
        let Some(first) = self.first_of(entity) else { return false };
        let turns = self.turns[first..].iter().filter(|turn| turn.entity == entity);
        let mut left = turns.flat_map(|turn| &self.effects[turn.next_effect..turn.effects.end]);
        // What an `enter` has scoped to its state is not there until its `Entered` is next.
        left.any(|effect| effect.is_for_bindings() || matches!(effect, Effect::Entered(..)))
    }

    #[inline]
    pub(super) fn next_effect(&self, turn: usize) -> Option<&Effect<M>> {
        let turn = self.turns.get(turn).filter(|turn| !turn.is_begun_to_the_end())?;
        self.effects.get(turn.next_effect)
    }

    /// Begins a turn's next effect. Those that tell of states also stay, for [`Self::effects_of`].
    #[inline]
    pub(super) fn take_effect(&mut self, turn: usize) -> Option<Effect<M>> {
        let turn = self.turns.get_mut(turn).filter(|turn| !turn.is_begun_to_the_end())?;
        turn.next_effect += 1;
        Some(match &mut self.effects[turn.next_effect - 1] {
            Effect::Exited(state, to, cause) => Effect::Exited(state.clone(), to.clone(), *cause),
            Effect::Entered(state, from, cause) => {
                Effect::Entered(state.clone(), from.clone(), *cause)
            }
            other => mem::take(other),
        })
    }

    pub(super) fn effects_of(&self, turn: usize) -> &[Effect<M>] {
        &self.effects[self.turns[turn].effects.clone()]
    }

    /// Empties it, and keeps its memory.
    pub(super) fn clear(&mut self) {
        self.effects.clear();
        self.turns.clear();
        if self.indexed > 0 {
            self.index.clear();
        }
        (self.head, self.unseen, self.indexed) = (0, 0, 0);
    }
}
