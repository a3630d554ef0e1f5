//! An app whose time the test sets.

use std::{
    ops::{Deref, DerefMut},
    sync::{Arc, Mutex},
    time::Duration,
};

use bevy_app::{App, Plugins};
use bevy_detent::{EcsFsm, prelude::*};
use bevy_ecs::{prelude::*, schedule::SingleThreadedExecutor, system::SystemState};
use bevy_tasks::{ComputeTaskPool, TaskPoolBuilder};
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy, Virtual};

use crate::logs;

/// An empty app. The logger and the threads are the whole process's, so every test begins with this.
pub fn app() -> App {
    logs::capture();
    // Bevy's default on a small machine is one thread.
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(4).build());
    App::new()
}

pub struct Game {
    app: App,
    /// Systems run on the test's thread, where its log is kept.
    pinned: bool,
}

impl Game {
    pub fn new<P>(plugins: impl Plugins<P>) -> Self {
        let mut app = app();
        app.add_plugins(TimePlugin).add_plugins(plugins);
        app.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(Duration::MAX);
        Self { app, pinned: false }
    }

    /// Runs a frame in which no time passes, as none does in Bevy's first.
    pub fn frame(&mut self) {
        self.step(0);
    }

    pub fn step(&mut self, ms: u64) {
        self.step_by(Duration::from_millis(ms));
    }

    pub fn steps(&mut self, frames: usize, ms: u64) {
        (0..frames).for_each(|_| self.step(ms));
    }

    pub fn step_by(&mut self, delta: Duration) {
        if !std::mem::replace(&mut self.pinned, true) {
            assert!(delta.is_zero(), "Bevy's first frame takes no time");
            for (_, schedule) in self.world_mut().resource_mut::<Schedules>().iter_mut() {
                schedule.set_executor(SingleThreadedExecutor::new());
            }
        }
        self.insert_resource(TimeUpdateStrategy::ManualDuration(delta)).update();
    }

    pub fn spawn(&mut self, bundle: impl Bundle) -> Entity {
        self.world_mut().spawn(bundle).id()
    }

    pub fn entity(&mut self, entity: Entity) -> EntityWorldMut<'_> {
        self.world_mut().entity_mut(entity)
    }

    pub fn exists(&self, entity: Entity) -> bool {
        self.world().get_entity(entity).is_ok()
    }

    pub fn get<C: Component>(&self, entity: Entity) -> Option<&C> {
        self.world().get(entity)
    }

    pub fn has<C: Component>(&self, entity: Entity) -> bool {
        self.get::<C>(entity).is_some()
    }

    pub fn all<C: Component>(&mut self) -> Vec<Entity> {
        self.world_mut().query_filtered::<Entity, With<C>>().iter(self.world()).collect()
    }

    pub fn machine<M: Fsm>(&self, entity: Entity) -> &StateMachine<M> {
        self.get(entity).expect("the entity has the machine")
    }

    pub fn machine_mut<M: Fsm>(&mut self, entity: Entity) -> Mut<'_, StateMachine<M>> {
        self.world_mut().get_mut(entity).expect("the entity has the machine")
    }

    /// Runs `system` as one that has `Machines`, and then applies what it left.
    pub fn now<M: EcsFsm, R>(&mut self, system: impl FnOnce(&mut Machines<M>) -> R) -> R {
        let mut state = SystemState::<Machines<M>>::new(self.world_mut());
        let result = system(&mut state.get_mut(self.world_mut()).unwrap());
        state.apply(self.world_mut());
        result
    }

    /// Runs `system` as one that has `Commands`, and then applies them.
    pub fn commands<R>(&mut self, system: impl FnOnce(&mut Commands) -> R) -> R {
        let result = system(&mut self.world_mut().commands());
        self.world_mut().flush();
        result
    }

    /// The transition messages since the last look.
    pub fn messages<M: Fsm>(&mut self) -> Vec<Transitioned<M>> {
        self.world_mut().resource_mut::<Messages<Transitioned<M>>>().drain().collect()
    }
}

impl Deref for Game {
    type Target = App;

    fn deref(&self) -> &App {
        &self.app
    }
}

impl DerefMut for Game {
    fn deref_mut(&mut self) -> &mut App {
        &mut self.app
    }
}

/// What observers and systems saw, in order.
#[derive(Clone, Default)]
pub struct Notes(Arc<Mutex<Vec<String>>>);

impl Notes {
    /// One to keep, and one to move into a closure.
    pub fn pair() -> (Self, Self) {
        let notes = Self::default();
        (notes.clone(), notes)
    }

    pub fn add(&self, note: impl ToString) {
        self.0.lock().unwrap().push(note.to_string());
    }

    /// The notes since the last look.
    pub fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(", ")
    }
}
