//! The update of a type whose callbacks write their parameter: one machine at a time, in order.
//!
//! It holds the parameter for as long as it can, and lets go only after a machine that has left something
//! to apply, so that each sees all that those before it did.

use std::panic::{AssertUnwindSafe, catch_unwind};

use bevy_ecs::{prelude::*, system::SystemState};

use super::groups::Groups;
use crate::{
    access::EcsFsm,
    machines::{InOrder, Machines},
    react::{self, Runtime},
};

/// What is kept from frame to frame.
#[derive(Resource)]
struct Serial<M: EcsFsm>(Option<Box<Kept<M>>>);

struct Kept<M: EcsFsm> {
    state: SystemState<Machines<'static, 'static, M>>,
    groups: Groups<M>,
    order: InOrder,
}

pub(super) fn update<M: EcsFsm>(world: &mut World) {
    react::drain::<M>(world);
    let kept = world.get_resource_mut::<Serial<M>>().and_then(|mut serial| serial.0.take());
    let mut kept = kept.unwrap_or_else(|| {
        let (groups, order) = Default::default();
        Box::new(Kept { state: SystemState::new(world), groups, order })
    });
    let Kept { state, groups, order } = &mut *kept;
    groups.forget_freed();
    let &Runtime::<M> { clock, settings, .. } = world.resource();
    // Each machine is to see the changes since the last frame, however often the world is let go.
    let last_run = state.meta().get_last_run();
    if let Ok(machines) = state.get_mut(world) {
        order.fill(machines.births());
    }
    settings.user_order.into_iter().for_each(|sort| order.sort_with(world, sort));

    let mut entities = order.entities().peekable();
    while entities.peek().is_some() {
        let is_listened_to = react::is_listened_to::<M>(world);
        state.meta_mut().set_last_run(last_run);
        let Ok(mut machines) = state.get_mut(world) else { break };
        let Ok(mut calls) = machines.calls(clock.delta) else { break };
        for entity in entities.by_ref() {
            let Ok(mut call) = calls.get(entity) else { continue };
            let work = AssertUnwindSafe(|| groups.update_alone(&mut call, clock.frame));
            if let Err(payload) = catch_unwind(work) {
                call.after_panic(payload);
            }
            drop(call);
            if calls.has_left_work(is_listened_to) {
                break;
            }
        }
        drop(machines);
        react::drain::<M>(world);
    }
    drop(entities);
    world.get_resource_or_insert_with(|| Serial::<M>(None)).0 = Some(kept);
}
