//! Entities that live only as long as a state.

use std::{borrow::Cow, collections::HashMap};

use bevy_ecs::{prelude::*, relationship::RelationshipTarget};
#[cfg(feature = "bevy_reflect")]
use bevy_reflect::Reflect;
use detent_core::{AsState, Fsm, host::Key};
use smallvec::SmallVec;

use super::Bindings;

/// Despawns this entity when another entity's machine leaves a state, restarts it, or is removed.
///
/// It is Bevy's `DespawnOnExit` for the machine of one entity, and needs
/// [`FsmPlugin::with_scoped_entities`](crate::FsmPlugin::with_scoped_entities). In a callback,
/// [`spawn_scoped`](crate::EcsCtxExt::spawn_scoped) is shorter.
#[derive(Component, Clone, Debug)]
#[relationship(relationship_target = ScopedEntities)]
#[cfg_attr(feature = "bevy_reflect", derive(Reflect), reflect(Component, Clone))]
pub struct DespawnOnStateExit {
    #[relationship]
    owner: Entity,
    machine: Cow<'static, str>,
    state: Cow<'static, str>,
}

impl DespawnOnStateExit {
    /// Ties this entity to `state`, or to a tag, of the machine of type `M` on `owner`.
    pub fn new<M: Fsm>(owner: Entity, state: impl AsState<M>) -> Self {
        let state = match state.key() {
            Key::Variant(state) => state.name().into(),
            Key::Name(name) => name.to_owned().into(),
        };
        Self { owner, machine: M::TYPE_PATH.into(), state }
    }

    /// The entity that has the machine.
    pub fn owner(&self) -> Entity {
        self.owner
    }

    /// Puts this on `entity`, or despawns that if the owner is gone already.
    pub(crate) fn bind(self, world: &mut World, entity: Entity) {
        let orphaned = world.get_entity(self.owner).is_err();
        match world.get_entity_mut(entity) {
            Ok(entity) if orphaned => entity.despawn(),
            Ok(mut scoped) => {
                let is_enabled = scoped.resource::<ScopedTypes>().is_enabled(&self.machine);
                scoped.insert(self);
                if is_enabled {
                    world.resource_mut::<Bindings>().newly_scoped.push(entity);
                }
            }
            Err(_) => {}
        }
    }
}

/// The entities whose [`DespawnOnStateExit`] names this one. They are despawned with it.
#[derive(Component, Debug)]
#[relationship_target(relationship = DespawnOnStateExit, linked_spawn)]
#[cfg_attr(feature = "bevy_reflect", derive(Reflect), reflect(Component))]
pub struct ScopedEntities(Vec<Entity>);

/// Despawns the entities tied to those states of a machine of `owner` that are over.
pub(crate) fn despawn_scoped(
    world: &mut World,
    owner: Entity,
    machine: &str,
    is_over: impl Fn(&str) -> bool,
) {
    let Some(scoped) = world.get::<ScopedEntities>(owner) else { return };
    let ends = |&entity: &Entity| {
        let scope = world.get::<DespawnOnStateExit>(entity);
        scope.is_some_and(|scope| scope.machine == machine && is_over(&scope.state))
    };
    let (ending, staying): (SmallVec<[Entity; 8]>, SmallVec<[Entity; 8]>) =
        scoped.0.iter().copied().partition(ends);
    if ending.is_empty() {
        return;
    }
    // Bevy looks for each despawned entity from the end of the list, so that is where they go.
    if let Some(mut scoped) = world.get_mut::<ScopedEntities>(owner) {
        let (front, back) = scoped.collection_mut_risky().split_at_mut(staying.len());
        front.copy_from_slice(&staying);
        back.copy_from_slice(&ending);
    }
    ending.iter().rev().for_each(|&entity| _ = world.try_despawn(entity));
}

/// Despawns those of `entities` whose states are over.
pub(super) fn despawn_each(world: &mut World, entities: &[Entity], is_over: impl Fn(&str) -> bool) {
    for &entity in entities.iter().rev() {
        if world.get::<DespawnOnStateExit>(entity).is_some_and(|scope| is_over(&scope.state)) {
            world.despawn(entity);
        }
    }
}

/// The machine types that have a plugin.
#[derive(Resource, Default)]
pub(crate) struct ScopedTypes(HashMap<&'static str, Scoping>);

#[derive(PartialEq)]
enum Scoping {
    On,
    Off,
    OffAndLogged,
}

impl ScopedTypes {
    pub(crate) fn add<M: Fsm>(&mut self, is_enabled: bool) {
        self.0.insert(M::TYPE_PATH, if is_enabled { Scoping::On } else { Scoping::Off });
    }

    fn is_enabled(&self, machine: &str) -> bool {
        self.0.get(machine) == Some(&Scoping::On)
    }
}

pub(crate) fn warn_if_not_enabled(
    added: On<Add<DespawnOnStateExit>>,
    scopes: Query<&DespawnOnStateExit>,
    mut types: ResMut<ScopedTypes>,
) {
    if let Ok(DespawnOnStateExit { owner, machine, state }) = scopes.get(added.entity)
        && let Some(scoping @ Scoping::Off) = types.0.get_mut(&**machine)
    {
        *scoping = Scoping::OffAndLogged;
        log::warn!(
            "{} is to be despawned when {owner} leaves {state:?}, but will not be: \
             add `.with_scoped_entities()` to `FsmPlugin::<{machine}>`",
            added.entity
        );
    }
}
