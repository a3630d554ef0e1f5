//! State components: what a change of its states does to one.

use std::any::Any;

use bevy_ecs::{change_detection::Tick, prelude::*};

use super::registry::{Binding, ComponentFns};

/// When a component that is there already is left as it is.
#[derive(Clone, Copy)]
pub(super) enum Keep {
    /// A visit has begun.
    Never,
    /// A jump has left the same binding in charge, or nothing is known of what was before it.
    Always,
    /// A jump has put another binding in charge. The user may have restored its value too.
    IfWrittenAfter(Tick),
}

pub(super) fn remove(world: &mut World, entity: Entity, component: ComponentFns) {
    if let Ok(mut entity) = world.get_entity_mut(entity) {
        (component.remove)(&mut entity);
    }
}

/// Gives the entity a new visit's component. If that is for `enter` to make, takes away the last.
pub(super) fn renew(
    world: &mut World,
    entity: Entity,
    component: ComponentFns,
    binding: &Binding,
    listed: Option<&dyn Any>,
    keep: Keep,
) {
    let now = world.change_tick();
    let Ok(mut entity) = world.get_entity_mut(entity) else { return };
    let is_kept = match keep {
        Keep::Never => false,
        Keep::Always => (component.last_changed)(&entity).is_some(),
        Keep::IfWrittenAfter(tick) => {
            (component.last_changed)(&entity).is_some_and(|it| it.is_newer_than(tick, now))
        }
    };
    match &binding.insert {
        _ if is_kept => {}
        Some(insert) => insert(&mut entity, listed),
        None => (component.remove)(&mut entity),
    }
}
