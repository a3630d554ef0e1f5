//! A boss with two phases, a stun that resumes where it left off, and a death from any state.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

states! {
    enum Boss { Fighting, Calm, Stalk, Swipe, Enraged, Charge, Slam, Stunned, Dead }
}

events! {
    enum Blow { Parry { force: u32 } }
}

impl Fsm for Boss {
    type Data = Ecs<&'static Health>;
    type Event = Blow;
}

table! {
    static BOSS: Table<Boss> {
        any { when is_beaten => Dead; }

        Fighting {
            initial Calm;
            // Coming back from the stun goes to the very move that it interrupted.
            history deep;
            on Parry when is_forceful => Stunned;

            Calm {
                initial Stalk;
                when is_wounded => Enraged;

                Stalk { after 1000 ms => Swipe; }
                Swipe { after 400 ms => Stalk; }
            }
            Enraged {
                initial Charge;
                enter roar;

                Charge { after charge_ms => Slam; }
                Slam { after 400 ms => Charge; }
            }
        }
        Stunned { after 1500 ms => Fighting; }
        Dead {}
    }
}

fn is_beaten(health: &Me<Boss>, _: &Ctx<Boss>) -> bool {
    health.0 == 0
}

fn is_wounded(health: &Me<Boss>, _: &Ctx<Boss>) -> bool {
    health.0 <= 50
}

fn is_forceful(_: &Me<Boss>, ctx: &Ctx<Boss>) -> bool {
    matches!(ctx.event(), Some(Blow::Parry { force: 5.. }))
}

/// The nearer to death, the shorter the charge.
fn charge_ms(health: &Me<Boss>, _: &Ctx<Boss>) -> u32 {
    200 + health.0 * 10
}

fn roar(_: &mut Me<Boss>, ctx: &mut Ctx<Boss>) {
    // The stun exits `Enraged`, so this runs again when it ends.
    if ctx.from() != Some(Boss::Stunned) {
        println!("The boss roars.");
    }
}

fn main() {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Boss>::default().with_messages())
        .add_systems(Update, common::narrate::<Boss>.after(FsmSystems::Update));
    let boss = (Name::new("boss"), Health(100), StateMachine::new(&BOSS));
    let boss = app.world_mut().spawn(boss).id();
    common::play(&mut app, 1200);

    println!("A weak parry does nothing.");
    app.world_mut().entity_mut(boss).send::<Boss>(Blow::Parry { force: 2 });
    common::play(&mut app, 600);

    println!("The boss is down to 40 health.");
    app.world_mut().entity_mut(boss).insert(Health(40));
    common::play(&mut app, 800);

    println!("A strong parry.");
    app.world_mut().entity_mut(boss).send::<Boss>(Blow::Parry { force: 8 });
    common::play(&mut app, 2200);

    println!("The last blow.");
    app.world_mut().entity_mut(boss).insert(Health(0));
    common::play(&mut app, 100);
}
