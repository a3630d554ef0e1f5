use fastrand::Rng;
use serde_json::{Value, json};

use super::{Focus, Shown, Subject};
use crate::hub::Sessions;
use crate::model::{
    Cursor, Session,
    samples::{Board, Input, file, frame, plain_frames},
};

const GOLDEN: &[u8] = include_bytes!("../../../tests/golden/recording-v1.detent");

fn shown(session: &Session, subject: Subject, time_ms: u64, span_ms: u64) -> Value {
    let at = Some(Cursor { time_ms, serial: None });
    let focus = Focus { subject: Some(subject), at, span_ms, ..Focus::default() };
    serde_json::to_value(Shown::new(&Sessions::default(), session, &focus)).unwrap()
}

fn first_machine(bytes: &[u8], time_ms: u32) -> Value {
    let session = file(bytes);
    let id = session.machines.keys().next().unwrap().clone();
    shown(&session, Subject::Machine(id), time_ms.into(), 10_000)
}

/// A list of the machine's view, as `rule: text`.
fn lines(view: &Value, list: &str) -> Vec<String> {
    let text = |it: &Value| it.as_str().unwrap_or("").to_owned();
    let lines = view["machine"][list].as_array().unwrap().iter();
    lines.map(|it| format!("{}: {}", text(&it["line"]), text(&it["text"]))).collect()
}

#[track_caller]
fn assert_has(lines: &[String], expected: &[&str]) {
    for line in expected {
        assert!(lines.iter().any(|it| it == line), "no `{line}` in {lines:#?}");
    }
}

#[test]
fn timers_and_windows_say_how_long() {
    let mut board = Board::started();
    board.wait(30).send(Input::Later);
    let early = lines(&first_machine(&board.as_game(), 40), "reasons");
    assert_has(
        &early,
        &[
            "on Hop during 100..400 ms → Lift: Waits for `Hop`. Its window opens in 60 ms",
            "every 500 ms do beep: 460 ms left of 500 ms",
            "after 50 ms do beep: 10 ms left of 50 ms",
            "hold Later for 300 ms: Is holding `Later` until a state takes it",
        ],
    );
    board.wait(570);
    let late = lines(&first_machine(&board.as_game(), 600), "reasons");
    assert_has(
        &late,
        &[
            "on Hop during 100..400 ms → Lift: Waits for `Hop`. Its window closed 201 ms ago",
            "every 500 ms do beep: 400 ms left of 500 ms",
            "after 50 ms do beep: Has fired, and does so once in a visit",
            "hold Later for 300 ms: Will hold `Later` if it comes",
        ],
    );
}

#[test]
fn an_event_that_nobody_took_says_why() {
    let mut board = Board::started();
    board.send(Input::Later).wait(10).send(Input::Go).wait(10).send(Input::Junk).wait(400);
    let view = first_machine(&board.take(), 420);
    assert_has(
        &lines(&view, "reasons"),
        &["on Go when is_ready → Work: Guard is_ready said no to Work (at 0:00.010)"],
    );
    assert_eq!(
        lines(&view, "untaken"),
        [
            ": Nobody took `Later` in the time that it was held",
            ": Nobody took `Junk`: there was no rule for it in Idle",
            ": Nobody took `Go`: guard is_ready said no to Work",
        ]
    );
}

#[test]
fn a_rule_names_the_one_that_won_instead() {
    let mut board = Board::started();
    board.is_ready = true;
    board.send(Input::Go).wait(10).wait(190).wait(10);
    let bytes = board.take();
    assert_has(
        &lines(&first_machine(&bytes, 10), "reasons"),
        &[
            "when is_ready → Walk: Passed over, because Walk is already active",
            "done → Idle: Waits until Work reaches a final state",
        ],
    );
    assert_eq!(
        lines(&first_machine(&bytes, 210), "rivals"),
        ["when is_ready → Done: Not tried, because Work's rule `when is_ready → Walk` came first"]
    );

    let mut board = Board::started();
    board.send(Input::Both).wait(5).send(Input::Clash);
    assert_eq!(
        lines(&first_machine(&board.take(), 5), "rivals"),
        [
            "on Clash → Menu: Dropped for Up's rule `on Clash → Idle`, of an earlier region (at 0:00.005)"
        ]
    );
}

#[test]
fn each_level_of_each_region_has_a_lane_and_short_visits_are_merged() {
    let mut board = Board::started();
    board.wait(1000).send(Input::Both).wait(1000);
    (0..100).for_each(|_| _ = board.send(Input::Hop).send(Input::Go).wait(1));
    board.wait(900).send(Input::Junk);
    let view = first_machine(&board.take(), 3000);
    let lanes = view["timeline"]["lanes"].as_array().unwrap().iter();
    let spans = |lane: &Value| {
        let spans = lane["spans"].as_array().unwrap().iter();
        spans.map(|it| json!([it["name"], it["fromMs"], it["toMs"]])).collect::<Vec<_>>()
    };
    let expected = json!([
        ["Level 1", [["Idle", 0, 1000], ["Both", 1000, 3000]]],
        ["Level 2", [["Arm", 1000, 3000]]],
        [
            "Level 3",
            [
                ["Up", 1000, 2000],
                ["Down", 2000, 2070],
                ["Up", 2070, 2070],
                ["Down", 2070, 3000],
                ["Up", 3000, 3000]
            ]
        ],
        ["Region 2, level 2", [["Eye", 1000, 3000]]],
        ["Region 2, level 3", [["Open", 1000, 2000], [null, 2000, 2099], ["Open", 2099, 3000]]],
    ]);
    assert_eq!(Value::from_iter(lanes.map(|lane| json!([lane["label"], spans(lane)]))), expected);
}

#[test]
fn the_golden_recording_opens() {
    let view = first_machine(GOLDEN, 60);
    assert_eq!((&view["machine"]["name"], &view["notices"]), (&json!("Porch"), &json!([])));
    assert_eq!(lines(&view, "reasons"), ["after fuse → Off: 20 ms left of 50 ms"]);
}

#[test]
fn nonsense_in_sound_frames_still_gives_a_view() {
    let (mut board, mut rng) = (Board::started(), Rng::with_seed(1));
    (0..60).for_each(|_| board.do_anything(&mut rng));
    let samples =
        [plain_frames(&board.take()), plain_frames(&board.as_game()), plain_frames(GOLDEN)];
    let mut machines = 0;
    for round in 0..1500 {
        let mut frames = samples[round % 3].clone();
        for _ in 0..rng.usize(1..30) {
            let (one, other) = (rng.usize(..frames.len()), rng.usize(..frames.len()));
            let at = rng.usize(..frames[one].len());
            match rng.u8(..8) {
                0 => frames.swap(one, other),
                1 => frames[one] = frames[other].clone(),
                2 => frames[one].insert(at, 255),
                3 => frames[one][at] = rng.u8(..),
                _ => frames[one][at] = rng.u8(..16),
            }
        }
        let session = file(&frames.iter().flat_map(|it| frame(it)).collect::<Vec<_>>());
        let crowds = session.tables.iter().map(|it| Subject::Crowd {
            type_name: it.chart.type_name.clone(),
            table: it.chart.name.clone(),
        });
        for subject in session.machines.keys().cloned().map(Subject::Machine).chain(crowds) {
            let view = shown(&session, subject, rng.u64(..=session.now_ms()), rng.u64(..20_000));
            machines += usize::from(view["machine"].is_object());
        }
    }
    assert!(machines > 500);
}
