//! A reader that attaches at any time to a board which Embassy runs, on the mock clock.

use std::{
    cell::{Cell, RefCell},
    future::pending,
};

use detent_core::{
    LiveTrace,
    prelude::*,
    run::{EmbassyClock, SharedMachine, work},
};
use detent_trace::{Need, TraceReader};
use embassy_sync::{blocking_mutex::raw::NoopRawMutex, pipe::Pipe, signal::Signal};
use embassy_time::Timer;

use self::bench::{Bench, stall, take_clock};

#[path = "../../detent_core/tests/firmware/bench.rs"]
#[expect(dead_code, reason = "the core's tests use the rest")]
mod bench;
#[path = "../../detent_core/tests/firmware/executor.rs"]
#[expect(dead_code, reason = "the core's tests use the rest")]
mod executor;

states! { enum Link { Up, Trying, Waiting, Fault, Asleep, Awake } }
impl Fsm for Link {
    type Data = Plain<()>;
    type Event = ();
}

table! {
    /// It makes 100 transitions in its first second, and then none.
    static LINK: Table<Link> {
        Up {
            initial Trying;
            after 995 ms => Fault;
            Trying { after 10 ms => Waiting; }
            Waiting { after 10 ms => Trying; }
        }
        Fault {}
    }
    static BEFORE: Table<Link> { Trying { after 3000 ms => Waiting; } Waiting { after 3000 ms => Trying; } }
    static AFTER: Table<Link> { Asleep { after 3000 ms => Awake; } Awake { after 3000 ms => Asleep; } }
}

type Frames = Pipe<NoopRawMutex, 256>;
type Traced<'a> = machine!(type Link, LINK, LiveTrace<&'a Frames>);
type Shared<'a> = SharedMachine<Traced<'a>, (), EmbassyClock>;

/// A serial line of 115,200 baud, and the reader at its end.
#[derive(Default)]
struct Line {
    reader: RefCell<TraceReader>,
    printed: RefCell<Vec<String>>,
    is_attached: Cell<bool>,
    bytes: Cell<usize>,
}

impl Line {
    /// As a UART does, it sends whether or not anybody listens.
    async fn carry(&self, frames: &Frames) {
        let mut bytes = [0; 11];
        loop {
            let len = frames.read(&mut bytes).await;
            self.bytes.update(|sum| sum + len);
            if self.is_attached.get() {
                let lines = self.reader.borrow_mut().read(&bytes[..len]);
                self.printed
                    .borrow_mut()
                    .extend(lines.iter().map(|line| line.to_string().trim().to_owned()));
            }
            Timer::after_millis(1).await;
        }
    }

    /// The lines so far, of which none is wrong.
    fn take(&self) -> Vec<String> {
        let lines = self.printed.take();
        assert!(!lines.iter().any(|line| line.contains('#')), "{lines:#?}");
        lines.into_iter().filter(|line| !line.ends_with("of noise")).collect()
    }
}

fn shared(machine: Traced<'_>) -> Shared<'_> {
    SharedMachine::new(machine, (), EmbassyClock)
}

/// The time of a line that tells of `Fault`, after checking that its clock began at 995 ms.
fn time_of_fault(line: &str) -> u64 {
    let (time, clock) = line.split_once(" ms  now in Fault for ").expect(line);
    let time_ms: u64 = time.parse().unwrap();
    assert_eq!(clock, format!("{} ms", (time_ms - 995).min(u32::MAX.into())));
    time_ms
}

#[test]
fn on_a_line_of_one_way_it_has_names_time_and_states_within_ten_seconds_however_old_the_board() {
    const HOUR: u64 = 3_600_000;
    for age_ms in [2000, 7990, 8005, 10 * HOUR, 50 * 24 * HOUR] {
        let (_clock, frames, line) = (take_clock(), Frames::new(), Line::default());
        let link = shared(machine!(LINK).with_trace(0, &frames));
        let mut bench = Bench::new();
        bench.spawn(link.run(pending, ()));
        bench.spawn(line.carry(&frames));
        bench.run_ms(age_ms.min(9000));
        stall(1000 * age_ms.saturating_sub(9000));
        bench.run_ms(3);
        line.is_attached.set(true);
        bench.run_ms(10_000);
        let [lost, now] = &line.take()[..] else { panic!("{age_ms} ms") };
        assert_eq!(lost, "-- lost 101 frames");
        assert!((age_ms..age_ms + 10_003).contains(&time_of_fault(now)), "{now}");
    }
}

#[test]
fn what_waited_in_the_pipe_is_followed_by_word_of_the_rest() {
    let (_clock, frames, line) = (take_clock(), Frames::new(), Line::default());
    let link = shared(machine!(LINK).with_trace(0, &frames));
    let mut bench = Bench::new();
    bench.spawn(link.run(pending, ()));
    bench.run_ms(30_000);
    // As a USB port does, it has taken nothing until now.
    line.is_attached.set(true);
    bench.spawn(line.carry(&frames));
    bench.run_ms(10_000);
    let lines = line.take();
    let [records @ .., lost, now] = &lines[..] else { panic!("{lines:#?}") };
    assert_eq!(records[..2], ["0 ms  start in Trying", "10 ms  Trying -> Waiting: timeout 10 ms"]);
    assert_eq!(*lost, format!("-- lost {} frames", 101 - records.len()));
    assert!(time_of_fault(now) >= 30_000);
}

#[test]
fn on_a_line_of_two_ways_the_board_sleeps_until_it_is_asked_and_its_work_goes_on() {
    let (_clock, frames, line) = (take_clock(), Frames::new(), Line::default());
    let link = shared(machine!(LINK).with_trace_on_request(0, &frames));
    let (request, begun) = (Signal::<NoopRawMutex, ()>::new(), Cell::new(0));
    let mut bench = Bench::new();
    bench.spawn(link.run(
        pending,
        work(&[Link::Fault], async |_, _| {
            begun.update(|count| count + 1);
            pending::<()>().await;
        }),
    ));
    bench.spawn(line.carry(&frames));
    bench.spawn(async {
        request.wait().await;
        link.describe().unwrap();
    });
    bench.run_ms(2000);
    let before = (bench.wakes, line.bytes.get());
    bench.run_ms(60_000);
    assert_eq!((bench.wakes, line.bytes.get()), before);

    line.is_attached.set(true);
    assert_eq!(line.reader.borrow().need(), Need::Description);
    request.signal(());
    bench.run_ms(200);
    let [lost, now] = &line.take()[..] else { panic!("it has not answered") };
    assert!(lost == "-- lost 101 frames" && time_of_fault(now) >= 62_000, "{lost}");
    assert_eq!((line.reader.borrow().need(), begun.get()), (Need::Confirmation, 1));
}

#[test]
fn a_board_that_resumes_from_a_checkpoint_tells_where_it_is() {
    let (_clock, frames, line, mut page) = (take_clock(), Frames::new(), Line::default(), [0; 128]);
    let (mut old, mut new) = (machine!(LINK), machine!(LINK).with_trace_on_request(0, &frames));
    old.start_in(&mut (), Link::Fault).unwrap();
    old.update(&mut (), 70_000);
    new.load_checkpoint(&old.checkpoint(0, &[], &mut page).unwrap()).unwrap();
    let link = shared(new);
    let mut bench = Bench::new();
    line.is_attached.set(true);
    bench.spawn(link.run(pending, ()));
    bench.spawn(line.carry(&frames));
    bench.run_ms(1000);
    assert_eq!(line.take(), ["0 ms  now in Fault for 70000 ms"]);
}

#[test]
fn new_firmware_whose_boot_is_missed_never_has_the_old_ones_names() {
    let (_clock, line) = (take_clock(), Line::default());
    // The reader hears the old one's first record, and then the new one from its second on.
    for (table, unheard_ms, heard_ms) in [(&BEFORE, 0, 1000), (&AFTER, 1000, 9000)] {
        let frames = Frames::new();
        let link = shared(Machine::new(table).with_memory_of().with_queue().with_trace(0, &frames));
        let mut bench = Bench::new();
        bench.spawn(link.run(pending, ()));
        bench.spawn(line.carry(&frames));
        line.is_attached.set(unheard_ms == 0);
        bench.run_ms(unheard_ms);
        line.is_attached.set(true);
        bench.run_ms(heard_ms);
    }
    let expected = [
        "0 ms  start in Trying",
        "-- restarted",
        "-- lost 1 frame",
        "3000 ms  Asleep -> Awake: timeout 3000 ms",
        "6000 ms  Awake -> Asleep: timeout 3000 ms",
        "8000 ms  now in Asleep for 2000 ms",
        "9000 ms  Asleep -> Awake: timeout 3000 ms",
    ];
    assert_eq!(line.take(), expected);
}

#[test]
fn a_repeat_costs_one_wake_and_is_spread_over_updates_that_come_often() {
    let (_clock, bytes) = (take_clock(), Cell::new(0));
    let traced =
        || machine!(LINK).with_trace(0, |frame: &[u8]| bytes.update(|sum| sum + frame.len()));
    let link = SharedMachine::new(traced(), (), EmbassyClock);
    let mut bench = Bench::new();
    bench.spawn(link.run(pending, ()));
    bench.run_ms(2000);
    let before = (bench.wakes, bytes.take());
    bench.run_ms(80_000);
    assert_eq!(bench.wakes - before.0, 10);

    let (per_repeat, mut busy) = (bytes.take() / 10, traced());
    busy.start_in(&mut (), Link::Fault).unwrap();
    bytes.take();
    let update = |_| {
        busy.update(&mut (), 1);
        bytes.take()
    };
    let per_update: Vec<_> = (0..9000).map(update).collect();
    assert!(per_update.iter().sum::<usize>().abs_diff(per_repeat) < 10 && per_repeat > 200);
    assert!(per_update.iter().all(|&bytes| bytes < 128));
}
