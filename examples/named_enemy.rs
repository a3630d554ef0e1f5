//! An enemy whose states are objects, each with data of its own that lasts between visits.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

/// Metres to the player.
#[derive(Component)]
struct Distance(f32);

// The states go by name, so the enum is empty.
states! { enum Enemy {} }

impl Fsm for Enemy {
    type Data = Ecs<&'static mut Distance>;
    type Event = ();
}

/// Grows more watchful with each fight.
#[derive(Clone)]
struct Idle {
    sight: f32,
}

impl NamedState<Enemy> for Idle {
    fn update(&mut self, distance: &mut Me<Enemy>, ctx: &mut Ctx<Enemy>) {
        if distance.0 < self.sight {
            ctx.request("Chase");
        }
    }

    fn exit(&mut self, _: &mut Me<Enemy>, _: &mut Ctx<Enemy>) {
        self.sight += 2.0;
    }
}

/// Gains speed as it runs.
#[derive(Clone, Default)]
struct Chase {
    speed: f32,
}

impl NamedState<Enemy> for Chase {
    fn enter(&mut self, _: &mut Me<Enemy>, _: &mut Ctx<Enemy>) {
        self.speed = 1.0;
    }

    fn update(&mut self, distance: &mut Me<Enemy>, ctx: &mut Ctx<Enemy>) {
        self.speed += 4.0 * ctx.delta_secs();
        distance.0 -= self.speed * ctx.delta_secs();
        if distance.0 < 1.0 {
            ctx.request("Attack");
        } else if distance.0 > 12.0 {
            ctx.request("Idle");
        }
    }
}

/// Counts its swings.
#[derive(Clone, Default)]
struct Attack {
    swings: u32,
}

impl NamedState<Enemy> for Attack {
    fn enter(&mut self, _: &mut Me<Enemy>, _: &mut Ctx<Enemy>) {
        self.swings += 1;
    }

    fn update(&mut self, distance: &mut Me<Enemy>, ctx: &mut Ctx<Enemy>) {
        if ctx.time_in_state_ms() >= 600 {
            // Asking a named machine for its current state enters it again.
            ctx.request(if distance.0 < 1.0 { "Attack" } else { "Chase" });
        }
    }
}

fn main() {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Enemy>::default())
        .add_systems(Update, common::narrate::<Enemy>.after(FsmSystems::Update));

    let machine = StateMachine::<Enemy>::named("enemy")
        .with("Idle", Idle { sight: 6.0 })
        .with("Chase", Chase::default())
        .with("Attack", Attack::default())
        .with_fn("Dead", |_, _| {});
    let ogre = app.world_mut().spawn((Name::new("ogre"), Distance(20.0), machine)).id();

    for (distance, ms) in [(7.0, 1000), (5.0, 2500), (20.0, 1000), (7.0, 2000)] {
        println!("The player is {distance} m away.");
        app.world_mut().entity_mut(ogre).insert(Distance(distance));
        common::play(&mut app, ms);
    }
    println!("The player strikes back.");
    app.world_mut().entity_mut(ogre).request::<Enemy>("Dead");
    app.update();

    let machine = app.world().get::<StateMachine<Enemy>>(ogre).expect("the ogre has a machine");
    if let Some(attack) = machine.state::<Attack>("Attack") {
        println!("The ogre swung {} times.", attack.swings);
    }
}
