//! The queue of effects, and the loop that applies it.
//!
//! It is a loop and not a recursion: what observers ask for while it runs goes to the back of the
//! queue. So an entity's events come in the order of its transitions, and the stack stays flat.

use std::{marker::PhantomData, mem};

use bevy_ecs::{
    prelude::*,
    system::{SystemBuffer, SystemMeta},
    world::{CommandQueue, DeferredWorld},
};
use detent_core::{Cause, Error, ErrorKind, Fsm, Status};

use super::{Runtime, Settings, attach, bindings::Touched, mistakes, warn_no_plugin};
use crate::{
    StateEntered, StateExited, StateMachine, StateRef, Transitioned, call::Call, events::Announced,
    scoped::despawn_scoped,
};

/// The most commands that a machine keeps while it waits for its chart.
const CALLS_WAITING: usize = 64;

pub(crate) enum Effect<M: Fsm> {
    /// What a callback queued.
    Commands(CommandQueue),
    /// From, to and why. It becomes a message.
    Transition(Option<StateRef<M>>, Option<StateRef<M>>, Cause),
    /// The state, the leaf ahead and why.
    Exited(StateRef<M>, Option<StateRef<M>>, Cause),
    /// An `enter` callback is next.
    Entering,
    /// The state, the leaf left and why.
    Entered(StateRef<M>, Option<StateRef<M>>, Cause),
    /// The entity's call or update has ended.
    EndOfTurn,
    /// A refusal, and the state that was current.
    Refused(Box<Error>, Option<StateRef<M>>),
    /// The entity lacks a component that its callbacks need.
    MissingData,
    Log(String),
    /// The machine was inserted or changed in place: see [`attach::attach`].
    Attach,
    /// The machine left its states with no transition.
    Vacate,
    Notice(attach::Notice),
    Call(Call<M>),
}

/// Makes a system that has it apply the queue along with its commands.
#[doc(hidden)]
pub struct Drain<M>(PhantomData<fn(M)>);

impl<M: Fsm> FromWorld for Drain<M> {
    fn from_world(_: &mut World) -> Self {
        Self(PhantomData)
    }
}

impl<M: Fsm> SystemBuffer for Drain<M> {
    fn apply(&mut self, _: &SystemMeta, world: &mut World) {
        drain::<M>(world);
    }

    fn queue(&mut self, _: &SystemMeta, mut world: DeferredWorld) {
        world.commands().queue(drain::<M>);
    }
}

/// Makes a call from a command, so that the next command finds it done.
pub(crate) fn submit<M: Fsm>(world: &mut World, entity: Entity, call: Call<M>) {
    match world.get_resource_mut::<Runtime<M>>() {
        // The loop further up the stack will apply its effects.
        Some(runtime) if runtime.echoes.is_counting() => make_call(world, entity, call),
        Some(mut runtime) => runtime.pending.push((entity, Effect::Call(call))),
        None => {}
    }
    drain::<M>(world);
}

pub(crate) fn drain<M: Fsm>(world: &mut World) {
    let Some(mut runtime) = world.get_resource_mut::<Runtime<M>>() else {
        return warn_no_plugin::<M>(world, None);
    };
    if runtime.pending.is_empty() || runtime.echoes.is_counting() {
        return;
    }
    let settings = runtime.settings.clone();
    let (mut round, mut touched) = mem::take(&mut runtime.scratch);
    loop {
        let runtime = world.resource_mut::<Runtime<M>>().into_inner();
        runtime.echoes.next_round();
        if !runtime.pending.is_empty() {
            mem::swap(&mut round, &mut runtime.pending);
            apply(world, &settings, &mut round, &mut touched);
        } else if let Some(entity) = runtime.unaligned.pop_front() {
            runtime.echoes.listen_to(Some(entity));
            attach::align(world, &settings, entity);
        } else {
            runtime.scratch = (round, touched);
            return runtime.echoes.end();
        }
    }
}

fn apply<M: Fsm>(
    world: &mut World,
    settings: &Settings<M>,
    round: &mut Vec<(Entity, Effect<M>)>,
    touched: &mut Touched,
) {
    let mut effects = round.drain(..);
    let mut in_turn = false;
    while let Some((entity, effect)) = effects.next() {
        if !in_turn {
            let speaker = (!matches!(effect, Effect::Call(_))).then_some(entity);
            world.resource_mut::<Runtime<M>>().echoes.listen_to(speaker);
        }
        in_turn = matches!(effect, Effect::Exited(..) | Effect::Entering | Effect::Entered(..));
        match effect {
            Effect::Commands(mut queue) => {
                queue.apply(world);
                world.resource_mut::<Runtime<M>>().spare_queues.push(queue);
                touched.commands_ran();
            }
            Effect::Exited(state, to, cause) => {
                touched.add(&settings.bindings, &state, false);
                if settings.events {
                    announce(
                        world,
                        &state,
                        StateExited { entity, state: state.clone(), to, cause },
                    );
                }
                if settings.scoped {
                    despawn_scoped::<M>(world, entity, |_, name| name == state.name());
                }
            }
            Effect::Entering if touched.is_applied() || settings.bindings.is_empty() => {}
            Effect::Entering => {
                // The whole chain's net change, before any `enter` can build on it.
                for (_, effect) in effects.as_slice() {
                    match effect {
                        Effect::Entered(state, ..) | Effect::Exited(state, ..) => {
                            touched.add(
                                &settings.bindings,
                                state,
                                matches!(effect, Effect::Entered(..)),
                            );
                        }
                        Effect::EndOfTurn => break,
                        _ => {}
                    }
                }
                touched.apply(world, entity, &settings.bindings);
            }
            Effect::Entered(state, from, cause) if settings.events => {
                announce(world, &state, StateEntered { entity, state: state.clone(), from, cause });
            }
            Effect::EndOfTurn => touched.end_turn(world, entity, &settings.bindings),
            Effect::Refused(error, state) => {
                mistakes::report::<M>(world, entity, state.as_ref().map(StateRef::name), &error);
            }
            Effect::MissingData => mistakes::warn_of_data::<M>(world, entity),
            Effect::Log(line) => log::info!("{}: {line}", mistakes::who::<M>(world, entity)),
            Effect::Attach => attach::attach(world, settings, entity),
            Effect::Vacate => attach::vacate(world, settings, entity),
            Effect::Notice(notice) => attach::notice(world, settings, entity, notice),
            Effect::Call(call) => make_call(world, entity, call),
            Effect::Transition(from, to, cause) => {
                world.write_message(Transitioned { entity, from, to, cause });
            }
            Effect::Entered(..) => {}
        }
    }
}

fn announce<M: Fsm, E>(world: &mut World, state: &StateRef<M>, event: E)
where
    E: EntityEvent<Trigger<'static>: Default>,
{
    if world.get_entity(event.event_target()).is_ok() {
        world.resource_mut::<Announced<M>>().0 = Some(state.clone());
        world.trigger(event);
        world.flush();
    }
}

fn make_call<M: Fsm>(world: &mut World, entity: Entity, call: Call<M>) {
    let mut running = true;
    if let Some(mut machine) = world.get_mut::<StateMachine<M>>(entity) {
        running = machine.is_running();
        if let Some(waiting) = machine.bypass_change_detection().0.waiting_mut() {
            if waiting.calls.len() < CALLS_WAITING {
                return waiting.calls.push(call);
            }
            return mistakes::report::<M>(world, entity, None, &ErrorKind::Waiting.into());
        }
    }
    let mut runtime = world.resource_mut::<Runtime<M>>();
    if !running && let Some(early) = &mut runtime.early {
        return early.push((entity, call));
    }
    (runtime.caller)(world, entity, &call);
}
