//! A copy of machines as plain fields, for inspectors that cannot show an opaque value.

use bevy_app::Last;
use bevy_ecs::prelude::*;
use bevy_reflect::{Reflect, std_traits::ReflectDefault};
use detent_core::{Fsm, Status};

use crate::{EcsFsm, FsmPlugin, StateMachine};

/// Where this entity's machines are, for those types that have [`FsmPlugin::with_inspector`].
///
/// It is written at the end of each frame. Editing it does not move a machine.
#[derive(Component, Reflect, Clone, Debug, Default)]
#[reflect(Component, Default, Clone, Debug)]
#[non_exhaustive]
pub struct InspectedMachines {
    /// One for each machine type.
    pub machines: Vec<InspectedMachine>,
}

/// One machine in [`InspectedMachines`].
#[derive(Reflect, Clone, Debug, Default)]
#[reflect(Default, Clone, Debug)]
#[non_exhaustive]
pub struct InspectedMachine {
    /// The path of the machine type.
    pub machine: String,
    /// The name of its table.
    pub table: String,
    /// The active states, outermost first. Empty if it is not running.
    pub active: Vec<ActiveState>,
    /// The state last left.
    pub previous: Option<String>,
}

/// One state in [`InspectedMachine`].
#[derive(Reflect, Clone, Debug, Default)]
#[reflect(Default, Clone, Debug)]
#[non_exhaustive]
pub struct ActiveState {
    /// Its name.
    pub state: String,
    /// Its clock.
    pub time_ms: u32,
}

impl<M: EcsFsm> FsmPlugin<M> {
    /// Keeps an [`InspectedMachines`] on each entity, which any inspector can show field by field.
    ///
    /// It copies every machine on every frame, so it is for development. Tools that read through
    /// serde, as those on `bevy_remote` do, do not need it.
    pub fn with_inspector(mut self) -> Self {
        self.extras.push(Box::new(|app, _| {
            app.register_type::<InspectedMachines>()
                .add_systems(Last, (add::<M>, copy::<M>).chain());
        }));
        self
    }
}

fn add<M: Fsm>(
    new: Query<Entity, (With<StateMachine<M>>, Without<InspectedMachines>)>,
    mut commands: Commands,
) {
    for entity in &new {
        commands.entity(entity).try_insert_if_new(InspectedMachines::default());
    }
}

fn copy<M: Fsm>(mut entities: Query<(&mut InspectedMachines, Option<&StateMachine<M>>)>) {
    for (mut inspected, machine) in &mut entities {
        let list = &mut inspected.machines;
        let Some(machine) = machine else {
            list.retain(|copy| copy.machine != M::TYPE_PATH);
            continue;
        };
        let copy = match list.iter().position(|copy| copy.machine == M::TYPE_PATH) {
            Some(at) => &mut list[at],
            None => list
                .push_mut(InspectedMachine { machine: M::TYPE_PATH.into(), ..Default::default() }),
        };
        // In place, so that a steady frame allocates nothing.
        machine.table_name().clone_into(&mut copy.table);
        copy.active.resize_with(machine.active().count(), Default::default);
        for (copy, (state, time_ms)) in copy.active.iter_mut().zip(machine.active()) {
            state.clone_into(&mut copy.state);
            copy.time_ms = time_ms;
        }
        match machine.previous_name() {
            Some(name) => name.clone_into(copy.previous.get_or_insert_default()),
            None => copy.previous = None,
        }
    }
}
