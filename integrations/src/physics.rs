//! avian's collisions as events, and its `SpatialQuery` in the guard of a machine that moves.

// ANCHOR: recipe
use avian2d::prelude::*;
use bevy::{ecs::query::QueryData, prelude::*};
use bevy_detent::prelude::*;

#[derive(QueryData)]
#[query_data(mutable)]
pub struct Body {
    position: &'static Position,
    velocity: &'static mut LinearVelocity,
}

#[derive(Component)]
pub struct Spikes;

#[derive(PhysicsLayer, Default)]
pub enum Layer {
    #[default]
    Other,
    Wall,
}

states! { pub enum Crab { Right, Left, Hurt } }
events! { pub enum Contact { Touched(Entity) } }
impl Fsm for Crab {
    type Data =
        Ecs<Body, (SpatialQuery<'static, 'static>, Query<'static, 'static, (), With<Spikes>>)>;
    type Event = Contact;
}
table! {
    static CRAB: Table<Crab> {
        any { on Touched(other) when is_sharp(other) => Hurt; }

        Right { enter walk(2.0); when sees_wall(Dir2::X) => Left; }
        Left { enter walk(-2.0); when sees_wall(Dir2::NEG_X) => Right; }
        Hurt { enter walk(0.0); }
    }
}

fn walk(crab: &mut Me<Crab>, _: &mut Ctx<Crab>, speed: f32) {
    crab.velocity.x = speed;
}

fn sees_wall(crab: &Me<Crab>, ctx: &Ctx<Crab>, ahead: Dir2) -> bool {
    let (space, _) = ctx.param;
    let walls = SpatialQueryFilter::from_mask(Layer::Wall);
    space.cast_ray(crab.position.0, ahead, 1.0, true, &walls).is_some()
}

fn is_sharp(_: &Me<Crab>, ctx: &Ctx<Crab>, other: Entity) -> bool {
    let (_, spikes) = ctx.param;
    spikes.contains(other)
}

pub fn plugin(app: &mut App) {
    app.add_plugins(FsmPlugin::<Crab>::default().in_schedule(FixedUpdate)).add_observer(touch);
}

/// A collision is triggered on the collider, and the machine is on its body.
fn touch(collision: On<CollisionStart>, mut commands: Commands) {
    commands.broadcast_to::<Crab>(collision.body1, Contact::Touched(collision.collider2));
}

pub fn crab() -> impl Bundle {
    let shell = (Collider::circle(0.5), CollisionEventsEnabled);
    (StateMachine::new(&CRAB), RigidBody::Dynamic, children![shell])
}
// ANCHOR_END: recipe
