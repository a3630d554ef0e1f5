//! The game with no window, on a clock that the test turns.

use std::{fs, path::PathBuf, time::Duration};

use bevy::{ecs::schedule::SingleThreadedExecutor, prelude::*, time::TimeUpdateStrategy};
use bevy_detent::prelude::*;
use stealth::{
    Position,
    guard::{CHART, Guard, Mind},
    level::Level,
    screen::{Choice, Screen},
    thief::{Controls, Thief},
};

const FRAME_MS: u32 = 20;
pub const CHART_TEXT: &str = include_str!("../../../assets/stealth_guard.fsm.ron");

pub struct Game {
    pub app: App,
    /// This test's own assets folder, with a copy of the chart.
    pub folder: PathBuf,
}

impl Game {
    /// The menu, once the chart has loaded.
    pub fn at_menu() -> Self {
        let test = std::thread::current().name().unwrap().replace("::", "-");
        let folder = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(test);
        fs::create_dir_all(&folder).unwrap();
        fs::write(folder.join(CHART), CHART_TEXT).unwrap();
        let assets = AssetPlugin {
            file_path: folder.display().to_string(),
            watch_for_changes_override: Some(false),
            ..default()
        };
        let mut app = App::new();
        app.add_plugins((MinimalPlugins, assets, stealth::plugin));
        // Unoptimized, the threaded executor takes longer than the game does.
        for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
        let mut game = Self { app, folder };
        game.load_until(|game| game.guard(0).is_running());
        game
    }

    /// A round that has just begun.
    pub fn new() -> Self {
        let mut game = Self::at_menu();
        game.send::<Screen>(Choice::Start);
        game.play(FRAME_MS);
        game
    }

    /// A round with only the guards of these routes.
    pub fn with_guards(routes: &[usize]) -> Self {
        let mut game = Self::new();
        let world = game.app.world_mut();
        let mut guards = world.query::<(Entity, &Mind)>();
        let others = guards.iter(world).filter(|(_, mind)| !routes.contains(&mind.route));
        for entity in others.map(|(entity, _)| entity).collect::<Vec<_>>() {
            world.despawn(entity);
        }
        game
    }

    /// Replaces text in the chart's file, and waits until the guard of `route` follows.
    pub fn edit_chart(&mut self, route: usize, from: &str, to: &str) {
        let old = self.guard(route).table_handle().unwrap();
        fs::write(self.folder.join(CHART), CHART_TEXT.replace(from, to)).unwrap();
        self.app.world().resource::<AssetServer>().reload(CHART);
        self.load_until(|game| !std::ptr::eq(game.guard(route).table().unwrap(), &*old));
    }

    /// Lets files load, with the clock stopped.
    fn load_until(&mut self, done: impl Fn(&mut Self) -> bool) {
        for _ in 0..10_000 {
            self.frame(0);
            if done(self) {
                return;
            }
            std::thread::sleep(Duration::from_millis(2));
        }
        panic!("the chart did not load");
    }

    fn frame(&mut self, ms: u32) {
        let step = TimeUpdateStrategy::ManualDuration(Duration::from_millis(ms.into()));
        self.app.insert_resource(step).update();
    }

    pub fn play(&mut self, ms: u32) {
        (0..ms / FRAME_MS).for_each(|_| self.frame(FRAME_MS));
    }

    /// Plays until `done`, which must come within `seconds`.
    #[track_caller]
    pub fn play_until(&mut self, seconds: u32, mut done: impl FnMut(&mut Self) -> bool) {
        for _ in 0..seconds * 1000 / FRAME_MS {
            self.frame(FRAME_MS);
            if done(self) {
                return;
            }
        }
        panic!("not within {seconds} s");
    }

    /// Steers the thief to `goal`, or until the round ends.
    pub fn go_to(&mut self, goal: Vec2) {
        self.play_until(40, |game| {
            let at = game.thief_at().0;
            let next = game.app.world().resource::<Level>().way(at, goal);
            game.controls().direction = next - at;
            at.distance(goal) < 0.2 || game.screen() != Screen::Playing
        });
        self.controls().direction = Vec2::ZERO;
    }

    /// Sends an event to the menu's or the pause's machine.
    pub fn send<M: Fsm>(&mut self, event: M::Event) {
        let world = self.app.world_mut();
        let game = world.query_filtered::<Entity, With<StateMachine<M>>>().single(world).unwrap();
        world.entity_mut(game).send::<M>(event);
    }

    pub fn screen(&mut self) -> Screen {
        self.one::<StateMachine<Screen>>().current().unwrap()
    }

    pub fn controls(&mut self) -> Mut<'_, Controls> {
        self.app.world_mut().resource_mut()
    }

    pub fn thief_at(&mut self) -> Mut<'_, Position> {
        let world = self.app.world_mut();
        world.query_filtered::<&mut Position, With<Thief>>().single_mut(world).unwrap()
    }

    pub fn one<C: Component + Clone>(&mut self) -> C {
        let world = self.app.world_mut();
        world.query::<&C>().single(world).unwrap().clone()
    }

    pub fn count<C: Component>(&mut self) -> usize {
        let world = self.app.world_mut();
        world.query::<&C>().iter(world).count()
    }

    pub fn guard(&mut self, route: usize) -> StateMachine<Guard> {
        let world = self.app.world_mut();
        let mut guards = world.query::<(&Mind, &StateMachine<Guard>)>();
        guards.iter(world).find(|(mind, _)| mind.route == route).unwrap().1.clone()
    }

    /// The states that a guard has been in, from its recorder.
    pub fn story(&mut self, route: usize) -> String {
        let guard = self.guard(route);
        let states = guard.recording().unwrap().iter().filter_map(|record| record.to());
        states.collect::<Vec<_>>().join(" ")
    }
}
