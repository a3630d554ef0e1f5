//! A platformer character with coyote time, a jump buffer, and a weapon beside its legs.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

/// What the game's physics knows.
#[derive(Component)]
struct OnGround(bool);

states! {
    enum Hero { Armed, Legs, Grounded, Coyote, Jumping, Falling, Sword, Ready, Swinging, Climbing }
}

events! {
    enum Pad { Jump, Swing, GrabLadder }
}

impl Fsm for Hero {
    type Data = Ecs<&'static OnGround>;
    type Event = Pad;
}

table! {
    static HERO: Table<Hero> {
        Armed {
            parallel;
            on GrabLadder => Climbing;

            Legs {
                initial Grounded;

                Grounded { on Jump => Jumping; when !has_footing => Coyote; }
                // Just past a ledge, a jump still works.
                Coyote { on Jump => Jumping; when has_footing => Grounded; after 100 ms => Falling; }
                Jumping { after 300 ms => Falling; }
                // So does one that comes just before the landing.
                Falling { hold Jump for 100 ms; when has_footing => Grounded; }
            }
            Sword {
                initial Ready;

                Ready { on Swing => Swinging; }
                Swinging { after 200 ms => Ready; }
            }
        }
        Climbing { on Jump => Jumping; }
    }
}

fn has_footing(on_ground: &Me<Hero>, _: &Ctx<Hero>) -> bool {
    on_ground.0
}

fn main() {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Hero>::default())
        .add_systems(Update, common::narrate::<Hero>.after(FsmSystems::Update));
    let hero = (Name::new("hero"), OnGround(true), StateMachine::new(&HERO));
    let hero = app.world_mut().spawn(hero).id();
    common::play(&mut app, 200);

    for (what, on_ground, press, then_ms) in [
        ("The hero runs off a ledge,", false, None, 60),
        ("jumps 60 ms late,", false, Some(Pad::Jump), 200),
        ("swings in mid-air,", false, Some(Pad::Swing), 300),
        ("presses jump 60 ms early,", false, Some(Pad::Jump), 60),
        ("lands,", true, None, 40),
        ("swings again,", false, Some(Pad::Swing), 100),
        ("grabs a ladder in mid-swing,", false, Some(Pad::GrabLadder), 400),
        ("and jumps off it.", false, Some(Pad::Jump), 100),
    ] {
        println!("{what}");
        app.world_mut().entity_mut(hero).insert(OnGround(on_ground));
        if let Some(press) = press {
            app.world_mut().entity_mut(hero).send::<Hero>(press);
        }
        common::play(&mut app, then_ms);
    }
}
