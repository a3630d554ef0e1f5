use std::{any::TypeId, fmt};

use bevy_app::{App, Plugin, PostStartup, Update};
use bevy_ecs::{
    prelude::*,
    schedule::{InternedScheduleLabel, ScheduleLabel},
    world::DeferredWorld,
};
use detent_core::{AsState, Fsm, Table};

use crate::{
    EcsFsm, LogTransitions, RecordTransitions, StateMachine, Transitioned,
    events::Announced,
    runtime::{self, Binding, Effect, Notice, Runtime, Settings, Tables},
    scoped::{self, ScopedTypes},
    state_ref::OwnedKey,
    update::update,
};

/// The system sets of every [`FsmPlugin`], in the schedule that it runs in.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum FsmSystems {
    /// Brings entities in line with machines that were restored or replaced in place.
    /// It runs before [`Update`](Self::Update).
    Prepare,
    /// Starts and updates the machines. Systems ordered after it see its commands, events and
    /// state components.
    Update,
    /// The part of [`Update`](Self::Update) for one machine type. See [`update_of`](Self::update_of).
    #[doc(hidden)]
    UpdateOf(TypeId),
}

impl FsmSystems {
    /// The part of [`Update`](Self::Update) for machine type `M`, to order it against another type.
    pub fn update_of<M: Fsm>() -> Self {
        Self::UpdateOf(TypeId::of::<M>())
    }
}

/// Runs the machines of type `M`. Add one for each machine type.
///
/// By default it updates them in `Update`, in parallel. Every `with_` option costs nothing when off.
#[must_use]
pub struct FsmPlugin<M: Fsm> {
    schedule: InternedScheduleLabel,
    settings: Settings<M>,
    templates: Vec<StateMachine<M>>,
    fallback: Option<OwnedKey<M>>,
    /// What the optional parts add to the app.
    pub(crate) extras: Vec<Box<dyn Fn(&mut App, InternedScheduleLabel) + Send + Sync>>,
}

impl<M: EcsFsm> Default for FsmPlugin<M> {
    fn default() -> Self {
        Self {
            schedule: Update.intern(),
            settings: Settings {
                serial: false,
                events: false,
                messages: false,
                scoped: false,
                bindings: Vec::new(),
            },
            templates: Vec::new(),
            fallback: None,
            extras: Vec::new(),
        }
    }
}

impl<M: EcsFsm> FsmPlugin<M> {
    /// Updates the machines in `schedule`, such as `FixedUpdate`, by the `Time` that holds there.
    pub fn in_schedule(mut self, schedule: impl ScheduleLabel) -> Self {
        self.schedule = schedule.intern();
        self
    }

    /// Updates on one thread, for lockstep games.
    ///
    /// States, commands, events and messages are the same either way. This also fixes the ids of
    /// the entities that callbacks spawn.
    pub fn serial(mut self) -> Self {
        self.settings.serial = true;
        self
    }

    /// Triggers [`StateEntered`](crate::StateEntered) and [`StateExited`](crate::StateExited) for observers.
    ///
    /// The events that you `send` to a machine's `on` rules need no option.
    pub fn with_observers(mut self) -> Self {
        self.settings.events = true;
        self
    }

    /// Writes a [`Transitioned`] message for each transition. Without this, a system that reads
    /// them fails with Bevy's "Message not initialized".
    pub fn with_messages(mut self) -> Self {
        self.settings.messages = true;
        self
    }

    /// Keeps a component on the entity exactly while `state` is active, for ordinary systems to
    /// filter on. `state` may be a parent, and one component may be given to several states.
    ///
    /// Each visit gets a new clone of `value`, so it can hold that visit's data. A chain of
    /// transitions makes only its net change. A name given as text is not checked, since only some
    /// of a type's tables may have that state.
    pub fn with_state_component<C: Component + Clone>(
        mut self,
        state: impl AsState<M>,
        value: C,
    ) -> Self {
        Binding::component(&mut self.settings.bindings, OwnedKey::new(state), value);
        self
    }

    /// Despawns entities with [`DespawnOnStateExit`](crate::DespawnOnStateExit) when their state is left.
    pub fn with_scoped_entities(mut self) -> Self {
        self.settings.scoped = true;
        self
    }

    /// Makes an entity's machine of type `R` a parallel region of `state`: it is started when
    /// `state` is entered, is stopped when `state` is left, and refuses requests in between.
    ///
    /// If `state` ends with no transition, as on a reset or a restore, the region is reset.
    /// `R` needs its own plugin. On an entity that never had a machine of type `M`, it runs freely.
    pub fn with_region<R: Fsm>(mut self, state: impl AsState<M>) -> Self {
        Binding::region::<R>(&mut self.settings.bindings, OwnedKey::new(state));
        self.extras.push(Box::new(|app, _| {
            app.add_observer(|inserted: On<Insert<StateMachine<R>>>, world: DeferredWorld| {
                notify::<M>(
                    world,
                    inserted.entity,
                    Notice::Region(TypeId::of::<StateMachine<R>>()),
                );
            });
        }));
        self
    }

    /// Lets saves of this table load. A save finds its table by name.
    pub fn with_table(self, table: &'static Table<M>) -> Self {
        self.with_template(StateMachine::new(table))
    }

    /// Lets saves of a named machine load: each gets a clone of the states of `machine`.
    pub fn with_template(mut self, machine: StateMachine<M>) -> Self {
        self.templates.push(machine);
        self
    }

    /// Starts a saved machine afresh in `state` if the state that it was in no longer exists.
    /// Without this, that is logged and the machine does not run.
    pub fn with_fallback(mut self, state: impl AsState<M>) -> Self {
        self.fallback = Some(OwnedKey::new(state));
        self
    }
}

impl<M: Fsm> fmt::Debug for FsmPlugin<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("FsmPlugin")
            .field("machine", &M::TYPE_NAME)
            .field("schedule", &self.schedule)
            .finish_non_exhaustive()
    }
}

impl<M: EcsFsm> Plugin for FsmPlugin<M> {
    fn build(&self, app: &mut App) {
        let tables = Tables::new(&self.templates, self.fallback.clone());
        let (prepare, update) = if self.settings.binds_anything() {
            let find = runtime::find_changed::<M>;
            (find.pipe(runtime::prepare::<M>).into_configs(), find.pipe(update::<M>).into_configs())
        } else {
            (runtime::prepare::<M>.into_configs(), update::<M>.into_configs())
        };
        let update = update.in_set(FsmSystems::Update).in_set(FsmSystems::update_of::<M>());
        app.insert_resource(Runtime::new(self.settings.clone(), tables))
            .configure_sets(self.schedule, (FsmSystems::Prepare, FsmSystems::Update).chain())
            .add_systems(PostStartup, runtime::open::<M>)
            .add_systems(self.schedule, (prepare.in_set(FsmSystems::Prepare), update))
            .add_observer(
                |changed: On<Insert<(RecordTransitions, LogTransitions)>>, world: DeferredWorld| {
                    notify::<M>(world, changed.entity, Notice::Watchers);
                },
            )
            .add_observer(
                |changed: On<Remove<(RecordTransitions, LogTransitions)>>, world: DeferredWorld| {
                    notify::<M>(world, changed.entity, Notice::Watchers);
                },
            );

        if self.settings.events {
            app.insert_resource(Announced::<M>(None));
        } else {
            Runtime::<M>::warn_if_observed(app.world_mut());
            app.add_observer(|_: On<Add<Observer>>, mut commands: Commands| {
                commands.queue(Runtime::<M>::warn_if_observed);
            });
        }
        if self.settings.messages {
            app.add_message::<Transitioned<M>>();
        }
        if !app.world().contains_resource::<ScopedTypes>() {
            app.init_resource::<ScopedTypes>().add_observer(scoped::warn_if_not_enabled);
        }
        app.world_mut().resource_mut::<ScopedTypes>().0.insert(M::TYPE_PATH, self.settings.scoped);

        #[cfg(feature = "bevy_reflect")]
        crate::reflect::register::<M>(app);
        for extra in &self.extras {
            extra(app, self.schedule);
        }
    }
}

/// Tells the entity's machine of type `M`, if it has one.
fn notify<M: Fsm>(mut world: DeferredWorld, entity: Entity, notice: Notice) {
    if world.get::<StateMachine<M>>(entity).is_some() {
        runtime::apply_soon::<M>(&mut world, entity, Effect::Notice(notice));
    }
}
