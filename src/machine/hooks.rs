//! What happens when the component is inserted and removed.

use std::marker::PhantomData;

use bevy_ecs::{
    component::{ComponentCloneBehavior, Mutable, StorageType},
    entity::{ComponentCloneCtx, SourceComponent},
    lifecycle::{ComponentHook, HookContext},
    prelude::*,
    world::DeferredWorld,
};
use detent_core::Fsm;

use super::StateMachine;
use crate::mistakes::warn_no_plugin;

/// What the plugin of machine type `M` wants done.
#[derive(Resource)]
pub(crate) struct Hooks<M: Fsm> {
    pub(crate) inserted: fn(DeferredWorld, Entity),
    /// Whether `inserted` is also called for machines that are ready to run as they are.
    pub(crate) sees_all: bool,
    pub(crate) discarded: Option<fn(DeferredWorld, Entity)>,
    pub(crate) marker: PhantomData<fn(M)>,
}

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

    fn clone_behavior() -> ComponentCloneBehavior {
        ComponentCloneBehavior::Custom(clone::<M>)
    }
}

fn clone<M: Fsm>(source: &SourceComponent, ctx: &mut ComponentCloneCtx) {
    if let Some(machine) = source.read::<StateMachine<M>>() {
        ctx.write_target_component(machine.clone_for_a_copy_of(ctx.source()));
    }
}

fn inserted<M: Fsm>(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    match world.get_resource::<Hooks<M>>() {
        Some(hooks)
            if !hooks.sees_all && world.get(entity).is_some_and(StateMachine::<M>::is_ready) => {}
        Some(hooks) => (hooks.inserted)(world, entity),
        None => world
            .commands()
            .queue(move |world: &mut World| warn_no_plugin::<M>(world, Some(entity))),
    }
}

fn discarded<M: Fsm>(world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(discarded) = world.get_resource::<Hooks<M>>().and_then(|hooks| hooks.discarded) {
        discarded(world, entity);
    }
}
