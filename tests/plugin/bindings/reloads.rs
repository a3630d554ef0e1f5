//! Bindings follow a chart that is reloaded.

use std::{
    fs,
    time::{Duration, Instant},
};

use bevy_app::{Plugins, TaskPoolPlugin};
use bevy_asset::{AssetPlugin, AssetServer, Assets, Handle};
use bevy_detent::{Chart, file::Registry, prelude::*};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use tempfile::TempDir;

use crate::{bindings::soldier::*, game::Game};

/// The versions of one chart file, which a test can switch between with no wait.
#[derive(Resource)]
pub struct Versions<M: Fsm> {
    pub handle: Handle<Chart<M>>,
    /// Those that are not in use, next first.
    others: Vec<Chart<M>>,
}

impl<M: Fsm> Versions<M> {
    /// A game in which the first of `texts` is in use.
    pub fn game<P>(plugins: impl Plugins<P>, texts: &[&str]) -> Game {
        let folder = TempDir::new().unwrap();
        let file_path = folder.path().display().to_string();
        let assets = AssetPlugin {
            file_path,
            watch_for_changes_override: Some(false),
            ..Default::default()
        };
        let mut game = Game::new((TaskPoolPlugin::default(), assets, plugins));
        let (server, mut handle) = (game.world().resource::<AssetServer>().clone(), None);
        let load = |text: &&str| {
            fs::write(folder.path().join("chart.fsm.ron"), text).unwrap();
            match handle {
                None => handle = Some(server.load::<Chart<M>>("chart.fsm.ron")),
                Some(_) => server.reload("chart.fsm.ron"),
            }
            let began = Instant::now();
            loop {
                assert!(began.elapsed() < Duration::from_secs(60), "this does not load: {text}");
                std::thread::sleep(Duration::from_millis(2));
                game.frame();
                let mut charts = game.world_mut().resource_mut::<Assets<Chart<M>>>();
                if let Some(chart) = charts.remove_untracked(handle.as_ref().unwrap()) {
                    return chart;
                }
            }
        };
        let others = texts.iter().map(load).collect();
        game.insert_resource(Self { handle: handle.unwrap(), others });
        Self::reload(game.world_mut());
        game.steps(2, 0);
        game
    }

    /// Puts the next version in use. Machines follow within two frames.
    pub fn reload(world: &mut World) {
        world.resource_scope(|world, mut versions: Mut<Self>| {
            let (mut charts, id) = (world.resource_mut::<Assets<Chart<M>>>(), versions.handle.id());
            versions.others.extend(charts.remove_untracked(id));
            charts.insert(id, versions.others.remove(0)).unwrap();
        });
    }

    pub fn machine(world: &World) -> StateMachine<M> {
        StateMachine::from_chart(world.resource::<Self>().handle.clone())
    }
}

fn reload<M: Fsm>(game: &mut Game) {
    Versions::<M>::reload(game.world_mut());
    game.steps(2, 0);
}

fn mv_charts() -> FsmPlugin<Mv> {
    mv().with_charts(Registry::<Mv>::new().callback("in", mv_enter).callback("out", mv_exit))
}

#[test]
fn a_submachine_that_waits_starts_by_todays_chart() {
    let texts = [
        r#"(initial: "Ready", states: [(name: "Ready"), (name: "Fire")])"#,
        r#"(initial: "Fire", states: [(name: "Ready"), (name: "Fire")])"#,
    ];
    let plugins = (mv().with_submachine::<Gun>(Armed), gun().with_charts(Registry::new()));
    let mut game = Versions::<Gun>::game(plugins, &texts);
    let (soldier, machine) = (game.soldier(), Versions::<Gun>::machine(game.world()));
    game.entity(soldier).insert(machine);
    for expected in [Ready, Fire, Ready] {
        for _ in 0..2 {
            game.entity(soldier).request(Armed);
            assert_eq!(game.state_name(soldier), Some(expected));
            game.entity(soldier).request(Walk);
        }
        reload::<Gun>(&mut game);
    }
}

#[test]
fn a_parent_and_child_that_trade_places_keep_one_scoped_entity_each() {
    let nest = |outer, inner| {
        format!(
            r#"(states: [(name: "{outer}", enter: "in", initial: "{inner}",
                          states: [(name: "{inner}", enter: "in")])])"#
        )
    };
    let texts = [&*nest("Walk", "Stand"), &*nest("Stand", "Walk")];
    let mut game = Versions::<Mv>::game(mv_charts(), &texts);
    let machine = Versions::<Mv>::machine(game.world());
    let soldier = game.spawn((machine, Diary::default()));
    for call in ["+Walk", "+Stand"] {
        game.on_soldier(soldier, call, |ctx| _ = ctx.spawn_scoped(Glow));
    }
    game.frame();
    for current in [Stand, Walk, Stand] {
        assert_eq!((game.state_name(soldier), game.all::<Glow>().len()), (Some(current), 2));
        reload::<Mv>(&mut game);
    }
}

#[test]
fn a_disabled_entity_whose_state_is_reloaded_away_twice_stays_valid_and_balanced() {
    let texts = ["Stand", "Crouch", "Jab"].map(|child| {
        format!(
            r#"(states: [(name: "Walk", enter: "in", exit: "out", initial: "{child}",
                          states: [(name: "{child}", enter: "in", exit: "out"), (name: "Not{child}")])])"#
        )
    });
    let plugin =
        mv_charts().with_state_component(Stand, Speed(1)).with_state_component(Jab, Speed(3));
    let mut game = Versions::<Mv>::game(plugin, &texts.each_ref().map(String::as_str));
    let machine = Versions::<Mv>::machine(game.world());
    let soldier = game.spawn((machine, Diary::default()));
    game.frame();
    game.entity(soldier).insert(Disabled);
    for _ in 0..2 {
        reload::<Mv>(&mut game);
        let mut machine = game.machine_mut::<Mv>(soldier);
        let own = machine.snapshot();
        assert_eq!((machine.restore(&own), game.speed(soldier)), (Ok(()), None));
    }
    game.entity(soldier).remove::<Disabled>();
    game.frame();
    assert_eq!(game.speed(soldier), Some(3));
    game.entity(soldier).stop::<Mv>();
    assert_eq!(game.soldier_calls(soldier), "+Walk +Stand +Jab -Jab -Walk");
}
