//! Submachines: the pause that they inherit. Starting and stopping them is a [`Directive`](super::registry::Directive).

use bevy_ecs::prelude::*;

use super::{mask::Mask, registry::Registry};

/// Gives each submachine the pause of the machine whose state it runs in, through any depth of them.
/// `applied` has the bindings that are in charge on the entity.
pub(super) fn pass_on_pauses(
    world: &mut World,
    entity: Entity,
    registry: &Registry,
    applied: &Mask,
) {
    for _ in &registry.targets {
        let mut has_changed = false;
        for target in &registry.targets {
            let Some(submachine) = target.submachine() else { continue };
            let outer =
                target.bindings.common(applied).next().map(|it| registry.bindings[it].owner);
            let is_paused =
                outer.is_some_and(|it| registry.get(it).machine.is_paused(world, entity));
            has_changed |= registry.get(submachine).machine.inherit_pause(world, entity, is_paused);
        }
        if !has_changed {
            return;
        }
    }
}
