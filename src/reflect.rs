//! Machines for inspectors, `bevy_remote` and Bevy's world serialization.
//!
//! The component is opaque to reflection and serializes as a save, so a tool can read all of it,
//! and can replace it only with a save that the plugin then checks.

use std::marker::PhantomData;

use bevy_app::App;
use bevy_ecs::{
    prelude::*,
    reflect::{ReflectComponentFns, ReflectEvent},
};
use bevy_reflect::{FromReflect, Reflect, ReflectDeserialize, ReflectSerialize};
use detent_core::Fsm;

use crate::{
    DespawnOnStateExit, LogTransitions, MachineCommands, RecordTransitions, Replica,
    ScopedEntities, StateMachine, type_path::impl_type_path,
};

/// An event with which a tool sends an entity's machine to a state, by a real transition.
///
/// Over `bevy_remote`, trigger `bevy_detent::RequestState<my_game::Guard>` with an `entity` and a
/// `state`. Rust code has [`MachineCommands::request`].
#[derive(Event, Reflect, Clone, Debug)]
#[reflect(type_path = false, no_field_bounds)]
pub struct RequestState<M: Fsm> {
    /// The entity that has the machine.
    pub entity: Entity,
    /// The name of the state.
    pub state: String,
    #[reflect(ignore, clone)]
    marker: PhantomData<fn() -> M>,
}

impl<M: Fsm> RequestState<M> {
    /// Asks for `state` on `entity`.
    pub fn new(entity: Entity, state: impl Into<String>) -> Self {
        Self { entity, state: state.into(), marker: PhantomData }
    }
}

impl_type_path!(RequestState);
impl_type_path!(StateMachine);

pub(crate) fn register<M: Fsm>(app: &mut App) {
    app.init_resource::<AppTypeRegistry>()
        .register_type::<StateMachine<M>>()
        .register_type_data::<StateMachine<M>, ReflectSerialize>()
        .register_type_data::<StateMachine<M>, ReflectDeserialize>()
        .register_type::<RequestState<M>>()
        .register_type_data::<RequestState<M>, ReflectEvent>()
        .register_type::<(DespawnOnStateExit, ScopedEntities, RecordTransitions, LogTransitions, Replica)>()
        .add_observer(|request: On<RequestState<M>>, mut commands: Commands| {
            if let Ok(mut entity) = commands.get_entity(request.entity) {
                entity.request::<M>(&request.state);
            }
        });

    // A world that is loaded over a running one would change machines in place. Inserting them
    // lets the hook find their tables at once.
    let component = ReflectComponent::new(ReflectComponentFns {
        apply_or_insert_mapped: |entity, value, _, mut mapper, _| {
            let mut machine =
                StateMachine::<M>::from_reflect(value).expect("an opaque value has its own type");
            Component::map_entities(&mut machine, &mut mapper);
            entity.insert(machine);
        },
        ..ReflectComponentFns::new::<StateMachine<M>>()
    });
    let registry = app.world().resource::<AppTypeRegistry>();
    if let Some(registration) = registry.write().get_mut(std::any::TypeId::of::<StateMachine<M>>())
    {
        registration.insert(component);
    }
}
