//! A miner is saved in the middle of a haul, and a new app resumes it with every clock intact.
//!
//! Its chart is `assets/miner.fsm.json`. The save names that file, so the new app loads it unasked.

mod common;

use bevy_app::{App, Update};
use bevy_asset::{AssetPlugin, AssetServer};
use bevy_detent::{file::Registry, prelude::*};
use bevy_ecs::prelude::*;
use serde::{Deserialize, Serialize};

#[derive(Component, Clone, Debug, Serialize, Deserialize)]
struct Ore(u32);

states! { enum Miner { Shift, Dig, Haul, Unload, Rest } }

impl Fsm for Miner {
    type Data = Ecs<&'static mut Ore>;
    type Event = ();
}

/// The game's own save file. The machine is a field like any other.
#[derive(Serialize, Deserialize)]
struct SaveFile {
    ore: Ore,
    machine: StateMachine<Miner>,
}

impl SaveFile {
    fn of(miner: EntityRef) -> Result<Self> {
        let (ore, machine) = miner.get_components::<(&Ore, &StateMachine<Miner>)>()?;
        Ok(Self { ore: ore.clone(), machine: machine.clone() })
    }
}

fn new_game() -> App {
    let registry = Registry::<Miner>::new().callback("deliver", |ore, _| ore.0 += 1);
    let mut app = common::headless_app();
    app.add_plugins(AssetPlugin {
        file_path: concat!(env!("CARGO_MANIFEST_DIR"), "/assets").into(),
        ..AssetPlugin::default()
    })
    .add_plugins(FsmPlugin::<Miner>::default().with_charts(registry))
    .add_systems(Update, common::narrate::<Miner>.after(FsmSystems::Update));
    app
}

/// Spawns the miner, and shows a loading screen until its chart is there.
fn spawn(app: &mut App, ore: Ore, machine: StateMachine<Miner>) -> Result<Entity> {
    let miner = app.world_mut().spawn((Name::new("miner"), ore, machine)).id();
    let is_ready = |machine: &StateMachine<Miner>| !machine.is_waiting();
    common::wait_until(app, |world| world.get(miner).is_some_and(is_ready))?;
    Ok(miner)
}

fn main() -> Result {
    let mut app = new_game();
    let chart = app.world().resource::<AssetServer>().load("miner.fsm.json");
    let miner = spawn(&mut app, Ore(0), StateMachine::from_chart(chart))?;
    common::play(&mut app, 1400);

    let text = serde_json::to_string(&SaveFile::of(app.world().entity(miner))?)?;
    println!("Saved: {text}");
    drop(app);

    println!("A new app loads it. The haul and the shift end early by the time already spent.");
    let mut app = new_game();
    let SaveFile { ore, machine } = serde_json::from_str(&text)?;
    let miner = spawn(&mut app, ore, machine)?;
    common::play(&mut app, 2800);

    let SaveFile { ore, machine } = SaveFile::of(app.world().entity(miner))?;
    println!("{ore:?}, {machine:?}");
    Ok(())
}
