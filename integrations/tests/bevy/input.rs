//! The input recipe, driven by the messages that a keyboard sends.

use bevy::{
    input::{
        ButtonState, InputPlugin,
        keyboard::{Key, KeyboardInput, NativeKey},
    },
    prelude::*,
};
use bevy_detent::prelude::*;
use bevy_enhanced_input::prelude::*;
use detent_integrations::input::{self, Brake, Hero, Jump};

use crate::headless::{self, Frames};

/// The actions of the space bar that have started.
#[derive(Resource, Default)]
struct Started(Vec<&'static str>);

struct Game {
    app: App,
    hero: Entity,
}

impl Game {
    fn new() -> Self {
        let mut app = headless::app((InputPlugin, EnhancedInputPlugin, input::plugin));
        app.init_resource::<Started>()
            .add_observer(|_: On<Start<Jump>>, mut it: ResMut<Started>| it.0.push("jump"))
            .add_observer(|_: On<Start<Brake>>, mut it: ResMut<Started>| it.0.push("brake"));
        let hero = app.world_mut().spawn_scene(input::hero()).unwrap().id();
        app.step(10);
        app.step(10);
        Self { app, hero }
    }

    /// Moves a key, and runs a frame of 10 ms.
    fn key(&mut self, key_code: KeyCode, state: ButtonState) {
        self.app.world_mut().write_message(KeyboardInput {
            key_code,
            logical_key: Key::Unidentified(NativeKey::Unidentified),
            state,
            text: None,
            repeat: false,
            window: Entity::PLACEHOLDER,
        });
        self.app.step(10);
    }

    fn tap(&mut self, key: KeyCode) {
        self.key(key, ButtonState::Pressed);
        self.key(key, ButtonState::Released);
    }

    fn machine(&mut self) -> Mut<'_, StateMachine<Hero>> {
        self.app.world_mut().get_mut(self.hero).unwrap()
    }

    fn state(&mut self) -> Option<Hero> {
        self.machine().current()
    }

    /// What a tap of the space bar starts.
    fn space(&mut self) -> Vec<&'static str> {
        self.app.insert_resource(Started::default());
        self.tap(KeyCode::Space);
        self.app.world().resource::<Started>().0.clone()
    }
}

#[test]
fn a_press_moves_the_machine_in_its_own_frame() {
    let mut game = Game::new();
    assert_eq!(game.state(), Some(Hero::Standing));
    game.key(KeyCode::Space, ButtonState::Pressed);
    assert_eq!(game.state(), Some(Hero::Jumping));
}

#[test]
fn a_press_just_before_landing_is_kept() {
    for (in_air_ms, state) in [(220, Hero::Jumping), (100, Hero::Standing)] {
        let mut game = Game::new();
        game.tap(KeyCode::Space);
        game.app.step(200);
        game.app.step(in_air_ms);
        game.tap(KeyCode::Space);
        (0..20).for_each(|_| game.app.step(10));
        assert_eq!(game.state(), Some(state));
    }
}

#[test]
fn a_key_means_what_the_state_says() {
    let mut game = Game::new();
    for _ in 0..2 {
        game.tap(KeyCode::KeyE);
        assert_eq!((game.space(), game.state()), (vec!["brake"], Some(Hero::Driving)));
        game.tap(KeyCode::KeyE);
        assert_eq!((game.space(), game.state()), (vec!["jump"], Some(Hero::Jumping)));
        (0..2).for_each(|_| game.app.step(250));
    }
}

#[test]
fn a_key_that_stays_down_does_not_act_again_in_the_next_context() {
    let mut game = Game::new();
    for state in [Hero::Driving, Hero::Standing, Hero::Driving] {
        game.key(KeyCode::KeyE, ButtonState::Pressed);
        for _ in 0..4 {
            assert_eq!(game.state(), Some(state));
            game.app.step(10);
        }
        game.key(KeyCode::KeyE, ButtonState::Released);
    }
}

#[test]
fn the_context_follows_a_restore_and_a_stop() {
    let mut game = Game::new();
    let standing = game.machine().snapshot();
    game.tap(KeyCode::KeyE);
    assert_eq!(game.space(), ["brake"]);

    game.machine().restore(&standing).unwrap();
    game.app.step(10);
    assert_eq!(game.space(), ["jump"]);

    game.app.world_mut().entity_mut(game.hero).stop::<Hero>();
    assert!(game.space().is_empty());
}

#[test]
fn a_hero_can_be_despawned_with_its_context_active() {
    let mut game = Game::new();
    game.app.world_mut().despawn(game.hero);
    assert!(game.space().is_empty());
}
