//! A platformer character with coyote time, and a weapon that runs beside its movement as a region.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

/// What the game's physics knows.
#[derive(Component)]
struct OnGround(bool);

states! {
    enum Movement { Armed, Grounded, Coyote, Jumping, Falling, Climbing }
    enum Weapon { Ready, Swinging, Recovering }
}

events! {
    enum Move { Jump, GrabLadder }
    enum Fire { Swing }
}

impl Fsm for Movement {
    type Data = Ecs<&'static OnGround>;
    type Event = Move;
}

impl Fsm for Weapon {
    type Data = Ecs;
    type Event = Fire;
}

table! {
    static MOVEMENT: Table<Movement> {
        Armed {
            initial Grounded;
            on GrabLadder => Climbing;

            Grounded {
                on Jump => Jumping;
                when is_airborne => Coyote;
            }
            // Just past a ledge, a jump still works.
            Coyote {
                on Jump => Jumping;
                when has_footing => Grounded;
                after 100 ms => Falling;
            }
            Jumping { after 300 ms => Falling; }
            Falling { when has_footing => Grounded; }
        }
        Climbing { on Jump => Jumping; }
    }

    static WEAPON: Table<Weapon> {
        Ready { on Swing => Swinging; }
        Swinging { after 200 ms => Recovering; }
        Recovering { after 300 ms => Ready; }
    }
}

fn has_footing(on_ground: &Me<Movement>, _: &Ctx<Movement>) -> bool {
    on_ground.0
}

fn is_airborne(on_ground: &Me<Movement>, _: &Ctx<Movement>) -> bool {
    !on_ground.0
}

fn main() {
    let mut app = common::headless_app();
    let narrate = (common::narrate::<Movement>, common::narrate::<Weapon>).chain();
    app.add_plugins((
        // The weapon runs only while the hands are free.
        FsmPlugin::<Movement>::default().with_region::<Weapon>(Movement::Armed).with_messages(),
        FsmPlugin::<Weapon>::default().with_messages(),
    ))
    .configure_sets(
        Update,
        FsmSystems::update_of::<Movement>().before(FsmSystems::update_of::<Weapon>()),
    )
    .add_systems(Update, narrate.after(FsmSystems::Update));

    let machines = (StateMachine::new(&MOVEMENT), StateMachine::new(&WEAPON));
    let hero = app.world_mut().spawn((Name::new("hero"), OnGround(true), machines)).id();
    common::play(&mut app, 200);

    for late_ms in [60, 200] {
        println!("The hero runs off a ledge, and jumps {late_ms} ms late.");
        app.world_mut().entity_mut(hero).insert(OnGround(false));
        common::play(&mut app, late_ms);
        app.world_mut().entity_mut(hero).send::<Movement>(Move::Jump);
        common::play(&mut app, 500);
        app.world_mut().entity_mut(hero).insert(OnGround(true));
        common::play(&mut app, 200);
    }

    println!("The hero swings, and grabs a ladder in mid-swing.");
    app.world_mut().entity_mut(hero).send::<Weapon>(Fire::Swing);
    common::play(&mut app, 100);
    app.world_mut().entity_mut(hero).send::<Movement>(Move::GrabLadder);
    common::play(&mut app, 400);

    println!("The hero jumps off the ladder.");
    app.world_mut().entity_mut(hero).send::<Movement>(Move::Jump);
    common::play(&mut app, 100);
}
