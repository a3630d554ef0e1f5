#![doc = include_str!("../README.md")]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![forbid(unsafe_code)]

mod access;
#[cfg(feature = "bevy_asset")]
mod asset;
mod call;
mod commands;
mod conditions;
mod debug;
#[cfg(feature = "bevy_diagnostic")]
mod diagnostics;
mod events;
mod machine;
mod machines;
#[cfg(doctest)]
mod manual;
mod plugin;
#[cfg(feature = "bevy_reflect")]
mod reflect;
mod runtime;
mod scoped;
mod state_ref;
#[cfg(any(feature = "bevy_asset", feature = "bevy_reflect"))]
mod type_path;
mod update;

pub use access::{Ecs, EcsAccess, EcsCtx, EcsCtxExt, EcsFsm, Others, PlainData};
#[cfg(feature = "bevy_asset")]
pub use asset::Chart;
pub use commands::MachineCommands;
pub use conditions::{MachineQuery, any_in_state, entity_in_state};
pub use debug::{LogTransitions, RecordTransitions};
pub use detent_core::*;
#[cfg(feature = "bevy_diagnostic")]
pub use diagnostics::{machine_count_path, transition_count_path};
pub use events::{StateEntered, StateExited, Transitioned, for_state};
pub use machine::StateMachine;
pub use machines::Machines;
pub use plugin::{FsmPlugin, FsmSystems};
#[cfg(feature = "bevy_reflect")]
pub use reflect::{ActiveState, InspectedMachine, InspectedMachines, RequestState};
pub use scoped::{DespawnOnStateExit, ScopedEntities};
pub use state_ref::StateRef;

/// What a game that writes and runs machines needs. No name clashes with Bevy's prelude.
pub mod prelude {
    pub use detent_core::{
        Cause, Ctx, Fsm, Me, NamedState, Plain, Status, Table, events, states, table,
    };

    pub use crate::{
        DespawnOnStateExit, Ecs, EcsCtxExt, FsmPlugin, FsmSystems, LogTransitions, MachineCommands,
        MachineQuery, Machines, Others, PlainData, RecordTransitions, StateEntered, StateExited,
        StateMachine, Transitioned, any_in_state, entity_in_state, for_state,
    };
}
