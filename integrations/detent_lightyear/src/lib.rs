#![doc = include_str!("../README.md")]

mod history;
mod receive;

use bevy::prelude::*;
use bevy_detent::{FsmSystems, StateMachine};
use bevy_replicon::{
    prelude::AppMarkerExt, shared::replication::registry::receive_fns::default_remove,
};
use detent_replicon::shared;
pub use detent_replicon::{MachinePacket, MachineTable, Networked, PacketRefused};
use lightyear::prelude::*;

/// Adds [`replicate_machine`](Self::replicate_machine) to an `App`.
pub trait ReplicateMachineExt {
    /// Sends the machines of type `M` on entities with `Replicate` to the clients. There they are predicted
    /// if their entity is, and are replicas if not.
    ///
    /// Call it on both sides, in the same order as the rest of the protocol.
    ///
    /// # Panics
    ///
    /// If lightyear's plugins or the type's `FsmPlugin` have not been added yet, or if that is not in
    /// `FixedUpdate` or a schedule beside it.
    fn replicate_machine<M: Networked>(&mut self) -> &mut Self;
}

impl ReplicateMachineExt for App {
    fn replicate_machine<M: Networked>(&mut self) -> &mut Self {
        let schedule = shared::add::<M>(self);
        assert!(
            shared::is_fixed(self, schedule),
            "lightyear counts time in ticks, so give `FsmPlugin::<{}>` `.in_schedule(FixedUpdate)`",
            M::TYPE_NAME,
        );
        self.component::<StateMachine<M>>().predict();

        // A predicted machine needs the packets that come late too, which only these markers are given.
        let (write, remove) = (receive::write::<M>, default_remove::<MachinePacket<M>>);
        self.set_receive_fns(write, remove)
            .set_marker_fns::<Predicted, _>(write, remove)
            .set_marker_fns::<PreSpawned, _>(write, remove);

        let receive = (receive::read::<M>, history::fill_confirmed::<M>).chain();
        let record = history::record_predicted::<M>.after(PredictionSystems::UpdateHistory);
        let record = record.in_set(PredictionSystems::All).after(FsmSystems::Update);
        self.add_systems(
            PreUpdate,
            receive.after(ReplicationSystems::Receive).before(PredictionSystems::Rollback),
        )
        .add_systems(FixedPostUpdate, record.run_if(resource_exists::<PredictionManager>))
        .configure_sets(schedule, FsmSystems::AdvanceReplicas.run_if(not(is_in_rollback)))
        .add_observer(history::forget::<M>)
    }
}
