//! The readers that take the log in one batch: messages, the count of transitions, and Studio.

use std::mem;

use bevy_ecs::prelude::*;
use detent_core::Fsm;

use super::runtime::{Runtime, runtime};
use crate::{events::Transitioned, state_ref::StateRef, transitions::Item};

/// Puts the log's new entries in order, and writes a message for each transition among them.
pub(super) fn announce<M: Fsm>(world: &mut World) {
    // The world cannot lend two resources at once, so the log leaves its own meanwhile.
    let Runtime { queue, settings, .. } = runtime::<M>(world);
    let (mut queue, user_order) = (mem::take(queue.get()), settings.user_order);
    queue.sort(user_order.map(|sort| (&*world, sort)));
    let news = queue.news();
    let mut count = 0;
    if news.clone().any(|entry| matches!(entry.item, Item::Moved(..)))
        && let Some(messages) = world.get_resource_mut::<Messages<Transitioned<M>>>()
    {
        let messages = messages.into_inner();
        for entry in news.clone() {
            let Item::Moved(states, step) = &entry.item else { continue };
            count += u64::from(!step.is_joined);
            if let Some(whole) = step.whole {
                let (from, to) = (StateRef::at(states, whole.from), StateRef::at(states, whole.to));
                messages.write(Transitioned::<M> {
                    entity: entry.entity,
                    from,
                    to,
                    cause: whole.cause,
                });
            }
        }
    }
    let own = runtime::<M>(world);
    own.transitions += count;
    #[cfg(feature = "studio")]
    if own.settings.has_studio {
        news.clone().for_each(|entry| super::runtime::Seen::add(entry, &mut own.seen));
    }
    drop(news);
    *own.queue.get() = queue;
}
