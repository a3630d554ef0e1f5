use std::time::Duration;

use bevy_app::App;
use bevy_detent::{StudioPlugin, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimePlugin, TimeUpdateStrategy};

states! { pub enum Lamp { Off, On, Blink } }
events! { #[allow(dead_code, reason = "only that it has data matters")] pub enum Switch { Press, Dim(u8) } }

/// For how many milliseconds it stays on.
#[derive(Component)]
pub struct Fuse(pub u32);

impl Fsm for Lamp {
    type Data = Ecs<&'static Fuse>;
    type Event = Switch;
}

fn fuse(fuse: &Me<Lamp>, _: &Ctx<Lamp>) -> u32 {
    fuse.0
}

fn is_blown(fuse: &Me<Lamp>, _: &Ctx<Lamp>) -> bool {
    fuse.0 == 0
}

table! {
    pub static LAMP: Table<Lamp> {
        Off { on Press => On; when is_blown => On; }
        On { tag Lit; after fuse => Off; }
        Blink { after 1 ms => Blink, reenter; }
    }
}

/// Its frames take 10 ms.
pub fn game(studio: Option<StudioPlugin>) -> App {
    game_with(FsmPlugin::default(), studio)
}

pub fn game_with(lamps: FsmPlugin<Lamp>, studio: Option<StudioPlugin>) -> App {
    let mut app = crate::game::app();
    app.add_plugins((TimePlugin, lamps))
        .insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_millis(10)));
    if let Some(studio) = studio {
        app.add_plugins(studio);
    }
    app
}

pub fn lamp(app: &mut App, fuse: u32) -> Entity {
    app.world_mut().spawn((Fuse(fuse), StateMachine::new(&LAMP))).id()
}

pub fn run(app: &mut App, frames: usize) {
    (0..frames).for_each(|_| app.update());
}

pub fn machine(app: &App, entity: Entity) -> &StateMachine<Lamp> {
    app.world().get(entity).unwrap()
}

pub fn now_ms(app: &App) -> u128 {
    app.world().resource::<Time>().elapsed().as_millis()
}

/// No test uses an index twice.
pub fn number(entity: Entity) -> u64 {
    entity.index_u32().into()
}

pub fn entity_of(number: u64) -> Entity {
    Entity::from_raw_u32(number as u32).unwrap()
}
