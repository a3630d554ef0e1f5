//! What is tied to a state: components, and other machines as regions.

use std::{any::TypeId, sync::Arc};

use bevy_ecs::prelude::*;
use detent_core::{Fsm, Status};

use super::{Effect, apply_soon, submit};
use crate::{StateMachine, StateRef, call::Call, state_ref::OwnedKey};

/// What is to become of a bound thing.
#[derive(Clone, Copy, PartialEq)]
enum Step {
    /// Its state was entered.
    Begin,
    /// Its state was left.
    End,
    /// Its state is active, and no callback may run.
    Keep,
    /// Its state is not active, and no callback may run.
    Drop,
    /// Its state is not active, but may yet turn out to be: nothing may be lost.
    Hold,
}

/// One component type or region, with the states that it belongs to.
#[derive(Clone)]
pub(crate) struct Binding<M: Fsm> {
    pub(super) target: TypeId,
    states: Vec<(OwnedKey<M>, Apply)>,
}

type Apply = Arc<dyn Fn(&mut World, Entity, Step) + Send + Sync>;

impl<M: Fsm> Binding<M> {
    pub(crate) fn component<C: Component + Clone>(
        all: &mut Vec<Self>,
        state: OwnedKey<M>,
        value: C,
    ) {
        Self::add::<C>(
            all,
            state,
            Arc::new(move |world, entity, step| {
                let Ok(mut entity) = world.get_entity_mut(entity) else { return };
                match step {
                    Step::Keep if entity.contains::<C>() => {}
                    Step::Begin | Step::Keep => drop(entity.insert(value.clone())),
                    Step::End | Step::Drop if entity.contains::<C>() => drop(entity.remove::<C>()),
                    Step::End | Step::Drop | Step::Hold => {}
                }
            }),
        );
    }

    pub(crate) fn region<R: Fsm>(all: &mut Vec<Self>, state: OwnedKey<M>) {
        Self::add::<StateMachine<R>>(
            all,
            state,
            Arc::new(|world, entity, step| {
                let Some(mut region) = world.get_mut::<StateMachine<R>>(entity) else { return };
                match step {
                    Step::Begin => submit(world, entity, Call::<R>::OpenRegion),
                    Step::End => submit(world, entity, Call::<R>::CloseRegion),
                    Step::Drop if region.is_running() => {
                        region.0.reset();
                        region.0.suspend();
                        apply_soon::<R>(&mut world.into(), entity, Effect::Vacate);
                        world.flush();
                    }
                    _ if region.0.is_suspended() == (step != Step::Keep) => {}
                    _ => region.bypass_change_detection().0.full().suspended = step != Step::Keep,
                }
            }),
        );
    }

    fn add<T: 'static>(all: &mut Vec<Self>, state: OwnedKey<M>, apply: Apply) {
        let target = TypeId::of::<T>();
        match all.iter_mut().find(|binding| binding.target == target) {
            Some(binding) => binding.states.push((state, apply)),
            None => all.push(Self { target, states: vec![(state, apply)] }),
        }
    }

    /// What makes the thing, if one of its states is active.
    fn active(&self, world: &World, entity: Entity) -> Option<&Apply> {
        let machine = world.get::<StateMachine<M>>(entity)?;
        self.states.iter().find(|(state, _)| machine.is_in(state.key())).map(|(_, apply)| apply)
    }

    /// Brings the thing in line with the machine, with no callback.
    pub(super) fn align(&self, world: &mut World, entity: Entity) {
        let waiting = world.get::<StateMachine<M>>(entity).is_some_and(StateMachine::is_waiting);
        match self.active(world, entity) {
            Some(apply) => apply(world, entity, Step::Keep),
            None => self.states[0].1(world, entity, if waiting { Step::Hold } else { Step::Drop }),
        }
    }

    /// Lets a region run if its state is active, and otherwise keeps it as it is.
    pub(super) fn hold(&self, world: &mut World, entity: Entity) {
        let step = if self.active(world, entity).is_some() { Step::Keep } else { Step::Hold };
        self.states[0].1(world, entity, step);
    }

    /// Takes the thing away, with no callback.
    pub(super) fn vacate(&self, world: &mut World, entity: Entity) {
        self.states[0].1(world, entity, Step::Drop);
    }
}

/// The bindings whose states one entity's turn entered or exited.
#[derive(Default)]
pub(super) struct Touched {
    /// Each one's place, and whether a state of it was entered.
    bindings: Vec<(usize, bool)>,
    applied: bool,
    /// Commands have run since, and may have inserted the component of a state already left.
    stale: bool,
}

impl Touched {
    pub(super) fn add<M: Fsm>(&mut self, all: &[Binding<M>], state: &StateRef<M>, entered: bool) {
        for (at, binding) in all.iter().enumerate() {
            if binding.states.iter().any(|(bound, _)| state.is(bound.key())) {
                match self.bindings.iter_mut().find(|(known, _)| *known == at) {
                    Some((_, was_entered)) => *was_entered |= entered,
                    None => self.bindings.push((at, entered)),
                }
            }
        }
    }

    pub(super) fn is_applied(&self) -> bool {
        self.applied
    }

    pub(super) fn commands_ran(&mut self) {
        self.stale = self.applied;
    }

    /// Makes the net change: first what ends, then what begins.
    pub(super) fn apply<M: Fsm>(&mut self, world: &mut World, entity: Entity, all: &[Binding<M>]) {
        self.end_inactive(world, entity, all);
        for &(at, entered) in &self.bindings {
            if entered && let Some(apply) = all[at].active(world, entity) {
                apply(world, entity, Step::Begin);
            }
        }
        self.applied = true;
    }

    pub(super) fn end_turn<M: Fsm>(
        &mut self,
        world: &mut World,
        entity: Entity,
        all: &[Binding<M>],
    ) {
        if !self.applied || self.stale {
            self.end_inactive(world, entity, all);
        }
        self.bindings.clear();
        (self.applied, self.stale) = (false, false);
    }

    fn end_inactive<M: Fsm>(&self, world: &mut World, entity: Entity, all: &[Binding<M>]) {
        for binding in self.bindings.iter().map(|&(at, _)| &all[at]) {
            if binding.active(world, entity).is_none() {
                binding.states[0].1(world, entity, Step::End);
            }
        }
    }
}
