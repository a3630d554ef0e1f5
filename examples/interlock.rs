//! An interlock that fails, the run that shows it, and the cure.
//!
//! The heater must never be on while the door is open. The first table looks right, since opening the
//! door switches the heater off.

use bevy_detent::{Claims, prelude::*};

states! { enum Oven { Running, Door, Shut, Open, Heater, Off, Waiting, Heating } }
events! { enum Input { Pull, Push, Start } }

impl Fsm for Oven {
    type Data = Plain<()>;
    type Event = Input;
}

table! {
    static FAULTY: Table<Oven> {
        Running {
            parallel;
            Door { initial Shut; Shut { on Pull => Open; } Open { on Push => Shut; } }
            Heater {
                initial Off;
                Off { on Start when in(Shut) => Waiting; }
                Waiting { after 2000 ms => Heating; }
                Heating { on Pull => Off; after 600_000 ms => Off; }
            }
        }
    }
}

table! {
    static CURED: Table<Oven> {
        Running {
            parallel;
            Door { initial Shut; Shut { on Pull => Open; } Open { on Push => Shut; } }
            Heater {
                initial Off;
                // Wherever the heater is, and not only once it heats.
                on Pull => Off;
                Off { on Start when in(Shut) => Waiting; }
                Waiting { after 2000 ms => Heating; }
                Heating { after 600_000 ms => Off; }
            }
        }
    }
}

fn claims(table: &Table<Oven>) -> Claims {
    Claims::of(table).never("in(Heating) && in(Open)").leaves("Heating", "10 min").can_reach("Off")
}

fn main() {
    let faulty = claims(&FAULTY).check();
    println!("{faulty}");
    assert_eq!(faulty.proved(), 2);

    // In a test, this line is all that it takes.
    claims(&CURED).assert();
    println!("With `on Pull` moved up to `Heater`, all three claims are proved.");
}
