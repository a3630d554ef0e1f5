//! Edits to a chart file while machines run it.

use std::{
    collections::HashSet,
    fs,
    ops::{Deref, DerefMut},
    time::{Duration, Instant},
};

use bevy_app::TaskPoolPlugin;
use bevy_asset::{AssetPlugin, AssetServer};
use bevy_detent::{file::Registry, prelude::*};
use bevy_ecs::prelude::*;
use tempfile::TempDir;

use crate::{game::Game, language::hero::*, logs};

const FILE: &str = "hero.fsm.ron";

#[derive(Component, Clone)]
struct Clip(String, u32);

/// A game with one hero, who runs a chart file.
struct Editor {
    game: Game,
    hero: Entity,
    text: String,
    folder: TempDir,
}

impl Editor {
    fn new(text: &str) -> (Self, Entity) {
        Self::with(text, StateMachine::from_chart_path(FILE))
    }

    fn with(text: &str, machine: StateMachine<Hero>) -> (Self, Entity) {
        let folder = TempDir::new().unwrap();
        fs::write(folder.path().join(FILE), text).unwrap();
        let assets = AssetPlugin {
            file_path: folder.path().display().to_string(),
            watch_for_changes_override: Some(false),
            ..AssetPlugin::default()
        };
        let registry = Registry::<Hero>::new()
            .callback("entered", entered)
            .callback("exited", exited)
            .callback("note", note)
            .callback("roll", roll)
            .guard("is_hurt", is_hurt)
            .delay("stamina", stamina)
            .component_with("Clip", |(name, fade): &(String, u32)| Clip(name.clone(), *fade))
            .component("Marked", Mark(5));
        let plugin = plugin().with_state_component("Marked", Mark(0)).with_charts(registry);
        let mut game = Game::new((TaskPoolPlugin::default(), assets, plugin));
        let hero = game.hero(machine);
        let mut editor = Self { game, hero, text: text.into(), folder };
        editor.wait_for_another_table();
        editor.moves();
        (editor, hero)
    }

    /// Replaces `old` with `new` in the file, and has that loaded.
    #[track_caller]
    fn edit(&mut self, old: &str, new: &str) {
        assert!(self.text.contains(old), "no {old} in {}", self.text);
        self.text = self.text.replace(old, new);
        fs::write(self.folder.path().join(FILE), &self.text).unwrap();
        self.world().resource::<AssetServer>().reload(FILE);
        self.wait_for_another_table();
    }

    /// Runs only the schedules that load, so that the machines count no ticks.
    #[track_caller]
    fn wait_for_another_table(&mut self) {
        let table = |it: &Self| it.machine::<Hero>(it.hero).table().map(std::ptr::from_ref);
        let (old, began) = (table(self), Instant::now());
        while table(self) == old {
            assert!(began.elapsed() < Duration::from_secs(30), "it never loaded: {}", self.text);
            std::thread::sleep(Duration::from_millis(1));
            if old.is_none() {
                self.frame();
            } else {
                self.world_mut().run_schedule(bevy_app::PreUpdate);
                self.world_mut().run_schedule(bevy_app::PostUpdate);
            }
        }
    }
}

impl Deref for Editor {
    type Target = Game;

    fn deref(&self) -> &Game {
        &self.game
    }
}

impl DerefMut for Editor {
    fn deref_mut(&mut self) -> &mut Game {
        &mut self.game
    }
}

#[test]
fn new_actions_guards_and_always_rules_apply_at_once() {
    let (mut game, hero) =
        Editor::new("(states: [(name: Idle, rules: [(on: Hit, do: note)]), (name: Jab)])");
    game.edit("do: note)", r#"do: [note, note]), (always: true, when: "!is_hurt", to: Jab)"#);
    game.send(hero, [Hit]);
    assert_eq!([game.hero_calls(hero), game.moves()], ["Hit, Hit", "Idle > Jab (always)"]);
}

#[test]
fn what_is_bound_to_a_tag_follows_an_edit_that_gives_or_takes_it() {
    let (mut game, hero) = Editor::new("(states: [(name: Idle, tags: [Other])])");
    game.edit("Other", "Other, Marked");
    assert_eq!(game.mark(hero), Some(0));

    game.entity(hero).insert(Mark(7));
    let scoped = game.spawn(DespawnOnStateExit::new::<Hero>(hero, "Marked"));
    game.edit("Other, ", "");
    assert_eq!((game.mark(hero), game.exists(scoped)), (Some(7), true));
    game.edit("Marked", "Third");
    assert_eq!((game.mark(hero), game.exists(scoped)), (None, false));
    assert_eq!(game.moves(), "");
}

#[test]
fn a_state_that_becomes_final_ends_the_rules_and_one_that_no_longer_is_has_them_back() {
    let (mut game, hero) = Editor::new(
        "(any: [(on: Hit, to: Jab)], states: [(name: Idle, final: false), (name: Jab)])",
    );
    game.edit("false", "true");
    game.send(hero, [Hit]);
    assert!(game.machine::<Hero>(hero).is_finished());
    game.edit("true", "false");
    game.send(hero, [Hit]);
    assert_eq!(game.leaves(hero), "Jab");
}

#[test]
fn a_state_that_a_reload_makes_final_makes_its_parent_done() {
    let (mut game, _) = Editor::new(
        "(states: [
            (name: Combo, initial: Jab, rules: [(done: true, to: Dead)], states: [(name: Jab)]),
            (name: Dead, final: true),
        ])",
    );
    let seen = game.observe();
    game.text = game.text.replace("(name: Jab)", "(name: Jab, final: true)");
    game.edit("(name: Jab, final: true)", "(name: Jab, final: true), (name: Cross)");
    assert!(seen.take().ends_with("Dead from Jab, finished in Dead"));
}

#[test]
fn a_reload_that_enters_a_state_decides_its_initial_choice() {
    let (mut game, hero) = Editor::new(
        "(states: [(
            name: Alive,
            initial: (choose: [(when: is_hurt, do: entered, to: Crouch), (to: Stand)]),
            states: [(name: Crouch), (name: Stand)],
        )])",
    );
    game.hurt(hero);
    game.text = game.text.replace("(name: Crouch), (name: Stand)", "(name: Stand), (name: Crouch)");
    game.edit("Stand", "Idle");
    logs::assert_one(&["`Stand`", "`was`"]);
    assert_eq!([game.leaves(hero), game.hero_calls(hero)], ["Crouch", "enter Alive"]);
}

#[test]
fn timers_keep_their_counts_and_take_their_new_lengths() {
    let (mut game, hero) = Editor::new(
        r#"(states: [
            (name: Idle, rules: [(on: Light, to: Jab)]),
            (name: Jab, rules: [(every: 100, do: note), (after: 20, do: entered), (after: "9 ticks", to: Idle)]),
        ])"#,
    );
    game.send(hero, [Light]);
    game.steps(3, 50);
    assert_eq!(game.hero_calls(hero), "enter Jab, x1");
    game.edit("9 ticks", "6 ticks");
    game.step(49);
    assert_eq!(game.hero_calls(hero), "");
    game.edit("every: 100", "every: 120");
    game.step(20);
    assert_eq!([game.hero_calls(hero), game.leaves(hero)], ["", "Jab"]);
    game.step(1);
    assert_eq!([game.hero_calls(hero), game.leaves(hero)], ["x1", "Idle"]);
}

#[test]
fn once_is_not_read_again_and_a_new_one_is_read_when_it_is_first_tried() {
    let (mut game, hero) = Editor::new(
        "(states: [(name: Idle, rules: [(after: stamina, once: true, to: Jab)]), (name: Jab), (name: Cross)])",
    );
    game.hurt(hero);
    game.edit("to: Jab)", "to: Jab), (after: stamina, once: true, do: entered)");
    game.step(99);
    assert_eq!([game.hero_calls(hero), game.leaves(hero)], ["enter Idle", "Idle"]);
    game.step(1);
    assert_eq!(game.leaves(hero), "Jab");
}

const RESTLESS: &str = r#"(states: [
    (name: Idle, rules: [(after: "1000..2000 ms", to: Jab)]),
    (name: Jab, enter: roll),
])"#;

#[test]
fn an_edit_keeps_the_random_numbers_and_what_has_been_drawn() {
    let play = |seed, edit: fn(&mut Editor)| {
        let (mut game, hero) =
            Editor::with(RESTLESS, StateMachine::from_chart_path(FILE).with_seed(seed));
        game.step(500);
        edit(&mut game);
        let frames = (0..).find(|_| {
            game.step(10);
            game.machine(hero).is_in(Jab)
        });
        (frames, game.hero_calls(hero))
    };
    let unedited = play(7, |_| {});
    assert_eq!(play(7, |game| game.edit("roll)", "roll), (name: Cross)")), unedited);
    assert_ne!(play(8, |_| {}), unedited);
}

#[test]
fn machines_differ_once_an_edit_has_brought_chance() {
    let (mut game, _) = Editor::new(&RESTLESS.replace("1000..2000", "1000"));
    let heroes = [(); 40].map(|()| game.hero(StateMachine::from_chart_path(FILE)));
    game.step(500);
    game.edit("1000", "1000..2000");
    game.steps(150, 10);
    assert!(heroes.iter().all(|&hero| game.machine(hero).is_in(Jab)));
    assert!(HashSet::from(heroes.map(|hero| game.active(hero))).len() > 20);
    assert_eq!(HashSet::from(heroes.map(|hero| game.hero_calls(hero))).len(), heroes.len());
}

const BUSY: &str = "(queue: 4, states: [
    (name: Reload, hold: [Job, (event: Light, for: 100)], rules: [(on: Fire, to: Ready)]),
    (name: Ready, rules: [(on: [Job, Light], do: note)]),
])";

#[test]
fn held_events_outlast_an_edit_with_their_data_and_their_time() {
    let (mut game, hero) = Editor::new(BUSY);
    game.send(hero, [Job(1), Light, Job(2)]);
    game.step(60);
    game.edit("queue: 4", "queue: 6");
    game.step(39);
    assert_eq!(game.held(hero), "Job, Light, Job");
    game.step(1);
    game.send(hero, [Fire]);
    assert_eq!(game.hero_calls(hero), "Job(1), Job(2)");
    logs::assert_none();
}

#[test]
fn events_that_are_no_longer_held_are_offered_once_more() {
    let (mut game, hero) = Editor::new(BUSY);
    game.send(hero, [Job(1), Light, Job(2)]);
    game.edit("hold: [Job, (event: Light, for: 100)], rules: [", "rules: [(on: Job, do: note), ");
    game.step(10);
    assert_eq!([game.hero_calls(hero), game.held(hero)], ["Job(1), Job(2)", ""]);
}

#[test]
fn events_that_a_shorter_queue_has_no_room_for_are_reported() {
    let (mut game, hero) = Editor::new(BUSY);
    game.send(hero, [1, 2, 3].map(Job));
    game.edit("queue: 4", "queue: 2");
    game.step(10);
    logs::assert_one(&["Job", "queue"]);
    game.send(hero, [Fire]);
    assert_eq!(game.hero_calls(hero), "Job(1), Job(2)");
}

const LEGS: &str = "(name: Legs, initial: Stand, history: shallow, states: [
    (name: Stand, rules: [(on: Duck, to: Crouch)]),
    (name: Crouch, exit: exited, rules: [(every: 100, do: note)]),
]),";
const GUN: &str = "(name: Gun, enter: entered, exit: exited, initial: Ready, states: [
    (name: Ready, tags: [Marked], enter: entered, exit: exited, rules: [(after: 500, to: Reload)]),
    (name: Reload),
]),";
const VOICE: &str = "(name: Voice),";

/// A hero with these regions, who has crouched for 30 ms of 70.
fn crouching(regions: &[&str]) -> (Editor, Entity) {
    let (mut game, hero) = Editor::new(&format!(
        "(states: [(name: Alive, parallel: true, states: [{}]), (name: Idle)])",
        regions.concat()
    ));
    game.step(40);
    game.send(hero, [Duck]);
    game.step(30);
    game.hero_calls(hero);
    game.moves();
    // The plugin binds `Marked`, which this chart may lack.
    logs::take();
    (game, hero)
}

#[test]
fn a_new_region_is_entered_and_announced_and_the_others_go_on() {
    for (old, new) in [(LEGS, [GUN, LEGS]), (VOICE, [VOICE, GUN])] {
        let (mut game, hero) = crouching(&[LEGS, VOICE]);
        let seen = game.observe();
        game.edit(old, &new.concat());
        assert_eq!(game.hero_calls(hero), "enter Gun, enter Ready");
        assert_eq!(seen.take(), "Gun from Alive, Ready from Alive");
        assert_eq!((&*game.moves(), game.mark(hero)), ("Alive > Ready (reload)", Some(0)));
        game.step(69);
        assert_eq!(game.hero_calls(hero), "");
        game.step(1);
        assert_eq!(game.hero_calls(hero), "x1");
    }
    logs::assert_none();
}

#[test]
fn a_region_that_is_gone_takes_what_was_bound_to_it_and_runs_nothing() {
    for regions in [[GUN, LEGS, VOICE], [LEGS, VOICE, GUN]] {
        let (mut game, hero) = crouching(&regions);
        let scoped = [Ready, Crouch].map(|state| game.spawn(DespawnOnStateExit::new(hero, state)));
        let seen = game.observe();
        game.edit(GUN, "");
        assert_eq!(game.active(hero), "Alive 70, Legs 70, Crouch 30, Voice 70");
        assert_eq!([game.hero_calls(hero), game.moves(), seen.take()], [""; 3]);
        assert_eq!((game.mark(hero), scoped.map(|it| game.exists(it))), (None, [false, true]));
    }
}

#[test]
fn a_region_that_moves_keeps_its_leaf_its_timers_and_what_is_bound_to_it() {
    let nested = format!("{VOICE} (name: Limbs, parallel: true, states: [{GUN} {LEGS}]),");
    for (new, leaves) in
        [([GUN, VOICE, LEGS].concat(), "Ready, Voice, Crouch"), (nested, "Voice, Ready, Crouch")]
    {
        let (mut game, hero) = crouching(&[LEGS, GUN, VOICE]);
        game.entity(hero).insert(Mark(7));
        let scoped = game.spawn(DespawnOnStateExit::new(hero, Crouch));
        game.edit(&[LEGS, GUN, VOICE].concat(), &new);
        assert_eq!([game.leaves(hero), game.hero_calls(hero), game.moves()], [leaves, "", ""]);
        assert_eq!((game.mark(hero), game.exists(scoped)), (Some(7), true));
        game.step(429);
        assert_eq!(game.hero_calls(hero), "x4");
        game.step(1);
        assert_eq!(game.moves(), "Ready > Reload (timeout)");
    }
}

#[test]
fn a_region_that_moves_while_it_is_not_active_keeps_its_history() {
    let (mut game, hero) = crouching(&[LEGS, GUN]);
    game.entity(hero).request(Idle);
    game.edit(&[LEGS, GUN].concat(), &[VOICE, GUN, LEGS].concat());
    game.entity(hero).request(Alive);
    assert_eq!(game.leaves(hero), "Voice, Ready, Crouch");
}

#[test]
fn of_regions_that_can_no_longer_be_active_together_the_earlier_stays() {
    let (mut game, hero) = crouching(&[LEGS, VOICE, GUN]);
    game.edit(&format!("{GUN}]),"), &format!("]), {GUN}"));
    assert_eq!((&*game.leaves(hero), game.mark(hero)), ("Crouch, Voice", None));

    let (mut game, hero) = crouching(&[GUN, LEGS, VOICE]);
    game.text = game.text.replace(GUN, "");
    game.edit("(name: Idle)", &format!("{GUN} (name: Idle)"));
    assert_eq!((&*game.leaves(hero), game.mark(hero)), ("Ready", Some(0)));
}

const CLIPS: &str = r#"(states: [
    (name: Alive, initial: Idle, components: "Clip(breathe, 0)", rules: [(on: Kill, to: Dead)], states: [
        (name: Idle, rules: [(on: Light, to: Jab), (on: Duck, to: Crouch)]),
        (name: Crouch, rules: [(on: Duck, to: Idle)]),
        (name: Jab, components: ["Clip('jab', 50)", Marked], rules: [
            (on: Light, to: Cross), (on: Hit, to: Jab, reenter: true), (after: 100, to: Idle),
        ]),
        (name: Cross, components: "Clip(cross, 20)", rules: [(after: 100, to: Idle)]),
    ]),
    (name: Dead),
])"#;

fn clip(game: &Game, hero: Entity) -> String {
    game.get::<Clip>(hero).map_or("-".into(), |Clip(name, fade)| format!("{name} {fade}"))
}

#[test]
fn the_innermost_state_gives_its_listed_component_anew_for_each_visit() {
    let (mut game, hero) = Editor::new(CLIPS);
    game.frame();
    let mut after = |event| {
        game.entity(hero).get_mut::<Clip>().unwrap().1 = 99;
        game.send(hero, [event]);
        (clip(&game, hero), game.mark(hero))
    };
    assert_eq!(after(Duck), ("breathe 99".into(), None));
    assert_eq!(after(Duck), ("breathe 99".into(), None));
    assert_eq!(after(Light), ("jab 50".into(), Some(5)));
    assert_eq!(after(Hit), ("jab 50".into(), Some(5)));
    assert_eq!(after(Light), ("cross 20".into(), None));
    game.step(100);
    assert_eq!(clip(&game, hero), "breathe 0");
    game.send(hero, [Kill]);
    assert_eq!(clip(&game, hero), "-");
}

#[test]
fn a_listed_component_is_right_after_a_rollback_a_load_and_a_reload() {
    let (mut game, hero) = Editor::new(CLIPS);
    game.send(hero, [Light]);
    let jabbing = game.machine::<Hero>(hero).clone();
    game.send(hero, [Light]);
    game.machine_mut::<Hero>(hero).restore(&jabbing.snapshot()).unwrap();
    game.step(1);
    assert_eq!(clip(&game, hero), "jab 50");

    let loaded = game.hero(StateMachine::from_save(jabbing.save()));
    game.steps(2, 1);
    assert_eq!(clip(&game, loaded), "jab 50");

    // An edit elsewhere keeps what the game has written, and one of the arguments does not.
    game.entity(hero).get_mut::<Clip>().unwrap().1 = 99;
    game.edit("cross, 20", "cross, 30");
    assert_eq!(clip(&game, hero), "jab 99");
    game.entity(hero).get_mut::<Clip>().unwrap().1 = 98;
    game.edit("'jab', 50", "'hook', 10");
    assert_eq!([clip(&game, hero), clip(&game, loaded)], ["hook 10"; 2]);
    game.edit(r#""Clip('hook', 10)", Marked"#, "");
    assert_eq!((&*clip(&game, hero), game.mark(hero)), ("breathe 0", None));
}

#[test]
fn of_two_regions_that_list_a_component_the_one_entered_last_gives_it() {
    let (mut game, hero) = Editor::new(
        r#"(states: [(name: Alive, parallel: true, states: [
            (name: Legs, initial: Stand, states: [
                (name: Stand, rules: [(on: Duck, to: Crouch)]), (name: Crouch, components: "Clip(duck, 1)"),
            ]),
            (name: Gun, initial: Ready, states: [
                (name: Ready, rules: [(on: Fire, to: Reload)]),
                (name: Reload, components: "Clip(reload, 2)", rules: [(on: Fire, to: Ready)]),
            ]),
        ])])"#,
    );
    let clips = [Fire, Duck, Fire, Fire, Fire].map(|event| {
        game.step(10);
        game.send(hero, [event]);
        clip(&game, hero)
    });
    assert_eq!(clips, ["reload 2", "duck 1", "duck 1", "reload 2", "duck 1"]);
}

#[test]
fn a_plugin_that_lacks_the_components_of_a_chart_says_so() {
    let registry = Registry::<Hero>::new().component("Marked", Mark(5));
    let text = b"(states: [(name: Idle, components: Marked)])";
    let table = registry.load(FILE, text).unwrap().table();
    for (plugin, mark) in [(plugin().with_chart_components(&registry), Some(5)), (plugin(), None)] {
        logs::assert_none();
        let mut game = Game::new(plugin);
        let hero = game.hero(StateMachine::new(table.clone()));
        game.frame();
        assert_eq!(game.mark(hero), mark);
    }
    logs::assert_one(&["lists components", "`with_chart_components`"]);
}
