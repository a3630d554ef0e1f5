//! Ordinary systems driven by state components. The table has no callbacks: it only says when.

mod common;

use bevy_app::Update;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

states! { enum Sheep { Awake, Grazing, Fleeing, Asleep } }
events! { enum Sound { Howl } }

impl Fsm for Sheep {
    type Data = Ecs;
    type Event = Sound;
}

table! {
    static SHEEP: Table<Sheep> {
        Awake {
            initial Grazing;
            on Howl => Fleeing;

            Grazing { after 2000 ms => Asleep; }
            Fleeing { after 1000 ms => Grazing; }
        }
        Asleep { after 2000 ms => Awake; }
    }
}

/// A marker for a parent state: it stays while the children alternate.
#[derive(Component, Clone)]
struct Listening;

/// Each visit to the state starts with a new one.
#[derive(Component, Clone, Default)]
struct Meal {
    mouthfuls: u32,
}

fn graze(mut meals: Query<&mut Meal>) {
    for mut meal in &mut meals {
        meal.mouthfuls += 1;
    }
}

fn howl(flock: Query<(Entity, &Name), With<Listening>>, mut commands: Commands) {
    for (sheep, name) in &flock {
        println!("{name} hears the wolf.");
        commands.entity(sheep).send::<Sheep>(Sound::Howl);
    }
}

/// An exit observer still sees the components of the state that ends.
fn count_meal(exited: On<StateExited<Sheep>>, flock: Query<(&Name, &Meal)>) {
    if let Ok((name, meal)) = flock.get(exited.entity) {
        println!("{name} ate {} mouthfuls.", meal.mouthfuls);
    }
}

fn main() -> Result {
    let mut app = common::headless_app();
    app.add_plugins(
        FsmPlugin::<Sheep>::default()
            .with_state_component(Sheep::Awake, Listening)
            .with_state_component(Sheep::Grazing, Meal::default()),
    )
    .add_observer(count_meal.run_if(for_state(Sheep::Grazing)))
    .add_systems(Update, (graze, common::narrate::<Sheep>).after(FsmSystems::Update));

    let world = app.world_mut();
    world.spawn((Name::new("Clover"), StateMachine::new(&SHEEP)));
    world.spawn((Name::new("Dozy"), StateMachine::new(&SHEEP).starting_in(Sheep::Asleep)));

    common::play(&mut app, 600);
    app.world_mut().run_system_cached(howl)?;
    common::play(&mut app, 3200);
    Ok(())
}
