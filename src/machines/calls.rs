//! What a call from outside an update takes of the world, for a system and for a command.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    time::Duration,
};

use bevy_ecs::{
    entity::{Entities, EntityAllocator},
    prelude::*,
    system::{StaticSystemParam, SystemParam, SystemParamValidationError, SystemState},
};
use detent_core::{
    Error, ErrorKind, Status,
    host::{Command, Key},
};

use crate::{
    access::{EcsFsm, Frame, ParamOf, ParamRef, QueryOf},
    call::{Call, Context},
    machine::StateMachine,
    react::{self, Bindings, CallKind, Runtime, Scopes},
    replica::Replica,
    state_ref::OwnedKey,
};

/// Whoever makes calls with it must have the log applied afterwards.
#[derive(SystemParam)]
#[doc(hidden)]
pub struct Calls<'w, 's, M: EcsFsm> {
    pub(super) query:
        Query<'w, 's, (Entity, &'static mut StateMachine<M>, QueryOf<M>), Without<Replica>>,
    pub(super) replicas: Query<'w, 's, (Entity, &'static StateMachine<M>), With<Replica>>,
    param: Result<StaticSystemParam<'w, 's, ParamOf<M>>, SystemParamValidationError>,
    runtime: Option<ResMut<'w, Runtime<M>>>,
    bindings: Option<Res<'w, Bindings>>,
    scopes: Option<Res<'w, Scopes>>,
    entities: &'w Entities,
    allocator: &'w EntityAllocator,
}

impl<'w, 's, M: EcsFsm> Calls<'w, 's, M> {
    /// The `bool` is whether an event was taken.
    pub(super) fn command(
        &mut self,
        entity: Entity,
        command: Command<Key<'_, M>, M::Event>,
    ) -> Result<bool, Error> {
        let runtime = self.runtime.as_mut().ok_or(ErrorKind::NoPlugin)?;
        if self.replicas.contains(entity) {
            runtime.push(entity, |world, entity| {
                react::report::<M>(world, entity, None, &ErrorKind::Replica.into());
            });
            return Err(ErrorKind::Replica.into());
        }
        let is_allowed = runtime.feedback.allows_call_to(entity);
        let context = self.context(Duration::ZERO).ok_or(ErrorKind::NoPlugin)?;
        let mut call = self.get(entity, &context)?;
        if !is_allowed {
            return Err(call.refuse(ErrorKind::FeedbackLoop.into()));
        }
        let result = catch_unwind(AssertUnwindSafe(|| {
            call.run_all_queued();
            call.get_ready(&command)?;
            Ok(call.run(command)?.taken)
        }));
        result.unwrap_or_else(|payload| Err(call.after_panic(payload)))
    }

    /// That of calls in which `delta` passes.
    #[inline(always)]
    fn context(&self, delta: Duration) -> Option<Context<'w>> {
        let Runtime { clock, settings, .. } = **self.runtime.as_ref()?;
        let scopes = Res::clone(self.scopes.as_ref()?).into_inner();
        let frame = Frame { delta, entities: self.entities, allocator: self.allocator };
        Some(Context { frame, clock, settings, scopes, births: None })
    }

    /// A call to the entity's machine, after the jump that it has made, if any.
    #[inline(always)]
    fn get<'a>(
        &'a mut self,
        entity: Entity,
        context: &'a Context<'a>,
    ) -> Result<Call<'a, 'w, 's, M>, ErrorKind> {
        let (Some(runtime), Some(bindings)) = (self.runtime.as_deref_mut(), &self.bindings) else {
            return Err(ErrorKind::NoPlugin);
        };
        let query: Query<'_, '_, _, _> = self.query.reborrow();
        let (_, mut machine, item) = query.get_inner(entity).map_err(|_| ErrorKind::NoMachine)?;
        let param = self.param.as_deref_mut().map_err(|_| ErrorKind::MissingResource)?;
        let Runtime { births, feedback, queue, buffers, .. } = runtime;
        // No hook has seen a machine that was assigned in place.
        if !machine.is_synced() {
            let machine = machine.bypass_change_detection();
            births.admit(entity, machine);
            let is_closed = |index| bindings.is_closed(entity, index);
            if !machine.is_running() && context.settings.bound.is_some_and(is_closed) {
                machine.set_closed(true);
            }
        }
        let writer = queue.get().writer(entity, feedback.round());
        let mut call =
            Call::new((machine, item), ParamRef::Exclusive(param), buffers, writer, context);
        if !call.machine.is_synced() {
            call.log_jump();
        }
        Ok(call)
    }
}

/// Has a machine do something, from where the whole world is at hand.
pub(crate) fn call_in_world<M: EcsFsm>(world: &mut World, entity: Entity, kind: CallKind<M>) {
    let mut runtime = world.resource_mut::<Runtime<M>>();
    let (kept, delta) = (runtime.call_state.take(), runtime.clock.delta);
    let mut state = kept
        .and_then(|state| state.downcast().ok())
        .unwrap_or_else(|| Box::new(SystemState::<Calls<'static, 'static, M>>::new(world)));
    let mut refusal = None;
    match (state.get_mut(world), &kind) {
        (Ok(mut calls), CallKind::Command(command)) => {
            refusal = calls.command(entity, command.map(OwnedKey::key)).err();
        }
        // The rest cannot be refused: if the machine cannot run now, it does them when it can.
        (Ok(mut calls), _) => {
            if let Some(context) = calls.context(delta)
                && let Ok(mut call) = calls.get(entity, &context)
                && let Err(payload) = catch_unwind(AssertUnwindSafe(|| match kind {
                    CallKind::Queued => _ = call.run_queued(),
                    CallKind::Update => call.update(),
                    CallKind::Resume(resume) => _ = call.resume(resume),
                    CallKind::CatchUp | CallKind::Command(_) => _ = call.catch_up(),
                }))
            {
                call.after_panic(payload);
            }
        }
        (Err(_), _) => {}
    }
    let runtime = world.resource_mut::<Runtime<M>>().into_inner();
    if state.meta().has_deferred() {
        // The callbacks' parameter has buffers, as `Gizmos` has. In the log, they count as feedback.
        runtime.writer(entity).job(move |world| {
            state.apply(world);
            world.resource_mut::<Runtime<M>>().call_state = Some(state);
        });
    } else {
        runtime.call_state = Some(state);
    }

    // The machine itself reports every other refusal, and a despawn is no mistake.
    if let Some(error) = refusal
        && matches!(error.kind(), ErrorKind::NoMachine | ErrorKind::MissingResource)
        && world.get_entity(entity).is_ok()
    {
        if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
            machine.bypass_change_detection().record_refusal(&error, None);
        }
        react::report::<M>(world, entity, None, &error);
    }
}
