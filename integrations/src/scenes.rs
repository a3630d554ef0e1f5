//! Machines in `bsn!`, from a table and from a chart file.

// ANCHOR: recipe
use bevy::prelude::*;
use bevy_detent::{file::Registry, prelude::*};

states! { pub enum Lamp { Dark, Lit } }
impl Fsm for Lamp {
    type Data = Ecs;
    type Event = ();
}
table! {
    static FLICKER: Table<Lamp> {
        Dark { after 50..500 ms => Lit; }
        Lit { after 50..500 ms => Dark; }
    }
}

pub fn plugin(app: &mut App) {
    app.add_plugins(FsmPlugin::<Lamp>::default().with_charts(Registry::new()));
}

pub fn candle() -> impl Scene {
    bsn! { StateMachine::<Lamp>::new(&FLICKER) }
}

pub fn lighthouse() -> impl Scene {
    bsn! {
        StateMachine::<Lamp>::from_chart_path("beacon.fsm.ron")
        Children [
            @candle()
            --
            StateMachine::<Lamp>::new(&FLICKER).starting_in(Lamp::Lit)
        ]
    }
}
// ANCHOR_END: recipe
