#![doc = include_str!("../README.md")]

mod client;
mod packet;
mod server;
#[doc(hidden)]
pub mod shared;

use bevy::prelude::*;
use bevy_detent::EcsFsm;
use bevy_replicon::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

pub use self::{
    client::PacketRefused,
    packet::{MachinePacket, MachineTable},
};

/// A machine type that can be replicated: its events derive `PartialEq`, `Serialize` and `Deserialize`.
pub trait Networked: EcsFsm<Event: PartialEq + Serialize + DeserializeOwned> {}

impl<M: EcsFsm<Event: PartialEq + Serialize + DeserializeOwned>> Networked for M {}

/// Adds [`replicate_machine`](Self::replicate_machine) to an `App`.
pub trait ReplicateMachineExt {
    /// Sends the machines of type `M` on `Replicated` entities to the clients, where they are replicas.
    ///
    /// Call it on both sides, in the same order as the other rules of replication.
    ///
    /// # Panics
    ///
    /// If `RepliconPlugins` or the type's `FsmPlugin` has not been added yet.
    fn replicate_machine<M: Networked>(&mut self) -> &mut Self;
}

impl ReplicateMachineExt for App {
    fn replicate_machine<M: Networked>(&mut self) -> &mut Self {
        shared::add::<M>(self);
        let ticks =
            self.get_added_plugins::<ServerPlugin>().first().and_then(|it| it.tick_schedule);
        let ticks_are_fixed = ticks.is_some_and(|schedule| shared::is_fixed(self, schedule));
        let overwrite = client::overwrite::<M>.with_input(ticks_are_fixed);
        self.add_systems(PreUpdate, overwrite.after(ClientSystems::Receive))
    }
}
