//! Entities that live only as long as a state.

use std::{
    borrow::Cow,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use bevy_ecs::{
    entity::{EntityHashMap, MapEntities},
    prelude::*,
    relationship::RelationshipTarget,
};
#[cfg(feature = "bevy_reflect")]
use bevy_reflect::Reflect;
use detent_core::{AsState, Fsm, Status, host::Key};
use smallvec::SmallVec;

use crate::{
    machine::StateMachine,
    transitions::{Jump, Phase},
};

/// Despawns this entity when another entity's machine leaves a state, restarts it, or is removed.
///
/// It is Bevy's `DespawnOnExit` for the machine of one entity. In a callback,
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

impl MapEntities for DespawnOnStateExit {
    fn map_entities<E: EntityMapper>(&mut self, mapper: &mut E) {
        Component::map_entities(self, mapper);
    }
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

    pub(super) fn state(&self) -> &str {
        &self.state
    }

    /// Puts this on `entity`, or despawns that if its state is over already.
    pub(crate) fn bind<M: Fsm>(self, world: &mut World, entity: Entity) {
        let machine = world.get::<StateMachine<M>>(self.owner);
        let is_active = machine.is_some_and(|machine| machine.is_in(&*self.state));
        match world.get_entity_mut(entity) {
            Ok(mut scoped) if is_active => _ = scoped.insert(self),
            Ok(scoped) => scoped.despawn(),
            Err(_) => {}
        }
    }

    fn is_of(&self, other: &Self) -> bool {
        self.state == other.state && self.machine == other.machine
    }
}

/// The entities whose [`DespawnOnStateExit`] names this one. They are despawned with it.
#[derive(Component, Debug)]
#[relationship_target(relationship = DespawnOnStateExit, linked_spawn)]
#[cfg_attr(feature = "bevy_reflect", derive(Reflect), reflect(Component))]
pub struct ScopedEntities(Vec<Entity>);

/// What is scoped to which states.
#[derive(Resource, Default)]
#[doc(hidden)]
pub struct Scopes {
    /// How many entities each state has. So leaving a state costs nothing for the entities of others.
    by_owner: EntityHashMap<SmallVec<[(DespawnOnStateExit, usize); 1]>>,
    /// Whether that has any, for those who cannot afford to look the resource up.
    pub(super) has_any: Arc<AtomicBool>,
}

impl Scopes {
    pub(crate) fn has_any_of(&self, owner: Entity) -> bool {
        self.by_owner.contains_key(&owner)
    }
}

type AllScopes<'w, 's> =
    Query<'w, 's, &'static DespawnOnStateExit, Allow<bevy_ecs::entity_disabling::Disabled>>;

pub(crate) fn scope_added(
    it: On<Insert<DespawnOnStateExit>>,
    all: AllScopes,
    mut scopes: ResMut<Scopes>,
    mut commands: Commands,
    entities: &bevy_ecs::entity::Entities,
) {
    let Ok(scope) = all.get(it.entity) else { return };
    if !entities.contains(scope.owner) {
        commands.entity(it.entity).try_despawn();
    }
    scopes.has_any.store(true, Ordering::Relaxed);
    let counts = scopes.by_owner.entry(scope.owner).or_default();
    match counts.iter_mut().find(|(known, _)| known.is_of(scope)) {
        Some((_, count)) => *count += 1,
        None => counts.push((scope.clone(), 1)),
    }
}

pub(crate) fn scope_discarded(
    it: On<Discard<DespawnOnStateExit>>,
    all: AllScopes,
    mut scopes: ResMut<Scopes>,
) {
    let Ok(scope) = all.get(it.entity) else { return };
    let Some(counts) = scopes.by_owner.get_mut(&scope.owner) else { return };
    counts.retain(|(known, count)| {
        *count -= usize::from(known.is_of(scope));
        *count > 0
    });
    if counts.is_empty() {
        scopes.by_owner.remove(&scope.owner);
        scopes.has_any.store(!scopes.by_owner.is_empty(), Ordering::Relaxed);
    }
}

/// Despawns the entities tied to those states of a machine of `owner` that are over.
pub(super) fn despawn(
    world: &mut World,
    owner: Entity,
    machine: &str,
    is_over: impl Fn(&str) -> bool,
) {
    let ends = |scope: &DespawnOnStateExit| is_over(&scope.state) && scope.machine == machine;
    let Some(counts) = world.resource::<Scopes>().by_owner.get(&owner) else { return };
    let count: usize = counts.iter().filter(|(scope, _)| ends(scope)).map(|(_, count)| count).sum();
    let Some(ScopedEntities(all)) = world.get(owner).filter(|_| count > 0) else { return };
    // A state's entities are mostly younger than those of the states around it.
    let (mut ending, mut staying) =
        (SmallVec::<[Entity; 8]>::new(), SmallVec::<[Entity; 8]>::new());
    for &entity in all.iter().rev() {
        if ending.len() == count {
            break;
        }
        if world.get(entity).is_some_and(ends) { &mut ending } else { &mut staying }.push(entity);
    }
    // Bevy looks for each despawned entity from the end of the list, so that is where they go.
    if let Some(mut scoped) = world.get_mut::<ScopedEntities>(owner) {
        let places = scoped.collection_mut_risky().iter_mut().rev();
        places.zip(ending.iter().chain(&staying)).for_each(|(place, entity)| *place = *entity);
    }
    ending.iter().for_each(|&entity| _ = world.try_despawn(entity));
}

/// Ties the entities of renamed states to their new names.
pub(super) fn rename<M: Fsm>(world: &mut World, owner: Entity, renames: &[(String, String)]) {
    for entity in world
        .get(owner)
        .filter(|_| !renames.is_empty())
        .map_or(Vec::new(), |it: &ScopedEntities| it.0.clone())
    {
        let scope =
            world.get::<DespawnOnStateExit>(entity).filter(|scope| scope.machine == M::TYPE_PATH);
        if let Some((_, new)) =
            scope.and_then(|scope| renames.iter().find(|(old, _)| *old == scope.state))
        {
            world.entity_mut(entity).insert(DespawnOnStateExit::new::<M>(owner, new));
        }
    }
}

/// Despawns the entities of the states that are not active after a jump.
pub(super) fn despawn_inactive(world: &mut World, owner: Entity, machine: &str, jump: &Jump) {
    if jump.phase != Phase::Loading {
        despawn(world, owner, machine, |name| !jump.active.iter().any(|it| it.answers_to(name)));
    }
}
