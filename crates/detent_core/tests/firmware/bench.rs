//! Embassy's mock clock, and tasks that are polled only when they have been woken.

use std::{
    pin::Pin,
    sync::{Mutex, MutexGuard, PoisonError},
    task::Poll,
};

use embassy_time::{Duration, MockDriver};

use crate::executor::Executor;

/// There is one mock clock, so tests take turns.
static CLOCK: Mutex<()> = Mutex::new(());

struct Task<'a> {
    future: Option<Pin<Box<dyn Future<Output = ()> + 'a>>>,
    executor: Executor,
}

pub struct Bench<'a> {
    tasks: Vec<Task<'a>>,
    /// How often the clock has moved on and some task was woken by that.
    pub wakes: usize,
}

/// The clock, at 0, for as long as this is kept.
pub fn take_clock() -> MutexGuard<'static, ()> {
    let guard = CLOCK.lock().unwrap_or_else(PoisonError::into_inner);
    MockDriver::get().reset();
    guard
}

/// Lets time pass in which no task is polled.
pub fn stall(us: u64) {
    MockDriver::get().advance(Duration::from_micros(us));
}

impl<'a> Bench<'a> {
    pub fn new() -> Self {
        Self { tasks: Vec::new(), wakes: 0 }
    }

    /// Adds a task, and gives its number.
    pub fn spawn<T>(&mut self, future: impl Future<Output = T> + 'a) -> usize {
        let future = Box::pin(async { drop(future.await) });
        self.tasks.push(Task { future: Some(future), executor: Executor::new() });
        self.tasks.len() - 1
    }

    /// Drops a task's future.
    pub fn cancel(&mut self, task: usize) {
        self.tasks[task].future = None;
    }

    /// Polls each task that has been woken once, and says whether there was one.
    pub fn poll(&mut self) -> bool {
        let mut has_polled = false;
        for task in &mut self.tasks {
            let Some(future) = &mut task.future else { continue };
            let polled = task.executor.poll(Pin::new(future));
            has_polled |= polled.is_some();
            task.future.take_if(|_| polled == Some(Poll::Ready(())));
        }
        has_polled
    }

    /// Polls until all sleep, and says whether any had been woken.
    pub fn settle(&mut self) -> bool {
        let rounds = (0..10_000).position(|_| !self.poll());
        rounds.expect("the tasks never sleep") > 0
    }

    /// Runs the tasks for this long.
    pub fn run_ms(&mut self, ms: u64) {
        self.settle();
        for _ in 0..ms {
            stall(1000);
            self.wakes += usize::from(self.settle());
        }
    }
}
