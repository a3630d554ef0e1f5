//! Editing a file that others include.

use bevy_detent::prelude::*;

use crate::{assets::game::*, logs};

const PATROL: &str = r#"(states: [
    (name: "Out", exit: "note(left)", rules: [(after: 500, to: "Back")]),
    (name: "Back"),
])"#;

fn including(path: &str) -> String {
    format!("(states: [(name: Patrol, include: {path:?})])")
}

#[test]
fn the_enemies_of_the_example_follow_their_patrol_and_keep_their_clocks() {
    let files = [
        ("wolf.fsm.ron", include_str!("../../../assets/enemies/wolf.fsm.ron")),
        ("archer.fsm.ron", include_str!("../../../assets/enemies/archer.fsm.ron")),
        ("troll.fsm.ron", include_str!("../../../assets/enemies/troll.fsm.ron")),
        ("patrol.fsm.ron", include_str!("../../../assets/enemies/patrol.fsm.ron")),
    ];
    let registry = bevy_detent::file::Registry::<Npc>::new()
        .callback_with("say", |_, _, _: &String| {})
        .callback_with("walk", |_, _, _: &f32| {})
        .guard_with("player_within", |_, _, reach: &f32| *reach > 6.5);
    let mut game = Game::with(&files, |app, assets| {
        app.add_plugins((assets, FsmPlugin::<Npc>::default().with_charts(registry)));
    });
    let enemies = [0, 1, 2].map(|kind| game.running(files[kind].0));
    game.step(600);

    game.edit(&enemies, "patrol.fsm.ron", &files[3].1.replace("2 s", "1 s"));
    game.step(399);
    assert_eq!(enemies.map(|enemy| game.active(enemy)), ["Patrol 999, Patrol/Out 999"; 3]);
    game.step(1);
    assert_eq!(enemies.map(|enemy| game.active(enemy)), ["Patrol 1000, Patrol/Look 0"; 3]);

    game.edit(&enemies[1..2], "archer.fsm.ron", &files[1].1.replace("(6.0)", "(6.8)"));
    game.step(0);
    assert_eq!(enemies.map(|enemy| game.npc(enemy).is_in("Attack")), [false, true, false]);
}

#[test]
fn an_edit_reaches_through_a_part_that_includes_another_and_runs_no_callback() {
    let mut game = Game::new(&[
        ("ai/outer.fsm.ron", &including("parts/middle.fsm.ron")),
        ("ai/parts/middle.fsm.ron", &including(r"..\..\inner.fsm.ron")),
        ("inner.fsm.ron", PATROL),
    ]);
    let npc = game.running("ai/outer.fsm.ron");
    game.step(100);
    for ms in ["400", "300"] {
        game.edit(&[npc], "inner.fsm.ron", &PATROL.replace("500", ms));
    }
    assert_eq!(game.calls(npc), "");
    game.step(200);
    assert_eq!(game.calls(npc), "left Patrol/Patrol/Out");
    logs::assert_none_about("outer");
}

#[test]
fn a_chart_runs_once_its_missing_and_then_broken_part_is_mended() {
    let mut game = Game::new(&[("waits.fsm.ron", &including("late.fsm.ron"))]);
    let npc = game.load::<Npc>("waits.fsm.ron");
    game.wait(|_| !logs::about("waits.fsm.ron:1:35: error: cannot read `late.fsm.ron`").is_empty());
    game.write("late.fsm.ron", &PATROL.replace("to: \"Back", "to: \"Bakc"));
    game.wait(|_| !logs::about("late.fsm.ron:2:64: error").is_empty());
    game.write("late.fsm.ron", PATROL);
    game.wait_for::<Npc>(npc, "Patrol/Out");
}

#[test]
fn charts_that_come_to_include_each_other_are_refused_and_recover() {
    let (a, b) = ("cycle_a.fsm.ron", "cycle_b.fsm.ron");
    let mut game = Game::new(&[(a, &including(b)), (b, PATROL)]);
    let npcs = [a, b].map(|path| game.running(path));
    game.write(b, &including(a));
    game.wait(|_| !logs::about("a cycle, `cycle_a.fsm.ron`").is_empty());
    assert!(game.npc(npcs[0]).is_in("Patrol/Out"));

    game.edit(&npcs, a, PATROL);
    game.edit(&npcs, a, &PATROL.replace("500", "400"));
    assert_eq!(npcs.map(|npc| game.npc(npc).current_name()), [Some("Out"), Some("Patrol/Out")]);
}
