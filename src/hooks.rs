//! What happens when the component is inserted, removed and cloned.

use bevy_ecs::{
    component::{ComponentCloneBehavior, Mutable, StorageType},
    entity::{ComponentCloneCtx, MapEntities, SourceComponent},
    entity_disabling::Disabled,
    lifecycle::{ComponentHook, HookContext},
    prelude::*,
    world::DeferredWorld,
};
use detent_core::{Fsm, Status};

use crate::{
    machine::StateMachine,
    mistakes::warn_no_plugin,
    react::{self, Runtime, ScopedEntities},
    replica::Replica,
};

// The derive adds `where Self: Send + Sync`. Proving that needs `M`'s `Data`, which may mention
// this component in a filter, and the compiler gives up on the cycle.
impl<M: Fsm> Component for StateMachine<M> {
    const STORAGE_TYPE: StorageType = StorageType::Table;
    type Mutability = Mutable;

    fn on_insert() -> Option<ComponentHook> {
        Some(inserted::<M>)
    }

    fn on_discard() -> Option<ComponentHook> {
        Some(discarded::<M>)
    }

    fn on_remove() -> Option<ComponentHook> {
        Some(removed::<M>)
    }

    fn clone_behavior() -> ComponentCloneBehavior {
        ComponentCloneBehavior::Custom(clone::<M>)
    }

    fn map_entities<E: EntityMapper>(machine: &mut Self, mapper: &mut E) {
        MapEntities::map_entities(machine, mapper);
    }
}

/// Lets `bsn!` take any of its constructors, as in `StateMachine::<Door>::new(&DOOR)`.
impl<M: Fsm> FromTemplate for StateMachine<M>
where
    Self: Unpin,
{
    type Template = Self;
}

fn inserted<M: Fsm>(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let time = react::time(&world);
    let Some(machine) = world.get::<StateMachine<M>>(entity) else { return };
    let is_new = machine.birth() == 0;
    let plain_chart = machine
        .table()
        .filter(|_| is_new && machine.extras().is_none() && !machine.is_running())
        .map(|it| it.chart().key());
    let Some(runtime) = world.get_resource_mut::<Runtime<M>>().map(Mut::into_inner) else {
        return world
            .commands()
            .queue(move |world: &mut World| warn_no_plugin::<M>(world, Some(entity)));
    };
    // Most are new, and need only their number.
    let is_ready = !runtime.attaches_all && plain_chart.is_some();
    let has_new_chart = plain_chart.is_some_and(|key| !runtime.births.has_seen(key));
    runtime.births.note_time(time);
    let birth = is_new.then(|| runtime.births.next::<M>(entity));
    let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) else { return };
    let machine = machine.bypass_change_detection();
    machine.set_synced(is_ready);
    birth.into_iter().for_each(|birth| machine.set_birth(birth));
    if has_new_chart {
        let machine = machine.clone();
        world.resource_mut::<Runtime<M>>().births.note_chart(entity, &machine);
    }
    if !is_ready {
        soon::<M>(world, entity, react::attach::<M>);
    }
}

fn removed<M: Fsm>(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(mut runtime) = world.get_resource_mut::<Runtime<M>>() {
        runtime.births.set(entity, 0);
        runtime.replicas.forget(entity);
    }
}

fn discarded<M: Fsm>(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(runtime) = world.get_resource::<Runtime<M>>() else { return };
    if runtime.settings.bound.is_some() {
        world.commands().queue(move |world: &mut World| react::sync(world, entity, false));
    } else if world.entity(entity).contains::<ScopedEntities>() {
        soon::<M>(world, entity, |world, entity| {
            if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
                machine.bypass_change_detection().set_synced(false);
            }
            react::look::<M>(world, entity);
        });
    }
}

/// Follows `RecordTransitions` or `LogTransitions`, which came or went.
pub(crate) fn watchers_changed<M: Fsm>(mut world: DeferredWorld, entity: Entity) {
    world.resource_mut::<Runtime<M>>().attaches_all = true;
    if world.get::<StateMachine<M>>(entity).is_some() {
        soon::<M>(world, entity, react::watch::<M>);
    }
}

/// Takes note of what has been announced already of a machine that becomes a replica.
pub(crate) fn replica_added<M: Fsm>(
    it: On<Add<Replica>>,
    machines: Query<&StateMachine<M>, Allow<Disabled>>,
    mut runtime: ResMut<Runtime<M>>,
) {
    if let Ok(machine) = machines.get(it.entity)
        && machine.is_synced()
        && machine.birth() == runtime.births.of(it.entity)
    {
        runtime.replicas.note(it.entity, machine);
    }
}

/// Lets a machine that was a replica go on from where it is.
pub(crate) fn replica_removed<M: Fsm>(it: On<Remove<Replica>>, world: DeferredWorld) {
    if world.get::<StateMachine<M>>(it.entity).is_some() {
        soon::<M>(world, it.entity, react::take_over::<M>);
    }
}

fn soon<M: Fsm>(mut world: DeferredWorld, entity: Entity, job: fn(&mut World, Entity)) {
    world.resource_mut::<Runtime<M>>().push(entity, job);
    world.commands().queue(react::drain::<M>);
}

fn clone<M: Fsm>(source: &SourceComponent, ctx: &mut ComponentCloneCtx) {
    let Some(mut machine) = source.read::<StateMachine<M>>().cloned() else { return };
    if !ctx.moving() {
        machine.renumber(0);
    }
    ctx.write_target_component(machine);
    let (source, copy) = (ctx.source(), ctx.target());
    ctx.queue_deferred(move |world, _| {
        if world.get_resource::<Runtime<M>>().is_some_and(|it| it.settings.bound.is_some()) {
            react::expect_copy(world, source, copy);
        }
    });
}
