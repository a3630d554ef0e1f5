//! On Embassy's clock: a sender that waits loses nothing, however small the machine's queue is.

use std::cell::{Cell, RefCell};

use detent_core::{
    ErrorKind,
    prelude::*,
    run::{EmbassyClock, Inboxes, SharedMachine, Work, work},
};
use embassy_sync::{
    blocking_mutex::raw::{CriticalSectionRawMutex, NoopRawMutex},
    channel::{Channel, SendDynamicReceiver},
    priority_channel::{Min, PriorityChannel},
};
use embassy_time::Timer;

use crate::bench::{Bench, take_clock};

states! { enum Link { Closed, Connecting, Idle, Sending } }
events! {
    #[derive(PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
    enum Input { Open, Lost, Done, Packet(u16) }
}

impl Fsm for Link {
    /// The packet that is being sent.
    type Data = Plain<Option<u16>>;
    type Event = Input;
}

fn keep(unsent: &mut Option<u16>, ctx: &mut Ctx<Link>) {
    if let Some(&Input::Packet(number)) = ctx.event() {
        *unsent = Some(number);
    }
}

table! {
    static LINK: Table<Link> {
        queue 4;
        any { hold Packet; on Lost => Connecting, reenter; }

        Closed { on Open => Connecting; }
        Connecting { after 5 ms => choose { when |unsent, _| unsent.is_some() => Sending; else => Idle; }; }
        Idle { on Packet do keep => Sending; }
        Sending { on Done do |unsent, _| *unsent = None => Idle; after 4 ms => Connecting; }
    }
}

type Shared = SharedMachine<machine!(type Link, LINK), Option<u16>, EmbassyClock>;
type Inputs = Channel<CriticalSectionRawMutex, Input, 2>;

fn started_in(state: Link) -> Shared {
    let mut machine = machine!(LINK);
    machine.start_in(&mut None, state).unwrap();
    SharedMachine::new(machine, None, EmbassyClock)
}

/// Takes as long to send a packet as `time_us` says, and then adds it to `arrived`.
fn radio(
    arrived: &RefCell<Vec<u16>>,
    mut time_us: impl FnMut() -> u64,
) -> impl Work<Link, Option<u16>> {
    work(&[Link::Sending], async move |_, unsent| {
        Timer::after_micros(time_us()).await;
        arrived.borrow_mut().extend(unsent.with(|unsent| *unsent));
        Input::Done
    })
}

async fn produce(inputs: &Inputs, count: u16) {
    for number in 0..count {
        inputs.send(Input::Packet(number)).await;
    }
}

/// The packets that arrive in a second, and why the run has ended if it has.
fn play<K>(
    state: Link,
    inbox: impl Inboxes<Input, K>,
    sender: impl Future,
) -> (Vec<u16>, Option<ErrorKind>) {
    let (_clock, shared) = (take_clock(), started_in(state));
    let (arrived, end) = (RefCell::default(), Cell::new(None));
    let mut bench = Bench::new();
    bench.spawn(async {
        end.set(shared.run(inbox, radio(&arrived, || 1000)).await.err().map(|it| it.kind()));
    });
    bench.spawn(sender);
    bench.run_ms(1000);
    (arrived.take(), end.get())
}

#[test]
fn ten_packets_pass_a_queue_of_four_from_every_kind_of_inbox() {
    let (inputs, all) = (Inputs::new(), ((0..10).collect::<Vec<_>>(), None));
    let (state, ten) = (Link::Connecting, || produce(&inputs, 10));
    assert_eq!(play(state, &inputs, ten()), all);
    assert_eq!(play(state, inputs.receiver(), ten()), all);
    assert_eq!(play(state, inputs.dyn_receiver(), ten()), all);
    assert_eq!(play(state, SendDynamicReceiver::from(inputs.receiver()), ten()), all);
    assert_eq!(play(state, async || inputs.receive().await, ten()), all);
}

#[test]
fn a_full_queue_lets_in_the_event_that_releases_it() {
    let inputs = Inputs::new();
    let sender = async {
        produce(&inputs, 4).await;
        inputs.send(Input::Open).await;
    };
    assert_eq!(play(Link::Closed, &inputs, sender), ((0..4).collect(), None));
}

#[test]
fn that_event_gets_past_waiting_ones_by_a_second_inbox_or_by_its_priority() {
    let (news, packets, all) = (Inputs::new(), Inputs::new(), ((0..7).collect::<Vec<_>>(), None));
    let sender = async {
        produce(&packets, 6).await;
        Timer::after_millis(100).await;
        news.send(Input::Open).await;
        packets.send(Input::Packet(6)).await;
    };
    assert_eq!(play(Link::Closed, (&news, &packets), sender), all);

    let ranked = PriorityChannel::<NoopRawMutex, Input, Min, 8>::new();
    let sender = async {
        (0..7).for_each(|number| ranked.try_send(Input::Packet(number)).unwrap());
        Timer::after_millis(100).await;
        ranked.send(Input::Open).await;
    };
    assert_eq!(play(Link::Closed, ranked.receiver(), sender), all);
}

#[test]
fn an_inbox_that_would_wait_for_good_ends_the_run_and_keeps_its_event() {
    let inputs = Inputs::new();
    let played = play(Link::Closed, &inputs, produce(&inputs, 5));
    assert_eq!(played, (vec![], Some(ErrorKind::InboxBlocked)));
    assert_eq!(inputs.try_receive(), Ok(Input::Packet(4)));
}

#[test]
fn an_event_that_a_closure_has_given_outlasts_its_run() {
    let (_clock, shared) = (take_clock(), started_in(Link::Connecting));
    let (inputs, arrived) = (Inputs::new(), RefCell::default());
    let mut bench = Bench::new();
    bench.spawn(produce(&inputs, 10));
    for _ in 0..50 {
        let run =
            bench.spawn(shared.run(async || inputs.receive().await, radio(&arrived, || 1000)));
        bench.run_ms(2);
        bench.cancel(run);
    }
    assert_eq!(*arrived.borrow(), (0..10).collect::<Vec<_>>());
}

#[test]
#[cfg(feature = "checkpoint")]
fn a_thousand_packets_arrive_in_order_under_interrupts_cancels_and_checkpoints() {
    for seed in 0..4 {
        let (_clock, mut rng) = (take_clock(), fastrand::Rng::with_seed(seed));
        let (news, packets, arrived) = (Inputs::new(), Inputs::new(), RefCell::new(Vec::new()));
        let (mut shared, mut page) = (started_in(Link::Connecting), [0; 256]);
        let (mut producer, mut resets) = (Bench::new(), 0);
        producer.spawn(produce(&packets, 1000));
        while arrived.borrow().len() < 1000 {
            let mut bench = Bench::new();
            let mut times = rng.fork();
            bench.spawn(shared.run((&news, &packets), radio(&arrived, move || times.u64(..5000))));
            // The run is dropped after any number of polls.
            for _ in 0..rng.u32(1..200) {
                match rng.u32(..40) {
                    0 => _ = news.try_send(Input::Lost),
                    1..4 => {
                        assert!(
                            shared.read(|it| it.checkpoint(0, &[], &mut page).is_ok()).unwrap()
                        );
                    }
                    4..12 => crate::bench::stall(rng.u64(..3000)),
                    12..20 => _ = producer.poll(),
                    _ => _ = bench.poll(),
                }
            }
            drop(bench);
            if rng.bool() {
                let (mut resumed, unsent) = (machine!(LINK), shared.read_data(|it| *it).unwrap());
                let checkpoint = shared.read(|it| it.checkpoint(0, &[], &mut page)).unwrap();
                resumed.load_checkpoint(&checkpoint.unwrap()).unwrap();
                shared = SharedMachine::new(resumed, unsent, EmbassyClock);
                resets += 1;
            }
            assert!(resets < 10_000, "seed {seed}: only {} arrive", arrived.borrow().len());
        }
        assert_eq!(*arrived.borrow(), (0..1000).collect::<Vec<_>>(), "seed {seed}");
        assert!(resets > 50, "seed {seed}: {resets}");
    }
}
