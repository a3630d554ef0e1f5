//! A rig for testing a table with no `App` to set up.

use std::{fmt, marker::PhantomData, time::Duration};

use bevy_app::App;
use bevy_ecs::{prelude::*, system::SystemState};
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy, Virtual};
#[cfg(feature = "checker")]
use detent_chart::{Claims, Coverage, Watch};
use detent_core::{AsState, Error, Recording, Status, host::View};

use crate::{EcsFsm, FsmPlugin, Machines, RecordTransitions, StateMachine, names};

/// One entity with a started machine, in an app whose time the test moves. Read it through [`Status`].
///
/// A call that the machine refuses is a panic, which names the cause. So is a name that no table has,
/// and a [claim](Self::with_claims) that is broken.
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
    /// It begins when the machine has a table.
    #[cfg(feature = "checker")]
    watch: Option<Watch>,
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

        let machine = machine.into();
        assert!(
            machine.view().chart.components().is_empty()
                || app.world().resource::<crate::react::Runtime<M>>().births.binds_lists,
            "the chart lists components: use `TestRig::with_setup`, and there add \
             `FsmPlugin::default().with_chart_components(&registry)`"
        );
        let recorder = RecordTransitions::last(1024);
        let entity = app.world_mut().spawn((machine, recorder, components)).id();
        let mut rig = Self {
            app,
            entity,
            frame_ms: 16,
            #[cfg(feature = "checker")]
            watch: None,
            marker: PhantomData,
        };
        if !rig.is_running() {
            #[expect(
                clippy::redundant_closure_for_method_calls,
                reason = "the method's lifetimes are not general enough"
            )]
            rig.call(|machines, entity| machines.start(entity));
        }
        rig.check(false);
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
    #[track_caller]
    pub fn advance_ms(&mut self, ms: u32) -> &mut Self {
        for begun in (0..ms).step_by(self.frame_ms as usize) {
            self.advance_frame_of(self.frame_ms.min(ms - begun));
        }
        self
    }

    /// Runs this many frames.
    #[track_caller]
    pub fn advance_frames(&mut self, frames: u32) -> &mut Self {
        self.advance_ms(frames.saturating_mul(self.frame_ms))
    }

    /// Runs one frame of this length, which may be 0.
    #[track_caller]
    pub fn advance_frame_of(&mut self, ms: u32) -> &mut Self {
        let frame = TimeUpdateStrategy::ManualDuration(Duration::from_millis(ms.into()));
        names::strictly(|| self.app.insert_resource(frame).update());
        self.check(true);
        self
    }

    /// Sends an event, and returns whether a rule took it.
    #[track_caller]
    pub fn send(&mut self, event: M::Event) -> bool {
        self.call(|machines, entity| machines.send(entity, event))
    }

    /// [`send`](Self::send), for an event that has no data or is a chart file's own.
    #[track_caller]
    pub fn send_named(&mut self, event: &str) -> bool {
        self.call(|machines, entity| machines.send_named(entity, event))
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
        self.check(false);
        match result {
            Ok(result) => result,
            Err(error) => panic!("the {} machine refused: {error}", M::TYPE_NAME),
        }
    }
}

#[cfg(feature = "checker")]
impl<M: EcsFsm> TestRig<M> {
    /// Checks these claims after each call and each frame. Those of a chart file need no such call.
    ///
    /// A proof covers only the moves that the table declares. So with any claim, it is also a panic
    /// if code asks for a state that is not `requested`.
    ///
    /// # Panics
    ///
    /// If they are written wrong, are about another table, or are broken already.
    #[must_use]
    #[track_caller]
    pub fn with_claims(mut self, claims: &Claims) -> Self {
        let watch = claims.watch();
        assert!(
            watch.is_of(self.view().chart),
            "the claims are about another table: use `Claims::of` the rig's"
        );
        self.watch = Some(watch);
        self.check(false);
        self
    }

    /// Which states and rules the machine has reached so far.
    ///
    /// # Panics
    ///
    /// If it has no table.
    #[track_caller]
    pub fn coverage(&self) -> Coverage {
        self.watch.as_ref().expect("only a machine with a table has coverage").coverage().clone()
    }

    #[track_caller]
    fn check(&mut self, was_frame: bool) {
        let Some(machine) = self.app.world().get::<StateMachine<M>>(self.entity) else { return };
        let Some(table) = machine.table() else { return };
        self.watch.take_if(|watch| !watch.is_of(table.chart()));
        let watch = self.watch.get_or_insert_with(|| Claims::of(table).watch());
        if let Err(broken) = watch.step(machine.view(), machine.recording(), was_frame) {
            let lines = self.recording();
            panic!("{broken}\n{}", lines[lines.len().saturating_sub(10)..].join("\n"));
        }
    }
}

#[cfg(not(feature = "checker"))]
impl<M: EcsFsm> TestRig<M> {
    fn check(&mut self, _was_frame: bool) {}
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
