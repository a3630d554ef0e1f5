//! Props, doors and traps: no `update` callbacks, only timeouts of a few seconds.

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::Time;

use super::{Contender, splitmix64};

/// The frames of one round of the trap. Entities are born at random ones, which spreads their phases.
const ROUND_FRAMES: u64 = 563;

#[derive(Component)]
struct Sprung(u32);

states! { enum Trap { Hidden, Armed, Open } }

impl Fsm for Trap {
    type Data = Ecs<&'static mut Sprung>;
    type Event = ();
}

table! {
    static TRAP: Table<Trap> {
        Hidden { after 4000 ms => Armed; }
        Armed { after 3000 ms => Open; }
        Open { enter |sprung, _| sprung.0 += 1; after 2000 ms => Hidden; }
    }
}

/// Gives each entity the state that `first` reaches after a random number of frames.
fn spawn<S: Component + Clone>(mut app: bevy_app::App, count: usize, first: S) -> Contender {
    let pilot = app.world_mut().spawn((Sprung(0), first)).id();
    let phases: Vec<S> = (0..ROUND_FRAMES)
        .filter_map(|_| {
            app.update();
            app.world().get::<S>(pilot).cloned()
        })
        .collect();
    app.world_mut().despawn(pilot);
    let phase = |index| phases[(splitmix64(index) % ROUND_FRAMES) as usize].clone();
    app.world_mut().spawn_batch((0..count as u64).map(|index| (Sprung(0), phase(index))));
    Contender::new(app, count, |world| super::checksum(world, |it: &Sprung| [it.0]))
}

pub fn detent(count: usize) -> Contender {
    let mut app = super::app();
    app.add_plugins(super::plugin::<Trap>(false));
    spawn(app, count, StateMachine::new(&TRAP))
}

#[derive(Component, Clone)]
struct ByHand {
    trap: Trap,
    time_ms: u32,
}

pub fn by_hand(count: usize) -> Contender {
    fn update(time: Res<Time>, mut traps: Query<(&mut Sprung, &mut ByHand)>) {
        let dt_ms = time.delta().as_millis() as u32;
        traps.iter_mut().for_each(|(mut sprung, mut state)| {
            state.time_ms += dt_ms;
            let (limit, next) = match state.trap {
                Trap::Hidden => (4000, Trap::Armed),
                Trap::Armed => (3000, Trap::Open),
                Trap::Open => (2000, Trap::Hidden),
            };
            if state.time_ms >= limit {
                *state = ByHand { trap: next, time_ms: 0 };
                sprung.0 += u32::from(next == Trap::Open);
            }
        });
    }
    let mut app = super::app();
    app.add_systems(Update, update);
    spawn(app, count, ByHand { trap: Trap::Hidden, time_ms: 0 })
}
