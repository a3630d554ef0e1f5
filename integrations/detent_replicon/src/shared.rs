//! What `detent_lightyear` builds on too, since lightyear replicates through `bevy_replicon`.

use bevy::{app::FixedMainScheduleOrder, ecs::schedule::InternedScheduleLabel, prelude::*};
use bevy_detent::FsmPlugin;
use bevy_replicon::prelude::*;

pub use crate::client::{Arrival, MOST_TICKS, Pending, prepare, read};
use crate::{MachineTable, Networked, PacketRefused, client, packet, server};

/// Adds all but the system that reads packets, and gives the schedule that the machines run in.
pub fn add<M: Networked>(app: &mut App) -> InternedScheduleLabel {
    let Some(schedule) = app.get_added_plugins::<FsmPlugin<M>>().first().map(|it| it.schedule())
    else {
        panic!("add `FsmPlugin::<{}>` before `replicate_machine`", M::TYPE_NAME);
    };
    let publish =
        server::publish::<M>.before(ServerSystems::Send).run_if(in_state(ServerState::Running));
    app.replicate::<MachineTable<M>>()
        .replicate_with(packet::rule_fns::<M>())
        .add_message::<PacketRefused>()
        .add_systems(schedule, packet::pass_time::<M>)
        .add_systems(PostUpdate, publish)
        .add_observer(client::remove_machine::<M>);
    schedule
}

/// Whether a schedule runs once for each fixed step.
pub fn is_fixed(app: &App, schedule: InternedScheduleLabel) -> bool {
    app.world().resource::<FixedMainScheduleOrder>().labels.contains(&schedule)
}
