//! The readers that take the log in one batch: messages, the count of transitions, and Studio.

use std::mem;

use bevy_ecs::prelude::*;
use detent_core::{Fsm, host::Move};

use super::runtime::{Runtime, runtime};
use crate::{events::Transitioned, state_ref::StateRef, transitions::Item};

/// Puts the log's new entries in order, and writes a message for each transition among them.
pub(super) fn announce<M: Fsm>(world: &mut World) {
    // The world cannot lend two resources at once, so the log leaves its own meanwhile.
    let Runtime { queue, settings, .. } = runtime::<M>(world);
    let (mut queue, user_order) = (mem::take(queue.get()), settings.user_order);
    queue.sort(user_order.map(|sort| (&*world, sort)));
    let (news, log, told) = (queue.take_news(), &*queue.log.get_mut(), &mut queue.told);
    let news = log.order[news].iter().map(|place| log.entries[place.entry as usize]);
    let mut count = 0;
    for entry in news.clone() {
        let Item::Moved(_, step) = log.item(entry) else { continue };
        count += u64::from(!step.is_joined);
        if step.whole.is_some() {
            told.push(entry);
        }
    }
    // With a known length, they are built where they stay.
    let batch = told.drain(..).map(|entry| {
        let Item::Moved(states, Move { whole: Some(whole), .. }) = log.item(entry) else {
            unreachable!("only such entries are told")
        };
        let (from, to) = (StateRef::at(states, whole.from), StateRef::at(states, whole.to));
        Transitioned::<M> { entity: entry.entity, from, to, cause: whole.cause }
    });
    if batch.len() > 0
        && let Some(mut messages) = world.get_resource_mut::<Messages<Transitioned<M>>>()
    {
        messages.write_batch(batch);
    } else {
        drop(batch);
    }
    let own = runtime::<M>(world);
    own.transitions += count;
    #[cfg(feature = "studio")]
    if own.settings.has_studio {
        news.for_each(|it| super::runtime::Seen::add(it.entity, log.item(it), &mut own.seen));
    }
    *own.queue.get() = queue;
}
