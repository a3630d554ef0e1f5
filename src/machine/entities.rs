//! Bevy's entity mapping, for the entities in a machine's events.

use bevy_ecs::entity::{Entity, EntityMapper, MapEntities};
use detent_core::{
    Events, Fsm,
    host::{Command, Posted},
};

use super::storage::StateMachine;

/// Declares an enum of events, whose variants may carry data.
///
/// The enum derives `Clone` and `Debug`; add other derives as usual. Rules match the variant,
/// and guards and callbacks read its data with [`Ctx::event`](crate::Ctx::event). With serde's two
/// derives, saves and packets keep that data.
///
/// Scenes, rollback and replication map the entities in an event that waits: those in each field
/// that implements Bevy's `MapEntities`, as `Entity`, `Option<Entity>` and `Vec<Entity>` do.
///
/// ```
/// # use bevy_ecs::entity::Entity;
/// bevy_detent::events! {
///     pub enum Input { Jump(u32), Hit { by: Entity, damage: u8 }, Land }
/// }
/// ```
#[macro_export]
macro_rules! events {
    ($($enums:tt)*) => {
        $crate::host::macros::events! { ($crate) [$crate::entity_mapping] $($enums)* }
    };
}

/// `(&mut Probe(value)).map_ids(map)` maps a value if its type can be, since [`WithIds`] is tried first.
pub struct Probe<'a, T>(pub &'a mut T);

/// See [`Probe`].
pub trait WithIds {
    /// Maps it, and returns true.
    fn map_ids(&mut self, map: &mut dyn FnMut(u64) -> u64) -> bool;
}

/// See [`Probe`].
pub trait WithoutIds {
    /// Returns false.
    fn map_ids(&mut self, _: &mut dyn FnMut(u64) -> u64) -> bool {
        false
    }
}

impl<T> WithoutIds for &mut Probe<'_, T> {}

impl<T: MapEntities> WithIds for Probe<'_, T> {
    fn map_ids(&mut self, map: &mut dyn FnMut(u64) -> u64) -> bool {
        self.0.map_entities(&mut ByBits(map));
        true
    }
}

/// A mapper that has passed through the core, which knows no entities.
struct ByBits<'a>(&'a mut dyn FnMut(u64) -> u64);

impl EntityMapper for ByBits<'_> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        Entity::from_bits(self.0(source.to_bits()))
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

impl<M: Fsm> MapEntities for StateMachine<M> {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        self.map_each_entity(|entity| mapper.get_mapped(entity));
    }
}

impl<M: Fsm> StateMachine<M> {
    /// Its tasks are left alone, since each belongs to the very entity that began it.
    pub(super) fn map_each_entity(&mut self, mut mapped: impl FnMut(Entity) -> Entity) {
        let Some(extras) = self.existing_extras() else { return };
        let mut map = |event: &mut M::Event| {
            event.map_ids(&mut |bits| mapped(Entity::from_bits(bits)).to_bits());
        };
        extras.held.iter_mut().chain(&mut extras.spilled.data).flatten().for_each(&mut map);
        let sent = extras.commands.iter_mut().filter_map(|command| match command {
            Command::Send(event) => Some(event),
            _ => None,
        });
        for event in sent.chain(&mut extras.posted) {
            if let Posted::Variant(event) = event {
                map(event);
            }
        }
        if let Some(waiting) = &mut extras.waiting {
            waiting.save.edit_events(map);
        }
    }
}
