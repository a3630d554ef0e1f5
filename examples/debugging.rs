//! "Why won't the door open?" The log, the recorder and a diagram give the answer.

mod common;

use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

#[derive(Component)]
struct Lock {
    key: u32,
}

states! { enum Door { Locked, Closed, Open } }
events! { enum Use { Unlock { key: u32 }, Push } }

impl Fsm for Door {
    type Data = Ecs<&'static Lock>;
    type Event = Use;
}

table! {
    static DOOR: Table<Door> {
        Locked { on Unlock when key_fits => Closed; }
        Closed { on Push => Open; }
        Open { after 1000 ms => Closed; }
    }
}

fn key_fits(lock: &Me<Door>, ctx: &Ctx<Door>) -> bool {
    matches!(ctx.event(), Some(Use::Unlock { key }) if *key == lock.key)
}

fn main() {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Door>::default());
    let door = (Name::new("cellar"), Lock { key: 7 }, StateMachine::new(&DOOR));
    // These two components are all that it takes. They can be added to a running entity too.
    let door = app.world_mut().spawn((door, RecordTransitions::default(), LogTransitions)).id();

    println!("The log has the transitions and the mistakes:");
    for input in [Use::Push, Use::Unlock { key: 3 }, Use::Push, Use::Push] {
        common::play(&mut app, 200);
        app.world_mut().entity_mut(door).send::<Door>(input);
    }
    // A level script tries to force it open, with a typo and then without.
    for state in ["Opne", "Open"] {
        common::play(&mut app, 200);
        app.world_mut().entity_mut(door).request::<Door>(state);
    }
    common::play(&mut app, 1200);

    let machine = app.world().get::<StateMachine<Door>>(door).expect("the door has a machine");
    let recording = machine.recording().expect("the door has `RecordTransitions`");
    println!("\nWhere it is:\n{machine:?}");
    println!("\nThe recorder also has what was refused:\n{recording}");
    println!("Mermaid, with the active state lit and the script's transition added:");
    println!("{}", machine.diagram().with_recording(recording).mermaid());
}
