//! What the plugin keeps for a machine type, and the work that needs the whole world.
//!
//! Callbacks run with only their own entity at hand. All else that follows from a transition is an
//! [`Effect`], and waits in one queue until commands are applied.

mod attach;
mod bindings;
mod echoes;
mod effects;
mod mistakes;
mod surges;
mod tables;

use std::{any::Any, collections::VecDeque, sync::Arc};

use bevy_ecs::{
    change_detection::Tick, entity::Entities, prelude::*, system::SystemState, world::CommandQueue,
};
use detent_core::{ErrorKind, Fsm};

pub(crate) use self::{
    attach::{Notice, apply_soon, find_changed, open, prepare},
    bindings::Binding,
    effects::{Drain, Effect, submit},
    mistakes::warn_no_plugin,
    tables::Tables,
};
use self::{bindings::Touched, echoes::Echoes, mistakes::Mistakes, surges::Surges};
use crate::{
    EcsFsm, Machines, Transitioned,
    call::Call,
    update::{Sinks, Wanted},
};

/// What the user chose for the plugin.
#[derive(Clone)]
pub(crate) struct Settings<M: Fsm> {
    pub(crate) serial: bool,
    pub(crate) events: bool,
    pub(crate) messages: bool,
    pub(crate) scoped: bool,
    pub(crate) bindings: Vec<Binding<M>>,
}

impl<M: Fsm> Settings<M> {
    /// Whether the world holds anything that depends on which states are active.
    pub(crate) fn binds_anything(&self) -> bool {
        self.scoped || !self.bindings.is_empty()
    }

    pub(crate) fn wanted(&self) -> Wanted {
        Wanted { transitions: self.messages, states: self.events || self.binds_anything() }
    }
}

#[derive(Resource)]
#[doc(hidden)]
pub struct Runtime<M: Fsm> {
    pub(crate) settings: Arc<Settings<M>>,
    pub(crate) tables: Tables<M>,
    pub(crate) sinks: Sinks<M>,
    pub(crate) mistakes: Mistakes,
    pub(crate) echoes: Echoes,
    /// Transitions since the diagnostics last looked.
    pub(crate) transitions: u64,
    /// A machine that changed at this tick did so by a transition, and is in line already.
    pub(crate) last_update: Tick,
    /// When [`find_changed`] last ran.
    last_look: Tick,
    pending: Vec<(Entity, Effect<M>)>,
    /// Entities to bring in line once `pending` is empty.
    unaligned: VecDeque<Entity>,
    /// Applied command queues, kept for their memory.
    spare_queues: Vec<CommandQueue>,
    /// What applying the queue works with, kept likewise.
    scratch: (Vec<(Entity, Effect<M>)>, Touched),
    surges: Surges,
    /// Commands that came before `Startup` ended. `None` once it has.
    early: Option<Vec<(Entity, Call<M>)>>,
    /// Makes a call. The rest of the runtime cannot name `M`'s ECS access: see `StateMachine`'s
    /// `Component` impl.
    caller: fn(&mut World, Entity, &Call<M>),
    /// The `SystemState` that `caller` keeps.
    caller_state: Option<Box<dyn Any + Send + Sync>>,
}

fn call<M: EcsFsm>(world: &mut World, entity: Entity, call: &Call<M>) {
    // If a callback panics and the app goes on, the state is lost, and made again here.
    let kept = world.resource_mut::<Runtime<M>>().caller_state.take();
    let mut state = kept
        .and_then(|state| state.downcast().ok())
        .unwrap_or_else(|| Box::new(SystemState::<Machines<'static, 'static, M>>::new(world)));
    let result = state.get_mut(world).map(|mut machines| machines.call(entity, call.now()));
    world.resource_mut::<Runtime<M>>().caller_state = Some(state);

    // The machine itself reports every other refusal. A despawn is no mistake, and a machine that
    // cannot re-enter now does so on its next turn.
    if let Ok(Err(error)) = result
        && matches!(error.kind(), ErrorKind::NoMachine | ErrorKind::MissingResource)
        && world.get_entity(entity).is_ok()
        && !matches!(call, Call::Reenter)
    {
        mistakes::report::<M>(world, entity, None, &error);
    }
}

impl<M: EcsFsm> Runtime<M> {
    pub(crate) fn new(settings: Settings<M>, tables: Tables<M>) -> Self {
        Self {
            settings: Arc::new(settings),
            tables,
            sinks: Sinks::default(),
            mistakes: Mistakes::default(),
            echoes: Echoes::default(),
            transitions: 0,
            last_update: Tick::new(0),
            last_look: Tick::new(0),
            pending: Vec::new(),
            unaligned: VecDeque::new(),
            spare_queues: Vec::new(),
            scratch: Default::default(),
            surges: Surges::default(),
            early: Some(Vec::new()),
            caller: call::<M>,
            caller_state: None,
        }
    }
}

impl<M: Fsm> Runtime<M> {
    /// Moves what machines have just done into the queue, and writes its messages at once if
    /// that keeps them in order.
    pub(crate) fn collect(
        &mut self,
        entities: &Entities,
        messages: Option<&mut ResMut<Messages<Transitioned<M>>>>,
    ) {
        let mut messages = messages.filter(|_| self.pending.is_empty());
        self.surges.count(self.sinks.len() + self.pending.len());
        let marks_turns = self.settings.wanted().states;
        self.transitions += self.sinks.drain(
            entities,
            &mut self.spare_queues,
            #[inline(always)]
            |entity, effect| match (effect, &mut messages) {
                (Some(Effect::Transition(from, to, cause)), Some(messages)) => {
                    messages.write(Transitioned { entity, from, to, cause });
                }
                (Some(effect), _) => self.pending.push((entity, effect)),
                (None, _) if marks_turns => self.pending.push((entity, Effect::EndOfTurn)),
                (None, _) => {}
            },
        );
    }

    /// Frees the buffers if a surge has left them far larger than frames now need.
    pub(crate) fn free_unused(&mut self) {
        if self.surges.has_ebbed() {
            (self.sinks, self.spare_queues, self.scratch) = Default::default();
            self.pending.shrink_to_fit();
        }
    }

    /// Asks for the entity to be brought in line with its machine, when commands are next applied.
    pub(crate) fn attach(&mut self, entity: Entity) {
        self.pending.push((entity, Effect::Attach));
    }
}
