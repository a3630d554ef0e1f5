//! Drives a world from ggrs's `SyncTestSession`, and restores it in the steps that bevy_ggrs 0.22 takes.
//!
//! That crate is for an earlier Bevy. What a game uses of it has the same name here.

use std::{
    collections::{BTreeMap, HashMap},
    hash::{DefaultHasher, Hash, Hasher},
    sync::Arc,
    time::Duration,
};

use bevy::{
    ecs::{
        component::Mutable,
        entity::{EntityHashMap, MapEntities},
        lifecycle::HookContext,
        schedule::{LogLevel, ScheduleBuildSettings, ScheduleLabel},
        world::{CommandQueue, DeferredWorld},
    },
    prelude::*,
};
use ggrs::{GgrsError, GgrsRequest, SessionBuilder, SyncTestSession};

pub const CHECK_DISTANCE: usize = 7;
pub const PLAYERS: usize = 2;

#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct GgrsSchedule;

/// Runs after each load, so that a test can see what came back.
#[derive(ScheduleLabel, Clone, Debug, PartialEq, Eq, Hash)]
pub struct Loaded;

#[derive(Resource)]
pub struct Inputs(pub Vec<u8>);

/// The entities that the last load has spawned again, by their old ids.
#[derive(Resource)]
pub struct Respawned(pub EntityHashMap<Entity>);

#[derive(Component)]
#[component(on_add = give_id)]
pub struct Rollback;

#[derive(Component, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct RollbackId(u32);

/// The frame in which an entity was hidden, in place of being despawned.
#[derive(Component)]
struct RollbackDespawned(u32);

#[derive(Resource, Clone, Copy, Default)]
struct Counts {
    frame: u32,
    ids: u32,
}

fn give_id(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if world.get::<RollbackId>(entity).is_none() {
        world.resource_mut::<Counts>().ids += 1;
        let id = RollbackId(world.resource::<Counts>().ids);
        world.commands().entity(entity).insert(id);
    }
}

pub trait RollbackDespawnCommandExtension {
    /// Disables the entity, and despawns it once no rollback can bring it back.
    fn despawn_rollback(&mut self);
}

impl RollbackDespawnCommandExtension for EntityCommands<'_> {
    fn despawn_rollback(&mut self) {
        self.queue_silenced(|mut entity: EntityWorldMut| {
            entity.insert(RollbackDespawned(entity.resource::<Counts>().frame));
        });
    }
}

/// Puts back what was saved of one type: in place at once, and by commands where it has come or gone.
type Restore = Box<dyn Fn(&mut World, &mut CommandQueue) + Send + Sync>;

struct Saved {
    entities: BTreeMap<RollbackId, Entity>,
    types: Vec<Restore>,
}

struct Config;

impl ggrs::Config for Config {
    type Input = u8;
    type InputPredictor = ggrs::PredictRepeatLast;
    type State = Arc<Saved>;
    type Address = ();
}

pub struct Session {
    pub app: App,
    ggrs: SyncTestSession<Config>,
    savers: Vec<Box<dyn Fn(&mut World) -> Restore>>,
    mappers: Vec<fn(&mut World, &mut EntityHashMap<Entity>)>,
    checksums: Vec<fn(&mut World, &mut DefaultHasher)>,
    /// For the orders that bevy_ggrs leaves open: that of entities, and that of types.
    order: fastrand::Rng,
    /// Whether `Time` goes back with the rest.
    pub rewinds_time: bool,
    /// How many frames have been played, with those that were played again.
    pub played: u32,
}

impl Session {
    pub fn new(mut app: App) -> Self {
        app.register_disabling_component::<RollbackDespawned>();
        app.init_resource::<Counts>().init_schedule(Loaded).edit_schedule(GgrsSchedule, |it| {
            let ambiguity_detection = LogLevel::Error;
            it.set_build_settings(ScheduleBuildSettings { ambiguity_detection, ..default() });
        });
        let builder = SessionBuilder::new().with_num_players(PLAYERS).unwrap();
        let mut session = Self {
            app,
            ggrs: builder.with_check_distance(CHECK_DISTANCE).start_synctest_session().unwrap(),
            savers: Vec::new(),
            mappers: Vec::new(),
            checksums: Vec::new(),
            order: fastrand::Rng::with_seed(1),
            rewinds_time: true,
            played: 0,
        };
        session.rollback_resource_with_clone::<Counts>();
        session
    }

    pub fn rollback_resource_with_clone<R: Resource + Clone>(&mut self) -> &mut Self {
        self.savers.push(Box::new(|world| {
            let saved = world.resource::<R>().clone();
            Box::new(move |world, _| world.insert_resource(saved.clone()))
        }));
        self
    }

    pub fn rollback_component_with_clone<C>(&mut self) -> &mut Self
    where
        C: Component<Mutability = Mutable> + Clone,
    {
        self.rollback::<C>(|world, entity, saved| match world.get_mut::<C>(entity) {
            Some(mut present) => {
                C::clone_from(&mut present, saved);
                None
            }
            None => Some(saved.clone()),
        })
    }

    pub fn rollback_immutable_component_with_clone<C: Component + Clone>(&mut self) -> &mut Self {
        self.rollback::<C>(|_, _, saved| Some(saved.clone()))
    }

    /// Maps a relationship before it is inserted, as bevy_ggrs does for `ChildOf`.
    pub fn rollback_relationship<C: Component + Clone + MapEntities>(&mut self) -> &mut Self {
        self.rollback::<C>(|world, _, saved| {
            let mut value = saved.clone();
            MapEntities::map_entities(&mut value, &mut world.resource_mut::<Respawned>().0);
            Some(value)
        })
    }

    /// `put` restores a value in place, or gives one to insert.
    fn rollback<C: Component + Clone>(
        &mut self,
        put: fn(&mut World, Entity, &C) -> Option<C>,
    ) -> &mut Self {
        self.savers.push(Box::new(move |world| {
            let mut all = world.query::<(&RollbackId, &C)>();
            let saved: HashMap<_, _> = all.iter(world).map(|(id, it)| (*id, it.clone())).collect();
            Box::new(move |world, queue| {
                let mut all = world.query::<(Entity, &RollbackId, Has<C>)>();
                let all: Vec<_> = all.iter(world).map(|it| (it.0, saved.get(it.1), it.2)).collect();
                for (entity, saved, is_present) in all {
                    if let Some(value) = saved.and_then(|saved| put(world, entity, saved)) {
                        Commands::new(queue, world).entity(entity).insert(value);
                    } else if is_present && saved.is_none() {
                        Commands::new(queue, world).entity(entity).remove::<C>();
                    }
                }
            })
        }));
        self
    }

    /// Maps the component on every entity. bevy_ggrs 0.22 passes over those that it has just spawned again.
    pub fn map_entities<C: Component<Mutability = Mutable> + MapEntities>(&mut self) -> &mut Self {
        self.mappers.push(|world, map| {
            for mut component in world.query::<&mut C>().iter_mut(world) {
                MapEntities::map_entities(&mut *component, map);
            }
        });
        self
    }

    pub fn checksum_component_with_hash<C: Component + Hash>(&mut self) -> &mut Self {
        self.checksums.push(|world, hasher| {
            let mut all = world.query::<(&RollbackId, &C)>();
            all.iter(world).collect::<BTreeMap<_, _>>().hash(hasher);
        });
        self
    }

    pub fn checksum_resource_with_hash<R: Resource + Hash>(&mut self) -> &mut Self {
        self.checksums.push(|world, hasher| world.resource::<R>().hash(hasher));
        self
    }

    /// Plays one new frame, after those that ggrs wants played again.
    pub fn advance(&mut self, inputs: [u8; PLAYERS]) -> Result<(), GgrsError> {
        self.app.update();
        for (player, input) in inputs.into_iter().enumerate() {
            self.ggrs.add_local_input(player, input)?;
        }
        for request in self.ggrs.advance_frame()? {
            match request {
                GgrsRequest::SaveGameState { cell, frame } => {
                    let checksum = self.checksum();
                    cell.save(frame, Some(Arc::new(self.save())), Some(checksum.into()));
                }
                GgrsRequest::LoadGameState { cell, frame } => {
                    self.load(&cell.load().unwrap(), frame as u32);
                }
                GgrsRequest::AdvanceFrame { inputs } => {
                    self.play(Inputs(inputs.iter().map(|it| it.0).collect()));
                }
            }
        }
        Ok(())
    }

    fn checksum(&mut self) -> u64 {
        let (world, mut hasher) = (self.app.world_mut(), DefaultHasher::new());
        entities(world).into_keys().for_each(|id| id.hash(&mut hasher));
        self.checksums.iter().for_each(|add| add(world, &mut hasher));
        hasher.finish()
    }

    fn save(&mut self) -> Saved {
        let world = self.app.world_mut();
        Saved { entities: entities(world), types: self.savers.iter().map(|it| it(world)).collect() }
    }

    fn load(&mut self, saved: &Saved, frame: u32) {
        let world = self.app.world_mut();
        for entity in hidden(world, |since| since > frame) {
            world.entity_mut(entity).remove::<RollbackDespawned>();
        }

        let present = entities(world);
        let mut gone: Vec<_> =
            saved.entities.iter().filter(|(id, _)| !present.contains_key(id)).collect();
        self.order.shuffle(&mut gone);
        let respawned = gone.into_iter().map(|(&id, &old)| (old, world.spawn((id, Rollback)).id()));
        let mut map: EntityHashMap<_> = respawned.collect();
        let mut unborn: Vec<_> =
            present.iter().filter(|(id, _)| !saved.entities.contains_key(id)).collect();
        self.order.shuffle(&mut unborn);
        // A scoped entity may have gone with its owner.
        unborn.into_iter().for_each(|(_, &entity)| _ = world.try_despawn(entity));
        world.insert_resource(Respawned(map.clone()));

        let (mut types, mut queue) = (Vec::from_iter(&saved.types), CommandQueue::default());
        self.order.shuffle(&mut types);
        types.into_iter().for_each(|restore| restore(world, &mut queue));
        queue.apply(world);

        self.mappers.iter().for_each(|apply| apply(world, &mut map));
        world.run_schedule(Loaded);
    }

    fn play(&mut self, inputs: Inputs) {
        let world = self.app.world_mut();
        self.played += 1;
        world.resource_mut::<Counts>().frame += 1;
        let frame = world.resource::<Counts>().frame;
        for entity in hidden(world, |since| since + (CHECK_DISTANCE as u32) < frame) {
            world.despawn(entity);
        }

        let end = if self.rewinds_time { frame } else { self.played };
        let mut time = Time::<()>::default();
        (end - 1..=end).for_each(|frame| time.advance_to(Duration::from_secs(frame.into()) / 60));
        *world.resource_mut::<Time>() = time;
        world.insert_resource(inputs);
        world.run_schedule(GgrsSchedule);
        *world.resource_mut::<Time>() = world.resource::<Time<Virtual>>().as_generic();
    }
}

fn entities(world: &mut World) -> BTreeMap<RollbackId, Entity> {
    world.query::<(&RollbackId, Entity)>().iter(world).map(|(id, entity)| (*id, entity)).collect()
}

fn hidden(world: &mut World, since: impl Fn(u32) -> bool) -> Vec<Entity> {
    let mut all = world.query::<(Entity, &RollbackDespawned)>();
    all.iter(world).filter(|it| since(it.1.0)).map(|it| it.0).collect()
}
