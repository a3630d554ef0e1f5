//! The rules of a small stealth game, with no window. `window/` draws it and reads the keys.

pub mod crowd;
pub mod guard;
pub mod level;
pub mod noise;
pub mod save;
pub mod screen;
pub mod thief;

use bevy::prelude::*;
use bevy_detent::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{
    crowd::{MOUSE, Mouse},
    guard::{Guard, GuardChart},
    level::Level,
    screen::{PAUSE, Pause, SCREEN, Screen},
    thief::Controls,
};

/// Where something is, in tiles from the bottom left corner of the level.
#[derive(Component, Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position(pub Vec2);

/// The whole game but its window. Add it after `AssetPlugin`.
pub fn plugin(app: &mut App) {
    let guards = FsmSystems::update_of::<Guard>();
    let mice = FsmSystems::update_of::<Mouse>();
    let actions = (thief::walk, thief::take_gems, noise::throw, noise::fly, noise::spread);

    app.add_plugins((
        FsmPlugin::<Screen>::default().with_submachine::<Pause>(Screen::Playing),
        FsmPlugin::<Pause>::default(),
        FsmPlugin::<Guard>::default().with_charts(guard::functions()),
        FsmPlugin::<Mouse>::default().with_table(&MOUSE),
    ))
    .init_resource::<Level>()
    .init_resource::<Controls>()
    .init_resource::<GuardChart>()
    .configure_sets(Update, guards.run_if(screen::time_passes))
    .configure_sets(Update, mice.run_if(screen::time_passes))
    .add_systems(Update, actions.chain().run_if(screen::time_passes).before(FsmSystems::Prepare))
    .add_systems(Startup, |mut commands: Commands| {
        commands.spawn((StateMachine::new(&SCREEN), StateMachine::new(&PAUSE)));
    })
    .add_observer(thief::on_spotted)
    .add_observer(thief::on_struck);
}
