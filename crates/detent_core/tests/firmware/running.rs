//! A machine as one future, on a clock that the test moves.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    future::{pending, poll_fn},
    pin::{Pin, pin},
    task::{Poll, Waker},
};

use detent_core::{
    ErrorKind, Memory,
    prelude::*,
    run::{Clock, Inbox, SharedMachine, work},
};

use crate::executor::Executor;

states! { enum Job { Idle, Busy, First, Second, Blink, Polling, Over, Unlisted } }
events! { #[derive(PartialEq)] enum Input { Go, Again, Done, Quit, Flash, Poll, Junk } }

#[derive(Default)]
struct Data {
    is_ready: bool,
    updates: u32,
}

impl Fsm for Job {
    type Data = Plain<Data>;
    type Event = Input;
}

table! {
    static JOBS: Table<Job> {
        any { on Quit => Over; }

        Idle { on Go => Busy; on Flash => Blink; on Poll => Polling; when |data, _| data.is_ready => Over; }
        Busy {
            initial First;
            First { on Done => Second; on Again => First, reenter; after 100 ms => Second; }
            Second { on Done => Idle; }
        }
        Blink { after 1 ms => Idle; }
        Polling { update |data, _| data.updates += 1; }
        Over { final; }
    }
}

/// The clock, the events and the log of one test.
#[derive(Default)]
struct World {
    now_us: Cell<u64>,
    sleepers: RefCell<Vec<(u64, Waker)>>,
    events: RefCell<VecDeque<Input>>,
    receiver: RefCell<Option<Waker>>,
    log: RefCell<Vec<String>>,
}

impl Clock for World {
    fn now_us(&self) -> u64 {
        self.now_us.get()
    }

    fn sleep_until(&self, deadline_us: u64) -> impl Future<Output = ()> {
        poll_fn(move |cx| {
            if self.now_us() >= deadline_us {
                return Poll::Ready(());
            }
            self.sleepers.borrow_mut().push((deadline_us, cx.waker().clone()));
            Poll::Pending
        })
    }
}

impl Inbox<Input> for &World {
    fn receive(&mut self) -> impl Future<Output = Input> {
        poll_fn(|cx| {
            self.receiver.replace(Some(cx.waker().clone()));
            self.events.borrow_mut().pop_front().map_or(Poll::Pending, Poll::Ready)
        })
    }

    fn not_taken(&mut self, event: Input) {
        self.note(format!("not taken {event:?}"));
    }
}

impl World {
    fn note(&self, text: impl std::fmt::Display) {
        self.log.borrow_mut().push(format!("{} {text}", self.now_us() as f64 / 1000.0));
    }

    fn post(&self, event: Input) {
        self.events.borrow_mut().push_back(event);
        self.receiver.take().into_iter().for_each(Waker::wake);
    }

    fn jump_to(&self, us: u64) {
        self.now_us.set(us);
        let mut sleepers = self.sleepers.borrow_mut();
        sleepers
            .extract_if(.., |(deadline, _)| *deadline <= us)
            .for_each(|(_, waker)| waker.wake());
    }

    /// Runs `future` up to the time `us`, and gives the log so far.
    fn run_to<T>(
        &self,
        executor: &Executor,
        mut future: Pin<&mut impl Future<Output = T>>,
        us: u64,
    ) -> String {
        while executor.settle(future.as_mut()).is_pending() && self.now_us() < us {
            let next = self.sleepers.borrow().iter().map(|sleeper| sleeper.0).min();
            self.jump_to(next.unwrap_or(us).min(us));
        }
        self.log.take().join(", ")
    }

    /// Work that takes `ms`, and notes how it began and ended.
    async fn job(&self, state: Job, ms: u64) {
        struct Guard<'a>(&'a World, Job, &'static str);
        impl Drop for Guard<'_> {
            fn drop(&mut self) {
                self.0.note(format_args!("{} {:?}", self.2, self.1));
            }
        }
        self.note(format_args!("begin {state:?}"));
        let mut guard = Guard(self, state, "drop");
        self.sleep_until(self.now_us() + ms * 1000).await;
        guard.2 = "end";
    }
}

/// A machine that notes each state that a transition goes to.
fn machine(world: &World) -> Machine<Job, Memory, impl detent_core::MaybeRecorder> {
    let note =
        |_, record: detent_core::Record| record.to().into_iter().for_each(|to| world.note(to));
    Machine::new(&JOBS).with_memory().with_record_hook(note)
}

#[test]
fn work_runs_once_in_each_visit_and_its_result_is_an_event() {
    let (world, executor, mut data) = (World::default(), Executor::new(), Data::default());
    let machine = machine(&world);
    let jobs = work(&[Job::First, Job::Second], async |state, _| {
        world.job(state, 30).await;
        (state == Job::First).then_some(Input::Done)
    });
    let mut run = pin!(machine.run(&mut data, &world, &world, jobs));
    world.post(Input::Go);
    assert_eq!(
        world.run_to(&executor, run.as_mut(), 1_000_000),
        "0 Idle, 0 First, 0 begin First, 30 end First, 30 Second, 30 begin Second, 60 end Second"
    );
    world.post(Input::Junk);
    world.post(Input::Quit);
    assert_eq!(executor.settle(run), Poll::Ready(Ok(())));
    assert_eq!(world.log.take(), ["1000 not taken Junk", "1000 Over"]);
}

#[test]
fn leaving_or_reentering_a_state_drops_its_work_but_not_its_parents() {
    let (world, executor, mut data) = (World::default(), Executor::new(), Data::default());
    let machine = machine(&world);
    let slow = async |state, _: &mut detent_core::run::Lent<'_, Data>| {
        world.job(state, 500).await;
        Input::Done
    };
    let jobs = (work(&[Job::Busy], slow), work(&[Job::First], slow));
    let mut run = pin!(machine.run(&mut data, &world, &world, jobs));
    world.post(Input::Go);
    assert_eq!(
        world.run_to(&executor, run.as_mut(), 0),
        "0 Idle, 0 First, 0 begin Busy, 0 begin First"
    );
    world.post(Input::Again);
    assert_eq!(
        world.run_to(&executor, run.as_mut(), 1_000_000),
        "0 First, 0 drop First, 0 begin First, 100 Second, 100 drop First, 500 end Busy, 500 Idle"
    );
}

#[test]
fn a_result_that_is_ready_as_its_state_times_out_moves_it_once() {
    let (world, executor, mut data) = (World::default(), Executor::new(), Data::default());
    let machine = machine(&world);
    let jobs = work(&[Job::First], async |state, _| {
        world.job(state, 100).await;
        Input::Done
    });
    let mut run = pin!(machine.run(&mut data, &world, &world, jobs));
    world.post(Input::Go);
    let log = world.run_to(&executor, run.as_mut(), 1_000_000);
    assert_eq!(log, "0 Idle, 0 First, 0 begin First, 100 end First, 100 Second");
}

#[test]
fn work_is_not_polled_again_once_the_result_of_other_work_has_left_its_state() {
    let (world, executor, mut data) = (World::default(), Executor::new(), Data::default());
    let machine = machine(&world);
    let done = async |_, _: &mut detent_core::run::Lent<'_, Data>| Input::Done;
    let jobs = (work(&[Job::Busy], done), work(&[Job::First], done));
    let mut run = pin!(machine.run(&mut data, &world, &world, jobs));
    world.post(Input::Go);
    assert_eq!(world.run_to(&executor, run.as_mut(), 1_000_000), "0 Idle, 0 First, 0 Second");
}

#[test]
fn work_that_is_always_ready_lets_other_tasks_and_events_in() {
    let (world, executor, mut data) = (World::default(), Executor::new(), Data::default());
    let machine = machine(&world);
    let jobs = work(&[Job::First], async |_, _| Input::Again);
    let mut run = pin!(machine.run(&mut data, &world, &world, jobs));
    world.post(Input::Go);
    (0..50).for_each(|_| assert_eq!(executor.poll(run.as_mut()), Some(Poll::Pending)));
    assert!(world.log.take().len() > 40);
    world.post(Input::Quit);
    assert_eq!(executor.settle(run), Poll::Ready(Ok(())));
}

#[test]
fn a_state_that_an_event_enters_gets_all_of_its_time_and_others_lose_none() {
    let (world, executor, mut data) = (World::default(), Executor::new(), Data::default());
    let machine = machine(&world);
    let mut run = pin!(machine.run(&mut data, &world, &world, ()));
    world.run_to(&executor, run.as_mut(), 999);
    world.post(Input::Flash);
    assert_eq!(world.run_to(&executor, run.as_mut(), 10_000), "0.999 Blink, 2 Idle");

    world.post(Input::Go);
    let mut log = String::new();
    for us in (10_000..120_000).step_by(70) {
        log += &world.run_to(&executor, run.as_mut(), us);
        world.post(Input::Junk);
    }
    assert!(log.contains("110 Second"), "{log}");
}

#[test]
fn it_sleeps_unless_something_is_due_and_updates_each_millisecond_for_a_callback() {
    let (world, executor, mut data) = (World::default(), Executor::new(), Data::default());
    let shared = SharedMachine::new(machine(&world), &mut data, &world);
    let mut run = pin!(shared.run(&world, ()));
    world.run_to(&executor, run.as_mut(), 5000);
    assert!(world.sleepers.borrow().is_empty());
    world.post(Input::Poll);
    world.run_to(&executor, run.as_mut(), 25_000);
    // One at once, and one in each millisecond.
    assert_eq!(shared.read_data(|data| data.updates), Ok(21));
    assert_eq!(shared.read(Status::time_in_state_ms), Ok(20));
}

#[test]
fn guards_see_what_work_has_changed() {
    let (world, executor, mut data) = (World::default(), Executor::new(), Data::default());
    let machine = machine(&world);
    let jobs = work(&[Job::Idle], async |_, data| -> Input {
        world.sleep_until(7000).await;
        data.with(|data| data.is_ready = true);
        pending().await
    });
    let run = pin!(machine.run(&mut data, &world, pending, jobs));
    assert_eq!(world.run_to(&executor, run, 1_000_000), "0 Idle, 7 Over");
}

#[test]
fn a_machine_that_is_already_running_goes_on_with_its_clocks_and_work() {
    let (world, executor, mut data) = (World::default(), Executor::new(), Data::default());
    let mut machine = machine(&world);
    machine.start_in(&mut data, Job::First).unwrap();
    machine.update(&mut data, 60);
    let jobs = work(&[Job::First], async |state, _| {
        world.job(state, 500).await;
        None
    });
    let run = pin!(machine.run(&mut data, &world, &world, jobs));
    let log = world.run_to(&executor, run, 1_000_000);
    assert_eq!(log, "0 First, 0 begin First, 40 Second, 40 drop First");
}

#[test]
fn a_timeout_that_came_between_two_runs_fires_in_the_second_before_any_work_begins() {
    let (world, mut data) = (World::default(), Data::default());
    let mut machine = machine(&world);
    machine.start_in(&mut data, Job::First).unwrap();
    let shared = SharedMachine::new(machine, data, &world);
    let jobs = || {
        work(&[Job::First], async |state, _| {
            world.job(state, 500).await;
            None
        })
    };
    assert!(Executor::new().settle(pin!(shared.run(&world, jobs()))).is_pending());
    world.jump_to(150_000);
    assert_eq!(shared.read(|machine| machine.time_in_ms(Job::First)), Ok(Some(150)));
    let log = world.run_to(&Executor::new(), pin!(shared.run(&world, jobs())), 200_000);
    assert_eq!(log, "0 First, 0 begin First, 0 drop First, 150 Second");
}

#[test]
fn a_flat_table_drops_its_work_when_a_callback_moves_it() {
    table! {
        static FLAT: Table<Job> {
            First { update |data, ctx| if data.is_ready { data.is_ready = false; ctx.restart(); }; }
        }
    }
    let (world, mut data) = (World::default(), Data::default());
    let jobs = work(&[Job::First], async |state, data| -> Input {
        world.job(state, 5).await;
        data.with(|data| data.is_ready = true);
        pending().await
    });
    let run = pin!(Machine::new(&FLAT).run(&mut data, &world, pending, jobs));
    let log = world.run_to(&Executor::new(), run, 7000);
    assert_eq!(log, "0 begin First, 5 end First, 5 begin First");
}

#[test]
fn what_cannot_run_is_refused_at_once() {
    let refusal = |machine: Machine<Job, Memory<1>>, states: &[Job]| {
        let (world, mut data) = (World::default(), Data::default());
        let run = pin!(machine.run(&mut data, &world, &world, work(states, async |_, _| None)));
        Executor::new().settle(run).map(|result| result.unwrap_err().kind())
    };
    let small = || Machine::new(&JOBS).with_memory_of();
    assert_eq!(refusal(small(), &[Job::Unlisted]), Poll::Ready(ErrorKind::UnknownState));
    assert_eq!(refusal(small(), &[Job::Second, Job::Busy]), Poll::Ready(ErrorKind::SharedWork));
    assert_eq!(refusal(small(), &[Job::Idle]), Poll::Ready(ErrorKind::NeedsMemory));
}
