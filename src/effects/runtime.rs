//! The resource of one machine type.

use std::{any::Any, mem, time::Duration};

use bevy_ecs::{change_detection::Tick, entity::Entities, prelude::*, world::CommandQueue};
use detent_core::Fsm;

use super::{
    effect::{Effect, Work},
    feedback::Feedback,
    output::{Output, Wanted},
    queue::{Order, Queue},
    surges::Surges,
    tables::Tables,
};
use crate::{bindings::TypeIndex, events::Transitioned, mistakes::Mistakes};

/// What the user chose for the plugin.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    pub(crate) serial: bool,
    pub(crate) events: bool,
    pub(crate) messages: bool,
    pub(crate) scoped: bool,
    pub(crate) has_state_components: bool,
    pub(crate) order: Option<Order>,
    /// Its place in the bindings, if it binds anything or is a submachine.
    pub(crate) bound: Option<TypeIndex>,
    /// Whether the app has a `StudioPlugin`.
    #[cfg(feature = "studio")]
    pub(crate) sightings: bool,
}

impl Settings {
    pub(crate) fn wanted(&self) -> Wanted {
        Wanted {
            messages: self.messages,
            events: self.events,
            bindings: self.bound.is_some(),
            scopes: self.scoped,
            #[cfg(feature = "studio")]
            sightings: self.sightings,
        }
    }
}

/// The time of an update.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) delta: Duration,
    pub(crate) dt_ms: u32,
    /// The elapsed time, which wraps after 49 days.
    pub(crate) now_ms: u32,
}

#[derive(Resource)]
#[doc(hidden)]
pub struct Runtime<M: Fsm> {
    pub(crate) settings: Settings,
    pub(crate) tables: Tables<M>,
    pub(crate) mistakes: Mistakes,
    pub(crate) feedback: Feedback,
    /// Transitions since the diagnostics last looked.
    pub(crate) transitions: u64,
    /// What has happened since Studio's plugin last looked.
    #[cfg(feature = "studio")]
    pub(crate) sightings: Vec<super::Sighting>,
    /// That of the last update.
    pub(crate) clock: Clock,
    /// A machine that changed at this tick did so by a transition.
    pub(crate) last_update: Tick,
    /// When machines were last searched for changes in place.
    pub(super) last_look: Tick,
    /// That of calls from outside.
    pub(crate) output: Output<M>,
    /// What their callbacks write commands to.
    pub(crate) commands: CommandQueue,
    pub(super) queue: Queue<M>,
    /// How many turns are being applied, each inside the last.
    pub(super) depth: u32,
    /// Applied command queues, kept for their memory.
    pub(super) spare_queues: Vec<CommandQueue>,
    /// Scratch: each turn's place in storage, its output, and its place there.
    places: Vec<(u64, u32, u32)>,
    surges: Surges,
    /// The time of the last default seed, and how many have been given at that time.
    seeds: (u32, u32),
    /// Whether `Startup` has ended.
    pub(super) is_open: bool,
    /// The rest of the runtime cannot name `M`'s ECS access: see `StateMachine`'s `Component` impl.
    pub(super) worker: fn(&mut World, Entity, Work<M>),
    /// The `SystemState` that `worker` keeps.
    pub(crate) worker_state: Option<Box<dyn Any + Send + Sync>>,
}

impl<M: Fsm> Runtime<M> {
    pub(crate) fn new(
        settings: Settings,
        tables: Tables<M>,
        worker: fn(&mut World, Entity, Work<M>),
    ) -> Self {
        Self {
            settings,
            tables,
            mistakes: Mistakes::default(),
            feedback: Feedback::default(),
            transitions: 0,
            #[cfg(feature = "studio")]
            sightings: Vec::new(),
            clock: Clock::default(),
            last_update: Tick::new(0),
            last_look: Tick::new(0),
            output: Output::default(),
            commands: CommandQueue::default(),
            queue: Queue::default(),
            depth: 0,
            spare_queues: Vec::new(),
            places: Vec::new(),
            surges: Surges::default(),
            seeds: (0, 0),
            is_open: false,
            worker,
            worker_state: None,
        }
    }

    /// Queues an effect as a turn of its own.
    pub(crate) fn push(&mut self, entity: Entity, effect: Effect<M>) {
        self.queue.push(entity, self.feedback.round(), [effect]);
    }

    /// Moves what calls from outside have done into the queue.
    pub(crate) fn collect_calls(&mut self) {
        let Self { output, queue, feedback, spare_queues, .. } = self;
        for (entity, effects) in &output.turns {
            queue.push(
                *entity,
                feedback.round(),
                output.effects[effects.clone()].iter_mut().map(mem::take),
            );
        }
        if output.spare_queues.len() < output.effects.len() {
            let kept = spare_queues.len().saturating_sub(output.effects.len());
            output.spare_queues.extend(spare_queues.drain(kept..));
        }
        output.clear();
        self.transitions += mem::take(&mut output.transitions);
        #[cfg(feature = "studio")]
        output.sightings.move_to(&mut self.sightings);
    }

    /// Moves what an update has done into the queue, and writes its messages at once if that keeps
    /// them in order.
    ///
    /// Entities come in the order in which they are stored. That depends neither on threads nor on
    /// entity ids, which do vary when callbacks spawn in parallel.
    pub(crate) fn collect_update(
        &mut self,
        outputs: &mut [&mut Output<M>],
        entities: &Entities,
        messages: Option<&mut ResMut<Messages<Transitioned<M>>>>,
    ) {
        let Self { queue, places, spare_queues, settings, .. } = self;
        let mut messages = messages.filter(|_| queue.is_empty() && settings.order.is_none());
        for (output_at, output) in (0..).zip(outputs.iter()) {
            places.extend((0..).zip(&output.turns).map(|(turn_at, &(entity, _))| {
                let at = entities.get_spawned(entity);
                let place = at.map_or(0, |at| {
                    (at.archetype_id.index() as u64) << 32 | at.archetype_row.index() as u64
                });
                (place, output_at, turn_at)
            }));
        }
        places.sort_unstable();

        let first = queue.turn_count();
        for (_, output_at, turn_at) in places.drain(..) {
            let Output { effects, turns, spare_queues: own_spares, .. } =
                &mut *outputs[output_at as usize];
            let (entity, range) = turns[turn_at as usize].clone();
            let effects = effects[range].iter_mut().filter_map(|effect| {
                match (mem::take(effect), &mut messages) {
                    (Effect::Transition(from, to, cause), Some(messages)) => {
                        messages.write(Transitioned { entity, from, to, cause });
                        None
                    }
                    (effect, _) => {
                        if matches!(effect, Effect::Commands(_)) {
                            own_spares.extend(spare_queues.pop());
                        }
                        Some(effect)
                    }
                }
            });
            queue.push(entity, 0, effects);
        }
        if settings.order.is_some() {
            queue.mark_unordered(first);
        }
        self.surges.count(self.queue.effect_count());
        for output in outputs {
            self.surges.count(output.effects.len());
            self.transitions += mem::take(&mut output.transitions);
            #[cfg(feature = "studio")]
            output.sightings.move_to(&mut self.sightings);
            output.clear();
        }
    }

    /// Call once for each update. Frees the buffers if a surge has left them far larger than frames
    /// now need, and then returns true.
    pub(crate) fn free_unused(&mut self) -> bool {
        let has_ebbed = self.queue.is_empty() && self.surges.has_ebbed();
        if has_ebbed {
            (self.queue, self.output, self.spare_queues, self.places) = Default::default();
        }
        has_ebbed
    }

    /// A seed for a machine that was given none. The count begins anew with each frame's time, so a
    /// frame that is played again gives the same seeds.
    pub(crate) fn next_seed(&mut self) -> u64 {
        let now_ms = self.clock.now_ms;
        let count = if self.seeds.0 == now_ms { self.seeds.1.wrapping_add(1) } else { 1 };
        self.seeds = (now_ms, count);
        let name =
            M::TYPE_NAME.bytes().fold(0, |name: u64, byte| name.rotate_left(7) ^ u64::from(byte));
        (u64::from(now_ms) << 32 | u64::from(count)) ^ name
    }
}
