//! A pause menu on the stack: it opens over whatever is being played, and closing it goes back there.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

states! { enum Screen { Playing, Exploring, Fishing, Paused, Settings } }
events! { enum Key { Escape, Cast, OpenSettings } }

impl Fsm for Screen {
    type Data = Ecs;
    type Event = Key;
}

table! {
    static SCREEN: Table<Screen> {
        stack 2;

        Playing {
            initial Exploring;
            on Escape => push Paused;

            Exploring { on Cast => Fishing; }
            Fishing {}
        }
        Paused {
            enter show_panel;
            on OpenSettings => push Settings;
            on Escape => pop;
        }
        Settings {
            enter show_panel;
            on Escape => pop;
        }
    }
}

/// Stands in for a screen's UI nodes.
#[derive(Component)]
struct Panel(String);

/// The panel is despawned when its state is left.
fn show_panel(_: &mut Me<Screen>, ctx: &mut Ctx<Screen>) {
    ctx.spawn_scoped(Panel(ctx.state_name().to_owned()));
}

#[derive(Resource, Default)]
struct FramesPlayed(u32);

fn simulate(mut frames: ResMut<FramesPlayed>) {
    frames.0 += 1;
}

fn report(screen: Single<&StateMachine<Screen>>, panels: Query<&Panel>, frames: Res<FramesPlayed>) {
    let panels: Vec<_> = panels.iter().map(|panel| &panel.0).collect();
    println!(
        "{:<10} stack {}, {} frames played, panels {panels:?}",
        screen.current_name().unwrap_or("-"),
        screen.stack_depth(),
        frames.0,
    );
}

fn main() -> Result {
    let mut app = common::headless_app();
    app.add_plugins(FsmPlugin::<Screen>::default()).init_resource::<FramesPlayed>().add_systems(
        Update,
        simulate.run_if(any_in_state(Screen::Playing)).after(FsmSystems::Update),
    );
    let screen = app.world_mut().spawn(StateMachine::new(&SCREEN)).id();

    for key in [Key::Cast, Key::Escape, Key::OpenSettings, Key::Escape, Key::Escape] {
        print!("{:<14}", format!("{key:?}"));
        app.world_mut().entity_mut(screen).send::<Screen>(key);
        common::play(&mut app, 200);
        app.world_mut().run_system_cached(report)?;
    }
    Ok(())
}
