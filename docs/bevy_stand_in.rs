// The tests do not build the `bevy` crate. The guide's whole programs include this file in its place.
// With no runner, `App::run` plays one frame.

pub use bevy_time as time;

pub mod prelude {
    pub use {bevy_app::prelude::*, bevy_asset::prelude::*, bevy_ecs::prelude::*};

    #[allow(non_snake_case)]
    pub fn DefaultPlugins(app: &mut App) {
        app.add_plugins((TaskPoolPlugin::default(), bevy_time::TimePlugin, AssetPlugin::default()));
    }
}
