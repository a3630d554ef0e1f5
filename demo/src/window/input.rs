//! What the keys and the mouse do.

use std::{path::Path, sync::Arc};

use bevy::{
    ecs::{schedule::ScheduleConfigs, system::ScheduleSystem},
    input::common_conditions::input_just_pressed,
    prelude::*,
    render::view::screenshot::{Screenshot, save_to_disk},
};
use bevy_detent::prelude::*;
use stealth::{
    crowd,
    save::Museum,
    screen::{Choice, Pause, PauseKey, Screen},
    thief::Controls,
};

use crate::{hud::Notice, inspector};

const SAVE: &str = "stealth-save.ron";

type Game<'w, 's> = Single<'w, 's, Entity, With<StateMachine<Screen>>>;

pub fn systems() -> ScheduleConfigs<ScheduleSystem> {
    let key = input_just_pressed::<KeyCode>;
    let playing = || any_in_state(Screen::Playing);
    (
        steer,
        choose(Choice::Start).run_if(key(KeyCode::Enter)),
        choose(Choice::Quit).run_if(key(KeyCode::Escape)),
        pause.run_if(key(KeyCode::KeyP)).run_if(playing()),
        throw.run_if(key(KeyCode::Space)).run_if(any_in_state(Pause::Running)),
        save.run_if(key(KeyCode::F5)).run_if(playing()),
        load.run_if(key(KeyCode::F9)),
        crowd::release.run_if(key(KeyCode::KeyC)),
        screenshot.run_if(key(KeyCode::F12)),
        inspector::select.run_if(input_just_pressed(MouseButton::Left)),
    )
        .chain()
}

fn steer(keys: Res<ButtonInput<KeyCode>>, mut controls: ResMut<Controls>) {
    use KeyCode::*;
    let held = |either: [KeyCode; 2]| f32::from(keys.any_pressed(either));
    controls.direction = vec2(
        held([KeyD, ArrowRight]) - held([KeyA, ArrowLeft]),
        held([KeyW, ArrowUp]) - held([KeyS, ArrowDown]),
    );
    controls.run = keys.any_pressed([ShiftLeft, ShiftRight]);
}

fn throw(mut controls: ResMut<Controls>) {
    controls.throw = true;
}

fn choose(choice: Choice) -> impl FnMut(Game, Commands) {
    move |game, mut commands| {
        commands.entity(*game).send::<Screen>(choice.clone());
    }
}

fn pause(game: Game, mut commands: Commands) {
    commands.entity(*game).send::<Pause>(PauseKey::Toggle);
}

fn save(world: &mut World) {
    let news = match Museum::of(world).write(Path::new(SAVE)) {
        Ok(()) => format!("Saved {SAVE}"),
        Err(error) => format!("Cannot save {SAVE}: {error}"),
    };
    world.resource_mut::<Notice>().show(news);
}

fn load(game: Game, mut notice: ResMut<Notice>, mut commands: Commands) {
    match Museum::read(Path::new(SAVE)) {
        Ok(museum) => {
            commands.entity(*game).send::<Screen>(Choice::Load(Arc::new(museum)));
            notice.show(format!("Loaded {SAVE}"));
        }
        Err(error) => notice.show(format!("Cannot load {SAVE}: {error}")),
    }
}

fn screenshot(mut taken: Local<u32>, mut commands: Commands) {
    *taken += 1;
    let path = format!("screenshot-{}.png", *taken);
    commands.spawn(Screenshot::primary_window()).observe(save_to_disk(path));
}
