//! Tests a table's real callbacks with random events and frames.

use std::{any::type_name, cell::RefCell};

use detent_chart::Coverage;
use detent_core::{
    Events, Status,
    host::{
        NONE,
        chart::{Length, Unit},
        search::Test,
    },
};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestError, TestRunner},
};

use crate::{EcsFsm, TestRig};

type Action<'a, M> = Box<dyn Fn(&mut TestRig<M>) + 'a>;

/// Plays seeded random events, frames and requests on a [`TestRig`], against its
/// [claims](TestRig::with_claims) and your assertions. A failure is shrunk to a few steps that paste
/// into a test.
///
/// ```
/// use bevy_detent::{RandomPlay, TestRig, prelude::*};
///
/// states! { enum Door { Shut, Open } }
/// events! { enum Use { Push } }
/// impl Fsm for Door { type Data = Ecs; type Event = Use; }
/// table! { static DOOR: Table<Door> { Shut { on Push => Open; } Open { after 500 ms => Shut; } } }
///
/// let coverage = RandomPlay::new(|| TestRig::new(&DOOR, ()))
///     .run(|door| assert!(door.time_in_ms(Door::Open).is_none_or(|ms| ms < 500)));
/// assert!(coverage.is_complete());
/// ```
#[must_use]
pub struct RandomPlay<'a, M: EcsFsm> {
    new_rig: Box<dyn Fn() -> TestRig<M> + 'a>,
    /// All that a step can do but run a frame, each with its line of Rust.
    actions: Vec<(String, Action<'a, M>)>,
    seed: u64,
    runs: u32,
    steps: usize,
}

#[derive(Clone, Debug)]
enum Step {
    Frame(u32),
    Action(usize),
}

impl<'a, M: EcsFsm> RandomPlay<'a, M> {
    /// Each run begins with a rig from `new_rig`. It sends the events that carry no data, and asks
    /// for the states that are `requested`.
    pub fn new(new_rig: impl Fn() -> TestRig<M> + 'a) -> Self {
        let rig = new_rig();
        let play =
            Self { new_rig: Box::new(new_rig), actions: Vec::new(), seed: 0, runs: 64, steps: 64 };
        let mut play =
            play.with_events((0..NONE).take(M::Event::NAMES.len()).filter_map(M::Event::from_kind));
        let view = rig.view();
        for event in view.chart.events.iter().skip(M::Event::NAMES.len()).map(String::from) {
            play.add(format!("rig.send_named({event:?});"), move |rig| _ = rig.send_named(&event));
        }
        let requested = (0..NONE).zip(view.chart.labels.iter()).filter(|(_, it)| it.is_requested);
        for state in requested.filter_map(|(row, _)| view.name(row)).map(String::from) {
            play.add(format!("rig.request({state:?});"), move |rig| {
                _ = rig.request(state.as_str());
            });
        }
        play
    }

    /// Also sends these events, which may carry data.
    pub fn with_events(mut self, events: impl IntoIterator<Item = M::Event>) -> Self {
        let enum_name = type_name::<M::Event>().rsplit("::").next().unwrap_or_default();
        for event in events {
            self.add(format!("rig.send({enum_name}::{event:?});"), move |rig| {
                _ = rig.send(event.clone());
            });
        }
        self
    }

    /// Also makes this change, such as one that a guard reads. A failure calls it by `name`.
    pub fn with_change(mut self, name: &str, change: impl Fn(&mut TestRig<M>) + 'a) -> Self {
        self.add(format!("{name}(&mut rig);"), change);
        self
    }

    /// Plays other runs. The default is 0.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Sets how many runs it plays. The default is 64.
    pub fn with_runs(self, runs: u32) -> Self {
        Self { runs, ..self }
    }

    /// Sets the most steps in a run. The default is 64.
    pub fn with_steps(self, steps: usize) -> Self {
        Self { steps, ..self }
    }

    fn add(&mut self, line: String, action: impl Fn(&mut TestRig<M>) + 'a) {
        self.actions.push((line, Box::new(action)));
    }

    /// Plays, and calls `check` at the start and after each step. Returns what the runs reached.
    ///
    /// # Panics
    ///
    /// If a callback, a claim or `check` does, with the fewest steps that it found to do so. Also if
    /// the machine has no table.
    #[track_caller]
    pub fn run(self, check: impl Fn(&mut TestRig<M>)) -> Coverage {
        let first = (self.new_rig)();
        let coverage = RefCell::new(first.coverage());
        let config = Config {
            cases: self.runs,
            rng_seed: RngSeed::Fixed(self.seed),
            failure_persistence: None,
            max_shrink_iters: 10_000,
            ..Config::default()
        };
        let runs = prop::collection::vec(self.step(&first), 0..=self.steps);
        let result = TestRunner::new(config).run(&runs, |steps| {
            let mut rig = (self.new_rig)();
            check(&mut rig);
            for step in steps {
                match step {
                    Step::Frame(ms) => _ = rig.advance_frame_of(ms),
                    Step::Action(index) => self.actions[index].1(&mut rig),
                }
                check(&mut rig);
            }
            coverage.borrow_mut().merge(&rig.coverage());
            Ok(())
        });
        let line = |step: &Step| match *step {
            Step::Frame(ms) => format!("rig.advance_frame_of({ms});\n"),
            Step::Action(index) => format!("{}\n", self.actions[index].0),
        };
        match result {
            Ok(()) => coverage.into_inner(),
            Err(TestError::Fail(cause, steps)) => {
                panic!(
                    "random play fails after these steps:\n\n{}\n{cause}",
                    steps.iter().map(line).collect::<String>()
                )
            }
            Err(error) => panic!("{error}"),
        }
    }

    /// Most frames are short. Others are as long as one of the table's own times, or anything up to a
    /// second, for the times that functions give.
    fn step(&self, rig: &TestRig<M>) -> BoxedStrategy<Step> {
        let chart = rig.view().chart;
        let clauses = chart.rules.iter().flat_map(|rule| chart.clauses_of(rule));
        let time = |test: Test| match test {
            Test::HoldFor(ms, Unit::Ms) => Some(ms),
            Test::Lasted(it) if it.unit == Unit::Ms => Some(it.length),
            Test::Timer(timer) if timer.unit == Unit::Ms => match timer.length {
                Length::Fixed(ms) | Length::Drawn(_, ms) => Some(ms),
                Length::Read(_) | Length::ReadOnce(_) => None,
            },
            _ => test.turning_points().filter(|it| it.1 == Unit::Ms).map(|([first, _], _)| first),
        };
        let mut times: Vec<u32> =
            clauses.filter_map(|clause| time(clause.test)).chain([1]).collect();
        times.sort_unstable();
        times.dedup();
        let frame =
            prop_oneof![3 => 1..=50_u32, 1 => 1..=1000_u32, 2 => prop::sample::select(times)]
                .prop_map(Step::Frame);
        match self.actions.len() {
            0 => frame.boxed(),
            actions => prop_oneof![frame, (0..actions).prop_map(Step::Action)].boxed(),
        }
    }
}
