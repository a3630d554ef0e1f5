//! The physics recipe, under avian's own solver.

use avian2d::prelude::*;
use bevy::prelude::*;
use bevy_detent::prelude::*;
use detent_integrations::physics::{self, Crab, Layer, Spikes};

use crate::headless::{self, Frames};

/// A crab at 0, on a floor.
fn beach() -> (App, Entity) {
    let mut app = headless::app((PhysicsPlugins::default(), physics::plugin));
    let floor = (RigidBody::Static, Collider::rectangle(100.0, 1.0));
    let slippery = Friction::ZERO.with_combine_rule(CoefficientCombine::Min);
    app.world_mut().spawn((floor, slippery, Transform::from_xyz(0.0, -1.0, 0.0)));
    let crab = app.world_mut().spawn(physics::crab()).id();
    (app, crab)
}

fn block(app: &mut App, x: f32, more: impl Bundle) {
    let shape = (RigidBody::Static, Collider::rectangle(1.0, 1.0));
    app.world_mut().spawn((shape, Transform::from_xyz(x, 0.0, 0.0), more));
}

/// Each state that the crab enters in the next ten seconds, and where.
fn watch(app: &mut App, crab: Entity) -> Vec<(Crab, f32)> {
    let mut entries = Vec::<(Crab, f32)>::new();
    for _ in 0..1000 {
        app.step(10);
        let crab = app.world().entity(crab);
        let state = crab.get::<StateMachine<Crab>>().unwrap().current();
        if state != entries.last().map(|it| it.0) {
            entries.push((state.unwrap(), crab.get::<Position>().unwrap().x));
        }
    }
    entries
}

#[track_caller]
fn assert_near(entries: &[(Crab, f32)], expected: &[(Crab, f32)]) {
    let is_near = |(a, b): (&(Crab, f32), &(Crab, f32))| a.0 == b.0 && (a.1 - b.1).abs() < 0.1;
    let is_same = entries.len() == expected.len() && entries.iter().zip(expected).all(is_near);
    assert!(is_same, "{entries:?}");
}

#[test]
fn a_guard_casts_a_ray_from_where_its_machine_has_walked() {
    let (mut app, crab) = beach();
    for x in [-5.5, 5.5] {
        block(&mut app, x, CollisionLayers::new(Layer::Wall, LayerMask::ALL));
    }
    let turns = [(Crab::Right, 0.0), (Crab::Left, 4.0), (Crab::Right, -4.0)];
    assert_near(&watch(&mut app, crab)[..3], &turns);
}

#[test]
fn a_collision_of_a_childs_collider_reaches_the_machine_on_its_body() {
    let (mut app, crab) = beach();
    assert!(!app.world().entity(crab).contains::<Collider>());
    // The spikes' own event is for a body with no machine.
    block(&mut app, 3.0, (Spikes, Sensor, CollisionEventsEnabled));
    assert_near(&watch(&mut app, crab), &[(Crab::Right, 0.0), (Crab::Hurt, 2.0)]);
    assert!(app.world().get::<Position>(crab).unwrap().x < 2.1);
}

#[test]
fn a_guard_tells_what_was_touched() {
    #[derive(Resource, Default)]
    struct Touches(u32);

    let (mut app, crab) = beach();
    app.init_resource::<Touches>()
        .add_observer(|_: On<CollisionStart>, mut touches: ResMut<Touches>| touches.0 += 1);
    block(&mut app, 3.0, Sensor);
    assert_near(&watch(&mut app, crab), &[(Crab::Right, 0.0)]);
    assert_eq!(app.world().resource::<Touches>().0, 2, "the floor and the block");
}

#[test]
#[should_panic = "B0001"]
fn a_machine_that_has_a_spatial_query_cannot_write_its_position() {
    states! { enum Ghost {} }
    impl Fsm for Ghost {
        type Data = Ecs<&'static mut Position, SpatialQuery<'static, 'static>>;
        type Event = ();
    }
    headless::app((PhysicsPlugins::default(), FsmPlugin::<Ghost>::default())).step(10);
}
