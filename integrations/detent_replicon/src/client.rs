//! Turning packets into machines.

use std::{mem, time::Duration};

use bevy::{ecs::entity_disabling::Disabled, prelude::*};
use bevy_detent::{Error, ErrorKind, Replica, StateMachine, Status};
use bevy_replicon::prelude::*;

use crate::{
    MachinePacket, MachineTable, Networked,
    packet::{Received, map_entities},
};

/// The most ticks that a machine is advanced by when it arrives, which is over 15 minutes at 64 Hz.
pub const MOST_TICKS: u32 = 1 << 16;

/// How long a packet waits for its table before that is reported.
const LONGEST_LOAD: Duration = Duration::from_secs(10);

/// A message on a client for each packet that is damaged, is for another chart than the client has, or
/// has waited ten seconds for its table.
///
/// The machine stays as it was. The first refusal for each table is logged too.
#[derive(Message, Clone, Debug)]
#[non_exhaustive]
pub struct PacketRefused {
    /// The entity that has the machine.
    pub entity: Entity,
    /// Why.
    pub error: Error,
}

/// The refusals that have been logged. There are a few at most for each of the client's own tables.
#[derive(Resource, Default)]
struct Logged(Vec<Error>);

/// A machine as the server had it at a tick.
pub struct Arrival<M: Networked> {
    /// That of the packet.
    pub tick: u32,
    /// The machine.
    pub machine: StateMachine<M>,
    /// The updates that the packet has waited for its chart, and their time.
    waited: (u32, Duration),
}

/// Finds the entities that have packets to read.
#[derive(FromWorld)]
pub struct Pending<M: Networked>(
    QueryState<(Entity, &'static MachinePacket<M>), (With<Remote>, Allow<Disabled>)>,
);

impl<M: Networked> Pending<M> {
    /// Those entities.
    pub fn entities(&mut self, world: &World) -> Vec<Entity> {
        self.0
            .iter(world)
            .filter(|(_, it)| !it.received.is_empty())
            .map(|(entity, _)| entity)
            .collect()
    }
}

/// Overwrites each replica with the newest of its packets. `ticks_are_fixed` if the server counts a tick
/// for each fixed step, as it does by default.
pub(crate) fn overwrite<M: Networked>(
    InMut(&mut ticks_are_fixed): InMut<bool>,
    world: &mut World,
    mut pending: Local<Pending<M>>,
) {
    let mut arrivals = Vec::new();
    for entity in pending.entities(world) {
        let Ok(mut entity) = world.get_entity_mut(entity) else { continue };
        entity.insert_if_new(Replica);
        prepare::<M>(&mut entity);
        arrivals.extend(read::<M>(&mut entity).pop().map(|it| (entity.id(), it)));
    }
    let newest = arrivals.iter().map(|(_, it)| RepliconTick::new(it.tick));
    let newest = newest.reduce(|a, b| if b.is_newer(a) { b } else { a }).unwrap_or_default();
    let step = world.resource::<Time<Fixed>>().timestep();
    for (entity, Arrival { tick, mut machine, waited: (mut updates, mut time) }) in arrivals {
        // A message that had to be sent again comes late, and with those that it has held up.
        let late = (newest - RepliconTick::new(tick)).min(MOST_TICKS);
        if ticks_are_fixed && step * late > time {
            (updates, time) = (late, step * late);
        }
        (0..updates.min(MOST_TICKS)).for_each(|_| machine.advance_clocks(time / updates));
        _ = world.get_entity_mut(entity).map(|mut entity| _ = entity.insert(machine));
    }
}

/// Gives the entity a machine of the server's table, and returns true, unless it has one.
pub fn prepare<M: Networked>(entity: &mut EntityWorldMut) -> bool {
    let Some(MachineTable { name, .. }) = entity.get::<MachineTable<M>>() else { return false };
    let is_other = entity.get::<StateMachine<M>>().is_none_or(|it| it.table_name() != name);
    if is_other {
        entity.insert(StateMachine::<M>::for_packets(name));
    }
    is_other
}

/// Reads the entity's packets, oldest first. The newest is kept if it cannot be read, since its chart may
/// be about to load or reload.
pub fn read<M: Networked>(entity: &mut EntityWorldMut) -> Vec<Arrival<M>> {
    if entity.is_despawned() {
        return Vec::new();
    }
    let Ok((blank, mut packets)) =
        entity.get_components_mut::<(&StateMachine<M>, &mut MachinePacket<M>)>()
    else {
        return Vec::new();
    };
    let (mut arrivals, mut refusals, mut kept) = (Vec::new(), Vec::new(), None);
    for mut packet in mem::take(&mut packets.received) {
        kept = match decode(blank, &packet) {
            Ok(machine) => {
                arrivals.push(Arrival { tick: packet.tick, machine, waited: packet.waited });
                None
            }
            Err(error) => {
                let may_load = blank.is_waiting() && packet.waited.1 < LONGEST_LOAD;
                if !may_load && !mem::replace(&mut packet.is_refused, true) {
                    refusals.push(error);
                }
                Some(packet)
            }
        };
    }
    packets.received.extend(kept);
    let id = entity.id();
    entity
        .world_scope(|world| refusals.into_iter().for_each(|error| refuse::<M>(world, id, error)));
    arrivals
}

fn decode<M: Networked>(
    blank: &StateMachine<M>,
    packet: &Received,
) -> Result<StateMachine<M>, Error> {
    let (mut machine, mut unused) = (blank.clone(), packet.entities.clone());
    machine.read_packet(&packet.bytes)?;
    map_entities(&mut machine, |entity| {
        unused.remove(&entity);
        packet.entities.get(&entity).copied().unwrap_or(Entity::PLACEHOLDER)
    });
    // The packet's check does not cover the list, so the two must agree.
    if unused.is_empty() { Ok(machine) } else { Err(ErrorKind::BadPacket.into()) }
}

fn refuse<M: Networked>(world: &mut World, entity: Entity, error: Error) {
    let mut logged = world.get_resource_or_init::<Logged>();
    if !logged.0.contains(&error) {
        log::error!("the {} of {entity} is out of date: {error}", M::TYPE_NAME);
        logged.0.push(error.clone());
    }
    world.write_message(PacketRefused { entity, error });
}

/// Follows the removal of a machine on the server.
pub(crate) fn remove_machine<M: Networked>(
    it: On<Remove<MachinePacket<M>>>,
    remote: Query<(), (With<Remote>, Allow<Disabled>)>,
    mut commands: Commands,
) {
    if remote.contains(it.entity) {
        commands.entity(it.entity).try_remove::<StateMachine<M>>();
    }
}
