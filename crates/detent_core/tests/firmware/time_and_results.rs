//! On Embassy's clock: no time and no result is lost, other tasks reach the machine, and it wakes for a reason.

use std::{cell::Cell, future::pending};

use detent_core::{
    ErrorKind, Recorder,
    prelude::*,
    run::{EmbassyClock, SharedMachine, work},
};
use embassy_sync::{blocking_mutex::raw::NoopRawMutex, channel::Channel, signal::Signal};
use embassy_time::{Instant, Timer};

use crate::bench::{Bench, stall, take_clock};

states! { enum Radio { Idle, Listening, Pulse, TimedOut, Late, Beating, Holding, Broken } }
events! { enum Input { Packet, Abort, Fault } }

#[derive(Default)]
struct Data {
    packets: u32,
    is_armed: bool,
    /// When the action of `every` ran, and for how many periods.
    beats: Vec<(u64, u32)>,
}

impl Fsm for Radio {
    type Data = Plain<Data>;
    type Event = Input;
}

fn beat(data: &mut Data, ctx: &mut Ctx<Radio>) {
    data.beats.push((Instant::now().as_millis(), ctx.periods()));
}

table! {
    static RADIO: Table<Radio> {
        queue 1;
        Idle { on Fault => Broken; }
        Listening {
            on Packet do |data, _| data.packets += 1 => Pulse;
            on Abort => Idle;
            after 5000 ms => TimedOut;
        }
        Pulse { after 20 ms => Idle; }
        TimedOut {}
        Late { when |_, ctx| ctx.time_in_state_ms() >= 250 => Idle; }
        Beating { every 10 ms when |data, _| data.is_armed do beat; }
        Holding { hold Packet; on Abort => Idle; }
        Broken { enter |_, _| Err(Input::Fault); }
    }
}

type Shared = SharedMachine<machine!(type Radio, RADIO, Recorder<16>), Data, EmbassyClock>;

fn started_in(state: Radio) -> Shared {
    let (mut machine, mut data) = (machine!(RADIO).with_recorder(), Data::default());
    machine.start_in(&mut data, state).unwrap();
    SharedMachine::new(machine, data, EmbassyClock)
}

/// Its records after the start.
fn records(shared: &Shared) -> Vec<String> {
    let lines = shared.read(|machine| machine.recording().to_string()).unwrap();
    lines.lines().skip(1).map(|line| line.trim().into()).collect()
}

async fn packet_after(ms: u64) -> Input {
    Timer::after_millis(ms).await;
    Input::Packet
}

#[test]
fn a_result_beats_a_later_timeout_and_the_next_state_gets_all_of_its_time() {
    let (_clock, shared) = (take_clock(), started_in(Radio::Listening));
    let mut bench = Bench::new();
    bench.spawn(
        shared.run(pending, work(&[Radio::Listening], async |_, _| packet_after(4990).await)),
    );
    bench.settle();
    stall(5_005_000);
    bench.run_ms(100);
    let [first, second] = &records(&shared)[..] else { panic!("{:?}", records(&shared)) };
    assert!(first.starts_with("5005 ms  Listening -> Pulse: event Packet"), "{first}");
    assert_eq!(second, "5025 ms  Pulse -> Idle: timeout 20 ms");
}

#[test]
fn a_result_goes_before_an_interrupts_event_of_the_same_poll() {
    let (_clock, shared) = (take_clock(), started_in(Radio::Listening));
    let (events, received) =
        (Channel::<NoopRawMutex, _, 4>::new(), Signal::<NoopRawMutex, _>::new());
    let mut bench = Bench::new();
    bench.spawn(shared.run(&events, work(&[Radio::Listening], async |_, _| received.wait().await)));
    bench.run_ms(3);
    events.try_send(Input::Abort).unwrap();
    received.signal(Input::Packet);
    bench.settle();
    assert_eq!(shared.read_data(|data| data.packets), Ok(1));
}

#[test]
fn a_result_that_waits_for_room_is_recorded_if_its_state_is_left() {
    let (_clock, shared) = (take_clock(), started_in(Radio::Holding));
    let events = Channel::<NoopRawMutex, _, 4>::new();
    let mut bench = Bench::new();
    events.try_send(Input::Packet).unwrap();
    bench.spawn(shared.run(&events, work(&[Radio::Holding], async |_, _| packet_after(5).await)));
    bench.run_ms(10);
    assert_eq!(records(&shared), ["0 ms  in Holding: held event `Packet`"]);
    events.try_send(Input::Abort).unwrap();
    bench.settle();
    assert_eq!(records(&shared).last().unwrap(), "10 ms  in Idle: dropped event `Packet`");
}

#[test]
fn no_time_is_lost_within_runs_or_between_them() {
    for (between_us, expected_ms) in [(0, 10_900), (50_000, 60_900)] {
        let (_clock, shared) = (take_clock(), started_in(Radio::Idle));
        let mut bench = Bench::new();
        for _ in 0..1000 {
            let run = bench.spawn(shared.run(pending, ()));
            bench.settle();
            stall(10_900);
            bench.cancel(run);
            stall(between_us);
        }
        assert_eq!(shared.read(Status::time_in_state_ms), Ok(expected_ms));
    }
}

#[test]
#[cfg(feature = "checkpoint")]
fn a_checkpoint_each_second_cancels_no_work_and_has_the_true_clock() {
    let (_clock, shared) = (take_clock(), started_in(Radio::Listening));
    let clocks = std::cell::RefCell::new(Vec::new());
    let mut bench = Bench::new();
    bench.spawn(
        shared.run(pending, work(&[Radio::Listening], async |_, _| packet_after(1500).await)),
    );
    bench.spawn(async {
        for number in 0..2 {
            Timer::after_secs(1).await;
            let (mut page, mut resumed) = ([0; 128], machine!(RADIO));
            let checkpoint = shared.read(|machine| machine.checkpoint(number, &[], &mut page));
            resumed.load_checkpoint(&checkpoint.unwrap().unwrap()).unwrap();
            clocks.borrow_mut().push((resumed.current().unwrap(), resumed.time_in_state_ms()));
        }
    });
    bench.run_ms(2000);
    assert_eq!(*clocks.borrow(), [(Radio::Listening, 1000), (Radio::Idle, 480)]);
}

#[test]
fn a_guard_that_reads_the_clock_is_not_slept_through() {
    let (_clock, shared) = (take_clock(), started_in(Radio::Late));
    let mut bench = Bench::new();
    bench.spawn(shared.run(pending, ()));
    bench.run_ms(1000);
    assert!(records(&shared).last().unwrap().starts_with("250 ms  Late -> Idle"));
    assert_eq!(bench.wakes, 250);
}

#[test]
fn an_every_whose_guard_says_no_wakes_nothing_and_keeps_its_beat() {
    let (_clock, shared) = (take_clock(), started_in(Radio::Beating));
    let mut bench = Bench::new();
    let arm = work(&[Radio::Beating], async |_, data| {
        Timer::after_millis(1003).await;
        data.with(|data| data.is_armed = true);
        None
    });
    bench.spawn(shared.run(pending, arm));
    bench.run_ms(1025);
    assert_eq!(shared.read_data(|data| data.beats.clone()).unwrap(), [(1010, 1), (1020, 1)]);
    assert_eq!(bench.wakes, 3);
}

#[test]
fn a_held_event_expires_with_no_wake() {
    table! {
        static BRIEF: Table<Radio> {
            Holding { hold Packet for 100 ms; on Abort => Listening; }
            Listening { on Packet => Pulse; }
            Pulse {}
        }
    }
    let _clock = take_clock();
    let shared = SharedMachine::new(machine!(BRIEF), Data::default(), EmbassyClock);
    let events = Channel::<NoopRawMutex, _, 4>::new();
    let mut bench = Bench::new();
    bench.spawn(shared.run(&events, ()));
    events.try_send(Input::Packet).unwrap();
    bench.run_ms(500);
    assert_eq!(bench.wakes, 0);
    events.try_send(Input::Abort).unwrap();
    bench.settle();
    assert_eq!(shared.read(Status::current), Ok(Some(Radio::Listening)));
}

#[test]
fn a_failure_that_stops_the_machine_ends_the_run_and_a_second_run_is_refused() {
    let (_clock, shared) = (take_clock(), started_in(Radio::Idle));
    let (events, ends) = (Channel::<NoopRawMutex, _, 4>::new(), [Cell::new(None), Cell::new(None)]);
    let mut bench = Bench::new();
    for end in &ends {
        bench.spawn(async { end.set(shared.run(&events, ()).await.err().map(|it| it.kind())) });
    }
    bench.settle();
    events.try_send(Input::Fault).unwrap();
    bench.settle();
    assert_eq!(
        ends.each_ref().map(Cell::get),
        [Some(ErrorKind::UnhandledFailure), Some(ErrorKind::Busy)]
    );
}
