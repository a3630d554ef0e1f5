//! Entities that live only as long as a state.

use std::{borrow::Cow, collections::HashMap};

use bevy_ecs::prelude::*;
#[cfg(feature = "bevy_reflect")]
use bevy_reflect::Reflect;
use detent_core::{AsState, Fsm, host::Key};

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
    /// Ties this entity to `state` of the machine of type `M` on `owner`.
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
            Ok(mut entity) => drop(entity.insert(self)),
            Err(_) => {}
        }
    }
}

/// The entities whose [`DespawnOnStateExit`] names this one. They are despawned with it.
#[derive(Component, Debug)]
#[relationship_target(relationship = DespawnOnStateExit, linked_spawn)]
#[cfg_attr(feature = "bevy_reflect", derive(Reflect), reflect(Component))]
pub struct ScopedEntities(Vec<Entity>);

/// Despawns the entities tied to those states of `owner`'s machine that are `over`.
pub(crate) fn despawn_scoped<M: Fsm>(
    world: &mut World,
    owner: Entity,
    over: impl Fn(&World, &str) -> bool,
) {
    // By position and from the end, since each despawn shortens the list.
    let count = world.get::<ScopedEntities>(owner).map_or(0, |scoped| scoped.0.len());
    for at in (0..count).rev() {
        if let Some(&entity) =
            world.get::<ScopedEntities>(owner).and_then(|scoped| scoped.0.get(at))
            && let Some(scope) = world.get::<DespawnOnStateExit>(entity)
            && scope.machine == M::TYPE_PATH
            && over(world, &scope.state)
        {
            world.despawn(entity);
        }
    }
}

/// For each machine type with a plugin, whether a scoped entity of it needs no warning.
#[derive(Resource, Default)]
pub(crate) struct ScopedTypes(pub(crate) HashMap<&'static str, bool>);

pub(crate) fn warn_if_not_enabled(
    added: On<Add<DespawnOnStateExit>>,
    scopes: Query<&DespawnOnStateExit>,
    mut types: ResMut<ScopedTypes>,
) {
    if let Ok(DespawnOnStateExit { owner, machine, state }) = scopes.get(added.entity)
        && let Some(quiet @ false) = types.0.get_mut(&**machine)
    {
        *quiet = true;
        log::warn!(
            "{} is to be despawned when {owner} leaves {state:?}, but will not be: \
             add `.with_scoped_entities()` to `FsmPlugin::<{machine}>`",
            added.entity
        );
    }
}
