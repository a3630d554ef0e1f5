//! A rig for testing a table with no `App` to set up.

use std::{fmt, marker::PhantomData, time::Duration};

use bevy_app::App;
use bevy_ecs::{prelude::*, system::SystemState};
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy, Virtual};
use detent_core::{AsState, Error, Recording, Status, host::View};

use crate::{EcsFsm, FsmPlugin, Machines, RecordTransitions, StateMachine, names};

/// One entity with a started machine, in an app whose time the test moves. Read it through [`Status`].
///
/// A call that the machine refuses is a panic, which names the cause. So is a name that no table has.
///
/// ```
/// use bevy_detent::{TestRig, prelude::*};
///
/// states! { enum Door { Shut, Open } }
/// events! { enum Use { Push } }
/// impl Fsm for Door { type Data = Ecs; type Event = Use; }
/// table! { static DOOR: Table<Door> { Shut { on Push => Open; } Open { after 500 ms => Shut; } } }
///
/// let mut door = TestRig::new(&DOOR, ());
/// door.send(Use::Push);
/// door.advance_ms(500);
/// assert!(door.is_in(Door::Shut));
/// assert_eq!(door.recording()[2], "500 ms  Open -> Shut: timeout 500 ms");
/// ```
pub struct TestRig<M: EcsFsm> {
    app: App,
    entity: Entity,
    frame_ms: u32,
    marker: PhantomData<M>,
}

impl<M: EcsFsm> TestRig<M> {
    /// Starts a table, or a [`StateMachine`], on an entity that has `components`. No update has run.
    #[track_caller]
    pub fn new(machine: impl Into<StateMachine<M>>, components: impl Bundle) -> Self {
        Self::with_setup(machine, components, |_| {})
    }

    /// [`new`](Self::new), after `setup` has added resources, systems, or an [`FsmPlugin`] with options.
    #[track_caller]
    pub fn with_setup(
        machine: impl Into<StateMachine<M>>,
        components: impl Bundle,
        setup: impl FnOnce(&mut App),
    ) -> Self {
        let mut app = App::new();
        setup(&mut app);
        if !app.is_plugin_added::<TimePlugin>() {
            app.add_plugins(TimePlugin);
        }
        if !app.is_plugin_added::<FsmPlugin<M>>() {
            app.add_plugins(FsmPlugin::<M>::default());
        }
        app.world_mut().resource_mut::<Time<Virtual>>().set_max_delta(Duration::MAX);
        // The panic for an unknown name is raised on the test's own thread.
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(bevy_ecs::schedule::SingleThreadedExecutor::new());
        }
        app.finish();
        app.cleanup();
        // Bevy's first frame runs `Startup`, and takes no time.
        app.update();

        let recorder = RecordTransitions::last(1024);
        let entity = app.world_mut().spawn((machine.into(), recorder, components)).id();
        let mut rig = Self { app, entity, frame_ms: 16, marker: PhantomData };
        if !rig.is_running() {
            #[expect(
                clippy::redundant_closure_for_method_calls,
                reason = "the method's lifetimes are not general enough"
            )]
            rig.call(|machines, entity| machines.start(entity));
        }
        rig
    }

    /// Sets the length of a frame, which is 16 ms at first.
    ///
    /// # Panics
    ///
    /// If it is 0.
    #[must_use]
    #[track_caller]
    pub fn with_frame_ms(self, frame_ms: u32) -> Self {
        assert!(frame_ms > 0, "a frame must take time");
        Self { frame_ms, ..self }
    }

    /// Runs frames until exactly `ms` have passed. The last may be shorter than the others.
    pub fn advance_ms(&mut self, ms: u32) -> &mut Self {
        for begun in (0..ms).step_by(self.frame_ms as usize) {
            let frame = Duration::from_millis(self.frame_ms.min(ms - begun).into());
            names::strictly(|| {
                self.app.insert_resource(TimeUpdateStrategy::ManualDuration(frame)).update();
            });
        }
        self
    }

    /// Runs this many frames.
    pub fn advance_frames(&mut self, frames: u32) -> &mut Self {
        self.advance_ms(frames.saturating_mul(self.frame_ms))
    }

    /// Sends an event, and returns whether a rule took it.
    #[track_caller]
    pub fn send(&mut self, event: M::Event) -> bool {
        self.call(|machines, entity| machines.send(entity, event))
    }

    /// Goes to `state`.
    #[track_caller]
    pub fn request(&mut self, state: impl AsState<M>) -> &mut Self {
        self.call(|machines, entity| machines.request(entity, state));
        self
    }

    /// The recorder's last 1,024 lines, oldest first, each with its time.
    pub fn recording(&self) -> Vec<String> {
        let recording = self.machine().recording();
        let records = recording.iter().flat_map(Recording::iter);
        records.map(|record| record.to_string().trim_start().to_owned()).collect()
    }

    /// The state that each transition in the [`recording`](Self::recording) went to, the start included.
    pub fn transitions(&self) -> Vec<&str> {
        let records = self.machine().recording().into_iter().flat_map(|recording| recording.iter());
        records.filter_map(|record| record.to()).collect()
    }

    /// One of the entity's components, if it has it.
    pub fn get<C: Component>(&self) -> Option<&C> {
        self.app.world().get(self.entity)
    }

    /// The entity, to change its components or to give its machine any command.
    pub fn entity_mut(&mut self) -> EntityWorldMut<'_> {
        self.app.world_mut().entity_mut(self.entity)
    }

    /// The world, for resources and other entities.
    pub fn world_mut(&mut self) -> &mut World {
        self.app.world_mut()
    }

    /// The machine.
    #[track_caller]
    pub fn machine(&self) -> &StateMachine<M> {
        self.get().expect("the machine has been removed, or its entity despawned")
    }

    #[track_caller]
    fn call<R>(&mut self, call: impl FnOnce(&mut Machines<M>, Entity) -> Result<R, Error>) -> R {
        let world = self.app.world_mut();
        let mut state = SystemState::<Machines<M>>::new(world);
        let result = names::strictly(|| {
            let result =
                call(&mut state.get_mut(world).expect("`Machines` is always valid"), self.entity);
            state.apply(world);
            result
        });
        match result {
            Ok(result) => result,
            Err(error) => panic!("the {} machine refused: {error}", M::TYPE_NAME),
        }
    }
}

impl<M: EcsFsm> Status<M> for TestRig<M> {
    fn lacks_name(&self, name: &str) {
        names::strictly(|| self.machine().lacks_name(name));
    }

    fn held_events(&self) -> impl Iterator<Item = &str> {
        self.machine().held_events()
    }

    fn view(&self) -> View<'_> {
        self.machine().view()
    }
}

impl<M: EcsFsm> fmt::Debug for TestRig<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.machine().fmt(f)
    }
}
