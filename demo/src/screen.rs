//! The menu, the round and the pause: two machines on one entity.

use std::sync::Arc;

use bevy::{ecs::system::SystemParam, prelude::*};
use bevy_detent::prelude::*;

use crate::{
    Position,
    guard::GuardChart,
    level::{self, Level},
    save::Museum,
    thief::{Gem, Thief},
};

states! {
    pub enum Screen { Menu, Round, Playing, Won, Lost }
}

events! {
    pub enum Choice { Start, Quit, Load(Arc<Museum>) }
}

impl Fsm for Screen {
    type Data = Ecs<(), Referee<'static, 'static>>;
    type Event = Choice;
}

table! {
    pub static SCREEN: Table<Screen> {
        any { on Load => Round, reenter; }

        Menu { enter set_up; on Start => Round; }
        Round {
            initial Playing;
            enter set_up;
            on Quit => Menu;

            Playing { when is_caught => Lost; when has_escaped => Won; }
            Won { on Start => Round, reenter; }
            Lost { on Start => Round, reenter; }
        }
    }
}

states! {
    /// A submachine of [`Screen::Playing`]: it runs only while that state is active.
    pub enum Pause { Running, Paused }
}

events! {
    pub enum PauseKey { Toggle }
}

impl Fsm for Pause {
    type Data = Ecs;
    type Event = PauseKey;
}

table! {
    pub static PAUSE: Table<Pause> {
        Running { on Toggle => Paused; }
        Paused { on Toggle => Running; }
    }
}

#[derive(SystemParam)]
pub struct Referee<'w, 's> {
    level: Res<'w, Level>,
    chart: Res<'w, GuardChart>,
    thief: Query<'w, 's, (&'static Thief, &'static Position)>,
    gems: Query<'w, 's, (), With<Gem>>,
}

/// Behind the menu, the guards do their rounds.
pub(crate) fn time_passes(game: Query<(&StateMachine<Screen>, &StateMachine<Pause>)>) -> bool {
    game.iter().any(|(screen, pause)| screen.is_in(Screen::Menu) || pause.is_in(Pause::Running))
}

fn set_up(_: &mut Me<Screen>, ctx: &mut Ctx<Screen>) {
    let fresh = || Museum::at_nightfall(&ctx.param.level, &ctx.param.chart);
    let museum = match ctx.event() {
        Some(Choice::Load(saved)) => Museum::clone(saved),
        _ if ctx.state() == Some(Screen::Menu) => Museum { thief: None, ..fresh() },
        _ => fresh(),
    };
    ctx.commands().queue(|world: &mut World| museum.put_in(world));
}

fn is_caught(_: &Me<Screen>, ctx: &Ctx<Screen>) -> bool {
    ctx.param.thief.iter().any(|(thief, _)| thief.hearts == 0)
}

fn has_escaped(_: &Me<Screen>, ctx: &Ctx<Screen>) -> bool {
    ctx.param.gems.is_empty()
        && ctx.param.thief.iter().any(|(_, at)| at.0.distance(level::place(b'E')) < 0.8)
}
