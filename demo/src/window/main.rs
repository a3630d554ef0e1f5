//! The game in a window. Its one optional argument is the folder that holds the guards' chart.

mod canvas;
mod hud;
mod input;
mod inspector;
mod museum;
mod palette;

use std::path::{Path, PathBuf};

use bevy::prelude::*;

fn main() -> AppExit {
    let repository = || Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("assets");
    let assets = std::env::args_os().nth(1).map_or_else(repository, PathBuf::from);
    let assets = std::path::absolute(&assets).unwrap_or(assets);
    let window = Window {
        title: "Five Gems".into(),
        resolution: canvas::SIZE.as_uvec2().into(),
        ..default()
    };
    let draw = (museum::draw, hud::draw, inspector::draw, canvas::present);

    let mut app = App::new();
    #[cfg(feature = "studio")]
    app.add_plugins(bevy_detent::StudioPlugin::default().with_name("Five Gems"));
    app.add_plugins(
        DefaultPlugins
            .set(WindowPlugin { primary_window: Some(window), ..default() })
            .set(AssetPlugin { file_path: assets.display().to_string(), ..default() }),
    )
    .add_plugins(stealth::plugin)
    .insert_resource(ClearColor(palette::NIGHT))
    .init_resource::<hud::Notice>()
    .init_resource::<inspector::Selected>()
    .add_systems(Startup, canvas::set_up)
    .add_systems(PreUpdate, input::systems().after(bevy::input::InputSystems))
    .add_systems(Update, hud::report_reloads)
    .add_systems(Update, draw.chain().after(bevy_detent::FsmSystems::Update))
    .run()
}
