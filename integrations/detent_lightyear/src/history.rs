//! The true clocks at every tick of a predicted machine's two histories.
//!
//! lightyear takes a component that has not changed to be as it was. A machine's clocks advance with no
//! change, so it would compare and restore stale ones.

use bevy::prelude::*;
use bevy_detent::StateMachine;
use detent_replicon::{MachinePacket, Networked};
use lightyear::prelude::*;

/// The server's machine, by its newest packet.
#[derive(Component)]
pub(crate) struct Newest<M: Networked> {
    /// The tick of that packet.
    pub(crate) sent: Tick,
    /// The tick that its clocks have been advanced to since.
    pub(crate) tick: Tick,
    pub(crate) machine: StateMachine<M>,
    /// If it is predicted, the tick up to which its confirmed history has no gap.
    pub(crate) filled: Option<Tick>,
}

pub(crate) type Histories<M> =
    (ConfirmedHistory<StateMachine<M>>, PredictionHistory<StateMachine<M>>);

/// At a confirmed tick with no packet, the server's machine has only waited.
pub(crate) fn fill_confirmed<M: Networked>(
    mut machines: Query<(&mut Newest<M>, Option<&mut ConfirmedHistory<StateMachine<M>>>)>,
    checkpoints: Res<ReplicationCheckpointMap>,
    time: Res<Time<Fixed>>,
) {
    let Some(confirmed) = checkpoints.last_confirmed_tick() else { return };
    for (newest, history) in &mut machines {
        let Newest { tick, machine, filled, .. } = newest.into_inner();
        while *tick < confirmed {
            machine.advance_clocks(time.timestep());
            *tick = *tick + 1;
        }
        let (Some(filled), Some(mut history)) = (filled, history) else { continue };
        while *filled < confirmed {
            let next = *filled + 1;
            if history.get_state_at(next).is_none()
                && let Some(mut machine) = history.get_present(*filled).cloned()
            {
                machine.advance_clocks(time.timestep());
                history.insert_present_explicit(next, machine);
            }
            *filled = next;
        }
    }
}

pub(crate) fn record_predicted<M: Networked>(
    mut machines: Query<(&StateMachine<M>, &mut PredictionHistory<StateMachine<M>>)>,
    timeline: SyncedLocalTimeline,
) {
    for (machine, mut history) in &mut machines {
        history.add_predicted(timeline.tick(), Some(machine.clone()));
    }
}

/// Keeps a rollback from bringing back a machine that the server has removed.
pub(crate) fn forget<M: Networked>(it: On<Remove<MachinePacket<M>>>, mut commands: Commands) {
    commands.entity(it.entity).try_remove::<(Newest<M>, Histories<M>)>();
}
