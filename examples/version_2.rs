//! Version 2 of a game loads the saves of version 1. Since then, `Chase` has been renamed, `Attack` has
//! been split in two, and the chart has moved to `assets/version_2/orc.fsm.ron`.

mod common;

use bevy_app::Update;
use bevy_asset::AssetPlugin;
use bevy_detent::{Save, file::Registry, prelude::*};
use bevy_ecs::prelude::*;

states! { enum Orc { Guard, Hunt, Windup, Strike } }

impl Fsm for Orc {
    type Data = Ecs;
    type Event = ();
}

const CHART_OF_VERSION_1: &str = r#"(states: [
    (name: "Guard", rules: [(after: 400, to: "Chase")]),
    (name: "Chase", rules: [(after: 600, to: "Attack")]),
    (name: "Attack", rules: [(after: 500, to: "Guard")]),
])"#;

/// What version 1 wrote for an orc that had been in `state` for `ms`.
fn save_of_version_1(state: &str, ms: u64) -> Result<String> {
    let chart = Registry::<Orc>::new().load("orc.fsm.ron", CHART_OF_VERSION_1.as_bytes())?;
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Orc>::default()).update();
    let orc = app.world_mut().spawn(StateMachine::new(chart.table()).starting_in(state)).id();
    common::play(&mut app, ms);
    Ok(serde_json::to_string(&app.world().get::<StateMachine<Orc>>(orc))?)
}

/// The plugin gives this every save. The rename needs only the `was` in the chart.
fn migrate(save: &mut Save) {
    if save.table_name() != "orc.fsm.ron" {
        return;
    }
    save.set_table_name("version_2/orc.fsm.ron");
    match save.time_in_ms("Attack") {
        Some(ms @ 300..) => {
            save.set_time_in_ms("Attack", ms - 300);
            save.rename_state("Attack", "Strike");
        }
        _ => save.rename_state("Attack", "Windup"),
    }
}

fn main() -> Result {
    let mut app = common::headless_app();
    app.add_plugins(AssetPlugin {
        file_path: concat!(env!("CARGO_MANIFEST_DIR"), "/assets").into(),
        ..AssetPlugin::default()
    })
    .add_plugins(FsmPlugin::<Orc>::default().with_charts(Registry::new()).with_migration(migrate))
    .add_systems(Update, common::narrate::<Orc>.after(FsmSystems::Update));

    for (name, state, ms) in
        [("Grok", "Chase", 200), ("Mug", "Attack", 100), ("Zag", "Attack", 400)]
    {
        println!("{name} was saved after {ms} ms of {state}");
        let machine: StateMachine<Orc> = serde_json::from_str(&save_of_version_1(state, ms)?)?;
        app.world_mut().spawn((Name::new(name), machine));
    }

    let mut orcs = app.world_mut().query::<(&Name, &StateMachine<Orc>)>();
    common::wait_until(&mut app, |world| orcs.iter(world).all(|(_, orc)| orc.is_running()))?;
    orcs.iter(app.world()).for_each(|(name, orc)| println!("{name} resumes as {orc:?}"));
    common::play(&mut app, 400);
    Ok(())
}
