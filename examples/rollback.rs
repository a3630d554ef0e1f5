//! Rollback: an input arrives late, so the game goes back to a snapshot and plays the frames again.

mod common;

use bevy_app::App;
use bevy_detent::{Snapshot, prelude::*};
use bevy_ecs::prelude::*;

#[derive(Component, Clone, Copy, Debug, PartialEq)]
struct Punches(u32);

states! { enum Fighter { Ready, Attack, WindUp, Strike, Recover, Block } }
events! { enum Input { Punch, Guard } }

impl Fsm for Fighter {
    type Data = Ecs<&'static mut Punches>;
    type Event = Input;
}

table! {
    static FIGHTER: Table<Fighter> {
        Ready { on Punch => Attack; }
        Attack {
            initial WindUp;

            WindUp {
                on Guard => Block;
                after 100 ms => Strike;
            }
            Strike {
                enter |punches, _| punches.0 += 1;
                after 40 ms => Recover;
            }
            Recover { after 200 ms => Ready; }
        }
        Block { after 300 ms => Ready; }
    }
}

/// All that a frame of the game depends on. A snapshot is `Copy`, `Eq` and `Hash`.
type Checkpoint = (Snapshot, Punches);

fn checkpoint(fighter: Single<(&StateMachine<Fighter>, &Punches)>) -> Checkpoint {
    (fighter.0.snapshot(), *fighter.1)
}

fn roll_back(
    In((snapshot, punches)): In<Checkpoint>,
    mut fighter: Single<(&mut StateMachine<Fighter>, &mut Punches)>,
) {
    fighter.0.restore(&snapshot).expect("the snapshot is of the same table");
    *fighter.1 = punches;
}

/// Plays frames 0 to 9 from `start`, each with its inputs.
fn replay(app: &mut App, start: Checkpoint, inputs: &[(u32, Input)]) -> Result<Checkpoint> {
    app.world_mut().run_system_cached_with(roll_back, start)?;
    let mut fighters = app.world_mut().query::<&mut StateMachine<Fighter>>();
    for frame in 0..10 {
        for (_, input) in inputs.iter().filter(|(at, _)| *at == frame) {
            fighters.single_mut(app.world_mut())?.post(input.clone());
        }
        app.update();
    }
    let end = app.world_mut().run_system_cached(checkpoint)?;
    println!("    {inputs:?}\n    {:?}, {:?}", fighters.single(app.world())?, end.1);
    Ok(end)
}

fn main() -> Result {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Fighter>::default().serial());
    app.world_mut().spawn((Punches(0), StateMachine::new(&FIGHTER)));
    common::play(&mut app, 100);
    let start = app.world_mut().run_system_cached(checkpoint)?;

    println!("Predicted, with the inputs known so far:");
    let predicted = replay(&mut app, start.clone(), &[(1, Input::Punch)])?;

    println!("An input for frame 3 arrives late. Rolled back, the punch was a feint:");
    replay(&mut app, start.clone(), &[(1, Input::Punch), (3, Input::Guard)])?;

    println!("The first inputs once more:");
    let again = replay(&mut app, start, &[(1, Input::Punch)])?;
    assert_eq!(again, predicted);
    println!("The same inputs gave the same snapshot.");
    Ok(())
}
