//! State machines and statecharts for Bevy entities.
//!
//! A *machine type* is an enum of states that implements [`Fsm`]. Its [`Table`] lists each state's
//! *callbacks* (`enter`, `update` and `exit`) and *rules*, which say when to leave: `on` an event,
//! `when` a guard passes, or `after` a time. The [`StateMachine`] component is one entity's place in
//! a table, and [`FsmPlugin`] starts and updates it.
//!
//! ```
//! # use bevy_app::App;
//! # use bevy_ecs::prelude::*;
//! # use bevy_time::TimePlugin;
//! use bevy_detent::prelude::*;
//!
//! #[derive(Component)]
//! struct Locked(bool);
//!
//! states! { enum Door { Closed, Open } }
//! events! { enum Use { Push } }
//!
//! impl Fsm for Door {
//!     type Data = Ecs<&'static Locked>; // what callbacks and guards get first
//!     type Event = Use;
//! }
//!
//! table! {
//!     static DOOR: Table<Door> {
//!         Closed { on Push when !is_locked => Open; }
//!         Open { enter |_, _| println!("creak"); after 2 s => Closed; }
//!     }
//! }
//!
//! fn is_locked(locked: &Me<Door>, _: &Ctx<Door>) -> bool {
//!     locked.0
//! }
//!
//! let mut app = App::new();
//! app.add_plugins((TimePlugin, FsmPlugin::<Door>::default())); // `DefaultPlugins` has `TimePlugin`
//! let door = app.world_mut().spawn((Locked(false), StateMachine::new(&DOOR))).id();
//! app.update();
//!
//! app.world_mut().entity_mut(door).send::<Door>(Use::Push);
//! assert!(app.world().get::<StateMachine<Door>>(door).unwrap().is_in(Door::Open));
//! ```
//!
//! # Where to look
//!
//! | To | See |
//! |---|---|
//! | Write a table | [`states!`], [`events!`] and [`table!`] |
//! | Reach components and resources from a callback | [`Ecs`], [`EcsMut`], [`Others`] and [`Ctx`] |
//! | Send an event, or request a state | [`MachineCommands`], [`Machines`] and [`Broadcast`] |
//! | Ask where a machine is | [`Status`] and [`any_in_state`] |
//! | React to transitions | [`StateEntered`], [`Transitioned`] and [`FsmPlugin::with_state_component`] |
//! | Load a table from a file, with hot reload | `FsmPlugin::with_charts`, and the module `file` |
//! | Save a machine, or roll it back | [`Save`] and [`Snapshot`] |
//! | Test a table, or prove claims about it | [`TestRig`], `Claims` and `RandomPlay` |
//! | Find out why a machine did something | [`LogTransitions`], [`RecordTransitions`] and `StudioPlugin` |
//!
//! Mistakes, such as a missing plugin or component, are logged once as warnings that name the cure.
//!
//! The guide and the reference are the book in this package's `docs` folder. Begin with
//! `docs/guide/first-machine.md`.

#![cfg_attr(docsrs, feature(doc_cfg))]

// Each group imports only from those above it.

#[cfg(feature = "checker")]
mod checker;
mod debug;
mod mistakes;
mod names;
mod replica;
mod state_ref;
#[cfg(any(feature = "bevy_asset", feature = "bevy_reflect"))]
mod type_path;

mod events;

mod machine;

mod conditions;
mod transitions;

mod react;

mod access;
mod hooks;

mod call;
mod inputs;

mod machines;

mod commands;
mod update;

#[cfg(feature = "bevy_reflect")]
mod reflect;
#[cfg(feature = "studio")]
mod studio;

mod plugin;

#[cfg(feature = "bevy_state")]
mod app_states;
#[cfg(feature = "bevy_asset")]
mod asset;
#[cfg(feature = "bevy_diagnostic")]
mod diagnostics;
#[cfg(feature = "bevy_reflect")]
mod inspector;
#[cfg(doctest)]
mod manual;
mod testing;

#[cfg(feature = "proptest")]
mod random_play;

pub use access::{Ecs, EcsAccess, EcsCtx, EcsCtxExt, EcsFsm, EcsMut, EcsTasks, Others, PlainData};
#[cfg(feature = "bevy_asset")]
pub use asset::{Chart, ChartFile, RegistryExt};
pub use commands::{Broadcast, MachineCommands};
pub use conditions::{MachineQuery, any_in_state, entity_in_state};
pub use debug::{LogTransitions, RecordTransitions};
#[cfg(feature = "bevy_asset")]
#[doc(inline)]
pub use detent_chart as file;
#[cfg(feature = "checker")]
pub use detent_chart::{Claims, Coverage};
pub use detent_core::{
    Answer, AsState, Cause, Ctx, Diagram, Error, ErrorKind, Events, Fields, Fsm, Me, NamedState,
    Part, Plain, Record, Recording, RuleDef, RuleInfo, Save, SavedData, SavedEvent, Snapshot,
    StateDef, StateInfo, States, Status, Table, TableBuilder, TableError, limits, states, table,
};
// What firmware and generic code need is documented in `detent_core`.
#[doc(hidden)]
pub use detent_core::*;
#[cfg(feature = "studio")]
pub use detent_trace::{TraceLine, TraceReader};
#[cfg(feature = "bevy_diagnostic")]
pub use diagnostics::{machine_count_path, transition_count_path};
pub use events::{MachineFinished, StateEntered, StateExited, Transitioned};
#[cfg(feature = "bevy_reflect")]
pub use inspector::{ActiveState, InspectedMachine, InspectedMachines};
#[doc(hidden)]
pub use machine::entities as entity_mapping;
pub use machine::{StateMachine, TableHandle};
pub use machines::Machines;
pub use plugin::{FsmPlugin, FsmSystems};
#[cfg(feature = "proptest")]
pub use random_play::RandomPlay;
pub use react::{DespawnOnStateExit, ScopedEntities, for_state};
#[cfg(feature = "bevy_reflect")]
pub use reflect::RequestState;
pub use replica::Replica;
pub use state_ref::StateRef;
#[cfg(feature = "studio")]
pub use studio::StudioPlugin;
pub use testing::TestRig;

/// What a game that writes and runs machines needs. No name clashes with Bevy's prelude.
pub mod prelude {
    pub use detent_core::{
        Cause, Ctx, Fields, Fsm, Me, NamedState, Plain, Status, Table, states, table,
    };

    #[cfg(feature = "bevy_asset")]
    pub use crate::RegistryExt;
    pub use crate::{
        Broadcast, DespawnOnStateExit, Ecs, EcsCtxExt, EcsMut, EcsTasks, FsmPlugin, FsmSystems,
        LogTransitions, MachineCommands, MachineFinished, MachineQuery, Machines, Others,
        PlainData, RecordTransitions, Replica, StateEntered, StateExited, StateMachine,
        Transitioned, any_in_state, entity_in_state, events, for_state,
    };
}
