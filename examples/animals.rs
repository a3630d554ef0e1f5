//! Animals that eat, sleep and flee by score. Their chart, `assets/animal.fsm.ron`, also picks their poses.

mod common;

use bevy_app::Update;
use bevy_asset::AssetPlugin;
use bevy_detent::{file::Registry, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::Time;

/// Each is from 0 to 100.
#[derive(Component)]
struct Needs {
    hunger: f32,
    tiredness: f32,
}

#[derive(Resource)]
struct WolfIsNear(bool);

/// The clip that an animation system would play.
#[derive(Component, Clone)]
struct Pose(String);

states! { enum Animal { Calm, Wander, Eat, Sleep, Flee } }

impl Fsm for Animal {
    type Data = Ecs<&'static mut Needs, Res<'static, WolfIsNear>>;
    type Event = ();
}

fn registry() -> Registry<Animal> {
    let relieve = |need: &mut f32, ms: u32| *need = (*need - 0.02 * ms as f32).max(0.0);
    Registry::<Animal>::new()
        .delay("fear", |_, ctx| if ctx.param.0 { 100 } else { 0 })
        .delay("hunger", |needs, _| needs.hunger as u32)
        .delay("tiredness", |needs, _| needs.tiredness as u32)
        .guard("is_safe", |_, ctx| !ctx.param.0)
        .callback("eat", move |needs, ctx| relieve(&mut needs.hunger, ctx.dt_ms()))
        .callback("rest", move |needs, ctx| relieve(&mut needs.tiredness, ctx.dt_ms()))
        .component_with("Pose", |clip: &String| Pose(clip.clone()))
}

fn grow_needs(time: Res<Time>, mut animals: Query<&mut Needs>) {
    for mut needs in &mut animals {
        needs.hunger = (needs.hunger + 4.0 * time.delta_secs()).min(80.0);
        needs.tiredness = (needs.tiredness + 3.0 * time.delta_secs()).min(80.0);
    }
}

fn show_poses(time: Res<Time>, animals: Query<(&Name, &Needs, &Pose), Changed<Pose>>) {
    for (name, Needs { hunger, tiredness }, Pose(clip)) in &animals {
        let seconds = time.elapsed_secs();
        println!(
            "{seconds:5.2} s  {name:5} {clip:5}  hunger {hunger:2.0}, tiredness {tiredness:2.0}"
        );
    }
}

fn main() -> Result {
    let mut app = common::headless_app();
    app.add_plugins((
        AssetPlugin::default(),
        FsmPlugin::<Animal>::default().with_charts(registry()),
    ))
    .insert_resource(WolfIsNear(false))
    .add_systems(Update, (grow_needs, show_poses).chain().after(FsmSystems::Update));

    let [deer, _] =
        [("deer", 60.0, 58.0), ("hare", 10.0, 25.0)].map(|(name, hunger, tiredness)| {
            let machine = StateMachine::<Animal>::from_chart_path("animal.fsm.ron");
            app.world_mut().spawn((Name::new(name), Needs { hunger, tiredness }, machine)).id()
        });
    common::wait_until(&mut app, |world| world.entity(deer).contains::<Pose>())?;
    common::play(&mut app, 8000);

    // The wolf is out of sight twice, but only the second time for long enough.
    for (is_near, ms) in [(true, 500), (false, 1500), (true, 500), (false, 4000)] {
        println!("The wolf {}.", if is_near { "shows itself" } else { "hides" });
        app.insert_resource(WolfIsNear(is_near));
        common::play(&mut app, ms);
    }
    Ok(())
}
