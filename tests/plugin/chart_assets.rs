use std::{
    fs,
    time::{Duration, Instant},
};

use bevy_app::TaskPoolPlugin;
use bevy_asset::{AssetLoadFailedEvent, AssetPlugin, AssetServer, Handle};
use bevy_detent::{Chart, ErrorKind, file::Registry, prelude::*};
use bevy_ecs::{entity_disabling::Disabled, prelude::*};
use tempfile::TempDir;

use crate::{game::Game, logs, npc::*, state_components::with_components};

const FILE: &str = "npc.fsm.ron";

const TEXT: &str = r#"(
    states: [
        (name: "Idle", enter: "entered", exit: "exited", rules: [(on: "Hit", to: "Alert")]),
        (name: "Alert", initial: "Attack", enter: "entered", exit: "exited", states: [
            (name: "Attack", enter: "entered", exit: "exited", rules: [(after: 500, to: "Gloat")]),
            (name: "Gloat", enter: "entered", exit: "exited"),
        ]),
    ],
)"#;

states! { enum Door {} }

impl Fsm for Door {
    type Data = Ecs;
    type Event = ();
}

/// A game whose asset folder the real file watcher watches.
struct Studio {
    game: Game,
    folder: TempDir,
}

impl Studio {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(FILE), TEXT).unwrap();
        let assets = AssetPlugin {
            file_path: folder.path().canonicalize().unwrap().to_str().unwrap().into(),
            watch_for_changes_override: Some(true),
            ..Default::default()
        };
        let registry =
            Registry::<Npc>::new().callback("entered", entered).callback("exited", exited);
        let npcs = with_components().with_charts(registry);
        let doors = FsmPlugin::<Door>::default().with_charts(Registry::new());
        let mut game = Game::new((TaskPoolPlugin::default(), assets, npcs, doors));
        game.frame();
        Self { game, folder }
    }

    fn load<M: Fsm>(&self, path: &'static str) -> StateMachine<M> {
        let chart: Handle<Chart<M>> = self.game.world().resource::<AssetServer>().load(path);
        StateMachine::from_chart(chart)
    }

    /// Runs frames in which no game time passes until `done`.
    #[track_caller]
    fn wait(&mut self, mut done: impl FnMut(&mut Game) -> bool) {
        let began = Instant::now();
        while !done(&mut self.game) {
            assert!(began.elapsed() < Duration::from_secs(60), "it never happened");
            std::thread::sleep(Duration::from_millis(5));
            self.game.frame();
        }
    }

    /// A machine that has been in `Attack` for 100 ms.
    fn attacking(&mut self) -> Entity {
        let npc = self.game.npc(self.load(FILE));
        self.wait(|game| game.state(npc) == "Idle");
        self.game.request(npc, Attack);
        self.game.step(100);
        self.game.calls(npc);
        self.game.messages::<Npc>();
        npc
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.folder.path().join(path), text).unwrap();
    }

    /// Saves the chart, and waits until `npc` runs the new one.
    #[track_caller]
    fn edit(&mut self, npc: Entity, text: &str) {
        let table = |game: &Game| std::ptr::from_ref(game.machine::<Npc>(npc).table().unwrap());
        let old = table(&self.game);
        self.write(FILE, text);
        self.wait(|game| table(game) != old);
    }
}

#[test]
fn a_machine_spawned_before_its_chart_has_loaded_waits_and_so_do_commands_to_it() {
    let mut studio = Studio::new();
    let machine = studio.load(FILE);
    let game = &mut studio.game;
    let npc = game.npc(machine);
    assert!(game.machine::<Npc>(npc).is_waiting());
    game.entity(npc).send::<Npc>(Hit).request::<Npc>("Gloat");
    game.machine_mut(npc).defer(Idle).unwrap();
    assert_eq!(game.calls(npc), "");

    studio.wait(|game| !game.machine::<Npc>(npc).is_waiting());
    assert_eq!(
        studio.game.calls(npc),
        "enter Idle, exit Idle, enter Alert, enter Attack, exit Attack, enter Gloat, \
         exit Gloat, exit Alert, enter Idle"
    );
    logs::assert_none();
}

#[test]
fn an_immediate_request_to_a_waiting_machine_is_refused() {
    let mut studio = Studio::new();
    let npc = studio.game.npc(studio.load(FILE));
    let refused = studio.game.now(|machines| machines.request(npc, Attack));
    assert_eq!(refused.unwrap_err().kind(), ErrorKind::Waiting);
}

#[test]
fn an_edit_keeps_the_state_and_its_clock_and_a_broken_edit_changes_nothing() {
    let mut studio = Studio::new();
    let npc = studio.attacking();
    studio.edit(npc, &TEXT.replace("500", "200"));
    assert_eq!((studio.game.state(npc), studio.game.clock(npc)), ("Attack", 100));

    studio.write(FILE, &TEXT.replace(r#"to: "Gloat""#, r#"to: "Glaot""#));
    let mut error = String::new();
    studio.wait(|game| {
        let mut failures =
            game.world_mut().resource_mut::<Messages<AssetLoadFailedEvent<Chart<Npc>>>>();
        error.extend(failures.drain().map(|failure| failure.error.to_string()));
        error.contains("Glaot")
    });
    assert!(error.contains("npc.fsm.ron:5:") && error.contains("Gloat"), "{error}");

    studio.game.step(99);
    assert_eq!(studio.game.calls(npc), "");
    studio.game.step(1);
    assert_eq!(studio.game.calls(npc), "exit Attack, enter Gloat");
}

#[test]
fn a_machine_whose_state_is_gone_enters_the_nearest_that_survives() {
    let mut studio = Studio::new();
    let npc = studio.attacking();
    let hitbox = studio.game.spawn(DespawnOnStateExit::new(npc, Attack));
    studio.edit(npc, &TEXT.replace("Attack", "Slash"));
    let game = &mut studio.game;
    assert_eq!(
        (&*game.calls(npc), game.state(npc), game.clock(npc)),
        ("", "Slash", 100),
        "a rename is followed"
    );
    assert!(game.exists(hitbox));
    logs::assert_none();

    studio.edit(npc, r#"(states: [(name: Alert, initial: Chase, states: [(name: Run), (name: Chase, enter: entered)])])"#);
    logs::take();
    let game = &mut studio.game;
    assert_eq!((&*game.calls(npc), &*game.components(npc)), ("enter Chase", "Alerted"));
    assert_eq!((game.machine(npc).time_in_ms(Alert), game.exists(hitbox)), (Some(100), false));
    assert_eq!(game.messages::<Npc>()[0].cause, Cause::Reload);

    studio.edit(npc, r#"(states: [(name: "Idle", enter: "entered"), (name: "Dead")])"#);
    let game = &mut studio.game;
    assert_eq!((&*game.calls(npc), &*game.components(npc)), ("enter Idle", "Resting"));
    assert!(logs::take().concat().contains("no place any more for `Chase`"));
}

#[test]
fn disabled_machines_and_old_clones_follow_an_edit_too() {
    let mut studio = Studio::new();
    let npc = studio.attacking();
    let kept = studio.game.machine::<Npc>(npc).clone();
    studio.game.entity(npc).insert(Disabled);
    studio.edit(npc, r#"(states: [(name: "Run", enter: "entered")])"#);

    let game = &mut studio.game;
    let saved = StateMachine::from_save(game.machine::<Npc>(npc).save());
    let all = [npc, game.npc(kept), game.npc(saved)];
    game.entity(npc).remove::<Disabled>();
    game.frame();
    assert_eq!(all.map(|npc| game.calls(npc)), ["enter Run"; 3]);
    assert_eq!(logs::take().len(), 2, "each lost state is logged once");
}

#[test]
fn a_save_loads_its_chart_by_itself() {
    let mut old = Studio::new();
    let npc = old.attacking();
    let saves = [old.game.machine::<Npc>(npc).save(), old.load::<Npc>(FILE).save()];

    let mut new = Studio::new();
    let [running, unstarted] = saves.map(|save| new.game.npc(StateMachine::from_save(save)));
    new.wait(|game| game.state(running) == "Attack");
    assert_eq!((new.game.clock(running), &*new.game.calls(running)), (100, ""));
    assert_eq!(new.game.components(running), "Alerted, Swing");
    assert_eq!(new.game.calls(unstarted), "enter Idle");
}

#[test]
fn a_chart_that_was_broken_from_the_start_runs_once_it_is_mended() {
    let mut studio = Studio::new();
    studio.write("new.fsm.ron", "(states: [");
    let npc = studio.game.npc(studio.load("new.fsm.ron"));
    studio.wait(|game| {
        !game.world().resource::<Messages<AssetLoadFailedEvent<Chart<Npc>>>>().is_empty()
    });
    studio.write("new.fsm.ron", TEXT);
    studio.wait(|game| game.state(npc) == "Idle");
    assert_eq!(studio.game.calls(npc), "enter Idle");
}

#[test]
fn two_machine_types_load_and_reload_charts_even_from_one_file() {
    const SHARED: &str = "shared.fsm.json";
    let mut studio = Studio::new();
    studio.write(SHARED, r#"{ "states": [{ "name": "Shut" }] }"#);
    let both = (studio.load::<Npc>(SHARED), studio.load::<Door>(SHARED), Trace::default());
    let both = studio.game.spawn(both);
    let is_in = |state: &'static str| {
        move |game: &mut Game| {
            game.state(both) == state && game.machine::<Door>(both).current_name() == Some(state)
        }
    };
    studio.wait(is_in("Shut"));
    studio.write(SHARED, r#"{ "states": [{ "name": "Open" }] }"#);
    studio.wait(is_in("Open"));
    logs::assert_none();
}

#[test]
fn words_of_the_macro_that_a_file_lacks_are_refused_with_the_cure() {
    for (rule, cure) in [
        (r#"(on: "Resume(3..)", to: Idle)"#, "a guard can read `ctx.event()`"),
        (r#"(after: 5, choose: [(else: true, to: Idle)])"#, "a branch with no `when`"),
    ] {
        let text = format!("(states: [(name: Idle, rules: [{rule}])])");
        let refused = Registry::<Npc>::new().load("a.fsm.ron", text.as_bytes());
        let message = refused.unwrap_err().to_string();
        assert!(message.contains(cure), "{message}");
    }
}
