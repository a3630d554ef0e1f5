//! The log of mistakes. Each is told once, with the entity, the state and the cure.

use std::{fmt::Display, marker::PhantomData};

use bevy_ecs::{prelude::*, system::SystemParamValidationError};
use detent_core::{Error, ErrorKind, Fsm, Status};

use super::{Effect, Runtime};
use crate::{EcsFsm, StateEntered, StateExited, StateMachine, access::QueryOf};

/// Names can be made up at run time, so different mistakes could come without end.
const MOST_MISTAKES: usize = 256;

#[derive(Default)]
pub(crate) struct Mistakes {
    /// The same mistake on many entities counts as one.
    told: Vec<(ErrorKind, String)>,
    /// The query data that an entity was found to lack, once that has been told.
    told_of_data: Option<&'static str>,
    told_of_events: bool,
    told_of_param: bool,
    told_of_time: bool,
}

impl Mistakes {
    pub(crate) fn missing_param<M: Fsm>(
        &mut self,
        entity: Entity,
        state: Option<&str>,
        error: &SystemParamValidationError,
    ) {
        // A `Single` that matches nothing skips a system by design.
        if !error.skipped && !std::mem::replace(&mut self.told_of_param, true) {
            let who = format_args!("{} of {entity}", M::TYPE_NAME);
            let what = format_args!(
                "it does not run, nor does any other, because {} ({}: {})",
                Error::from(ErrorKind::MissingResource),
                error.param,
                error.message
            );
            warn(who, state, what);
        }
    }

    pub(crate) fn missing_time<M: Fsm>(&mut self) {
        if !std::mem::replace(&mut self.told_of_time, true) {
            log::warn!(
                "no time passes for {} machines, because there is no `Time`: add `TimePlugin`",
                M::TYPE_NAME
            );
        }
    }
}

impl<M: EcsFsm> Runtime<M> {
    /// Has it logged that the entity which `find` gives lacks its callbacks' data.
    pub(crate) fn missing_data(&mut self, find: impl FnOnce() -> Option<Entity>) {
        if self.mistakes.told_of_data.is_none()
            && let Some(entity) = find()
        {
            self.mistakes.told_of_data = Some(std::any::type_name::<QueryOf<M>>());
            self.pending.push((entity, Effect::MissingData));
        }
    }

    /// For a plugin that triggers no events: logs it if something observes them.
    pub(crate) fn warn_if_observed(world: &mut World) {
        // An event has a key once it has been observed or triggered.
        if world.event_key::<StateEntered<M>>().or(world.event_key::<StateExited<M>>()).is_some()
            && let Some(mut runtime) = world.get_resource_mut::<Self>()
            && !std::mem::replace(&mut runtime.mistakes.told_of_events, true)
        {
            let name = M::TYPE_NAME;
            log::warn!(
                "observers of `StateEntered<{name}>` and `StateExited<{name}>` will not run: \
                 add `.with_observers()` to `FsmPlugin::<{name}>`"
            );
        }
    }
}

pub(super) fn warn_of_data<M: Fsm>(world: &World, entity: Entity) {
    let what = format_args!(
        "it does not run, because the entity lacks a component of `{}`: \
         insert it, or make it an `Option` in the machine type's `Data`",
        world.resource::<Runtime<M>>().mistakes.told_of_data.unwrap_or_default(),
    );
    warn(who::<M>(world, entity), current::<M>(world, entity), what);
}

fn current<M: Fsm>(world: &World, entity: Entity) -> Option<&str> {
    world.get::<StateMachine<M>>(entity)?.current_name()
}

/// Logs a refusal, unless it is an ordinary one or has been logged before.
pub(super) fn report<M: Fsm>(
    world: &mut World,
    entity: Entity,
    state: Option<&str>,
    error: &Error,
) {
    if matches!(error.kind(), ErrorKind::NoRule | ErrorKind::NotRunning) {
        return;
    }
    // A loop overflows now in one of its states and now in another.
    let about = if error.kind() == ErrorKind::Overflow { None } else { error.name() };
    let told = &mut world.resource_mut::<Runtime<M>>().into_inner().mistakes.told;
    let known =
        told.iter().any(|(kind, name)| *kind == error.kind() && name == about.unwrap_or(""));
    if !known && told.len() < MOST_MISTAKES {
        told.push((error.kind(), about.unwrap_or("").to_owned()));
        warn(who::<M>(world, entity), state.or_else(|| current::<M>(world, entity)), error);
    }
}

fn warn(who: impl Display, state: Option<&str>, what: impl Display) {
    match state {
        Some(state) => log::warn!("{who} in state {state:?}: {what}"),
        None => log::warn!("{who}: {what}"),
    }
}

/// The machine type and the entity, with its `Name` if it has one.
pub(super) fn who<M: Fsm>(world: &World, entity: Entity) -> String {
    match world.get::<Name>(entity) {
        Some(name) => format!("{} of {entity} ({:?})", M::TYPE_NAME, name.as_str()),
        None => format!("{} of {entity}", M::TYPE_NAME),
    }
}

#[derive(Resource)]
struct ToldOfPlugin<M: Fsm>(PhantomData<fn(M)>);

pub(crate) fn warn_no_plugin<M: Fsm>(world: &mut World, entity: Option<Entity>) {
    if !world.contains_resource::<ToldOfPlugin<M>>() {
        world.insert_resource(ToldOfPlugin::<M>(PhantomData));
        let name = M::TYPE_NAME;
        let who = entity.map_or(format!("a {name} machine"), |entity| who::<M>(world, entity));
        log::warn!("{who} cannot run: add `FsmPlugin::<{name}>::default()` to the app");
    }
}
