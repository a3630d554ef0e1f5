//! Where a thread keeps what its machines did, until all threads' are put in one order.

use std::{cell::RefCell, mem, ops::Range};

use bevy_ecs::{prelude::*, world::CommandQueue};
use detent_core::{
    Error, Fsm, Record,
    host::{StateLabel, Trace, Tracer, View},
};

use super::effect::Effect;
use crate::{mistakes::is_mistake, state_ref::StateRef};

/// Which of a transition's effects anything listens to.
#[derive(Clone, Copy, Default)]
pub(crate) struct Wanted {
    pub(crate) messages: bool,
    pub(crate) events: bool,
    pub(crate) bindings: bool,
    pub(crate) scopes: bool,
    #[cfg(feature = "studio")]
    pub(crate) sightings: bool,
}

impl Wanted {
    #[inline(always)]
    pub(crate) fn is_anything(self) -> bool {
        #[cfg(feature = "studio")]
        if self.sightings {
            return true;
        }
        self.messages | self.events | self.bindings
    }

    #[cfg(feature = "studio")]
    #[inline(always)]
    pub(crate) fn is_only_sightings(self) -> bool {
        self.sightings && !Self { sightings: false, ..self }.is_anything()
    }
}

/// The effects of some turns. A turn is one call into one machine.
pub(crate) struct Output<M: Fsm> {
    pub(super) effects: Vec<Effect<M>>,
    pub(super) turns: Vec<(Entity, Range<usize>)>,
    /// How many of the effects belong to turns that have ended.
    ended: usize,
    binding: Binding,
    /// Queues that have been applied, kept for their memory.
    pub(super) spare_queues: Vec<CommandQueue>,
    pub(crate) transitions: u64,
    #[cfg(feature = "studio")]
    pub(crate) sightings: super::sightings::Sightings,
}

/// How far the turn under way is with its [`Effect::Bind`].
#[derive(Clone, Copy, PartialEq)]
enum Binding {
    NotNeeded,
    Due,
    Written,
}

impl<M: Fsm> Default for Output<M> {
    fn default() -> Self {
        Self {
            effects: Vec::new(),
            turns: Vec::new(),
            ended: 0,
            binding: Binding::NotNeeded,
            spare_queues: Vec::new(),
            transitions: 0,
            #[cfg(feature = "studio")]
            sightings: Default::default(),
        }
    }
}

impl<M: Fsm> Output<M> {
    #[inline]
    pub(crate) fn push(&mut self, effect: Effect<M>) {
        self.effects.push(effect);
    }

    /// Makes what a callback has queued an effect.
    #[inline(never)]
    pub(crate) fn take_commands(&mut self, queue: &mut CommandQueue) {
        if !queue.is_empty() {
            let full = mem::replace(queue, self.spare_queues.pop().unwrap_or_default());
            self.push(Effect::Commands(full));
        }
    }

    pub(crate) fn refuse(&mut self, view: &View<'_>, error: Error) {
        if is_mistake(error.kind()) {
            self.push(Effect::Refused(
                Box::new(error),
                StateLabel::current(view).map(StateRef::of),
            ));
        }
    }

    #[inline(always)]
    pub(crate) fn end_turn(&mut self, entity: Entity) {
        #[cfg(feature = "studio")]
        self.sightings.end_turn(entity);
        if self.effects.len() != self.ended {
            self.end_eventful_turn(entity);
        }
    }

    fn end_eventful_turn(&mut self, entity: Entity) {
        if mem::replace(&mut self.binding, Binding::NotNeeded) == Binding::Due {
            self.push(Effect::Bind);
        }
        let end = self.effects.len();
        self.turns.push((entity, mem::replace(&mut self.ended, end)..end));
    }

    pub(super) fn clear(&mut self) {
        self.effects.clear();
        self.turns.clear();
        self.ended = 0;
    }
}

/// Turns what the engine tells of a machine into effects.
pub(crate) struct Telling<'a, M: Fsm> {
    pub(crate) output: &'a RefCell<Output<M>>,
    pub(crate) wanted: Wanted,
    pub(crate) logs: bool,
}

impl<M: Fsm> Tracer for Telling<'_, M> {
    fn trace(&mut self, view: &View<'_>, trace: Trace<'_>) {
        let (output, wanted) = (&mut *self.output.borrow_mut(), self.wanted);
        #[cfg(feature = "studio")]
        if wanted.sightings {
            output.sightings.note(view, trace);
        }
        let state = |row| StateRef::new(view, row);
        match trace {
            Trace::Transition(change, ..) => {
                if self.logs {
                    output.effects.extend(
                        Record::describe_now(*view, trace)
                            .map(|line| Effect::Log(line.to_string())),
                    );
                }
                if wanted.messages {
                    output.push(Effect::Transition(
                        state(change.from),
                        state(change.to),
                        change.cause,
                    ));
                }
            }
            Trace::Exited(row, change) if wanted.events || wanted.bindings => {
                output.effects.extend(
                    state(row).map(|it| Effect::Exited(it, state(change.to), change.cause)),
                );
                if wanted.scopes {
                    output.effects.extend(state(row).map(Effect::EndScope));
                }
                if wanted.bindings && output.binding == Binding::NotNeeded {
                    output.binding = Binding::Due;
                }
            }
            // The whole chain's net change comes before any `enter` can build on it.
            Trace::Entering(..) if wanted.bindings && output.binding != Binding::Written => {
                output.binding = Binding::Written;
                output.push(Effect::Bind);
            }
            Trace::Entered(row, change) if wanted.events || wanted.bindings => {
                output.effects.extend(
                    state(row).map(|it| Effect::Entered(it, state(change.from), change.cause)),
                );
            }
            Trace::Finished(row) if wanted.events => {
                output.effects.extend(state(row).map(Effect::Finished));
            }
            Trace::Dropped(kind, _) if !is_mistake(kind) => {}
            _ => trace.error(view).into_iter().for_each(|error| output.refuse(view, error)),
        }
    }
}
