//! A name that two glob imports both have is an error only where it is used, so this uses them all.

use bevy_app::prelude::*;
#[cfg(feature = "bevy_asset")]
use bevy_asset::prelude::*;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;
#[cfg(feature = "bevy_reflect")]
use bevy_reflect::prelude::*;
use bevy_tasks::prelude::*;
use bevy_time::prelude::*;

macro_rules! use_all {
    ($($name:ident),*) => {
        #[allow(unused_imports, reason = "an import is enough to find a clash")]
        mod all {
            use super::{$($name),*};
        }
        const USED: &[&str] = &[$(stringify!($name)),*];
    };
}

use_all! {
    Cause, Ctx, Fields, Fsm, Me, NamedState, Plain, Status, Table, events, states, table,
    Broadcast, EcsMut, EcsTasks, DespawnOnStateExit, Ecs, EcsCtxExt, FsmPlugin, FsmSystems, LogTransitions, MachineCommands,
    MachineFinished, MachineQuery, Machines, Replica, Others, PlainData, RecordTransitions, StateEntered, StateExited,
    StateMachine, Transitioned, any_in_state, entity_in_state, for_state
}

/// One name from each of Bevy's preludes, which keeps their imports in use.
#[allow(unused_imports, reason = "an import is enough")]
mod bevys {
    #[cfg(feature = "bevy_asset")]
    use super::Handle;
    #[cfg(feature = "bevy_reflect")]
    use super::Reflect;
    use super::{App, ComputeTaskPool, Time, World};
}

#[test]
fn every_name_of_the_prelude_compiles_beside_bevys() {
    let source = include_str!("../../src/lib.rs").split_once("pub mod prelude {").unwrap().1;
    let lists = source.split("::{").skip(1).map(|list| list.split_once('}').unwrap().0);
    let names: Vec<_> = lists.flat_map(|list| list.split(',')).map(str::trim).collect();
    assert!(names.len() >= USED.len());
    for name in names.into_iter().filter(|name| !name.is_empty()) {
        assert!(USED.contains(&name), "add {name} to `use_all!`");
    }
}
