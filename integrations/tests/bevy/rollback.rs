//! Rollback under ggrs's sync test, which plays each frame eight times and compares their checksums.
//! `STRESS=1` plays ten times as many frames.

mod brawl;
mod session;

use std::{
    collections::{BTreeMap, BTreeSet, HashSet},
    time::Duration,
};

use bevy::{ecs::entity::MapEntities, prelude::*, time::TimeUpdateStrategy};
use bevy_detent::prelude::*;
use ggrs::GgrsError;

use self::{brawl::*, session::*};

fn frames() -> u32 {
    if std::env::var_os("STRESS").is_some() { 2000 } else { 200 }
}

/// Something that a control leaves out of the restore.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Part {
    Machines,
    StateComponent,
    Scopes,
    Mapping,
    Time,
}

fn session(exit: Exit, without: Option<Part>) -> Session {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, brawl::plugin))
        // The app's own time is not that of the session.
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(23)))
        .insert_resource(exit)
        .init_resource::<Seen>()
        .add_systems(Loaded, look);

    let (mut session, has) = (Session::new(app), |part| without != Some(part));
    session
        .rollback_component_with_clone::<Badge>()
        .rollback_component_with_clone::<Body>()
        .rollback_component_with_clone::<Fist>()
        .rollback_resource_with_clone::<Arena>()
        .checksum_component_with_hash::<StateMachine<Fighter>>()
        .checksum_component_with_hash::<Body>()
        .checksum_component_with_hash::<Swing>()
        .checksum_component_with_hash::<Airborne>()
        .checksum_component_with_hash::<Fist>()
        .checksum_resource_with_hash::<Arena>()
        .rewinds_time = has(Part::Time);
    if has(Part::Machines) {
        session.rollback_component_with_clone::<StateMachine<Fighter>>();
    }
    if has(Part::StateComponent) {
        session.rollback_component_with_clone::<Swing>();
    }
    if has(Part::Scopes) {
        match exit {
            Exit::Despawn => session.rollback_relationship::<DespawnOnStateExit>(),
            Exit::DespawnRollback => {
                session.rollback_immutable_component_with_clone::<DespawnOnStateExit>()
            }
        };
    }
    if has(Part::Mapping) && exit == Exit::Despawn {
        session.map_entities::<StateMachine<Fighter>>();
    }
    session
}

fn play(session: &mut Session) -> Result<(), GgrsError> {
    let mut players = fastrand::Rng::with_seed(7);
    (0..frames()).try_for_each(|_| session.advance([players.u8(..), players.u8(..)]))
}

/// What the loads have brought back.
#[derive(Resource, Default)]
struct Seen {
    counts: BTreeMap<&'static str, u32>,
    states: BTreeSet<String>,
    /// At what ages young fighters began to walk, which their first draws decide.
    first_walks: HashSet<u32>,
}

fn look(
    fighters: Query<(Entity, &StateMachine<Fighter>, &Body, Has<Swing>)>,
    fists: Query<(Entity, &DespawnOnStateExit)>,
    respawned: Res<Respawned>,
    mut seen: ResMut<Seen>,
) {
    let Seen { counts, states, first_walks } = &mut *seen;
    let mut count = |what, is_so| *counts.entry(what).or_default() += u32::from(is_so);
    let is_respawned = |entity| respawned.0.values().any(|&new| new == entity);
    for (entity, machine, body, swings) in &fighters {
        let mut named = Named(Vec::new());
        MapEntities::map_entities(&mut machine.clone(), &mut named);
        count("in hit-stop", machine.is_paused());
        count("with a state component", swings);
        count("not started", !machine.is_running());
        count("holding an entity", !named.0.is_empty());
        count("wounded by a known fighter", body.wounds.iter().any(Option::is_some));
        count("respawned", is_respawned(entity));
        count("holding a respawned entity", named.0.into_iter().any(is_respawned));
        states.extend(machine.active().map(|(name, _)| name.into()));
        if let (Some(alive), Some(walk)) =
            (machine.time_in_ms(Fighter::Alive), machine.time_in_ms(Fighter::Walk))
            && alive <= 200
        {
            first_walks.insert(alive - walk);
        }
    }
    for (fist, scope) in &fists {
        count("scoped and respawned", is_respawned(fist));
        count("scoped to a respawned entity", is_respawned(scope.owner()));
    }
}

/// Collects the entities that it is asked to map.
struct Named(Vec<Entity>);

impl EntityMapper for Named {
    fn get_mapped(&mut self, entity: Entity) -> Entity {
        self.0.push(entity);
        entity
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// Passes the sync test, and gives the cases that its loads never had.
fn sync_test(exit: Exit) -> Vec<&'static str> {
    let mut session = session(exit, None);
    play(&mut session).unwrap();
    let (frames, distance) = (frames(), CHECK_DISTANCE as u32);
    assert_eq!(session.played, frames + (frames - distance - 1) * distance);

    let world = session.app.world_mut();
    let present = world.query::<&Badge>().iter(world).count() as u32;
    let (spawned, seen) = (world.resource::<Arena>().badges, world.resource::<Seen>());
    println!("{exit:?}: {spawned} spawned, {present} left, {:?}", seen.counts);
    assert!(spawned - present > frames / 10, "{spawned} were spawned, and {present} are left");
    assert_eq!(seen.states.len(), 10, "all but `Dead`, which leaves at once: {:?}", seen.states);
    assert!(seen.first_walks.len() > 5, "the fighters share their seeds");
    seen.counts.iter().filter(|(_, count)| **count == 0).map(|(what, _)| *what).collect()
}

#[test]
fn replays_agree_when_entities_are_spawned_again_and_mapped() {
    assert_eq!(sync_test(Exit::Despawn), [""; 0]);
}

#[test]
fn replays_agree_with_no_mapping_when_despawns_wait_for_confirmation() {
    let needless = ["holding a respawned entity", "respawned", "scoped to a respawned entity"];
    assert_eq!(sync_test(Exit::DespawnRollback), needless);
}

#[test]
fn the_sync_test_fails_if_any_part_is_left_out_of_the_restore() {
    for part in [Part::Machines, Part::StateComponent, Part::Scopes, Part::Mapping, Part::Time] {
        let result = play(&mut session(Exit::Despawn, Some(part)));
        println!("{part:?}: {result:?}");
        assert!(matches!(result, Err(GgrsError::MismatchedChecksum { .. })), "{part:?}");
    }
}
