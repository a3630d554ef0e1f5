//! What machines have done, kept for Studio until the end of the frame.

use bevy_ecs::entity::Entity;
use detent_core::host::{
    Trace, View,
    studio::{Sight, table_key},
};

#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub(crate) entity: Entity,
    /// The [`table_key`] of what its rows refer to.
    pub(crate) table: u64,
    pub(crate) sight: Sight,
}

/// Those of one thread's turns.
#[derive(Default)]
pub(super) struct Sightings {
    all: Vec<Sighting>,
    /// How many belong to turns that have ended, and so know their entity.
    ended: usize,
}

impl Sightings {
    #[inline]
    pub(super) fn note(&mut self, view: &View<'_>, trace: Trace<'_>) {
        if let Some(sight) = Sight::new(view, trace) {
            self.all.push(Sighting { entity: Entity::PLACEHOLDER, table: table_key(view), sight });
        }
    }

    #[inline(always)]
    pub(super) fn end_turn(&mut self, entity: Entity) {
        if self.ended != self.all.len() {
            self.all[self.ended..].iter_mut().for_each(|it| it.entity = entity);
            self.ended = self.all.len();
        }
    }

    pub(super) fn move_to(&mut self, into: &mut Vec<Sighting>) {
        if into.is_empty() {
            std::mem::swap(into, &mut self.all);
        }
        into.append(&mut self.all);
        self.ended = 0;
    }
}
