//! The resource of one machine type.

use std::{any::Any, mem, time::Duration};

use bevy_ecs::{change_detection::Tick, prelude::*, world::CommandQueue};
use bevy_platform::cell::SyncCell;
use detent_core::{
    Error, Fsm,
    host::{Mailbox, Resume},
};

use super::{
    births::Births, difference::Replicas, feedback::Feedback, order::UserOrder, queue::Queue,
    registry::TypeIndex, tables::Tables,
};
use crate::{
    machine::{FrameTime, QueuedCommand},
    mistakes::Mistakes,
    state_ref::Label,
    transitions::{Item, Job, Writer},
};

/// The updates after which buffers that have stayed mostly empty are freed.
const IDLE_UPDATES: u32 = 64;
/// Buffers for this many entries are not worth freeing.
const FEW_ENTRIES: usize = 4096;

/// What the user chose for the plugin.
#[derive(Clone, Copy, Default)]
pub(crate) struct Settings {
    pub(crate) serial: bool,
    pub(crate) has_state_components: bool,
    pub(crate) user_order: Option<UserOrder>,
    /// Its place in the bindings, if it binds anything or is a submachine.
    pub(crate) bound: Option<TypeIndex>,
    /// Whether the app has a `StudioPlugin`.
    pub(crate) has_studio: bool,
}

/// The time of an update.
#[derive(Clone, Copy, Default)]
pub(crate) struct Clock {
    pub(crate) delta: Duration,
    pub(crate) frame: FrameTime,
    /// The elapsed time, which wraps after 49 days.
    pub(crate) now_ms: u32,
}

/// What a machine is to do, with the whole world at hand.
pub(crate) enum CallKind<M: Fsm> {
    Command(QueuedCommand<M>),
    /// The oldest command that came too early.
    Queued,
    /// What it could not do earlier: a submachine's exit, a reload's entries, its start.
    CatchUp,
    /// This frame's update, which could not be done with the others.
    Update,
    /// The rest of an update.
    Resume(Resume),
}

/// What the calls of one thread lend their functions. It is empty between calls.
pub(crate) struct Buffers<M: Fsm> {
    pub(crate) commands: CommandQueue,
    pub(crate) mailbox: Mailbox<M::Event>,
    /// What a function has been refused in a kernel.
    pub(crate) refusals: Vec<Error>,
}

impl<M: Fsm> Default for Buffers<M> {
    fn default() -> Self {
        Self {
            commands: CommandQueue::default(),
            mailbox: Mailbox::growing(crate::names::check::<M>),
            refusals: Vec::new(),
        }
    }
}

#[derive(Resource)]
#[doc(hidden)]
pub struct Runtime<M: Fsm> {
    pub(crate) settings: Settings,
    pub(crate) births: Births,
    pub(crate) replicas: Replicas,
    /// The names that the plugin was given, until there are tables to check them against.
    pub(crate) unchecked_names: Vec<String>,
    /// Whether a machine that is inserted may need more than its birth number.
    pub(crate) attaches_all: bool,
    pub(crate) tables: Tables<M>,
    pub(crate) mistakes: Mistakes,
    pub(crate) feedback: Feedback,
    pub(crate) queue: SyncCell<Queue>,
    /// Those of calls from outside.
    pub(crate) buffers: Buffers<M>,
    /// Transitions since the diagnostics last looked.
    pub(crate) transitions: u64,
    /// What has happened since Studio's plugin last looked.
    #[cfg(feature = "studio")]
    pub(crate) seen: Vec<Seen>,
    /// That of the last update.
    pub(crate) clock: Clock,
    /// A machine that changed at this tick did so by a transition.
    pub(crate) last_update: Tick,
    /// The state of the event that observers are being told of. Those of one type never nest.
    pub(super) triggered_for: Option<Label>,
    /// How many calls are being applied, each inside the last.
    pub(super) depth: u32,
    /// Whether `Startup` has ended.
    pub(super) is_open: bool,
    /// The rest of the runtime cannot name `M`'s ECS access: see `StateMachine`'s `Component` impl.
    pub(super) call: fn(&mut World, Entity, CallKind<M>),
    /// `jumps::attach`, which makes calls itself.
    pub(super) attach: fn(&mut World, Entity),
    /// The `SystemState` that `call` keeps.
    pub(crate) call_state: Option<Box<dyn Any + Send + Sync>>,
    /// Updates since the buffers were last judged, and the most entries that they have room for.
    updates: u32,
    most_entries: usize,
}

impl<M: Fsm> Runtime<M> {
    pub(crate) fn new(
        settings: Settings,
        tables: Tables<M>,
        call: fn(&mut World, Entity, CallKind<M>),
        attach: fn(&mut World, Entity),
    ) -> Self {
        Self {
            settings,
            births: Births::default(),
            replicas: Replicas::default(),
            unchecked_names: Vec::new(),
            attaches_all: false,
            tables,
            mistakes: Mistakes::default(),
            feedback: Feedback::default(),
            queue: SyncCell::new(Queue::default()),
            buffers: Buffers::default(),
            transitions: 0,
            #[cfg(feature = "studio")]
            seen: Vec::new(),
            clock: Clock::default(),
            last_update: Tick::new(0),
            triggered_for: None,
            depth: 0,
            is_open: false,
            call,
            attach,
            call_state: None,
            updates: 0,
            most_entries: 0,
        }
    }

    /// A writer for what is to follow all that waits for the entity.
    pub(crate) fn writer(&mut self, entity: Entity) -> Writer<'_> {
        self.queue.get().writer(entity, self.feedback.round())
    }

    /// Has `job` done in its turn among what waits for the entity.
    pub(crate) fn push(&mut self, entity: Entity, job: fn(&mut World, Entity)) {
        self.writer(entity).push(Item::Job(Job::Plain(job)));
    }

    /// Call once for each update. Frees the buffers if a burst, such as a crowd's first frame, has left
    /// them over four times as large as frames now need, and then returns true.
    pub(crate) fn free_unused(&mut self) -> bool {
        let queue = self.queue.get();
        self.updates += 1;
        if self.updates < IDLE_UPDATES || !queue.is_empty() {
            return false;
        }
        self.updates = 0;
        let lately = queue.take_peak();
        let is_oversized = self.most_entries > FEW_ENTRIES.max(4 * lately);
        self.most_entries = if is_oversized { lately } else { self.most_entries.max(lately) };
        if is_oversized {
            mem::take(queue);
        }
        is_oversized
    }
}

#[inline]
pub(super) fn runtime<M: Fsm>(world: &mut World) -> &mut Runtime<M> {
    world.resource_mut::<Runtime<M>>().into_inner()
}

/// Something that a machine has done, kept for Studio until the end of the frame.
#[cfg(feature = "studio")]
#[derive(Clone, Copy)]
pub(crate) struct Seen {
    pub(crate) entity: Entity,
    /// The key of the table that its rows refer to.
    pub(crate) table: u64,
    pub(crate) observation: detent_trace::studio::Observation,
}

#[cfg(feature = "studio")]
impl Seen {
    #[inline]
    pub(super) fn add(entity: Entity, item: &Item, all: &mut Vec<Self>) {
        use detent_core::host::Trace;
        use detent_trace::studio::{Observation, table_key};

        let mut add = |table, observation| all.push(Self { entity, table, observation });
        match item {
            Item::Moved(states, step) if !step.is_late_entry() => {
                let view = states.view();
                Observation::each(&view, Trace::Moved(step), |observation| {
                    add(table_key(&view), observation);
                });
            }
            Item::Traced(table, observation) => add(*table, *observation),
            _ => {}
        }
    }
}
