//! A live trace, read back and compared with the recorder.

use std::cell::{Cell, RefCell};

use detent_core::{MaybeRecorder, Memory, Queue, TraceSink, prelude::*};
use detent_trace::{TraceLine, TraceReader};
use fastrand::Rng;

states! { enum Unit { Idle, Both, Left, A, B, Right, C, D, Menu, Überhitzt } }
events! { enum Input { Go, Hop, Byte(u8), Back, Later, Clash, Junk } }

impl Fsm for Unit {
    type Data = Plain<u32>;
    type Event = Input;
}

fn is_odd(count: &u32, _: &Ctx<Unit>) -> bool {
    count % 2 == 1
}

fn a_guard_whose_name_is_longer_than_what_one_frame_has_room_for(
    count: &u32,
    _: &Ctx<Unit>,
) -> bool {
    count % 5 == 4
}

fn count(count: &mut u32, _: &mut Ctx<Unit>) {
    *count += 1;
}

fn nothing(_: &u32, _: &Ctx<Unit>) -> u32 {
    0
}

table! {
    static UNIT: Table<Unit> {
        stack 1;
        any { on Back => pop; on Byte(1) => push Menu; on Byte(2) do count => Idle; }

        Idle {
            hold Later for 300 ms;
            on Go | Hop => Both;
            on Junk => random { nothing => Menu; };
            when is_odd && a_guard_whose_name_is_longer_than_what_one_frame_has_room_for => Menu;
            every 500 ms do count;
        }
        Both {
            parallel;
            on Later during 100..400 ms => choose { when is_odd => Überhitzt; else => Idle; };
            Left { initial A; A { on Hop => B; on Clash => Idle; } B { after 70 ms => A; } }
            Right { initial C; C { on Hop when !in(B) => D; on Clash => Menu; } D { always => C; } }
        }
        Menu { enter count; after 200 ms => Idle; }
        Überhitzt { final; }
    }
}

type Traced<R> = Machine<Unit, Memory<200>, R, Queue<Input, 8>>;

fn bare() -> Traced<()> {
    Machine::new(&UNIT).with_memory_of().with_queue().with_seed(0)
}

fn play<R: MaybeRecorder>(machine: &mut Traced<R>, seed: u64, calls: usize) {
    use Input::*;
    let (mut rng, data) = (Rng::with_seed(seed), &mut 0);
    machine.start(data).unwrap();
    for _ in 0..calls {
        match rng.u32(..40) {
            0 => _ = machine.request(data, Unit::Idle),
            1 => machine.stop(data),
            2 => machine.update(data, 20_000_000),
            3..8 => _ = machine.start(data),
            8..24 => machine.update(data, rng.u32(..150)),
            _ => {
                let events = [Go, Hop, Byte(1), Byte(2), Back, Later, Later, Clash, Junk];
                machine.send(data, events[rng.u32(..9) as usize].clone());
            }
        }
    }
}

fn recorded(seed: u64, calls: usize) -> Vec<String> {
    let mut machine = bare().with_recorder::<500>();
    play(&mut machine, seed, calls);
    machine.recording().iter().map(|record| record.to_string()).collect()
}

fn frames(seed: u64, calls: usize) -> Vec<Vec<u8>> {
    let mut frames = Vec::new();
    let mut machine = bare().with_trace(0, |frame: &[u8]| frames.push(frame.to_vec()));
    play(&mut machine, seed, calls);
    machine.trace().flush();
    frames
}

fn read(bytes: &[u8]) -> Vec<TraceLine> {
    let mut reader = TraceReader::new();
    let mut lines: Vec<_> = bytes.chunks(7).flat_map(|chunk| reader.read(chunk)).collect();
    lines.extend(reader.finish());
    lines
}

fn printed(bytes: &[u8]) -> Vec<String> {
    read(bytes).iter().map(TraceLine::to_string).collect()
}

fn lost(lines: &[TraceLine]) -> u32 {
    lines
        .iter()
        .map(|line| if let TraceLine::Lost { frames, .. } = line { *frames } else { 0 })
        .sum()
}

#[test]
fn a_capture_prints_as_the_recorder_does() {
    let mut all = String::new();
    for seed in 0..60 {
        let lines = printed(&frames(seed, 150).concat());
        assert_eq!(lines, recorded(seed, 150), "seed {seed}");
        all += &lines.join("\n");
    }
    for words in [
        "times)",
        "push, event Byte",
        "pop, event Back",
        "pattern",
        "during",
        "every weight",
        "expired",
        "dropped the way",
        "already in",
        "finished, so",
        "stop in",
        "room_for said no",
        "Überhitzt",
        "the stack is empty",
        ": always",
        "event Hop",
    ] {
        assert!(all.contains(words), "no record has `{words}`");
    }
}

#[test]
fn a_hook_gets_each_record_in_order_with_its_number() {
    let mut transitions = Vec::new();
    let mut next = 0;
    let mut machine = bare().with_record_hook(|number, record| {
        assert_eq!(number, std::mem::replace(&mut next, number + 1));
        transitions.extend(record.cause().map(|_| record.to_string()));
    });
    play(&mut machine, 3, 150);
    let mut expected = recorded(3, 150);
    expected.retain(|line| {
        !line.contains("ms  in ") && !line.contains("not running") && !line.contains("stack")
    });
    assert!(transitions.len() > 10);
    assert_eq!(transitions, expected);
}

/// A session that needs no random numbers. The golden files hold it.
fn session() -> Vec<u8> {
    use Input::*;
    let (mut bytes, data) = (Vec::new(), &mut 0);
    let mut machine = bare().with_trace(0, |frame: &[u8]| bytes.extend(frame));
    machine.start(data).unwrap();
    for event in [Later, Junk, Junk, Back, Junk, Byte(1), Back, Go, Hop, Later, Clash, Byte(2)] {
        machine.send(data, event);
        machine.update(data, 90);
    }
    machine.update(data, 20_000_000);
    machine.stop(data);
    bytes
}

const VERSION_1: &[u8] = include_bytes!("../../../tests/golden/trace_v1.bin");
const VERSION_2: &[u8] = include_bytes!("../../../tests/golden/trace_v2.bin");

#[test]
fn every_version_is_read_and_the_newest_is_written() {
    let text: Vec<_> = include_str!("../../../tests/golden/trace_v1.txt").lines().collect();
    assert_eq!(printed(VERSION_1), text);
    assert_eq!(printed(VERSION_2), text);
    assert_eq!(session(), VERSION_2);
}

#[test]
fn version_1_has_numbers_for_names_after_a_boot_that_was_missed() {
    let records = VERSION_1.len() - 200;
    let lines = printed(&[VERSION_1, &[0], &VERSION_1[records..]].concat());
    let after = &lines[lines.iter().position(|it| it == "-- restarted").unwrap() + 1..];
    assert!(after[0].starts_with("-- no description") && after.len() > 5, "{after:#?}");
    assert!(after[2..].iter().all(|line| line.contains('#')), "{after:#?}");
}

#[test]
fn log_text_between_frames_costs_no_record() {
    let frames = frames(1, 150);
    let mut lines = read(&frames.join(&b"boot: \x1b[1mok\r\n"[..]));
    let logs = lines.extract_if(.., |line| matches!(line, TraceLine::Log(_)));
    let logs: Vec<_> = logs.map(|line| line.to_string()).collect();
    assert_eq!(logs, vec![r"| boot: \u{1b}[1mok"; frames.len() - 1]);
    assert_eq!(lines, read(&frames.concat()));
}

#[test]
fn a_flipped_bit_anywhere_costs_one_record_at_most_and_that_is_shown() {
    let mut bytes = Vec::new();
    let mut machine = bare().with_trace(0, |frame: &[u8]| bytes.extend(frame));
    machine.start(&mut 0).unwrap();
    for _ in 0..4 {
        machine.request(&mut 0, Unit::Menu).unwrap();
        machine.update(&mut 0, 3000);
    }
    (0..2).for_each(|_| machine.update(&mut 0, 8000));
    let records = |bytes: &[u8]| {
        let mut reader = TraceReader::listing_repeats();
        let mut lines = [reader.read(bytes), reader.finish()].concat();
        let lost = lost(&lines) as usize;
        lines.retain(|line| matches!(line, TraceLine::Record { .. }));
        (lines, lost)
    };
    let ((clean, _), mut rng) = (records(&bytes), Rng::with_seed(1));
    for _ in 0..400 {
        let mut bytes = bytes.clone();
        let at = rng.usize(..bytes.len() / 2);
        bytes[at] ^= 1 << rng.u8(..8);
        let (lines, lost) = records(&bytes);
        assert!(lost <= 1 && lines.len() + lost == clean.len(), "byte {at}: {lines:#?}");
        assert!(lines.iter().all(|line| clean.contains(line)), "byte {at}: {lines:#?}");
    }
}

/// A sink whose room the test gives out.
#[derive(Default)]
struct Narrow {
    room: Cell<usize>,
    bytes: RefCell<Vec<u8>>,
}

impl TraceSink for &Narrow {
    fn room(&self) -> usize {
        self.room.get()
    }

    fn write(&mut self, frame: &[u8]) {
        self.room.set(self.room.get() - frame.len());
        self.bytes.borrow_mut().extend(frame);
    }
}

#[test]
fn a_slow_sink_gets_the_description_bit_by_bit_and_no_record_is_lost_to_it() {
    let sink = Narrow { room: 128.into(), ..Narrow::default() };
    let mut machine = bare().with_trace(0, &sink);
    machine.start_in(&mut 0, Unit::Menu).unwrap();
    machine.request(&mut 0, Unit::Überhitzt).unwrap();
    for _ in 0..100 {
        sink.room.set(128);
        machine.update(&mut 0, 1);
    }
    let expected = ["      0 ms  start in Menu", "      0 ms  Menu -> Überhitzt: request"];
    assert_eq!(printed(&sink.bytes.take()), expected);
}

#[test]
fn every_frame_that_a_full_sink_dropped_is_counted() {
    let sink = Narrow { room: 10_000.into(), ..Narrow::default() };
    let mut machine = bare().with_trace(0, &sink);
    machine.start_in(&mut 0, Unit::Menu).unwrap();
    sink.room.set(0);
    // More than the sequence numbers can tell.
    (0..70_000).for_each(|_| machine.restart(&mut 0));
    sink.room.set(200);
    machine.update(&mut 0, 1);
    let expected =
        ["      0 ms  start in Menu", "-- lost 70000 frames", "      1 ms  now in Menu for 1 ms"];
    assert_eq!(printed(&sink.bytes.take()), expected);
}

#[test]
fn a_guard_that_says_no_on_every_update_does_not_flood_the_line() {
    let frames = Cell::new(0);
    let mut machine = bare().with_trace(0, |_: &[u8]| frames.set(frames.get() + 1));
    machine.start(&mut 0).unwrap();
    frames.set(0);
    (0..499).for_each(|_| machine.update(&mut 0, 1));
    assert_eq!(frames.get(), 1);
}

#[test]
fn sources_share_a_line_and_a_reset_is_shown() {
    let bytes = RefCell::new(Vec::new());
    let sink = |frame: &[u8]| bytes.borrow_mut().extend(frame);
    for (source, state) in [(0, Unit::Idle), (300, Unit::Menu), (0, Unit::Menu)] {
        Machine::new(&UNIT)
            .with_trace(source, sink)
            .with_memory_of::<200>()
            .with_seed(0)
            .start_in(&mut 0, state)
            .unwrap();
    }
    assert_eq!(
        printed(&bytes.take()),
        [
            "      0 ms  start in Idle",
            "[300]       0 ms  start in Menu",
            "-- restarted",
            "      0 ms  start in Menu"
        ]
    );
}

/// A frame of source 0, as the format's description has it.
fn frame(sequence: u8, message: &[u8]) -> Vec<u8> {
    let mut plain = [&[0, sequence, 0], message].concat();
    plain.extend(crc::Crc::<u16>::new(&crc::CRC_16_IBM_3740).checksum(&plain).to_le_bytes());
    let mut frame = [0; 80];
    let len = cobs::encode(&plain, &mut frame[1..]);
    frame[..len + 2].to_vec()
}

#[test]
fn what_a_later_release_writes_is_named_and_not_misread() {
    let moved = [6, 5, 0, 0, 0, 1, 1];
    let later_version = [frame(0, &[0, 3, 0]), frame(1, &moved)].concat();
    assert_eq!(read(&later_version), [TraceLine::UnknownVersion { source: 0, version: 3 }]);
    let later_message = [frame(0, &[0, 1, 0]), frame(1, &[99]), frame(2, &moved)].concat();
    let expected =
        ["-- a frame that only a newer release can read", "      5 ms  #0 -> #1: request"];
    assert_eq!(printed(&later_message), expected);
}

#[test]
fn nonsense_in_sound_frames_gives_only_single_lines() {
    let mut rng = Rng::with_seed(1);
    let mut message = || (0..rng.usize(1..12)).map(|_| rng.u8(..14)).collect::<Vec<_>>();
    let bytes: Vec<u8> = (0..20_000).flat_map(|at| frame(at as u8, &message())).collect();
    let lines = printed(&bytes);
    assert!(lines.len() > 1000 && !lines.iter().any(|line| line.contains(char::is_control)));
}

#[test]
fn a_senseless_description_with_the_right_hash_is_read_or_refused() {
    use detent_core::host::{
        Fnv,
        trace::messages::{Message, decode},
    };

    let mut description = Vec::new();
    for mut between in frames(0, 8).into_iter().map(|frame| frame[1..frame.len() - 1].to_vec()) {
        if let Ok((Message::Piece { at }, bytes)) =
            postcard::take_from_bytes(decode(&mut between).unwrap().1)
            && at as usize == description.len()
        {
            description.extend_from_slice(bytes);
        }
    }
    let (mut rng, mut outcomes) = (Rng::with_seed(1), [0; 2]);
    for _ in 0..1000 {
        let mut bytes = description.clone();
        bytes[rng.usize(..description.len())] = rng.u8(..20);
        let hash = Fnv::EMPTY.add(&bytes).0;
        let framed = |message: Vec<u8>| {
            let header = [&[0][..], &(hash as u16).to_le_bytes(), &message].concat();
            detent_core::host::trace::wire::encode(&header, &mut [0; 64]).unwrap().to_vec()
        };
        let hello = postcard::to_extend(&[0, 2, 0, 0, 0, 0, hash, bytes.len() as u32], Vec::new());
        let mut stream = framed(hello.unwrap());
        for (at, piece) in (0_u32..).step_by(32).zip(bytes.chunks(32)) {
            stream.extend(framed(
                [&postcard::to_extend(&(19_u8, at), Vec::new()).unwrap(), piece].concat(),
            ));
        }
        stream.extend(framed(vec![7, 0, 0, 0, 0, 1, rng.u8(..30), 0]));
        let lines = read(&stream);
        assert!(matches!(lines.last(), Some(TraceLine::Record { .. })));
        outcomes[usize::from(lines.len() == 1)] += 1;
    }
    assert!(outcomes.iter().all(|&count| count > 100), "{outcomes:?}");
}
