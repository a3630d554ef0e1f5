//! The log of mistakes. Each is told once, with the entity, the state and the cure.

use std::{fmt::Display, marker::PhantomData, mem};

use bevy_ecs::{prelude::*, system::SystemParamValidationError};
use detent_core::{Error, ErrorKind, Fsm};

/// Names can be made up at run time, so different mistakes could come without end.
const MOST_MISTAKES: usize = 256;

/// What has been told of one machine type.
#[derive(Default)]
pub(crate) struct Mistakes {
    /// The same mistake on many entities counts as one.
    told: Vec<(ErrorKind, String)>,
    pub(crate) told_of_data: bool,
    told_of_param: bool,
    told_of_time: bool,
}

/// Whether a refusal is a mistake to log. The error handler is told of a panic, and the others are
/// ordinary.
#[inline]
pub(crate) fn is_mistake(kind: ErrorKind) -> bool {
    !matches!(
        kind,
        ErrorKind::NoRule
            | ErrorKind::NotRunning
            | ErrorKind::Panicked
            | ErrorKind::CallbackFailed
            | ErrorKind::Discarded
    )
}

impl Mistakes {
    /// Whether `error` is to be logged, which it is only the first time.
    pub(crate) fn is_new(&mut self, error: &Error) -> bool {
        // A loop overflows now in one of its states and now in another.
        let about = error.name().filter(|_| error.kind() != ErrorKind::Overflow).unwrap_or("");
        let is_known = self.told.iter().any(|(kind, name)| *kind == error.kind() && name == about);
        let is_new = is_mistake(error.kind()) && !is_known && self.told.len() < MOST_MISTAKES;
        if is_new {
            self.told.push((error.kind(), about.to_owned()));
        }
        is_new
    }

    pub(crate) fn missing_param<M: Fsm>(
        &mut self,
        entity: Entity,
        state: Option<&str>,
        error: &SystemParamValidationError,
    ) {
        // A `Single` that matches nothing skips a system by design.
        if !error.skipped && !mem::replace(&mut self.told_of_param, true) {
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
        if !mem::replace(&mut self.told_of_time, true) {
            log::warn!(
                "no time passes for {} machines, because there is no `Time`: add `TimePlugin`",
                M::TYPE_NAME
            );
        }
    }
}

pub(crate) fn warn(who: impl Display, state: Option<&str>, what: impl Display) {
    match state {
        Some(state) => log::warn!("{who} in state {state:?}: {what}"),
        None => log::warn!("{who}: {what}"),
    }
}

/// The machine type and the entity, with its `Name` if it has one.
pub(crate) fn who<M: Fsm>(world: &World, entity: Entity) -> String {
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
