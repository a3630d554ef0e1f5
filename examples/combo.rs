//! A three-hit combo, with windows in ticks, an input buffer, armour and hit-stop.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

#[derive(Component)]
struct Health(u32);

states! { enum Fighter { Ready, Jab, Cross, Smash, Stagger } }
events! { enum Happening { Punch, Landed, Struck(u32) } }

impl Fsm for Fighter {
    type Data = Ecs<&'static mut Health>;
    type Event = Happening;
}

table! {
    static FIGHTER: Table<Fighter> {
        any {
            on Landed do hit_stop;
            on Struck(damage) do lose_health(damage) => Stagger;
        }

        Ready { on Punch => Jab; }
        // A press in the window goes on with the combo. One that is a little early is kept for it,
        // and two early ones count as one.
        Jab {
            on Punch during 6..12 ticks => Cross;
            hold latest Punch for 5 ticks;
            after 12 ticks => Ready;
        }
        Cross {
            on Punch during 8..14 ticks => Smash;
            hold latest Punch for 5 ticks;
            after 14 ticks => Ready;
        }
        // Armour: this rule comes before the one in `any`, and does not leave the state.
        Smash {
            on Struck(damage) do lose_health(damage);
            after 20 ticks => Ready;
        }
        Stagger { after 15 ticks => Ready; }
    }
}

fn lose_health(health: &mut Me<Fighter>, _: &mut Ctx<Fighter>, damage: u32) {
    health.0 = health.0.saturating_sub(damage);
    println!("        health is {}", health.0);
}

fn hit_stop(_: &mut Me<Fighter>, ctx: &mut Ctx<Fighter>) {
    ctx.entity_commands().pause_for_ticks::<Fighter>(4);
}

fn main() {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Fighter>::default())
        .add_systems(Update, common::narrate::<Fighter>.after(FsmSystems::Update));
    let fighter = (Name::new("fighter"), Health(100), StateMachine::new(&FIGHTER));
    let fighter = app.world_mut().spawn(fighter).id();
    app.update();

    for (what, happening, then_frames) in [
        ("The fighter jabs,", Happening::Punch, 3),
        ("presses again three ticks early,", Happening::Punch, 1),
        ("and once more,", Happening::Punch, 10),
        ("lands the cross, which stops it for four frames,", Happening::Landed, 2),
        ("presses during that stop,", Happening::Punch, 8),
        ("is struck in mid-smash,", Happening::Struck(10), 20),
        ("jabs,", Happening::Punch, 2),
        ("and is struck with no armour.", Happening::Struck(10), 20),
    ] {
        println!("{what}");
        // Unlike `send`, this waits for the fighter's next update, and so for the end of a hit-stop.
        app.world_mut().entity_mut(fighter).post::<Fighter>(happening);
        common::play(&mut app, then_frames * common::FRAME_MS);
    }
}
