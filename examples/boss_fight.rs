//! A boss with two phases, random attacks, and a stun that resumes where it left off.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

states! {
    enum Boss { Alive, Fighting, Calm, Stalk, Swipe, Enraged, Charge, Slam, Stomp, Stunned, Dead }
}

events! {
    enum Blow { Hit(u32), Parry { force: u32 } }
}

impl Fsm for Boss {
    type Data = Ecs<&'static mut Health>;
    type Event = Blow;
}

table! {
    static BOSS: Table<Boss> {
        Alive {
            initial Fighting;
            // With no target, a hit interrupts nothing.
            on Hit do take_damage;
            always when |health, _| health.0 == 0 => Dead;

            Fighting {
                initial Calm;
                // Coming back from the stun goes to the very move that it interrupted.
                history deep;
                on Parry { force: 5.. } => Stunned;

                Calm {
                    initial Stalk;
                    when |health, _| health.0 <= 50 do |_, _| println!("A roar!") => Enraged;

                    Stalk { after 800..1200 ms => Swipe; }
                    Swipe { after 400 ms => Stalk; }
                }
                Enraged {
                    initial Charge;

                    Charge { after once charge_ms => random { 3 => Slam; 1 => Stomp; }; }
                    Slam { after 400 ms => Charge; }
                    Stomp { after 700 ms => Charge; }
                }
            }
            Stunned { after 1500 ms => Fighting; }
        }
        Dead { final; }
    }
}

fn take_damage(health: &mut Me<Boss>, ctx: &mut Ctx<Boss>) {
    if let Some(&Blow::Hit(damage)) = ctx.event() {
        health.0 = health.0.saturating_sub(damage);
    }
}

/// The nearer to death, the shorter the charge.
fn charge_ms(health: &Me<Boss>, _: &Ctx<Boss>) -> u32 {
    200 + health.0 * 10
}

fn main() {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Boss>::default())
        .add_systems(Update, common::narrate::<Boss>.after(FsmSystems::Update));
    let boss = (Name::new("boss"), Health(100), StateMachine::new(&BOSS));
    let boss = app.world_mut().spawn(boss).id();
    common::play(&mut app, 1200);

    for (what, blow, then_ms) in [
        ("A weak parry does nothing.", Blow::Parry { force: 2 }, 600),
        ("The boss is down to 40 health.", Blow::Hit(60), 800),
        ("A strong parry.", Blow::Parry { force: 8 }, 2200),
        ("The last blow.", Blow::Hit(60), 100),
    ] {
        println!("{what}");
        app.world_mut().entity_mut(boss).send::<Boss>(blow);
        common::play(&mut app, then_ms);
    }
}
