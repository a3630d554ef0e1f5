mod board;

use detent_core::Status;
use fastrand::Rng;

use super::{
    Kind, Session, Spot,
    breakpoints::Breakpoint,
    samples::{Board, Input, file, frame},
    tape::Tape,
};
use crate::limits::{FEEDS, HISTORY_BYTES, TAPE_BYTES};

#[test]
fn a_boards_active_states_and_clocks_are_worked_out_exactly() {
    for seed in 0..100 {
        let (mut board, mut rng) = (Board::started(), Rng::with_seed(seed));
        let mut session = Session::new(1, Kind::File, String::new());
        for call in 0..200 {
            board.do_anything(&mut rng);
            session.read(&board.take());
            let config = &session.machines.values().next().unwrap().last().config;
            let clock = |visit| config.clock(visit, board.now_ms.into()).unwrap();
            let active: Vec<_> =
                config.visits.iter().map(|it| (config.chart.name_of(it.row), clock(it))).collect();
            assert_eq!(
                active,
                board.machine.active().collect::<Vec<_>>(),
                "seed {seed}, call {call}"
            );
        }
    }
}

#[test]
fn a_long_trace_keeps_its_newest_part_within_the_limit() {
    let mut board = Board::started();
    let mut session = Session::new(1, Kind::File, String::new());
    board.send(Input::Both);
    while !session.damage.has_dropped_history {
        (0..500).for_each(|_| _ = board.send(Input::Again).wait(1));
        session.read(&board.take());
    }
    let history = session.machines.values().next().unwrap();
    assert!(history.bytes <= HISTORY_BYTES && history.entries[0].time_ms > 0);
    assert_eq!(history.last().time_ms, u64::from(board.now_ms) - 1);
}

#[test]
fn a_long_tape_keeps_what_is_needed_to_read_the_rest() {
    let mut tape = Tape::default();
    tape.add(b"description", true);
    (0..40_000).for_each(|_| tape.add(&[1; 1000], false));
    tape.add(b"last", false);
    let recording = tape.recording(None);
    assert!(recording.starts_with(b"\0description\0") && recording.ends_with(b"\0last\0"));
    assert!((TAPE_BYTES * 9 / 10..=TAPE_BYTES).contains(&recording.len()));
}

#[test]
fn too_many_sources_and_a_later_version_are_refused_with_the_reason() {
    let sources = (0..=FEEDS).flat_map(|it| frame(&[it as u8 | 128, (it >> 7) as u8 + 1, 0, 0, 4]));
    assert!(file(&sources.collect::<Vec<_>>()).problem.unwrap().contains("more than 4096"));
    assert!(file(&frame(&[0, 0, 0, 0, 3, 0])).problem.unwrap().contains("version 3"));
}

#[test]
fn a_description_that_is_sent_again_is_kept_once() {
    let mut board = Board::started();
    (0..5).for_each(|_| board.machine.trace().describe());
    assert_eq!(file(&board.take()).tables.len(), 1);
}

#[test]
fn a_breakpoint_on_a_choice_waits_for_each_branch() {
    let session = file(&Board::started().take());
    let chart = &session.tables[0].chart;
    let (choice, _) = chart.indexed_rules().find(|(_, rule)| rule.is_choice()).unwrap();
    let breakpoint = Breakpoint::new(1, chart, Spot::Rule(choice), None).unwrap();
    assert_eq!(breakpoint.text, "Work: after 900 ms → choose");
    let branches = [choice + 1, choice + 2].map(detent_trace::studio::Place::Rule);
    assert_eq!(breakpoint.places(chart), branches);
}
