//! Deciding when a machine is sent.

use std::marker::PhantomData;

use bevy::prelude::*;
use bevy_detent::{StateMachine, Status};
use bevy_replicon::prelude::*;

use crate::{MachinePacket, MachineTable, Networked};

/// Sends each machine that is not what its replicas make of the last packet by advancing their clocks.
/// So a machine that only waits sends nothing, and a held event or a pause is sent as a transition is.
pub(crate) fn publish<M: Networked>(
    mut machines: Query<
        (Entity, Ref<StateMachine<M>>, Option<(&mut MachineTable<M>, &mut MachinePacket<M>)>),
        With<Replicated>,
    >,
    removed: Query<Entity, (With<Replicated>, With<MachinePacket<M>>, Without<StateMachine<M>>)>,
    mut commands: Commands,
) {
    for (entity, machine, published) in &mut machines {
        if machine.is_waiting() {
            continue;
        }
        let Some((mut table, mut packet)) = published else {
            commands.entity(entity).insert((
                MachineTable::<M> { name: machine.table_name().into(), marker: PhantomData },
                MachinePacket { sent: Some(StateMachine::clone(&machine)), received: Vec::new() },
            ));
            continue;
        };
        // A re-entry may leave it equal to what it was.
        if machine.is_changed() || packet.sent.as_ref() != Some(&machine) {
            packet.sent = Some(StateMachine::clone(&machine));
            if table.name != machine.table_name() {
                table.name = machine.table_name().into();
            }
        }
    }
    for entity in &removed {
        commands.entity(entity).remove::<(MachineTable<M>, MachinePacket<M>)>();
    }
}
