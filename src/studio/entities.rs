//! Entities as Studio knows them.

use bevy_ecs::{
    entity::{EntityGeneration, EntityIndex},
    prelude::*,
};

/// As much of a name as Studio is told.
pub(super) fn shortened(name: &str) -> &str {
    &name[..name.floor_char_boundary(200)]
}

/// The `Name` of an entity, or nothing.
pub(super) fn name_of(world: &World, entity: Entity) -> &str {
    world.get::<Name>(entity).map_or("", |name| shortened(name))
}

/// Unlike `Entity::to_bits`, it means the same in every release of Bevy.
pub(super) fn number_of(entity: Entity) -> u64 {
    u64::from(entity.generation().to_bits()) << 32 | u64::from(entity.index_u32())
}

pub(super) fn numbered(number: u64) -> Option<Entity> {
    let generation = EntityGeneration::from_bits((number >> 32) as u32);
    Some(Entity::from_index_and_generation(EntityIndex::from_raw_u32(number as u32)?, generation))
}
