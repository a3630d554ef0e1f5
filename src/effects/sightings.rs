//! What machines have done, kept for Studio until the end of the frame.

use bevy_ecs::entity::Entity;
use detent_core::host::{Resume, Trace, View};
use detent_trace::studio::{NONE, Sight, What, table_key};

#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub(crate) entity: Entity,
    /// The [`table_key`] of what its rows refer to.
    pub(crate) table: u64,
    sight: Sight,
    /// It is a transition that entered only its leaf, of which no other sighting tells.
    is_whole_move: bool,
}

impl Sighting {
    #[inline(always)]
    pub(crate) fn each(&self, mut visit: impl FnMut(&Sight)) {
        visit(&self.sight);
        if let Sight::Record(_, What::Transition(change, ..)) = self.sight
            && self.is_whole_move
            && change.to != NONE
        {
            visit(&Sight::Entered(change.to));
        }
    }
}

/// Those of one thread's turns.
#[derive(Default)]
pub(crate) struct Sightings {
    all: Vec<Sighting>,
    /// How many belong to turns that have ended, and so know their entity.
    ended: usize,
}

impl Sightings {
    #[inline]
    pub(super) fn note(&mut self, view: &View<'_>, trace: Trace<'_>) {
        if let Some(sight) = Sight::new(view, trace) {
            let (entity, table) = (Entity::PLACEHOLDER, table_key(view));
            self.all.push(Sighting { entity, table, sight, is_whole_move: false });
        }
    }

    /// Notes a turn in which a machine with no nesting made one transition, and was not traced.
    #[inline(always)]
    pub(crate) fn note_move(&mut self, entity: Entity, view: &View<'_>, resume: Resume) {
        if let Some(sight) = Sight::of_move(view, resume) {
            self.all.push(Sighting { entity, table: table_key(view), sight, is_whole_move: true });
            self.ended = self.all.len();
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
