//! What is tied to states: components, scoped entities, and other machines as submachines.
//!
//! Each entity has a [`Record`] of the visits that its machines are making. Transitions, restores and
//! the like change only that record. [`reconcile`] then makes the entity agree with it.
//! None of this is generic, so that machine types which bind the same thing are judged together.

mod reconcile;
mod record;
mod registry;
mod scoped;

use std::{any::TypeId, sync::Arc};

use bevy_ecs::{change_detection::Tick, entity::EntityHashMap, prelude::*};
use detent_core::host::StateLabel;

pub use self::scoped::{DespawnOnStateExit, ScopedEntities};
pub(crate) use self::{
    reconcile::pass_on_pauses,
    record::{Crossing, Phase, Standing},
    registry::{Binding, MachineType, Order},
    scoped::{ScopedTypes, despawn_scoped, warn_if_not_enabled},
};
use self::{
    reconcile::reconcile,
    record::{Change, Record},
    registry::Registry,
};

#[derive(Resource, Default)]
#[doc(hidden)]
pub struct Bindings {
    registry: Arc<Registry>,
    records: EntityHashMap<Record>,
    /// What callbacks have spawned with `spawn_scoped` in the turns that are being applied.
    newly_scoped: Vec<Entity>,
}

/// A machine type's place in the registry.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct TypeIndex(u16);

impl Bindings {
    /// Enrols a machine type that binds something or is bound, unless that has been done.
    pub(crate) fn enrol(&mut self, machine: &'static dyn MachineType) -> TypeIndex {
        Arc::make_mut(&mut self.registry).enrol(machine)
    }

    pub(crate) fn bind(&mut self, owner: TypeIndex, binding: &Binding) {
        Arc::make_mut(&mut self.registry).bind(owner, binding);
    }

    pub(crate) fn index_of(&self, machine: TypeId) -> Option<TypeIndex> {
        self.registry.index_of(machine)
    }

    /// Tells what the components of a new copy of `source` were made for. Its machines may be ahead of that.
    pub(crate) fn copy_record(&mut self, source: Entity, copy: Entity, now: Tick) {
        if let Some(mut record) = self.records.get(&source).cloned() {
            record.end();
            record.written_until = now;
            self.records.entry(copy).or_insert(record);
        }
    }

    /// Whether the entity's machine of this type is a submachine whose state is not active.
    pub(crate) fn is_closed(&self, entity: Entity, submachine: TypeIndex) -> bool {
        self.records.get(&entity).is_some_and(|record| record.is_closed(&self.registry, submachine))
    }
}

fn record(world: &mut World, entity: Entity) -> Option<&mut Record> {
    world.resource_mut::<Bindings>().into_inner().records.get_mut(&entity)
}

/// Finishes what is under way for the entity. That may run any code, which may apply later effects.
/// So it must come before the effect for [`follow`] or [`follow_jump`] is taken from its queue.
pub(crate) fn finish(world: &mut World, entity: Entity) {
    reconcile(world, entity);
}

/// Follows the transitions of one call, by their net change.
pub(crate) fn follow(
    world: &mut World,
    entity: Entity,
    machine: TypeIndex,
    crossings: &[Crossing],
) {
    if let Some(record) = record(world, entity) {
        record.follow(machine, crossings);
        reconcile(world, entity);
    }
}

/// Follows a machine that has come to `standing` by something other than a transition.
pub(crate) fn follow_jump(
    world: &mut World,
    entity: Entity,
    machine: TypeIndex,
    standing: Standing,
) {
    survey(world, entity, Some((machine, standing)), false);
}

/// Applies what the entity's machines have left waiting, and follows those that have been changed in
/// place, inserted or removed.
pub(crate) fn settle(world: &mut World, entity: Entity) {
    apply_waiting(world, entity);
    survey(world, entity, None, false);
}

/// [`settle`], at a moment when no save can be half loaded: a submachine that has been given a running
/// machine outside its state is no longer kept as it is.
pub(crate) fn settle_for_good(world: &mut World, entity: Entity) {
    apply_waiting(world, entity);
    survey(world, entity, None, true);
}

fn apply_waiting(world: &mut World, entity: Entity) {
    finish(world, entity);
    let registry = world.resource::<Bindings>().registry.clone();
    registry.types().for_each(|(_, machine)| machine.apply_waiting(world, entity));
}

fn survey(world: &mut World, entity: Entity, known: Option<(TypeIndex, Standing)>, is_final: bool) {
    let registry = world.resource::<Bindings>().registry.clone();
    let known_type = known.as_ref().map(|(machine, _)| *machine);
    let mut jumps = Vec::from_iter(known);
    for (index, machine) in registry.types().filter(|(index, _)| Some(*index) != known_type) {
        match machine.take_jump(world, entity) {
            Some(Standing { phase: Phase::Absent, .. })
                if !record(world, entity).is_some_and(|record| record.has(index)) => {}
            jump => jumps.extend(jump.map(|standing| (index, standing))),
        }
    }
    if jumps.is_empty() && !(is_final && registry.has_submachines()) {
        return;
    }

    let mut changed = world.resource_mut::<Bindings>().records.remove(&entity).unwrap_or_default();
    let ended: Vec<_> =
        jumps.iter().map(|(machine, standing)| changed.jump(*machine, standing)).collect();
    if !jumps.is_empty() {
        changed.order_by_age(&registry, |machine, state| {
            registry.machine(machine).clock(world, entity, state)
        });
    }
    let last_update = jumps.iter().map(|(_, standing)| standing.last_update);
    changed.begin(Change::Jump { is_final }, last_update, world.change_tick());
    world.resource_mut::<Bindings>().records.insert(entity, changed);

    for ((machine, standing), ended) in jumps.iter().zip(&ended) {
        let machine = registry.machine(*machine);
        if machine.has_scoped_entities(world) {
            despawn_scoped(world, entity, machine.path(), |name| {
                standing.has_ended(name, ended.as_deref())
            });
        }
    }
    reconcile(world, entity);
    if record(world, entity).is_some_and(|record| record.is_empty()) {
        world.resource_mut::<Bindings>().records.remove(&entity);
    }
}

/// Where [`end_turn`] is to begin looking for scoped entities. Call it before a turn's effects.
pub(crate) fn begin_turn(world: &World) -> usize {
    world.resource::<Bindings>().newly_scoped.len()
}

/// Takes away what a turn's commands and observers have tied to a state that was already over.
/// `crossed` has the states that the turn entered or exited.
pub(crate) fn end_turn(
    world: &mut World,
    entity: Entity,
    machine: TypeIndex,
    begun: usize,
    crossed: &[StateLabel],
) {
    reconcile(world, entity);
    let now = world.change_tick();
    let Bindings { registry, records, newly_scoped } =
        world.resource_mut::<Bindings>().into_inner();
    let has_new = newly_scoped.len() > begun;
    let new = if has_new { newly_scoped.split_off(begun) } else { Vec::new() };
    let Some(record) = records.get_mut(&entity) else { return };
    record.written_until = now;
    if !has_new && crossed.is_empty() {
        return;
    }

    let (registry, record) = (registry.clone(), record.clone());
    reconcile::remove_strays(world, entity, &registry, &record, machine, crossed);
    let machine_type = registry.machine(machine);
    if machine_type.has_scoped_entities(world) {
        let is_over = |name: &str| !record.is_in(machine, name);
        scoped::despawn_each(world, &new, is_over);
        let mut tags = crossed.iter().flat_map(StateLabel::tags);
        if tags.any(is_over) {
            despawn_scoped(world, entity, machine_type.path(), |name| {
                crossed.iter().flat_map(StateLabel::tags).any(|tag| tag == name) && is_over(name)
            });
        }
    }
}
