//! Edits to charts that have what version 2 added.

use bevy_asset::AssetServer;
use bevy_detent::prelude::*;
use bevy_ecs::prelude::*;

use crate::{assets::game::*, logs};

#[test]
fn a_refused_reload_logs_one_message() {
    let mut game = Game::new(&[("refused.fsm.ron", NPC)]);
    let npc = game.running("refused.fsm.ron");
    game.write("refused.fsm.ron", &NPC.replace("note", "nose"));
    game.wait(|_| !logs::about("refused.fsm.ron").is_empty());
    // Bevy tries a refused file again at once. That is over by the time that the next edit has loaded.
    game.edit(&[npc], "refused.fsm.ron", &NPC.replace("Idle", "Busy"));
    let mut lines = logs::about("refused.fsm.ron");
    // The watcher may report one save twice.
    lines.dedup();
    assert!(
        matches!(&lines[..], [line] if line.contains("there is no callback `nose(in)`")),
        "{lines:#?}"
    );
}

#[test]
fn an_argument_follows_an_edit() {
    let chart = r#"(states: [(name: "Fight", rules: [(when: "health_below(0.3)", to: "Flee")]), (name: "Flee")])"#;
    let mut game = Game::new(&[("brave.fsm.ron", chart)]);
    let npc = game.running("brave.fsm.ron");
    game.step(100);
    game.edit(&[npc], "brave.fsm.ron", &chart.replace("0.3", "0.4"));
    assert_eq!(game.active(npc), "Fight 100");
    game.edit(&[npc], "brave.fsm.ron", &chart.replace("0.3", "0.6"));
    game.step(0);
    assert!(game.npc(npc).is_in("Flee"));
}

#[test]
fn a_rollback_to_before_an_edit_runs_the_newest_chart_and_a_replica_keeps_its_visit() {
    let mut game = Game::new(&[("rolled.fsm.ron", r#"(states: [(name: "Rest")])"#)]);
    let npc = game.running("rolled.fsm.ron");
    let before = game.npc(npc).clone();
    let replica = game.app.world_mut().spawn((before.clone(), Replica)).id();
    let spark = game.app.world_mut().spawn(DespawnOnStateExit::new::<Npc>(replica, "Rest")).id();
    game.edit(&[npc, replica], "rolled.fsm.ron", r#"(states: [(name: "Work"), (name: "Rest")])"#);

    *game.entity(npc).get_mut().unwrap() = before;
    game.step(0);
    assert_eq!(game.npc(npc), game.npc(replica));
    assert_eq!(game.npc(npc).table().unwrap().states().count(), 2);
    assert!(game.app.world().get_entity(spark).is_ok());
}

#[test]
fn a_held_event_of_the_files_own_outlasts_an_edit() {
    let chart = r#"(events: ["Job", "Bell"], states: [
        (name: "Busy", hold: "Job", rules: [(on: "Bell", to: "Free")]),
        (name: "Free", rules: [(on: "Job", to: "Work")]),
        (name: "Work"),
    ])"#;
    let mut game = Game::new(&[("held.fsm.ron", chart)]);
    let npc = game.running("held.fsm.ron");
    game.entity(npc).send_named::<Npc>("Job");
    game.edit(
        &[npc],
        "held.fsm.ron",
        &chart.replace(r#"["Job", "Bell"]"#, r#"["Bell", "New", "Job"]"#),
    );
    game.entity(npc).send_named::<Npc>("Bell");
    assert!(game.npc(npc).is_in("Work"));
}

#[derive(Component, Clone)]
struct Firing;

/// A chart whose parallel state has these regions. Each moves from its first state to its second after
/// 100 ms, and stays there.
fn with_regions(regions: &[&str]) -> String {
    let notes = r#"enter: "note(enter)", exit: "note(exit)""#;
    let region = |name| {
        format!(
            "(name: {name}, {notes}, initial: {name}1, states: [
                (name: {name}1, {notes}, rules: [(after: 100, to: {name}2)]), (name: {name}2, {notes})]),"
        )
    };
    format!(
        "(states: [(name: Alive, parallel: true, states: [{}])])",
        regions.iter().map(region).collect::<String>()
    )
}

#[test]
fn an_edit_that_adds_moves_or_removes_a_region_carries_machines_over() {
    const FILE: &str = "regions.fsm.ron";
    let mut game = Game::with(&[(FILE, &with_regions(&["Legs", "Gun"]))], |app, assets| {
        app.add_plugins((assets, npcs().with_state_component("Gun2", Firing)));
    });
    let npc = game.running(FILE);
    game.step(100);
    game.step(30);
    game.calls(npc);
    let flash = game.app.world_mut().spawn(DespawnOnStateExit::new::<Npc>(npc, "Gun2")).id();
    let is_firing = |game: &mut Game| {
        (game.entity(npc).contains::<Firing>(), game.app.world().get_entity(flash).is_ok())
    };

    game.edit(&[npc], FILE, &with_regions(&["Voice", "Legs", "Gun"]));
    assert_eq!(
        game.active(npc),
        "Alive 130, Voice 0, Voice1 0, Legs 130, Legs2 30, Gun 130, Gun2 30"
    );
    assert_eq!(game.calls(npc), "enter Voice, enter Voice1");

    game.step(10);
    game.edit(&[npc], FILE, &with_regions(&["Gun", "Voice", "Legs"]));
    assert_eq!(
        game.active(npc),
        "Alive 140, Gun 140, Gun2 40, Voice 10, Voice1 10, Legs 140, Legs2 40"
    );
    assert_eq!((&*game.calls(npc), is_firing(&mut game)), ("", (true, true)));

    game.edit(&[npc], FILE, &with_regions(&["Voice", "Legs"]));
    assert_eq!(game.active(npc), "Alive 140, Voice 10, Voice1 10, Legs 140, Legs2 40");
    assert_eq!((&*game.calls(npc), is_firing(&mut game)), ("", (false, false)));
    game.step(90);
    assert_eq!(game.calls(npc), "exit Voice1, enter Voice2");
}

#[test]
fn an_edit_that_nests_regions_or_ends_them_carries_machines_over() {
    const FILE: &str = "nested.fsm.ron";
    let mut game = Game::new(&[(
        FILE,
        "(states: [(name: Alive, initial: Legs, states: [(name: Legs), (name: Gun)])])",
    )]);
    let npc = game.running(FILE);
    for (children, expected) in [
        ("parallel: true, states: [(name: Legs), (name: Gun)]", "Alive 10, Legs 10, Gun 0"),
        (
            "parallel: true, states: [(name: Legs), (name: Arms, parallel: true, states: [(name: Torch), (name: Gun)])]",
            "Alive 20, Legs 20, Arms 10, Torch 0, Gun 10",
        ),
        ("initial: Gun, states: [(name: Legs), (name: Gun)]", "Alive 30, Legs 30"),
    ] {
        game.step(10);
        game.edit(&[npc], FILE, &format!("(states: [(name: Alive, {children})])"));
        assert_eq!(game.active(npc), expected);
    }
}

#[test]
fn with_no_watcher_a_reload_by_hand_reads_the_parts_again() {
    let chart = r#"(states: [(name: "A", include: "part.fsm.ron")])"#;
    let mut game =
        Game::with(&[("by_hand.fsm.ron", chart), ("part.fsm.ron", NPC)], |app, mut assets| {
            assets.watch_for_changes_override = Some(false);
            app.add_plugins((assets, npcs()));
        });
    let npc = game.running("by_hand.fsm.ron");
    game.write("part.fsm.ron", &NPC.replace("Idle", "Busy"));
    game.app.world().resource::<AssetServer>().reload("by_hand.fsm.ron");
    game.wait_for::<Npc>(npc, "A/Busy");
}
