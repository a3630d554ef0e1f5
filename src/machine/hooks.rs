//! What happens when the component is inserted and removed.

use bevy_ecs::{
    component::{ComponentCloneBehavior, Mutable, StorageType},
    lifecycle::{ComponentHook, HookContext},
    prelude::*,
    world::DeferredWorld,
};
use detent_core::Fsm;

use super::StateMachine;
use crate::{
    LogTransitions, RecordTransitions,
    runtime::{self, Effect, Notice, Runtime},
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

    fn clone_behavior() -> ComponentCloneBehavior {
        ComponentCloneBehavior::clone::<Self>()
    }
}

fn inserted<M: Fsm>(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(runtime) = world.get_resource::<Runtime<M>>() else {
        world
            .commands()
            .queue(move |world: &mut World| runtime::warn_no_plugin::<M>(world, Some(entity)));
        return;
    };
    let owner = world.entity(entity);
    let unusual = owner.get::<StateMachine<M>>().is_some_and(|machine| {
        machine.is_waiting() || machine.recording().is_some() || runtime.tables.is_outdated(machine)
    });
    if unusual
        || runtime.settings.binds_anything()
        || owner.contains::<RecordTransitions>()
        || owner.contains::<LogTransitions>()
    {
        runtime::apply_soon::<M>(&mut world, entity, Effect::Attach);
    }
}

fn discarded<M: Fsm>(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if world.get_resource::<Runtime<M>>().is_some_and(|runtime| runtime.settings.binds_anything()) {
        runtime::apply_soon::<M>(&mut world, entity, Effect::Notice(Notice::Discarded));
    }
}
