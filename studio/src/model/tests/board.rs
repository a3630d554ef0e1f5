//! A board's port: resets that are missed, gaps, text, and its recording.

use std::time::Duration;

use detent_trace::Need;

use crate::model::{
    Happening, Kind, Session,
    samples::{Board, Input, file},
};

/// A board that has run for some seconds, and a session that has heard all of it.
fn heard() -> (Board, Session) {
    let (mut board, mut session) = (Board::started(), Session::new(1, Kind::Board, "port".into()));
    board.wait(5000).send(Input::Menu);
    session.read_port(&board.take());
    (board, session)
}

fn wait(session: &mut Session, ms: u64) {
    session.heard_at -= Duration::from_millis(ms);
}

fn replug(session: &mut Session, after_ms: u64) {
    session.close();
    wait(session, after_ms);
    session.is_open = true;
}

/// The time and the leaves of each entry, or `?` where they are not known.
fn past(session: &Session) -> Vec<(u64, String)> {
    let entries = session.machines.values().flat_map(|history| &history.entries);
    let described = entries.map(|entry| {
        let leaves = entry.config.leaves().map(|row| entry.config.chart.name_of(row));
        (entry.time_ms, if entry.config.is_known { leaves.collect() } else { "?".into() })
    });
    described.collect()
}

fn log(session: &Session) -> Vec<(u64, &str)> {
    session.log.iter().map(|line| (line.time_ms, &*line.text)).collect()
}

#[test]
fn a_boot_that_is_missed_is_a_reset_and_not_a_loss() {
    let boot = Board::started().take();
    // The port opens in the middle of the description, or after it.
    for missed in [boot.len() / 2, boot.len()] {
        let (_, mut session) = heard();
        replug(&mut session, 3000);
        let mut board = Board::started();
        board.wait(10).send(Input::Menu).wait(700).send(Input::Back).machine.trace().describe();
        session.read_port(&board.take()[missed..]);

        assert_eq!((session.damage.lost_frames, session.tables.len()), (0, 1));
        let past = past(&session);
        let [menu, idle] =
            ["Menu", "Idle"].map(|name| past.iter().rfind(|it| it.1 == name).unwrap().0);
        assert!(menu >= 7300 && idle == menu + 700, "{past:?}");
        assert_eq!(past.iter().rfind(|it| it.0 < 7000).unwrap().1, "?");
    }
}

#[test]
fn after_lost_frames_a_state_is_unknown_until_the_board_has_been_asked() {
    let (mut board, mut session) = heard();
    board.wait(10).send(Input::Back).take();
    session.read_port(&board.wait(20).send(Input::Junk).take());
    assert_eq!(session.need(), Need::Description);
    board.machine.trace().describe();
    session.read_port(&board.wait(0).take());
    assert!(past(&session).contains(&(5000, "?".into())));
    let config = &session.machines.values().next().unwrap().last().config;
    assert_eq!(config.clock(&config.visits[0], 6000), Some(990));
    assert_eq!((session.damage.lost_frames, session.need()), (1, Need::Confirmation));
}

#[test]
fn a_board_that_has_run_for_50_days_is_shown_with_its_time_and_what_was_missed() {
    let (mut board, mut session) = (Board::started(), Session::new(1, Kind::Board, "port".into()));
    board.send(Input::Both).machine.update(&mut false, u32::MAX);
    board.take();
    session.read_port(&board.wait(8000).take());
    assert_eq!(past(&session).last(), Some(&(u64::from(u32::MAX) + 8000, "UpOpen".into())));
    let entries = &session.machines.values().next().unwrap().entries;
    assert!(entries.iter().any(|it| it.happening == Happening::Lost(3)));
}

#[test]
fn other_firmware_whose_boot_is_missed_never_has_the_old_names() {
    use detent_core::prelude::*;

    use crate::model::samples::Robot;

    table! { static OTHER: Table<Robot> { Open { on Go => Shut; } Shut {} } }
    let (_, mut session) = heard();
    replug(&mut session, 3000);
    let bytes = std::cell::RefCell::new(Vec::new());
    let mut board = machine!(OTHER).with_trace(0, |frame: &[u8]| bytes.borrow_mut().extend(frame));
    board.start(&mut false).unwrap();
    bytes.take();
    board.send(&mut false, Input::Go);
    session.read_port(&bytes.take());
    assert_eq!(past(&session).last().unwrap().1, "?");
    board.update(&mut false, 8000);
    session.read_port(&bytes.take());
    assert_eq!(past(&session).last().unwrap().1, "Shut");
}

#[test]
fn text_is_shown_with_no_frame_after_it_even_if_it_cuts_one_short() {
    let (mut board, mut session) = heard();
    session.read_port(b"\x1b[31mlow\x1b[0m battery\r\nno end");
    assert_eq!(log(&session).iter().map(|it| it.1).collect::<Vec<_>>(), ["low battery"]);
    session.settle_port();
    session.read_port(&board.send(Input::Back).take()[..4]);
    session.read_port(b"panicked at main.rs:7\n");
    session.settle_port();
    let texts: Vec<_> = log(&session).iter().map(|it| it.1).collect();
    assert_eq!(texts[..2], ["low battery", "no end"]);
    assert!(texts[2].ends_with("panicked at main.rs:7"));
}

#[test]
fn a_recording_has_the_log_the_gaps_and_the_times_that_were_shown() {
    let mut silent = Session::new(1, Kind::Board, "port".into());
    silent.close();
    assert!(silent.tape.is_empty());

    let (_, mut session) = heard();
    wait(&mut session, 4000);
    session.read_port(b"boot 2\n");
    session.read_port(&Board::started().wait(40).send(Input::Menu).take());
    replug(&mut session, 2000);
    let mut board = Board::started();
    board.take();
    session.read_port(&board.wait(5).send(Input::Both).take());
    wait(&mut session, 900);
    session.read_port(b"panic\n");
    session.close();

    let opened = file(&session.recording());
    assert_eq!((past(&opened), log(&opened)), (past(&session), log(&session)));
    assert_eq!(opened.now_ms(), session.now_ms());
    assert!(log(&opened)[0].0 >= 9000 && opened.damage.lost_frames == 0);
}

#[test]
fn version_1_of_a_boards_recording_opens_and_prints() {
    let golden = include_bytes!("../../../../tests/golden/board-recording-v1.detent");
    let opened = file(golden);
    assert_eq!(log(&opened), [(9000, "boot 2"), (11_940, "panic")]);
    let known: Vec<_> = past(&opened).into_iter().filter(|it| it.1 == "Menu").collect();
    assert_eq!(known, [(5000, "Menu".into()), (9040, "Menu".into())]);

    let mut reader = detent_trace::TraceReader::new();
    let lines = [reader.read(golden), reader.finish()].concat();
    let lines: Vec<_> = lines.iter().map(ToString::to_string).collect();
    assert!(lines.contains(&"| panic".into()) && !lines.iter().any(|it| it.starts_with('[')));
}
