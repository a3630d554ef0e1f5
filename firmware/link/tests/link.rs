//! The connection manager, on a clock that jumps to the next deadline.

use std::{
    cell::Cell,
    future::{pending, poll_fn},
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    task::{Context, Poll, Wake, Waker},
};

use detent_core::run::{Clock, Inbox, SharedMachine};
use link::{
    Input, Packet, Session,
    script::{self, Probe, Reply, Reply::*, ScriptedRadio},
};

#[derive(Default)]
struct MockClock {
    now_us: Cell<u64>,
    alarm_us: Cell<Option<u64>>,
}

impl Clock for MockClock {
    fn now_us(&self) -> u64 {
        self.now_us.get()
    }

    fn sleep_until(&self, deadline_us: u64) -> impl Future<Output = ()> {
        poll_fn(move |_| {
            if self.now_us() >= deadline_us {
                return Poll::Ready(());
            }
            self.alarm_us.update(|alarm| Some(alarm.unwrap_or(u64::MAX).min(deadline_us)));
            Poll::Pending
        })
    }
}

struct Woken(AtomicBool);

impl Wake for Woken {
    fn wake(self: Arc<Self>) {
        self.0.store(true, Ordering::Relaxed);
    }
}

impl MockClock {
    fn now_ms(&self) -> u64 {
        self.now_us() / 1000
    }

    /// Runs `future` up to `end_ms`, and gives how often it slept.
    fn run(&self, future: impl Future, end_ms: u64) -> usize {
        let (mut future, woken) = (pin!(future), Arc::new(Woken(false.into())));
        let (waker, mut sleeps) = (Waker::from(woken.clone()), 0);
        loop {
            self.alarm_us.set(None);
            assert!(future.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
            if !woken.0.swap(false, Ordering::Relaxed) {
                sleeps += 1;
                match self.alarm_us.get().filter(|&us| us <= 1000 * end_ms) {
                    Some(us) => self.now_us.set(us),
                    None => return sleeps,
                }
            }
        }
    }
}

struct Posts<'a> {
    clock: &'a MockClock,
    inputs: &'a [(u64, Input)],
}

impl Inbox<Input> for Posts<'_> {
    async fn receive(&mut self) -> Input {
        let Some((ms, input)) = self.inputs.split_off_first() else { return pending().await };
        self.clock.sleep_until(1000 * ms).await;
        input.clone()
    }

    fn not_taken(&mut self, event: Input) {
        panic!("{event:?} was lost");
    }
}

#[derive(Default)]
struct Outcome {
    recording: String,
    /// Each state that was entered, and when.
    visits: Vec<(u32, String)>,
    delivered: Vec<(u64, Packet)>,
    light: Vec<(u64, bool)>,
    sleeps: usize,
}

impl Outcome {
    /// How long each visit to a state lasted.
    fn lengths(&self, state: &str) -> Vec<u32> {
        let visits = self.visits.windows(2).filter(|pair| pair[0].1 == state);
        visits.map(|pair| pair[1].0 - pair[0].0).collect()
    }
}

fn play(seed: u64, replies: &[Reply], inputs: &[(u64, Input)], end_ms: u64) -> Outcome {
    let (news, requests): (Vec<_>, Vec<_>) =
        inputs.iter().cloned().partition(|it| it.1 == Input::Lost);
    let (clock, mut out) = (&MockClock::default(), Outcome::default());
    let machine = link::link_machine(seed).with_recorder::<64>();
    let mut light = Probe(|on| out.light.push((clock.now_ms(), on)));
    let delivered = |packet| out.delivered.push((clock.now_ms(), packet));
    let mut radio = ScriptedRadio { clock, replies, delivered };
    let link = SharedMachine::new(machine, Session::new(&mut light), clock);
    let inboxes = (Posts { clock, inputs: &news }, Posts { clock, inputs: &requests });
    out.sleeps = clock.run(link.run(inboxes, link::radio_work(&mut radio)), end_ms);
    let machine = link.read(Clone::clone).unwrap();
    out.recording = machine.recording().to_string();
    let records = machine.recording().iter();
    out.visits = records.filter_map(|it| Some((it.time_ms(), it.to()?.to_owned()))).collect();
    drop(link);
    out
}

fn request(ms: u64, number: u8) -> (u64, Input) {
    (ms, Input::Request([number; 4]))
}

#[test]
fn an_attempt_is_given_up_after_five_seconds_and_its_late_answer_is_ignored() {
    let out = play(1, &[Succeed(5_001), Never, Succeed(4_999)], &[], 60_000);
    assert_eq!(out.lengths("Connecting"), [5_000, 5_000, 4_999]);
    assert_eq!(out.light, [(out.visits[5].0.into(), true)]);
}

#[test]
fn the_back_off_doubles_up_to_a_minute_and_the_chip_sleeps_through_it() {
    let out = play(1, &[Fail(10); 9], &[], 600_000);
    let waits = out.lengths("BackingOff");
    assert_eq!(waits.len(), 9);
    for (wait, ceiling) in waits.iter().zip([1, 2, 4, 8, 16, 32, 60, 60, 60]) {
        assert!((500 * ceiling..1000 * ceiling).contains(wait), "{waits:?}");
    }
    assert_eq!(out.sleeps, out.visits.len());
}

#[test]
fn devices_that_fail_together_come_back_at_different_times() {
    let wait = |seed| play(seed, &[Fail(10)], &[], 2_000).lengths("BackingOff")[0];
    let mut per_100_ms = [0; 5];
    (0..200).for_each(|seed| per_100_ms[wait(seed) as usize / 100 - 5] += 1);
    assert!(per_100_ms.iter().all(|count| (20..60).contains(count)), "{per_100_ms:?}");
}

#[test]
fn a_link_that_has_worked_backs_off_afresh() {
    let out = play(1, &[Fail(10); 4], &[(20_000, Input::Lost)], 30_000);
    let waits = out.lengths("BackingOff");
    assert!(waits[3] >= 4_000 && waits[4] < 1_000, "{waits:?}");
    assert_eq!(out.light[1], (20_000, false));
}

#[test]
fn more_requests_than_the_queue_holds_wait_for_the_link_in_order() {
    let inputs: Vec<_> = (1..=10).map(|number| request(10 * u64::from(number), number)).collect();
    let out = play(1, &[Succeed(1_000)], &inputs, 5_000);
    let expected = (1..=10).map(|number| (1_000 + 50 * u64::from(number), [number; 4]));
    assert_eq!(out.delivered, expected.collect::<Vec<_>>());
}

#[test]
fn news_gets_past_the_requests_that_wait() {
    let inputs: Vec<_> =
        (1..=10).map(|number| request(100, number)).chain([(500, Input::Lost)]).collect();
    let out = play(1, &[Succeed(50), Succeed(900)], &inputs, 5_000);
    assert_eq!((out.light[1], out.delivered.len()), ((500, false), 10));
}

#[test]
fn a_packet_whose_sending_fails_times_out_or_is_cut_off_goes_again_before_the_next() {
    for (reply, cut) in [(Fail(10), None), (Never, None), (Succeed(900), Some((500, Input::Lost)))]
    {
        let inputs: Vec<_> = [request(100, 1), request(105, 2)].into_iter().chain(cut).collect();
        let out = play(1, &[Succeed(50), reply], &inputs, 10_000);
        let packets: Vec<_> = out.delivered.iter().map(|(_, packet)| packet[0]).collect();
        assert_eq!((packets, out.lengths("BackingOff").len()), (vec![1, 2], 1), "{reply:?}");
    }
}

/// `check` compares the same file with what `detent trace` makes of QEMU's serial port.
#[test]
fn the_script_gives_the_recording_that_is_kept() {
    let inputs = [&script::REQUESTS[..], &script::NEWS].concat();
    let out = play(script::SEED, &script::REPLIES, &inputs, script::END_MS);
    assert_eq!(out.delivered.len(), script::REQUESTS.len());
    assert!(out.recording.lines().eq(include_str!("script.txt").lines()), "\n{}", out.recording);
}
