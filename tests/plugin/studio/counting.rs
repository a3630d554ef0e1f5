//! What a recording holds.

use bevy_app::App;
use bevy_detent::{StudioPlugin, TraceReader, prelude::*};
use bevy_ecs::prelude::*;
use detent_trace::studio::{Census, Counted, List, Note, Wait};

use crate::studio::{game::*, stand_in::Heard};

fn record(play: impl FnOnce(&mut App)) -> Heard {
    record_with(FsmPlugin::default(), play)
}

fn record_with(lamps: FsmPlugin<Lamp>, play: impl FnOnce(&mut App)) -> Heard {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut app =
        game_with(lamps, Some(StudioPlugin::recording_to(file.path()).with_name("Lamps")));
    play(&mut app);
    drop(app);
    let mut heard = Heard::default();
    heard.read(&std::fs::read(file.path()).unwrap());
    assert_eq!(heard.lost, 0);
    heard
}

fn printed(bytes: &[u8]) -> Vec<String> {
    let mut reader = TraceReader::new();
    let lines = [reader.read(bytes), reader.finish()].concat();
    lines.iter().map(ToString::to_string).collect()
}

fn watched(heard: &Heard) -> Vec<Entity> {
    let notes = heard.notes.iter().filter_map(|(_, note)| match note {
        Note::Machine { entity, .. } => Some(entity_of(*entity)),
        _ => None,
    });
    notes.collect()
}

#[test]
fn a_census_counts_every_machine_and_every_transition() {
    let heard = record(|app| {
        let lamps: Vec<_> = (0..3000).map(|_| lamp(app, 60_000)).collect();
        run(app, 1);
        for &lamp in &lamps[..1000] {
            app.world_mut().entity_mut(lamp).send::<Lamp>(Switch::Press);
        }
        for &lamp in &lamps[990..1020] {
            app.world_mut().entity_mut(lamp).request(Lamp::On);
        }
        run(app, 30);
    });
    let crowd = heard.crowd();
    assert_eq!(crowd.census.machines, 3000);
    assert_eq!(crowd.counts[&Counted::Present], [(0, 1980), (1, 1020)]);
    assert_eq!(crowd.counts[&Counted::Entered], [(0, 3000), (1, 1020)]);
    assert_eq!(crowd.counts[&Counted::Fired], [(0, 1000)]);
    assert_eq!(crowd.counts[&Counted::Asked], [(1, 20)]);
}

/// With messages on, every transition is traced. Without, a crowd's plain moves are not.
#[test]
fn moves_that_are_not_traced_are_told_the_same() {
    assert_eq!(LAMP.memory_bytes(), 0);
    let [untraced, traced] = [FsmPlugin::default(), FsmPlugin::default()].map(|it| {
        record_with(it, |app| {
            (0..300).for_each(|number| _ = lamp(app, number % 3 * 20));
            run(app, 30);
        })
    });
    assert_eq!(untraced.crowd().counts[&Counted::Fired], [(1, 1300), (2, 1300)]);
    assert_eq!(untraced.crowd().counts, traced.crowd().counts);
    assert_eq!(printed(&untraced.bytes), printed(&traced.bytes));
}

#[test]
fn the_stuck_and_the_flapping_are_named() {
    let (mut still, mut flapping) = (Entity::PLACEHOLDER, Entity::PLACEHOLDER);
    let heard = record(|app| {
        (still, flapping) = (lamp(app, 1), lamp(app, 0));
        let late = lamp(app, 60_000);
        run(app, 500);
        app.world_mut().entity_mut(late).request(Lamp::On);
        run(app, 526);
    });
    let listed = heard.crowd().listed.into_iter();
    let listed: Vec<_> = listed.map(|(list, it)| (list, entity_of(it.entity), it.figure)).collect();
    assert_eq!(listed, [(List::Stuck, still, 10_250), (List::Flapping, flapping, 100)]);
}

#[test]
fn the_first_of_a_table_are_watched_and_so_are_those_that_record() {
    let mut lamps = Vec::new();
    let heard = record(|app| {
        lamps = (0..40).map(|_| lamp(app, 1)).collect();
        run(app, 1);
        app.world_mut().entity_mut(lamps[30]).insert(RecordTransitions::default());
        run(app, 30);
    });
    assert_eq!(watched(&heard), [&lamps[..16], &[lamps[30]]].concat());
}

fn short_play(app: &mut App) {
    let lamp = lamp(app, 50);
    app.world_mut().entity_mut(lamp).insert(Name::new("Porch"));
    run(app, 4);
    app.world_mut().entity_mut(lamp).send::<Lamp>(Switch::Dim(1)).send::<Lamp>(Switch::Press);
    run(app, 6);
    app.world_mut().despawn(lamp);
    run(app, 20);
}

#[test]
fn a_recording_prints_as_a_chips_trace_does() {
    let expected = [
        "[2]       0 ms  start in Off",
        "[2]      10 ms  in Off: guard is_blown said no to On (3 times)",
        "[2]      40 ms  in Off: no rule for event `Dim`",
        "[2]      40 ms  Off -> On: event Press",
        "[2]      80 ms  On -> Off: timeout fuse",
        "[2]      90 ms  in Off: guard is_blown said no to On",
    ];
    assert_eq!(printed(&record(short_play).bytes), expected);
}

#[test]
fn the_golden_file_of_version_1_reads_as_a_new_recording_does() {
    let (mut golden, mut new) = (Heard::default(), record(short_play));
    golden.read(include_bytes!("../../golden/recording-v1.detent"));
    // How often a game tells the time is no part of the format.
    for heard in [&mut golden, &mut new] {
        heard.notes.retain(|it| !matches!(it.1, Note::Frame { number: 2.., .. }));
    }
    // Bevy's resources take entities too, so the lamp's is not always the same.
    for (_, note) in golden.notes.iter_mut().chain(&mut new.notes) {
        if let Note::Machine { entity, .. } = note {
            *entity = 0;
        } else if let Note::Table { type_name, .. } = note {
            *type_name = type_name.replace("plugin::", "");
        }
    }
    assert_eq!((printed(&golden.bytes), golden.notes), (printed(&new.bytes), new.notes));
}

#[test]
fn a_timer_that_a_function_gives_has_its_length_and_steady_clocks_are_not_sent_again() {
    let heard = record(|app| {
        let lamp = lamp(app, 5000);
        app.world_mut().entity_mut(lamp).start_in(Lamp::On);
        run(app, 300);
    });
    let positions = heard.notes.iter().filter_map(|(_, note)| match note {
        Note::Position(it) => Some(it.timers.iter().map(|it| (it.wait, it.length)).collect()),
        _ => None,
    });
    // It is watched from the end of its first frame, so it is the second that tells the length.
    assert_eq!(positions.collect::<Vec<Vec<_>>>(), [vec![], vec![(Wait::After, 5000)]]);
}

#[derive(Clone)]
struct Idle;

impl NamedState<Lamp> for Idle {
    fn update(&mut self, _: &mut Me<Lamp>, _: &mut Ctx<Lamp>) {}
}

#[test]
fn named_machines_with_the_same_states_share_a_table() {
    let heard = record(|app| {
        for names in [["A", "B"], ["A", "B"], ["B", "A"]] {
            let mut machine = StateMachine::<Lamp>::named("Jukebox");
            names.into_iter().for_each(|name| machine.add(name, Idle).unwrap());
            app.world_mut().spawn((Fuse(1), machine));
        }
        run(app, 1);
    });
    assert_eq!(heard.notes.iter().filter(|it| matches!(it.1, Note::Table { .. })).count(), 2);
    assert_eq!(heard.crowd().counts[&Counted::Present], [(0, 2)]);
}

#[test]
fn the_game_plays_the_same_with_the_plugin() {
    let play = |app: &mut App| {
        let lamps: Vec<_> = (0..100).map(|fuse| lamp(app, fuse * 7)).collect();
        for frame in 0..200 {
            app.world_mut().entity_mut(lamps[frame * 13 % 100]).send::<Lamp>(Switch::Press);
            app.update();
        }
        lamps.iter().map(|&lamp| format!("{:?}", machine(app, lamp))).collect::<Vec<_>>()
    };
    let without = play(&mut game(None));
    record(|app| assert_eq!(play(app), without));
}

/// Each of these machines has a table of its own, as each edit of a chart file has.
fn jukebox(app: &mut App, number: usize) -> Entity {
    let mut machine = StateMachine::<Lamp>::named("Jukebox");
    machine.add(format!("Song {number}"), Idle).unwrap();
    app.world_mut().spawn((Fuse(1), machine)).id()
}

#[test]
fn tables_that_no_machine_runs_make_room_for_new_ones() {
    let heard = record(|app| {
        for number in 0..1100 {
            let jukebox = jukebox(app, number);
            run(app, 1);
            app.world_mut().despawn(jukebox);
        }
        (0..7).for_each(|_| _ = lamp(app, 1));
        run(app, 30);
    });
    let last = heard.notes.iter().rev().find(|it| matches!(it.1, Note::Census(_)));
    assert!(matches!(last, Some((_, Note::Census(Census { machines: 7, .. })))), "{last:?}");
    assert!(!heard.notes.iter().any(|it| matches!(it.1, Note::TooManyTables { .. })));
}

#[test]
fn too_many_tables_at_once_are_said_to_be() {
    let heard = record(|app| {
        (0..1100).for_each(|number| _ = jukebox(app, number));
        run(app, 2);
    });
    assert!(heard.notes.iter().any(|it| matches!(it.1, Note::TooManyTables { .. })));
}
