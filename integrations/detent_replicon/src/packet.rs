//! The two components that travel in place of a machine.

use std::{marker::PhantomData, time::Duration};

use bevy::{
    ecs::entity::{EntityHashMap, MapEntities},
    prelude::*,
};
use bevy_detent::StateMachine;
use bevy_replicon::{
    bytes::Bytes,
    postcard_utils,
    prelude::*,
    shared::replication::registry::ctx::{SerializeCtx, WriteCtx},
};
use serde::{Deserialize, Serialize};

use crate::Networked;

/// The most packets that wait to be read on one entity. Beyond that the oldest go.
const MOST_WAITING: usize = 64;

/// The name of the table of an entity's machine, which is sent once. The adapter inserts it.
#[derive(Component, Serialize, Deserialize, Debug)]
#[serde(bound = "")]
pub struct MachineTable<M: Networked> {
    pub(crate) name: String,
    pub(crate) marker: PhantomData<fn(M)>,
}

/// The state of an entity's machine on its way. The adapter inserts it.
///
/// To hide a machine from a client, hide this and [`MachineTable`].
#[derive(Component)]
pub struct MachinePacket<M: Networked> {
    /// On the server, what the clients have: the machine that was last sent, with its clocks advanced.
    pub(crate) sent: Option<StateMachine<M>>,
    /// On the server, the replicated entities that its events have.
    pub(crate) entities: Vec<Entity>,
    /// On a client, what has yet to be read, oldest first.
    pub(crate) received: Vec<Received>,
}

pub(crate) struct Received {
    pub(crate) tick: u32,
    pub(crate) bytes: Box<[u8]>,
    /// The client's entity for each of the server's that the machine's events have.
    pub(crate) entities: EntityHashMap<Entity>,
    /// The updates that it has waited for its chart, and their time.
    pub(crate) waited: (u32, Duration),
    pub(crate) is_refused: bool,
}

impl<M: Networked> MachinePacket<M> {
    /// Makes it count by another clock than `bevy_replicon`'s.
    #[doc(hidden)]
    pub fn set_tick(&mut self, tick: u32) {
        self.received.iter_mut().for_each(|it| it.tick = tick);
    }

    /// Adds the packets of `other`, each in its place.
    #[doc(hidden)]
    pub fn append(&mut self, other: Self) {
        for packet in other.received {
            let is_earlier = |it: &Received| packet.tick.wrapping_sub(it.tick).cast_signed() >= 0;
            self.received.insert(self.received.partition_point(is_earlier), packet);
        }
        self.received.drain(..self.received.len().saturating_sub(MOST_WAITING));
    }
}

/// Runs beside the machines' updates.
pub(crate) fn pass_time<M: Networked>(mut packets: Query<&mut MachinePacket<M>>, time: Res<Time>) {
    for mut packet in &mut packets {
        let MachinePacket { sent, received, .. } = packet.bypass_change_detection();
        sent.iter_mut().for_each(|machine| machine.advance_clocks(time.delta()));
        for Received { waited: (updates, total), .. } in received {
            *updates = updates.saturating_add(1);
            *total += time.delta();
        }
    }
}

pub(crate) fn rule_fns<M: Networked>() -> RuleFns<MachinePacket<M>> {
    RuleFns::new(serialize, deserialize).with_in_place(|deserialize, ctx, packet, message| {
        deserialize(ctx, message).map(|new| packet.append(new))
    })
}

/// Gives `map` each entity in the machine's events, and puts what that gives in its place.
pub(crate) fn map_entities<M: Networked>(
    machine: &mut StateMachine<M>,
    map: impl FnMut(Entity) -> Entity,
) {
    struct With<F>(F);

    impl<F: FnMut(Entity) -> Entity> EntityMapper for With<F> {
        fn get_mapped(&mut self, entity: Entity) -> Entity {
            self.0(entity)
        }

        fn set_mapped(&mut self, _: Entity, _: Entity) {}
    }

    machine.map_entities(&mut With(map));
}

/// Writes twice the packet's length, plus one if entities follow it. They are listed apart because they
/// must be mapped as they arrive, when the chart may still be loading.
fn serialize<M: Networked>(
    ctx: &mut SerializeCtx,
    packet: &MachinePacket<M>,
    message: &mut Vec<u8>,
) -> Result {
    let machine = packet.sent.as_ref().ok_or("a client cannot pass a machine on")?;
    let bytes = machine.to_packet().unwrap_or_else(|error| {
        log::error!("the {} of {} cannot be sent: {error}", M::TYPE_NAME, ctx.entity);
        Vec::new()
    });
    // A held event may have run out since the list was made.
    let mut entities = Vec::new();
    if !packet.entities.is_empty() {
        map_entities(&mut machine.clone(), |entity| {
            entities.extend(packet.entities.contains(&entity).then_some(entity));
            entity
        });
    }
    postcard_utils::to_extend_mut(&(2 * bytes.len() + usize::from(!entities.is_empty())), message)?;
    message.extend(bytes);
    if !entities.is_empty() {
        postcard_utils::to_extend_mut(&entities, message)?;
    }
    Ok(())
}

fn deserialize<M: Networked>(ctx: &mut WriteCtx, message: &mut Bytes) -> Result<MachinePacket<M>> {
    let head: usize = postcard_utils::from_buf(message)?;
    if head / 2 > message.len() {
        return Err(format!("the packet of a {} is damaged: it ends early", M::TYPE_NAME).into());
    }
    // A copy, so that a packet which waits does not keep its whole message.
    let bytes = Box::from(&*message.split_to(head / 2));
    let entities: Vec<Entity> =
        if head % 2 == 1 { postcard_utils::from_buf(message)? } else { Vec::new() };
    let entities = entities.into_iter().map(|entity| (entity, ctx.get_mapped(entity))).collect();
    let (tick, waited) = (ctx.message_tick.get(), (0, Duration::ZERO));
    Ok(MachinePacket {
        sent: None,
        entities: Vec::new(),
        received: vec![Received { tick, bytes, entities, waited, is_refused: false }],
    })
}
