//! A castle with no window, to look at in Studio: knights from a chart file, a gate that waits for
//! your events, and a crowd of moths that code moves.
//!
//! Start `detent-studio`, and `cargo run --example studio --features studio`. After a `--`:
//!
//! | Option | Does |
//! |---|---|
//! | `--moths N` | Sets the size of the crowd |
//! | `--gate NAME` | Names the gate |
//! | `--charts FOLDER` | Reads `knight.fsm.ron` from there |
//! | `--record FILE` | Plays 30 seconds as fast as it can, and records them |

#[path = "../common/mod.rs"]
mod common;

use std::{env, path, thread, time::Duration};

use bevy_app::Update;
use bevy_asset::{AssetPlugin, AssetServer};
use bevy_detent::{StudioPlugin, file::Registry, prelude::*};
use bevy_ecs::prelude::*;
use bevy_time::{Time, TimeUpdateStrategy, common_conditions::on_timer};

/// What makes one knight or moth differ from the next.
#[derive(Component)]
struct Temper(u32);

// The file makes up its own states and events.
states! { enum Knight {} }

impl Fsm for Knight {
    type Data = Ecs<&'static Temper, Res<'static, Time>>;
    type Event = ();
}

/// Each knight has a foe in sight for 4 seconds in 12.
fn sees_foe(temper: &Me<Knight>, ctx: &Ctx<Knight>) -> bool {
    (ctx.param.elapsed().as_secs() + u64::from(temper.0) * 3) % 12 < 4
}

fn nerve(temper: &Me<Knight>, _: &Ctx<Knight>) -> u32 {
    1000 + 100 * temper.0
}

states! { enum Gate { Shut, Locked, Rattling, Open, Broken } }
events! {
    #[allow(dead_code, reason = "Studio cannot send an event that has data, and nothing else here does")]
    enum Visitor { Knock, Unlock, Shout, Ram(u32) }
}

impl Fsm for Gate {
    type Data = Ecs<()>;
    type Event = Visitor;
}

table! {
    static GATE: Table<Gate> {
        Shut {
            initial Locked;
            on Unlock => Open;
            on Knock => Open;
            on Ram => Broken;
            Locked { on Knock => Rattling; when is_manned && is_daylight => Open; }
            Rattling { after 1500 ms => Locked; }
        }
        Open { after 8000 ms => Shut; }
        Broken { final; }
    }
}

/// A gate that is broken is cleared away.
fn clear_rubble(gates: Query<(Entity, &StateMachine<Gate>)>, mut commands: Commands) {
    for (gate, _) in gates.iter().filter(|(_, machine)| machine.is_finished()) {
        commands.entity(gate).despawn();
    }
}

fn is_manned(_: &Me<Gate>, _: &Ctx<Gate>) -> bool {
    true
}

fn is_daylight(_: &Me<Gate>, _: &Ctx<Gate>) -> bool {
    false
}

states! { enum Moth { Rest, Circle, Dive } }

impl Fsm for Moth {
    type Data = Ecs<&'static Temper>;
    type Event = ();
}

table! {
    static MOTH: Table<Moth> {
        Rest { update |temper, ctx| tire(temper, ctx, Moth::Circle); }
        Circle { requested; update |temper, ctx| tire(temper, ctx, Moth::Dive); }
        Dive { requested; after 300 ms => Rest; }
    }
}

/// The first moth cannot make up its mind.
fn tire(temper: &Temper, ctx: &mut Ctx<Moth>, next: Moth) {
    let patience = if temper.0 == 0 { 0 } else { 1000 + temper.0 * 37 % 2000 };
    if ctx.time_in_state_ms() >= patience {
        ctx.request(next);
    }
}

fn option(name: &str) -> Option<String> {
    env::args().skip_while(|argument| argument != name).nth(1)
}

fn main() -> Result {
    let own_charts = || concat!(env!("CARGO_MANIFEST_DIR"), "/examples/studio").into();
    let charts = path::absolute(option("--charts").unwrap_or_else(own_charts))?;
    let registry = Registry::<Knight>::new().guard("sees_foe", sees_foe).delay("nerve", nerve);
    let recording = option("--record");
    let studio = recording.as_ref().map(StudioPlugin::recording_to).unwrap_or_default();
    let tell_time = |time: Res<Time>| println!("{} s", time.elapsed().as_secs());

    let mut app = common::headless_app();
    app.add_plugins(AssetPlugin {
        file_path: charts.display().to_string(),
        watch_for_changes_override: Some(true),
        ..AssetPlugin::default()
    })
    .add_plugins(FsmPlugin::<Knight>::default().with_charts(registry))
    .add_plugins((FsmPlugin::<Gate>::default(), FsmPlugin::<Moth>::default()))
    .add_plugins(studio.with_name("Castle"))
    .add_systems(Update, (clear_rubble, tell_time.run_if(on_timer(Duration::from_secs(1)))));

    let world = app.world_mut();
    let chart = world.resource::<AssetServer>().load("knight.fsm.ron");
    for (temper, name) in (0..).zip(["Gawain", "Percival", "Bors", "Kay"]) {
        world.spawn((
            Name::new(name),
            Temper(temper),
            StateMachine::<Knight>::from_chart(chart.clone()),
        ));
    }
    let gate = option("--gate").unwrap_or_else(|| "North gate".into());
    world.spawn((Name::new(gate), StateMachine::new(&GATE)));
    let moths = option("--moths").map_or(Ok(200), |count| count.parse())?;
    world.spawn_batch((0..moths).map(|number| {
        (Name::new(format!("Moth {number}")), Temper(number), StateMachine::new(&MOTH))
    }));

    if recording.is_some() {
        // The chart loads in real time, so game time waits for it.
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        while app.world().resource::<AssetServer>().load_state(&chart).is_loading() {
            app.update();
        }
        let frame = Duration::from_millis(common::FRAME_MS);
        common::play(app.insert_resource(TimeUpdateStrategy::ManualDuration(frame)), 30_000);
        return Ok(());
    }
    app.insert_resource(TimeUpdateStrategy::Automatic);
    loop {
        app.update();
        thread::sleep(Duration::from_millis(16));
    }
}
