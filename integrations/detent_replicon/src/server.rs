//! Deciding when a machine is sent.

use std::marker::PhantomData;

use bevy::prelude::*;
use bevy_detent::{StateMachine, Status};
use bevy_replicon::prelude::*;

use crate::{MachinePacket, MachineTable, Networked, packet::map_entities};

/// Sends each machine that is not what its replicas make of the last packet by advancing their clocks.
/// So a machine that only waits sends nothing, and a held event or a pause is sent as a transition is.
pub(crate) fn publish<M: Networked>(
    mut machines: Query<
        (Entity, Ref<StateMachine<M>>, Option<(&mut MachineTable<M>, &mut MachinePacket<M>)>),
        With<Replicated>,
    >,
    removed: Query<Entity, (With<Replicated>, With<MachinePacket<M>>, Without<StateMachine<M>>)>,
    replicated: Query<(), With<Replicated>>,
    mut commands: Commands,
) {
    for (entity, machine, published) in &mut machines {
        if machine.is_waiting() {
            continue;
        }
        let name = || machine.table_name().into();
        match published {
            None => {
                let table = MachineTable::<M> { name: name(), marker: PhantomData };
                commands.entity(entity).insert((table, packet_of(&machine, &replicated)));
            }
            // A re-entry may leave it equal to what it was.
            Some((_, packet))
                if !machine.is_changed() && packet.sent.as_ref() == Some(&machine) => {}
            Some((mut table, mut packet)) => {
                *packet = packet_of(&machine, &replicated);
                if table.name != machine.table_name() {
                    table.name = name();
                }
            }
        }
    }
    for entity in &removed {
        commands.entity(entity).remove::<(MachineTable<M>, MachinePacket<M>)>();
    }
}

fn packet_of<M: Networked>(
    machine: &StateMachine<M>,
    replicated: &Query<(), With<Replicated>>,
) -> MachinePacket<M> {
    let (mut machine, mut entities) = (machine.clone(), Vec::new());
    map_entities(&mut machine, |entity| {
        entities.extend(replicated.contains(entity).then_some(entity));
        entity
    });
    MachinePacket { sent: Some(machine), entities, received: Vec::new() }
}
